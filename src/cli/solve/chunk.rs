//! What a worker does with a chunk of records: it parses them, and then solves and renders them, or
//! starts a call for them.

use std::ops::Range;

use super::render::{Lines, Place, Places, Style};
use crate::client::{Answers, EncodedBoard, Series};
use crate::engine::{Engine, Extent};
use crate::input::{Record, Records};
use crate::proto::{Board, Solution};
use crate::workers::{Chunk, Turn};

pub(super) struct TextChunk {
    pub(super) records: Records,
    pub(super) style: Style,
    /// `None` if there is no server.
    pub(super) series: Option<Series>,
}

pub(super) enum Output {
    Solved(Lines),
    /// A server's answers can be slow and long, so they are rendered as they come.
    Called(Places, Answers),
}

impl Chunk for TextChunk {
    type Output = Output;

    fn records(&self) -> usize {
        self.records.len()
    }

    async fn run(&self, records: Range<usize>) -> Turn<Output> {
        let (mut places, boards) = self.parse(records.clone());
        if let Some(series) = &self.series {
            let output = Output::Called(places, series.solve(EncodedBoard::many(boards)));
            return Turn { records: records.len(), work: 0, bytes: 0, output };
        }
        let (source, mut solutions) = (&boards[..], Vec::<Solution>::with_capacity(boards.len()));
        let progress =
            Engine::default().answer(&source, 0..boards.len(), Extent::Turn, &mut solutions).await;
        let lines = places.render(solutions, self.style);
        let (records, bytes) = (records.len() - places.lines.len(), lines.output.len());
        Turn { records, work: progress.work, bytes, output: Output::Solved(lines) }
    }
}

impl TextChunk {
    fn parse(&self, records: Range<usize>) -> (Places, Vec<Board>) {
        let mut boards = Vec::with_capacity(records.len());
        let place = |index| {
            let place = match self.records.parse(index) {
                Record::Board(mut board) => {
                    let follows_flags = self.style.question.apply(&mut board);
                    boards.push(board);
                    Place::Board { follows_flags }
                }
                Record::Bad { id, fault } => {
                    Place::Refused(Box::new(Solution::refusal(&id, (&fault).into())))
                }
                Record::Complaint(text) => Place::Complaint(text),
            };
            (self.records.line(index), place)
        };
        (Places { file: self.records.file.clone(), lines: records.map(place).collect() }, boards)
    }
}

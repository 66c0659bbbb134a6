//! What a worker does with a chunk of records: it parses them, and then either solves and renders
//! them or encodes them for a server.

use std::ops::Range;

use super::render::{Lines, Place, Places, Style};
use crate::client::EncodedBoard;
use crate::engine::{Engine, Extent};
use crate::input::{Record, Records};
use crate::proto::{Board, Solution};
use crate::wire::Solutions;
use crate::workers::{Chunk, Turn};

const TURN: Extent = Extent::Turn { bytes: 1 << 20 };

pub(super) struct ToSolve(pub(super) Records, pub(super) Style);

impl Chunk for ToSolve {
    type Output = Lines;

    fn records(&self) -> usize {
        self.0.len()
    }

    async fn run(&self, range: Range<usize>) -> Turn<Lines> {
        let Self(records, style) = self;
        let (mut places, boards) = parse(records, range.clone(), *style);
        let (source, mut solutions) = (&boards[..], Solutions::default());
        let progress =
            Engine::default().answer(&source, 0..boards.len(), TURN, &mut solutions).await;
        let lines = places.render(&mut solutions.all.into_iter(), *style);
        let (records, bytes) = (range.len() - places.lines.len(), lines.output.len());
        Turn { records, work: progress.work, bytes, output: lines }
    }
}

pub(super) struct ToSend(pub(super) Records, pub(super) Style);

impl Chunk for ToSend {
    type Output = (Places, Vec<EncodedBoard>);

    fn records(&self) -> usize {
        self.0.len()
    }

    async fn run(&self, range: Range<usize>) -> Turn<Self::Output> {
        let Self(records, style) = self;
        let (places, boards) = parse(records, range.clone(), *style);
        let output = (places, EncodedBoard::many(boards));
        Turn { records: range.len(), work: 0, bytes: 0, output }
    }
}

fn parse(records: &Records, range: Range<usize>, style: Style) -> (Places, Vec<Board>) {
    let mut boards = Vec::with_capacity(range.len());
    let place = |index| {
        let place = match records.parse(index) {
            Record::Board(mut board) => {
                let follows_flags = style.question.apply(&mut board);
                boards.push(board);
                Place::Board { follows_flags }
            }
            Record::Bad { id, fault, hides_records } => {
                let solution = Box::new(Solution::refusal(&id, (&fault).into()));
                Place::Refused { solution, hides_records }
            }
            Record::Complaint(text) => Place::Complaint(text),
        };
        (records.line(index), place)
    };
    (Places { file: records.file.clone(), lines: range.map(place).collect() }, boards)
}

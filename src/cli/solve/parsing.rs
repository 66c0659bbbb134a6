//! The first stage: records of text to boards, on the workers.

use std::ops::Range;
use std::sync::Arc;

use crate::cli::question::QuestionFlags;
use crate::input::{File, Record, Records};
use crate::proto::{Board, Solution};
use crate::workers::{Chunk, Ran, TURN_WORK};

pub(super) struct Parsing<T> {
    pub(super) records: Records,
    pub(super) question: QuestionFlags,
    /// Turns the boards into what the next stage takes, while they are still in the cache.
    pub(super) prepare: fn(Vec<Board>) -> Vec<T>,
}

/// What the output needs to know of each record, by its line.
pub(super) struct Places {
    pub(super) file: Arc<File>,
    pub(super) lines: Vec<(u64, Place)>,
}

pub(super) enum Place {
    /// Its solution is the next to come.
    Board {
        follows_flags: bool,
    },
    /// It is not a board, and goes no further.
    Refused(Box<Solution>),
    Complaint(String),
}

impl Places {
    /// One for each board, and more for a place that holds a message.
    pub(super) fn weight(&self) -> usize {
        self.lines
            .iter()
            .map(|(_, place)| if matches!(place, Place::Board { .. }) { 1 } else { 16 })
            .sum()
    }
}

impl<T: Send + 'static> Chunk for Parsing<T> {
    type Output = (Places, Vec<T>);

    fn records(&self) -> usize {
        self.records.len()
    }

    /// Parsing is linear in the text, which is cut small already, so it all fits in one turn.
    async fn run(&self, records: Range<usize>) -> Ran<Self::Output> {
        let mut boards = Vec::with_capacity(records.len());
        let place = |index| {
            let place = match self.records.parse(index) {
                Record::Board(mut board) => {
                    let follows_flags = self.question.apply(&mut board);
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
        let places =
            Places { file: self.records.file.clone(), lines: records.map(place).collect() };
        let (records, bytes) = (places.lines.len(), self.records.text_bytes());
        Ran { records, work: TURN_WORK, bytes, output: (places, (self.prepare)(boards)) }
    }
}

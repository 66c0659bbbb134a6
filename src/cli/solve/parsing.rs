//! The first stage: records of text to encoded boards, on the workers.

use std::ops::Range;
use std::sync::Arc;

use crate::cli::question::QuestionFlags;
use crate::input::{Doubt, File, Record, Records};
use crate::proto::Solution;
use crate::service::{Messages, Span};
use crate::wire::{Answer, encode_board};
use crate::workers::{Chunk, Ran, TURN_WORK};

pub(super) struct Parsing {
    pub(super) records: Records,
    pub(super) question: QuestionFlags,
}

/// What the output needs to know of each record, by its line.
pub(super) struct Places {
    pub(super) file: Arc<File>,
    pub(super) lines: Vec<(u64, Place)>,
}

pub(super) enum Place {
    /// Its solution is the next to come.
    Board(Option<Doubt>),
    /// It is not a board, and goes no further.
    Refused(Box<Solution>, Option<Doubt>),
    Remark {
        text: String,
        is_error: bool,
    },
}

impl Places {
    /// One for each board, and more for a place that holds a message.
    pub(super) fn weight(&self) -> usize {
        self.lines
            .iter()
            .map(|(_, place)| if matches!(place, Place::Board(_)) { 1 } else { 16 })
            .sum()
    }
}

impl Chunk for Parsing {
    type Output = (Places, Messages);

    fn records(&self) -> usize {
        self.records.len()
    }

    /// Parsing is linear in the text, which is cut small already, so it all fits in one turn.
    async fn run(&self, records: Range<usize>) -> Ran<Self::Output> {
        let (mut bytes, mut spans) =
            (Vec::with_capacity(self.records.text_bytes() / 2), Vec::with_capacity(records.len()));
        let place = |index| {
            let place = match self.records.parse(index) {
                Record::Board(mut board, doubt) => {
                    let (start, doubt) = (bytes.len(), self.question.apply(&mut board).or(doubt));
                    encode_board(board, &mut bytes);
                    spans.push(Span::new(start..bytes.len(), None));
                    Place::Board(doubt)
                }
                Record::Bad { id, fault, doubt } => {
                    Place::Refused(Box::new(Answer::refusal(&id, &fault).into()), doubt)
                }
                Record::Remark { text, is_error } => Place::Remark { text, is_error },
            };
            (self.records.line(index), place)
        };
        let places =
            Places { file: self.records.file.clone(), lines: records.map(place).collect() };
        let (records, size) = (places.lines.len(), bytes.len());
        let messages = Messages { bytes: bytes.into(), spans };
        Ran { records, work: TURN_WORK, bytes: size, output: (places, messages) }
    }
}

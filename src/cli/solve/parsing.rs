//! The first stage: records of text to encoded boards, on the workers.

use std::ops::Range;
use std::sync::Arc;

use crate::cli::{input::Records, question::QuestionFlags};
use crate::proto::Solution;
use crate::service::{Messages, Span};
use crate::wire::{Answer, encode_board};
use crate::workers::{Chunk, Ran, TURN_WORK};

pub(super) struct Parsing {
    pub(super) records: Records,
    pub(super) question: QuestionFlags,
}

/// Where each record came from, and its solution if it is not a board and goes no further.
pub(super) struct Places {
    pub(super) file: Arc<str>,
    pub(super) lines: Vec<(u64, Option<Box<Solution>>)>,
}

impl Chunk for Parsing {
    type Output = (Places, Messages);

    fn records(&self) -> usize {
        self.records.len()
    }

    /// Parsing is linear in the text, which is cut small already, so it all fits in one turn.
    async fn run(&self, records: Range<usize>) -> Ran<Self::Output> {
        let (mut bytes, mut spans) = (Vec::new(), Vec::with_capacity(records.len()));
        let place = |index| {
            let encoded = self.records.parse(index).map(|board| {
                let start = bytes.len();
                encode_board(self.question.apply(board), &mut bytes);
                spans.push(Span::new(start..bytes.len(), None));
            });
            let refusal = encoded.err().map(|bad| Answer::refusal(&bad.id, &bad.fault));
            (self.records.line(index), refusal.map(|refusal| Box::new(refusal.into())))
        };
        let places =
            Places { file: self.records.file.clone(), lines: records.map(place).collect() };
        let (records, size) = (places.lines.len(), bytes.len());
        let messages = Messages { bytes: bytes.into(), spans, is_large: false };
        Ran { records, work: TURN_WORK, bytes: size, output: (places, messages) }
    }
}

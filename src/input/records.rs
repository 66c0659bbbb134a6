//! What reading a file yields.

use std::ops::Range;
use std::sync::Arc;

use super::{Options, parse};
use crate::game::Fault;
use crate::proto::Board;

pub(crate) struct File {
    pub(crate) name: String,
    pub(super) options: Options,
}

/// Consecutive records of one file.
pub(crate) struct Records {
    pub(crate) file: Arc<File>,
    pub(super) text: Vec<u8>,
    /// Each entry comes with the line that it starts on.
    pub(super) entries: Vec<(u64, Found)>,
}

pub(super) enum Found {
    /// A matrix or a JSON object that is still to be parsed, and the id beside it in a column.
    Text(Range<usize>, Option<String>),
    Done(Box<Record>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Record {
    /// A matrix comes as the equal `grid`, which is far smaller.
    Board(Board),
    /// It takes a board's place in the output, with its id if that much could be read.
    Bad {
        id: String,
        fault: Fault,
        /// Its text may have held other records, which then have no place of their own.
        hides_records: bool,
    },
    /// An error that takes no place in the output.
    Complaint(String),
}

impl Record {
    pub(super) fn bad(fault: impl Into<Fault>) -> Self {
        Self::Bad { id: String::new(), fault: fault.into(), hides_records: false }
    }

    pub(super) fn hiding_others(fault: impl Into<Fault>) -> Self {
        Self::Bad { id: String::new(), fault: fault.into(), hides_records: true }
    }
}

impl Records {
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn line(&self, index: usize) -> u64 {
        self.entries[index].0
    }

    pub(crate) fn refuse_all(&mut self, reason: &str) {
        for (_, found) in &mut self.entries {
            *found = Found::Done(Box::new(Record::bad(reason.to_owned())));
        }
    }

    pub(crate) fn parse(&self, index: usize) -> Record {
        self.record_of(self.line(index), &self.entries[index].1)
    }

    pub(super) fn record_of(&self, line: u64, found: &Found) -> Record {
        match found {
            Found::Text(at, id) => {
                parse::record(&self.text[at.clone()], line, id.as_deref(), &self.file.options)
            }
            Found::Done(record) => (**record).clone(),
        }
    }

    /// Stores a record's text, and returns where it is.
    pub(super) fn keep(&mut self, text: &[u8]) -> Range<usize> {
        self.text.extend_from_slice(text);
        self.text.len() - text.len()..self.text.len()
    }
}

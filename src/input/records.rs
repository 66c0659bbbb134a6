//! What reading a file yields.

use std::ops::Range;
use std::sync::Arc;

use super::{Options, parse};
use crate::game::Fault;
use crate::proto::{Board, board::Layout};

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
    Bad { id: String, fault: Fault },
    /// An error that takes no place in the output.
    Complaint(String),
}

impl Record {
    pub(super) fn bare(layout: Layout) -> Self {
        Self::Board(Board { layout: Some(layout), ..Board::default() })
    }

    pub(super) fn bad(fault: Fault) -> Self {
        Self::Bad { id: String::new(), fault }
    }

    pub(super) fn unreadable(reason: impl Into<String>) -> Self {
        Self::bad(Fault::Unreadable(reason.into()))
    }
}

impl Records {
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn text_bytes(&self) -> usize {
        self.text.len()
    }

    pub(crate) fn line(&self, index: usize) -> u64 {
        self.entries[index].0
    }

    pub(crate) fn is_from_same_file(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file)
    }

    /// `later` must be the next records of the same file.
    pub(crate) fn append(&mut self, mut later: Self) {
        for (_, found) in &mut later.entries {
            if let Found::Text(range, _) = found {
                *range = self.text.len() + range.start..self.text.len() + range.end;
            }
        }
        self.text.append(&mut later.text);
        self.entries.append(&mut later.entries);
    }

    pub(crate) fn refuse_all(&mut self, reason: &str) {
        for (_, found) in &mut self.entries {
            *found = Found::Done(Box::new(Record::unreadable(reason)));
        }
    }

    pub(crate) fn parse(&self, index: usize) -> Record {
        match &self.entries[index] {
            (line, Found::Text(range, id)) => {
                parse::record(&self.text[range.clone()], *line, id.clone(), &self.file.options)
            }
            (_, Found::Done(record)) => (**record).clone(),
        }
    }
}

//! Reads boards as people have them: JSON, pasted literals and tables.
//!
//! Reading has two stages. [`split`] runs through a file once and only finds where records start
//! and end; [`Records::parse`] does the rest, and can run on any worker.

mod cursor;
mod parse;
mod source;
mod splitter;
mod table;
#[cfg(test)]
mod tests;

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::game::Fault;
use crate::proto;

/// Enough for the largest grid, with a space after each comma.
const MAX_RECORD_BYTES: usize = 128 << 20;
/// What word processors and web pages put in place of a minus sign.
const MINUS_SIGNS: [char; 7] =
    ['\u{2212}', '\u{2010}', '\u{2011}', '\u{2012}', '\u{2013}', '\u{2014}', '\u{ff0d}'];

/// Consecutive records of one file.
pub(super) struct Records {
    pub(super) file: Arc<str>,
    text: Vec<u8>,
    /// Each record's first line, and its text or why it has none.
    entries: Vec<(u64, Result<Range<usize>, String>)>,
}

/// A record that is not a board, with its id if that much could be read.
#[derive(Debug, PartialEq)]
pub(super) struct BadRecord {
    pub(super) id: String,
    pub(super) fault: Fault,
}

impl Records {
    fn new(file: Arc<str>) -> Self {
        Self { file, text: Vec::new(), entries: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn line(&self, index: usize) -> u64 {
        self.entries[index].0
    }

    /// A matrix comes back as the equal `grid`, which is far smaller.
    pub(super) fn parse(&self, index: usize) -> Result<proto::Board, BadRecord> {
        match &self.entries[index] {
            (line, Ok(range)) => parse::record(&self.text[range.clone()], *line),
            (_, Err(reason)) => {
                Err(BadRecord { id: String::new(), fault: Fault::Unreadable(reason.clone()) })
            }
        }
    }
}

/// Passes the records of `input` to `sink` until that returns false. Whatever is complete is
/// passed on before each read, so a pause in the input holds nothing back.
pub(super) fn split(
    file: &str,
    input: impl Read,
    sink: &mut dyn FnMut(Records) -> bool,
) -> io::Result<()> {
    let mut utf8 = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut source = source::Source::new(file, &mut utf8, sink);
    splitter::split(&mut source);
    source.finish()
}

/// The start of the user's text, safe to quote in a message.
fn excerpt(text: &[u8]) -> String {
    const LONGEST: usize = 24;
    let shown = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]);
    let shown = shown.replace(char::is_control, "\u{fffd}");
    format!("`{shown}{}`", if text.len() > LONGEST { "…" } else { "" })
}

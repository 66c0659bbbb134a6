//! Reads boards as people have them. A file's form is chosen once, and each form has a module that
//! reads it strictly. Text that could be read in two ways gets an error, and never a guess.
//!
//! [`read`] runs through a file once. Of bracketed text it only finds where records start and
//! end; [`Records::parse`] does the rest, and can run on any worker.

// The forms.
mod binary;
mod columns;
mod flat;
mod form;
mod json;
mod jumps;
mod paste;
mod table;

// What they are built from.
mod assignments;
mod brackets;
mod doubt;
mod fields;
mod lookahead;
mod numbers;
mod parse;
mod prose;
mod reader;
mod records;
mod row;

#[cfg(any(test, fuzzing))]
pub(crate) mod steadiness;
#[cfg(test)]
mod tests;

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) use form::Form;
pub(crate) use records::{File, Record, Records};

use crate::{game::Shape, proto::Rules};
use lookahead::{CLOSERS, LINE_BREAKS, Lookahead, OPENERS};
use reader::Reader;

/// Enough for the largest grid, with a space after each comma.
const MAX_RECORD_BYTES: usize = 128 << 20;
/// Lines that are looked through for a sign of the form. Text with none is taken as a paste.
const MAX_PREAMBLE_LINES: usize = 1000;
/// A longer line is no row of a table, and is not held to find out more.
const MAX_PREAMBLE_LINE_BYTES: usize = 1 << 20;

/// The flags that say how to read a file.
#[derive(Clone, Default)]
pub(crate) struct Options {
    /// Stating the form also settles any doubt about what a valid board means.
    pub(crate) form: Option<Form>,
    /// Each file is the jumps of one board of this size.
    pub(crate) squares: Option<u32>,
    /// Those jumps count the squares from 0.
    pub(crate) zero_based: bool,
    /// The rules that go with those jumps.
    pub(crate) rules: Option<Rules>,
    /// Each row or flat array is one board of this shape.
    pub(crate) shape: Option<Shape>,
    /// A name in the header, a position from 1, or the name of a JSON field.
    pub(crate) id_column: Option<String>,
    /// A name in the header, or a position from 1.
    pub(crate) board_column: Option<String>,
    pub(crate) ignore_unknown_fields: bool,
}

/// Passes the records of `input` to `sink` until that returns false. Whatever is complete is
/// passed on before each read, so a pause in the input holds nothing back.
pub(crate) fn read(
    name: &str,
    input: impl Read,
    options: &Options,
    sink: &mut dyn FnMut(Records) -> bool,
) -> io::Result<()> {
    let mut utf8 = as_utf8(input);
    let file = File { name: name.into(), options: options.clone() }.into();
    let mut reader = Reader::new(&file, &mut utf8, sink);
    match binary::advice(&mut reader) {
        Some(advice) => reader.refuse_rest(1, advice),
        None => form::read(&mut reader),
    }
    reader.finish()
}

/// Decodes text that has a byte order mark, and leaves any other as it is.
pub(crate) fn as_utf8(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

/// The start of the user's text, safe to quote in a message.
fn excerpt(text: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 24;
    let text = text.as_ref();
    let shown = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]);
    let shown = shown.replace(char::is_control, "\u{fffd}");
    format!("`{shown}{}`", if text.len() > LONGEST { "…" } else { "" })
}

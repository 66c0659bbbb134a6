//! Reads boards as people have them. Each form has a file, and [`choose`] picks one for a file.
//!
//! [`read`] runs through a file once. Of bracketed text it only finds where records start and
//! end; [`Records::parse`] does the rest, and can run on any worker.

// The forms.
mod binary;
mod columns;
mod flat;
mod json;
mod jumps;
mod paste;
mod table;

// What they are built from.
mod brackets;
mod comments;
mod cursor;
mod doubt;
mod parse;
mod records;
mod row;
mod source;

#[cfg(any(test, fuzzing))]
pub(crate) mod steadiness;
#[cfg(test)]
mod tests;

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) use doubt::Doubt;
pub(crate) use records::{File, Record, Records};

use crate::game::Shape;
use brackets::Opening;
use row::Splitter;
use source::Source;

/// Enough for the largest grid, with a space after each comma.
const MAX_RECORD_BYTES: usize = 128 << 20;
/// Lines that are looked through for a sign of the form. Text with none is taken as a paste.
const MAX_PREAMBLE_LINES: usize = 1000;
/// A longer line is no row of a table, and is not held to find out more.
const MAX_PREAMBLE_LINE_BYTES: usize = 1 << 20;

/// What the user has said that would otherwise be a guess.
#[derive(Clone, Copy, Default)]
pub(crate) struct Options {
    /// Each file is the jumps of one board of this size.
    pub(crate) squares: Option<u32>,
    /// Those jumps count the squares from 0.
    pub(crate) zero_based: bool,
    /// Each row or flat array is one board of this shape.
    pub(crate) shape: Option<Shape>,
    pub(crate) ignore_unknown_fields: bool,
}

/// Passes the records of `input` to `sink` until that returns false. Whatever is complete is
/// passed on before each read, so a pause in the input holds nothing back.
pub(crate) fn read(
    name: &str,
    input: impl Read,
    options: Options,
    sink: &mut dyn FnMut(Records) -> bool,
) -> io::Result<()> {
    let mut utf8 = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut source = Source::new(File { name: name.into(), options }, &mut utf8, sink);
    choose(&mut source)(&mut source);
    source.finish()
}

/// The first line that shows a form decides. Nothing is consumed.
fn choose(source: &mut Source<'_>) -> fn(&mut Source<'_>) {
    if binary::advice(source).is_some() {
        return binary::read;
    } else if source.options().squares.is_some() {
        return jumps::read;
    }
    let is_flat = source.options().shape.is_some();
    let (mut start, mut splitter, mut preamble) = (0, Splitter::new(), Preamble::default());
    let mut empty_rows = 0;
    for _ in 0..MAX_PREAMBLE_LINES {
        let first = brackets::skip_prose_trivia(source, start, false);
        let Some(byte) = source.peek(first) else { break };
        if is_flat && !byte.is_ascii_alphabetic() && !b"\",\r\n".contains(&byte) {
            break;
        } else if let Some(opening) = brackets::leading(source, first) {
            let is_json = opening == Opening::Object || byte == b'[' || !preamble.has_text;
            return if is_json && !preamble.introduces { json::read } else { paste::read };
        }
        let (line, end) = source.line_at(start, first + MAX_PREAMBLE_LINE_BYTES);
        if end >= first + MAX_PREAMBLE_LINE_BYTES {
            return if is_flat { flat::read } else { paste::read };
        }
        if !preamble.has_text && is_flat_array(line.trim_ascii()) {
            return json::read;
        }
        let row = splitter.row(0, &line);
        preamble.add(&line, row.starts_a_table());
        // Too few rows of empty cells for a board may be a spreadsheet's blank lines.
        let is_row = !is_flat && row.starts_a_table() && row.texts == 0 && first < end;
        empty_rows += usize::from(is_row && row.numbers == 0);
        if columns::is_header(&mut splitter, &line) {
            return columns::read;
        } else if is_row && (row.numbers > 0 || empty_rows >= row.width()) {
            return table::read;
        } else if !is_flat && paste::has_opening(source, first..end) {
            return paste::read;
        }
        start = end + 1;
    }
    match preamble {
        _ if is_flat => flat::read,
        Preamble { has_doubtful_rows: true, has_code: false, .. } => table::read,
        _ => paste::read,
    }
}

/// Without `--shape` this is a bad record, and each line like it must still get its own error.
fn is_flat_array(line: &[u8]) -> bool {
    let cells = line.strip_prefix(b"[").and_then(|rest| rest.strip_suffix(b"]"));
    cells.is_some_and(|cells| {
        cells.contains(&b',') && cells.iter().all(|byte| b"0123456789-., ".contains(byte))
    })
}

/// What the lines before the first board were like.
#[derive(Default)]
struct Preamble {
    has_text: bool,
    has_code: bool,
    /// Lines of tabs, or rows with words in them, which a table may have and code too.
    has_doubtful_rows: bool,
    /// The last leads up to something, as `board =` does.
    introduces: bool,
}

impl Preamble {
    fn add(&mut self, line: &[u8], is_row: bool) {
        let line = line.trim_ascii();
        self.has_doubtful_rows |= is_row;
        if let Some(last) = line.last() {
            self.has_text = true;
            self.has_code |=
                line.iter().any(|byte| b"[]{}=".contains(byte)) || line.ends_with(b"):");
            self.introduces = b":(".contains(last) || (line.contains(&b'=') && *last != b';');
        }
    }
}

/// The start of the user's text, safe to quote in a message.
fn excerpt(text: &[u8]) -> String {
    const LONGEST: usize = 24;
    let shown = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]);
    let shown = shown.replace(char::is_control, "\u{fffd}");
    format!("`{shown}{}`", if text.len() > LONGEST { "…" } else { "" })
}

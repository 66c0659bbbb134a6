//! Finds where bracketed records start and end. No byte is looked at more than a few times.

use super::comments::{Context, trivia_length};
use super::{MAX_RECORD_BYTES, Reader, cursor};

/// How far a bracket's first value may be from it.
const MAX_OPENING_BYTES: usize = 64 << 10;
/// An unindented line that starts like this can only be a new record.
const BOARD_STARTS: [&str; 7] =
    ["{\"id\"", "{\"grid\"", "{\"track\"", "{\"matrix\"", "{\"board\"", "{\"rules\"", "{\"include"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Opening {
    Object,
    Matrix,
    /// An array that holds boards.
    Array,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub(super) length: usize,
    pub(super) is_closed: bool,
    /// Lists directly inside the outer one.
    pub(super) rows: usize,
    /// Whether the outer list or a row has them.
    pub(super) has_parentheses: bool,
}

/// The offset after the spaces and comments at `at`.
pub(super) fn skip_prose_trivia(
    reader: &mut Reader<'_>,
    mut at: usize,
    across_lines: bool,
) -> usize {
    while reader.peek(at).is_some_and(|byte| across_lines || !matches!(byte, b'\n' | b'\r'))
        && let length @ 1.. = trivia_length(reader, at, Context::Text)
    {
        at += length;
    }
    at
}

/// Consumes trivia and `separators`, and returns the byte after them.
pub(super) fn skip_to_value(reader: &mut Reader<'_>, separators: &[u8]) -> Option<u8> {
    loop {
        match (reader.peek(0)?, trivia_length(reader, 0, Context::Record)) {
            (byte, 0) if separators.contains(&byte) => reader.consume(1),
            (byte, 0) => return Some(byte),
            (_, length) => reader.consume(length),
        }
    }
}

/// What a line opens that starts at `at` as JSON or a bare matrix does, even a broken one.
pub(super) fn leading(reader: &mut Reader<'_>, at: usize) -> Option<Opening> {
    match opening(reader, at) {
        Some(Opening::Array) if reader.peek(at) != Some(b'[') => None,
        None if reader.has_at(at, b"[[") => Some(Opening::Matrix),
        None if reader.has_at(at, b"{\"") => Some(Opening::Object),
        found => found,
    }
}

/// What the bracket at `start` opens, judged by how deep its first value lies.
pub(super) fn opening(reader: &mut Reader<'_>, start: usize) -> Option<Opening> {
    let outer = reader.peek(start).filter(|byte| b"[{(".contains(byte))?;
    let (mut at, mut depth, mut inner, mut has_words) = (start, 0, outer, false);
    // A value that is missing says nothing of the depth, so the next one decides.
    let mut has_gap = false;
    let first = loop {
        at = skip_prose_trivia(reader, at, true);
        let byte = reader.peek(at).filter(|_| at - start < MAX_OPENING_BYTES && depth <= 3)?;
        match cursor::word_length(|offset| reader.peek(at + offset)) {
            // Go writes its types as `[][]int`.
            0 if reader.has_at(at, b"[],") && at > start => (at, has_gap) = (at + 3, true),
            0 if reader.has_at(at, b"[]") && at > start => (at, has_words) = (at + 2, true),
            0 if byte == b',' && !has_words => (at, has_gap) = (at + 1, true),
            0 if b"[{(".contains(&byte) => (at, depth, inner) = (at + 1, depth + 1, byte),
            0 => break byte,
            length if cursor::is_missing_value(&reader.buffered()[at..at + length]) => {
                (at, has_gap) = (at + length, true)
            }
            length => (at, has_words) = (at + length, true),
        }
    };
    let is_number = first.is_ascii_digit()
        || matches!(first, b'-' | b'+' | 0xe2 | 0xef)
        || (has_gap && first == b']' && depth > 1);
    let is_quote = !has_words && matches!(first, b'"' | b'\'');
    match depth {
        // Within braces, a row that has a type before it is in braces too. This is a block of code.
        2.. if outer == b'{' && has_words && inner != b'{' => None,
        1 if outer == b'{' && is_quote => {
            let name_end = at
                + cursor::string_length(|offset| reader.peek(at + offset).filter(|_| offset < 256));
            let after = skip_prose_trivia(reader, name_end, true);
            (reader.peek(after) == Some(b':')).then_some(Opening::Object)
        }
        2 if outer == b'[' && inner == b'{' => (!has_words).then_some(Opening::Array),
        2 if is_number || (is_quote && outer != b'(' && is_quoted_number(reader, at)) => {
            Some(Opening::Matrix)
        }
        // The third bracket wraps a cell, as in `np.int64(-1)`.
        3 if outer == b'[' && inner == b'(' && has_words && reader.has_at(start, b"[[") => {
            Some(Opening::Matrix)
        }
        3 if is_number || !has_words => Some(Opening::Array),
        _ => None,
    }
}

fn is_quoted_number(reader: &mut Reader<'_>, quote: usize) -> bool {
    reader.peek(quote + 1).is_some_and(|byte| !byte.is_ascii_alphabetic())
}

/// The bracketed record that starts here. One that is never closed ends where the next plainly
/// begins. One past the size limit is reported and consumed, giving `None`.
pub(super) fn extent(reader: &mut Reader<'_>) -> Option<Extent> {
    let line = reader.line();
    let is_object = leading(reader, 0) == Some(Opening::Object);
    let (mut found, mut depth, mut previous, mut oversized) =
        (Extent::default(), 0_usize, 0, false);
    while !found.is_closed {
        if found.length >= MAX_RECORD_BYTES {
            reader.consume(std::mem::take(&mut found.length));
            oversized = true;
        }
        let at = found.length;
        let Some(byte) = reader.peek(at) else { break };
        found.length += match byte {
            b'0'..=b'9' | b'-' | b',' => {
                previous = byte;
                1
            }
            b'\n' | b'\r' if starts_another(reader, at + 1, is_object, previous) => break,
            b'=' if !is_object => break,
            _ => match trivia_length(reader, at, Context::Record) {
                0 => {
                    let opens = b"[{(".contains(&byte) && !reader.has_at(at, b"[]");
                    found.rows += usize::from(opens && depth == 1);
                    found.has_parentheses |= byte == b'(' && depth < 2;
                    depth = depth + usize::from(b"[{(".contains(&byte))
                        - usize::from(b"]})".contains(&byte));
                    (previous, found.is_closed) = (byte, depth == 0);
                    cursor::string_length(|offset| reader.peek(at + offset)).max(1)
                }
                length => length,
            },
        };
    }
    if oversized {
        reader.consume(found.length);
        reader.add_oversized(line);
    }
    (!oversized).then_some(found)
}

fn starts_another(reader: &mut Reader<'_>, at: usize, is_object: bool, previous: u8) -> bool {
    match reader.peek(at) {
        Some(b'[') => reader.has_at(at, b"[[") && previous != b':',
        Some(b'{') => {
            (is_object && !b":[,".contains(&previous))
                || BOARD_STARTS.iter().any(|start| reader.has_at(at, start.as_bytes()))
        }
        _ => false,
    }
}

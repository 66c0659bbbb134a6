//! Finds where bracketed records start and end. No byte is looked at more than a few times.

use super::comments::{Context, trivia_length};
use super::{MAX_RECORD_BYTES, Source, cursor};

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
    source: &mut Source<'_>,
    mut at: usize,
    across_lines: bool,
) -> usize {
    while source.peek(at).is_some_and(|byte| across_lines || !matches!(byte, b'\n' | b'\r'))
        && let length @ 1.. = trivia_length(source, at, Context::Text)
    {
        at += length;
    }
    at
}

/// Consumes trivia and `separators`, and returns the byte after them.
pub(super) fn skip_to_value(source: &mut Source<'_>, separators: &[u8]) -> Option<u8> {
    loop {
        match (source.peek(0)?, trivia_length(source, 0, Context::Record)) {
            (byte, 0) if separators.contains(&byte) => source.consume(1),
            (byte, 0) => return Some(byte),
            (_, length) => source.consume(length),
        }
    }
}

/// What a line opens that starts at `at` as JSON or a bare matrix does, even a broken one.
pub(super) fn leading(source: &mut Source<'_>, at: usize) -> Option<Opening> {
    match opening(source, at) {
        Some(Opening::Array) if source.peek(at) != Some(b'[') => None,
        None if source.has_at(at, b"[[") => Some(Opening::Matrix),
        None if source.has_at(at, b"{\"") => Some(Opening::Object),
        found => found,
    }
}

/// What the bracket at `start` opens, judged by how deep its first value lies.
pub(super) fn opening(source: &mut Source<'_>, start: usize) -> Option<Opening> {
    let outer = source.peek(start).filter(|byte| b"[{(".contains(byte))?;
    let (mut at, mut depth, mut inner, mut has_words) = (start, 0, outer, false);
    // A value that is missing says nothing of the depth, so the next one decides.
    let mut has_gap = false;
    let first = loop {
        at = skip_prose_trivia(source, at, true);
        let byte = source.peek(at).filter(|_| at - start < MAX_OPENING_BYTES && depth <= 3)?;
        match cursor::word_length(|offset| source.peek(at + offset)) {
            // Go writes its types as `[][]int`.
            0 if source.has_at(at, b"[],") && at > start => (at, has_gap) = (at + 3, true),
            0 if source.has_at(at, b"[]") && at > start => (at, has_words) = (at + 2, true),
            0 if byte == b',' && !has_words => (at, has_gap) = (at + 1, true),
            0 if b"[{(".contains(&byte) => (at, depth, inner) = (at + 1, depth + 1, byte),
            0 => break byte,
            length if cursor::is_missing_value(&source.buffered()[at..at + length]) => {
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
        1 if outer == b'{' && is_quote => {
            let name_end = at
                + cursor::string_length(|offset| source.peek(at + offset).filter(|_| offset < 256));
            let after = skip_prose_trivia(source, name_end, true);
            (source.peek(after) == Some(b':')).then_some(Opening::Object)
        }
        2 if outer == b'[' && inner == b'{' => (!has_words).then_some(Opening::Array),
        2 if is_number || (is_quote && outer != b'(' && is_quoted_number(source, at)) => {
            Some(Opening::Matrix)
        }
        // The third bracket wraps a cell, as in `np.int64(-1)`.
        3 if outer == b'[' && inner == b'(' && has_words && source.has_at(start, b"[[") => {
            Some(Opening::Matrix)
        }
        3 if is_number || !has_words => Some(Opening::Array),
        _ => None,
    }
}

fn is_quoted_number(source: &mut Source<'_>, quote: usize) -> bool {
    source.peek(quote + 1).is_some_and(|byte| !byte.is_ascii_alphabetic())
}

/// The bracketed record that starts here. One that is never closed ends where the next plainly
/// begins. One past the size limit is reported and consumed, giving `None`.
pub(super) fn extent(source: &mut Source<'_>) -> Option<Extent> {
    let line = source.line();
    let is_object = leading(source, 0) == Some(Opening::Object);
    let (mut found, mut depth, mut previous, mut oversized) =
        (Extent::default(), 0_usize, 0, false);
    while !found.is_closed {
        if found.length >= MAX_RECORD_BYTES {
            source.consume(std::mem::take(&mut found.length));
            oversized = true;
        }
        let at = found.length;
        let Some(byte) = source.peek(at) else { break };
        found.length += match byte {
            b'0'..=b'9' | b'-' | b',' => {
                previous = byte;
                1
            }
            b'\n' | b'\r' if starts_another(source, at + 1, is_object, previous) => break,
            b'=' if !is_object => break,
            _ => match trivia_length(source, at, Context::Record) {
                0 => {
                    let opens = b"[{(".contains(&byte) && !source.has_at(at, b"[]");
                    found.rows += usize::from(opens && depth == 1);
                    found.has_parentheses |= byte == b'(' && depth < 2;
                    depth = depth + usize::from(b"[{(".contains(&byte))
                        - usize::from(b"]})".contains(&byte));
                    (previous, found.is_closed) = (byte, depth == 0);
                    cursor::string_length(|offset| source.peek(at + offset)).max(1)
                }
                length => length,
            },
        };
    }
    if oversized {
        source.consume(found.length);
        source.add_oversized(line);
    }
    (!oversized).then_some(found)
}

fn starts_another(source: &mut Source<'_>, at: usize, is_object: bool, previous: u8) -> bool {
    match source.peek(at) {
        Some(b'[') => source.has_at(at, b"[[") && previous != b':',
        Some(b'{') => {
            (is_object && !b":[,".contains(&previous))
                || BOARD_STARTS.iter().any(|start| source.has_at(at, start.as_bytes()))
        }
        _ => false,
    }
}

//! Finds where bracketed records start and end. No byte is looked at more than a few times.

use super::{CLOSERS, Lookahead, MAX_RECORD_BYTES, OPENERS, Reader, numbers};

/// How far a bracket's first value may be from it.
const MAX_OPENING_BYTES: usize = 64 << 10;
/// An unindented line that starts like this can only be a new record.
const BOARD_STARTS: [&str; 7] =
    ["{\"id\"", "{\"grid\"", "{\"track\"", "{\"matrix\"", "{\"board\"", "{\"rules\"", "{\"include"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Opening {
    Object,
    /// A matrix, or under `--shape` a flat list of cells.
    Board,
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

/// What a line opens that starts at `at` as JSON or a bare matrix does, even a broken one.
pub(super) fn leading(reader: &mut Reader<'_>, at: usize) -> Option<Opening> {
    match opening(reader, at) {
        Some(Opening::Array) if reader.peek(at) != Some(b'[') => None,
        None if reader.has(at, b"[[") => Some(Opening::Board),
        None if reader.has(at, b"{\"") => Some(Opening::Object),
        found => found,
    }
}

/// What the bracket at `start` opens, judged by how deep its first value lies.
pub(super) fn opening(reader: &mut Reader<'_>, start: usize) -> Option<Opening> {
    let outer = reader.peek(start).filter(|byte| OPENERS.contains(byte))?;
    let (mut at, mut depth, mut inner, mut has_words) = (start, 0, outer, false);
    // A value that is missing says nothing of the depth, so the next one decides.
    let mut has_gap = false;
    let first = loop {
        at = reader.skip_prose_trivia(at, b"");
        let byte = reader.peek(at).filter(|_| at - start < MAX_OPENING_BYTES && depth <= 3)?;
        match reader.word_length(at) {
            // Go writes its types as `[][]int`.
            0 if reader.has(at, b"[],") && at > start => (at, has_gap) = (at + 3, true),
            0 if reader.has(at, b"[]") && at > start => (at, has_words) = (at + 2, true),
            0 if byte == b',' && !has_words => (at, has_gap) = (at + 1, true),
            0 if OPENERS.contains(&byte) => (at, depth, inner) = (at + 1, depth + 1, byte),
            0 => break byte,
            length if numbers::is_missing_value(&reader.buffered()[at..at + length]) => {
                (at, has_gap) = (at + length, true)
            }
            length => (at, has_words) = (at + length, true),
        }
    };
    // A flat board is like a matrix without its outer brackets.
    let level = depth + usize::from(reader.options.shape.is_some());
    let is_number = b"0123456789-+\xe2\xef".contains(&first) || (has_gap && first == b']');
    let is_quote = !has_words && matches!(first, b'"' | b'\'');
    let is_quoted_number = is_quote && outer != b'(' && is_quoted_cell(reader, at);
    // An index or a call, such as `cells[36]`, is no flat board.
    let follows_name = reader.before(start).is_ascii_alphanumeric() && !reader.has(at, b"-1");
    match (depth, level) {
        // Within braces, a row that has a type before it is in braces too. This is a block of code.
        (2.., _) if outer == b'{' && has_words && inner != b'{' => None,
        (1, _) if outer == b'{' && is_quote && is_key(reader, at) => Some(Opening::Object),
        (1, _) if has_words || follows_name => None,
        (2, _) if outer == b'[' && inner == b'{' => (!has_words).then_some(Opening::Array),
        (_, 2) if is_number || is_quoted_number => Some(Opening::Board),
        // The third bracket wraps a cell, as in `np.int64(-1)`.
        (3, 3) if inner == b'(' && has_words && reader.has(start, b"[[") => Some(Opening::Board),
        (_, 3..) if is_number || !has_words => Some(Opening::Array),
        _ => None,
    }
}

/// A number or nothing in quotes, and not a name such as `"2x2"`.
fn is_quoted_cell(reader: &mut Reader<'_>, quote: usize) -> bool {
    let end = quote + reader.string_length(quote);
    let text = reader.buffered().get(quote + 1..end - 1).unwrap_or_default().trim_ascii();
    !text.iter().any(u8::is_ascii_alphabetic) || numbers::parse(text).is_some()
}

fn is_key(reader: &mut Reader<'_>, quote: usize) -> bool {
    let name_end = quote + reader.string_length(quote);
    let after = reader.skip_prose_trivia(name_end, b"");
    reader.has(after, b":")
}

/// The bracketed record that starts here. One that is never closed ends where the next plainly
/// begins. One past the size limit is reported and consumed, giving `None`.
pub(super) fn extent(reader: &mut Reader<'_>) -> Option<Extent> {
    let (line, is_object) = (reader.line, leading(reader, 0) == Some(Opening::Object));
    let (mut found, mut depth, mut previous, mut oversized) = (Extent::default(), 0, 0, false);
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
            _ => match reader.trivia_length(at) {
                0 => {
                    let opens = OPENERS.contains(&byte) && !reader.has(at, b"[]");
                    found.rows += usize::from(opens && depth == 1);
                    found.has_parentheses |= byte == b'(' && depth < 2;
                    depth += depth_of(&[byte]);
                    (previous, found.is_closed) = (byte, depth == 0);
                    reader.string_length(at).max(1)
                }
                length => length,
            },
        };
    }
    if oversized {
        reader.consume(found.length);
        reader.refuse_oversized(line);
    }
    (!oversized).then_some(found)
}

/// The brackets that `text` opens, less those that it closes.
pub(super) fn depth_of(text: &[u8]) -> isize {
    let step = |byte| isize::from(OPENERS.contains(byte)) - isize::from(CLOSERS.contains(byte));
    text.iter().map(step).sum()
}

fn starts_another(reader: &mut Reader<'_>, at: usize, is_object: bool, previous: u8) -> bool {
    (reader.has(at, b"[[") && previous != b':')
        || (reader.has(at, b"{") && is_object && !b":[,".contains(&previous))
        || BOARD_STARTS.iter().any(|start| reader.has(at, start.as_bytes()))
}

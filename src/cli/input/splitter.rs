//! Tells a file's form from its content, and finds the records of the bracketed forms.

use super::{MAX_RECORD_BYTES, cursor, source::Source, table};

/// Lines of text before the first board. With more, every line is taken as a record.
const MAX_PREAMBLE_LINES: usize = 1000;
/// How far a bracket's first value may be from it.
const MAX_OPENING_BYTES: usize = 64 << 10;
/// An unindented line that starts like this can only be a new record.
const BOARD_STARTS: [&str; 7] =
    ["{\"id\"", "{\"grid\"", "{\"track\"", "{\"matrix\"", "{\"board\"", "{\"rules\"", "{\"include"];

#[derive(Clone, Copy, PartialEq)]
enum Opening {
    Object,
    Matrix,
    ArrayOfBoards,
}

pub(super) fn split(source: &mut Source<'_>) {
    // Text above a table or a paste is a title. Above JSON it is a broken line.
    let mut preamble = Vec::new();
    let mut introduced = false;
    let rest: fn(&mut Source<'_>) = loop {
        let first = skip_trivia(source, 0, false);
        match source.peek(first) {
            None => break |_| {},
            Some(byte)
                if byte == b'{'
                    || source.has_at(first, "[[")
                    || opening(source, first).is_some() =>
            {
                match introduced {
                    true => return pasted(source),
                    false => break json,
                }
            }
            Some(_) if preamble.len() == MAX_PREAMBLE_LINES => break lines,
            Some(_) => {}
        }
        let end = source.line_end(first);
        if table::is_row(&source.buffered()[..end]) {
            return table::split(source);
        }
        let mut at = first;
        while at < end {
            if opening(source, at).is_some() {
                return pasted(source);
            }
            at = skip_trivia(source, at + 1, false);
        }
        if first < end {
            let text = source.buffered()[first..end].trim_ascii();
            introduced = text.ends_with(b":")
                || text.ends_with(b"(")
                || (text.contains(&b'=') && !text.ends_with(b";"));
            preamble.push((source.line(), text[..text.len().min(1024)].to_vec()));
        }
        source.consume(end);
        source.consume_line();
    };
    for (line, text) in preamble {
        source.add_record(line, &text);
    }
    rest(source);
}

/// Every line that is not blank or a comment is a record.
fn lines(source: &mut Source<'_>) {
    while skip_to_value(source, b"").is_some() {
        let end = source.line_end(0);
        source.take_record(end);
        source.consume_line();
    }
}

/// Values one after another or in an array, laid out anyhow.
fn json(source: &mut Source<'_>) {
    let (mut array_line, mut is_first) = (None, true);
    while let Some(byte) = skip_to_value(source, b",;") {
        match byte {
            b']' if array_line.take().is_some() => source.consume(1),
            b'[' if array_line.is_none() && opening(source, 0) == Some(Opening::ArrayOfBoards) => {
                array_line = Some(source.line());
                source.consume(1);
            }
            b'[' | b'{' | b'(' => {
                if let Some(length) = record_length(source) {
                    let (record, rest) = source.buffered().split_at(length);
                    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
                    let is_alone = |rest: &[u8]| {
                        !matches!(
                            rest.iter().find(|byte| !b" \t,;".contains(byte)),
                            Some(b'[' | b'{')
                        )
                    };
                    let fits_a_line = is_first && !record.iter().any(is_break);
                    if fits_a_line && is_alone(rest) && rest.iter().any(is_break) {
                        return lines(source);
                    }
                    // The board need not wait for its line to end.
                    source.take_record(length);
                    let line = source.line();
                    if fits_a_line && skip_to_value(source, b",;").is_some() && source.line() > line
                    {
                        return lines(source);
                    }
                }
            }
            _ => {
                let ends: &[u8] = if array_line.is_some() { b"\n\r,]" } else { b"\n\r" };
                let length =
                    (1..).find(|&at| source.peek(at).is_none_or(|byte| ends.contains(&byte)));
                source.take_record(length.unwrap_or(1));
            }
        }
        is_first = false;
    }
    if let Some(line) = array_line {
        source.add_error(
            source.line(),
            format!(
                "the input ends inside the array that starts on line {line}; close it with `]`"
            ),
        );
    }
}

/// Matrices among prose or code, which is skipped.
fn pasted(source: &mut Source<'_>) {
    let (mut previous, mut previous_line) = (b'=', source.line());
    while let Some(byte) = skip_to_value(source, b"") {
        let is_record = match opening(source, 0) {
            // Not a paste after all, but JSON whose first line had lost its start.
            Some(Opening::Object) if previous != b'=' && source.line() > previous_line => {
                return json(source);
            }
            Some(found) => found != Opening::ArrayOfBoards,
            // What is assigned, or starts a line as a matrix does, must be a board or be reported.
            None if previous == b'=' => matches!(byte, b'[' | b'{') && !source.has_at(0, "[]"),
            None => source.line() > previous_line && source.has_at(0, "[["),
        };
        if !is_record {
            source.consume(1);
        } else if let Some(length) = record_length(source) {
            source.take_record(length);
        }
        (previous, previous_line) = (byte, source.line());
    }
}

/// Consumes trivia and `separators`, and returns the byte after them.
fn skip_to_value(source: &mut Source<'_>, separators: &[u8]) -> Option<u8> {
    loop {
        match (skip_trivia(source, 0, false), source.peek(0)?) {
            (0, byte) if matches!(byte, b'\n' | b'\r') || separators.contains(&byte) => {
                source.consume(1)
            }
            (0, byte) => return Some(byte),
            (length, _) => source.consume(length),
        }
    }
}

/// The offset after the spaces and comments at `at`.
fn skip_trivia(source: &mut Source<'_>, mut at: usize, across_lines: bool) -> usize {
    while let Some(byte) = source.peek(at) {
        match cursor::trivia_length(|offset| source.peek(at + offset)) {
            length if length > 0 && (across_lines || !matches!(byte, b'\n' | b'\r')) => {
                at += length
            }
            _ => break,
        }
    }
    at
}

/// What the bracket at `start` opens, judged by how deep its first value lies.
fn opening(source: &mut Source<'_>, start: usize) -> Option<Opening> {
    let outer = source.peek(start).filter(|byte| b"[{(".contains(byte))?;
    let (mut at, mut depth, mut inner, mut has_words) = (start, 0, outer, false);
    let first = loop {
        at = skip_trivia(source, at, true);
        let byte = source.peek(at).filter(|_| at - start < MAX_OPENING_BYTES)?;
        match cursor::word_length(|offset| source.peek(at + offset)) {
            0 if b"[{(".contains(&byte) => (at, depth, inner) = (at + 1, depth + 1, byte),
            0 => break byte,
            length => (at, has_words) = (at + length, true),
        }
    };
    let is_number = first.is_ascii_digit() || matches!(first, b'-' | b'+' | 0xe2 | 0xef);
    match depth {
        1 if outer == b'{' && !has_words && matches!(first, b'"' | b'\'') => Some(Opening::Object),
        2 if outer == b'[' && inner == b'{' => Some(Opening::ArrayOfBoards),
        2 if is_number || !(has_words || outer == b'(') => Some(Opening::Matrix),
        // The third bracket wraps a cell, as in `np.int64(-1)`.
        3 if outer == b'[' && inner == b'(' && has_words => Some(Opening::Matrix),
        3 if is_number || !has_words => Some(Opening::ArrayOfBoards),
        _ => None,
    }
}

/// The length of the bracketed record that starts here. One that is never closed ends where
/// the next plainly begins. One past the size limit is reported and consumed, giving `None`.
fn record_length(source: &mut Source<'_>) -> Option<usize> {
    let line = source.line();
    let is_object = opening(source, 0) == Some(Opening::Object);
    let (mut at, mut depth, mut previous, mut oversized) = (0, 0_usize, 0, false);
    loop {
        if at > MAX_RECORD_BYTES {
            source.consume(std::mem::take(&mut at));
            oversized = true;
        }
        let Some(byte) = source.peek(at) else { break };
        let mut length = cursor::trivia_length(|offset| source.peek(at + offset));
        match byte {
            b'\n' | b'\r' if starts_another(source, at + 1, is_object, previous) => break,
            _ if length > 0 => {}
            b'=' if !is_object => break,
            _ => {
                previous = byte;
                depth = (depth + usize::from(b"[{(".contains(&byte)))
                    - usize::from(b"]})".contains(&byte));
                length = cursor::string_length(|offset| source.peek(at + offset)).max(1);
            }
        }
        at += length;
        if depth == 0 {
            break;
        }
    }
    if oversized {
        source.consume(at);
        source.add_oversized(line);
    }
    (!oversized).then_some(at)
}

fn starts_another(source: &mut Source<'_>, at: usize, is_object: bool, previous: u8) -> bool {
    match source.peek(at) {
        Some(b'[') => source.has_at(at, "[[") && previous != b':',
        Some(b'{') => {
            (is_object && !b":[,".contains(&previous))
                || BOARD_STARTS.iter().any(|start| source.has_at(at, start))
        }
        _ => false,
    }
}

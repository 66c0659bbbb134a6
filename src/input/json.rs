//! JSON and bare matrices: one to a line, pretty-printed, or in an array.

use super::brackets::{self, Opening};
use super::{LINE_BREAKS, Lookahead, OPENERS, Reader, Record, excerpt};

/// Values one after another or in arrays, laid out anyhow.
pub(super) fn read(reader: &mut Reader<'_>) {
    let (mut open_arrays, mut array_line, mut is_first) = (0_u64, 0, true);
    while let Some(byte) = skip_to_value(reader, b",;") {
        let line = reader.line;
        if byte == b']' && open_arrays > 0 {
            open_arrays -= 1;
            reader.consume(1);
        } else if byte == b'[' && brackets::opening(reader, 0) == Some(Opening::Array) {
            array_line = if open_arrays == 0 { line } else { array_line };
            (open_arrays, is_first) = (open_arrays + 1, false);
            reader.consume(1);
        } else if OPENERS.contains(&byte) {
            if let Some(extent) = brackets::extent(reader) {
                reader.take_record(extent.length);
            }
            if std::mem::take(&mut is_first) && reader.line == line && ends_its_line(reader) {
                return read_lines(reader);
            }
        } else {
            let length =
                reader.length_until(1, if open_arrays > 0 { b"\n\r,]" } else { LINE_BREAKS });
            reader.take_record(1 + length);
        }
    }
    if open_arrays > 0 {
        let array = format!("the array that starts on line {array_line}");
        reader
            .refuse_rest(reader.line, format!("the input ends inside {array}; close it with `]`"));
    }
}

/// Whether no other record follows on the line. The first is answered before its line ends, so
/// any other text there is an error that takes no place: each line still gives one answer.
fn ends_its_line(reader: &mut Reader<'_>) -> bool {
    let line = reader.line;
    let next = skip_to_value(reader, b",;").filter(|_| reader.line == line);
    if next.is_some_and(|byte| !OPENERS.contains(&byte)) {
        let found = excerpt(reader.take_line().1);
        let text = format!("expected nothing more after the board, but found {found}");
        reader.add(line, Record::Complaint(text));
    }
    next.is_none_or(|byte| !OPENERS.contains(&byte))
}

/// Every line that is not blank or a comment is a record, so none needs looking into here.
fn read_lines(reader: &mut Reader<'_>) {
    while skip_to_value(reader, b"").is_some() {
        let end = reader.line_end(0, usize::MAX);
        reader.take_record(end);
        reader.consume_line();
    }
}

/// Consumes trivia and `separators`, and returns the byte after them.
fn skip_to_value(reader: &mut Reader<'_>, separators: &[u8]) -> Option<u8> {
    loop {
        match (reader.peek(0)?, reader.trivia_length(0)) {
            (byte, 0) if !separators.contains(&byte) => return Some(byte),
            (_, length) => reader.consume(length.max(1)),
        }
    }
}

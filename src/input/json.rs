//! JSON and bare matrices: one to a line, pretty-printed, or in an array.

use super::brackets::{self, Opening, skip_to_value};
use super::{Reader, Record, excerpt};

/// Values one after another or in an array, laid out anyhow.
pub(super) fn read(reader: &mut Reader<'_>) {
    let (mut array_line, mut is_first) = (None, true);
    while let Some(byte) = skip_to_value(reader, b",;") {
        match byte {
            b']' if array_line.take().is_some() => reader.consume(1),
            b'[' if array_line.is_none()
                && brackets::opening(reader, 0) == Some(Opening::Array) =>
            {
                (array_line, is_first) = (Some(reader.line()), false);
                reader.consume(1);
            }
            b'[' | b'{' | b'(' => {
                let line = reader.line();
                if let Some(extent) = brackets::extent(reader) {
                    reader.take_record(extent.length);
                }
                if std::mem::take(&mut is_first) && reader.line() == line && ends_its_line(reader) {
                    return read_lines(reader);
                }
            }
            _ => {
                let ends: &[u8] = if array_line.is_some() { b"\n\r,]" } else { b"\n\r" };
                let length =
                    (1..).find(|&at| reader.peek(at).is_none_or(|byte| ends.contains(&byte)));
                reader.take_record(length.unwrap_or(1));
            }
        }
    }
    if let Some(line) = array_line {
        let reason = format!(
            "the input ends inside the array that starts on line {line}; close it with `]`"
        );
        reader.add(reader.line(), Record::unreadable(reason));
    }
}

/// Whether no other record follows on the line. The first is answered before its line ends, so
/// any other text there is an error that takes no place: each line still gives one answer.
fn ends_its_line(reader: &mut Reader<'_>) -> bool {
    let line = reader.line();
    let next = skip_to_value(reader, b",;");
    if reader.line() > line || next.is_none() {
        return true;
    } else if matches!(next, Some(b'[' | b'{' | b'(')) {
        return false;
    }
    let end = reader.line_end(0);
    let text = format!(
        "expected nothing more after the board, but found {}",
        excerpt(&reader.buffered()[..end])
    );
    reader.add(line, Record::Complaint(text));
    reader.consume_line();
    true
}

/// Every line that is not blank or a comment is a record, so none needs looking into here.
pub(super) fn read_lines(reader: &mut Reader<'_>) {
    while skip_to_value(reader, b"").is_some() {
        let end = reader.line_end(0);
        reader.take_record(end);
        reader.consume_line();
    }
}

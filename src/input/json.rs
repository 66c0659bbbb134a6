//! JSON and bare matrices: one to a line, pretty-printed, or in an array.

use super::brackets::{self, Opening, skip_to_value};
use super::{Record, Source, excerpt};

/// Values one after another or in an array, laid out anyhow.
pub(super) fn read(source: &mut Source<'_>) {
    let (mut array_line, mut is_first) = (None, true);
    while let Some(byte) = skip_to_value(source, b",;") {
        match byte {
            b']' if array_line.take().is_some() => source.consume(1),
            b'[' if array_line.is_none()
                && brackets::opening(source, 0) == Some(Opening::Array) =>
            {
                (array_line, is_first) = (Some(source.line()), false);
                source.consume(1);
            }
            b'[' | b'{' | b'(' => {
                let line = source.line();
                if let Some(extent) = brackets::extent(source) {
                    source.take_record(extent.length);
                }
                if std::mem::take(&mut is_first) && source.line() == line && ends_its_line(source) {
                    return read_lines(source);
                }
            }
            _ => {
                let ends: &[u8] = if array_line.is_some() { b"\n\r,]" } else { b"\n\r" };
                let length =
                    (1..).find(|&at| source.peek(at).is_none_or(|byte| ends.contains(&byte)));
                source.take_record(length.unwrap_or(1));
            }
        }
    }
    if let Some(line) = array_line {
        let reason = format!(
            "the input ends inside the array that starts on line {line}; close it with `]`"
        );
        source.add(source.line(), Record::unreadable(reason));
    }
}

/// Whether no other record follows on the line. The first is answered before its line ends, so
/// any other text there is an error that takes no place: each line still gives one answer.
fn ends_its_line(source: &mut Source<'_>) -> bool {
    let line = source.line();
    let next = skip_to_value(source, b",;");
    if source.line() > line || next.is_none() {
        return true;
    } else if matches!(next, Some(b'[' | b'{' | b'(')) {
        return false;
    }
    let end = source.line_end(0);
    let text = format!(
        "expected nothing more after the board, but found {}",
        excerpt(&source.buffered()[..end])
    );
    source.add(line, Record::Remark { text, is_error: true });
    source.consume_line();
    true
}

/// Every line that is not blank or a comment is a record, so none needs looking into here.
pub(super) fn read_lines(source: &mut Source<'_>) {
    while skip_to_value(source, b"").is_some() {
        let end = source.line_end(0);
        source.take_record(end);
        source.consume_line();
    }
}

//! Matrices among prose or code, which is skipped.

use std::ops::Range;

use super::brackets::{self, Extent, Opening};
use super::{LINE_BREAKS, Lookahead, Reader, assignments::Assignments, fields, flat, json};
use super::{Record, parse};
use crate::proto::Board;

/// An object is looked through this far for the fields of a `Board`.
const MAX_MESSAGE_BYTES: usize = 1 << 20;

/// Under `--shape`, the parentheses of a title such as `Boards (6x6)` do not count.
pub(super) fn has_opening(reader: &mut Reader<'_>, Range { mut start, end }: Range<usize>) -> bool {
    let is_flat = reader.options.shape.is_some();
    while start < end && brackets::opening(reader, start).is_none() {
        let is_aside = is_flat && reader.has(start + 1, b" (") && !reader.has(start, b"=");
        start = reader.skip_prose_trivia(start + if is_aside { 3 } else { 1 }, LINE_BREAKS);
    }
    start < end
}

pub(super) fn read(reader: &mut Reader<'_>) {
    let (mut previous, mut previous_line, mut assignments) = (b'=', 0, Assignments::default());
    let mut string_end = 0;
    while let Some(byte) = reader.peek(0) {
        let is_in_string = reader.position < string_end;
        if !is_in_string {
            let before = reader.before(0);
            string_end = reader.position + reader.quotation_length(0, before) as u64;
        }
        // A string may hold a matrix, but never a comment.
        if let trivia @ 1.. = reader.prose_trivia_length(0)
            && (!is_in_string || byte.is_ascii_whitespace())
        {
            reader.consume(trivia);
            continue;
        }
        let (is_assigned, starts_line) = (previous == b'=', reader.line > previous_line);
        if starts_line && flat::take_whole_row(reader).is_some() {
            continue;
        }
        let may_be_json = starts_line && !is_assigned && reader.options.form.is_none();
        let is_record = match brackets::opening(reader, 0) {
            _ if previous == b')' && opens_a_block(reader) => false,
            // Not a paste after all, but JSON whose first line had lost its start.
            Some(Opening::Object) if may_be_json => return json::read(reader),
            Some(Opening::Object) => is_message(reader),
            Some(found) => found == Opening::Board,
            // What stands where a board would, and starts like one, must be one or be reported.
            None => (is_assigned || starts_line) && starts_like_a_board(reader, is_assigned),
        };
        if !is_record {
            assignments.look(reader);
            reader.consume(1);
        } else if let Some(extent) = brackets::extent(reader) {
            if reader.options.shape.is_none() && is_code(reader.buffered(), extent) {
                reader.consume(extent.length);
            } else {
                assignments.board_begins();
                reader.take_record(extent.length);
            }
        }
        (previous, previous_line) = (byte, reader.line);
    }
}

/// Whether the object here is meant as a `Board`. Any other only surrounds matrices. The look ends
/// at the next brace, so that nested objects are not looked through again and again.
fn is_message(reader: &mut Reader<'_>) -> bool {
    let (mut at, mut key) = (1, String::new());
    while let Some(byte) = reader.peek(at).filter(|_| at < MAX_MESSAGE_BYTES) {
        match (byte, reader.string_length(at)) {
            (b'{', _) => return fields::resembles(&key, &["grid", "track", "rules"]),
            (b'}', _) => {
                let record = parse::record(&reader.buffered()[..=at], 0, None, reader.options);
                return matches!(record, Record::Board(Board { layout: Some(_), .. }));
            }
            (_, 0) => at += 1,
            (_, length) => {
                key = String::from_utf8_lossy(&reader.buffered()[at..at + length]).into();
                at += length;
                // A rule that was skipped would change the answer.
                if fields::resembles(&key, &fields::RULES) && reader.has(at, b":") {
                    return true;
                }
            }
        }
    }
    at >= MAX_MESSAGE_BYTES
}

/// After `main()` or `if (…)`, a brace with a word behind it starts statements.
fn opens_a_block(reader: &mut Reader<'_>) -> bool {
    reader.peek(0) == Some(b'{') && {
        let first = reader.skip_prose_trivia(1, b"");
        reader.peek(first).is_some_and(|byte| byte.is_ascii_alphabetic())
    }
}

fn starts_like_a_board(reader: &mut Reader<'_>, is_assigned: bool) -> bool {
    let mut starts = |ways: &[&str]| ways.iter().any(|way| reader.has(0, way.as_bytes()));
    let others = ["[[false", "[[False", "[[true", "[[True", "[[]", "[[\"", "[['"];
    (starts(&["[["]) && !starts(&others)) || (is_assigned && starts(&["[-1,", "{-1,"]))
}

/// Calls and queues, such as `deque([1])`, `max([1, 2], [3])`, `[[1, 0]]` and `queue{{1}}`.
fn is_code(text: &[u8], Extent { length, is_closed, rows, has_parentheses }: Extent) -> bool {
    let text = &text[..length];
    let has_minus = text.iter().any(|&byte| byte == b'-' || !byte.is_ascii());
    let has_zero = || text.split(|byte| !byte.is_ascii_digit()).any(|number| number == b"0");
    let is_queue =
        rows < 2 && !has_minus && !text.contains(&b':') && (has_zero() || text[0] == b'{');
    is_closed && if has_parentheses { rows < 2 || !has_minus } else { is_queue }
}

//! Matrices among prose or code, which is skipped.

use std::ops::Range;

use super::brackets::{self, Extent, Opening, skip_prose_trivia};
use super::comments::{Context, trivia_length};
use super::{Reader, assignments::Assignments, json};

pub(super) fn has_opening(reader: &mut Reader<'_>, Range { mut start, end }: Range<usize>) -> bool {
    while start < end && brackets::opening(reader, start).is_none() {
        start = skip_prose_trivia(reader, start + 1, false);
    }
    start < end
}

pub(super) fn read(reader: &mut Reader<'_>) {
    let (mut previous, mut previous_line) = (b'=', 0);
    let mut assignments = Assignments::default();
    while let Some(byte) = reader.peek(0) {
        if let trivia @ 1.. = trivia_length(reader, 0, Context::Text) {
            reader.consume(trivia);
            continue;
        }
        let (is_assigned, starts_line) = (previous == b'=', reader.line() > previous_line);
        let is_record = match brackets::opening(reader, 0) {
            _ if previous == b')' && opens_a_block(reader) => false,
            // Not a paste after all, but JSON whose first line had lost its start.
            Some(Opening::Object)
                if starts_line && !is_assigned && reader.options().form.is_none() =>
            {
                return json::read(reader);
            }
            Some(found) => found != Opening::Array,
            // What stands where a board would, and starts like one, must be one or be reported.
            None => (is_assigned || starts_line) && starts_like_a_board(reader, is_assigned),
        };
        if !is_record {
            assignments.look(reader);
            reader.consume(1);
        } else if let Some(extent) = brackets::extent(reader) {
            match is_code(&reader.buffered()[..extent.length], extent) {
                true => reader.consume(extent.length),
                false => {
                    assignments.board_begins();
                    reader.take_record(extent.length);
                }
            }
        }
        (previous, previous_line) = (byte, reader.line());
    }
    if reader.has_text() && !reader.has_records() {
        reader.refuse_file(
            "there is no board in this text; one looks like [[-1,-1],[-1,3]], or like a square \
             table of such cells, and a flat list of cells needs --shape RxC",
        );
    }
}

/// After `main()` or `if (…)`, a brace with a word behind it starts statements.
fn opens_a_block(reader: &mut Reader<'_>) -> bool {
    reader.peek(0) == Some(b'{') && {
        let first = skip_prose_trivia(reader, 1, true);
        reader.peek(first).is_some_and(|byte| byte.is_ascii_alphabetic())
    }
}

fn starts_like_a_board(reader: &mut Reader<'_>, is_assigned: bool) -> bool {
    let is_flags = [&b"[[false"[..], b"[[False", b"[[True", b"[[true", b"[[]"]
        .iter()
        .any(|start| reader.has_at(0, start));
    (reader.has_at(0, b"[[") && !is_flags)
        || (is_assigned && (reader.has_at(0, b"[-1,") || reader.has_at(0, b"{-1,")))
}

/// Calls and queues, such as `deque([1])`, `max([1, 2], [3])`, `[[1, 0]]` and `queue{{1}}`.
fn is_code(text: &[u8], Extent { is_closed, rows, has_parentheses, .. }: Extent) -> bool {
    let has_minus = text.iter().any(|&byte| byte == b'-' || !byte.is_ascii());
    let has_zero = || text.split(|byte| !byte.is_ascii_digit()).any(|number| number == b"0");
    is_closed
        && if has_parentheses {
            rows < 2 || !has_minus
        } else {
            rows < 2 && !has_minus && !text.contains(&b':') && (has_zero() || text[0] == b'{')
        }
}

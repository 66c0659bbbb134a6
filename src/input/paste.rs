//! Matrices among prose or code, which is skipped.

use std::ops::Range;

use super::brackets::{self, Extent, Opening, skip_prose_trivia};
use super::comments::{Context, trivia_length};
use super::{Doubt, Record, Source, json};
use crate::game::Fault;

pub(super) fn has_opening(source: &mut Source<'_>, Range { mut start, end }: Range<usize>) -> bool {
    while start < end && brackets::opening(source, start).is_none() {
        start = skip_prose_trivia(source, start + 1, false);
    }
    start < end
}

pub(super) fn read(source: &mut Source<'_>) {
    let (mut previous, mut previous_line) = (b'=', 0);
    let (mut first_line, mut numbers, mut has_flat_list) = (None, 0, false);
    while let Some(byte) = source.peek(0) {
        if !byte.is_ascii_whitespace() {
            first_line.get_or_insert(source.line());
        }
        if let trivia @ 1.. = trivia_length(source, 0, Context::Text) {
            source.consume(trivia);
            continue;
        }
        let (is_assigned, starts_line) = (previous == b'=', source.line() > previous_line);
        let opening = brackets::opening(source, 0);
        let is_record = match opening {
            // Not a paste after all, but JSON whose first line had lost its start.
            Some(Opening::Object) if starts_line && !is_assigned => return json::read(source),
            Some(found) => found != Opening::Array,
            // What stands where a board would, and starts like one, must be one or be reported.
            None => (is_assigned || starts_line) && starts_like_a_board(source, is_assigned),
        };
        if !is_record {
            numbers += u64::from(byte.is_ascii_digit() && !source.last_byte().is_ascii_digit());
            has_flat_list |= source.has_at(0, b"-1,") || source.has_at(0, b"-1 -");
            source.consume(1);
        } else if let Some(extent) = brackets::extent(source) {
            match is_code(&source.buffered()[..extent.length], extent) {
                true => source.consume(extent.length),
                false => source.take_record(extent.length),
            }
        }
        (previous, previous_line) = (byte, source.line());
    }
    if let Some(line) = first_line.filter(|_| !source.has_records()) {
        let fault = Fault::Unreadable("there is no board in this text; one looks like [[-1,-1],[-1,3]], or like a square table of such cells".into());
        let doubt = if has_flat_list {
            Some(Doubt::Flat(0))
        } else {
            (numbers >= 2).then_some(Doubt::Jumps)
        };
        source.add(line, Record::Bad { id: String::new(), fault, doubt });
    }
}

fn starts_like_a_board(source: &mut Source<'_>, is_assigned: bool) -> bool {
    let is_flags = [&b"[[false"[..], b"[[False", b"[[True", b"[[true", b"[[]"]
        .iter()
        .any(|start| source.has_at(0, start));
    (source.has_at(0, b"[[") && !is_flags)
        || (is_assigned && (source.has_at(0, b"[-1,") || source.has_at(0, b"{-1,")))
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

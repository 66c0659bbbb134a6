//! `--shape`: each row, and each flat array, is one board.

use super::brackets::{self, Opening};
use super::comments::{Context, trivia_length};
use super::row::{FieldSplitter, Row};
use super::{Form, Reader, assignments::Assignments, cursor, json, parse, table};
use crate::game::{Fault, Shape};
use crate::proto::Grid;

pub(super) fn read(reader: &mut Reader<'_>, shape: Shape) {
    let (mut assignments, has_rows) =
        (Assignments::default(), reader.options().form != Some(Form::Paste));
    let (mut splitter, mut has_text, mut has_titles) = (FieldSplitter::new(), false, false);
    while reader.peek(0).is_some() {
        // Brackets first, so that an array is answered as soon as it is closed.
        let first = brackets::skip_prose_trivia(reader, 0, false);
        let stop =
            (first..).find(|&at| reader.peek(at).is_none_or(|byte| b"[]{}(\n\r".contains(&byte)));
        if has_rows && matches!(reader.peek(stop.unwrap_or(first)), Some(b'\n' | b'\r') | None) {
            let (line, text) = reader.take_line();
            has_text |= !text.trim_ascii().is_empty();
            read_row(splitter.row(line, &text), shape, &mut has_titles, reader);
        } else if has_rows
            && !std::mem::replace(&mut has_text, true)
            && starts_a_record(reader, first)
        {
            reader.consume(first);
            let line = reader.line();
            if let Some(extent) = brackets::extent(reader) {
                reader.take_record(extent.length);
            }
            // As in JSON Lines, if the first record has a line to itself, then so has every other.
            let next = brackets::skip_prose_trivia(reader, 0, false);
            if reader.line() == line && matches!(reader.peek(next), Some(b'\n' | b'\r')) {
                return json::read_lines(reader);
            }
        } else {
            has_titles = true;
            read_arrays_in_line(reader, &mut assignments);
        }
    }
    if reader.has_text() && !reader.has_records() {
        let cells = shape.squares();
        let reason =
            format!("there is no board in this text; one is a row or an array of {cells} cells");
        reader.refuse_file(reason);
    }
}

fn read_row(mut row: Row, shape: Shape, has_titles: &mut bool, reader: &mut Reader<'_>) {
    let (squares, is_first) = (shape.squares() as usize, !reader.has_records());
    if row.width() == squares + 1 && row.filled.end <= squares {
        row.cells.pop();
    }
    if row.width() == squares {
        // On a board of one row, counting up from 1 could also be each square's destination.
        let is_numbered = row.counts_up_from(0) || (row.counts_up_from(1) && shape.rows > 1);
        let is_gap_under_title = *has_titles && row.filled.is_empty();
        if is_first && (is_numbered || is_gap_under_title || (row.numbers == 0 && row.texts > 0)) {
            // A spreadsheet pads a title with empty cells, while a header fills its row.
            *has_titles |= row.filled.end < squares;
            return;
        }
    } else if row.filled.is_empty() {
        return;
    } else if (is_first || *has_titles) && row.texts > 0 && !row.has_minus_one {
        // In a file that had no title before its first board, such a line is a bad record.
        *has_titles = true;
        return;
    }
    let is_doubtful = row.filled.is_empty() && reader.options().form.is_none();
    let fault = match is_doubtful {
        true => Some(Fault::Unreadable(
            "this row of empty cells may be a gap; remove it, or add --format table if it is a board with no jumps".into(),
        )),
        false => parse::check_flat(row.width(), shape).err().or_else(|| row.fault(shape, |column| column)),
    };
    let grid = fault.map_or(Ok(Grid { cells: row.cells, columns: shape.columns }), Err);
    reader.add(row.line, table::record_of(grid, reader));
}

/// Whether an object starts at `at`, or a list of cells with no list inside it.
fn starts_a_record(reader: &mut Reader<'_>, at: usize) -> bool {
    let Some(bracket @ (b'[' | b'{' | b'(')) = reader.peek(at) else { return false };
    let first = brackets::skip_prose_trivia(reader, at + 1, true);
    let word = first..first + cursor::word_length(|offset| reader.peek(first + offset));
    let is_cell = reader.peek(first).is_some_and(|byte| {
        byte.is_ascii_digit() || b"-\"\xe2".contains(&byte) || (bracket == b'[' && byte == b',')
    });
    // It is not an index or a call, such as `cells[36]`.
    let stands_apart =
        at > 0 || !reader.last_byte().is_ascii_alphanumeric() || reader.has_at(first, b"-1");
    let is_list =
        is_cell || cursor::is_missing_value(reader.buffered().get(word).unwrap_or_default());
    (is_list && stands_apart) || brackets::opening(reader, at) == Some(Opening::Object)
}

fn read_arrays_in_line(reader: &mut Reader<'_>, assignments: &mut Assignments) {
    while reader.peek(0).is_some_and(|byte| !b"\n\r".contains(&byte)) {
        if !starts_a_record(reader, 0) {
            assignments.look(reader);
            let length = trivia_length(reader, 0, Context::Text).max(1);
            reader.consume(length);
        } else if let Some(extent) = brackets::extent(reader) {
            assignments.board_begins();
            reader.take_record(extent.length);
        }
    }
    reader.consume_line();
}

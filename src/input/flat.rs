//! `--shape`: each row, and each flat array, is one board.

use super::brackets::{self, Opening};
use super::comments::{Context, trivia_length};
use super::row::{Row, Splitter};
use super::{Doubt, Record, Source, cursor, json, parse};
use crate::game::Shape;
use crate::proto::{Board, Grid, board::Layout};

pub(super) fn read(source: &mut Source<'_>) {
    let Some(shape) = source.options().shape else { return };
    let (mut splitter, mut has_text, mut has_titles) = (Splitter::new(), false, false);
    while source.peek(0).is_some() {
        // Brackets first, so that an array is answered as soon as it is closed.
        let first = brackets::skip_prose_trivia(source, 0, false);
        let stop =
            (first..).find(|&at| source.peek(at).is_none_or(|byte| b"[]{}(\n\r".contains(&byte)));
        if matches!(source.peek(stop.unwrap_or(first)), Some(b'\n' | b'\r') | None) {
            let (line, text) = source.take_line();
            has_text |= !text.trim_ascii().is_empty();
            read_row(splitter.row(line, &text), shape, &mut has_titles, source);
        } else if !std::mem::replace(&mut has_text, true) && starts_a_record(source, first) {
            source.consume(first);
            let line = source.line();
            if let Some(extent) = brackets::extent(source) {
                source.take_record(extent.length);
            }
            // As in JSON Lines, if the first record has a line to itself, then so has every other.
            let next = brackets::skip_prose_trivia(source, 0, false);
            if source.line() == line && matches!(source.peek(next), Some(b'\n' | b'\r')) {
                return json::read_lines(source);
            }
        } else {
            has_titles = true;
            read_arrays_in_line(source);
        }
    }
    if source.has_text() && !source.has_records() {
        let cells = shape.squares();
        let reason =
            format!("there is no board in this text; one is a row or an array of {cells} cells");
        source.refuse_file(reason);
    }
}

fn read_row(mut row: Row, shape: Shape, has_titles: &mut bool, source: &mut Source<'_>) {
    let (squares, is_first) = (shape.squares() as usize, !source.has_records());
    if row.width() == squares + 1 && row.filled.end <= squares {
        row.cells.pop();
    }
    if row.width() == squares {
        if is_first && row.counts_up_from(1) {
            let text = "this row only counts up, so it is taken for a header".into();
            return source.add(row.line, Record::Remark { text, is_error: false });
        } else if is_first && *has_titles && row.filled.is_empty() {
            let text = "this row of empty cells is taken for a gap below the title".into();
            return source.add(row.line, Record::Remark { text, is_error: false });
        } else if is_first && (row.counts_up_from(0) || (row.numbers == 0 && row.texts > 0)) {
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
    let fault =
        parse::check_flat(row.width(), shape).err().or_else(|| row.fault(shape, |column| column));
    let layout = Layout::Grid(Grid { cells: row.cells, columns: shape.columns });
    let doubt =
        if row.filled.is_empty() { Some(Doubt::EmptyRow) } else { Doubt::about_flat(&layout) };
    let board = Board { layout: Some(layout), ..Board::default() };
    source.add(row.line, fault.map_or(Record::Board(board, doubt), Record::bad));
}

/// Whether an object starts at `at`, or a list of cells with no list inside it.
fn starts_a_record(source: &mut Source<'_>, at: usize) -> bool {
    let Some(bracket @ (b'[' | b'{' | b'(')) = source.peek(at) else { return false };
    let first = brackets::skip_prose_trivia(source, at + 1, true);
    let word = first..first + cursor::word_length(|offset| source.peek(first + offset));
    let is_cell = source.peek(first).is_some_and(|byte| {
        byte.is_ascii_digit() || b"-\"\xe2".contains(&byte) || (bracket == b'[' && byte == b',')
    });
    // It is not an index or a call, such as `cells[36]`.
    let stands_apart =
        at > 0 || !source.last_byte().is_ascii_alphanumeric() || source.has_at(first, b"-1");
    let is_list =
        is_cell || cursor::is_missing_value(source.buffered().get(word).unwrap_or_default());
    (is_list && stands_apart) || brackets::opening(source, at) == Some(Opening::Object)
}

fn read_arrays_in_line(source: &mut Source<'_>) {
    while source.peek(0).is_some_and(|byte| !b"\n\r".contains(&byte)) {
        if !starts_a_record(source, 0) {
            let length = trivia_length(source, 0, Context::Text).max(1);
            source.consume(length);
        } else if let Some(extent) = brackets::extent(source) {
            source.take_record(extent.length);
        }
    }
    source.consume_line();
}

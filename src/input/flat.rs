//! `--shape`: each row, and each flat array, is one board.

use super::brackets::{self, Opening};
use super::row::{Row, Splitter};
use super::{Record, Source, parse};
use crate::game::Shape;
use crate::proto::{Board, Grid, board::Layout};

pub(super) fn read(source: &mut Source<'_>) {
    let Some(shape) = source.options().shape else { return };
    let (mut splitter, mut has_text) = (Splitter::new(), false);
    while source.peek(0).is_some() {
        // Brackets first, so that an array is answered as soon as it is closed.
        let stop = (0..)
            .find(|&at| source.peek(at).is_none_or(|byte| b"[]{}(\n\r".contains(&byte)))
            .unwrap_or(0);
        has_text |= !source.buffered()[..stop].trim_ascii().is_empty();
        if matches!(source.peek(stop), Some(b'\n' | b'\r') | None) {
            let row = splitter.row(source.line(), &source.buffered()[..stop]);
            source.consume_line();
            read_row(row, shape, source);
        } else {
            has_text = true;
            read_arrays_in_line(source);
        }
    }
    if has_text && !source.has_records() {
        source.add(
            1,
            Record::unreadable(format!(
                "there is no board in this text; one is a row or an array of {} cells",
                shape.squares()
            )),
        );
    }
}

fn read_row(mut row: Row, shape: Shape, source: &mut Source<'_>) {
    let squares = shape.squares() as usize;
    // Titles, and a header before the first board.
    let is_title = match row.width() == squares {
        true => row.numbers == 0 && row.texts > 0 && !source.has_records(),
        false => row.numbers == 0 || (row.texts > 0 && !row.has_minus_one),
    };
    if is_title {
        return;
    }
    if row.width() == squares + 1 && row.filled.end <= squares {
        row.cells.pop();
    }
    let fault =
        parse::check_flat(row.width(), shape).err().or_else(|| row.fault(shape, |column| column));
    let layout = Some(Layout::Grid(Grid { cells: row.cells, columns: shape.columns }));
    source.add(
        row.line,
        fault.map_or(Record::Board(Board { layout, ..Board::default() }, None), Record::bad),
    );
}

/// Takes each object, and each list that has no list inside it.
fn read_arrays_in_line(source: &mut Source<'_>) {
    while let Some(byte) = source.peek(0).filter(|byte| !b"\n\r".contains(byte)) {
        let first =
            if b"[{(".contains(&byte) { brackets::skip_prose_trivia(source, 1, true) } else { 0 };
        let is_list = first > 0
            && source
                .peek(first)
                .is_some_and(|byte| byte.is_ascii_digit() || b"-\"\xe2".contains(&byte));
        // Not an index or a call, such as `cells[36]`.
        let is_list =
            is_list && (!source.last_byte().is_ascii_alphanumeric() || source.has_at(first, b"-1"));
        if !is_list && brackets::opening(source, 0) != Some(Opening::Object) {
            let length = brackets::prose_trivia_length(source, 0).max(1);
            source.consume(length);
        } else if let Some(extent) = brackets::extent(source) {
            source.take_record(extent.length);
        }
    }
    source.consume_line();
}

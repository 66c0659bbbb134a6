//! Delimited text under `--shape`, where each row is one board.

use super::row::Row;
use super::{Lookahead, OPENERS, Reader, parse, table};
use crate::game::{Fault, Shape};
use crate::proto::Grid;

const GAP: &str = "this row of empty cells may be a gap; remove it, or add --format table if it is a board with no jumps";

pub(super) fn read(reader: &mut Reader<'_>, shape: Shape) {
    let (squares, mut has_titles) = (shape.squares() as usize, false);
    while reader.peek(0).is_some() {
        let (line, text) = reader.take_line();
        let mut row = Row::of(line, &text);
        if row.width() == squares + 1 && row.filled.end <= squares {
            row.cells.pop();
        }
        let (is_first, is_full) = (!reader.has_records, row.width() == squares);
        // On a board of one row, counting up from 1 could also be each square's destination.
        let is_numbered = row.counts_up_from(0) || (row.counts_up_from(1) && shape.rows > 1);
        let is_named = row.numbers == 0 && (row.texts > 0 || has_titles);
        if is_full && is_first && (is_numbered || is_named) {
            // A spreadsheet pads a title with empty cells, while a header fills its row.
            has_titles |= row.filled.end < squares;
        } else if !is_full && (is_first || has_titles) && row.texts > 0 && !row.has_minus_one {
            // In a file that had no title before its first board, such a line is a bad record.
            has_titles = true;
        } else if is_full && row.filled.is_empty() && reader.options.form.is_none() {
            reader.refuse(line, GAP);
        } else if is_full || !row.filled.is_empty() {
            table::add_grid(line, grid_of(row, shape), reader);
        }
    }
}

/// A row that has a whole board's cells is not skipped as prose, even in a paste.
pub(super) fn take_whole_row(reader: &mut Reader<'_>) -> Option<()> {
    let shape = reader.options.shape.filter(|_| !reader.has_one_of(0, OPENERS))?;
    let (line, (text, end)) = (reader.line, reader.line_at(0, usize::MAX));
    let grid = grid_of(Row::of(line, &text), shape).ok()?;
    reader.consume(end);
    table::add_grid(line, Ok(grid), reader);
    Some(())
}

fn grid_of(row: Row, shape: Shape) -> Result<Grid, Fault> {
    let columns = parse::check_flat(row.width(), shape)?;
    row.check(shape, |column| column).map(|()| Grid { cells: row.cells, columns })
}

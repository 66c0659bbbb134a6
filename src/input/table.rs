//! Square tables from spreadsheets and terminals.
//!
//! `n` rows of `n` cells are a board as soon as they are there, unless there is a doubt: a blank
//! line among them, or empty cells that may be a margin. Then the rows that follow decide, up to
//! a bound.

use std::ops::Range;

use super::row::Row;
use super::{Lookahead, Reader, Record, doubt};
use crate::game::{Fault, Shape};
use crate::proto::{Board, Grid, board::Layout};

/// Twice the largest board.
const MAX_HELD_CELLS: usize = 1 << 25;

pub(super) fn read(reader: &mut Reader<'_>) {
    let (mut pending, mut words, mut follows_gap) = <(PendingRows, Words, bool)>::default();
    while reader.peek(0).is_some() {
        let (line, text) = reader.take_line();
        let row = Row::of_table(line, &text);
        reader.may_be_jumps &= !row.has_minus_one;
        let is_bracketed = text.starts_with(b"{") || memchr::memmem::find(&text, b"[[").is_some();
        let continues = match pending.rows.first() {
            Some(first) => row.width() == first.width() && row.numbers > 0,
            None => row.width() == pending.last_width && row.numbers > row.texts,
        };
        if is_bracketed {
            pending.close(reader);
            let reason = "a matrix or JSON follows a table; give each form its own file";
            reader.add(line, Record::hiding_others(reason.to_owned()));
        } else if continues || row.starts_a_table() {
            words.count = 0;
            pending.push(row, std::mem::take(&mut follows_gap), reader);
        } else if row.width() > 0 {
            pending.close(reader);
            words.push(row, pending.last_width, reader);
        } else if reader.line > line && !std::mem::replace(&mut follows_gap, true) {
            // The first blank line, and not just the second half of a CR LF.
            pending.settle(reader);
        }
    }
    pending.close(reader);
}

/// Lines of text. One or two are a title, but a block as regular as a table is a bad board.
#[derive(Default)]
struct Words {
    first: Row,
    count: usize,
}

impl Words {
    fn push(&mut self, row: Row, table_width: usize, reader: &mut Reader<'_>) {
        let (width, is_full) = (row.width(), 2 * (row.numbers + row.texts) > row.width());
        if !is_full || width != self.first.width() || [0, width].contains(&self.count) {
            *self = Self { first: row, count: 0 };
        }
        self.count += usize::from(is_full);
        let table_rows = if width == table_width { width.clamp(2, 3) } else { width.max(4) };
        if self.count == table_rows
            && let Err(fault) = self.first.check(Shape { rows: 1, columns: width as u32 }, |at| at)
        {
            reader.add(self.first.line, Record::bad(fault));
        }
    }
}

/// Rows that are not yet a board.
#[derive(Default)]
struct PendingRows {
    rows: Vec<Row>,
    cells: usize,
    /// Where the rows after the latest blank line start, or 0.
    gap: usize,
    /// The columns within the margins, once a long run has shown them.
    margins: Option<Range<usize>>,
    last_width: usize,
}

impl PendingRows {
    fn push(&mut self, row: Row, follows_gap: bool, reader: &mut Reader<'_>) {
        if follows_gap && self.rows.first().is_some_and(|first| first.width() != row.width()) {
            self.close(reader);
        }
        if self.rows.is_empty() {
            (self.cells, self.gap) = (0, 0);
            self.margins.take_if(|_| row.width() != self.last_width);
            self.last_width = row.width();
        } else if follows_gap {
            self.gap = self.rows.len();
        }
        self.margins.take_if(|columns| *columns != row.filled || row.has_holes());
        self.cells += row.width();
        self.rows.push(row);
        let (count, width) = (self.rows.len(), self.last_width);
        if let Some(columns) = self.margins.clone().filter(|columns| count == columns.len()) {
            self.emit(columns, reader);
        } else if count == width && self.gap == 0 && self.within_margins().is_none() {
            self.emit(0..width, reader);
        } else if count >= 64.max(4 * width) || self.cells > MAX_HELD_CELLS {
            self.stop_waiting(reader);
        }
    }

    /// A column that stays empty this long is a margin, and a lone blank line is nothing.
    fn stop_waiting(&mut self, reader: &mut Reader<'_>) {
        self.margins = self.within_margins();
        self.rows.retain(|row| self.margins.is_none() || !row.filled.is_empty());
        let columns = self.margins.clone().unwrap_or(0..self.last_width);
        let rest = self.rows.split_off(self.rows.len() - self.rows.len() % columns.len());
        if self.rows.is_empty() && self.cells > MAX_HELD_CELLS {
            return reader.refuse_oversized(rest[0].line);
        }
        self.emit(columns, reader);
        (self.cells, self.gap, self.rows) = (rest.iter().map(Row::width).sum(), 0, rest);
    }

    /// The columns in use, if every cell is written out but for empty rows and outer columns.
    fn within_margins(&self) -> Option<Range<usize>> {
        let used = || self.rows.iter().filter(|row| !row.filled.is_empty());
        let columns = used().next()?.filled.clone();
        let is_written_out = used().all(|row| row.filled == columns && !row.has_holes())
            && used().any(|row| row.has_minus_one);
        let has_margins = columns.len() < self.last_width || used().count() < self.rows.len();
        (is_written_out && has_margins && columns.len() >= 2).then_some(columns)
    }

    /// At a blank line: makes boards of the rows if they add up.
    fn settle(&mut self, reader: &mut Reader<'_>) {
        let width = self.last_width.max(1);
        let used = self.rows.iter().filter(|row| !row.filled.is_empty()).count();
        let inner = self.within_margins().filter(|columns| used.is_multiple_of(columns.len()));
        match (self.rows.len().is_multiple_of(width), inner) {
            (true, Some(columns)) => {
                let doubt = format!(
                    "the table may be {width} cells wide, or {} with empty margins",
                    columns.len()
                );
                let reason = doubt + "; remove the margins, or write -1 in them";
                reader.add(self.rows[0].line, Record::hiding_others(reason));
                self.rows.clear();
            }
            (true, None) => self.emit(0..width, reader),
            (false, Some(columns)) => {
                self.rows.retain(|row| !row.filled.is_empty());
                self.emit(columns, reader);
            }
            // The rows since the last blank line add up, so those before it were too few.
            (false, None) if self.gap > 0 && (self.rows.len() - self.gap).is_multiple_of(width) => {
                report_incomplete(self.rows.drain(..self.gap).as_slice(), reader);
                self.emit(0..width, reader);
            }
            (false, None) => {}
        }
    }

    /// At a title or the end: nothing can add to these rows.
    fn close(&mut self, reader: &mut Reader<'_>) {
        self.settle(reader);
        report_incomplete(&std::mem::take(&mut self.rows), reader);
    }

    fn emit(&mut self, columns: Range<usize>, reader: &mut Reader<'_>) {
        for rows in std::mem::take(&mut self.rows).chunks(columns.len()) {
            add_grid(rows[0].line, grid_of(rows, columns.clone(), self.last_width), reader);
        }
    }
}

pub(super) fn add_grid(line: u64, grid: Result<Grid, Fault>, reader: &mut Reader<'_>) {
    let board = grid.map(|grid| Board { layout: Some(Layout::Grid(grid)), ..Board::default() });
    reader.add(line, board.map_or_else(Record::bad, Record::Board));
}

fn grid_of(rows: &[Row], columns: Range<usize>, width: usize) -> Result<Grid, Fault> {
    if has_numbered_headings(rows) {
        let reason = "the first row and column look like numbered headings; remove them";
        return Err(Fault::Unreadable(reason.into()));
    }
    // Without a margin to cut, an uneven row stays whole and is reported.
    let kept = |row: &Row| if columns.len() < width { columns.clone() } else { 0..row.width() };
    let shape = Shape::of_rows(rows.iter().map(|row| kept(row).len()), u32::MAX)?;
    let mut cells = Vec::with_capacity(shape.squares() as usize);
    for row in rows {
        row.check(shape, |column| cells.len() + column - columns.start)?;
        cells.extend_from_slice(&row.cells[kept(row)]);
    }
    Ok(Grid { cells, columns: shape.columns })
}

fn has_numbered_headings(rows: &[Row]) -> bool {
    let counts = |labels: Vec<i32>| {
        let steps_by =
            |step| labels.windows(2).all(|pair| i64::from(pair[1]) - i64::from(pair[0]) == step);
        matches!(labels.iter().min(), Some(0 | 1)) && (steps_by(1) || steps_by(-1))
    };
    rows.len() > 2
        && rows[0].filled.start == 1
        && counts(rows[0].cells[1..].to_vec())
        && counts(rows[1..].iter().map(|row| row.cells[0]).collect())
}

/// Rows of empty cells alone are a spreadsheet's blank lines.
fn report_incomplete(rows: &[Row], reader: &mut Reader<'_>) {
    if rows.iter().any(|row| !row.filled.is_empty()) {
        let (count, width) = (rows.len(), rows[0].width());
        let found = format!("the table has {count} rows of {width} cells here");
        let advice = format!("there may be a stray row, or {}", doubt::shape_advice(width));
        let reason = format!("{found}, but a board needs {width} rows; {advice}");
        // Until the file has shown a whole table, its rows may be boards of their own.
        let refusal = if reader.has_board { Record::bad } else { Record::hiding_others };
        reader.add(rows[0].line, refusal(reason));
    }
}

//! Square tables from spreadsheets and terminals.
//!
//! `n` rows of `n` cells are a board as soon as they are there, unless there is a doubt: a blank
//! line among them, or empty cells that may be a margin. Then the rows that follow decide, up to
//! a bound.

use std::ops::Range;

use super::row::{FieldSplitter, Row};
use super::{Reader, Record, doubt};
use crate::game::{Fault, Shape};
use crate::proto::{Grid, board::Layout};

/// Twice the largest board.
const MAX_HELD_CELLS: usize = 1 << 25;

pub(super) fn read(reader: &mut Reader<'_>) {
    let (mut splitter, mut pending, mut words) =
        (FieldSplitter::new(), PendingRows::default(), Words::default());
    let mut follows_gap = false;
    while reader.peek(0).is_some() {
        let (line, text) = reader.take_line();
        let row = splitter.row(line, &text);
        let is_bracketed = text.starts_with(b"{") || memchr::memmem::find(&text, b"[[").is_some();
        let continues = match pending.rows.first() {
            Some(first) => row.width() == first.width() && row.numbers > 0,
            None => row.width() == pending.last_width && row.numbers > row.texts,
        };
        if is_bracketed {
            pending.close(reader);
            words.close(pending.last_width, reader);
            reader.add(
                line,
                Record::unreadable(
                    "a matrix or JSON follows a table; give each form a file of its own",
                ),
            );
        } else if continues || row.starts_a_table() {
            words.close(pending.last_width, reader);
            pending.push(row, std::mem::take(&mut follows_gap), reader);
        } else if row.width() > 0 {
            pending.close(reader);
            words.push(row, pending.last_width, reader);
        } else if reader.line() > line && !std::mem::replace(&mut follows_gap, true) {
            // The first blank line, and not just the second half of a CR LF.
            pending.settle(reader);
        }
    }
    pending.close(reader);
    words.close(pending.last_width, reader);
    if !reader.has_records() {
        reader.refuse_file("there is no board in this table; one has n rows of n cells");
    }
}

/// Lines of text. One or two are a title, but a block as regular as a table is a bad board.
#[derive(Default)]
struct Words {
    first: Row,
    count: usize,
}

impl Words {
    fn push(&mut self, row: Row, table_width: usize, reader: &mut Reader<'_>) {
        let is_full = 2 * (row.numbers + row.texts) > row.width();
        if !is_full || row.width() != self.first.width() || self.count == row.width() {
            self.close(table_width, reader);
        }
        if is_full && self.count == 0 {
            self.first = row;
        }
        self.count += usize::from(is_full);
    }

    fn close(&mut self, table_width: usize, reader: &mut Reader<'_>) {
        let (count, width) = (std::mem::take(&mut self.count), self.first.width());
        let is_table =
            (width == table_width && count >= width.min(3)) || (count == width && width > 3);
        if let Some(fault) = self
            .first
            .fault(Shape { rows: 1, columns: width as u32 }, |column| column)
            .filter(|_| is_table && width > 1)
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
        self.margins.take_if(|columns| *columns != row.filled || row.has_holes);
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
            return reader.add_oversized(rest[0].line);
        }
        self.emit(columns, reader);
        (self.cells, self.gap, self.rows) = (rest.iter().map(Row::width).sum(), 0, rest);
    }

    /// The columns in use, if every cell is written out but for empty rows and outer columns.
    fn within_margins(&self) -> Option<Range<usize>> {
        let used = || self.rows.iter().filter(|row| !row.filled.is_empty());
        let columns = used().next()?.filled.clone();
        let is_written_out = used().all(|row| row.filled == columns && !row.has_holes)
            && used().any(|row| row.has_minus_one);
        let has_margins = columns.len() < self.last_width || used().count() < self.rows.len();
        (is_written_out && has_margins && columns.len() >= 2).then_some(columns)
    }

    /// At a blank line: makes boards of the rows if they add up.
    fn settle(&mut self, reader: &mut Reader<'_>) {
        let (Some(&Row { line, .. }), width) = (self.rows.first(), self.last_width) else {
            return;
        };
        let used = self.rows.iter().filter(|row| !row.filled.is_empty()).count();
        let inner = self.within_margins().filter(|columns| used.is_multiple_of(columns.len()));
        match (self.rows.len().is_multiple_of(width), inner) {
            (true, Some(columns)) => {
                let inner = columns.len();
                reader.add(line, Record::unreadable(format!("the table may be {width} cells wide, or {inner} with empty margins; remove the margins, or write -1 in them")));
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
            let record = record_of(grid_of(rows, columns.clone(), self.last_width), reader);
            reader.add(rows[0].line, record);
        }
    }
}

pub(super) fn record_of(grid: Result<Grid, Fault>, reader: &Reader<'_>) -> Record {
    let checked =
        grid.and_then(|grid| doubt::check(&grid, "table", reader.options()).map(|()| grid));
    checked.map_or_else(Record::bad, |grid| Record::bare(Layout::Grid(grid)))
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
        if let Some(fault) = row.fault(shape, |column| cells.len() + column - columns.start) {
            return Err(fault);
        }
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
        let cells = || rows.iter().flat_map(|row| &row.cells);
        let advice = match width >= 4 && cells().all(|&cell| cell <= width as i32) {
            true => doubt::shape_advice(width),
            false => "a stray row shifts the boards around it".into(),
        };
        let reason = format!(
            "the table has {count} rows of {width} cells here, but a board needs {width} rows; {advice}"
        );
        reader.add(rows[0].line, Record::unreadable(reason));
    }
}

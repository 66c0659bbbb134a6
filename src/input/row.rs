//! One line of delimited text, as fields and as a board's cells.

use std::ops::Range;

use csv::{ByteRecord, ReaderBuilder};

use super::{excerpt, numbers};
use crate::game::{Fault, PLAIN, Shape};

#[derive(Default)]
pub(super) struct Row {
    pub(super) line: u64,
    /// An empty cell is plain.
    pub(super) cells: Vec<i32>,
    /// From the first cell that is not empty to the last.
    pub(super) filled: Range<usize>,
    /// Cells that hold a number, or a word such as `nan` that stands for one.
    pub(super) numbers: usize,
    pub(super) texts: usize,
    pub(super) has_minus_one: bool,
    /// The first cell that holds text, or a number that fits no cell, and its column.
    flaw: Option<(usize, Result<f64, String>)>,
    /// The least cell like `1.000`, which may be one or a thousand on a large board.
    doubtful: Option<(String, f64)>,
}

/// With no delimiter, any run of spaces separates fields.
pub(super) fn fields(line: &[u8]) -> ByteRecord {
    // A comma comes last, since it may be a decimal one. Tabs that follow commas are only spacing.
    let is_spacing = |mark| mark == b'\t' && memchr::memmem::find(line, b",\t").is_some();
    match (*b";\t,").into_iter().find(|&mark| line.contains(&mark) && !is_spacing(mark)) {
        None => String::from_utf8_lossy(line).split_whitespace().collect(),
        // A CSV reader is slow to build, and only quotes need one.
        Some(mark) if !line.contains(&b'"') => line.split(|&byte| byte == mark).collect(),
        Some(mark) => csv_rows(line, mark).byte_records().flatten().next().unwrap_or_default(),
    }
}

pub(super) fn csv_rows<R: std::io::Read>(text: R, delimiter: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text)
}

/// A field without the spaces and quotes around it.
pub(super) fn trimmed(field: &[u8]) -> String {
    let is_padding = |letter: char| letter.is_whitespace() || matches!(letter, '"' | '\u{feff}');
    String::from_utf8_lossy(field).trim_matches(is_padding).into()
}

impl Row {
    pub(super) fn of(line: u64, text: &[u8]) -> Self {
        let mut row = Self { line, ..Self::default() };
        // A spreadsheet quotes a whole row that was pasted into one cell.
        let inner = text.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\""));
        let text = inner.filter(|inner| !inner.contains(&b'"')).unwrap_or(text);
        fields(text).iter().for_each(|field| row.push(field));
        row
    }

    /// In a file of tables, a line with brackets is a piece of some other form, and has no cells.
    pub(super) fn of_table(line: u64, text: &[u8]) -> Self {
        Self::of(line, if text.iter().any(|byte| b"[]{}".contains(byte)) { b"" } else { text })
    }

    pub(super) fn width(&self) -> usize {
        self.cells.len()
    }

    pub(super) fn has_holes(&self) -> bool {
        self.numbers + self.texts < self.filled.len()
    }

    /// Whether every field holds a number that fits a cell.
    pub(super) fn is_all_cells(&self) -> bool {
        self.numbers == self.width() && self.flaw.is_none()
    }

    /// A row with a slip in it still counts, so that the slip is reported and not skipped.
    pub(super) fn starts_a_table(&self) -> bool {
        self.width() >= 2 && (self.texts == 0 || (self.has_minus_one && self.numbers >= self.texts))
    }

    /// Fails unless the row is cells. `cell_of` turns its columns into cells of `shape`.
    pub(super) fn check(
        &self,
        shape: Shape,
        cell_of: impl Fn(usize) -> usize,
    ) -> Result<(), Fault> {
        match (&self.doubtful, &self.flaw) {
            (Some((cell, value)), _)
                if numbers::may_be_thousands(cell, *value, shape.squares()) =>
            {
                Err(format!("{} {}", excerpt(cell), numbers::THOUSANDS).into())
            }
            (_, Some((at, Ok(number)))) => shape.whole(cell_of(*at) as u32, *number).map(drop),
            (_, Some((at, Err(text)))) => Err(shape.not_whole(cell_of(*at) as u32, text)),
            (_, None) => Ok(()),
        }
    }

    /// Whether its cells count up from `first`, as the numbers of columns do.
    pub(super) fn counts_up_from(&self, first: i32) -> bool {
        self.width() > 1 && self.cells.iter().copied().eq((first..).take(self.width()))
    }

    fn push(&mut self, field: &[u8]) {
        let column = self.width();
        self.cells.push(PLAIN);
        let number = if field == b"-1" { Some(Ok(-1.0)) } else { self.read(field) };
        let Some(number) = number else { return };
        self.filled = if self.filled.is_empty() { column } else { self.filled.start }..column + 1;
        let is_text = number.is_err() && !numbers::is_missing_value(trimmed(field).as_bytes());
        *if is_text { &mut self.texts } else { &mut self.numbers } += 1;
        self.has_minus_one |= number == Ok(-1.0);
        match number {
            Ok(number) if f64::from(number as i32) == number => self.cells[column] = number as i32,
            flaw => _ = self.flaw.get_or_insert((column, flaw)),
        }
    }

    /// `None` for an empty field.
    fn read(&mut self, field: &[u8]) -> Option<Result<f64, String>> {
        let cell = Some(trimmed(field)).filter(|cell| !cell.is_empty())?;
        // A comma that survived the split is a decimal one.
        let Some(number) = numbers::parse(cell.replace(',', ".").as_bytes()) else {
            return Some(Err(excerpt(cell)));
        };
        let is_least = self.doubtful.as_ref().is_none_or(|(_, least)| number < *least);
        if numbers::may_be_thousands(&cell, number, u32::MAX) && is_least {
            self.doubtful = Some((cell, number));
        }
        Some(Ok(number))
    }
}

//! One line of delimited text, as fields and as a board's cells.

use std::io::{Cursor, SeekFrom};
use std::ops::Range;

use csv::{ByteRecord, Position, Reader, ReaderBuilder};

use super::{cursor, excerpt};
use crate::game::{Fault, PLAIN, Shape};

/// In order of precedence, since a comma may be a decimal one.
const DELIMITERS: [u8; 3] = [b';', b'\t', b','];

/// Readers are slow to build, so one for each delimiter is kept and rewound.
pub(super) struct FieldSplitter {
    readers: [Option<Reader<Cursor<Vec<u8>>>>; 3],
    fields: ByteRecord,
}

#[derive(Default)]
pub(super) struct Row {
    pub(super) line: u64,
    /// An empty cell is plain.
    pub(super) cells: Vec<i32>,
    /// From the first cell that is not empty to the last.
    pub(super) filled: Range<usize>,
    pub(super) has_holes: bool,
    /// Cells that hold a number, or a word such as `nan` that stands for one.
    pub(super) numbers: usize,
    pub(super) texts: usize,
    pub(super) has_minus_one: bool,
    /// The first cell that holds text, or a number that fits no cell, and its column.
    flaw: Option<(usize, Result<f64, String>)>,
    /// The least cell like `1.000`, which may be one or a thousand on a large board.
    doubtful: Option<(String, f64)>,
}

impl FieldSplitter {
    pub(super) fn new() -> Self {
        Self { readers: [None, None, None], fields: ByteRecord::new() }
    }

    pub(super) fn delimiter_of(line: &[u8]) -> Option<u8> {
        // Tabs that only follow commas are spacing.
        let is_spacing =
            |delimiter| delimiter == b'\t' && memchr::memmem::find(line, b",\t").is_some();
        DELIMITERS
            .into_iter()
            .find(|&delimiter| line.contains(&delimiter) && !is_spacing(delimiter))
    }

    /// With no delimiter, any run of spaces separates fields.
    pub(super) fn split(&mut self, line: &[u8], delimiter: Option<u8>) -> &ByteRecord {
        self.fields.clear();
        let Some(index) = DELIMITERS.iter().position(|&known| Some(known) == delimiter) else {
            self.fields.extend(String::from_utf8_lossy(line).split_whitespace());
            return &self.fields;
        };
        let reader = self.readers[index].get_or_insert_with(|| {
            let mut builder = ReaderBuilder::new();
            let mut reader =
                builder.delimiter(DELIMITERS[index]).flexible(true).from_reader(Cursor::default());
            reader.set_byte_headers(ByteRecord::new());
            reader
        });
        line.clone_into(reader.get_mut().get_mut());
        let read = reader
            .seek_raw(SeekFrom::Start(0), Position::new())
            .and_then(|()| reader.read_byte_record(&mut self.fields));
        read.expect("flexible records from memory cannot fail");
        &self.fields
    }

    /// A line with brackets is a piece of some other form, and has no cells.
    pub(super) fn row(&mut self, line: u64, mut text: &[u8]) -> Row {
        // A spreadsheet quotes a whole row that was pasted into one cell.
        if let [b'"', inner @ .., b'"'] = text
            && !inner.contains(&b'"')
        {
            text = inner;
        }
        let mut row = Row { line, ..Row::default() };
        if !text.iter().any(|byte| b"[]{}".contains(byte)) {
            self.split(text, Self::delimiter_of(text)).iter().for_each(|field| row.push(field));
        }
        row
    }
}

/// A field without the spaces and quotes around it.
pub(super) fn trimmed(field: &[u8]) -> String {
    String::from_utf8_lossy(field)
        .trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\u{feff}'))
        .into()
}

impl Row {
    pub(super) fn width(&self) -> usize {
        self.cells.len()
    }

    /// Whether every field holds a number that fits a cell.
    pub(super) fn is_all_cells(&self) -> bool {
        self.numbers == self.width() && self.flaw.is_none()
    }

    /// A row with a slip in it still counts, so that the slip is reported and not skipped.
    pub(super) fn starts_a_table(&self) -> bool {
        self.width() >= 2 && (self.texts == 0 || (self.has_minus_one && self.numbers >= self.texts))
    }

    /// Why the row is not cells. `cell_of` turns its columns into cells of `shape`.
    pub(super) fn fault(&self, shape: Shape, cell_of: impl Fn(usize) -> usize) -> Option<Fault> {
        if let Some((cell, value)) = &self.doubtful
            && cursor::may_be_thousands(cell, *value, shape.squares() as usize)
        {
            return Some(Fault::Unreadable(format!(
                "{} {}",
                excerpt(cell.as_bytes()),
                cursor::THOUSANDS
            )));
        }
        match self.flaw.as_ref()? {
            (column, Ok(number)) => shape.whole(cell_of(*column) as u32, *number).err(),
            (column, Err(text)) => Some(shape.not_whole(cell_of(*column) as u32, text)),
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
        self.has_holes |= !self.filled.is_empty() && self.filled.end != column;
        self.filled = if self.filled.is_empty() { column } else { self.filled.start }..column + 1;
        let is_text = number.is_err() && !cursor::is_missing_value(trimmed(field).as_bytes());
        self.numbers += usize::from(!is_text);
        self.texts += usize::from(is_text);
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
        let Some(number) = cursor::number(cell.replace(',', ".").as_bytes()) else {
            return Some(Err(excerpt(cell.as_bytes())));
        };
        let is_least = self.doubtful.as_ref().is_none_or(|(_, least)| number < *least);
        if cursor::may_be_thousands(&cell, number, usize::MAX) && is_least {
            self.doubtful = Some((cell, number));
        }
        Some(Ok(number))
    }
}

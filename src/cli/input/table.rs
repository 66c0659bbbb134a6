//! Square tables from spreadsheets and terminals. Each is rewritten as a matrix literal.
//!
//! `n` rows of `n` cells are a board as soon as they are there, unless there is a doubt: a blank
//! line among them, or empty cells that may be a margin. Then the run of rows decides.

use std::fmt::Write;
use std::ops::Range;

use super::{MAX_RECORD_BYTES, cursor, excerpt, source::Source};

struct Row {
    line: u64,
    /// Joined by commas. Plain numbers, empty cells, and quoted text for the parser to refuse.
    cells: String,
    width: usize,
    /// From the first cell that is not empty to the last.
    filled: Range<usize>,
    has_holes: bool,
    numbers: usize,
    texts: usize,
    has_minus_one: bool,
    /// A cell like `1.000`, which may be one or a thousand.
    doubtful: Option<(String, f64)>,
}

pub(super) fn is_row(line: &[u8]) -> bool {
    Row::new(0, line).starts_a_table()
}

impl Row {
    fn new(line: u64, text: &[u8]) -> Self {
        let text = String::from_utf8_lossy(text);
        let text = ["#", "//"].iter().fold(&*text, |text, mark| match text.split_once(mark) {
            // Not `#N/A` and its kin, which must be refused as cells.
            Some((before, after)) if *mark == "//" || after.starts_with(' ') => before,
            _ => text,
        });
        let cells: Box<dyn Iterator<Item = &str>> =
            match [';', '\t', ','].into_iter().find(|&mark| text.contains(mark)) {
                // Tabs that only follow commas are spacing.
                Some('\t') if text.contains(",\t") => Box::new(text.split(',')),
                Some(delimiter) => Box::new(text.split(delimiter)),
                None => Box::new(text.split_whitespace()),
            };
        let mut row = Self {
            line,
            cells: String::new(),
            width: 0,
            filled: 0..0,
            has_holes: false,
            numbers: 0,
            texts: 0,
            has_minus_one: false,
            doubtful: None,
        };
        // Brackets mean a piece of some other form.
        if !text.contains(['[', ']', '{', '}']) {
            cells.for_each(|cell| {
                row.push(
                    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\u{feff}')),
                )
            });
        }
        row
    }

    fn push(&mut self, cell: &str) {
        self.cells.push_str(if self.width > 0 { "," } else { "" });
        self.width += 1;
        if cell.is_empty() {
            return;
        }
        self.has_holes |= !self.filled.is_empty() && self.filled.end != self.width - 1;
        self.filled =
            if self.filled.is_empty() { self.width - 1 } else { self.filled.start }..self.width;
        // A comma that survived the split is a decimal one.
        let number = cursor::number(cell.as_bytes())
            .or_else(|| cursor::number(cell.replace(',', ".").as_bytes()));
        let Some(number) = number else {
            self.texts += 1;
            let _ = write!(self.cells, "\"{}\"", cell.replace([',', '"', '\\'], " "));
            return;
        };
        if number > 0.0
            && (cell.ends_with(".000") || cell.ends_with(",000"))
            && self.doubtful.as_ref().is_none_or(|(_, least)| number < *least)
        {
            self.doubtful = Some((excerpt(cell.as_bytes()), number));
        }
        self.numbers += 1;
        self.has_minus_one |= number == -1.0;
        let _ = write!(self.cells, "{number}");
    }

    /// A row with a slip in it still counts, so that the slip is reported and not skipped.
    fn starts_a_table(&self) -> bool {
        self.width >= 2 && (self.texts == 0 || (self.has_minus_one && self.numbers >= self.texts))
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.split(',')
    }
}

pub(super) fn split(source: &mut Source<'_>) {
    let mut run = Run::default();
    let mut last_line = 0;
    while source.peek(0).is_some() {
        let (line, end) = (source.line(), source.line_end(0));
        let text = &source.buffered()[..end];
        let row = Row::new(line, text);
        let (is_bracketed, is_blank) =
            (text.starts_with(b"{") || text.windows(2).any(|pair| pair == b"[["), row.width == 0);
        source.consume_line();
        let continues =
            run.rows.first().is_some_and(|first| row.width == first.width && row.numbers > 0);
        if is_bracketed {
            run.close(source);
            source.add_error(
                line,
                "a matrix or JSON follows a table; give each form a file of its own".into(),
            );
        } else if continues || row.starts_a_table() {
            run.push(row, line > last_line + 1, source);
            last_line = line;
        } else if !is_blank {
            run.close(source);
        } else if source.line() > line {
            // A blank line, and not just the second half of a CR LF.
            run.settle(source);
        }
    }
    run.close(source);
}

/// Rows that are not yet a board.
#[derive(Default)]
struct Run {
    rows: Vec<Row>,
    bytes: usize,
    /// Where the rows after the latest blank line start, or 0.
    gap: usize,
}

impl Run {
    fn push(&mut self, row: Row, follows_gap: bool, source: &mut Source<'_>) {
        if follows_gap && self.rows.first().is_some_and(|first| first.width != row.width) {
            self.close(source);
        }
        if self.rows.is_empty() {
            *self = Self::default();
        } else if follows_gap {
            self.gap = self.rows.len();
        }
        self.bytes += row.cells.len() + size_of::<Row>();
        self.rows.push(row);
        if self.bytes > MAX_RECORD_BYTES {
            source.add_oversized(self.rows[0].line);
            self.rows.clear();
        } else if self.rows.len() == self.rows[0].width
            && self.gap == 0
            && self.within_margins().is_none()
        {
            self.emit(0..self.rows[0].width, source);
        }
    }

    /// The columns in use, if every cell is written out but for empty rows and outer columns.
    fn within_margins(&self) -> Option<Range<usize>> {
        let used = || self.rows.iter().filter(|row| !row.filled.is_empty());
        let columns = used().next()?.filled.clone();
        let is_written_out = used().all(|row| row.filled == columns && !row.has_holes)
            && used().any(|row| row.has_minus_one);
        let has_margins = columns.len() < self.rows[0].width || used().count() < self.rows.len();
        (is_written_out && has_margins && columns.len() >= 2).then_some(columns)
    }

    /// At a blank line: makes boards of the rows if they add up.
    fn settle(&mut self, source: &mut Source<'_>) {
        let Some(&Row { line, width, .. }) = self.rows.first() else {
            return;
        };
        let used = self.rows.iter().filter(|row| !row.filled.is_empty()).count();
        let inner = self.within_margins().filter(|columns| used.is_multiple_of(columns.len()));
        match (self.rows.len().is_multiple_of(width), inner) {
            (true, Some(columns)) => {
                let inner = columns.len();
                source.add_error(line, format!("the table may be {width} cells wide, or {inner} with empty margins; remove the margins, or write -1 in them"));
                self.rows.clear();
            }
            (true, None) => self.emit(0..width, source),
            (false, Some(columns)) => {
                self.rows.retain(|row| !row.filled.is_empty());
                self.emit(columns, source);
            }
            // The rows since the last blank line add up, so those before it were too few.
            (false, None) if self.gap > 0 && (self.rows.len() - self.gap).is_multiple_of(width) => {
                report_incomplete(self.rows.drain(..self.gap).as_slice(), source);
                self.emit(0..width, source);
            }
            (false, None) => {}
        }
    }

    /// At a title or the end: nothing can add to these rows.
    fn close(&mut self, source: &mut Source<'_>) {
        self.settle(source);
        report_incomplete(&std::mem::take(&mut self.rows), source);
    }

    fn emit(&mut self, columns: Range<usize>, source: &mut Source<'_>) {
        let side = columns.len();
        for rows in std::mem::take(&mut self.rows).chunks(side) {
            if let Some(doubt) = doubt_about(rows) {
                source.add_error(rows[0].line, doubt);
                continue;
            }
            let mut matrix = String::from("[");
            for row in rows {
                // Without a margin to cut, an uneven row stays whole for the parser to report.
                let kept = if side < rows[0].width { side } else { row.width };
                matrix.push('[');
                for cell in row.cells().skip(columns.start).take(kept) {
                    matrix.extend([if cell.is_empty() { "-1" } else { cell }, ","]);
                }
                matrix.push(']');
            }
            matrix.push(']');
            source.add_record(rows[0].line, matrix.as_bytes());
        }
    }
}

/// Why a complete table may not mean what it seems to.
fn doubt_about(rows: &[Row]) -> Option<String> {
    let counts_up = |labels: &mut dyn Iterator<Item = &str>| {
        labels.skip(1).zip(1..).all(|(label, count)| label.parse() == Ok(count))
    };
    if rows.len() > 2
        && rows[0].filled.start == 1
        && counts_up(&mut rows[0].cells())
        && counts_up(&mut rows.iter().filter_map(|row| row.cells().next()))
    {
        return Some("the first row and column look like numbered headings; remove them".into());
    }
    let (cell, _) = rows
        .iter()
        .filter_map(|row| row.doubtful.as_ref())
        .find(|(_, value)| 1000.0 * value <= rows.len().pow(2) as f64)?;
    Some(format!(
        "{cell} may have decimals or a thousands separator; write whole numbers with neither"
    ))
}

/// Rows of empty cells alone are a spreadsheet's blank lines.
fn report_incomplete(rows: &[Row], source: &mut Source<'_>) {
    if rows.iter().any(|row| !row.filled.is_empty()) {
        let (count, Row { line, width, .. }) = (rows.len(), &rows[0]);
        source.add_error(*line, format!("the table has {count} rows of {width} cells here; a board needs {width} rows, and a stray row shifts the boards around it"));
    }
}

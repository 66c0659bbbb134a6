//! Chooses a file's form, from the flags or from the start of the file.

use clap::ValueEnum;

use super::brackets::{self, Opening};
use super::row::{FieldSplitter, Row};
use super::{Options, Reader, columns, flat, json, jumps, paste, table};

/// Lines that are looked through for a sign of the form. Text with none is taken as a paste.
pub(super) const MAX_PREAMBLE_LINES: usize = 1000;
/// A longer line is no row of a table, and is not held to find out more.
pub(super) const MAX_PREAMBLE_LINE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Form {
    /// Bare matrices or Board messages, one to a line or in an array
    Json,
    /// Matrices among prose or code
    Paste,
    /// Square tables of cells, or with --shape a board in each row
    Table,
    /// Delimited text, such as CSV, with a column of boards
    Columns,
    /// One board's ladders and snakes; needs --squares
    Jumps,
}

pub(super) fn read(reader: &mut Reader<'_>) {
    let options = reader.options();
    let Options { squares, id_column, board_column, .. } = options;
    let implied = (squares.is_some().then_some(Form::Jumps))
        .or(id_column.as_ref().or(board_column.as_ref()).map(|_| Form::Columns));
    let (stated, shape) = (options.form.or(implied), options.shape);
    match (stated.unwrap_or_else(|| detect(reader)), shape) {
        (Form::Jumps, _) => return jumps::read(reader),
        (Form::Columns, _) => columns::read(reader),
        (_, Some(shape)) => flat::read(reader, shape),
        (Form::Json, None) => json::read(reader),
        (Form::Paste, None) => paste::read(reader),
        (Form::Table, None) => table::read(reader),
    }
    reader.complain_unless_a_board_was_read();
}

/// The first line that shows a form decides. Nothing is consumed.
fn detect(reader: &mut Reader<'_>) -> Form {
    let (mut start, mut splitter, mut preamble) = (0, FieldSplitter::new(), Preamble::default());
    let has_shape = reader.options().shape.is_some();
    for _ in 0..MAX_PREAMBLE_LINES {
        let first = brackets::skip_prose_trivia(reader, start, false);
        let Some(byte) = reader.peek(first) else { break };
        let leading = brackets::leading(reader, first);
        // This reads no further, so that the first board is answered as soon as it is closed.
        if !preamble.has_text && (leading.is_some() || (has_shape && b"[{(".contains(&byte))) {
            return Form::Json;
        }
        let limit = first + MAX_PREAMBLE_LINE_BYTES;
        let (line, end) = reader.line_at(start, limit);
        let is_cut = end >= limit;
        if !preamble.has_text && is_flat_array(line.trim_ascii()) {
            return Form::Json;
        }
        let is_bracketed = leading.is_some() || is_cut || paste::has_opening(reader, first..end);
        if columns::are_shown_by(reader, start..end) {
            return Form::Columns;
        } else if is_bracketed {
            let is_json = leading.is_some_and(|found| found == Opening::Object || byte == b'[');
            return match preamble {
                Preamble { rows: 1.., .. } => Form::Table,
                Preamble { introduces: false, .. } if is_json => Form::Json,
                _ => Form::Paste,
            };
        } else if preamble.add(&line, &splitter.row(0, &line)) {
            return Form::Table;
        }
        start = end + 1;
    }
    match preamble {
        Preamble { rows: 1.., .. } | Preamble { may_be_table: true, has_code: false, .. } => {
            Form::Table
        }
        _ => Form::Paste,
    }
}

/// Without `--shape` this is a bad record, and each line like it must still get its own error.
fn is_flat_array(line: &[u8]) -> bool {
    let cells = line.strip_prefix(b"[").and_then(|rest| rest.strip_suffix(b"]"));
    cells.is_some_and(|cells| {
        cells.contains(&b',') && cells.iter().all(|byte| b"0123456789-., ".contains(byte))
    })
}

/// What the lines before the first board were like.
#[derive(Default)]
struct Preamble {
    has_text: bool,
    has_code: bool,
    /// Lines of tabs, or rows with words in them, which a table may have and code too.
    may_be_table: bool,
    /// The last line leads up to something, as `board =` does.
    introduces: bool,
    /// The width of the last line that had words in most of its fields.
    header_width: usize,
    /// The lines that held numbers and nothing else.
    rows: usize,
}

impl Preamble {
    /// Returns whether the file must be a table. One row may not show that, because an id beside a
    /// missing board also looks like a row of cells.
    fn add(&mut self, line: &[u8], row: &Row) -> bool {
        let line = line.trim_ascii();
        if let Some(last) = line.last() {
            self.has_text = true;
            self.has_code |=
                line.iter().any(|byte| b"[]{}=".contains(byte)) || line.ends_with(b"):");
            self.introduces = b":(".contains(last) || (line.contains(&b'=') && *last != b';');
        }
        self.may_be_table |= row.starts_a_table();
        if 2 * row.texts > row.width() && line.iter().any(|byte| b",;\t".contains(byte)) {
            self.header_width = row.width();
        }
        let is_row = row.starts_a_table() && row.texts == 0 && row.numbers > 0;
        self.rows += usize::from(is_row);
        let is_sure = row.has_minus_one || self.rows >= row.width().max(4);
        let may_lack_a_board = row.width() == self.header_width && !row.is_all_cells();
        is_row && is_sure && !may_lack_a_board
    }
}

//! Chooses a file's form, from the flags or from the start of the file.

use clap::ValueEnum;

use super::brackets::{self, Opening};
use super::{LINE_BREAKS, Lookahead, Reader, columns, flat, json, jumps, paste, table};
use super::{MAX_PREAMBLE_LINE_BYTES, MAX_PREAMBLE_LINES, Options};
use super::{paste::has_opening, row::Row};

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
    let form = choose(reader);
    let name = form.to_possible_value().map(|value| value.get_name().to_owned());
    reader.form_name = name.unwrap_or_default();
    match (form, reader.options.shape) {
        (Form::Jumps, _) => return jumps::read(reader),
        (Form::Columns, _) => columns::read(reader),
        (Form::Json, _) => json::read(reader),
        (Form::Paste, _) => paste::read(reader),
        (Form::Table, None) => table::read(reader),
        (Form::Table, Some(shape)) => flat::read(reader, shape),
    }
    reader.explain_unless_a_board_was_read();
}

fn choose(reader: &mut Reader<'_>) -> Form {
    match reader.options {
        Options { form: Some(form), .. } => *form,
        Options { squares: Some(_), .. } => Form::Jumps,
        Options { board_column: Some(_), .. } => Form::Columns,
        Options { id_column: Some(name), .. } => {
            let is_field = name.parse::<usize>().is_err() && detect(reader) == Form::Json;
            if is_field { Form::Json } else { Form::Columns }
        }
        _ => detect(reader),
    }
}

/// The first line that shows a form decides. Nothing is consumed.
fn detect(reader: &mut Reader<'_>) -> Form {
    let (mut start, mut preamble) = (0, Preamble::default());
    let has_shape = reader.options.shape.is_some();
    for _ in 0..MAX_PREAMBLE_LINES {
        let first = reader.skip_prose_trivia(start, LINE_BREAKS);
        let Some(byte) = reader.peek(first) else { break };
        let leading = brackets::leading(reader, first);
        // This reads no further, so that the first board is answered as soon as it is closed.
        if !preamble.has_text && leading.is_some() {
            return Form::Json;
        }
        let limit = first + MAX_PREAMBLE_LINE_BYTES;
        let (line, end) = reader.line_at(start, limit);
        let is_bracketed = leading.is_some() || end >= limit || has_opening(reader, first..end);
        if !preamble.has_text && is_flat_array(line.trim_ascii()) {
            return Form::Json;
        } else if columns::plan(reader, start..end).is_some() {
            return Form::Columns;
        } else if is_bracketed && preamble.rows == 0 {
            let is_json = leading.is_some_and(|found| found == Opening::Object || byte == b'[');
            // Flat boards may have a title.
            let is_introduced = preamble.introduces || (has_shape && preamble.has_words);
            return if is_json && !is_introduced { Form::Json } else { Form::Paste };
        } else if is_bracketed || preamble.add(&line) {
            return Form::Table;
        }
        start = end + 1;
    }
    let may_be_table = (preamble.may_be_table || has_shape) && !preamble.has_code;
    if preamble.rows > 0 || may_be_table { Form::Table } else { Form::Paste }
}

/// Without `--shape` this is a bad record, and each line like it must still get its own error.
fn is_flat_array(line: &[u8]) -> bool {
    let [b'[', cells @ .., b']'] = line else { return false };
    cells.contains(&b',') && cells.iter().all(|byte| b"0123456789-., ".contains(byte))
}

/// What the lines before the first board were like.
#[derive(Default)]
struct Preamble {
    has_text: bool,
    has_words: bool,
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
    fn add(&mut self, line: &[u8]) -> bool {
        let (row, line) = (Row::of_table(0, line), line.trim_ascii());
        if let Some(last) = line.last() {
            self.has_text = true;
            self.has_code |=
                line.iter().any(|byte| b"[]{}=".contains(byte)) || line.ends_with(b"):");
            self.introduces = b":(".contains(last) || (line.contains(&b'=') && *last != b';');
        }
        self.has_words |= row.texts > 0;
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

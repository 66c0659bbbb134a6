//! Finds the delimiter, the header and the two columns, from the first rows of a file.

use csv::ByteRecord;

use crate::input::row::trimmed;
use crate::input::{Form, Options, cursor, excerpt};

/// The comma is last, because boards have commas of their own.
pub(super) const DELIMITERS: [u8; 4] = *b"\t;|,";

type Fields = Vec<Vec<u8>>;

/// The first rows of a file. The last is a header that names the column of boards, or else the
/// first row with a board in it.
pub(super) struct Sample {
    delimiter: u8,
    rows: Vec<Fields>,
}

impl Sample {
    pub(super) fn of(text: &[u8], options: &Options) -> Option<Self> {
        let is_stated = options.form.is_some() || options.board_column.is_some();
        let split = |delimiter| {
            let rows = super::rows_of(text, delimiter).into_byte_records().flatten();
            let rows = Vec::from_iter(rows.map(|row| rejoined(&row, delimiter)));
            let last = rows.last()?;
            let is_header = last.iter().any(|field| names_boards(field, options))
                && (is_stated || last.iter().any(|field| is_named(field, "id")));
            // The commas of a call such as `check(4, [[-1]], true)` delimit nothing.
            let has_board = last.iter().any(|field| is_board(field))
                && (is_board(&last[0]) || depth(&last[0]) <= 0 && !last[0].contains(&b'='));
            let is_column = last.len() > 1
                || (delimiter == b','
                    && (is_stated
                        || text.trim_ascii_end().ends_with(b"\"")
                        || rows.iter().any(|row| names_boards(&row[0], options))));
            ((is_header || has_board) && is_column).then_some(Self { delimiter, rows })
        };
        DELIMITERS.into_iter().find_map(split)
    }

    /// A header that names the boards comes first. Any other has a word where its rows have boards.
    fn header(&self, options: &Options) -> Option<usize> {
        let last = self.rows.last()?;
        let full = || self.rows.iter().enumerate().filter(|(_, row)| row.len() >= last.len());
        let named = full().rfind(|(_, row)| row.iter().any(|field| names_boards(field, options)));
        let board = last.iter().position(|field| is_board(field));
        let is_header = |row: &Fields| {
            let names = Vec::from_iter(row.iter().filter(|field| !field.is_empty()));
            let numbers = names.iter().filter(|name| cursor::number(name).is_some()).count();
            let is_title = board == Some(0) && names.len() == 1 && row.len() > 1;
            let name = board.map_or(&[][..], |board| &row[board]);
            // pandas numbers the columns that have no names.
            !(name.is_empty() || cursor::is_missing_value(name) || starts_a_board(name) || is_title)
                && (numbers == 0 || numbers == names.len())
        };
        let named = named.filter(|(_, row)| !row.iter().any(|field| is_board(field)));
        named.or_else(|| full().find(|(_, row)| is_header(row))).map(|(index, _)| index)
    }
}

pub(super) struct Plan {
    pub(super) delimiter: u8,
    /// The header and any titles above it.
    pub(super) rows_to_skip: usize,
    /// Empty if there is no header.
    names: Vec<String>,
    width: usize,
    board: usize,
    id: Option<usize>,
}

impl Plan {
    pub(super) fn new(sample: Sample, options: &Options) -> Result<Self, String> {
        let (header, Sample { delimiter, rows }) = (sample.header(options), sample);
        let last = &rows[rows.len() - 1];
        let names =
            Vec::from_iter(header.iter().flat_map(|&at| &rows[at]).map(|name| trimmed(name)));
        let (rows_to_skip, width) = (header.map_or(0, |at| at + 1), names.len().max(last.len()));
        let mut plan = Self { delimiter, rows_to_skip, names, width, board: 0, id: None };
        let is_named = |column: &usize, name| plan.name(*column).eq_ignore_ascii_case(name);

        let named = (0..width).filter(|at| is_named(at, "board") || is_named(at, "matrix"));
        let holding = (0..last.len()).filter(|&column| is_board(&last[column]));
        let board =
            plan.choose("board", &options.board_column, [named.collect(), holding.collect()])?;
        let board = board.ok_or("no column holds boards; name it with --board-column")?;

        // A data frame's index has no name, and is the id only if nothing else could be.
        let rest = || (0..width).filter(|&column| column != board);
        let others = || rest().filter(|&at| header.is_none() || !plan.name(at).is_empty());
        let ends_in_id =
            |at: &usize| ["_id", " id", "Id", "ID"].iter().any(|end| plan.name(*at).ends_with(end));
        let ids = [
            others().filter(|column| is_named(column, "id")).collect(),
            others().filter(ends_in_id).collect(),
            others().collect(),
            rest().take(1).collect(),
        ];
        let id = plan.choose("id", &options.id_column, ids)?;

        let is_settled = options.ignore_unknown_fields
            || options.form == Some(Form::Columns)
            || options.id_column.is_some()
            || options.board_column.is_some();
        if let Some(unread) = others().find(|&column| Some(column) != id && !is_settled) {
            return Err(format!(
                "only the id and the board can be read, and not {}; add --ignore-unknown-fields to skip it",
                plan.label(unread)
            ));
        }
        (plan.board, plan.id) = (board, id);
        Ok(plan)
    }

    /// The column that the flag gives, or else the only one in the first list that has any.
    fn choose<const N: usize>(
        &self,
        what: &str,
        flag: &Option<String>,
        candidates: [Vec<usize>; N],
    ) -> Result<Option<usize>, String> {
        if let Some(given) = flag {
            let named = (0..self.width).find(|&at| self.name(at).eq_ignore_ascii_case(given));
            let numbered = given.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
            let found = named.or(numbered.filter(|&column| column < self.width));
            let (given, width) = (excerpt(given.as_bytes()), self.width);
            return found.map(Some).ok_or(format!(
                "there is no column {given}; give --{what}-column a name from the header, or a number from 1 to {width}"
            ));
        }
        match candidates.iter().find(|columns| !columns.is_empty()).map(Vec::as_slice) {
            Some(&[one, other, ..]) => Err(format!(
                "the {what} may be in {} or in {}; say which with --{what}-column",
                self.label(one),
                self.label(other)
            )),
            found => Ok(found.map(|columns| columns[0])),
        }
    }

    fn name(&self, column: usize) -> &str {
        self.names.get(column).map_or("", String::as_str)
    }

    fn label(&self, column: usize) -> String {
        match self.name(column) {
            "" => format!("column {}", column + 1),
            name => format!("the column {}", excerpt(name.as_bytes())),
        }
    }

    /// Files that were joined repeat their header, and Markdown adds rules and fences.
    pub(super) fn is_no_record(&self, row: &ByteRecord) -> bool {
        let text = row.as_slice();
        let is_drawn = text.len() >= 3 && text.iter().all(|byte| b"-:+ `".contains(byte));
        let is_header = || row.iter().map(trimmed).eq(self.names.iter().map(String::as_str));
        is_drawn || (!text.contains(&b'[') && is_header())
    }

    pub(super) fn id_and_board(&self, row: &ByteRecord) -> Result<(String, Vec<u8>), String> {
        let mut fields = match row.len() > self.width {
            true => rejoined(row, self.delimiter),
            false => row.iter().map(Vec::from).collect(),
        };
        if fields.iter().skip(self.width).any(|field| !field.is_empty()) {
            let (found, width) = (fields.len(), self.width);
            return Err(format!(
                "the row has {found} fields, but the first has {width}; check its quotes"
            ));
        }
        fields.resize(self.width, Vec::new());
        let id = String::from_utf8(self.id.map_or(Vec::new(), |id| fields[id].clone()));
        Ok((
            id.or(Err("the id is not UTF-8; save the file as UTF-8"))?,
            fields.swap_remove(self.board),
        ))
    }
}

/// A board that was not quoted has fallen apart at its own commas.
fn rejoined(row: &ByteRecord, delimiter: u8) -> Fields {
    let (mut fields, mut open) = (Fields::new(), 0);
    for field in row {
        match fields.last_mut().filter(|_| open > 0) {
            Some(board) => board.extend([delimiter].iter().chain(field)),
            None => fields.push(field.into()),
        }
        let mut brackets = (0..field.len()).filter(|&at| b"[{(".contains(&field[at])).take(2);
        let opens_a_board = brackets.any(|at| starts_a_board(&field[at..]));
        open = if open > 0 || opens_a_board { open + depth(field) } else { 0 };
    }
    fields
}

/// The brackets that `text` opens, less those that it closes.
fn depth(text: &[u8]) -> isize {
    let step = |byte| isize::from(b"[{(".contains(byte)) - isize::from(b"]})".contains(byte));
    text.iter().map(step).sum()
}

/// Lists, PostgreSQL's arrays and JSON objects, but not a note such as `[draft]`.
pub(super) fn starts_a_board(field: &[u8]) -> bool {
    let start =
        Vec::from_iter(field.iter().copied().filter(|byte| !b"\" \r\n".contains(byte)).take(8));
    let starts =
        ["[[", "[-", "{{", "{-", "((", "[(", "[array(", "array([", "{grid:", "{track:", "{matrix:"];
    starts.iter().any(|known| start.starts_with(known.as_bytes()))
        || matches!(start[..], [b'[', b'0'..=b'9', ..])
}

/// It has no text after its last bracket, unless the sample cut it short.
fn is_board(field: &[u8]) -> bool {
    let is_closed = field.trim_ascii_end().last().is_some_and(|byte| b"]})".contains(byte));
    starts_a_board(field) && (is_closed || depth(field) > 0)
}

fn is_named(field: &[u8], name: &str) -> bool {
    field.len() < 256 && trimmed(field).eq_ignore_ascii_case(name)
}

pub(super) fn names_boards(field: &[u8], options: &Options) -> bool {
    match &options.board_column {
        Some(name) if name.parse::<usize>().is_err() => is_named(field, name),
        _ => is_named(field, "board") || is_named(field, "matrix"),
    }
}

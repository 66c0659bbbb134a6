//! Finds the delimiter, the header and the two columns, from the first rows of a file.

use csv::ByteRecord;

use crate::input::row::{csv_rows, trimmed};
use crate::input::{
    CLOSERS, LINE_BREAKS, OPENERS, Options, brackets::depth_of, excerpt, fields, numbers,
};

/// The comma is last, because boards have commas of their own.
pub(super) const DELIMITERS: [u8; 4] = *b"\t;|,";
const ID_ENDINGS: [&str; 4] = ["_id", " id", "Id", "ID"];

type Fields = Vec<Vec<u8>>;

pub(in crate::input) struct Plan {
    pub(super) delimiter: u8,
    /// The header and any titles above it.
    pub(super) rows_to_skip: usize,
    /// One for each column. They are empty if there is no header.
    names: Vec<String>,
    board: usize,
    id: Option<usize>,
}

impl Plan {
    /// `None` unless `text` ends with a header that names the boards, or with a row that has one.
    pub(super) fn of(text: &[u8], options: &Options) -> Option<Result<Self, String>> {
        let is_stated = options.form.is_some() || options.board_column.is_some();
        DELIMITERS.into_iter().find_map(|delimiter| {
            let rows = csv_rows(text, delimiter).into_byte_records().flatten();
            let rows = Vec::from_iter(rows.map(|row| rejoined(&row, delimiter)));
            let last = rows.last()?;
            let is_header = last.iter().any(|field| names_boards(field, options))
                && (is_stated || last.iter().any(|field| is_named(field, "id")));
            // The commas of a call such as `check(4, [[-1]], true)` delimit nothing.
            let has_board = last.iter().any(|field| is_board(field))
                && (is_board(&last[0]) || depth_of(&last[0]) <= 0 && !last[0].contains(&b'='));
            let is_headed = rows.iter().any(|row| names_boards(&row[0], options));
            let may_be_alone = is_stated || is_headed || text.trim_ascii_end().ends_with(b"\"");
            let is_column = last.len() > 1 || (delimiter == b',' && may_be_alone);
            ((is_header || has_board) && is_column).then(|| Self::new(&rows, delimiter, options))
        })
    }

    fn new(rows: &[Fields], delimiter: u8, options: &Options) -> Result<Self, String> {
        let (header, last) = (header(rows, options), &rows[rows.len() - 1]);
        let names = match header {
            Some(at) => rows[at].iter().map(|name| trimmed(name)).collect(),
            None => vec![String::new(); last.len()],
        };
        let is_so_named = |at: usize| names_boards(names[at].as_bytes(), options);
        let holds_one = |at: usize| last.get(at).is_some_and(|field| is_board(field));
        let board = choose("board", &options.board_column, &names, &[&is_so_named, &holds_one])?;
        let board = board.ok_or("no column holds boards; name it with --board-column")?;

        let is_field = |at: usize| at != board && is_named_like_a_field(&names[at], options);
        if let Some(at) =
            (0..names.len()).find(|&at| is_field(at) && !options.ignore_unknown_fields)
        {
            return Err(format!(
                "{} is named like a rule or a field of a board, but only ids and boards are read; \
                 give rules as flags, and add --ignore-unknown-fields to skip the column",
                label(&names, at)
            ));
        }

        // A data frame's index has no name, and is the id only if nothing else could be.
        let is_other =
            |at: usize| at != board && !is_field(at) && (header.is_none() || !names[at].is_empty());
        let is_id = |at| is_other(at) && is_named(names[at].as_bytes(), "id");
        let ends_in_id = |at| is_other(at) && ID_ENDINGS.iter().any(|end| names[at].ends_with(end));
        let is_index = |at| at == usize::from(board == 0) && !is_field(at);
        let id =
            choose("id", &options.id_column, &names, &[&is_id, &ends_in_id, &is_other, &is_index])?;
        Ok(Self { delimiter, rows_to_skip: header.map_or(0, |at| at + 1), names, board, id })
    }

    /// Files that were joined repeat their header, and Markdown adds rules and fences.
    pub(super) fn is_no_record(&self, row: &ByteRecord) -> bool {
        let text = row.as_slice();
        let is_drawn = text.len() >= 3 && text.iter().all(|byte| b"-:+ `".contains(byte));
        let is_header = || row.iter().map(trimmed).eq(self.names.iter().map(String::as_str));
        is_drawn || (self.rows_to_skip > 0 && !text.contains(&b'[') && is_header())
    }

    pub(super) fn id_and_board(&self, row: &ByteRecord) -> Result<(String, Vec<u8>), String> {
        let width = self.names.len();
        let mut fields = match row.len() > width {
            true => rejoined(row, self.delimiter),
            false => row.iter().map(Vec::from).collect(),
        };
        if fields.iter().skip(width).any(|field| !field.is_empty()) {
            let found = format!("the row has {} fields", fields.len());
            return Err(format!("{found}, but the first has {width}; check its quotes"));
        }
        fields.resize(width, Vec::new());
        let id = String::from_utf8(self.id.map_or(Vec::new(), |id| fields[id].clone()));
        let id = id.or(Err("the id is not UTF-8; save the file as UTF-8"))?;
        Ok((id, fields.swap_remove(self.board)))
    }
}

/// A header that names the boards comes first. Any other has a word where its rows have boards.
fn header(rows: &[Fields], options: &Options) -> Option<usize> {
    let last = rows.last()?;
    let full = || (0..rows.len()).filter(|&at| rows[at].len() >= last.len());
    let board = last.iter().position(|field| is_board(field));
    let is_header = |row: &Fields| {
        let names = Vec::from_iter(row.iter().filter(|field| !field.is_empty()));
        // pandas numbers the columns that have no names.
        let counted = names.iter().filter(|name| numbers::parse(name).is_some()).count();
        let is_title = board == Some(0) && names.len() == 1 && row.len() > 1;
        board.is_some_and(|board| is_word(&row[board]))
            && !is_title
            && [0, names.len()].contains(&counted)
    };
    let named = full().rfind(|&at| rows[at].iter().any(|field| names_boards(field, options)));
    let named = named.filter(|&at| !rows[at].iter().any(|field| is_board(field)));
    let named = named.filter(|&at| board.is_none_or(|board| is_word(&rows[at][board])));
    named.or_else(|| full().find(|&at| is_header(&rows[at])))
}

/// Anything else, in the column of boards, is a bad board and not the column's name.
fn is_word(field: &[u8]) -> bool {
    let text = trimmed(field);
    let is_bracketed = text.bytes().next().is_none_or(|first| OPENERS.contains(&first));
    !is_bracketed && !numbers::is_missing_value(text.as_bytes()) && !starts_a_board(field)
}

/// To skip such a column could change the answers.
fn is_named_like_a_field(name: &str, options: &Options) -> bool {
    let is_width = options.shape.is_some() && fields::resembles(name, &["columns"]);
    let is_read = fields::resembles(name, &["id", "board"]);
    is_width
        || fields::resembles(name, &fields::RULES)
        || (fields::resembles(name, &fields::BOARD) && !is_read)
}

/// The column that the flag gives, or else the only one to pass the first test that any passes.
fn choose(
    what: &str,
    flag: &Option<String>,
    names: &[String],
    tests: &[&dyn Fn(usize) -> bool],
) -> Result<Option<usize>, String> {
    let width = names.len();
    if let Some(given) = flag {
        let named = names.iter().position(|name| name.eq_ignore_ascii_case(given));
        let found = named.or((0..width).find(|column| given.parse() == Ok(column + 1)));
        let advice =
            format!("give --{what}-column a name from the header, or a number from 1 to {width}");
        return found.map(Some).ok_or(format!("there is no column {}; {advice}", excerpt(given)));
    }
    let mut passing = tests.iter().map(|test| Vec::from_iter((0..width).filter(|&at| test(at))));
    match passing.find(|columns| !columns.is_empty()).as_deref() {
        Some(&[one, other, ..]) => {
            let [one, other] = [one, other].map(|column| label(names, column));
            Err(format!("the {what} may be in {one} or in {other}; say which with --{what}-column"))
        }
        found => Ok(found.map(|columns| columns[0])),
    }
}

fn label(names: &[String], column: usize) -> String {
    match &names[column][..] {
        "" => format!("column {}", column + 1),
        name => format!("the column {}", excerpt(name)),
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
        let mut brackets = (0..field.len()).filter(|&at| OPENERS.contains(&field[at])).take(2);
        let opens_a_board = brackets.any(|at| starts_a_board(&field[at..]));
        open = if open > 0 || opens_a_board { open + depth_of(field) } else { 0 };
    }
    fields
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

/// Whether a field of text has several lines, with a board among them.
pub(super) fn holds_rows(field: &[u8]) -> bool {
    let mut pieces = field.split(|byte| DELIMITERS.contains(byte) || LINE_BREAKS.contains(byte));
    field.iter().any(|byte| LINE_BREAKS.contains(byte))
        && !starts_a_board(field)
        && pieces.any(starts_a_board)
}

/// It has no text after its last bracket, unless the sample cut it short.
fn is_board(field: &[u8]) -> bool {
    let is_closed = field.trim_ascii_end().last().is_some_and(|byte| CLOSERS.contains(byte));
    starts_a_board(field) && (is_closed || depth_of(field) > 0)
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

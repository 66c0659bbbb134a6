//! The `matrix` layout, a `google.protobuf.ListValue` of rows.

use prost_types::{ListValue, Value, value::Kind};

use super::{Question, fields};
use crate::game::{Board, Fault, PLAIN, Shape};

const BOARD_ID: u32 = 1;
const BOARD_MATRIX: u32 = 4;
const LIST_VALUES: u32 = 1;
const VALUE_NULL: u32 = 1;
const VALUE_NUMBER: u32 = 2;
const VALUE_LIST: u32 = 6;
/// What each of `Value`'s fields holds, by number. 0 stands for no field.
const KINDS: [&str; 7] =
    ["an empty value", "null", "a number", "a string", "a boolean", "an object", "a list"];

/// Messages up to this size may be decoded unseen: even at worst they expand to a few MiB.
const HARMLESS_BYTES: usize = 64 << 10;

pub(super) fn load(matrix: &ListValue, max_squares: u32, board: &mut Board) -> Result<(), Fault> {
    let rows = matrix.values.iter().zip(1..).map(|(value, row)| match &value.kind {
        Some(Kind::ListValue(cells)) => Ok(&cells.values),
        _ => Err(Fault::NotARow { row, found: describe(value) }),
    });
    let rows: Vec<_> = rows.collect::<Result<_, _>>()?;
    let shape = Shape::of_rows(rows.iter().map(|row| row.len()), max_squares)?;
    let (jumps, squares) = (board.load_plain(shape.squares()), 1.0..=f64::from(shape.squares()));
    for (row, (cells, first)) in (1..).zip(rows.iter().zip((0..).step_by(shape.columns as usize))) {
        for (column, (value, cell)) in (1..).zip(cells.iter().zip(first..)) {
            match value.kind {
                Some(Kind::NumberValue(number)) if number == f64::from(PLAIN) => {}
                Some(Kind::NumberValue(number))
                    if number.fract() == 0.0 && squares.contains(&number) =>
                {
                    jumps.add(shape.square_of(cell), number as u32);
                }
                Some(Kind::NumberValue(number)) => return Err(shape.bad_cell(cell, number)),
                _ => {
                    return Err(Fault::CellNotWhole { row, column, found: describe(value).into() });
                }
            }
        }
    }
    Ok(())
}

fn describe(value: &Value) -> &'static str {
    KINDS[match value.kind {
        None => 0,
        Some(Kind::NullValue(_)) => 1,
        Some(Kind::NumberValue(_)) => 2,
        Some(Kind::StringValue(_)) => 3,
        Some(Kind::BoolValue(_)) => 4,
        Some(Kind::StructValue(_)) => 5,
        Some(Kind::ListValue(_)) => 6,
    }]
}

/// Refuses a large message whose matrix is not rows of numbers. A number takes 11 bytes on the
/// wire, but prost would expand empty or nested values up to a hundredfold.
pub(super) fn refuse_before_decoding(board: &[u8]) -> Option<Question<'static>> {
    if board.len() <= HARMLESS_BYTES {
        return None;
    }
    let rows = contents(board, BOARD_MATRIX).flat_map(|matrix| contents(matrix, LIST_VALUES));
    let fault = rows.zip(1..).find_map(|(value, row)| {
        if let Some(found) = other_kind(value, VALUE_LIST) {
            return Some(Fault::NotARow { row, found });
        }
        let mut cells =
            contents(value, VALUE_LIST).flat_map(|list| contents(list, LIST_VALUES)).peekable();
        if cells.peek().is_none() {
            return Some(Fault::NotARow { row, found: "empty" });
        }
        cells.zip(1..).find_map(|(cell, column)| {
            other_kind(cell, VALUE_NUMBER).map(|found| Fault::CellNotWhole {
                row,
                column,
                found: found.into(),
            })
        })
    })?;
    let id = contents(board, BOARD_ID).last().and_then(|id| str::from_utf8(id).ok());
    Some(Question::refused(id.unwrap_or_default().to_owned(), fault))
}

/// The contents of each field with this number. Like prost, it stops at broken bytes.
fn contents(message: &[u8], number: u32) -> impl Iterator<Item = &[u8]> {
    fields::of(message)
        .flatten()
        .filter(move |field| field.number == number)
        .filter_map(|field| field.content)
}

/// What an encoded `Value` holds, if it holds nothing or anything besides the `wanted` kind.
fn other_kind(value: &[u8], wanted: u32) -> Option<&'static str> {
    let numbers = fields::of(value).flatten().map(|field| field.number);
    let mut kinds = numbers.filter(|number| (VALUE_NULL..=VALUE_LIST).contains(number));
    let first = kinds.next().unwrap_or(0);
    std::iter::once(first)
        .chain(kinds)
        .find(|&kind| kind != wanted)
        .map(|kind| KINDS[kind as usize])
}

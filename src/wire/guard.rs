//! Keeps prost from expanding a message by more than [`MAX_EXPANSION`].
//!
//! Only the `matrix` layout is a danger. A number in it takes 11 bytes on the wire, but an empty
//! or nested value takes 2 and grows a hundredfold. prost also decodes a child that overruns its
//! parent before it objects, so whatever cannot be walked here is refused.

use super::fields::{self, Broken};
use super::matrix::KINDS;
use crate::game::Fault;

/// The most that decoding a checked message allocates at once, as a multiple of its size.
#[cfg(any(test, fuzzing))]
pub(super) const MAX_EXPANSION: usize = 16;
/// Messages up to this size need no check: at worst they expand to 8 MiB.
pub(super) const HARMLESS_BYTES: usize = 64 << 10;

const GAME_BOARD: u32 = 1;
const BOARD_ID: u32 = 1;
const BOARD_MATRIX: u32 = 4;
const LIST_VALUES: u32 = 1;
const VALUE_NUMBER: u32 = 2;
const VALUE_LIST: u32 = 6;

impl From<Broken> for Fault {
    fn from(broken: Broken) -> Self {
        fields::not_a("Board", broken)
    }
}

/// Passes an encoded `Board` only if any matrix in it is rows of numbers.
pub(super) fn check(board: &[u8]) -> Result<(), Fault> {
    let mut row = 0;
    each(board, BOARD_MATRIX, |matrix| {
        each(matrix, LIST_VALUES, |value| {
            row += 1;
            check_row(value, row)
        })
    })
}

/// The same for the board of an encoded `Game`.
pub(super) fn check_game(game: &[u8]) -> Result<(), Fault> {
    if game.len() <= HARMLESS_BYTES { Ok(()) } else { each(game, GAME_BOARD, check) }
}

fn check_row(value: &[u8], row: usize) -> Result<(), Fault> {
    if let Some(found) = other_kind(value, VALUE_LIST)? {
        return Err(Fault::NotARow { row, found });
    }
    let mut column = 0;
    each(value, VALUE_LIST, |list| {
        each(list, LIST_VALUES, |cell| {
            column += 1;
            match other_kind(cell, VALUE_NUMBER)? {
                Some(found) => Err(Fault::CellNotWhole { row, column, found: found.into() }),
                None => Ok(()),
            }
        })
    })?;
    if column == 0 { Err(Fault::NotARow { row, found: "empty" }) } else { Ok(()) }
}

/// The id of a board that is refused, as far as its bytes can be walked.
pub(super) fn id_of(board: &[u8]) -> &str {
    let ids = fields::of(board).flatten().filter(|field| field.number == BOARD_ID);
    ids.last().and_then(|id| str::from_utf8(id.content?).ok()).unwrap_or_default()
}

/// Visits the content of each field with this number. prost rejects any that has none.
fn each(
    message: &[u8],
    number: u32,
    mut visit: impl FnMut(&[u8]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    for field in fields::of(message) {
        let field = field?;
        if let Some(content) = field.content.filter(|_| field.number == number) {
            visit(content)?;
        }
    }
    Ok(())
}

/// What an encoded `Value` holds, if it holds nothing or anything besides the `wanted` kind.
fn other_kind(value: &[u8], wanted: u32) -> Result<Option<&'static str>, Broken> {
    let mut found = Some(KINDS[0]);
    for field in fields::of(value) {
        match field?.number {
            number if number == wanted => found = None,
            number if number <= VALUE_LIST => return Ok(Some(KINDS[number as usize])),
            _ => {}
        }
    }
    Ok(found)
}

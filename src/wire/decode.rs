//! From prost's messages to the game: the reference that the scanner is held equal to.

use std::borrow::Cow;
use std::fmt::Display;

use prost::Message;

use super::{Question, guard, matrix};
use crate::game::{Board, BoardError, DEFAULT_MAX_SQUARES, Fault, Overshoot, Rules, Shape};
use crate::proto::{self, board::Layout, rules};

/// Checks the message's layout and rules, as the server does.
impl TryFrom<&proto::Board> for Board {
    type Error = BoardError;

    fn try_from(message: &proto::Board) -> Result<Self, BoardError> {
        let mut board = Self::unloaded();
        load_board(message, DEFAULT_MAX_SQUARES, &mut board)?;
        Ok(board)
    }
}

#[cold]
pub(super) fn load_encoded(
    encoded: &[u8],
    max_squares: u32,
    board: &mut Board,
) -> Question<'static> {
    if encoded.len() > guard::HARMLESS_BYTES
        && let Err(fault) = guard::check(encoded)
    {
        return Question::refused(guard::id_of(encoded).to_owned(), fault);
    }
    match proto::Board::decode(encoded) {
        Ok(message) => {
            Question { id: Cow::Owned(message.id.clone()), ..load(&message, max_squares, board) }
        }
        Err(error) => Question::refused("", not_a("Board", error)),
    }
}

pub(crate) fn not_a(message: &str, error: impl Display) -> Fault {
    Fault::Unreadable(format!("the bytes are not a ladders.v1.{message}: {error}"))
}

pub(super) fn load<'a>(
    message: &'a proto::Board,
    max_squares: u32,
    board: &mut Board,
) -> Question<'a> {
    Question {
        id: Cow::Borrowed(&message.id),
        route: message.include_route,
        statistics: message.include_statistics,
        fault: load_board(message, max_squares, board).err().map(Box::new),
    }
}

fn load_board(message: &proto::Board, max_squares: u32, board: &mut Board) -> Result<(), Fault> {
    load_layout(message, max_squares, board)?;
    board.finish(rules(message.rules)?)
}

pub(super) fn load_layout(
    message: &proto::Board,
    max_squares: u32,
    board: &mut Board,
) -> Result<(), Fault> {
    match message.layout.as_ref().ok_or(Fault::NoLayout)? {
        Layout::Grid(grid) => board.load_grid(
            Shape::new(grid.cells.len(), grid.columns, max_squares)?,
            &grid.cells,
            i64::from,
        )?,
        Layout::Track(track) => {
            let jumps = track.jumps.iter().map(|jump| (jump.source, jump.target));
            board.load_track(track.squares, jumps, max_squares)?;
        }
        Layout::Matrix(rows) => matrix::load(rows, max_squares, board)?,
    }
    Ok(())
}

#[inline]
pub(super) fn rules(message: Option<proto::Rules>) -> Result<Rules, Fault> {
    let Some(message) = message else {
        return Ok(Rules::default());
    };
    Ok(Rules {
        die_sides: if message.die_sides == 0 {
            Rules::default().die_sides
        } else {
            message.die_sides
        },
        start_off_board: message.start_off_board,
        overshoot: match rules::Overshoot::try_from(message.overshoot) {
            Ok(rules::Overshoot::Unspecified | rules::Overshoot::Stay) => Overshoot::Stay,
            Ok(rules::Overshoot::Win) => Overshoot::Win,
            Ok(rules::Overshoot::Bounce) => Overshoot::Bounce,
            Err(_) => return Err(Fault::UnknownOvershoot(message.overshoot.to_string())),
        },
        chain_jumps: message.chain_jumps,
    })
}

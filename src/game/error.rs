//! Why a board has no answer. Rows and columns count from 1 at the top left.

use super::MAX_DIE_SIDES;

/// Why a board was refused. It displays as what is wrong, where, and what would be right.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(transparent)]
pub struct BoardError(Box<Fault>);

impl From<Fault> for BoardError {
    fn from(fault: Fault) -> Self {
        Self(Box::new(fault))
    }
}

impl From<String> for Fault {
    fn from(reason: String) -> Self {
        Self::Unreadable(reason)
    }
}

impl BoardError {
    /// The class of the error, for programs.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind()
    }
}

/// The classes of [`BoardError`], which match the schema's error codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Not a board: no squares, or uneven rows.
    Malformed,
    /// A jump from or to a square that is not on the board, two targets for one source, or a
    /// cycle of chained jumps.
    BadJump,
    /// Rules that cannot be played on this board.
    BadRules,
    /// The board or the answer asked for is past a limit.
    TooLarge,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[cfg_attr(
    not(feature = "proto"),
    expect(dead_code, reason = "only messages can have some of these")
)]
pub(crate) enum Fault {
    #[error("{0}")]
    Unreadable(String),
    #[error("the board has no layout; set grid, track or matrix")]
    NoLayout,
    #[error("the board has no squares; it needs at least 1")]
    NoSquares,
    #[error("{cells} cells do not make a square grid; set columns for a rectangular one")]
    NotSquare { cells: u32 },
    #[error("{cells} cells do not fill rows of {columns} columns; every row must be complete")]
    PartialRow { cells: u32, columns: u32 },
    #[error("row {row} has {cells} cells but row 1 has {expected}; all rows must be equally long")]
    UnevenRow { row: usize, cells: usize, expected: usize },
    #[error("row {row} is {found}; a matrix is a list of rows, like [[-1,-1],[-1,3]]")]
    NotARow { row: usize, found: &'static str },
    #[error(
        "row {row}, column {column}: {found} is not a whole number; \
         use -1 for a plain cell, or the square that its jump leads to"
    )]
    CellNotWhole { row: usize, column: usize, found: String },

    #[error(
        "row {row}, column {column}: {value} is not a square; \
         use -1 for a plain cell, or 1 to {squares}"
    )]
    CellOffBoard { row: usize, column: usize, value: String, squares: u32 },
    #[error("jump {jump}: its {end} {value} is not a square; use 1 to {squares}")]
    JumpOffBoard { jump: usize, end: &'static str, value: i64, squares: u32 },
    #[error("jump {jump}: square {square} leads to both {first} and {second}; keep one of them")]
    TwoTargets { jump: usize, square: u32, first: u32, second: u32 },
    #[error(
        "the jumps through square {square} form a cycle; \
         with chained jumps, every chain must end on a plain square"
    )]
    JumpCycle { square: u32 },

    #[error("a die cannot have {sides} sides; use 1 to {MAX_DIE_SIDES}")]
    DieSides { sides: u32 },
    #[error(
        "a die of {sides} sides could bounce a piece off a board of {squares} squares; \
         use at most {squares} sides, or another overshoot rule"
    )]
    BounceOffBoard { sides: u32, squares: u32 },
    #[error("overshoot {0} is not known; use OVERSHOOT_STAY, OVERSHOOT_WIN or OVERSHOOT_BOUNCE")]
    UnknownOvershoot(String),
    /// Dice or players.
    #[error("{0}")]
    BadGame(String),

    #[error("the board has {squares} squares; the limit is {limit}")]
    TooManySquares { squares: usize, limit: u32 },
    #[cfg(feature = "proto")]
    #[error("the batch has {boards} boards; the limit is {limit}, so send smaller batches")]
    TooManyBoards { boards: usize, limit: usize },
    #[error("{what} is {actual}; the limit is {limit}")]
    PastLimit { what: &'static str, actual: u64, limit: u64 },
    #[error(
        "the route of {moves} moves needs at least {bytes} bytes; \
         the limit for a solution is {limit}, so ask without the route"
    )]
    RouteTooLong { moves: u32, bytes: usize, limit: usize },
}

impl Fault {
    pub(crate) fn kind(&self) -> ErrorKind {
        match self {
            Self::Unreadable(_)
            | Self::NoLayout
            | Self::NoSquares
            | Self::NotSquare { .. }
            | Self::PartialRow { .. }
            | Self::UnevenRow { .. }
            | Self::NotARow { .. }
            | Self::CellNotWhole { .. } => ErrorKind::Malformed,
            Self::CellOffBoard { .. }
            | Self::JumpOffBoard { .. }
            | Self::TwoTargets { .. }
            | Self::JumpCycle { .. } => ErrorKind::BadJump,
            Self::DieSides { .. }
            | Self::BounceOffBoard { .. }
            | Self::UnknownOvershoot(_)
            | Self::BadGame(_) => ErrorKind::BadRules,
            #[cfg(feature = "proto")]
            Self::TooManyBoards { .. } => ErrorKind::TooLarge,
            Self::TooManySquares { .. } | Self::PastLimit { .. } | Self::RouteTooLong { .. } => {
                ErrorKind::TooLarge
            }
        }
    }

    pub(crate) fn check_limit(what: &'static str, actual: u64, limit: u64) -> Result<(), Self> {
        if actual > limit {
            return Err(Self::PastLimit { what, actual, limit });
        }
        Ok(())
    }
}

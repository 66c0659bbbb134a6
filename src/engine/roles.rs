//! What the engine asks of those who use it, and what it gives them.

use std::borrow::Cow;

use crate::game::{Board, DEFAULT_MAX_SQUARES, Fault, Rules, Shape};
use crate::search::Route;
use crate::statistics::Statistics;
use crate::vector::Backend;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Settings {
    pub(crate) backend: Backend,
    pub(crate) max_squares: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { backend: Backend::detect(), max_squares: DEFAULT_MAX_SQUARES }
    }
}

/// Boards in some format, by index.
pub(crate) trait Source {
    type Cell: Copy;

    fn value(&self, cell: Self::Cell) -> i64;

    /// The bytes that the board takes in its format.
    fn size(&self, index: usize) -> usize;

    /// Passes the board's memory to [`prefetch_board`](super::prefetch_board), without reading it.
    fn prefetch(&self, index: usize);

    /// The board as it lies, unchecked. `None` if it is not in a form that can be borrowed.
    fn lend(&self, index: usize) -> Option<Puzzle<'_, Self::Cell, impl Pairs>>;

    /// Loads a board that could not be lent, or that the fast loaders declined. Every fault is
    /// explained here, so that its message does not depend on which fast path was tried.
    fn load(&self, index: usize, max_squares: u32, board: &mut Board) -> Question<'_>;
}

/// The source and the target of each jump.
pub(crate) trait Pairs: Iterator<Item = (i64, i64)> + Clone {}
impl<I: Iterator<Item = (i64, i64)> + Clone> Pairs for I {}

/// A borrowed board, and what is asked about it.
pub(crate) struct Puzzle<'a, C, J> {
    pub(crate) id: &'a str,
    pub(crate) layout: Layout<'a, C, J>,
    pub(crate) rules: Rules,
    pub(crate) wanted: Wanted,
}

pub(crate) enum Layout<'a, C, J> {
    /// An integer for each cell, in reading order.
    Cells {
        cells: &'a [C],
        shape: Shape,
    },
    /// The same as [`packed`](super::packed) bytes. Zero columns means a square grid.
    Packed {
        bytes: &'a [u8],
        columns: u32,
    },
    Track {
        squares: u32,
        jumps: J,
    },
}

impl<C, J> Layout<'_, C, J> {
    /// The count of squares, or a little more where only loading can tell it.
    #[inline(always)]
    pub(super) fn most_squares(&self) -> u32 {
        match *self {
            Self::Cells { shape, .. } => shape.squares(),
            Self::Packed { bytes, .. } => bytes.len() as u32,
            Self::Track { squares, .. } => squares,
        }
    }
}

/// What is asked for besides the fewest moves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Wanted {
    pub(crate) route: bool,
    pub(crate) figures: Figures,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Figures {
    #[default]
    None,
    /// The mean and the deviation.
    Means,
    Statistics,
}

/// What is asked about a board that has been loaded, or why it did not load.
#[derive(Debug, PartialEq)]
pub(crate) struct Question<'a> {
    pub(crate) id: Cow<'a, str>,
    /// The fault is boxed, to keep the usual question small.
    pub(crate) wanted: Result<Wanted, Box<Fault>>,
}

/// Moves are -1 if the board cannot be won, and there is then no route.
pub(crate) enum Answer<'a> {
    Moves(i32),
    Detailed { moves: i32, route: Option<Route<'a>>, statistics: Option<&'a Statistics> },
    Refused(&'a Fault),
}

pub(crate) trait Sink {
    fn push(&mut self, id: &str, answer: Answer<'_>);
}

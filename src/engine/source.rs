//! Where the engine's boards come from, and what is asked about them.

use std::borrow::Cow;
use std::convert::Infallible;

use super::Settings;
use crate::game::{Board, Fault, Rules, Shape};
use crate::search::{Goal, Sweep};
use crate::vector::prefetch_all;

/// Boards in some format, by index.
pub(crate) trait Source {
    /// The bytes that the board takes in its format.
    fn size(&self, index: usize) -> usize;

    /// Passes the board's memory to [`prefetch_board`], without reading it.
    fn prefetch(&self, index: usize);

    /// The board as it lies, unchecked. `None` if it is not in a form that can be borrowed.
    fn lend(&self, index: usize) -> Option<Puzzle<'_, impl Cells, impl Pairs>>;

    /// Loads a board that could not be lent, or that the fast loaders declined. Every fault is
    /// explained here, so that its message does not depend on which fast path was tried.
    fn load(&self, index: usize, settings: Settings, board: &mut Board) -> Question<'_>;
}

/// A grid's cells in reading order, as integers of some type.
pub(crate) trait Cells: Copy {
    fn give(self, to: impl CellTaker);
}

impl<T: Copy + Into<i64>> Cells for &[T] {
    #[inline(always)]
    fn give(self, to: impl CellTaker) {
        to.take(self, T::into);
    }
}

/// For a source that never lends cells as integers.
impl Cells for Infallible {
    fn give(self, _: impl CellTaker) {
        match self {}
    }
}

/// Takes a grid's cells in whatever type of integer their source has.
pub(crate) trait CellTaker {
    fn take<T: Copy>(self, cells: &[T], value: impl Fn(T) -> i64);
}

impl CellTaker for &mut [i16] {
    #[inline(always)]
    fn take<T: Copy>(self, cells: &[T], value: impl Fn(T) -> i64) {
        narrow(cells, value, self);
    }
}

/// Copies cells into the one type that most fast loaders take. A bad cell stays bad.
#[inline(always)]
fn narrow<T: Copy>(from: &[T], value: impl Fn(T) -> i64, cells: &mut [i16]) {
    const LANES: usize = 16;
    let narrowed = |wide: T| value(wide).clamp(i16::MIN.into(), i16::MAX.into()) as i16;
    let Some(last) = cells.len().checked_sub(LANES).filter(|_| from.len() == cells.len()) else {
        return cells.iter_mut().zip(from).for_each(|(cell, &wide)| *cell = narrowed(wide));
    };
    let mut first = 0;
    loop {
        let wide = &from[first..][..LANES];
        let vector: [i16; LANES] = std::array::from_fn(
            #[inline(always)]
            |lane| narrowed(wide[lane]),
        );
        cells[first..][..LANES].copy_from_slice(&vector);
        if first == last {
            return;
        }
        // The last vector overlaps the one before, which is quicker than finishing cell by cell.
        first = last.min(first + LANES);
    }
}

/// Starts to bring a small board into the cache. Boards are seldom there already: another core
/// received them, or they have waited behind others.
#[inline(always)]
pub(crate) fn prefetch_board<T>(values: &[T]) {
    prefetch_all(&values[..values.len().min(Sweep::MAX_SQUARES as usize)]);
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

#[cfg_attr(not(feature = "proto"), expect(dead_code, reason = "only messages lend the last two"))]
pub(crate) enum Layout<'a, C, J> {
    Cells(Shape, C),
    /// The cells as [`packed`](super::packed) bytes. Zero columns means a square grid.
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
    pub(crate) fn most_squares(&self) -> u32 {
        match *self {
            Self::Cells(shape, _) => shape.squares(),
            Self::Packed { bytes, .. } => bytes.len() as u32,
            Self::Track { squares, .. } => squares,
        }
    }
}

/// What is asked for besides the fewest moves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Wanted {
    pub(crate) route: bool,
    pub(crate) moves_left: bool,
    pub(crate) figures: Figures,
}

impl Wanted {
    #[inline(always)]
    pub(super) fn goal(self) -> Goal {
        Goal { route: self.route, moves_left: self.moves_left }
    }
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

impl<'a> Question<'a> {
    #[inline(always)]
    pub(crate) fn new(id: &'a str, loaded: Result<(), Fault>, wanted: Wanted) -> Self {
        Self { id: id.into(), wanted: loaded.map(|()| wanted).map_err(Box::new) }
    }
}

//! Small boards that wait to be searched together, in whichever registers the back end has.

use super::WIDTH;
#[cfg(target_arch = "x86_64")]
use super::{avx2, avx512};
use crate::game::{Board, Rules, Shape};

/// Each `add_` method makes a board the one at `index`, or declines it: for its size, its rules
/// or a bad cell. An index may be taken once before [`Self::solve`].
pub(crate) enum SmallBoards {
    #[cfg(target_arch = "x86_64")]
    Avx2(Box<avx2::Boards>),
    #[cfg(target_arch = "x86_64")]
    Avx512(Box<avx512::Boards>),
}

macro_rules! with_boards {
    ($small:expr, |$boards:ident| $body:expr) => {
        match *$small {
            #[cfg(target_arch = "x86_64")]
            SmallBoards::Avx2(ref mut $boards) => $body,
            #[cfg(target_arch = "x86_64")]
            SmallBoards::Avx512(ref mut $boards) => $body,
        }
    };
}

#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
impl SmallBoards {
    /// The search in registers pays for each move. Past this many, the sweep is quicker.
    #[inline(always)]
    pub(crate) fn most_moves(&self) -> i32 {
        match *self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => 26,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => 64,
        }
    }

    /// `shape_of` turns the count of cells into the grid's shape.
    #[inline(always)]
    pub(crate) fn add_packed(
        &mut self,
        index: usize,
        packed: &[u8],
        shape_of: impl FnOnce(usize) -> Option<Shape>,
        rules: Rules,
    ) -> Option<()> {
        (!rules.chain_jumps).then_some(())?;
        with_boards!(self, |boards| boards.add_packed(index, packed, shape_of, rules))
    }

    #[inline(always)]
    pub(crate) fn add_cells<T: Copy>(
        &mut self,
        index: usize,
        cells: &[T],
        value: impl Fn(T) -> i64,
        shape: Shape,
        rules: Rules,
    ) -> Option<()> {
        (!rules.chain_jumps).then_some(())?;
        with_boards!(self, |boards| boards.add_cells(index, cells, value, shape, rules))
    }

    /// `scratch` is for a back end that needs the jumps in order.
    #[inline(always)]
    pub(crate) fn add_track<T: Into<i64>>(
        &mut self,
        index: usize,
        squares: u32,
        jumps: impl Iterator<Item = (T, T)>,
        rules: Rules,
        scratch: &mut Board,
    ) -> Option<()> {
        (!rules.chain_jumps).then_some(())?;
        match *self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(ref mut boards) => {
                scratch.load_track(squares, jumps, squares).ok()?;
                scratch.finish(rules).ok()?;
                boards.add_board(index, scratch)
            }
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(ref mut boards) => boards.add_track(index, squares, jumps, rules),
        }
    }

    /// The fewest moves, or -1, of each board that was taken. Leaves it empty.
    #[inline(always)]
    pub(crate) fn solve(&mut self) -> [Option<i32>; WIDTH] {
        with_boards!(self, |boards| boards.solve())
    }
}

/// The indices whose bits are set. The remainder spares callers a bounds check.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn each<const N: usize>(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize % N);
        bits &= bits.wrapping_sub(1);
        index
    })
}

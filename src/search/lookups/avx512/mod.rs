//! Small boards in AVX-512 registers: [`load`] puts them there, [`chains`] follows jumps that lead
//! to jumps, and [`sets`] runs the search on them.

mod chains;
mod load;
mod sets;

use super::levels::Small;
use crate::game::{Rules, Shape};
use crate::search::outcome::{Declined, GroupMoves, WIDTH};
use crate::vector::avx512::{Avx512, with_avx512};

/// Its methods work as those of a [`WordsGroup`](super::WordsGroup) do, for the rules that it [knows](Self::knows).
pub(crate) struct Avx512Group {
    avx512: Avx512,
    boards: [Small; WIDTH],
    /// A bit for each index.
    taken: u32,
    cells: load::Cells,
}

impl Avx512Group {
    pub(crate) fn new(avx512: Avx512) -> Box<Self> {
        Box::new(Self {
            avx512,
            boards: std::array::from_fn(|_| Small::empty()),
            taken: 0,
            cells: load::Cells::EMPTY,
        })
    }

    #[inline(always)]
    pub(crate) fn knows(rules: Rules) -> bool {
        sets::knows(rules)
    }

    /// Past this many moves, the sweep is quicker.
    pub(crate) fn most_moves(&self) -> i32 {
        if self.avx512.is_halved() { 30 } else { 64 }
    }

    #[inline(always)]
    pub(crate) fn add_packed(
        &mut self,
        index: usize,
        packed: &[u8],
        shape_of: impl FnOnce(usize) -> Result<Shape, Declined>,
        rules: Rules,
    ) -> Result<(), Declined> {
        let cells = with_avx512!(self.avx512, load::Cells::unpack, &mut self.cells, packed)?;
        self.add_grid(index, shape_of(cells)?, rules)
    }

    /// Takes the cells for the next [`Self::add_grid`].
    #[inline(always)]
    pub(crate) fn set_cells<T: Copy>(&mut self, cells: &[T], value: impl Fn(T) -> i64) {
        with_avx512!(self.avx512, load::Cells::narrow, &mut self.cells, cells, value);
    }

    #[inline(always)]
    pub(crate) fn add_grid(
        &mut self,
        index: usize,
        shape: Shape,
        rules: Rules,
    ) -> Result<(), Declined> {
        let board = &mut self.boards[index];
        board.reset(shape.squares(), rules)?;
        with_avx512!(self.avx512, load::Cells::arrange, &self.cells, shape, board)?;
        self.take(index, rules)
    }

    #[inline(always)]
    pub(crate) fn add_track(
        &mut self,
        index: usize,
        squares: u32,
        jumps: impl Iterator<Item = (i64, i64)>,
        rules: Rules,
    ) -> Result<(), Declined> {
        self.boards[index].reset(squares, rules)?;
        load::track(squares, jumps, &mut self.boards[index])?;
        self.take(index, rules)
    }

    #[inline(always)]
    fn take(&mut self, index: usize, rules: Rules) -> Result<(), Declined> {
        if rules.chain_jumps {
            with_avx512!(self.avx512, chains::shorten, self.boards[index].planes())?;
        }
        self.taken |= 1 << index;
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn solve(&mut self) -> GroupMoves {
        let taken = std::mem::take(&mut self.taken);
        with_avx512!(self.avx512, sets::fewest_moves, self.avx512, &self.boards, taken)
    }
}

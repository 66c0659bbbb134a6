//! The search for processors with AVX2 and a fast `pdep` instruction. [`load`] puts small boards in
//! registers, and [`levels`] searches them.

mod levels;
mod load;
mod tables;

use super::outcome::{Declined, GroupMoves, WIDTH, require};
use crate::game::{Board, Rules, Shape};
use crate::vector::avx2::{Avx2, with_avx2};
use levels::Small;

/// The fewest moves, or -1.
#[inline]
pub(super) fn search_one(avx2: Avx2, board: &Board) -> Result<i32, Declined> {
    require(avx2.has_fast_pdep)?;
    let (boards, waiting) = (&mut [Small::EMPTY], 1);
    load::board(board, &mut boards[0])?;
    with_avx2!(avx2, levels::fewest_moves, boards, waiting)[0].ok_or(Declined)
}

/// Each `add_` method makes a board the one at `index`, or declines it for its size, its rules or
/// a bad cell. An index may be taken once before [`Self::solve`].
pub(crate) struct PdepGroup {
    avx2: Avx2,
    boards: [Small; WIDTH],
    /// A bit for each index.
    taken: u32,
    scratch: load::Scratch,
}

impl PdepGroup {
    /// `None` on a processor that would be too slow at it.
    pub(crate) fn new(avx2: Avx2) -> Option<Box<Self>> {
        let scratch = load::Scratch::new();
        avx2.has_fast_pdep
            .then(|| Box::new(Self { avx2, boards: [Small::EMPTY; _], taken: 0, scratch }))
    }

    /// `shape_of` turns the count of cells into the grid's shape.
    #[inline(always)]
    pub(crate) fn add_packed(
        &mut self,
        index: usize,
        packed: &[u8],
        shape_of: impl FnOnce(usize) -> Result<Shape, Declined>,
        rules: Rules,
    ) -> Result<(), Declined> {
        let (board, scratch) = (&mut self.boards[index], &mut self.scratch);
        with_avx2!(self.avx2, load::packed, packed, shape_of, scratch, board)?;
        board.set_rules(rules).map(|()| self.taken |= 1 << index)
    }

    #[inline(always)]
    pub(crate) fn add_cells(
        &mut self,
        index: usize,
        copy: impl FnOnce(&mut [i16]),
        shape: Shape,
        rules: Rules,
    ) -> Result<(), Declined> {
        let (board, scratch) = (&mut self.boards[index], &mut self.scratch);
        with_avx2!(self.avx2, load::cells, copy, shape, scratch, board)?;
        board.set_rules(rules).map(|()| self.taken |= 1 << index)
    }

    /// Leaves it empty.
    #[inline(always)]
    pub(crate) fn solve(&mut self) -> GroupMoves {
        let (boards, taken) = (&mut self.boards, std::mem::take(&mut self.taken));
        with_avx2!(self.avx2, levels::fewest_moves, boards, taken)
    }
}

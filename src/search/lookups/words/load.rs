//! Loads a small grid into planes, with no branch on where its jumps are.
//!
//! The cells are put into the order of their squares. Then every square is checked, and aimed at its
//! destination.

use super::{planes::set_bits, rows::Rows};
use crate::game::{PLAIN, Shape};
use crate::search::lookups::small::Small;
use crate::search::outcome::{Declined, require};
use crate::vector::Backend;

const PLAIN_CELL: i16 = PLAIN as i16;

/// A small grid's cells, first as they come and then by square.
pub(crate) type SmallCells = Rows<i16>;

impl SmallCells {
    pub(crate) const EMPTY: Self = Self::new(PLAIN_CELL);

    /// Fills the planes, or declines if any cell is neither plain nor a square.
    #[inline(always)]
    pub(super) fn aim(
        &mut self,
        shape: Shape,
        board: &mut Small,
        backend: Backend,
    ) -> Result<(), Declined> {
        let (squares, mut flaws) = (board.squares as u16, [0; 32]);
        let halves = self.arrange(shape).as_chunks::<32>().0;
        for (index, &targets) in halves[..2 * board.plane_count()].iter().enumerate() {
            let first = 32 * index as u16;
            let (mut bytes, mut exponents) = ([0; 32], [0; 32]);
            for lane in 0..32 {
                let if_plain = u16::from(targets[lane] == PLAIN_CELL).wrapping_neg();
                let destination = targets[lane] as u16 & (!if_plain | (first + lane as u16));
                flaws[lane] |= destination.wrapping_sub(1).saturating_sub(squares - 1) & !if_plain;
                (bytes[lane], exponents[lane]) = ((destination >> 3) as u8, destination as u8 & 7);
            }
            let plane = &mut board.planes[index / 2];
            plane.bytes.as_chunks_mut().0[index % 2] = bytes;
            set_bits(&mut plane.bits[index % 2 * 32..], &exponents, backend);
        }
        require(flaws == [0; 32])
    }
}

//! Loads a small grid into planes, with no branch on where its jumps are.
//!
//! The cells are copied into the order of their squares, a row at a time. Then every square is
//! checked and aimed at its destination.

use crate::game::{PLAIN, Shape};
use crate::search::lookups::levels::{MAX_SQUARES, Small};
use crate::search::outcome::{Declined, require};
use crate::vector::Backend;

const PLAIN_CELL: i16 = PLAIN as i16;
/// Cells are copied this many at a time. A copy may run past its row, and the next overwrites the excess.
const LANES: usize = 16;
/// Spare cells before the first, where the copy of a mirrored row may begin.
const FRONT: usize = LANES;
/// Every index is below this. Saying so with a remainder spares the loops their bounds checks.
const INDICES: usize = 1024;

/// A small board's cells, first as they come and then by square.
#[repr(C, align(64))]
pub(crate) struct SmallCells {
    /// By square, from 0.
    targets: [i16; INDICES + 128],
    /// In reading order, after [`FRONT`].
    cells: [i16; INDICES + 128],
}

impl SmallCells {
    pub(crate) const EMPTY: Self = Self { targets: [PLAIN_CELL; _], cells: [0; _] };

    #[inline(always)]
    pub(crate) fn in_reading_order(&mut self, shape: Shape) -> Result<&mut [i16], Declined> {
        self.cells[FRONT..FRONT + MAX_SQUARES].get_mut(..shape.squares() as usize).ok_or(Declined)
    }

    /// Takes the rows from the bottom, and mirrors every other one.
    #[inline(always)]
    pub(crate) fn arrange(&mut self, shape: Shape) {
        // Constant counts unroll the copying of the usual widths.
        match (shape.columns as usize).div_ceil(LANES) {
            1 => self.arrange_with(shape, 1),
            2 => self.arrange_with(shape, 2),
            copies => self.arrange_with(shape, copies),
        }
    }

    #[inline(always)]
    fn arrange_with(&mut self, shape: Shape, copies_a_row: usize) {
        let (squares, columns) = (shape.squares() as usize, shape.columns as usize);
        let mut below = 0;
        while below < squares {
            let row = FRONT + squares - below - columns;
            for along in (0..copies_a_row).map(|copy| copy * LANES) {
                self.targets[(1 + below + along) % INDICES..][..LANES]
                    .copy_from_slice(&self.cells[(row + along) % INDICES..][..LANES]);
            }
            below += columns;
            // Above an odd count of rows, this copies cells that are overwritten at the end.
            for along in (0..copies_a_row).map(|copy| copy * LANES) {
                let mut cells = [0; LANES];
                cells.copy_from_slice(
                    &self.cells[row.wrapping_sub(along + LANES) % INDICES..][..LANES],
                );
                cells.reverse();
                self.targets[(1 + below + along) % INDICES..][..LANES].copy_from_slice(&cells);
            }
            below += columns;
        }
        self.targets[(1 + squares) % INDICES..][..64].fill(PLAIN_CELL);
    }

    /// The arranged cells from square 1, padded with plain ones.
    #[inline(always)]
    pub(crate) fn by_square(&self, shape: Shape) -> &[[i16; 32]] {
        &self.targets[1..].as_chunks().0[..shape.squares().div_ceil(32) as usize]
    }

    /// Fills the planes, or declines if any cell is neither plain nor a square.
    #[inline(always)]
    pub(super) fn aim(&self, board: &mut Small, backend: Backend) -> Result<(), Declined> {
        const POWERS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];
        let (squares, mut flaws) = (board.squares as u16, [0; 32]);
        let halves = self.targets.as_chunks::<32>().0;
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
            for (bits, exponents) in plane.bits[index % 2 * 32..]
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(exponents.as_chunks().0)
            {
                *bits = backend.shuffle(&POWERS, exponents);
            }
        }
        require(flaws == [0; 32])
    }
}

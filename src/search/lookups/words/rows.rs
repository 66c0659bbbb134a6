//! Copies a small grid's cells into the order of their squares, a row at a time.

use crate::game::Shape;
use crate::search::lookups::small::MAX_SQUARES;
use crate::search::outcome::Declined;

/// Cells are copied this many at a time. A copy may run past its row, and the next overwrites the excess.
const LANES: usize = 16;
/// Spare cells before the first, where the copy of a mirrored row may begin.
const FRONT: usize = LANES;
/// Every index is below this. Saying so with a remainder spares the loops their bounds checks.
const INDICES: usize = 1024;

#[repr(C, align(64))]
pub(crate) struct Rows<T> {
    /// By square, from 0.
    targets: [T; INDICES + 128],
    /// In reading order, after [`FRONT`].
    cells: [T; INDICES + 128],
    plain: T,
}

impl<T: Copy> Rows<T> {
    pub(crate) const fn new(plain: T) -> Self {
        Self { targets: [plain; _], cells: [plain; _], plain }
    }

    #[inline(always)]
    pub(crate) fn in_reading_order(&mut self, shape: Shape) -> Result<&mut [T], Declined> {
        self.cells[FRONT..FRONT + MAX_SQUARES].get_mut(..shape.squares() as usize).ok_or(Declined)
    }

    /// The next `N` places in reading order after `count` cells.
    #[inline(always)]
    pub(super) fn room_after<const N: usize>(&mut self, count: usize) -> &mut [T] {
        &mut self.cells[FRONT + count % INDICES..][..N]
    }

    /// Takes the rows from the bottom, and mirrors every other one. Returns the cells by square from
    /// 0, with at least 64 plain ones after the last.
    #[inline(always)]
    pub(crate) fn arrange(&mut self, shape: Shape) -> &[T] {
        // Constant counts unroll the copying of the usual widths.
        match (shape.columns as usize).div_ceil(LANES) {
            1 => self.arrange_with(shape, 1),
            2 => self.arrange_with(shape, 2),
            copies => self.arrange_with(shape, copies),
        }
        &self.targets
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
                let mut cells = [self.plain; LANES];
                cells.copy_from_slice(
                    &self.cells[row.wrapping_sub(along + LANES) % INDICES..][..LANES],
                );
                cells.reverse();
                self.targets[(1 + below + along) % INDICES..][..LANES].copy_from_slice(&cells);
            }
            below += columns;
        }
        self.targets[(1 + squares) % INDICES..][..64].fill(self.plain);
    }
}

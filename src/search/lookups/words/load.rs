//! Loads a small board into planes, with no branch on where a grid's jumps are.
//!
//! A grid's cells are copied into the order of their squares, a row at a time. A track's jumps are
//! written into a blank board. Then every square is checked and aimed at its destination.

use crate::game::{PLAIN, PLAIN_BYTE, Shape};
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

/// For each choice among eight bytes, the shuffle that packs each, with the byte after it, to the front.
static PAIR_PICKS: [[u8; 16]; 256] = {
    let (mut shuffles, mut index) = ([[0; 16]; 256], 0);
    while index < 256 * 8 {
        let (choice, byte) = (index / 8, index % 8);
        if choice >> byte & 1 != 0 {
            let place = 2 * (choice & ((1 << byte) - 1usize)).count_ones() as usize;
            (shuffles[choice][place], shuffles[choice][place + 1]) = (byte as u8, byte as u8 + 1);
        }
        index += 1;
    }
    shuffles
};

/// A small board's cells, first as they come and then by square.
#[repr(C, align(64))]
pub(crate) struct SmallCells {
    /// By square, from 0.
    targets: [i16; INDICES + 128],
    /// In reading order, after [`FRONT`].
    cells: [i16; INDICES + 128],
    /// The end of a packed grid, and then plain cells, so that its last block is whole.
    packed_end: [u8; 2 * BLOCK_BYTES],
}

/// Packed bytes are taken 64 at a time, and a shuffle looks at 8 more.
const BLOCK_BYTES: usize = 72;

impl SmallCells {
    pub(crate) const EMPTY: Self =
        Self { targets: [PLAIN_CELL; _], cells: [0; _], packed_end: [PLAIN_BYTE; _] };

    #[inline(always)]
    pub(crate) fn in_reading_order(&mut self, shape: Shape) -> Result<&mut [i16], Declined> {
        self.cells[FRONT..FRONT + MAX_SQUARES].get_mut(..shape.squares() as usize).ok_or(Declined)
    }

    /// Returns the count of cells. Every valid cell of a small grid is a varint of one byte or two.
    #[inline(always)]
    pub(super) fn unpack(&mut self, packed: &[u8], backend: Backend) -> Result<usize, Declined> {
        require(matches!(packed.last(), Some(..0x80)))?;
        match packed.last_chunk::<BLOCK_BYTES>() {
            Some(end) => self.packed_end[..BLOCK_BYTES].copy_from_slice(end),
            None => {
                self.packed_end[BLOCK_BYTES - packed.len()..BLOCK_BYTES].copy_from_slice(packed)
            }
        }
        let (mut count, mut carry, mut at) = (0, 0, 0);
        while at < packed.len() {
            let rest = &packed[at..];
            let block: &[u8; BLOCK_BYTES] = match rest.first_chunk() {
                Some(block) => block,
                None => {
                    self.packed_end[BLOCK_BYTES - rest.len()..].first_chunk().ok_or(Declined)?
                }
            };
            let continued = backend.top_bits(block.first_chunk().ok_or(Declined)?);
            let firsts = !(continued << 1 | carry);
            let cells =
                self.cells[FRONT + count..].first_chunk_mut::<BLOCK_BYTES>().ok_or(Declined)?;
            for eighth in (0..64).step_by(8) {
                let picks = &PAIR_PICKS[(firsts >> eighth) as usize % 256];
                let pairs = backend.shuffle(block[eighth..].first_chunk().ok_or(Declined)?, picks);
                let before = (firsts & ((1 << eighth) - 1)).count_ones() as usize;
                for (cell, &pair) in cells[before..][..8].iter_mut().zip(pairs.as_chunks().0) {
                    *cell = i16::from_le_bytes(pair);
                }
            }
            (count, carry, at) = (count + firsts.count_ones() as usize, continued >> 63, at + 64);
        }
        count -= at - packed.len();
        require(count <= MAX_SQUARES)?;
        for cells in &mut self.cells[FRONT..].as_chunks_mut::<LANES>().0[..count.div_ceil(LANES)] {
            for cell in cells {
                // A longer varint comes out too large, or too far below zero.
                let (pair, is_long) = (*cell as u16, (*cell << 8 >> 15) as u16);
                let encoded = pair & 0x7f | pair >> 1 & 0x7f80 & is_long;
                *cell = (encoded >> 1 ^ (encoded & 1).wrapping_neg()) as i16;
            }
        }
        Ok(count)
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

    /// Declines an end that is off the board, or a source that has come before.
    #[inline(always)]
    pub(super) fn track(
        &mut self,
        squares: u32,
        jumps: impl Iterator<Item = (i64, i64)>,
    ) -> Result<(), Declined> {
        require(squares as usize <= MAX_SQUARES)?;
        self.targets.as_chunks_mut().0[..=squares as usize / 64].fill([PLAIN_CELL; 64]);
        let is_square = |end: i64| (end as u64).wrapping_sub(1) < squares.into();
        for (source, target) in jumps {
            require(is_square(source) && is_square(target))?;
            require(
                std::mem::replace(&mut self.targets[source as usize], target as i16) == PLAIN_CELL,
            )?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn is_plain(&self, square: u32) -> bool {
        self.targets[square as usize] == PLAIN_CELL
    }

    /// Points each jump at the end of its chain. It declines a cycle.
    #[inline(always)]
    pub(super) fn shorten_chains(&mut self, squares: usize) -> Result<(), Declined> {
        let targets = &mut self.targets[..=squares];
        for source in 1..=squares {
            let mut steps = 0;
            // Square 0 is plain, and stands in for the target of a plain square.
            while let onward = *targets.get(targets[source].max(0) as usize).ok_or(Declined)?
                && onward != PLAIN_CELL
                && onward != targets[source]
            {
                (targets[source], steps) = (onward, steps + 1);
                require(steps <= squares && onward as usize != source)?;
            }
        }
        Ok(())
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

//! Finds a grid's jumps in its packed cells, skipping plain cells 64 bytes at a time.
//!
//! A plain cell is the single byte `0x01`. A jump therefore starts at each other byte that does
//! not continue a varint, and its cell is its offset less the continuing bytes before it.

use crate::game::{Board, Fault, Shape};
use crate::vector::{Backend, GridScratch, PLAIN_BYTE};

#[derive(Default)]
pub(super) struct CellScanner {
    small: GridScratch,
    /// Each jump's cell, and its offset in the bytes.
    found: Vec<(u32, u32)>,
}

impl CellScanner {
    /// Declines with `None` unless every cell is good. A grid past the limit is refused here,
    /// because prost would allocate for it.
    #[inline(always)]
    pub(super) fn load(
        &mut self,
        packed: &[u8],
        columns: u32,
        max_squares: u32,
        backend: Backend,
        board: &mut Board,
    ) -> Option<Result<(), Fault>> {
        let shape_of = |cells| Shape::new(cells, columns, max_squares);
        if *packed.last()? >= 0x80 {
            return None;
        }
        if packed.len() > max_squares as usize
            && let Err(fault @ Fault::TooManySquares { .. }) =
                shape_of(packed.iter().filter(|&&byte| byte < 0x80).count())
        {
            return Some(Err(fault));
        }
        if backend
            .load_small_grid(packed, |cells| shape_of(cells).ok(), &mut self.small, board)
            .is_some()
        {
            return Some(Ok(()));
        }
        let shape = shape_of(self.find_jumps(packed, backend)).ok()?;
        let jumps = board.load_plain(shape.squares());
        jumps.reserve(self.found.len());
        for &(cell, offset) in &self.found {
            let value = square_at(&packed[offset as usize..])?;
            let target = shape.check_cell(cell, value.into()).ok()??;
            jumps.add(shape.square_of(cell), target);
        }
        Some(Ok(()))
    }

    /// Returns the count of cells.
    #[inline(always)]
    fn find_jumps(&mut self, packed: &[u8], backend: Backend) -> usize {
        let (blocks, rest) = packed.as_chunks::<64>();
        let mut last_block = [PLAIN_BYTE; 64];
        last_block[..rest.len()].copy_from_slice(rest);

        // A local, so that its length can stay in a register.
        let mut found = std::mem::take(&mut self.found);
        found.clear();
        let (mut first_cell, mut carry) = (0, 0);
        for index in 0..=blocks.len() {
            let classes = backend.classify(blocks.get(index).unwrap_or(&last_block));
            let mut starts = classes.not_plain & !(classes.continued << 1 | carry);
            let total = found.len() + starts.count_ones() as usize;
            // Two at a time, there or not, and the excess dropped afterwards: whether a block
            // of a sparse grid has none, one or two is a branch that cannot be predicted.
            loop {
                let mut next = || {
                    let offset = starts.trailing_zeros();
                    let skipped =
                        (classes.continued & !starts & starts.wrapping_sub(1)).count_ones();
                    starts &= starts.wrapping_sub(1);
                    (first_cell + offset - skipped, 64 * index as u32 + offset)
                };
                found.extend_from_slice(&[next(), next()]);
                if starts == 0 {
                    break;
                }
            }
            found.truncate(total);
            first_cell += classes.continued.count_zeros();
            carry = classes.continued >> 63;
        }
        self.found = found;
        first_cell as usize - (64 - rest.len())
    }
}

/// The `sint32` that `bytes` start with, if it is not negative and takes at most four of them.
#[inline(always)]
fn square_at(bytes: &[u8]) -> Option<u32> {
    let word = match bytes.first_chunk() {
        Some(word) => u32::from_le_bytes(*word),
        None => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)),
    };
    let ends = !word & 0x8080_8080;
    let word = word & (ends ^ ends.wrapping_sub(1));
    let zigzag = word & 0x7f | word >> 1 & 0x3f80 | word >> 2 & 0x1f_c000 | word >> 3 & 0xfe0_0000;
    (ends != 0 && zigzag & 1 == 0).then_some(zigzag >> 1)
}

//! Finds a grid's jumps in its packed cells, skipping plain cells 64 bytes at a time.
//!
//! A packed cell is a varint: seven bits to a byte, with the top bit set on all but the last. Its
//! lowest bit is the sign. A plain cell is the single byte `0x01`. A jump therefore starts at each
//! other byte that does not continue a varint, and its cell is its offset less the continuing bytes
//! before it.

use crate::game::{PLAIN_BYTE, Shape};
use crate::search::{Declined, require};
use crate::vector::{Backend, Picker};

/// A grid with too many jumps to list is read in pieces of about this size.
const PIECE_BYTES: usize = 32 << 10;

/// The most jumps that are listed at once. It keeps a long grid's list smaller than the grid.
#[inline(always)]
pub(super) fn most_listed(packed: &[u8]) -> usize {
    (packed.len() / 8).max(PIECE_BYTES)
}

/// Cuts packed cells between one cell and the next.
#[inline(always)]
pub(super) fn pieces(mut packed: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = (PIECE_BYTES..packed.len()).find(|&end| packed[end - 1] < 0x80);
        packed.split_off(..end.unwrap_or(packed.len())).filter(|piece| !piece.is_empty())
    })
}

/// Packed cells that have been looked through.
pub(super) struct PackedCells<'a> {
    packed: &'a [u8],
    jump_offsets: &'a [u32],
    pub(super) count: usize,
    /// Whether every jump is listed.
    pub(super) is_complete: bool,
}

impl<'a> PackedCells<'a> {
    /// Counts the cells, and lists their jumps unless there are more than `most_jumps`.
    /// `STEP` is as in [`Picker::pick`].
    #[inline(always)]
    pub(super) fn find<const STEP: usize>(
        packed: &'a [u8],
        most_jumps: usize,
        picker: &'a mut Picker,
        backend: Backend,
    ) -> Result<Self, Declined> {
        require(matches!(packed.last(), Some(..0x80)))?;
        let (mut count, mut carry) = (packed.len(), 0);
        let jump_offsets = picker.pick::<STEP>(
            packed,
            most_jumps,
            #[inline(always)]
            |block, skip| {
                let continued = backend.top_bits(block) >> skip;
                let not_plain = backend.differing(block, PLAIN_BYTE) >> skip;
                count -= continued.count_ones() as usize;
                not_plain & !(continued << 1 | std::mem::replace(&mut carry, continued >> 63))
            },
        );
        Ok(Self { packed, jump_offsets, count, is_complete: jump_offsets.len() <= most_jumps })
    }

    /// Passes on each jump's cell and target. It declines a cell that is bad, or
    /// longer than `MAX_BYTES`, which is 2 or 4.
    #[inline(always)]
    pub(super) fn each_jump<const MAX_BYTES: usize>(
        &self,
        shape: Shape,
        mut jump: impl FnMut(u32, u32),
    ) -> Result<(), Declined> {
        let mut continuing = 0;
        for &offset in self.jump_offsets {
            let bytes = &self.packed[offset as usize..];
            let (encoded, extra) =
                if MAX_BYTES == 2 { short_varint(bytes) } else { long_varint(bytes) };
            // Rotating the sign to the top makes every negative value too large.
            let target = encoded.rotate_right(1);
            require(shape.has_square(target.into()))?;
            jump(offset - continuing, target);
            continuing += extra;
        }
        Ok(())
    }
}

/// The value and the count of continuing bytes. A longer varint gives at least 2¹⁴. Reading small
/// grids with [`long_varint`] would make them a seventh slower.
#[inline(always)]
fn short_varint(bytes: &[u8]) -> (u32, u32) {
    let [low, high] = bytes.first_chunk().map_or([bytes[0], 0], |&pair| pair).map(u32::from);
    let long = (low + (high << 7)).wrapping_sub(0x80);
    (std::hint::select_unpredictable(low < 0x80, low, long), low >> 7)
}

/// The same for up to four bytes. A longer varint gives 0.
#[inline(always)]
fn long_varint(bytes: &[u8]) -> (u32, u32) {
    let word = match bytes.first_chunk() {
        Some(word) => u32::from_le_bytes(*word),
        None => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)),
    };
    let ends = !word & 0x8080_8080;
    let word = if ends == 0 { 0 } else { word & (ends ^ (ends - 1)) };
    let value = word & 0x7f | word >> 1 & 0x3f80 | word >> 2 & 0x1f_c000 | word >> 3 & 0xfe0_0000;
    (value, ends.trailing_zeros() / 8)
}

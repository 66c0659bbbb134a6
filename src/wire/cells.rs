//! Finds a grid's jumps in its packed cells, skipping plain cells 64 bytes at a time.
//!
//! A plain cell is the single byte `0x01`. A jump therefore starts at each other byte that does
//! not continue a varint, and its cell is its offset less the continuing bytes before it.

use crate::game::{Board, Fault, Shape};
use crate::vector::{Backend, GridScratch, PLAIN_BYTE};

/// Declines with `None` unless every cell is good. A grid past the limit is refused here,
/// because prost would allocate for it.
#[inline]
pub(super) fn load(
    packed: &[u8],
    columns: u32,
    max_squares: u32,
    backend: Backend,
    scratch: &mut GridScratch,
    board: &mut Board,
) -> Option<Result<(), Fault>> {
    let shape_of = |cells| Shape::new(cells, columns, max_squares);
    if backend.load_small_grid(packed, |cells| shape_of(cells).ok(), scratch, board).is_some() {
        return Some(Ok(()));
    }
    if *packed.last()? >= 0x80 {
        return None;
    }
    backend.specialize(
        #[inline(always)]
        |backend| match shape_of(count_cells(packed)) {
            Ok(shape) => load_jumps(packed, shape, backend, board).map(Ok),
            Err(fault @ Fault::TooManySquares { .. }) => Some(Err(fault)),
            Err(_) => None,
        },
    )
}

#[inline(always)]
fn count_cells(packed: &[u8]) -> usize {
    // Sums that fit a byte let the compiler use a whole vector of counters.
    let (blocks, rest) = packed.as_chunks::<128>();
    let continued = |bytes: &[u8]| usize::from(bytes.iter().map(|byte| byte >> 7).sum::<u8>());
    packed.len() - blocks.iter().map(|block| continued(block)).sum::<usize>() - continued(rest)
}

#[inline(always)]
fn load_jumps(packed: &[u8], shape: Shape, backend: Backend, board: &mut Board) -> Option<()> {
    board.load_plain(shape.squares());
    let (blocks, rest) = packed.as_chunks::<64>();
    let mut last_block = [PLAIN_BYTE; 64];
    last_block[..rest.len()].copy_from_slice(rest);

    let (mut first_cell, mut carry) = (0, 0);
    for index in 0..=blocks.len() {
        let classes = backend.classify(blocks.get(index).unwrap_or(&last_block));
        let mut starts = classes.not_plain & !(classes.continued << 1 | carry);
        while starts != 0 {
            let offset = starts.trailing_zeros();
            let skipped = (classes.continued & ((1 << offset) - 1)).count_ones();
            let target = square_at(&packed[64 * index + offset as usize..])?;
            if !board.has_square(target) {
                return None;
            }
            board.set_jump(shape.square_of(first_cell + offset - skipped), target);
            starts &= starts - 1;
        }
        first_cell += classes.continued.count_zeros();
        carry = classes.continued >> 63;
    }
    Some(())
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

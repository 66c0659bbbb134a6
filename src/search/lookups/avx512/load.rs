//! Loads a small board into planes, with no branch on where its jumps are.
//!
//! The first byte of a cell's varint holds its value modulo 64, and the second the quotient: just
//! the byte and the bit that a plane wants. So a grid needs only to be split into those two, and
//! permuted from reading order into the order of its squares.

use std::arch::x86_64::*;

use super::sets::{leading_into, plain_plane};
use crate::game::{PLAIN_BYTE, Shape};
use crate::search::lookups::small::{MAX_SQUARES, PLANES, Small};
use crate::search::outcome::{Declined, require};
use crate::vector::avx512::{load, load_some, splat, store};

/// A permutation reaches 128 cells, which must hold every row that a plane touches.
const MAX_COLUMNS: usize = 32;
/// How far before a grid's end the first plane's 128 cells begin. Each next plane's are 64 earlier.
const WINDOW: usize = 64 + MAX_COLUMNS;
/// Spare bytes before the first cell, where the last plane's window may begin.
const FRONT: usize = 128;

/// For each width of grid and each square, its cell's place in its plane's window.
static CELL_PLACES: [[u8; 64 * PLANES]; MAX_COLUMNS + 1] = {
    let (mut places, mut index) = ([[0; _]; _], 0);
    while index < MAX_COLUMNS * MAX_SQUARES {
        let (columns, square) = (index / MAX_SQUARES + 1, index % MAX_SQUARES + 1);
        // A cell's distance from the grid's end does not depend on the count of rows.
        let tall = Shape { rows: MAX_SQUARES as u32, columns: columns as u32 };
        let before_end = MAX_SQUARES * columns - tall.cell_of(square as u32) as usize;
        places[columns][square] = (square / 64 * 64 + WINDOW - before_end) as u8;
        index += 1;
    }
    places
};

/// The first two bytes of each cell's varint, in reading order. A missing second byte is 0.
#[repr(align(64))]
pub(super) struct Cells {
    firsts: [u8; FRONT + 64 * PLANES + 64],
    seconds: [u8; FRONT + 64 * PLANES + 64],
}

impl Cells {
    pub(super) const EMPTY: Self = Self { firsts: [0; _], seconds: [0; _] };

    /// Returns the count of cells. A longer varint has a second byte too large for any plane.
    #[inline]
    #[target_feature(enable = "avx512vbmi2,bmi2,popcnt")]
    pub(super) fn unpack(&mut self, packed: &[u8]) -> Result<usize, Declined> {
        require(matches!(packed.last(), Some(..0x80)))?;
        let (mut count, mut carry, mut at) = (0, 0, 0);
        while at < packed.len() {
            let bytes = load_some(&packed[at..], u64::MAX);
            let continued = _mm512_movepi8_mask(bytes);
            let following = load_some(&packed[at + 1..], continued);
            let firsts = _bzhi_u64(!(continued << 1 | carry), (packed.len() - at).min(64) as u32);
            store(&mut self.firsts[FRONT + count..], _mm512_maskz_compress_epi8(firsts, bytes));
            store(
                &mut self.seconds[FRONT + count..],
                _mm512_maskz_compress_epi8(firsts, following),
            );
            (count, carry, at) = (count + firsts.count_ones() as usize, continued >> 63, at + 64);
            require(count <= MAX_SQUARES)?;
        }
        Ok(count)
    }

    /// The same for cells that are integers already.
    #[inline]
    #[target_feature(enable = "avx512bw")]
    pub(super) fn narrow<T: Copy>(&mut self, cells: &[T], value: impl Fn(T) -> i64) {
        let mut split = |first: usize, cells: &[T]| {
            let halves =
                self.firsts[FRONT + first..].iter_mut().zip(&mut self.seconds[FRONT + first..]);
            for ((first, second), &cell) in halves.zip(cells) {
                // Whatever is out of range stays so.
                let value = value(cell).clamp(-2, MAX_SQUARES as i64 + 1) as i16;
                (*first, *second) = ((value << 1 ^ value >> 15) as u8, (value >> 6) as u8);
            }
        };
        let Some(last) = cells.len().min(MAX_SQUARES).checked_sub(64) else {
            return split(0, cells);
        };
        // The last vector overlaps the one before, which is quicker than finishing cell by cell.
        for first in (0..last + 64).step_by(64).map(|first| first.min(last)) {
            split(first, &cells[first..][..64]);
        }
    }

    /// Fills the planes, or declines if any cell is neither plain nor a square.
    #[inline]
    #[target_feature(enable = "avx512vbmi,bmi2")]
    pub(super) fn arrange(&self, shape: Shape, small: &mut Small) -> Result<(), Declined> {
        let squares = shape.squares() as usize;
        let cell_places = CELL_PLACES.get(shape.columns as usize).ok_or(Declined)?;
        let end = FRONT + squares.min(MAX_SQUARES);
        let (on_board, mut bad) = (squares_up_to(squares), 0);
        let powers = _mm512_set1_epi64(0x8040_2010_0804_0201_u64 as i64);
        for (index, plane) in small.planes().iter_mut().enumerate() {
            let (places, window) = (load(&cell_places[64 * index..]), end - WINDOW - 64 * index);
            let in_order = |bytes: &[u8]| {
                _mm512_permutex2var_epi8(
                    load(&bytes[window..]),
                    places,
                    load(&bytes[window + 64..]),
                )
            };
            let (firsts, seconds) = (in_order(&self.firsts), in_order(&self.seconds));
            let own_bit = splat(1 << index);
            let present = _mm512_test_epi8_mask(on_board, own_bit);
            let jumping = _mm512_mask_cmpneq_epi8_mask(present, firsts, splat(PLAIN_BYTE));

            let own_bytes = load(&plain_plane(index).bytes);
            let bytes = _mm512_mask_mov_epi8(own_bytes, jumping, _mm512_srli_epi16::<1>(firsts));
            // Past the last plane this sets the top bit, for which the shuffle gives no bit at all.
            let exponents = _mm512_adds_epu8(seconds, splat(0x80 - PLANES as u8));
            let bits = _mm512_mask_shuffle_epi8(own_bit, jumping, powers, exponents);
            let negative = _mm512_test_epi8_mask(firsts, splat(1));
            bad |= jumping & (negative | !leading_into(on_board, bytes, bits));
            store(&mut plane.bytes, bytes);
            store(&mut plane.bits, bits);
        }
        require(bad == 0)
    }
}

/// Declines an end that is off the board, or a source that has come before.
#[inline(always)]
pub(super) fn track(
    squares: u32,
    jumps: impl Iterator<Item = (i64, i64)>,
    small: &mut Small,
) -> Result<(), Declined> {
    let (planes, on_board) = (small.planes(), 1..=i64::from(squares));
    for (index, plane) in planes.iter_mut().enumerate() {
        *plane = plain_plane(index);
    }
    let mut is_source = [false; 64 * PLANES];
    for (source, target) in jumps {
        require(on_board.contains(&source) && on_board.contains(&target))?;
        require(!std::mem::replace(&mut is_source[source as usize], true))?;
        let (plane, byte) = (&mut planes[source as usize / 64], source as usize % 64);
        (plane.bytes[byte], plane.bits[byte]) = (target as u8, 1 << (target / 64));
    }
    Ok(())
}

/// The set from square 1 to `last`.
#[inline]
#[target_feature(enable = "avx512bw,bmi2")]
fn squares_up_to(last: usize) -> __m512i {
    let (last_plane, in_last) = (1 << (last / 64), _bzhi_u64(u64::MAX, last as u32 % 64 + 1));
    let whole_planes = splat(last_plane - 1);
    let from_zero = _mm512_mask_add_epi8(whole_planes, in_last, whole_planes, splat(last_plane));
    _mm512_andnot_si512(_mm512_maskz_set1_epi8(1, 1), from_zero)
}

/// The table needs no AVX-512, so this runs on every x86-64 processor.
#[test]
fn each_squares_cell_is_found_in_its_planes_window() {
    for (rows, columns) in [(511, 1), (10, 10), (7, 13), (22, 22), (15, 32)] {
        let shape = Shape { rows, columns };
        for cell in 0..shape.squares() {
            let square = shape.square_of(cell) as usize;
            let window = FRONT + shape.squares() as usize - WINDOW - 64 * (square / 64);
            let place = usize::from(CELL_PLACES[columns as usize][square]);
            assert!(place < 128 && window + place == FRONT + cell as usize, "{shape:?} {square}");
        }
    }
}

//! Loads a small packed grid with no branch that depends on where its jumps are.
//!
//! Every valid cell of a small grid is a varint of one or two bytes, so it fits a 16-bit lane.
//! Three passes: unpack the varints to lanes, lay the rows out in the order of the squares,
//! then check the values and write the board's tables.

use std::arch::x86_64::*;

use super::{load, load_half, store, store_half};
use crate::game::{Board, Shape};
use crate::vector::PLAIN_BYTE;

const MAX_BYTES: usize = 4096;
/// Lanes before the first cell, which the load of a reversed row may reach back into.
const FRONT: usize = 16;
const LANES: usize = FRONT + MAX_BYTES + 32;

/// Cells as their zigzag-encoded values.
pub(crate) struct GridScratch {
    by_cell: [u16; LANES],
    by_square: [u16; LANES],
}

impl Default for GridScratch {
    fn default() -> Self {
        Self { by_cell: [0; LANES], by_square: [0; LANES] }
    }
}

/// The last byte must end a varint.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn load_small(
    packed: &[u8],
    shape_of: impl FnOnce(usize) -> Option<Shape>,
    scratch: &mut GridScratch,
    board: &mut Board,
) -> Option<()> {
    if !(17..=MAX_BYTES).contains(&packed.len()) {
        return None;
    }
    let shape = shape_of(unpack(packed, &mut scratch.by_cell)?)?;
    order_by_square(shape, scratch);
    let squares = shape.squares() as usize;
    let (sources, targets) = board.load_plain(shape.squares()).tables_mut(squares);
    fill_tables(&scratch.by_square, squares, sources, targets)
}

/// Returns the count of cells, or `None` if a varint is longer than two bytes.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn unpack(packed: &[u8], cells: &mut [u16; LANES]) -> Option<usize> {
    let mut end = FRONT;
    let mut too_long = _mm_setzero_si128();
    // Each lane takes the value of a varint that ends at its byte; other lanes are dropped.
    let mut step = |previous: __m128i, current: __m128i, unseen: u16| {
        too_long = _mm_or_si128(too_long, _mm_and_si128(previous, current));
        let (first, last) = (_mm256_cvtepi8_epi16(previous), _mm256_cvtepu8_epi16(current));
        let low_bits = _mm256_and_si256(first, _mm256_set1_epi16(0x7f));
        let joined = _mm256_or_si256(low_bits, _mm256_slli_epi16::<7>(last));
        let values = _mm256_blendv_epi8(last, joined, first);
        let ends = !(_mm_movemask_epi8(current) as u16) & unseen;
        let (out, [low, high]) = (&mut cells[end..end + 16], pack_halves(values, ends));
        store_half(out, low);
        store_half(&mut out[(ends as u8).count_ones() as usize..], high);
        end += ends.count_ones() as usize;
    };

    let head = load_half(packed);
    step(_mm_slli_si128::<1>(head), head, !0);
    let mut rest = &packed[15..];
    while rest.len() > 17 {
        step(load_half(rest), load_half(&rest[1..]), !0);
        rest = &rest[16..];
    }
    // The last step overlaps the one before, so that it reads nothing past the end.
    let tail = &packed[packed.len() - 17..];
    step(load_half(tail), load_half(&tail[1..]), !0 << (17 - rest.len()));

    (_mm_movemask_epi8(too_long) == 0).then_some(end - FRONT)
}

/// Each store may run past its row; the next row, or the plain padding, overwrites the excess.
#[inline]
#[target_feature(enable = "avx2")]
fn order_by_square(shape: Shape, GridScratch { by_cell, by_square }: &mut GridScratch) {
    let (squares, columns) = (shape.squares() as usize, shape.columns as usize);
    let reverse = _mm_setr_epi8(14, 15, 12, 13, 10, 11, 8, 9, 6, 7, 4, 5, 2, 3, 0, 1);
    let reverse = _mm256_broadcastsi128_si256(reverse);
    let mut done = 0;
    while done < squares {
        // A row that runs to the right starts where the reversed row above it ends.
        let turn = FRONT + squares - done - columns;
        let mut offset = 0;
        while offset < columns {
            store(&mut by_square[done + offset..][..16], load(&by_cell[turn + offset..][..16]));
            offset += 16;
        }
        done += columns;
        offset = 0;
        while offset < columns && done < squares {
            let lanes = _mm256_shuffle_epi8(load(&by_cell[turn - offset - 16..][..16]), reverse);
            store(
                &mut by_square[done + offset..][..16],
                _mm256_permute4x64_epi64::<0b01_00_11_10>(lanes),
            );
            offset += 16;
        }
        done += columns;
    }
    by_square[squares..squares + 32].fill(PLAIN_BYTE.into());
}

/// Returns `None` if any cell is neither plain nor a square.
#[inline]
#[target_feature(enable = "avx2,popcnt")]
fn fill_tables(
    by_square: &[u16],
    squares: usize,
    sources: &mut [u32],
    targets: &mut [u32],
) -> Option<()> {
    let (mut highest, mut count) = (_mm256_setzero_si256(), 0);
    let blocks = by_square[..squares.next_multiple_of(32)].as_chunks::<32>().0;
    for (block, word) in blocks.iter().zip(sources) {
        let (low, high) = (load(block), load(&block[16..]));
        let plain = _mm256_set1_epi16(PLAIN_BYTE.into());
        let (low_plain, high_plain) =
            (_mm256_cmpeq_epi16(low, plain), _mm256_cmpeq_epi16(high, plain));
        let all_plain =
            _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi16(low_plain, high_plain));
        let jumps = !(_mm256_movemask_epi8(all_plain) as u32);
        *word = jumps;
        for (values, plain, jumps) in
            [(low, low_plain, jumps as u16), (high, high_plain, (jumps >> 16) as u16)]
        {
            // Square s is encoded as 2s. Rotating the sign bit to the top makes every negative
            // value huge, as the subtraction does to zero.
            let target =
                _mm256_or_si256(_mm256_srli_epi16::<1>(values), _mm256_slli_epi16::<15>(values));
            let index = _mm256_sub_epi16(target, _mm256_set1_epi16(1));
            highest = _mm256_max_epu16(highest, _mm256_andnot_si256(plain, index));
            let (out, [first, second]) =
                (&mut targets[count..count + 16], pack_halves(target, jumps));
            store(out, _mm256_cvtepu16_epi32(first));
            store(&mut out[(jumps as u8).count_ones() as usize..], _mm256_cvtepu16_epi32(second));
            count += jumps.count_ones() as usize;
        }
    }
    let excess = _mm256_subs_epu16(highest, _mm256_set1_epi16(squares as i16 - 1));
    (_mm256_testz_si256(excess, excess) == 1).then_some(())
}

/// For each choice among eight 16-bit lanes, the byte shuffle that packs them to the front.
static PACK_LANES: [[u8; 16]; 256] = {
    let mut shuffles = [[0x80; 16]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        let (choice, lane) = (index / 8, index % 8);
        if choice >> lane & 1 != 0 {
            let place = (choice & ((1 << lane) - 1usize)).count_ones() as usize;
            shuffles[choice][2 * place] = 2 * lane as u8;
            shuffles[choice][2 * place + 1] = 2 * lane as u8 + 1;
        }
        index += 1;
    }
    shuffles
};

/// Each half of `lanes`, with its `chosen` lanes moved to the front.
#[inline]
#[target_feature(enable = "avx2")]
fn pack_halves(lanes: __m256i, chosen: u16) -> [__m128i; 2] {
    let shuffle = |choice: u8| load_half(&PACK_LANES[usize::from(choice)]);
    let packed = _mm256_shuffle_epi8(
        lanes,
        _mm256_set_m128i(shuffle((chosen >> 8) as u8), shuffle(chosen as u8)),
    );
    [_mm256_castsi256_si128(packed), _mm256_extracti128_si256::<1>(packed)]
}

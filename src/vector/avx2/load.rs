//! Loads a small grid with no branch that depends on where its jumps are.
//!
//! Every valid cell of a small grid is a varint of one or two bytes, so it fits a 16-bit lane.
//! Four passes: unpack the varints to lanes, lay the rows out in the order of the squares, keep
//! the lanes that are not plain, and check and decode those.

use std::arch::x86_64::*;

use super::{load, load_half, store, store_half};
use crate::game::{Board, Shape};

/// A plain cell, -1, in zigzag encoding.
const PLAIN_LANE: u16 = 1;
const MAX_BYTES: usize = 4000;
/// Lanes before the first cell, which the load of a reversed row may reach back into.
const FRONT: usize = 16;
/// Every index is below this. Saying so with a remainder spares the loops their bounds checks.
const INDICES: usize = 4096;

type Lanes = [u16; INDICES + 32];

/// Cells as their zigzag-encoded values.
pub(crate) struct GridScratch {
    by_cell: Lanes,
    by_square: Lanes,
}

impl Default for GridScratch {
    fn default() -> Self {
        Self { by_cell: [0; _], by_square: [0; _] }
    }
}

#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn load_small(
    packed: &[u8],
    shape_of: impl FnOnce(usize) -> Option<Shape>,
    scratch: &mut GridScratch,
    board: &mut Board,
) -> Option<()> {
    if !(17..=MAX_BYTES).contains(&packed.len()) || packed[packed.len() - 1] >= 0x80 {
        return None;
    }
    let shape = shape_of(unpack(packed, &mut scratch.by_cell)?)?;
    load_lanes(shape, scratch, board)
}

/// The same for cells that are integers already.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn load_cells<T: Copy>(
    cells: &[T],
    value: impl Fn(T) -> i64,
    shape: Shape,
    scratch: &mut GridScratch,
    board: &mut Board,
) -> Option<()> {
    for (lane, &cell) in
        scratch.by_cell[FRONT..FRONT + MAX_BYTES].get_mut(..cells.len())?.iter_mut().zip(cells)
    {
        // Whatever is out of range stays so.
        let value = value(cell).clamp(-2, INDICES as i64) as i16;
        *lane = (value << 1 ^ value >> 15) as u16;
    }
    load_lanes(shape, scratch, board)
}

#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn load_lanes(shape: Shape, scratch: &mut GridScratch, board: &mut Board) -> Option<()> {
    order_by_square(shape, scratch);
    let squares = shape.squares() as usize;
    let (sources, targets) = board.load_plain(shape.squares()).tables_mut(squares);
    let jumps = keep_jumps(&scratch.by_square, squares, sources, &mut scratch.by_cell);
    decode_targets(&mut scratch.by_cell, jumps, squares, targets)
}

/// Returns the count of cells, or `None` if a varint is longer than two bytes.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn unpack(packed: &[u8], cells: &mut Lanes) -> Option<usize> {
    let mut end = FRONT;
    let mut too_long = _mm_setzero_si128();
    // Each lane takes the value of a varint that ends at its byte; other lanes are dropped.
    let mut step = |previous: __m128i, current: __m128i, unseen: u16| {
        too_long = _mm_or_si128(too_long, _mm_and_si128(previous, current));
        let (first, last) = (_mm256_cvtepi8_epi16(previous), _mm256_cvtepu8_epi16(current));
        let low_bits = _mm256_and_si256(first, _mm256_set1_epi16(0x7f));
        let joined = _mm256_or_si256(low_bits, _mm256_slli_epi16::<7>(last));
        let values = _mm256_blendv_epi8(last, joined, first);
        let ends = !_mm_movemask_epi8(current) as u32;
        end += pack_lanes(values, ends & u32::from(unseen), &mut cells[end % INDICES..]);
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
    let (mut done, mut rightwards) = (0, true);
    while done < squares {
        let (mut from, mut to) = (FRONT + squares - done, done);
        done += columns;
        if rightwards {
            from -= columns;
            while to < done {
                store(&mut by_square[to % INDICES..], load(&by_cell[from % INDICES..]));
                (from, to) = (from + 16, to + 16);
            }
        } else {
            while to < done {
                from -= 16;
                let lanes = &by_cell[from % INDICES..];
                let swapped = _mm256_setr_m128i(load_half(&lanes[8..]), load_half(lanes));
                store(&mut by_square[to % INDICES..], _mm256_shuffle_epi8(swapped, reverse));
                to += 16;
            }
        }
        rightwards = !rightwards;
    }
    by_square[squares..squares + 32].fill(PLAIN_LANE);
}

/// Marks the cells that are not plain in `sources`, packs them into `kept`, and counts them.
#[inline]
#[target_feature(enable = "avx2,popcnt")]
fn keep_jumps(by_square: &Lanes, squares: usize, sources: &mut [u32], kept: &mut Lanes) -> usize {
    let plain = _mm256_set1_epi16(PLAIN_LANE as i16);
    let mut count = 0;
    for (block, word) in
        by_square.as_chunks::<32>().0.iter().zip(&mut sources[..squares.div_ceil(32)])
    {
        let (low, high) = (load(block), load(&block[16..]));
        let is_plain =
            _mm256_packs_epi16(_mm256_cmpeq_epi16(low, plain), _mm256_cmpeq_epi16(high, plain));
        *word = !_mm256_movemask_epi8(_mm256_permute4x64_epi64::<0b11_01_10_00>(is_plain)) as u32;
        count += pack_lanes(low, *word & 0xffff, &mut kept[count % INDICES..]);
        count += pack_lanes(high, *word >> 16, &mut kept[count % INDICES..]);
    }
    count
}

/// Returns `None` if any of the values is not a square.
#[inline]
#[target_feature(enable = "avx2")]
fn decode_targets(
    values: &mut Lanes,
    count: usize,
    squares: usize,
    targets: &mut [u32],
) -> Option<()> {
    // Square s is encoded as 2s, so this pads the last vector with a valid target.
    values[count..count + 16].fill(2);
    let mut highest = _mm256_setzero_si256();
    let blocks = targets[..count.next_multiple_of(16)].as_chunks_mut::<16>().0;
    for (values, targets) in values.as_chunks::<16>().0.iter().zip(blocks) {
        // Rotating the sign bit to the top makes every negative value huge, as the subtraction
        // does to zero.
        let values = load(values);
        let target =
            _mm256_or_si256(_mm256_srli_epi16::<1>(values), _mm256_slli_epi16::<15>(values));
        highest = _mm256_max_epu16(highest, _mm256_sub_epi16(target, _mm256_set1_epi16(1)));
        store(targets, _mm256_cvtepu16_epi32(_mm256_castsi256_si128(target)));
        store(&mut targets[8..], _mm256_cvtepu16_epi32(_mm256_extracti128_si256::<1>(target)));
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

/// Writes the `chosen` of 16 lanes to the front of `out`, and counts them.
#[inline]
#[target_feature(enable = "avx2,popcnt")]
fn pack_lanes(lanes: __m256i, chosen: u32, out: &mut [u16]) -> usize {
    let (low, high) = (chosen & 0xff, chosen >> 8 & 0xff);
    let shuffle = |choice: u32| load_half(&PACK_LANES[choice as usize]);
    let packed = _mm256_shuffle_epi8(lanes, _mm256_setr_m128i(shuffle(low), shuffle(high)));
    store_half(out, _mm256_castsi256_si128(packed));
    store_half(&mut out[low.count_ones() as usize..], _mm256_extracti128_si256::<1>(packed));
    chosen.count_ones() as usize
}

//! Loads a small board for the search in registers, with no branch on where its jumps are.
//!
//! Vector compares mark the cells that jump, and shuffles pick out their values, in reading order.
//! The rows are then taken from the bottom, and every other one is mirrored, both its marks and
//! its values. Last, the values are decoded and checked together.

use std::arch::x86_64::*;

use super::levels::{MAX_JUMPS, MAX_SQUARES, Small};
use super::tables::{BYTE_PICKS, LANE_PICKS, MAX_COLUMNS, Picks, mirrored};
use crate::game::{Board, PLAIN, PLAIN_BYTE, Rules, Shape};
use crate::search::outcome::{Declined, require};
use crate::vector::avx2::{load, load_half, store, store_half, top_bits};

/// Packed bytes taken at a time. The rest of a block of 64 is only looked at.
const STRIDE: usize = 56;
/// The values that a vector holds. A row must have fewer jumps.
const LANES: usize = 16;
/// Blank marks, and spare values, before the first cell's. An odd top row is paired with these.
const FRONT: usize = 64;
/// Every index is below this. Saying so with a remainder spares the loops their bounds checks.
const INDICES: usize = 128;

/// Ends of grids are padded with plain cells, so that every block is whole.
pub(super) struct Scratch {
    packed_end: [u8; 2 * 64],
    cells: [i16; MAX_SQUARES + 64],
    found: Found,
}

/// A grid's jumps in reading order.
struct Found {
    marks: [u8; INDICES + 8],
    values: [u16; FRONT + 2 * MAX_JUMPS + LANES],
    count: usize,
}

impl Scratch {
    pub(super) fn new() -> Self {
        let found = Found { marks: [0; _], values: [0; _], count: 0 };
        Self { packed_end: [PLAIN_BYTE; _], cells: [0; _], found }
    }
}

/// Every valid cell of a small grid is a varint of one byte or two.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn packed(
    packed: &[u8],
    shape_of: impl FnOnce(usize) -> Result<Shape, Declined>,
    Scratch { packed_end, found, .. }: &mut Scratch,
    small: &mut Small,
) -> Result<(), Declined> {
    require(matches!(packed.last(), Some(..0x80)) && packed.len() <= MAX_SQUARES + MAX_JUMPS)?;
    let end = &packed[packed.len().saturating_sub(64)..];
    packed_end[64 - end.len()..64].copy_from_slice(end);
    let (mut marks, mut jumps, mut carry, mut at) = (BitWriter::at(FRONT), 0, 0, 0);
    while at < packed.len() {
        let rest = &packed[at..];
        let block: &[u8; 64] = rest
            .first_chunk()
            .or_else(|| packed_end[64 - rest.len()..].first_chunk())
            .ok_or(Declined)?;
        let (low, high) = (load(block), load(&block[32..]));
        let plain = _mm256_set1_epi8(PLAIN_BYTE as i8);
        let are_plain = top_bits(_mm256_cmpeq_epi8(low, plain), _mm256_cmpeq_epi8(high, plain));
        let continuing = top_bits(low, high) << 1 | carry;
        let firsts = !continuing & ((1 << STRIDE) - 1);
        let jumping = firsts & !are_plain;
        jumps = found.pick::<STRIDE>(jumps, jumping, &BYTE_PICKS, |at| load_half(&block[at..]))?;
        marks.push(_pext_u64(jumping, firsts), firsts.count_ones() as usize, &mut found.marks);
        (carry, at) = (continuing >> STRIDE & 1, at + STRIDE);
    }
    found.count = jumps;
    found.arrange(shape_of(marks.length - FRONT - (at - packed.len()))?, small)?;
    check(small, |bytes| {
        // A longer varint, like a negative value, comes out too large.
        let is_long = _mm256_srai_epi16::<15>(_mm256_slli_epi16::<8>(bytes));
        let kept = _mm256_and_si256(is_long, _mm256_set1_epi16(0x3fc0));
        let high = _mm256_and_si256(_mm256_srli_epi16::<2>(bytes), kept);
        let low = _mm256_and_si256(_mm256_srli_epi16::<1>(bytes), _mm256_set1_epi16(0x3f));
        _mm256_or_si256(_mm256_or_si256(high, low), _mm256_slli_epi16::<15>(bytes))
    })
}

/// The same for cells that are integers already, which `copy` fills in.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn cells(
    copy: impl FnOnce(&mut [i16]),
    shape: Shape,
    Scratch { cells: padded, found, .. }: &mut Scratch,
    small: &mut Small,
) -> Result<(), Declined> {
    let squares = shape.squares() as usize;
    copy(padded[..MAX_SQUARES].get_mut(..squares).ok_or(Declined)?);
    padded[squares..][..64].fill(PLAIN as i16);
    let (blocks, mut jumps) = (&padded.as_chunks::<64>().0[..squares.div_ceil(64)], 0);
    for (index, block) in blocks.iter().enumerate() {
        let are_plain = |at: usize| {
            let bytes = _mm256_packs_epi16(load(&block[at..]), load(&block[at + LANES..]));
            let in_order = _mm256_permute4x64_epi64::<0b11_01_10_00>(bytes);
            _mm256_cmpeq_epi8(in_order, _mm256_set1_epi8(PLAIN as i8))
        };
        let jumping = !top_bits(are_plain(0), are_plain(32));
        jumps = found.pick::<64>(jumps, jumping, &LANE_PICKS, |at| load_half(&block[at..]))?;
        found.marks.as_chunks_mut().0[FRONT / 64 + index] = jumping.to_le_bytes();
    }
    found.count = jumps;
    found.arrange(shape, small)?;
    check(small, |values| values)
}

/// A board that is loaded already has its jumps in order.
#[inline(always)]
pub(super) fn board(board: &Board, small: &mut Small) -> Result<(), Declined> {
    let jumps = board.jump_table();
    (small.squares, small.jumps) = (board.squares() as usize, jumps.count() as usize);
    require(small.squares <= MAX_SQUARES && small.jumps <= MAX_JUMPS)?;
    let words = &jumps.sources().words()[..MAX_SQUARES / 32];
    for (bytes, word) in small.sources.as_chunks_mut().0.iter_mut().zip(words) {
        *bytes = word.to_le_bytes();
    }
    for (lane, &target) in small.targets.iter_mut().zip(&jumps.targets()[..MAX_JUMPS]) {
        *lane = (target as u16).wrapping_sub(1);
    }
    // The board has shortened its chains already.
    small.set_rules(Rules { chain_jumps: false, ..board.rules() })
}

impl Found {
    /// Appends the values that `jumping` marks, among `N`, to the `jumps` before them. Returns the
    /// new count. `eight` gives the bytes of eight values, laid out as `picks` expects.
    #[inline]
    #[target_feature(enable = "avx2,bmi2,popcnt")]
    fn pick<const N: usize>(
        &mut self,
        jumps: usize,
        jumping: u64,
        picks: &Picks,
        eight: impl Fn(usize) -> __m128i,
    ) -> Result<usize, Declined> {
        let values = self.values[FRONT + jumps..].first_chunk_mut::<72>().ok_or(Declined)?;
        for at in (0..N).step_by(8) {
            let shuffle = load_half(&picks.0[(jumping >> at) as usize % 256]);
            let before = _bzhi_u64(jumping, at as u32).count_ones() as usize;
            store_half(&mut values[before..], _mm_shuffle_epi8(eight(at), shuffle));
        }
        Some(jumps + jumping.count_ones() as usize)
            .filter(|&jumps| jumps <= MAX_JUMPS)
            .ok_or(Declined)
    }

    /// Puts the jumps in the order of their squares, two rows at a time. Each store may run past
    /// its row, and the next overwrites the excess.
    #[inline]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn arrange(&self, shape: Shape, small: &mut Small) -> Result<(), Declined> {
        let (squares, columns) = (shape.squares() as usize, shape.columns as usize);
        require(squares <= MAX_SQUARES && columns <= MAX_COLUMNS)?;
        (small.squares, small.jumps) = (squares, self.count);
        small.sources[..MAX_SQUARES / 8].fill(0);
        let backwards = _mm_setr_epi8(14, 15, 12, 13, 10, 11, 8, 9, 6, 7, 4, 5, 2, 3, 0, 1);
        let backwards = _mm256_broadcastsi128_si256(backwards);
        let (mut sources, mut placed, mut counts) = (BitWriter::at(0), 0, 0);
        while sources.length < squares {
            let cell = FRONT + squares - sources.length - 2 * columns;
            let word = u64::from_le_bytes(
                *self.marks[cell / 8 % INDICES..].first_chunk().ok_or(Declined)?,
            );
            let row =
                |above: usize| _bzhi_u32((word >> (cell % 8) >> above) as u32, columns as u32);
            let (upper, lower) = (row(0), row(columns));
            let pair = u64::from(lower) | u64::from(mirrored(upper, columns)) << columns;
            sources.push(pair, 2 * columns, &mut small.sources);

            let (upper, lower) = (upper.count_ones() as usize, lower.count_ones() as usize);
            let values = &self.values[(FRONT + self.count - placed - lower - LANES) % INDICES..];
            let swapped = _mm256_setr_m128i(load_half(&values[8..]), load_half(values));
            let targets = &mut small.targets[placed % INDICES..];
            store(targets, load(&values[LANES..]));
            store(&mut targets[lower..], _mm256_shuffle_epi8(swapped, backwards));
            (placed, counts) = (placed + lower + upper, counts | lower | upper);
        }
        require(counts < LANES)
    }
}

/// Turns the values into the bits of their squares, or declines if any is not a square.
#[inline]
#[target_feature(enable = "avx2")]
fn check(small: &mut Small, decode: impl Fn(__m256i) -> __m256i) -> Result<(), Declined> {
    let mut lanes = _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    let (jumps, mut highest) = (_mm256_set1_epi16(small.jumps as i16), _mm256_setzero_si256());
    let vectors = if small.jumps <= 2 * LANES { 2 } else { MAX_JUMPS / LANES };
    for values in &mut small.targets.as_chunks_mut::<LANES>().0[..vectors] {
        let bits = _mm256_sub_epi16(decode(load(values)), _mm256_set1_epi16(1));
        highest =
            _mm256_max_epu16(highest, _mm256_and_si256(bits, _mm256_cmpgt_epi16(jumps, lanes)));
        lanes = _mm256_add_epi16(lanes, _mm256_set1_epi16(LANES as i16));
        store(values, bits);
    }
    let excess = _mm256_subs_epu16(highest, _mm256_set1_epi16(small.squares as i16 - 1));
    require(_mm256_testz_si256(excess, excess) == 1)
}

/// Appends up to 56 bits at a time, without reading back what it wrote.
struct BitWriter {
    length: usize,
    last_byte: u64,
}

impl BitWriter {
    fn at(length: usize) -> Self {
        Self { length, last_byte: 0 }
    }

    #[inline(always)]
    fn push(&mut self, bits: u64, count: usize, bytes: &mut [u8; INDICES + 8]) {
        let word = self.last_byte | bits << (self.length % 8);
        bytes[self.length / 8 % INDICES..][..8].copy_from_slice(&word.to_le_bytes());
        self.last_byte = word >> ((self.length % 8 + count) / 8 * 8);
        self.length += count;
    }
}

//! Breadth-first search of a small board, a whole level at a time and with no branch inside one.
//!
//! It runs backwards. `winning` is the set of squares from which some number of moves wins; one
//! more move wins from the six squares behind any square that lands a piece in that set.
//! Going forwards, each jump would set a bit at its target, one by one. Going backwards, each
//! only reads the bit at its target, and a byte shuffle reads 32 at once.

use std::arch::x86_64::*;
use std::array::from_fn;

use super::{load, pack_lanes, top_bits};
use crate::game::{Board, Overshoot};

/// The jumps' bits travel in one word.
const MAX_JUMPS: usize = 64;

/// Declines boards with other dice, bouncing, over 512 squares or over 64 jumps.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn fewest_moves(board: &Board) -> Option<Option<u32>> {
    match board.squares() {
        _ if board.rules().die_sides != 6 || board.rules().overshoot == Overshoot::Bounce => None,
        ..=256 => search::<1>(board),
        257..=512 => search::<2>(board),
        _ => None,
    }
}

/// Sets of squares are `N` vectors of 256 bits, laid out as in the board's bitmap.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn search<const N: usize>(board: &Board) -> Option<Option<u32>> {
    let words = &board.sources().words()[..8 * N];
    // For each 64 squares: where jumps start, and how many start on earlier squares.
    let mut jumps = 0;
    let places: [[(u64, u32); 4]; N] = from_fn(|vector| {
        from_fn(|lane| {
            let pair = &words[8 * vector + 2 * lane..];
            let (sources, earlier) = (u64::from(pair[0]) | u64::from(pair[1]) << 32, jumps);
            jumps += sources.count_ones();
            (sources, earlier)
        })
    });
    if jumps as usize > MAX_JUMPS {
        return None;
    }
    let targets = packed_targets(board);
    let probes = [Probe::<N>::new(&targets), Probe::new(&targets[32..])];
    let sources: [__m256i; N] = from_fn(|vector| load(&words[8 * vector..]));

    let first_move = _mm256_setr_epi64x(0b11_1111 << board.start(), 0, 0, 0);
    let mut winning: [__m256i; N] =
        from_fn(|vector| single_bit(board.squares() as i32 - 1 - 256 * vector as i32));
    let mut moves = 0;
    loop {
        moves += 1;
        let swapped = winning.map(|set| _mm256_permute2x128_si256::<1>(set, set));
        let good_jumps =
            !top_bits(probes[0].misses(winning, swapped), probes[1].misses(winning, swapped));
        let landings: [__m256i; N] = from_fn(|vector| {
            let [a, b, c, d] = places[vector].map(|(sources, earlier)| {
                _pdep_u64(good_jumps.wrapping_shr(earlier), sources) as i64
            });
            let plain = _mm256_andnot_si256(sources[vector], winning[vector]);
            _mm256_or_si256(plain, _mm256_setr_epi64x(a, b, c, d))
        });
        if _mm256_testz_si256(landings[0], first_move) == 0 {
            return Some(Some(moves));
        }
        let mut gained = _mm256_setzero_si256();
        for vector in 0..N {
            let next = landings.get(vector + 1).copied().unwrap_or(_mm256_setzero_si256());
            let behind = six_behind(landings[vector], next);
            gained = _mm256_or_si256(gained, _mm256_andnot_si256(winning[vector], behind));
            winning[vector] = _mm256_or_si256(winning[vector], behind);
        }
        if _mm256_testz_si256(gained, gained) == 1 {
            return Some(None);
        }
    }
}

/// The jumps' targets, by ascending source.
#[inline]
#[target_feature(enable = "avx2,popcnt")]
fn packed_targets(board: &Board) -> [u16; MAX_JUMPS + 16] {
    let mut packed = [0; MAX_JUMPS + 16];
    let mut count = 0;
    let blocks =
        board.targets()[..(board.squares() as usize).next_multiple_of(32)].as_chunks::<32>().0;
    for (targets, &sources) in blocks.iter().zip(board.sources().words()) {
        for half in [0, 16] {
            let lanes = _mm256_packus_epi32(load(&targets[half..]), load(&targets[half + 8..]));
            let lanes = _mm256_permute4x64_epi64::<0b11_01_10_00>(lanes);
            count += pack_lanes(lanes, (sources >> half) as u16, &mut packed[count..count + 16]);
        }
    }
    packed
}

/// Looks up the targets of 32 jumps in a set of squares.
struct Probe<const N: usize> {
    /// A shuffle stays within its 16-byte half, so each vector of the set is probed twice: as
    /// it is, and with its halves swapped. Lanes that look elsewhere have the top bit set.
    bytes: [[__m256i; 2]; N],
    bit: __m256i,
}

impl<const N: usize> Probe<N> {
    #[inline]
    #[target_feature(enable = "avx2")]
    fn new(targets: &[u16]) -> Self {
        let index = |targets| _mm256_sub_epi16(load(targets), _mm256_set1_epi16(1));
        let indices = [index(targets), index(&targets[16..])];
        let narrow = |[low, high]: [__m256i; 2]| {
            _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi16(low, high))
        };
        let byte = narrow(indices.map(|index| _mm256_srli_epi16::<3>(index)));
        let bit = narrow(indices.map(|index| _mm256_and_si256(index, _mm256_set1_epi16(7))));
        let within = |low_half: usize, high_half: usize| {
            let first =
                _mm256_setr_m128i(_mm_set1_epi8(low_half as i8), _mm_set1_epi8(high_half as i8));
            _mm256_adds_epu8(_mm256_sub_epi8(byte, first), _mm256_set1_epi8(0x70))
        };
        Self {
            bytes: from_fn(|vector| {
                let (low, high) = (32 * vector, 32 * vector + 16);
                [within(low, high), within(high, low)]
            }),
            bit: _mm256_shuffle_epi8(_mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64), bit),
        }
    }

    /// All ones in the lanes whose target is not in the set.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn misses(&self, set: [__m256i; N], swapped: [__m256i; N]) -> __m256i {
        let mut found = _mm256_setzero_si256();
        for (vector, [straight, crossed]) in self.bytes.into_iter().enumerate() {
            found = _mm256_or_si256(found, _mm256_shuffle_epi8(set[vector], straight));
            found = _mm256_or_si256(found, _mm256_shuffle_epi8(swapped[vector], crossed));
        }
        _mm256_cmpeq_epi8(_mm256_and_si256(found, self.bit), _mm256_setzero_si256())
    }
}

/// Empty if `index` is outside the vector, since a shift by too much gives zero.
#[inline]
#[target_feature(enable = "avx2")]
fn single_bit(index: i32) -> __m256i {
    let lanes = _mm256_setr_epi32(0, 32, 64, 96, 128, 160, 192, 224);
    _mm256_sllv_epi32(_mm256_set1_epi32(1), _mm256_sub_epi32(_mm256_set1_epi32(index), lanes))
}

/// The union of `set` shifted down by one to six bits, with `next` as the bits above it.
#[inline]
#[target_feature(enable = "avx2")]
fn six_behind(set: __m256i, next: __m256i) -> __m256i {
    // Shifts stop at every 64 bits. A copy moved down by a whole byte, and shifted back up,
    // supplies the bits that cross.
    let moved = _mm256_alignr_epi8::<1>(_mm256_permute2x128_si256::<0x21>(set, next), set);
    let down = _mm256_or_si256(set, _mm256_srli_epi64::<1>(set));
    let up = _mm256_or_si256(moved, _mm256_slli_epi64::<1>(moved));
    let one_two = _mm256_or_si256(_mm256_srli_epi64::<1>(down), _mm256_slli_epi64::<6>(up));
    let three_four = _mm256_or_si256(_mm256_srli_epi64::<3>(down), _mm256_slli_epi64::<4>(up));
    let five_six = _mm256_or_si256(_mm256_srli_epi64::<5>(down), _mm256_slli_epi64::<2>(up));
    _mm256_or_si256(one_two, _mm256_or_si256(three_four, five_six))
}

//! Breadth-first search of a small board, a whole level at a time and with no branch inside one.
//!
//! It runs backwards. `winning` is the set of squares from which some number of moves wins; one
//! more move wins from the six squares behind any square that lands a piece in that set.
//! Going forwards, each jump would set a bit at its target, one by one. Going backwards, each
//! only reads the bit at its target, and a byte shuffle reads 32 at once.

use std::arch::x86_64::*;

use super::{load, top_bits};
use crate::game::Board;

#[inline]
pub(super) fn takes(board: &Board) -> bool {
    board.rules().are_plain()
        && (2..=512).contains(&board.squares())
        && board.jump_table().count() <= 64
}

/// For a board that it [`takes`].
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub(super) fn fewest_moves(board: &Board) -> Option<u32> {
    // The jumps' bits travel in one word, 32 to a probe.
    match (board.squares(), board.jump_table().count()) {
        (..=256, ..=32) => search::<1, 1>(board),
        (..=256, _) => search::<1, 2>(board),
        _ => search::<2, 2>(board),
    }
}

/// Sets of squares are `N` vectors of 256 bits, laid out as in the board's bitmap. The loops
/// over them are written out because `array::map` would not inline the vector code.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
fn search<const N: usize, const PROBES: usize>(board: &Board) -> Option<u32> {
    let jumps = board.jump_table();
    let (words, ranks) = (&jumps.sources().words()[..8 * N], &jumps.ranks()[..8 * N]);
    let probes = [Probe::<N>::new(jumps.targets()), Probe::new(&jumps.targets()[32..])];
    let first_move = _mm256_setr_epi64x(0b11_1111 << board.start(), 0, 0, 0);
    let none = _mm256_setzero_si256();
    let mut winning = [none; N];
    for (vector, set) in winning.iter_mut().enumerate() {
        *set = single_bit(board.squares() as i32 - 1 - 256 * vector as i32);
    }

    let mut moves = 0;
    loop {
        moves += 1;
        let later_misses = if PROBES == 2 { probes[1].misses(winning) } else { none };
        let bad_jumps = top_bits(probes[0].misses(winning), later_misses);
        // Moves the bits of the jumps among 64 squares to the places of their sources.
        let deposit = |word: usize| {
            let sources = u64::from(words[word]) | u64::from(words[word + 1]) << 32;
            _pdep_u64(bad_jumps.wrapping_shr(ranks[word]), sources) as i64
        };
        let mut landings = [none; N];
        for (vector, set) in landings.iter_mut().enumerate() {
            let word = 8 * vector;
            let bad = _mm256_setr_epi64x(
                deposit(word),
                deposit(word + 2),
                deposit(word + 4),
                deposit(word + 6),
            );
            *set = _mm256_xor_si256(bad, _mm256_or_si256(winning[vector], load(&words[word..])));
        }
        if _mm256_testz_si256(landings[0], first_move) == 0 {
            return Some(moves);
        }
        let mut gained = none;
        for (vector, set) in winning.iter_mut().enumerate() {
            let behind =
                six_behind(landings[vector], landings.get(vector + 1).copied().unwrap_or(none));
            gained = _mm256_or_si256(gained, _mm256_andnot_si256(*set, behind));
            *set = _mm256_or_si256(*set, behind);
        }
        if _mm256_testz_si256(gained, gained) == 1 {
            return None;
        }
    }
}

/// Looks up the targets of 32 jumps in a set of squares.
struct Probe<const N: usize> {
    /// A shuffle stays within its 16-byte half, so the set is probed twice: as it is, and
    /// rotated by a half. Lanes that look elsewhere have the top bit set, and find nothing.
    bytes: [[__m256i; 2]; N],
    bit: __m256i,
}

impl<const N: usize> Probe<N> {
    #[inline]
    #[target_feature(enable = "avx2")]
    fn new(targets: &[u32]) -> Self {
        let indices = |targets: &[u32]| {
            _mm256_sub_epi16(
                _mm256_packus_epi32(load(targets), load(&targets[8..])),
                _mm256_set1_epi16(1),
            )
        };
        let (low, high) = (indices(&targets[..16]), indices(&targets[16..32]));
        // Packing interleaves its operands; the permutation puts the lanes back in order.
        let narrow = |low, high| {
            _mm256_permutevar8x32_epi32(
                _mm256_packus_epi16(low, high),
                _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7),
            )
        };
        let seven = _mm256_set1_epi16(7);
        let bit = narrow(_mm256_and_si256(low, seven), _mm256_and_si256(high, seven));
        let byte = narrow(_mm256_srli_epi16::<3>(low), _mm256_srli_epi16::<3>(high));
        let from_half = |half: usize| {
            let first_byte = |half: usize| _mm_set1_epi8((half % (2 * N) * 16) as i8);
            let offset =
                _mm256_sub_epi8(byte, _mm256_setr_m128i(first_byte(half), first_byte(half + 1)));
            _mm256_adds_epu8(offset, _mm256_set1_epi8(0x70))
        };
        let mut bytes = [[byte; 2]; N];
        for (vector, pair) in bytes.iter_mut().enumerate() {
            *pair = [from_half(2 * vector), from_half(2 * vector + 1)];
        }
        Self {
            bytes,
            bit: _mm256_shuffle_epi8(_mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64), bit),
        }
    }

    /// All ones in the lanes whose target is not in the set.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn misses(&self, set: [__m256i; N]) -> __m256i {
        let mut found = _mm256_setzero_si256();
        for (vector, [straight, rotated]) in self.bytes.into_iter().enumerate() {
            let next = _mm256_permute2x128_si256::<0x21>(set[vector], set[(vector + 1) % N]);
            let here = _mm256_or_si256(
                _mm256_shuffle_epi8(set[vector], straight),
                _mm256_shuffle_epi8(next, rotated),
            );
            found = _mm256_or_si256(found, here);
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

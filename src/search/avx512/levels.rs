//! The backward search of the AVX2 back end, with a whole set of squares in one register.
//!
//! Square `s` is bit `s / 64` of byte `s % 64`. A *plane* is the 64 squares that share a bit, so
//! it has a byte for each, and one permutation fetches for all of them the byte of the square that
//! they lead to. A plain square leads to itself. Jumps then need no list, and have no limit.

use std::arch::x86_64::*;

use crate::game::{Overshoot, Rules};
use crate::search::outcome::{Declined, GroupMoves, WIDTH, each, require};
use crate::vector::avx512::{load, splat, store};

pub(super) const PLANES: usize = 8;
pub(super) const MAX_SQUARES: usize = 64 * PLANES - 1;

/// A board and its search.
#[repr(C, align(64))]
pub(super) struct Small {
    /// The squares from which some number of moves wins.
    winning: [u8; 64],
    planes: [Plane; PLANES],
    squares: usize,
    /// The squares that the first roll can land on, as the first eight bytes of a set.
    first_move: u64,
}

/// Where in a set to find the square that each of 64 leads to.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    /// Modulo 64.
    pub(super) bytes: [u8; 64],
    pub(super) bits: [u8; 64],
}

#[inline(always)]
pub(super) fn knows(rules: Rules) -> bool {
    // Chains are shortened when a board is loaded.
    let Rules { die_sides, start_off_board: _, overshoot, chain_jumps: _ } = rules;
    match overshoot {
        Overshoot::Stay | Overshoot::Win => die_sides == 6,
        Overshoot::Bounce => false,
    }
}

/// The fewest moves, or -1, for the boards whose bits are set in `waiting`. They take turns, so
/// that the processor overlaps their levels.
#[target_feature(enable = "avx512vbmi,avx512vbmi2,bmi1,bmi2")]
pub(super) fn fewest_moves(boards: &mut [Small; WIDTH], mut waiting: u32) -> GroupMoves {
    for index in each::<WIDTH>(waiting) {
        let Small { winning, squares, .. } = &mut boards[index];
        store(winning, _mm512_maskz_set1_epi8(1 << (*squares % 64), 1 << (*squares / 64)));
    }
    // These are hidden from the compiler, which would split each masked addition in two.
    let own_bits = std::hint::black_box(std::array::from_fn(|plane| splat(1 << plane)));
    let (mut found, mut moves) = ([None; WIDTH], 0);
    while waiting != 0 {
        moves += 1;
        for index in each::<WIDTH>(waiting) {
            let board = &mut boards[index];
            let before = load(&board.winning);
            let landings = board.landings_in(before, own_bits);
            let after = _mm512_or_si512(before, six_behind(landings));
            store(&mut board.winning, after);
            let nearest = _mm_cvtsi128_si64(_mm512_castsi512_si128(landings)) as u64;
            let is_won = nearest & board.first_move != 0;
            (found[index], waiting) = (Some(moves), waiting ^ u32::from(is_won) << index);
            // Few games cannot be won, so they are looked for only now and then.
            if moves % 8 == 0 && _mm512_cmpneq_epi64_mask(before, after) | u8::from(is_won) == 0 {
                (found[index], waiting) = (Some(-1), waiting ^ 1 << index);
            }
        }
    }
    found
}

impl Small {
    pub(super) const EMPTY: Self =
        Self { winning: [0; _], planes: [Plane::plain(0); _], squares: 0, first_move: 0 };

    /// Declines a game that this search does not know. The planes are left for a loader to fill.
    #[inline(always)]
    pub(super) fn reset(&mut self, squares: u32, rules: Rules) -> Result<(), Declined> {
        self.squares = squares as usize;
        self.first_move = 0x0101_0101_0101 << if rules.start_off_board { 8 } else { 16 };
        require(knows(rules) && (2..=MAX_SQUARES).contains(&self.squares))
    }

    /// Returns the planes that are in use.
    #[inline(always)]
    pub(super) fn planes(&mut self) -> &mut [Plane] {
        &mut self.planes[..=self.squares / 64 % PLANES]
    }

    /// The squares that land a piece in `set`. `own_bits` has each plane's bit in every byte.
    #[inline]
    #[target_feature(enable = "avx512vbmi")]
    fn landings_in(&mut self, set: __m512i, own_bits: [__m512i; PLANES]) -> __m512i {
        let mut landings = _mm512_setzero_si512();
        for (plane, own_bit) in self.planes().iter().zip(own_bits) {
            let hits = leading_into(set, load(&plane.bytes), load(&plane.bits));
            landings = _mm512_mask_add_epi8(landings, hits, landings, own_bit);
        }
        landings
    }
}

impl Plane {
    #[inline(always)]
    pub(super) const fn plain(index: usize) -> Self {
        const OWN_BYTES: [u8; 64] = {
            let (mut bytes, mut byte) = ([0; 64], 0);
            while byte < 64 {
                bytes[byte] = byte as u8;
                byte += 1;
            }
            bytes
        };
        Self { bytes: OWN_BYTES, bits: [1 << index; 64] }
    }
}

/// Which squares of a plane lead to one in `set`.
#[inline]
#[target_feature(enable = "avx512vbmi")]
pub(super) fn leading_into(set: __m512i, bytes: __m512i, bits: __m512i) -> u64 {
    _mm512_test_epi8_mask(_mm512_permutexvar_epi8(bytes, set), bits)
}

/// The squares that are one to six behind any in `set`.
#[inline]
#[target_feature(enable = "avx512vbmi2")]
fn six_behind(set: __m512i) -> __m512i {
    // After a plane's last byte comes the next plane's first.
    let next_planes = _mm512_and_si512(_mm512_srli_epi16::<1>(set), splat(0x7f));
    let next = _mm512_alignr_epi64::<1>(next_planes, set);
    // These are shifts, because the permutations already keep Intel's one shuffle unit busy.
    let behind = [
        _mm512_shrdi_epi64::<8>(set, next),
        _mm512_shrdi_epi64::<16>(set, next),
        _mm512_shrdi_epi64::<24>(set, next),
        _mm512_shrdi_epi64::<32>(set, next),
        _mm512_shrdi_epi64::<40>(set, next),
        _mm512_shrdi_epi64::<48>(set, next),
    ];
    behind.into_iter().fold(_mm512_setzero_si512(), |all, some| _mm512_or_si512(all, some))
}

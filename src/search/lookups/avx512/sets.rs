//! A whole set of squares in one register.
//!
//! Square `s` is bit `s / 64` of byte `s % 64`. The 64 squares of a plane then share a bit, and one
//! permutation fetches for all of them the byte of the square that they lead to.

use std::arch::x86_64::*;

use crate::game::{Overshoot, Rules};
use crate::search::lookups::levels::{Goal, Lineup, Sets};
use crate::search::lookups::small::{PLANES, Plane, Small};
use crate::search::lookups::trail::Level;
use crate::search::outcome::{Details, GroupMoves};
use crate::vector::avx512::{Avx512, load, splat, store, with_avx512};

#[derive(Clone, Copy)]
struct Registers {
    avx512: Avx512,
    /// Each plane's bit, in every byte.
    own_bits: [__m512i; PLANES],
}

/// Its shifts are those of the usual die, and its loader does not look at the last square.
#[inline(always)]
pub(super) fn knows(rules: Rules) -> bool {
    rules.die_sides == 6 && rules.overshoot != Overshoot::Bounce
}

#[target_feature(enable = "avx512vbmi,avx512vbmi2,bmi1,bmi2,lzcnt")]
pub(super) fn search(avx512: Avx512, lineup: &mut Lineup, goal: Goal) -> GroupMoves {
    // These are hidden from the compiler, which would split each masked addition in two.
    let own_bits = std::hint::black_box(std::array::from_fn(|plane| splat(1 << plane)));
    lineup.search(Registers { avx512, own_bits }, goal)
}

#[target_feature(enable = "avx512bw")]
pub(super) fn details(lineup: &mut Lineup, index: usize, goal: Goal) -> Details<'_> {
    lineup.details(index, goal, |counts, bits| {
        let before = load(counts);
        store(counts, _mm512_mask_add_epi8(before, bits, before, splat(1)));
    })
}

impl Sets for Registers {
    type Set = __m512i;

    #[inline(always)]
    fn only(self, square: usize) -> __m512i {
        let (byte, bit) = (1 << (square % 64), 1 << (square / 64));
        with_avx512!(self.avx512, _mm512_maskz_set1_epi8, byte, bit)
    }

    #[inline(always)]
    fn union(self, one: __m512i, other: __m512i) -> __m512i {
        with_avx512!(self.avx512, _mm512_or_si512, one, other)
    }

    #[inline(always)]
    fn are_equal(self, one: __m512i, other: __m512i) -> bool {
        with_avx512!(self.avx512, _mm512_cmpneq_epi64_mask, one, other) == 0
    }

    #[inline(always)]
    fn landings(self, set: &__m512i, board: &Small) -> __m512i {
        let (set, planes, own_bits) = (*set, &board.planes[..board.plane_count()], self.own_bits);
        with_avx512!(self.avx512, landings, set, planes, own_bits)
    }

    #[inline(always)]
    fn a_roll_behind(self, set: __m512i, _: u32) -> __m512i {
        with_avx512!(self.avx512, six_behind, set)
    }

    #[inline(always)]
    fn has_first_roll(self, set: __m512i, board: &Small) -> bool {
        with_avx512!(self.avx512, first_bytes, set)
            & 0x0101_0101_0101 << (8 * board.first_landing())
            != 0
    }

    #[inline(always)]
    fn write(self, set: __m512i, board: &Small, level: &mut Level, index: usize) {
        for (words, own_bit) in level[..board.plane_count()].iter_mut().zip(self.own_bits) {
            words[index] = with_avx512!(self.avx512, _mm512_test_epi8_mask, set, own_bit);
        }
    }
}

#[inline(always)]
pub(super) const fn plain_plane(index: usize) -> Plane {
    const OWN_BYTES: [u8; 64] = {
        let (mut bytes, mut byte) = ([0; 64], 0);
        while byte < 64 {
            bytes[byte] = byte as u8;
            byte += 1;
        }
        bytes
    };
    Plane { bytes: OWN_BYTES, bits: [1 << index; 64] }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn first_bytes(set: __m512i) -> u64 {
    _mm_cvtsi128_si64(_mm512_castsi512_si128(set)) as u64
}

#[inline]
#[target_feature(enable = "avx512vbmi")]
fn landings(set: __m512i, planes: &[Plane], own_bits: [__m512i; PLANES]) -> __m512i {
    let mut landings = _mm512_setzero_si512();
    for (plane, own_bit) in planes.iter().zip(own_bits) {
        let hits = leading_into(set, load(&plane.bytes), load(&plane.bits));
        landings = _mm512_mask_add_epi8(landings, hits, landings, own_bit);
    }
    landings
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

//! Points every jump at the end of its chain.
//!
//! In each round, a jump that leads to another takes over that one's target. This halves every chain.

use std::arch::x86_64::*;

use super::sets::{leading_into, plain_plane};
use crate::search::lookups::small::{MAX_SQUARES, Plane};
use crate::search::outcome::Declined;
use crate::vector::avx512::{load, splat, store};

/// Enough to halve the longest chain to nothing, and to see that.
const ROUNDS: u32 = MAX_SQUARES.ilog2() + 2;

/// Declines a cycle, which no count of rounds ends.
#[target_feature(enable = "avx512vbmi")]
pub(super) fn shorten(planes: &mut [Plane]) -> Result<(), Declined> {
    let sources = sources(planes);
    for _ in 0..ROUNDS {
        let mut all_chained = 0;
        for index in 0..planes.len() {
            let (bytes, bits) = (load(&planes[index].bytes), load(&planes[index].bits));
            let chained = leading_into(sources, bytes, bits);
            let (mut new_bytes, mut new_bits) = (bytes, bits);
            for (other, onward) in planes.iter().enumerate() {
                let there = _mm512_mask_test_epi8_mask(chained, bits, splat(1 << other));
                new_bytes =
                    _mm512_mask_permutexvar_epi8(new_bytes, there, bytes, load(&onward.bytes));
                new_bits = _mm512_mask_permutexvar_epi8(new_bits, there, bytes, load(&onward.bits));
            }
            store(&mut planes[index].bytes, new_bytes);
            store(&mut planes[index].bits, new_bits);
            all_chained |= chained;
        }
        if all_chained == 0 {
            return Ok(());
        }
    }
    Err(Declined)
}

/// The set of the squares that do not lead to themselves.
#[inline]
#[target_feature(enable = "avx512bw")]
fn sources(planes: &[Plane]) -> __m512i {
    let mut sources = _mm512_setzero_si512();
    for (index, plane) in planes.iter().enumerate() {
        let (own_bytes, own_bit) = (load(&plain_plane(index).bytes), splat(1 << index));
        let differences = _mm512_xor_si512(load(&plane.bytes), own_bytes);
        let jumping = _mm512_test_epi8_mask(differences, splat(63))
            | _mm512_cmpneq_epi8_mask(load(&plane.bits), own_bit);
        sources = _mm512_mask_add_epi8(sources, jumping, sources, own_bit);
    }
    sources
}

//! The vectors that every processor of its kind has, such as SSE2 or NEON, or else plain integers.

use wide::u8x64;

#[inline(always)]
pub(super) fn top_bits(bytes: &[u8; 64]) -> u64 {
    u8x64::from_array(*bytes).to_bitmask()
}

#[inline(always)]
pub(super) fn differing(bytes: &[u8; 64], usual: u8) -> u64 {
    !u8x64::from_array(*bytes).simd_eq(u8x64::splat(usual)).to_bitmask()
}

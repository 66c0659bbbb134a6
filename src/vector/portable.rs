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

#[inline]
pub(super) fn shuffle(table: &[u8; 16], indices: &[u8; 16]) -> [u8; 16] {
    indices.map(|index| table[usize::from(index) % 16])
}

#[inline]
pub(super) fn look_up(set: &[u64], bytes: &[u8; 64], bits: &[u8; 64]) -> u64 {
    let byte = |at: usize| set.get(at / 8).map_or(0, |word| word.to_le_bytes()[at % 8]);
    (0..64).map(|place| u64::from(byte(bytes[place].into()) & bits[place] != 0) << place).sum()
}

#[inline(always)]
pub(super) fn count_bits(counts: &mut [u8; 64], bits: u64) {
    /// Each bit of the index, as a byte.
    static SPREAD: [u64; 256] = {
        let (mut table, mut index) = ([0; 256], 0);
        while index < 256 * 8 {
            table[index / 8] |= (index as u64 >> 3 >> (index % 8) & 1) << (8 * (index % 8));
            index += 1;
        }
        table
    };
    for (eight, byte) in counts.as_chunks_mut().0.iter_mut().zip(bits.to_le_bytes()) {
        *eight = (u64::from_le_bytes(*eight) + SPREAD[usize::from(byte)]).to_le_bytes();
    }
}

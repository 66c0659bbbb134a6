//! Eight bytes at a time in ordinary registers.

#[inline(always)]
pub(super) fn top_bits(bytes: &[u8; 64]) -> u64 {
    let mut bits = 0;
    for (index, word) in bytes.as_chunks().0.iter().enumerate() {
        let tops = u64::from_le_bytes(*word) & u64::from_le_bytes([0x80; 8]);
        // The multiplier shifts each to its own place in the top byte.
        bits |= tops.wrapping_mul(0x0002_0408_1020_4081) >> 56 << (8 * index);
    }
    bits
}

//! Eight bytes at a time in ordinary registers.

const TOP_BITS: u64 = u64::from_le_bytes([0x80; 8]);

#[inline(always)]
pub(super) fn top_bits(bytes: &[u8; 64]) -> u64 {
    gather(bytes, |word| word)
}

#[inline(always)]
pub(super) fn differing(bytes: &[u8; 64], usual: u8) -> u64 {
    gather(bytes, |word| {
        let difference = word ^ u64::from_le_bytes([usual; 8]);
        // Adding 0x7f carries into a byte's top bit if any lower bit is set.
        ((difference & !TOP_BITS) + !TOP_BITS) | difference
    })
}

/// The top bit of each byte that `flag` gives.
#[inline(always)]
fn gather(bytes: &[u8; 64], flag: impl Fn(u64) -> u64) -> u64 {
    let mut bits = 0;
    for (index, word) in bytes.as_chunks().0.iter().enumerate() {
        // The multiplier shifts each to its own place in the top byte.
        let tops = (flag(u64::from_le_bytes(*word)) & TOP_BITS).wrapping_mul(0x0002_0408_1020_4081);
        bits |= tops >> 56 << (8 * index);
    }
    bits
}

//! Eight bytes at a time in ordinary registers.

use super::{ByteClasses, PLAIN_BYTE};

const TOP_BITS: u64 = u64::from_le_bytes([0x80; 8]);

#[inline(always)]
pub(super) fn classify(bytes: &[u8; 64]) -> ByteClasses {
    let (mut not_plain, mut continued) = (0, 0);
    for (index, word) in bytes.as_chunks().0.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let difference = word ^ u64::from_le_bytes([PLAIN_BYTE; 8]);
        // Adding 0x7f carries into a byte's top bit if any lower bit is set.
        let nonzero = ((difference & !TOP_BITS) + !TOP_BITS) | difference;
        not_plain |= top_bits(nonzero) << (8 * index);
        continued |= top_bits(word) << (8 * index);
    }
    ByteClasses { not_plain, continued }
}

/// Gathers the top bit of each byte. The multiplier shifts each to its own place in the top byte.
#[inline(always)]
fn top_bits(word: u64) -> u64 {
    (word & TOP_BITS).wrapping_mul(0x0002_0408_1020_4081) >> 56
}

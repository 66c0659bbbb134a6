//! NEON's table look-ups. Every 64-bit Arm processor has them, so they need no proof.

use std::arch::aarch64::*;

#[inline(always)]
pub(super) fn shuffle(table: &[u8; 16], indices: &[u8; 16]) -> [u8; 16] {
    let mut found = [0; 16];
    // SAFETY: each array spans the 16 bytes that are read or written.
    unsafe {
        vst1q_u8(
            found.as_mut_ptr(),
            vqtbl1q_u8(vld1q_u8(table.as_ptr()), vld1q_u8(indices.as_ptr())),
        )
    };
    found
}

#[inline(always)]
pub(super) fn look_up<const W: usize>(set: &[u64; W], bytes: &[u8; 64], bits: &[u8; 64]) -> u64 {
    let mut table = [0; 8];
    table[..W].copy_from_slice(set);
    // SAFETY: each array spans the 64 bytes that are read.
    unsafe {
        let (table, bytes, bits) = (
            vld1q_u8_x4(table.as_ptr().cast()),
            vld1q_u8_x4(bytes.as_ptr()),
            vld1q_u8_x4(bits.as_ptr()),
        );
        let powers = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
        let hits = |bytes, bits| {
            // A shorter table takes fewer steps.
            let found = match W {
                ..=2 => vqtbl1q_u8(table.0, bytes),
                3..=4 => vqtbl2q_u8(uint8x16x2_t(table.0, table.1), bytes),
                _ => vqtbl4q_u8(table, bytes),
            };
            vandq_u8(vtstq_u8(found, bits), powers)
        };
        // Three rounds of adding neighbours gather each eight places into a byte.
        let low = vpaddq_u8(hits(bytes.0, bits.0), hits(bytes.1, bits.1));
        let high = vpaddq_u8(hits(bytes.2, bits.2), hits(bytes.3, bits.3));
        let fours = vpaddq_u8(low, high);
        vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)))
    }
}

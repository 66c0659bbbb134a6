//! The AVX2 back end.

use std::arch::x86_64::{_mm256_loadu_si256, _mm256_movemask_epi8};

/// Exists only on a processor with every feature that this module enables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let supported = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        supported.then_some(Self(()))
    }

    #[inline(always)]
    pub(super) fn specialize<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves the features.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    pub(super) fn top_bits(self, bytes: &[u8; 64]) -> u64 {
        // SAFETY: `self` proves the features. Each load reads 32 of the 64 bytes, and needs no
        // alignment.
        let (low, high) = unsafe {
            (
                _mm256_movemask_epi8(_mm256_loadu_si256(bytes[..32].as_ptr().cast())),
                _mm256_movemask_epi8(_mm256_loadu_si256(bytes[32..].as_ptr().cast())),
            )
        };
        u64::from(low as u32) | u64::from(high as u32) << 32
    }
}

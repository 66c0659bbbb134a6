//! AVX-512 with its byte permutations: proof that the processor has it, and loads and stores that
//! check their bounds.

use std::arch::x86_64::*;

use super::generation::halves_wide_vectors;

/// Calls a function that is safe but for enabling this module's features, given their proof. The
/// arguments are plain names, so that none of the caller's code runs inside `unsafe`.
macro_rules! with_avx512 {
    ($proof:expr, $function:path, $($argument:ident),*) => {{
        let _: $crate::vector::avx512::Avx512 = $proof;
        #[allow(unsafe_code)]
        // SAFETY: the proof exists only on a processor that has the features.
        let result = unsafe { $function($($argument),*) };
        result
    }};
}
pub(crate) use with_avx512;

/// Exists only on a processor with every feature that this module enables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Avx512 {
    is_halved: bool,
}

impl Avx512 {
    /// Ice Lake and Zen 4 are the first with these. Earlier ones slow their clock for wide vectors.
    pub(super) fn detect() -> Option<Self> {
        let supported = is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        supported.then(|| Self { is_halved: halves_wide_vectors() })
    }

    /// Whether each instruction runs as two halves, and so at the speed of AVX2.
    pub(crate) fn is_halved(self) -> bool {
        self.is_halved
    }
}

#[inline]
#[target_feature(enable = "avx512f")]
pub(crate) fn load(from: &[u8]) -> __m512i {
    // SAFETY: the slice is checked to span 64 bytes, and the load needs no alignment.
    unsafe { _mm512_loadu_si512(from[..64].as_ptr().cast()) }
}

/// The `wanted` bytes that the slice has, and zeros for the rest.
#[inline]
#[target_feature(enable = "avx512bw,bmi2")]
pub(crate) fn load_some(from: &[u8], wanted: u64) -> __m512i {
    let inside = _bzhi_u64(wanted, from.len().min(64) as u32);
    // SAFETY: a byte that is masked off is not read, and the others are in the slice.
    unsafe { _mm512_maskz_loadu_epi8(inside, from.as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx512f")]
pub(crate) fn store(to: &mut [u8], vector: __m512i) {
    // SAFETY: the slice is checked to span 64 bytes, and the store needs no alignment.
    unsafe { _mm512_storeu_si512(to[..64].as_mut_ptr().cast(), vector) }
}

#[inline]
#[target_feature(enable = "avx512f")]
pub(crate) fn splat(byte: u8) -> __m512i {
    _mm512_set1_epi8(byte as i8)
}

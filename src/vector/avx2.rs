//! AVX2: proof that the processor has it, and loads and stores that check their bounds.

use std::arch::x86_64::*;

use super::{Doubles, generation::microcodes_pdep};

/// Calls a function that is safe but for enabling this module's features, given their proof. The
/// arguments are plain names, so that none of the caller's code runs inside `unsafe`.
macro_rules! with_avx2 {
    ($proof:expr, $function:path, $($argument:ident),*) => {{
        let _: $crate::vector::avx2::Avx2 = $proof;
        #[allow(unsafe_code)]
        // SAFETY: the proof exists only on a processor that has the features.
        let result = unsafe { $function($($argument),*) };
        result
    }};
}
pub(crate) use with_avx2;

/// Exists only on a processor with every feature that this module enables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Avx2 {
    pub(crate) has_fast_pdep: bool,
}

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let supported = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        supported.then_some(Self { has_fast_pdep: supported && !microcodes_pdep() })
    }

    pub(super) fn without_pdep(self) -> Self {
        Self { has_fast_pdep: false }
    }

    #[inline(always)]
    pub(super) fn shuffle(self, table: &[u8; 16], indices: &[u8; 16]) -> [u8; 16] {
        let mut found = [0; 16];
        // SAFETY: `self` proves the features.
        unsafe { store_half(&mut found, _mm_shuffle_epi8(load_half(table), load_half(indices))) };
        found
    }

    /// A shuffle reaches only 16 bytes, and gives zero for a negative index. So each further part
    /// of the set is looked up as its difference from the part before, by an index that is lower by 16.
    #[inline(always)]
    pub(super) fn look_up<const W: usize>(
        self,
        set: &[u64; W],
        bytes: &[u8; 64],
        bits: &[u8; 64],
    ) -> u64 {
        // SAFETY: `self` proves the features.
        unsafe {
            let none = _mm256_setzero_si256();
            let (mut indices, mut found, mut earlier) =
                ([load(bytes), load(&bytes[32..])], [none; 2], none);
            for words in set.chunks(2) {
                let part = match words {
                    [last] => _mm256_set1_epi64x(*last as i64),
                    pair => _mm256_broadcastsi128_si256(load_half(pair)),
                };
                let difference = _mm256_xor_si256(part, std::mem::replace(&mut earlier, part));
                for half in 0..2 {
                    found[half] = _mm256_xor_si256(
                        found[half],
                        _mm256_shuffle_epi8(difference, indices[half]),
                    );
                    indices[half] = _mm256_sub_epi8(indices[half], _mm256_set1_epi8(16));
                }
            }
            let low = _mm256_cmpeq_epi8(_mm256_and_si256(found[0], load(bits)), none);
            let high = _mm256_cmpeq_epi8(_mm256_and_si256(found[1], load(&bits[32..])), none);
            !top_bits(low, high)
        }
    }

    #[inline(always)]
    pub(super) fn count_bits(self, counts: &mut [u8; 64], bits: u64) {
        const BYTE: i64 = 0x0101_0101_0101_0101;
        // SAFETY: `self` proves the features.
        unsafe {
            let all = _mm256_set1_epi64x(bits as i64);
            let own_bit = _mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64);
            for (half, first) in counts.as_chunks_mut::<32>().0.iter_mut().zip([0, 4]) {
                let [a, b, c, d] = [first, first + 1, first + 2, first + 3];
                let own_byte = _mm256_setr_epi64x(a * BYTE, b * BYTE, c * BYTE, d * BYTE);
                let bit = _mm256_and_si256(_mm256_shuffle_epi8(all, own_byte), own_bit);
                let counted = _mm256_sub_epi8(load(half), _mm256_cmpeq_epi8(bit, own_bit));
                store(half, counted);
            }
        }
    }

    #[inline(always)]
    pub(super) fn add_product(self, sums: Doubles, left: Doubles, right: Doubles) -> Doubles {
        // SAFETY: `self` proves the features.
        unsafe { doubles(_mm256_add_pd(vector(sums), _mm256_mul_pd(vector(left), vector(right)))) }
    }

    #[inline(always)]
    pub(super) fn totals(self, [a, b, c, d]: [Doubles; 4]) -> Doubles {
        // SAFETY: `self` proves the features.
        unsafe {
            let first = _mm256_hadd_pd(vector(a), vector(b));
            let second = _mm256_hadd_pd(vector(c), vector(d));
            let crossed = _mm256_permute2f128_pd::<0x21>(first, second);
            doubles(_mm256_add_pd(_mm256_blend_pd::<0b1100>(first, second), crossed))
        }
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
        // SAFETY: `self` proves the features.
        unsafe { top_bits(load(bytes), load(&bytes[32..])) }
    }

    #[inline(always)]
    pub(super) fn differing(self, bytes: &[u8; 64], usual: u8) -> u64 {
        // SAFETY: `self` proves the features.
        unsafe {
            let usual = _mm256_set1_epi8(usual as i8);
            !top_bits(
                _mm256_cmpeq_epi8(load(bytes), usual),
                _mm256_cmpeq_epi8(load(&bytes[32..]), usual),
            )
        }
    }
}

#[inline(always)]
fn vector(doubles: Doubles) -> __m256d {
    // SAFETY: both types are four doubles.
    unsafe { std::mem::transmute(doubles) }
}

#[inline(always)]
fn doubles(vector: __m256d) -> Doubles {
    // SAFETY: both types are four doubles.
    unsafe { std::mem::transmute(vector) }
}

/// The top bit of each of 64 bytes.
#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn top_bits(low: __m256i, high: __m256i) -> u64 {
    u64::from(_mm256_movemask_epi8(low) as u32) | u64::from(_mm256_movemask_epi8(high) as u32) << 32
}

/// Integers, for which any bits are a valid value and no byte is padding.
pub(crate) trait Lane: Copy {}
impl Lane for u8 {}
impl Lane for u16 {}
impl Lane for i16 {}
impl Lane for u64 {}

#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn load<T: Lane>(from: &[T]) -> __m256i {
    // SAFETY: the slice is checked to span 32 bytes, and the load needs no alignment.
    unsafe { _mm256_loadu_si256(from[..32 / size_of::<T>()].as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn load_half<T: Lane>(from: &[T]) -> __m128i {
    // SAFETY: the slice is checked to span 16 bytes, and the load needs no alignment.
    unsafe { _mm_loadu_si128(from[..16 / size_of::<T>()].as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn store<T: Lane>(to: &mut [T], vector: __m256i) {
    // SAFETY: the slice is checked to span 32 bytes, and the store needs no alignment.
    unsafe { _mm256_storeu_si256(to[..32 / size_of::<T>()].as_mut_ptr().cast(), vector) }
}

#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn store_half<T: Lane>(to: &mut [T], vector: __m128i) {
    // SAFETY: the slice is checked to span 16 bytes, and the store needs no alignment.
    unsafe { _mm_storeu_si128(to[..16 / size_of::<T>()].as_mut_ptr().cast(), vector) }
}

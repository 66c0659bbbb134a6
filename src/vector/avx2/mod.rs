//! The AVX2 back end. Only this file is `unsafe`: it proves the processor's features and wraps
//! loads and stores in bounds checks, and the algorithms beside it are safe code on top.

#[deny(unsafe_code)]
mod grid;
#[deny(unsafe_code)]
mod search;

use std::arch::x86_64::*;

pub(super) use grid::GridScratch;

use super::{ByteClasses, PLAIN_BYTE};
use crate::game::{Board, Shape};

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
    pub(super) fn classify(self, bytes: &[u8; 64]) -> ByteClasses {
        // SAFETY: `self` proves the features.
        unsafe { classify(bytes) }
    }

    #[inline]
    pub(super) fn load_small_grid(
        self,
        packed: &[u8],
        shape_of: impl FnOnce(usize) -> Option<Shape>,
        scratch: &mut GridScratch,
        board: &mut Board,
    ) -> Option<()> {
        // SAFETY: `self` proves the features.
        unsafe { grid::load_small(packed, shape_of, scratch, board) }
    }

    #[inline]
    pub(super) fn search_small(self, board: &Board) -> Option<Option<u32>> {
        // SAFETY: `self` proves the features.
        unsafe { search::fewest_moves(board) }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn classify(bytes: &[u8; 64]) -> ByteClasses {
    let (low, high) = (load(bytes), load(&bytes[32..]));
    let plain = _mm256_set1_epi8(PLAIN_BYTE as i8);
    ByteClasses {
        not_plain: !top_bits(_mm256_cmpeq_epi8(low, plain), _mm256_cmpeq_epi8(high, plain)),
        continued: top_bits(low, high),
    }
}

/// The top bit of each of 64 bytes.
#[inline]
#[target_feature(enable = "avx2")]
fn top_bits(low: __m256i, high: __m256i) -> u64 {
    u64::from(_mm256_movemask_epi8(low) as u32) | u64::from(_mm256_movemask_epi8(high) as u32) << 32
}

/// Integers, for which any bits are a valid value and no byte is padding.
trait Lane: Copy {}
impl Lane for u8 {}
impl Lane for u16 {}
impl Lane for u32 {}

#[inline]
#[target_feature(enable = "avx2")]
fn load<T: Lane>(from: &[T]) -> __m256i {
    // SAFETY: the slice is checked to span 32 bytes, and the load needs no alignment.
    unsafe { _mm256_loadu_si256(from[..32 / size_of::<T>()].as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx2")]
fn load_half<T: Lane>(from: &[T]) -> __m128i {
    // SAFETY: the slice is checked to span 16 bytes, and the load needs no alignment.
    unsafe { _mm_loadu_si128(from[..16 / size_of::<T>()].as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx2")]
fn store<T: Lane>(to: &mut [T], vector: __m256i) {
    // SAFETY: the slice is checked to span 32 bytes, and the store needs no alignment.
    unsafe { _mm256_storeu_si256(to[..32 / size_of::<T>()].as_mut_ptr().cast(), vector) }
}

#[inline]
#[target_feature(enable = "avx2")]
fn store_half<T: Lane>(to: &mut [T], vector: __m128i) {
    // SAFETY: the slice is checked to span 16 bytes, and the store needs no alignment.
    unsafe { _mm_storeu_si128(to[..16 / size_of::<T>()].as_mut_ptr().cast(), vector) }
}

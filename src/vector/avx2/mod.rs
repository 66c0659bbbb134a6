//! The AVX2 back end. Only this file is `unsafe`: it proves the processor's features and wraps
//! loads and stores in bounds checks, and the algorithms beside it are safe code on top.

#[deny(unsafe_code)]
mod load;
#[deny(unsafe_code)]
mod search;
#[deny(unsafe_code)]
mod tables;

use std::arch::x86_64::*;
use std::sync::LazyLock;

use super::WIDTH;
use crate::game::{Board, Rules, Shape};
use search::Small;

/// Exists only on a processor with every feature that this module enables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Avx2 {
    has_fast_pdep: bool,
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

    pub(super) fn boards(self) -> Option<Box<Boards>> {
        self.has_fast_pdep.then(|| {
            let scratch = load::Scratch::new();
            Box::new(Boards { boards: [Small::EMPTY; _], taken: 0, scratch })
        })
    }

    #[inline]
    pub(super) fn search_small(self, board: &Board) -> Option<i32> {
        let mut boards = [Small::EMPTY];
        self.has_fast_pdep.then_some(())?;
        load::board(board, &mut boards[0])?;
        boards[0].set_rules(board.rules())?;
        // SAFETY: `self` proves the features.
        unsafe { search::fewest_moves(&mut boards, 1)[0] }
    }
}

/// Only an [`Avx2`] makes one, so it proves the same.
pub(crate) struct Boards {
    boards: [Small; WIDTH],
    /// A bit for each index.
    taken: u32,
    scratch: load::Scratch,
}

impl Boards {
    #[inline(always)]
    pub(super) fn add_packed(
        &mut self,
        index: usize,
        packed: &[u8],
        shape_of: impl FnOnce(usize) -> Option<Shape>,
        rules: Rules,
    ) -> Option<()> {
        // SAFETY: `self` proves the features.
        unsafe { load::packed(packed, shape_of, &mut self.scratch, &mut self.boards[index]) }?;
        self.take(index, rules)
    }

    #[inline(always)]
    pub(super) fn add_cells<T: Copy>(
        &mut self,
        index: usize,
        cells: &[T],
        value: impl Fn(T) -> i64,
        shape: Shape,
        rules: Rules,
    ) -> Option<()> {
        // SAFETY: `self` proves the features.
        unsafe { load::cells(cells, value, shape, &mut self.scratch, &mut self.boards[index]) }?;
        self.take(index, rules)
    }

    #[inline(always)]
    pub(super) fn add_board(&mut self, index: usize, board: &Board) -> Option<()> {
        load::board(board, &mut self.boards[index])?;
        self.take(index, board.rules())
    }

    #[inline(always)]
    pub(super) fn solve(&mut self) -> [Option<i32>; WIDTH] {
        // SAFETY: `self` proves the features.
        unsafe { search::fewest_moves(&mut self.boards, std::mem::take(&mut self.taken)) }
    }

    #[inline(always)]
    fn take(&mut self, index: usize, rules: Rules) -> Option<()> {
        self.boards[index].set_rules(rules)?;
        self.taken |= 1 << index;
        Some(())
    }
}

/// AMD's processors before Zen 3, and Hygon's, take hundreds of cycles over it.
fn microcodes_pdep() -> bool {
    // Asked once, since a virtual machine has to ask its host.
    static ANSWER: LazyLock<bool> =
        LazyLock::new(|| is_before_zen_3(__cpuid(0).ebx.to_le_bytes(), __cpuid(1).eax));
    *ANSWER
}

fn is_before_zen_3(vendor: [u8; 4], signature: u32) -> bool {
    let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    matches!(&vendor, b"Auth" | b"Hygo") && family < 0x19
}

#[test]
fn processors_that_microcode_pdep_are_known() {
    let [zen_2, zen_3, dhyana, skylake] = [0x0083_0f10, 0x00a0_0f11, 0x0090_0f01, 0x0005_0654];
    assert!(is_before_zen_3(*b"Auth", zen_2) && is_before_zen_3(*b"Hygo", dhyana));
    assert!(!is_before_zen_3(*b"Auth", zen_3) && !is_before_zen_3(*b"Genu", skylake));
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
impl Lane for u64 {}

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

//! Groups of small boards with AVX-512's byte permutations. As in the AVX2 back end, which does
//! everything else on such a processor, only this file is `unsafe`.

#[deny(unsafe_code)]
mod load;
#[deny(unsafe_code)]
mod search;

use std::arch::x86_64::*;

use super::WIDTH;
use crate::game::{Rules, Shape};
use search::Small;

/// Exists only on a processor with every feature that this module enables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Avx512(());

impl Avx512 {
    /// Ice Lake and Zen 4 are the first with these. Earlier ones slow their clock for wide vectors.
    pub(super) fn detect() -> Option<Self> {
        let supported = is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        supported.then_some(Self(()))
    }

    pub(super) fn boards(self) -> Box<Boards> {
        Box::new(Boards { boards: [Small::EMPTY; _], taken: 0, cells: load::Cells::EMPTY })
    }
}

/// Only an [`Avx512`] makes one, so it proves the same.
pub(crate) struct Boards {
    boards: [Small; WIDTH],
    /// A bit for each index.
    taken: u32,
    cells: load::Cells,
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
        let shape = shape_of(unsafe { self.cells.unpack(packed) }?)?;
        self.add_grid(index, shape, rules)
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
        unsafe { self.cells.narrow(cells, value) }?;
        self.add_grid(index, shape, rules)
    }

    #[inline(always)]
    fn add_grid(&mut self, index: usize, shape: Shape, rules: Rules) -> Option<()> {
        self.boards[index].reset(shape.squares(), rules)?;
        // SAFETY: `self` proves the features.
        unsafe { self.cells.arrange(shape, &mut self.boards[index]) }?;
        self.taken |= 1 << index;
        Some(())
    }

    #[inline(always)]
    pub(super) fn add_track<T: Into<i64>>(
        &mut self,
        index: usize,
        squares: u32,
        jumps: impl Iterator<Item = (T, T)>,
        rules: Rules,
    ) -> Option<()> {
        self.boards[index].reset(squares, rules)?;
        load::track(squares, jumps, &mut self.boards[index])?;
        self.taken |= 1 << index;
        Some(())
    }

    #[inline(always)]
    pub(super) fn solve(&mut self) -> [Option<i32>; WIDTH] {
        // SAFETY: `self` proves the features.
        unsafe { search::fewest_moves(&mut self.boards, std::mem::take(&mut self.taken)) }
    }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn load(from: &[u8]) -> __m512i {
    // SAFETY: the slice is checked to span 64 bytes, and the load needs no alignment.
    unsafe { _mm512_loadu_si512(from[..64].as_ptr().cast()) }
}

/// The `wanted` bytes that the slice has, and zeros for the rest.
#[inline]
#[target_feature(enable = "avx512bw,bmi2")]
fn load_some(from: &[u8], wanted: u64) -> __m512i {
    let inside = _bzhi_u64(wanted, from.len().min(64) as u32);
    // SAFETY: a byte that is masked off is not read, and the others are in the slice.
    unsafe { _mm512_maskz_loadu_epi8(inside, from.as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn store(to: &mut [u8], vector: __m512i) {
    // SAFETY: the slice is checked to span 64 bytes, and the store needs no alignment.
    unsafe { _mm512_storeu_si512(to[..64].as_mut_ptr().cast(), vector) }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn splat(byte: u8) -> __m512i {
    _mm512_set1_epi8(byte as i8)
}

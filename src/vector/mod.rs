//! Vector instructions, chosen at run time. All of the crate's `unsafe` is below this module.
//!
//! A [`Backend`] offers two things. [`Backend::classify`] works everywhere. The shortcuts for
//! small boards may decline, and the caller then takes its general, portable way.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
mod portable;
#[allow(unsafe_code)]
mod prefetch;

pub(crate) use prefetch::prefetch;

use crate::game::{Board, Shape};

/// A plain cell, -1, as a packed `sint32`.
pub(crate) const PLAIN_BYTE: u8 = 0x01;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Backend {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
}

/// Which of 64 bytes of packed cells are what, the first byte in the lowest bit.
#[derive(Debug, PartialEq)]
pub(crate) struct ByteClasses {
    /// Bytes other than [`PLAIN_BYTE`].
    pub(crate) not_plain: u64,
    /// Bytes whose varint goes on in the next byte.
    pub(crate) continued: u64,
}

/// Working memory for [`Backend::load_small_grid`].
#[derive(Default)]
pub(crate) struct GridScratch {
    #[cfg(target_arch = "x86_64")]
    avx2: avx2::GridScratch,
}

#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
impl Backend {
    /// The fastest that this processor supports.
    pub(crate) fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = avx2::Avx2::detect() {
            return Self::Avx2(avx2);
        }
        Self::Portable
    }

    /// Runs `work` compiled for this back end's instruction set, as far as it is inlined.
    #[inline(always)]
    pub(crate) fn specialize<T>(self, work: impl FnOnce(Self) -> T) -> T {
        match self {
            Self::Portable => work(Self::Portable),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) => avx2.specialize(
                #[inline(always)]
                || work(Self::Avx2(avx2)),
            ),
        }
    }

    #[inline(always)]
    pub(crate) fn classify(self, bytes: &[u8; 64]) -> ByteClasses {
        match self {
            Self::Portable => portable::classify(bytes),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) => avx2.classify(bytes),
        }
    }

    /// Loads packed cells into `board`, if they are few, valid and encoded as usual.
    /// `shape_of` turns the count of cells into the grid's shape.
    #[inline]
    pub(crate) fn load_small_grid(
        self,
        packed: &[u8],
        shape_of: impl FnOnce(usize) -> Option<Shape>,
        scratch: &mut GridScratch,
        board: &mut Board,
    ) -> Option<()> {
        match self {
            Self::Portable => None,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) => avx2.load_small_grid(packed, shape_of, &mut scratch.avx2, board),
        }
    }

    /// The fewest moves, if the board is small enough to be searched in registers.
    #[inline]
    pub(crate) fn search_small(self, board: &Board) -> Option<Option<u32>> {
        match self {
            Self::Portable => None,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) => avx2.search_small(board),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_back_end_classifies_bytes_as_a_loop_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let bytes: [u8; 64] = std::array::from_fn(|_| {
                let any = rng.u8(..);
                rng.choice([0, 1, 1, 2, 0x7f, 0x80, 0x81, any]).unwrap()
            });
            let mask = |test: fn(u8) -> bool| (0..64).map(|i| u64::from(test(bytes[i])) << i).sum();
            let expected = ByteClasses {
                not_plain: mask(|byte| byte != PLAIN_BYTE),
                continued: mask(|byte| byte >= 0x80),
            };
            for backend in [Backend::Portable, Backend::detect()] {
                assert_eq!(backend.classify(&bytes), expected, "{backend:?} {bytes:?}");
            }
        }
    }
}

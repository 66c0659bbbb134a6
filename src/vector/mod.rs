//! What the processor has, and safe wrappers for it. All of the crate's `unsafe` is written here.
//!
//! Most algorithms are plain loops, which [`Backend::specialize`] compiles for an instruction set.
//! The searches in registers use the instructions directly, through `avx2` and `avx512`.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
pub(crate) mod avx2;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
pub(crate) mod avx512;
#[cfg(target_arch = "x86_64")]
mod generation;
mod picker;
mod portable;
#[allow(unsafe_code)]
mod prefetch;

pub(crate) use picker::Picker;
pub(crate) use prefetch::{prefetch, prefetch_all};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Backend {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    /// AVX-512 for groups of small boards, and AVX2 for everything else.
    #[cfg(target_arch = "x86_64")]
    Avx512(avx2::Avx2, avx512::Avx512),
}

impl Backend {
    /// The fastest that this processor supports.
    pub(crate) fn detect() -> Self {
        Self::supported().last().unwrap_or(Self::Portable)
    }

    /// From the slowest to the fastest.
    pub(crate) fn supported() -> impl Iterator<Item = Self> {
        let backends = std::iter::once(Self::Portable);
        #[cfg(target_arch = "x86_64")]
        let backends = {
            let (avx2, avx512) = (avx2::Avx2::detect(), avx512::Avx512::detect());
            let both = avx2.zip(avx512).map(|(avx2, avx512)| Self::Avx512(avx2, avx512));
            backends.chain(avx2.map(Self::Avx2)).chain(both)
        };
        backends
    }

    /// Runs `work` compiled for this back end's instruction set, as far as it is inlined.
    #[inline(always)]
    pub(crate) fn specialize<T>(self, work: impl FnOnce(Self) -> T) -> T {
        match self {
            Self::Portable => work(Self::Portable),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) | Self::Avx512(avx2, _) => avx2.specialize(
                #[inline(always)]
                || work(Self::Avx2(avx2)),
            ),
        }
    }

    /// The top bit of each of 64 bytes, the first in the lowest bit.
    #[inline(always)]
    pub(crate) fn top_bits(self, bytes: &[u8; 64]) -> u64 {
        match self {
            Self::Portable => portable::top_bits(bytes),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) | Self::Avx512(avx2, _) => avx2.top_bits(bytes),
        }
    }

    /// Which of 64 bytes differ from `usual`, in the same order.
    #[inline(always)]
    pub(crate) fn differing(self, bytes: &[u8; 64], usual: u8) -> u64 {
        match self {
            Self::Portable => portable::differing(bytes, usual),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) | Self::Avx512(avx2, _) => avx2.differing(bytes, usual),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    /// Every property test runs on these. This writes past the test harness, so that it is seen.
    #[test]
    fn the_back_ends_under_test_are_named() {
        let names = Vec::from_iter(Backend::supported().map(|backend| format!("{backend:?}")));
        let absent = ["Avx2", "Avx512"].into_iter();
        let absent = Vec::from_iter(absent.filter(|name| !names.concat().contains(name)));
        let tested = Vec::from_iter(names.iter().filter_map(|name| name.split('(').next()));
        writeln!(std::io::stderr(), "\nback ends tested: {tested:?}; NOT tested here: {absent:?}")
            .unwrap();
        assert_eq!(tested.len() + absent.len(), 3);
    }

    #[test]
    fn every_back_end_picks_what_a_loop_does() {
        let (mut rng, mut picker) = (fastrand::Rng::with_seed(1), Picker::default());
        for _ in 0..5000 {
            let (density, length) = (rng.choice([0, 1, 10, 50, 100]).unwrap(), rng.usize(..400));
            let bytes: Vec<u8> =
                (0..length).map(|_| if rng.u8(..100) < density { rng.u8(..) } else { 1 }).collect();
            let places = |test: fn(u8) -> bool| {
                Vec::from_iter((0..length as u32).filter(|&at| test(bytes[at as usize])))
            };
            for backend in Backend::supported() {
                let differing = picker.pick::<8>(&bytes, usize::MAX, |block, skip| {
                    backend.differing(block, 1) >> skip
                });
                assert_eq!(differing, places(|byte| byte != 1), "{backend:?}");
                let high = picker
                    .pick::<2>(&bytes, usize::MAX, |block, skip| backend.top_bits(block) >> skip);
                assert_eq!(high, places(|byte| byte >= 0x80), "{backend:?}");
            }
        }
    }
}

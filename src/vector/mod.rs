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
mod doubles;
#[cfg(target_arch = "x86_64")]
mod generation;
#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod neon;
mod picker;
mod portable;
#[allow(unsafe_code)]
mod prefetch;

use std::sync::LazyLock;

pub(crate) use doubles::Doubles;
pub(crate) use picker::Picker;
pub(crate) use prefetch::{prefetch, prefetch_all};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Backend {
    Portable,
    #[cfg(target_arch = "aarch64")]
    Neon,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    /// AVX-512 for groups of small boards, and AVX2 for everything else.
    #[cfg(target_arch = "x86_64")]
    Avx512(avx2::Avx2, avx512::Avx512),
}

impl Backend {
    /// The fastest that this processor supports. To measure a lesser processor's searches, the
    /// variable `LADDERS_BACKEND` can name another that it supports. Any other name is an error.
    pub(crate) fn chosen() -> Result<Self, &'static str> {
        static CHOSEN: LazyLock<Result<Backend, String>> = LazyLock::new(|| {
            let wanted = std::env::var_os("LADDERS_BACKEND").unwrap_or_default();
            let is_wanted = |backend: &Backend| wanted.is_empty() || wanted == backend.name();
            Backend::supported().filter(is_wanted).last().ok_or_else(|| {
                let names = Vec::from_iter(Backend::supported().map(Backend::name)).join(", ");
                format!("LADDERS_BACKEND is {wanted:?}; on this processor, use one of {names}")
            })
        });
        CHOSEN.as_ref().copied().map_err(String::as_str)
    }

    /// For callers that cannot fail. The command, the service and Python report a bad name first.
    pub(crate) fn detect() -> Self {
        Self::chosen().unwrap_or_else(|_| Self::supported().last().unwrap_or(Self::Portable))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            #[cfg(target_arch = "aarch64")]
            Self::Neon => "neon",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) => {
                if avx2.has_fast_pdep {
                    "pdep"
                } else {
                    "avx2"
                }
            }
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(..) => "avx512",
        }
    }

    /// From the slowest to the fastest.
    pub(crate) fn supported() -> impl Iterator<Item = Self> {
        let backends = std::iter::once(Self::Portable);
        #[cfg(target_arch = "x86_64")]
        let backends = {
            let (avx2, avx512) = (avx2::Avx2::detect(), avx512::Avx512::detect());
            let both = avx2.zip(avx512).map(|(avx2, avx512)| Self::Avx512(avx2, avx512));
            let without_pdep = avx2.filter(|avx2| avx2.has_fast_pdep).map(avx2::Avx2::without_pdep);
            backends.chain(without_pdep.into_iter().chain(avx2).map(Self::Avx2)).chain(both)
        };
        #[cfg(target_arch = "aarch64")]
        let backends = backends.chain([Self::Neon]);
        backends
    }

    /// Runs `work` compiled for this back end's instruction set, as far as it is inlined.
    #[inline(always)]
    pub(crate) fn specialize<T>(self, work: impl FnOnce(Self) -> T) -> T {
        match self {
            Self::Portable => work(Self::Portable),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => work(Self::Neon),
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
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) | Self::Avx512(avx2, _) => avx2.top_bits(bytes),
            _ => portable::top_bits(bytes),
        }
    }

    /// Which of 64 bytes differ from `usual`, in the same order.
    #[inline(always)]
    pub(crate) fn differing(self, bytes: &[u8; 64], usual: u8) -> u64 {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) | Self::Avx512(avx2, _) => avx2.differing(bytes, usual),
            _ => portable::differing(bytes, usual),
        }
    }

    /// The byte of `table` that each index names. Every index must be below 16.
    #[inline(always)]
    pub(crate) fn shuffle(self, table: &[u8; 16], indices: &[u8; 16]) -> [u8; 16] {
        match self {
            Self::Portable => portable::shuffle(table, indices),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => neon::shuffle(table, indices),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) | Self::Avx512(avx2, _) => avx2.shuffle(table, indices),
        }
    }

    /// Adds each bit to its own count, which must stay below 256.
    #[inline(always)]
    pub(crate) fn count_bits(self, counts: &mut [u8; 64], bits: u64) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) | Self::Avx512(avx2, _) => avx2.count_bits(counts, bits),
            _ => portable::count_bits(counts, bits),
        }
    }

    /// For each of 64 places, whether that byte of `set` has that bit. A set has up to 8 words. A
    /// place whose byte is outside the set must have no bit.
    #[inline(always)]
    pub(crate) fn look_up<const W: usize>(
        self,
        set: &[u64; W],
        bytes: &[u8; 64],
        bits: &[u8; 64],
    ) -> u64 {
        match self {
            Self::Portable => portable::look_up(set, bytes, bits),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => neon::look_up(set, bytes, bits),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) | Self::Avx512(avx2, _) => avx2.look_up(set, bytes, bits),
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
        let names = Vec::from_iter(Backend::supported().map(Backend::name));
        writeln!(std::io::stderr(), "\nback ends tested on this processor: {names:?}").unwrap();
        assert!(names.contains(&"portable") && names.contains(&Backend::detect().name()));
    }

    #[test]
    fn every_back_end_shuffles_looks_up_and_counts_as_a_loop_does() {
        fn check<const W: usize>(rng: &mut fastrand::Rng) {
            let set: [u64; W] = std::array::from_fn(|_| rng.u64(..));
            let bytes = std::array::from_fn(|_| rng.u8(..8 * W as u8));
            let bits = std::array::from_fn(|_| 1 << rng.u8(..8));
            let (table, indices) =
                (rng.u128(..).to_le_bytes(), std::array::from_fn(|_| rng.u8(..16)));
            for backend in Backend::supported() {
                assert_eq!(
                    backend.look_up(&set, &bytes, &bits),
                    portable::look_up(&set, &bytes, &bits)
                );
                assert_eq!(backend.shuffle(&table, &indices), portable::shuffle(&table, &indices));
                let mut counts = bytes;
                backend.count_bits(&mut counts, set[0]);
                assert_eq!(counts, std::array::from_fn(|at| bytes[at] + (set[0] >> at & 1) as u8));
            }
        }
        let mut rng = fastrand::Rng::with_seed(2);
        for check in [check::<2>, check::<4>, check::<7>, check::<8>].repeat(100) {
            check(&mut rng);
        }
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

//! Vector instructions, chosen at run time. All of the crate's `unsafe` is below this module.
//!
//! The algorithms are plain loops over arrays, written once. A [`Backend`] compiles them for its
//! instruction set, and supplies the one step that compilers do not find by themselves.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
mod picker;
mod portable;
#[allow(unsafe_code)]
mod prefetch;

pub(crate) use picker::Picker;
pub(crate) use prefetch::prefetch;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Backend {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
}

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

    /// Which of 64 values pass `test`, the first in the lowest bit.
    #[inline(always)]
    pub(crate) fn mask<T: Copy>(self, values: &[T; 64], test: impl Fn(T) -> bool) -> u64 {
        let mut flags = [0; 64];
        for (flag, &value) in flags.iter_mut().zip(values) {
            *flag = if test(value) { 0xff } else { 0 };
        }
        match self {
            Self::Portable => portable::top_bits(&flags),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) => avx2.top_bits(&flags),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_back_end_picks_what_a_loop_does() {
        let (mut rng, mut picker) = (fastrand::Rng::with_seed(1), Picker::default());
        for _ in 0..5000 {
            let density = rng.choice([0, 1, 10, 50, 100]).unwrap();
            let values: Vec<u8> = (0..rng.usize(..400)).map(|_| rng.u8(..100)).collect();
            let expected: Vec<u32> =
                (0..values.len() as u32).filter(|&at| values[at as usize] < density).collect();
            for backend in [Backend::Portable, Backend::detect()] {
                let mask =
                    |block: &[u8; 64], skip| backend.mask(block, |value| value < density) >> skip;
                assert_eq!(picker.pick::<_, 8>(&values, mask), expected, "{backend:?}");
                assert_eq!(picker.pick::<_, 2>(&values, mask), expected, "{backend:?}");
            }
        }
    }
}

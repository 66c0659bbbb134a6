//! Arithmetic on four doubles at once. Every back end rounds alike, so the results are the same.
//!
//! These could be plain loops, but the compiler then splits many of them into single doubles.

use super::Backend;

pub(crate) type Doubles = [f64; 4];

impl Backend {
    /// `sums + left * right` in each lane.
    #[inline(always)]
    pub(crate) fn add_product(self, sums: Doubles, left: Doubles, right: Doubles) -> Doubles {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) | Self::Avx512(avx2, _) => avx2.add_product(sums, left, right),
            _ => {
                let [sums, left, right] = [sums, left, right].map(wide::f64x4::from_array);
                (sums + left * right).to_array()
            }
        }
    }

    /// The sum of each vector's lanes.
    #[inline(always)]
    pub(crate) fn totals(self, vectors: [Doubles; 4]) -> Doubles {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) | Self::Avx512(avx2, _) => avx2.totals(vectors),
            _ => vectors.map(|[a, b, c, d]| (a + b) + (c + d)),
        }
    }
}

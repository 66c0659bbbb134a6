//! The search for short games on small boards, by looking up each square's destination.
//!
//! [`levels`] has the search itself, over a small interface to sets of squares. [`words`] gives it
//! the sets of AVX2 and NEON, and `avx512` gives it sets that fill one register. Each has a loader
//! for its own layout.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod levels;
mod words;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx512::Avx512Group;
pub(crate) use words::{Details, SmallCells, WordsGroup};

//! The search for short games on small boards, by looking up each square's destination.
//!
//! [`levels`] has the search itself, over a small interface to sets of squares. [`words`] gives it
//! the sets of AVX2 and NEON, and `avx512` gives it sets that fill one register. Each has a loader
//! that fills a [`small`] board in its own layout. Routes and moves left are read from the search's
//! [`trail`].

#[cfg(target_arch = "x86_64")]
mod avx512;
mod levels;
mod small;
mod trail;
mod words;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx512::Avx512Group;
pub(crate) use levels::Goal;
pub(crate) use words::{SmallCells, WordsGroup};

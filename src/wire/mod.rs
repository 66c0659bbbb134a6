//! Formats only: from a request's bytes to borrowed boards, and from answers to bytes.
//!
//! The [`scan`]ner lends the engine the usual encodings of a board, as they lie. Everything else,
//! and every error message, comes from prost by way of [`decode`].

#[cfg(any(test, fuzzing))]
pub(crate) mod agreement;
mod analysis;
mod array;
mod decode;
pub mod embedded;
pub(crate) mod fields;
mod guard;
mod matrix;
mod reply;
mod scan;

pub use analysis::analyze;
pub(crate) use analysis::{GameWithId, load_game};
pub use array::solve_array;
pub(crate) use array::{Array, ArrayAnswers};
pub use decode::solve;
pub(crate) use fields::not_a;
pub(crate) use reply::{Outcome, Reply};
pub(crate) use scan::EncodedBoards;

//! Formats only: from a request's bytes to borrowed boards, and from answers to bytes.
//!
//! The [`scan`]ner lends the engine the usual encodings of a board, as they lie. Everything else,
//! and every error message, comes from prost by way of [`decode`].

#[cfg(any(test, fuzzing))]
pub(crate) mod agreement;
pub(crate) mod analysis;
mod array;
mod array_answers;
pub(crate) mod batch;
mod decode;
mod fields;
mod guard;
mod matrix;
mod scan;
mod solutions;
mod tally;

pub(crate) use array::Array;
pub(crate) use array_answers::{ArrayAnswers, BAD, array_figures};
pub(crate) use fields::not_a;
pub(crate) use scan::EncodedBoards;
#[cfg(feature = "service")]
pub(crate) use solutions::most_solution_bytes;
pub(crate) use solutions::{EncodedSolutions, Envelope, Solutions};
pub(crate) use tally::Tally;

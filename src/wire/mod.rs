//! From a `Board`'s bytes to its `Solution`'s bytes, with no transport in sight.
//!
//! An [`Engine`] tries the [`scan`]ner, which takes the usual encodings of good boards straight
//! into its [`Board`](crate::Board). Everything else, and every error message, comes from prost
//! by way of [`decode`].

#[cfg(any(test, fuzzing))]
pub(crate) mod agreement;
mod analysis;
mod answer;
mod array;
mod cells;
mod decode;
mod encode;
mod engine;
pub(crate) mod fields;
mod guard;
mod matrix;
mod scan;

pub use analysis::analyze;
pub(crate) use analysis::{Inquiry, load_game};
pub(crate) use answer::Answer;
pub use array::solve_array;
pub(crate) use array::{Array, ArrayAnswers};
pub(crate) use decode::not_a;
pub(crate) use encode::encode_board;
use engine::Question;
pub use engine::solve;
pub(crate) use engine::{Engine, Interruption, Settings, loading_bytes, searching_bytes, work_of};

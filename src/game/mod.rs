//! A checked board, the rules it is played by, and what can be wrong with either.

mod bitmap;
mod board;
mod course;
mod error;
mod jumps;
mod rules;
mod shape;

pub(crate) use bitmap::Bitmap;
pub use board::{Board, Move};
pub(crate) use board::{DEFAULT_MAX_SQUARES, PLAIN, PLAIN_BYTE};
pub(crate) use course::{Course, Route};
pub(crate) use error::Fault;
pub use error::{BoardError, ErrorKind};
pub(crate) use jumps::Jumps;
pub(crate) use rules::MAX_DIE_SIDES;
pub use rules::{Overshoot, Rules};
#[cfg(feature = "proto")]
pub(crate) use shape::check_squares;
pub(crate) use shape::{Numbering, Shape};

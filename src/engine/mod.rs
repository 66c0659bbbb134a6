//! Decides how boards are solved, and what they cost. It knows no protobuf.
//!
//! A [`Source`] lends it boards, and it gives each board's [`Answer`] to a [`Sink`], in order.
//! Small boards are solved in a [`group`]. Any other is [`load`]ed and searched alone. Statistics
//! that take long are finished outside the engine, in [`turn`], where they can pause.

mod block;
pub(crate) mod cost;
mod group;
mod load;
mod packed;
#[cfg(target_arch = "x86_64")]
mod registers;
mod roles;
mod solving;
mod turn;

pub use block::solve_grids;
pub(crate) use block::{Block, BlockShape};
pub(crate) use group::prefetch_board;
pub(crate) use roles::{
    Answer, Figures, Layout, Pairs, Puzzle, Question, Settings, Sink, Source, Wanted,
};
pub(crate) use solving::{Engine, Progress};
#[cfg(any(test, fuzzing))]
pub(crate) use solving::{load_lent, solve_as_group};
pub(crate) use turn::{Memory, Unlimited, answer, answer_all, answer_at_once};

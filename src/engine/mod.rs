//! Decides how boards are solved, and what they cost. It knows no protobuf.
//!
//! [`Engine::answer`] is the only way in. A [`Source`] lends it boards, and it gives each board's
//! [`Answer`] to a [`Sink`], in order. Small boards are solved in a [`group`]. Any other is
//! [`load`]ed and searched alone.

mod asked;
pub(crate) mod cost;
mod entrance;
mod grids;
mod group;
mod load;
mod packed;
mod registers;
mod sink;
mod source;
mod workspace;

pub(crate) use entrance::{Engine, Extent, Settings};
pub use grids::solve_grids;
pub(crate) use sink::{Answer, Detailed, Sink};
pub(crate) use source::{
    CellTaker, Cells, Figures, Layout, Pairs, Puzzle, Question, Source, Wanted, prefetch_board,
};
#[cfg(any(test, fuzzing))]
pub(crate) use workspace::{load_lent, solve_as_group};
#[cfg(feature = "service")]
pub(crate) use {entrance::Memory, workspace::Progress, workspace::Workspace};

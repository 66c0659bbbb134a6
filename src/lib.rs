//! Solves Snakes and Ladders boards in bulk: the fewest die rolls from the first square to the
//! last (LeetCode 909), a route that takes them, and how a board plays with a fair die.
//!
//! ```
//! use ladders::{Board, Rules, Solver, Statistics};
//!
//! let board = Board::from_matrix(&[[-1, -1], [-1, 3]], Rules::default())?;
//! let mut solver = Solver::new();
//! assert_eq!(solver.fewest_moves(&board), Some(1));
//! assert_eq!(solver.route(&board).unwrap()[0].roll, 3);
//! assert_eq!(Statistics::of(&board)?.median_moves, Some(4));
//! # Ok::<(), ladders::BoardError>(())
//! ```
//!
//! [`solve_grids`] takes many boards of one shape at once, and is several times as fast for each.
//!
//! Each further part is a Cargo feature, and all are on by default:
//!
//! | Feature | Gives |
//! |---|---|
//! | `proto` | the generated messages in `proto`, and `solve`, `solve_array` and `analyze` to answer them in process |
//! | `client` | the generated client, and in `client` a stream that resumes |
//! | `service` | `service`, for a tonic server of your own to mount |
//! | `server` | `server`, which hosts it with TLS, health, reflection and metrics |
//! | `cli` | the `ladders` binary |

// Each module uses only those in the groups above it.

// A checked board, and what can be computed about one.
mod game;
mod pacing;
mod search;
mod statistics;
mod vector;

// How many boards are solved, and at what cost.
mod engine;

// Messages to and from the game, and the threads that do it.
#[cfg(feature = "proto")]
#[doc(hidden)]
pub mod embedded;
#[cfg(feature = "proto")]
mod local;
#[cfg(feature = "proto")]
pub mod proto;
#[cfg(feature = "proto")]
mod wire;
#[cfg(feature = "service")]
mod workers;

// The two ends of a connection.
#[cfg(feature = "client")]
pub mod client;
#[cfg(feature = "server")]
pub mod server;
#[cfg(feature = "service")]
pub mod service;

// Text to boards, and the command, which is public for the binary alone.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod input;

pub use engine::solve_grids;
pub use game::{Board, BoardError, ErrorKind, Move, Overshoot, Rules};
#[cfg(fuzzing)]
pub use input::steadiness::reads_steadily;
#[cfg(feature = "proto")]
pub use local::{analyze, solve, solve_array};
pub use search::Solver;
pub use statistics::Statistics;
#[cfg(fuzzing)]
pub use wire::agreement::{guard_bounds_prost, scanner_agrees_with_prost};

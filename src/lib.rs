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
//! For gRPC, [`proto`] has the generated messages and client, [`client`] a stream that resumes,
//! and [`server`] the server. [`solve`] answers a message with no server at all.

// Each module uses only those in the groups above it.

// A checked board, and what can be computed about one.
mod game;
mod search;
mod statistics;
mod vector;

// Messages to and from the game, and the threads that do it.
pub mod proto;
mod wire;
mod workers;

// The two ends of a connection.
pub mod client;
pub mod server;

// Public for the binary alone.
#[doc(hidden)]
pub mod cli;

pub use game::{Board, BoardError, ErrorKind, Move, Overshoot, Rules};
pub use search::Solver;
pub use statistics::Statistics;
#[cfg(fuzzing)]
pub use wire::agreement::scanner_agrees_with_prost;
pub use wire::solve;

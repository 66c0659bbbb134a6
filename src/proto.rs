//! The messages and the client generated from `ladders/v1/solver.proto`.
//!
//! Later releases may add messages, fields and variants. So build each message with
//! `..Default::default()`, and give every `match` on a generated enum a wildcard arm.
//!
//! ```
//! use ladders::proto::{Board, Track, board::Layout};
//!
//! let track = Track { squares: 9, ..Default::default() };
//! let board = Board { layout: Some(Layout::Track(track)), ..Default::default() };
//! ```
#![allow(missing_docs, reason = "prost does not document oneof fields and enums")]

include!(concat!(env!("OUT_DIR"), "/ladders.v1.rs"));

/// The schema and its imports as a `FileDescriptorSet`, for reflection.
#[cfg(feature = "server")]
pub(crate) const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
/// Names a [`BoardError`] among a status's details.
#[cfg(any(feature = "client", feature = "service"))]
pub(crate) const BOARD_ERROR_TYPE_URL: &str = "type.googleapis.com/ladders.v1.BoardError";
/// The trailer that gives the place in its stream, from 1, of a board that ended the call.
#[cfg(any(feature = "client", feature = "service"))]
pub(crate) const POSITION_TRAILER: &str = "ladders-board-position";
pub(crate) const MAX_ID_BYTES: usize = 1 << 10;

impl Solution {
    /// The answer to a bad board. An id that is too long is not echoed.
    pub(crate) fn refusal(id: &str, error: BoardError) -> Self {
        let id = if id.len() > MAX_ID_BYTES { String::new() } else { id.to_owned() };
        Self { id, outcome: Some(solution::Outcome::Error(error)), ..Self::default() }
    }
}

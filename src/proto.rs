//! The messages and the client generated from `ladders/v1/solver.proto`.
//!
//! Later releases may add fields and variants. Build messages with `..Default::default()`, and
//! give every `match` on a generated enum a wildcard arm.
//!
//! ```
//! use ladders::proto::{Board, Track, board::Layout};
//!
//! let track = Track { squares: 9, ..Default::default() };
//! let board = Board { layout: Some(Layout::Track(track)), ..Default::default() };
//! ```
#![allow(missing_docs, reason = "prost does not document oneof fields and enums")]

tonic::include_proto!("ladders.v1");

/// The schema and its imports as a `FileDescriptorSet`, for reflection.
pub(crate) const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");
/// Names a [`BoardError`] among a status's details.
pub(crate) const BOARD_ERROR_TYPE_URL: &str = "type.googleapis.com/ladders.v1.BoardError";

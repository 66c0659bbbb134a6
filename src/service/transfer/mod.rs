//! A call's bytes, in and out.
//!
//! The [`Intake`] reads HTTP/2 frames, has the [`splitter`] cut them into messages, and has a worker
//! undo any [`compression`]. The [`Outbox`] holds answers until the client takes them.

mod compression;
mod framing;
mod intake;
mod outbox;
mod splitter;

pub(super) use compression::ACCEPTED_ENCODINGS;
pub(super) use framing::{HEADER_BYTES, Messages, framed, header};
pub(super) use intake::Intake;
pub(super) use outbox::{Outbox, PIECE_BYTES};

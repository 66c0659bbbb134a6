//! Spreads chunks of records over worker threads and puts the results back in order.
//!
//! Nothing here knows about gRPC or boards. The [`Pool`] owns the threads, a [`Lane`] is one
//! caller's fair share of them, and a [`Pipeline`] runs a lane's [`Chunk`]s.

mod pipeline;
mod pool;
mod queue;

pub(crate) use pipeline::{Chunk, Pipeline, Turn};
pub(crate) use pool::{Job, Lane, Panicked, Pool};

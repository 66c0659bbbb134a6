//! Spreads chunks of records over worker threads and puts the results back in order.
//!
//! Nothing here knows about gRPC or boards. The [`Pool`] owns the threads, a [`Lane`] is one
//! caller's fair share of them, a [`Pipeline`] runs a lane's [`Chunk`]s, and a [`Budget`] counts
//! the output that all callers hold.

mod budget;
mod lead;
mod pipeline;
mod pool;
mod queue;

pub(crate) use budget::{Budget, Charge};
pub(crate) use pipeline::{Chunk, Done, Pipeline, Ran, TURN_WORK};
pub(crate) use pool::{Lane, Panicked, Pool};

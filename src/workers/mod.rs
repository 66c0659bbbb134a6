//! Spreads chunks of records over worker threads and puts the results back in order.
//!
//! Nothing here knows about gRPC or boards. The [`Pool`] owns the threads, a [`Lane`] is one
//! caller's fair share of them, [`Ordered`] runs a lane's [`Chunk`]s, and a [`Budget`] bounds
//! the bytes that all callers hold.

mod budget;
mod ordered;
mod pool;
mod queue;
mod turn;

pub(crate) use budget::{Budget, Lease};
pub(crate) use ordered::{Chunk, Done, Ordered};
pub(crate) use pool::{Lane, Panicked, Pool};
pub(crate) use turn::Turn;

//! Keeps the server within its memory by four rules.
//!
//! 1. The defaults fit in the limit, as [`sizes`](super::sizes) sees to.
//! 2. Large things wait their turn for a reservation, in [`admission`].
//! 3. A call goes at its reader's pace, and holds only its [share](Account::share) of unsent answers.
//! 4. A call is ended only when that helps someone, in [`shedding`].

mod account;
mod activity;
mod admission;
mod capacity;
mod peer;
mod roster;
mod shedding;
mod usage;

use std::sync::Arc;

pub(super) use account::{Account, Reservation};
pub(super) use activity::{Activity, Held, Holding, Labels};
pub(super) use admission::most_held;
pub(super) use capacity::{Capacity, Room, SMALL_BYTES};
pub(crate) use peer::Peer;
#[cfg(feature = "server")]
pub(crate) use peer::UNSENT_SOCKET_BYTES;
pub(crate) use roster::Listing;
pub(super) use shedding::{close, take_slot};

use super::{config::Config, metrics::Metrics};

/// The watch has a thread of its own, because the I/O threads are at their busiest just when memory
/// runs out. It ends when the capacity is dropped.
pub(super) fn start(config: &Config, metrics: Arc<Metrics>) -> std::io::Result<Arc<Capacity>> {
    let capacity = Arc::new(Capacity::new(config.clone(), metrics));
    let watched = Arc::downgrade(&capacity);
    std::thread::Builder::new()
        .name("ladders-watch".into())
        .spawn(move || shedding::watch(&watched))?;
    Ok(capacity)
}

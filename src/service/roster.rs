//! Lists of the open calls and the open connections.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio_util::sync::CancellationToken;

use super::activity::lock;

/// The connection that a call came on. Our own server puts it in each request's extensions.
#[derive(Clone, Default)]
pub(crate) struct Peer {
    pub(crate) address: Option<SocketAddr>,
    /// Cancelling it closes the connection. A host's connections cannot be closed.
    pub(crate) close: Option<CancellationToken>,
}

pub(crate) struct Roster<T>(Arc<Mutex<BTreeMap<u64, T>>>);

/// A place in a roster, until dropped.
pub(crate) struct Entry<T> {
    roster: Arc<Mutex<BTreeMap<u64, T>>>,
    key: u64,
}

impl<T: Clone> Roster<T> {
    pub(super) fn new() -> Self {
        Self(Arc::default())
    }

    pub(super) fn add(&self, member: T) -> Entry<T> {
        let mut members = lock(&self.0);
        let key = members.last_key_value().map_or(0, |(last, _)| last + 1);
        members.insert(key, member);
        Entry { roster: self.0.clone(), key }
    }

    pub(super) fn len(&self) -> usize {
        lock(&self.0).len()
    }

    /// The oldest first.
    pub(super) fn members(&self) -> Vec<T> {
        lock(&self.0).values().cloned().collect()
    }
}

impl<T> Drop for Entry<T> {
    fn drop(&mut self) {
        lock(&self.roster).remove(&self.key);
    }
}

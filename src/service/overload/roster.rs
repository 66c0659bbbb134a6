//! A list of the open calls, or of the open connections.

use std::sync::Arc;

use parking_lot::Mutex;
use slab::Slab;

pub(in crate::service) struct Roster<T>(Arc<Mutex<Slab<Arc<T>>>>);

/// A place in a roster, until dropped.
pub(crate) struct Listing<T> {
    roster: Roster<T>,
    key: usize,
}

impl<T> Roster<T> {
    pub(super) fn new() -> Self {
        Self(Arc::default())
    }

    pub(in crate::service) fn add(&self, member: Arc<T>) -> Listing<T> {
        Listing { key: self.0.lock().insert(member), roster: Self(self.0.clone()) }
    }

    pub(super) fn members(&self) -> Vec<Arc<T>> {
        self.0.lock().iter().map(|(_, member)| member.clone()).collect()
    }
}

impl<T> Drop for Listing<T> {
    fn drop(&mut self) {
        self.roster.0.lock().remove(self.key);
    }
}

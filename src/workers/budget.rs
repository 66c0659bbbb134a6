//! A count of bytes held across all callers, with a limit at which they stop causing more.
//!
//! The limit is soft, because an answer's size is known only once it exists.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tokio::sync::Notify;

pub(crate) struct Budget {
    limit: usize,
    held: AtomicUsize,
    /// Rung by the charge that takes `held` back under the limit, for callers of `room`.
    freed: Notify,
}

/// Bytes counted against a [`Budget`] until dropped.
pub(crate) struct Charge {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Budget {
    pub(crate) fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, held: AtomicUsize::new(0), freed: Notify::new() })
    }

    pub(crate) fn held(&self) -> usize {
        self.held.load(SeqCst)
    }

    pub(crate) fn limit(&self) -> usize {
        self.limit
    }

    pub(crate) fn has_room(&self) -> bool {
        self.held() < self.limit
    }

    pub(crate) async fn room(&self) {
        loop {
            let freed = self.freed.notified();
            if self.has_room() {
                return;
            }
            freed.await;
        }
    }

    pub(crate) fn charge(self: &Arc<Self>, bytes: usize) -> Charge {
        let mut charge = Charge { budget: self.clone(), bytes: 0 };
        charge.set(bytes);
        charge
    }
}

impl Charge {
    pub(crate) fn set(&mut self, bytes: usize) {
        let Budget { held, limit, freed } = &*self.budget;
        let before = std::mem::replace(&mut self.bytes, bytes);
        if bytes > before {
            held.fetch_add(bytes - before, SeqCst);
        } else if bytes < before {
            let was = held.fetch_sub(before - bytes, SeqCst);
            if was >= *limit && was - (before - bytes) < *limit {
                freed.notify_waiters();
            }
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.set(0);
    }
}

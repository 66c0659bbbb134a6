//! A count of bytes held across all callers, with a limit at which they stop taking more.
//!
//! The limit is soft, because an answer's size is known only once it exists. Callers record
//! what they hold, and ask for room before they cause more.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tokio::sync::{Mutex, Notify, OwnedMutexGuard};

#[derive(Clone)]
pub(crate) struct Budget(Arc<Shared>);

struct Shared {
    limit: usize,
    held: AtomicUsize,
    freed: Notify,
    /// Lets one lease at a time grow past the limit. Without it, half-received messages could
    /// fill the budget and wait on each other for ever.
    overdraft: Arc<Mutex<()>>,
}

/// Bytes counted against a [`Budget`] until dropped.
pub(crate) struct Lease {
    budget: Budget,
    bytes: usize,
    overdraft: Option<OwnedMutexGuard<()>>,
}

impl Budget {
    pub(crate) fn new(limit: usize) -> Self {
        Self(Arc::new(Shared {
            limit,
            held: AtomicUsize::new(0),
            freed: Notify::new(),
            overdraft: Arc::default(),
        }))
    }

    pub(crate) fn held(&self) -> usize {
        self.0.held.load(SeqCst)
    }

    pub(crate) fn limit(&self) -> usize {
        self.0.limit
    }

    pub(crate) fn has_room(&self) -> bool {
        self.held() < self.0.limit
    }

    pub(crate) async fn room(&self) {
        loop {
            let freed = self.0.freed.notified();
            if self.has_room() {
                return;
            }
            freed.await;
        }
    }

    pub(crate) fn lease(&self, bytes: usize) -> Lease {
        let mut lease = Lease { budget: self.clone(), bytes: 0, overdraft: None };
        lease.set(bytes);
        lease
    }
}

impl Lease {
    pub(crate) fn set(&mut self, bytes: usize) {
        let Shared { held, limit, freed, .. } = &*self.budget.0;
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

    /// Waits until the budget has room, or it is this lease's turn at the overdraft.
    pub(crate) async fn may_grow(&mut self) {
        if self.is_overdrawing() || self.budget.has_room() {
            return;
        }
        tokio::select! {
            () = self.budget.room() => {}
            turn = self.budget.0.overdraft.clone().lock_owned() => self.overdraft = Some(turn),
        }
    }

    /// If so, others may be waiting for this lease to end.
    pub(crate) fn is_overdrawing(&self) -> bool {
        self.overdraft.is_some()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.set(0);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_full_budget_lets_one_lease_grow_at_a_time() {
        let budget = Budget::new(100);
        let [mut first, mut second, mut third] = [50, 50, 50].map(|bytes| budget.lease(bytes));
        first.may_grow().await;
        assert!(first.is_overdrawing());
        assert!(second.may_grow().now_or_never().is_none());

        drop(first);
        second.may_grow().await;
        let mut waiting = Box::pin(third.may_grow());
        assert!((&mut waiting).now_or_never().is_none());
        second.set(10);
        waiting.await;
        assert!(!third.is_overdrawing());
        assert_eq!(budget.held(), 60);
    }
}

//! Who may hold how many bytes, where the amount is known beforehand.
//!
//! A holder reserves all that it needs before it takes any, so every holder can finish and none
//! waits for another. The room is in two shares:
//!
//! - The *ordered* share goes strictly by arrival, so nobody starves.
//! - The *express* share lets the smallest overtake. Nobody may take more than half of what is
//!   free there, so room is always left for someone smaller.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::SetOnce;

/// Up to this many bytes need no reservation, so small calls are always served.
pub(super) const SMALL_BYTES: usize = 256 << 10;

pub(super) struct Admission(Mutex<Ledger>);

struct Ledger {
    ordered: Share,
    express: Share,
    /// By arrival. Bounded, since each call has a few at most.
    waiting: VecDeque<Arc<Claim>>,
}

struct Share {
    room: usize,
    held: usize,
}

struct Claim {
    bytes: usize,
    /// Set under the ledger's lock when the claim is granted. Its owner waits on it.
    is_express: SetOnce<bool>,
}

/// A place in the queue, and then the bytes themselves, until dropped.
pub(super) struct Reservation {
    admission: Arc<Admission>,
    claim: Arc<Claim>,
}

impl Admission {
    pub(super) fn new(limit: usize) -> Arc<Self> {
        let [ordered, express] = [5, 2].map(|parts| Share { room: limit / 7 * parts, held: 0 });
        Arc::new(Self(Mutex::new(Ledger { ordered, express, waiting: VecDeque::new() })))
    }

    pub(super) fn reserve(self: &Arc<Self>, bytes: usize) -> Reservation {
        let claim = Arc::new(Claim { bytes, is_express: SetOnce::new() });
        let mut ledger = self.ledger();
        ledger.waiting.push_back(claim.clone());
        ledger.admit();
        Reservation { admission: self.clone(), claim }
    }

    pub(super) fn is_contended(&self) -> bool {
        !self.ledger().waiting.is_empty()
    }

    pub(super) fn held(&self) -> usize {
        let ledger = self.ledger();
        ledger.ordered.held + ledger.express.held
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ledger {
    fn admit(&mut self) {
        // A claim that is larger than the whole ordered share has that share alone.
        while let Some(claim) = self
            .waiting
            .pop_front_if(|claim| self.ordered.held == 0 || claim.bytes <= self.ordered.free())
        {
            self.grant(&claim, false);
        }
        while let Some(index) = (0..self.waiting.len()).min_by_key(|&at| self.waiting[at].bytes)
            && self.waiting[index].bytes <= self.express.free() / 2
            && let Some(claim) = self.waiting.remove(index)
        {
            self.grant(&claim, true);
        }
    }

    fn grant(&mut self, claim: &Claim, is_express: bool) {
        self.share(is_express).held += claim.bytes;
        claim.is_express.set(is_express).expect("a claim leaves the queue once");
    }

    fn share(&mut self, is_express: bool) -> &mut Share {
        if is_express { &mut self.express } else { &mut self.ordered }
    }
}

impl Share {
    fn free(&self) -> usize {
        self.room.saturating_sub(self.held)
    }
}

impl Reservation {
    pub(super) fn is_granted(&self) -> bool {
        self.claim.is_express.initialized()
    }

    /// Safe to cancel: the place in the queue is kept.
    pub(super) async fn granted(&self) {
        self.claim.is_express.wait().await;
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut ledger = self.admission.ledger();
        match self.claim.is_express.get() {
            Some(&is_express) => ledger.share(is_express).held -= self.claim.bytes,
            None => ledger.waiting.retain(|claim| !Arc::ptr_eq(claim, &self.claim)),
        }
        ledger.admit();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    #[test]
    fn the_largest_leave_room_for_smaller_ones_at_every_scale() {
        let admission = Admission::new(126 * MIB);
        let mut all = Vec::new();
        for bytes in [16 * MIB, 8 * MIB, 4 * MIB, MIB, MIB / 2 - 1] {
            let flood: Vec<_> = (0..500).map(|_| admission.reserve(bytes)).collect();
            assert!(flood[0].is_granted() && !flood[499].is_granted(), "{bytes}");
            all.extend(flood);
        }
        assert!(admission.held() <= 126 * MIB);
        drop(all);
        assert_eq!((admission.held(), admission.is_contended()), (0, false));
    }

    #[test]
    fn a_steady_flow_of_smaller_ones_starves_nobody() {
        let admission = Admission::new(56 * MIB);
        let mut flow: VecDeque<_> = (0..30).map(|_| admission.reserve(2 * MIB)).collect();
        let oversized = admission.reserve(100 * MIB);
        for _ in 0..30 {
            assert!(flow.pop_front().unwrap().is_granted());
            flow.push_back(admission.reserve(2 * MIB));
        }
        assert!(oversized.is_granted());
    }

    #[test]
    fn leaving_the_queue_lets_the_next_in() {
        let admission = Admission::new(56 * MIB);
        let [_holder, blocker, next] = [20, 30, 20].map(|size| admission.reserve(size * MIB));
        assert!(!next.is_granted());
        drop(blocker);
        assert!(next.is_granted());
    }
}

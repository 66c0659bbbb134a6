//! Who may hold how many bytes, where the amount is known beforehand.
//!
//! A holder reserves all that it needs before it takes any, so every holder can finish and none
//! waits for another. The room is in three shares:
//!
//! - *Small* amounts never wait. They are counted only to stop streams from reading far ahead.
//! - The *ordered* share goes strictly by arrival, so nobody starves.
//! - The *express* share lets the smallest overtake. Nobody may take more than half of what is
//!   free there, so room is always left for someone smaller.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::SetOnce;

/// Up to this many bytes are granted at once, so small calls are always served.
pub(super) const SMALL_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug)]
enum Share {
    Small,
    Ordered,
    Express,
}

pub(crate) struct Admission {
    /// By share.
    room: [usize; 3],
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    /// By share.
    held: [usize; 3],
    /// By arrival. Bounded, since each call has a few at most.
    waiting: VecDeque<Arc<Claim>>,
}

struct Claim {
    bytes: usize,
    /// Set under the ledger's lock when the claim is granted. Its owner waits on it.
    share: SetOnce<Share>,
}

/// A place in the queue, and then the bytes themselves, until dropped.
pub(super) struct Reservation {
    admission: Arc<Admission>,
    claim: Arc<Claim>,
}

impl Admission {
    pub(crate) fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self {
            room: [1, 5, 2].map(|eighths| limit / 8 * eighths),
            ledger: Mutex::default(),
        })
    }

    pub(super) fn reserve(self: &Arc<Self>, bytes: usize) -> Reservation {
        if bytes <= SMALL_BYTES {
            return self.count_as_small(bytes);
        }
        let claim = Arc::new(Claim { bytes, share: SetOnce::new() });
        let mut ledger = self.ledger();
        ledger.waiting.push_back(claim.clone());
        self.admit(&mut ledger);
        Reservation { admission: self.clone(), claim }
    }

    /// For small messages that are already here, whatever they add up to.
    pub(super) fn count_as_small(self: &Arc<Self>, bytes: usize) -> Reservation {
        let claim = Arc::new(Claim { bytes, share: SetOnce::new() });
        self.ledger().grant(&claim, Share::Small);
        Reservation { admission: self.clone(), claim }
    }

    pub(super) fn may_read_ahead(&self) -> bool {
        self.ledger().held[Share::Small as usize] < self.room[Share::Small as usize]
    }

    pub(super) fn is_contended(&self) -> bool {
        !self.ledger().waiting.is_empty()
    }

    pub(super) fn held(&self) -> usize {
        self.ledger().held.iter().sum()
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn admit(&self, ledger: &mut Ledger) {
        let free = |ledger: &Ledger, share: Share| {
            self.room[share as usize].saturating_sub(ledger.held[share as usize])
        };
        loop {
            // What is larger than the whole share has it alone.
            let is_unused = ledger.held[Share::Ordered as usize] == 0;
            let room = if is_unused { usize::MAX } else { free(ledger, Share::Ordered) };
            let Some(claim) = ledger.waiting.pop_front_if(|claim| claim.bytes <= room) else {
                break;
            };
            ledger.grant(&claim, Share::Ordered);
        }
        while let Some(index) = (0..ledger.waiting.len()).min_by_key(|&at| ledger.waiting[at].bytes)
            && ledger.waiting[index].bytes <= free(ledger, Share::Express) / 2
            && let Some(claim) = ledger.waiting.remove(index)
        {
            ledger.grant(&claim, Share::Express);
        }
    }
}

impl Ledger {
    fn grant(&mut self, claim: &Claim, share: Share) {
        self.held[share as usize] += claim.bytes;
        claim.share.set(share).expect("a claim leaves the queue once");
    }
}

impl Reservation {
    pub(super) fn is_granted(&self) -> bool {
        self.claim.share.initialized()
    }

    /// Safe to cancel: the place in the queue is kept.
    pub(super) async fn granted(&self) {
        self.claim.share.wait().await;
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut ledger = self.admission.ledger();
        match self.claim.share.get() {
            Some(&share) => ledger.held[share as usize] -= self.claim.bytes,
            None => ledger.waiting.retain(|claim| !Arc::ptr_eq(claim, &self.claim)),
        }
        if !matches!(self.claim.share.get(), Some(Share::Small)) {
            self.admission.admit(&mut ledger);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    #[test]
    fn the_largest_leave_room_for_smaller_ones_at_every_scale() {
        let admission = Admission::new(144 * MIB);
        let mut all = Vec::new();
        for bytes in [16 * MIB, 8 * MIB, 4 * MIB, MIB, MIB / 2 - 1] {
            let flood: Vec<_> = (0..500).map(|_| admission.reserve(bytes)).collect();
            assert!(flood[0].is_granted() && !flood[499].is_granted(), "{bytes}");
            all.extend(flood);
        }
        assert!(admission.held() <= 126 * MIB && admission.reserve(SMALL_BYTES).is_granted());
        drop(all);
        assert_eq!((admission.held(), admission.is_contended()), (0, false));
    }

    #[test]
    fn a_steady_flow_of_smaller_ones_starves_nobody() {
        let admission = Admission::new(64 * MIB);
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
        let admission = Admission::new(64 * MIB);
        let [_holder, blocker, next] = [20, 30, 20].map(|size| admission.reserve(size * MIB));
        assert!(!next.is_granted());
        drop(blocker);
        assert!(next.is_granted());
    }
}

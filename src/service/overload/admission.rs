//! Who may hold how many bytes, where the amount is known beforehand.
//!
//! A holder reserves all that it needs before it takes any, so every holder can finish and none
//! waits for another. The room is in two shares:
//!
//! - The *ordered* share goes strictly by arrival, so nobody starves.
//! - The *express* share lets the smallest overtake. Nobody may take more than half of what is
//!   free there, so room is always left for someone smaller.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use slab::Slab;
use tokio::sync::SetOnce;

/// Each reservation has an owner of type `O`.
pub(super) struct Admission<O>(Mutex<Ledger<O>>);

struct Ledger<O> {
    ordered: Share,
    express: Share,
    /// Bounded, since each call has a few at most.
    claims: Slab<Claim<O>>,
    /// The keys of the claims that wait, by arrival.
    waiting: VecDeque<usize>,
}

struct Share {
    room: usize,
    held: usize,
}

struct Claim<O> {
    owner: Arc<O>,
    bytes: usize,
    is_express: bool,
    granted: Arc<SetOnce<()>>,
}

/// A place in the queue, and then the bytes themselves, until dropped.
pub(in crate::service) struct Reservation<O> {
    admission: Arc<Admission<O>>,
    key: usize,
    granted: Arc<SetOnce<()>>,
}

/// The most that is ever granted of a room, if no claim is for more than `largest`.
pub(in crate::service) fn most_held(room: usize, largest: usize) -> usize {
    let [ordered, express] = shares(room);
    ordered.room.max(largest) + express.room
}

fn shares(room: usize) -> [Share; 2] {
    [5, 2].map(|sevenths| Share { room: room / 7 * sevenths, held: 0 })
}

impl<O> Admission<O> {
    pub(super) fn new(limit: usize) -> Arc<Self> {
        let [ordered, express] = shares(limit);
        let (claims, waiting) = Default::default();
        Arc::new(Self(Mutex::new(Ledger { ordered, express, claims, waiting })))
    }

    pub(super) fn reserve(self: &Arc<Self>, bytes: usize, owner: Arc<O>) -> Reservation<O> {
        let (granted, mut ledger) = (Arc::new(SetOnce::new()), self.0.lock());
        let key = ledger.claims.insert(Claim {
            owner,
            bytes,
            is_express: false,
            granted: granted.clone(),
        });
        ledger.waiting.push_back(key);
        ledger.admit();
        Reservation { admission: self.clone(), key, granted }
    }

    /// The owners who hold room that another owner waits for.
    pub(super) fn in_the_way(&self) -> Vec<Arc<O>> {
        let Ledger { claims, waiting, .. } = &*self.0.lock();
        let is_awaited = |holder: &Claim<O>| {
            waiting.iter().any(|&key| !Arc::ptr_eq(&claims[key].owner, &holder.owner))
        };
        // Only room in the ordered share is sure to help the first who waits.
        let holders =
            claims.iter().map(|(_, claim)| claim).filter(|claim| claim.granted.initialized());
        let helpful = holders.filter(|holder| !holder.is_express && is_awaited(holder));
        helpful.map(|holder| holder.owner.clone()).collect()
    }
}

impl<O> Ledger<O> {
    fn admit(&mut self) {
        // A claim that is larger than the whole ordered share has that share alone.
        while let Some(key) = self.waiting.pop_front_if(|key| {
            self.ordered.held == 0 || self.claims[*key].bytes <= self.ordered.free()
        }) {
            self.grant(key, false);
        }
        while let Some(index) =
            (0..self.waiting.len()).min_by_key(|&at| self.claims[self.waiting[at]].bytes)
            && self.claims[self.waiting[index]].bytes <= self.express.free() / 2
            && let Some(key) = self.waiting.remove(index)
        {
            self.grant(key, true);
        }
    }

    fn grant(&mut self, key: usize, is_express: bool) {
        self.claims[key].is_express = is_express;
        self.share_of(key).held += self.claims[key].bytes;
        self.claims[key].granted.set(()).expect("a claim leaves the queue once");
    }

    fn shrink(&mut self, key: usize, bytes: usize) {
        let claim = &mut self.claims[key];
        let freed = claim.bytes.saturating_sub(bytes);
        claim.bytes -= freed;
        if claim.granted.initialized() {
            self.share_of(key).held -= freed;
        }
    }

    fn share_of(&mut self, key: usize) -> &mut Share {
        if self.claims[key].is_express { &mut self.express } else { &mut self.ordered }
    }
}

impl Share {
    fn free(&self) -> usize {
        self.room.saturating_sub(self.held)
    }
}

impl<O> Reservation<O> {
    pub(in crate::service) fn is_granted(&self) -> bool {
        self.granted.initialized()
    }

    /// Safe to cancel: the place in the queue is kept.
    pub(in crate::service) async fn granted(&self) {
        self.granted.wait().await;
    }

    /// Gives back all but `bytes`, once the size is known.
    pub(in crate::service) fn shrink(&self, bytes: usize) {
        let mut ledger = self.admission.0.lock();
        ledger.shrink(self.key, bytes);
        ledger.admit();
    }
}

impl<O> Drop for Reservation<O> {
    fn drop(&mut self) {
        let mut ledger = self.admission.0.lock();
        ledger.shrink(self.key, 0);
        ledger.claims.remove(self.key);
        ledger.waiting.retain(|&key| key != self.key);
        ledger.admit();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    fn held<O>(admission: &Admission<O>) -> usize {
        let ledger = admission.0.lock();
        ledger.ordered.held + ledger.express.held
    }

    #[test]
    fn a_holder_is_in_the_way_only_while_someone_else_waits() {
        let (admission, [one, other]) = (Admission::new(56 * MIB), ["one", "other"].map(Arc::new));
        let [first, second] = [(); 2].map(|()| admission.reserve(30 * MIB, one.clone()));
        assert!(!second.is_granted() && admission.in_the_way().is_empty());
        let third = admission.reserve(9 * MIB, other);
        assert_eq!(admission.in_the_way(), [one]);
        first.shrink(MIB);
        assert!(third.is_granted() && admission.in_the_way().is_empty());
    }

    #[test]
    fn the_largest_leave_room_for_smaller_ones_at_every_scale() {
        let admission = Admission::new(126 * MIB);
        let mut all = Vec::new();
        for bytes in [16 * MIB, 8 * MIB, 4 * MIB, MIB, MIB / 2 - 1] {
            let flood: Vec<_> = (0..500).map(|_| admission.reserve(bytes, Arc::new(()))).collect();
            assert!(flood[0].is_granted() && !flood[499].is_granted(), "{bytes}");
            all.extend(flood);
        }
        assert!(held(&admission) <= 126 * MIB);
        drop(all);
        assert_eq!((held(&admission), admission.in_the_way().len()), (0, 0));
    }

    #[test]
    fn a_steady_flow_of_smaller_ones_starves_nobody() {
        let admission = Admission::new(56 * MIB);
        let mut flow: VecDeque<_> =
            (0..30).map(|_| admission.reserve(2 * MIB, Arc::new(()))).collect();
        let oversized = admission.reserve(100 * MIB, Arc::new(()));
        for _ in 0..30 {
            assert!(flow.pop_front().unwrap().is_granted());
            flow.push_back(admission.reserve(2 * MIB, Arc::new(())));
        }
        assert!(oversized.is_granted());
    }

    #[test]
    fn leaving_the_queue_lets_the_next_in() {
        let admission = Admission::new(56 * MIB);
        let [_holder, blocker, next] =
            [20, 30, 20].map(|size| admission.reserve(size * MIB, Arc::new(())));
        assert!(!next.is_granted());
        drop(blocker);
        assert!(next.is_granted());
    }
}

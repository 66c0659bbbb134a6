//! Which job runs next: start-time fair queueing.
//!
//! Each lane has a clock that advances by the time its jobs take, and the job whose lane is
//! furthest behind runs next. A new or idle lane joins at the present, so it neither waits
//! behind busy lanes nor saves up a claim.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A lane's nanoseconds. Workers advance it after each turn.
pub(super) type Clock = Arc<AtomicU64>;

/// The queue is bounded, since each lane's owner limits its jobs.
pub(super) struct Queue<J> {
    /// Jobs are ordered by their lane's clock when they were placed, and then by arrival.
    jobs: BTreeMap<(u64, u64), (Clock, J)>,
    arrivals: u64,
    /// The clock of a lane that has had exactly its share all along.
    now: u64,
}

impl<J> Queue<J> {
    pub(super) fn new() -> Self {
        Self { jobs: BTreeMap::new(), arrivals: 0, now: 0 }
    }

    pub(super) fn push(&mut self, clock: Clock, job: J) {
        self.arrivals += 1;
        let time = clock.fetch_max(self.now, Relaxed).max(self.now);
        self.jobs.insert((time, self.arrivals), (clock, job));
    }

    /// Counts a turn that others waited through. Without this, a steady flow of new lanes would
    /// hold the present still, and a lane that is ahead of it would never run again.
    pub(super) fn advance(&mut self, nanoseconds: u64) {
        if !self.jobs.is_empty() {
            self.now += nanoseconds / (self.jobs.len() as u64 + 1);
        }
    }

    pub(super) fn pop(&mut self) -> Option<(Clock, J)> {
        loop {
            let ((placed, arrival), entry) = self.jobs.pop_first()?;
            let time = entry.0.load(Relaxed);
            if time == placed {
                self.now = self.now.max(time);
                return Some(entry);
            }
            // Its lane has had a turn since.
            self.jobs.insert((time, arrival), entry);
        }
    }
}

#[test]
fn a_steady_flow_of_new_lanes_starves_nobody() {
    let mut queue = Queue::new();
    queue.push(Clock::new(5000.into()), "old");
    let turns = (0..100).position(|_| {
        queue.push(Clock::default(), "new");
        let (_, job) = queue.pop().unwrap();
        queue.advance(1000);
        job == "old"
    });
    assert_eq!(turns, Some(10));
}

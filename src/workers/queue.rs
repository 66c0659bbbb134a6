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

/// Bounded, since each lane's owner limits its jobs.
pub(super) struct Queue<J> {
    /// By the lane's clock when the job was placed, then by arrival.
    jobs: BTreeMap<(u64, u64), (Clock, J)>,
    arrivals: u64,
    /// The latest clock at which any job began.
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

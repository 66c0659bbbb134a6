//! Which job runs next: start-time fair queueing.
//!
//! Each lane has a clock that advances by the time its jobs take, and the job whose lane is
//! furthest behind runs next. A new or idle lane joins at the present, so it neither waits
//! behind busy lanes nor saves up a claim.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::pool::Shift;

#[derive(Default)]
pub(super) struct LaneState {
    /// In nanoseconds.
    pub(super) clock: AtomicU64,
    pub(super) cancelled: AtomicBool,
}

pub(super) struct Job {
    pub(super) lane: Arc<LaneState>,
    pub(super) work: Box<dyn FnOnce(&Shift<'_>) + Send>,
}

/// Bounded, since each lane's owner limits its jobs and a dropped lane takes its jobs with it.
#[derive(Default)]
pub(super) struct Queue {
    /// By the lane's clock when the job was placed, then by arrival.
    jobs: BTreeMap<(u64, u64), Job>,
    arrivals: u64,
    /// The latest clock at which any job began.
    now: u64,
}

impl Queue {
    pub(super) fn push(&mut self, job: Job) {
        self.arrivals += 1;
        let clock = job.lane.clock.fetch_max(self.now, Relaxed).max(self.now);
        self.jobs.insert((clock, self.arrivals), job);
    }

    /// The first job whose lane's clock is `before` this one, and whose lane `is_wanted`.
    pub(super) fn pop(
        &mut self,
        before: u64,
        is_wanted: impl Fn(&Arc<LaneState>) -> bool,
    ) -> Option<Job> {
        loop {
            let mut candidates = self.jobs.extract_if(..(before, 0), |_, job| is_wanted(&job.lane));
            let ((placed, arrival), job) = candidates.next()?;
            let clock = job.lane.clock.load(Relaxed);
            if clock == placed {
                self.now = self.now.max(clock);
                return Some(job);
            }
            // Its lane has had time on another job since.
            self.jobs.insert((clock, arrival), job);
        }
    }

    pub(super) fn remove(&mut self, lane: &Arc<LaneState>) {
        self.jobs.retain(|_, job| !Arc::ptr_eq(&job.lane, lane));
    }
}

//! The worker threads, and each caller's lane into them.

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use futures_util::future::{MapErr, TryFutureExt};
use tokio::sync::oneshot::{self, error::RecvError};

use super::queue::{Job, LaneState, Queue};

const IDLE_AFTER: Duration = Duration::from_millis(500);
/// How many jobs a worker may have begun at once. Each holds its own memory.
const MAX_NESTING: usize = 4;

/// The threads end once this is dropped and the queue is empty.
pub(crate) struct Pool(Arc<Shared>);

struct Shared {
    workers: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    queue: Queue,
    sleepers: usize,
    closed: bool,
}

/// One caller's way into the pool. Dropping it cancels the caller's jobs.
pub(crate) struct Lane {
    pool: Arc<Shared>,
    state: Arc<LaneState>,
}

/// A job's time on a worker.
pub(crate) struct Shift<'a> {
    pool: &'a Shared,
    lane: Arc<LaneState>,
    charged_until: Cell<Instant>,
    /// The job that gave way to this one, and waits beneath it on the same thread.
    outer: Option<&'a Shift<'a>>,
}

#[derive(Debug, thiserror::Error)]
#[error("the solver panicked; this is a bug")]
pub(crate) struct Panicked;

pub(super) type JobResult<T> = MapErr<oneshot::Receiver<T>, fn(RecvError) -> Panicked>;

impl Pool {
    /// A worker calls `on_idle` after half a second without work, to give back memory.
    pub(crate) fn new(workers: NonZeroUsize, on_idle: fn()) -> io::Result<Self> {
        let pool = Self(Arc::new(Shared {
            workers: workers.get(),
            state: Mutex::default(),
            changed: Condvar::new(),
        }));
        for _ in 0..workers.get() {
            let shared = pool.0.clone();
            thread::Builder::new()
                .name("ladders-worker".into())
                .spawn(move || shared.work(on_idle))?;
        }
        Ok(pool)
    }

    pub(crate) fn one_per_core() -> NonZeroUsize {
        thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
    }

    pub(crate) fn lane(&self) -> Lane {
        Lane { pool: self.0.clone(), state: Arc::default() }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.0.state().closed = true;
        self.0.changed.notify_all();
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        // No job runs under the lock, so the state is whole even after a panic.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self, on_idle: fn()) {
        while let Some(job) = self.next_job(on_idle) {
            self.run(job, None);
        }
    }

    fn run(&self, Job { lane, work }: Job, outer: Option<&Shift<'_>>) {
        let shift = Shift { pool: self, lane, charged_until: Cell::new(Instant::now()), outer };
        // A panic drops the job's sender, which is how its caller learns of it.
        let _ = catch_unwind(AssertUnwindSafe(|| work(&shift)));
        shift.charge();
    }

    fn next_job(&self, on_idle: fn()) -> Option<Job> {
        let mut patience = IDLE_AFTER;
        let mut state = self.state();
        loop {
            let job = state.queue.pop(u64::MAX, |_| true);
            if job.is_some() || state.closed {
                return job;
            }
            state.sleepers += 1;
            let waited;
            (state, waited) =
                self.changed.wait_timeout(state, patience).unwrap_or_else(PoisonError::into_inner);
            state.sleepers -= 1;
            if waited.timed_out() {
                drop(state);
                on_idle();
                (state, patience) = (self.state(), Duration::MAX);
            }
        }
    }
}

impl Shift<'_> {
    /// For long work to call often. It runs a job of a lane that has had less time, if one is
    /// waiting, and returns whether this job's result is still wanted.
    pub(super) fn give_way(&self) -> bool {
        let clock = self.charge();
        let begun = || std::iter::successors(Some(self), |shift| shift.outer);
        let mut state = self.pool.state();
        if state.sleepers == 0
            && begun().count() < MAX_NESTING
            && let Some(job) =
                state.queue.pop(clock, |lane| begun().all(|shift| !Arc::ptr_eq(&shift.lane, lane)))
        {
            drop(state);
            self.pool.run(job, Some(self));
            self.charged_until.set(Instant::now());
        }
        !self.lane.cancelled.load(Relaxed)
    }

    /// Brings the lane's clock up to date, and returns it.
    fn charge(&self) -> u64 {
        let now = Instant::now();
        let spent = (now - self.charged_until.replace(now)).as_nanos() as u64;
        self.lane.clock.fetch_add(spent, Relaxed) + spent
    }
}

impl Lane {
    pub(super) fn workers(&self) -> usize {
        self.pool.workers
    }

    /// Runs `work` on a worker.
    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Shift<'_>) -> T + Send + 'static,
    ) -> JobResult<T> {
        let (sender, receiver) = oneshot::channel();
        let job = Job {
            lane: self.state.clone(),
            work: Box::new(|shift| drop(sender.send(work(shift)))),
        };
        let mut state = self.pool.state();
        state.queue.push(job);
        let has_sleeper = state.sleepers > 0;
        drop(state);
        if has_sleeper {
            self.pool.changed.notify_one();
        }
        receiver.map_err(|_| Panicked)
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.state.cancelled.store(true, Relaxed);
        if Arc::strong_count(&self.state) > 1 {
            self.pool.state().queue.remove(&self.state);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_new_lane_goes_before_a_busy_one_and_a_dropped_one_never_runs() {
        let pool = Pool::new(NonZeroUsize::MIN, || {}).unwrap();
        let (busy, dropped, new) = (pool.lane(), pool.lane(), pool.lane());
        busy.spawn(|_| thread::sleep(Duration::from_millis(5))).await.unwrap();

        let (release, gate) = std::sync::mpsc::sync_channel(0);
        let blocker = pool.lane();
        let _blocking = blocker.spawn(move |_| [gate.recv(), gate.recv()]);
        release.send(()).unwrap();
        let order = Arc::new(Mutex::new(Vec::new()));
        let [last, _, _] =
            [(&busy, "busy"), (&dropped, "dropped"), (&new, "new")].map(|(lane, name)| {
                let order = order.clone();
                lane.spawn(move |_| order.lock().unwrap().push(name))
            });
        drop(dropped);
        release.send(()).unwrap();
        last.await.unwrap();
        assert_eq!(*order.lock().unwrap(), ["new", "busy"]);
    }

    #[tokio::test]
    async fn endless_work_gives_way_to_others_and_stops_when_its_lane_is_dropped() {
        let pool = Pool::new(NonZeroUsize::MIN, || {}).unwrap();
        let (first, second) = (pool.lane(), pool.lane());
        let mut endless = Vec::new();
        for lane in [&first, &second] {
            let (began, has_begun) = oneshot::channel();
            endless.push(lane.spawn(|shift| {
                began.send(()).unwrap();
                while shift.give_way() {}
            }));
            has_begun.await.unwrap();
        }
        assert_eq!(pool.lane().spawn(|_| 7).await.unwrap(), 7);
        drop((first, second));
        futures_util::future::try_join_all(endless).await.unwrap();
    }
}

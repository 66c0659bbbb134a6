//! The worker threads, shared fairly by time.
//!
//! Each lane has a clock that advances by the time its jobs take, and the job whose lane is
//! furthest behind runs next (start-time fair queueing). A new or idle lane joins at the
//! present, so it neither waits behind busy lanes nor saves up a claim.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use futures_util::future::{MapErr, TryFutureExt};
use tokio::sync::oneshot::{self, error::RecvError};

const IDLE_AFTER: Duration = Duration::from_millis(500);

/// The threads end once this is dropped and the queue is empty.
pub(crate) struct Pool(Arc<Shared>);

struct Shared {
    workers: usize,
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    /// By start time, then arrival. Bounded, since each lane's owner limits its jobs and a
    /// dropped lane takes its jobs with it.
    jobs: BTreeMap<(u64, u64), Job>,
    arrivals: u64,
    /// The latest start time of any job begun.
    now: u64,
    sleepers: usize,
    closed: bool,
}

struct Job {
    lane: Arc<LaneState>,
    work: Box<dyn FnOnce(&AtomicBool) + Send>,
}

/// One caller's way into the pool. Dropping it cancels the caller's jobs.
pub(crate) struct Lane {
    pool: Arc<Shared>,
    state: Arc<LaneState>,
}

#[derive(Default)]
struct LaneState {
    nanoseconds: AtomicU64,
    cancelled: AtomicBool,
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
            queue: Mutex::default(),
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
        self.0.queue().closed = true;
        self.0.changed.notify_all();
    }
}

impl Shared {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        // No job runs under the lock, so the queue is whole even after a panic.
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self, on_idle: fn()) {
        while let Some((start, Job { lane, work })) = self.next_job(on_idle) {
            let began = Instant::now();
            // A panic drops the job's sender, which is how its caller learns of it.
            let _ = catch_unwind(AssertUnwindSafe(|| work(&lane.cancelled)));
            lane.nanoseconds.fetch_max(start, Relaxed);
            lane.nanoseconds.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
        }
    }

    fn next_job(&self, on_idle: fn()) -> Option<(u64, Job)> {
        let mut patience = IDLE_AFTER;
        let mut queue = self.queue();
        loop {
            if let Some(((start, _), job)) = queue.jobs.pop_first() {
                queue.now = queue.now.max(start);
                return Some((start, job));
            }
            if queue.closed {
                return None;
            }
            queue.sleepers += 1;
            let waited;
            (queue, waited) =
                self.changed.wait_timeout(queue, patience).unwrap_or_else(PoisonError::into_inner);
            queue.sleepers -= 1;
            if waited.timed_out() {
                drop(queue);
                on_idle();
                (queue, patience) = (self.queue(), Duration::MAX);
            }
        }
    }
}

impl Lane {
    pub(super) fn workers(&self) -> usize {
        self.pool.workers
    }

    /// Runs `work` on a worker. Its argument is set once this lane is dropped.
    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        work: impl FnOnce(&AtomicBool) -> T + Send + 'static,
    ) -> JobResult<T> {
        let (sender, receiver) = oneshot::channel();
        let job = Job {
            lane: self.state.clone(),
            work: Box::new(|cancelled| drop(sender.send(work(cancelled)))),
        };
        let mut queue = self.pool.queue();
        queue.arrivals += 1;
        let place = (queue.now.max(self.state.nanoseconds.load(Relaxed)), queue.arrivals);
        queue.jobs.insert(place, job);
        let has_sleeper = queue.sleepers > 0;
        drop(queue);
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
            self.pool.queue().jobs.retain(|_, job| !Arc::ptr_eq(&job.lane, &self.state));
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
}

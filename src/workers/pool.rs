//! The worker threads, and each caller's lane into them.
//!
//! A job is a future, and one poll of it is a turn. Long work pauses about every millisecond,
//! which sends it back to the queue.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{io, thread};

use async_task::{FallibleTask, Runnable};
use futures_util::future::{FutureExt, Map};
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::queue::{Clock, Queue};

const IDLE_AFTER: Duration = Duration::from_millis(500);
/// What a worker allocated may be freed by other threads long after it has fallen idle.
const IDLE_AGAIN_AFTER: Duration = Duration::from_secs(4);

/// The threads end once this is dropped and the queue is empty.
pub(crate) struct Pool(Arc<Workers>);

struct Workers {
    count: usize,
    state: Mutex<State>,
    /// Rung by a new job or the pool's end, for the sleepers.
    changed: Condvar,
}

struct State {
    queue: Queue<Runnable>,
    closed: bool,
}

/// One caller's fair share of the pool.
#[derive(Clone)]
pub(crate) struct Lane {
    workers: Arc<Workers>,
    clock: Clock,
}

#[derive(Debug, thiserror::Error)]
#[error("the solver panicked; this is a bug")]
pub(crate) struct Panicked;

/// Dropping it cancels the job, at the end of its turn if it is in one.
pub(crate) type Job<T> = Map<FallibleTask<T>, fn(Option<T>) -> Result<T, Panicked>>;

impl Pool {
    /// A worker calls `on_idle` now and then while it has no work, to give back memory.
    pub(crate) fn new(
        count: NonZeroUsize,
        on_idle: impl Fn() + Clone + Send + 'static,
    ) -> io::Result<Self> {
        let state = Mutex::new(State { queue: Queue::new(), closed: false });
        let pool = Self(Arc::new(Workers { count: count.get(), state, changed: Condvar::new() }));
        for _ in 0..count.get() {
            let (workers, on_idle) = (pool.0.clone(), on_idle.clone());
            thread::Builder::new()
                .name("ladders-worker".into())
                .spawn(move || workers.work(on_idle))?;
        }
        Ok(pool)
    }

    pub(crate) fn one_per_core() -> NonZeroUsize {
        thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
    }

    pub(crate) fn lane(&self) -> Lane {
        Lane { workers: self.0.clone(), clock: Clock::default() }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.0.state.lock().closed = true;
        self.0.changed.notify_all();
    }
}

impl Workers {
    fn work(&self, on_idle: impl Fn()) {
        let mut took = 0;
        while let Some((clock, job)) = self.next_job(took, &on_idle) {
            let began = Instant::now();
            // A panic cancels the job, which is how its caller learns of it.
            let _ = catch_unwind(AssertUnwindSafe(|| job.run()));
            took = began.elapsed().as_nanos() as u64;
            clock.fetch_add(took, Relaxed);
        }
    }

    fn next_job(&self, last_turn: u64, on_idle: impl Fn()) -> Option<(Clock, Runnable)> {
        let mut patience = IDLE_AFTER;
        let mut state = self.state.lock();
        state.queue.advance(last_turn);
        loop {
            let job = state.queue.pop();
            if job.is_some() || state.closed {
                return job;
            }
            if self.changed.wait_for(&mut state, patience).timed_out() {
                MutexGuard::unlocked(&mut state, &on_idle);
                patience = IDLE_AGAIN_AFTER;
            }
        }
    }
}

impl Lane {
    pub(super) fn workers(&self) -> usize {
        self.workers.count
    }

    /// Runs `work` on the workers.
    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Job<T> {
        let lane = self.clone();
        let (job, result) = async_task::spawn(work, move |job| lane.enqueue(job));
        self.enqueue(job);
        result.fallible().map(|result| result.ok_or(Panicked))
    }

    fn enqueue(&self, job: Runnable) {
        let mut state = self.workers.state.lock();
        // Left in a queue that nobody serves, the job would keep the pool alive.
        if !state.closed {
            state.queue.push(self.clock.clone(), job);
            drop(state);
            self.workers.changed.notify_one();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::task::Poll;

    use tokio::sync::oneshot;

    use super::*;

    #[tokio::test]
    async fn a_new_lane_goes_before_a_busy_one_and_a_dropped_job_never_runs() {
        let pool = Pool::new(NonZeroUsize::MIN, || {}).unwrap();
        let (busy, dropped, new) = (pool.lane(), pool.lane(), pool.lane());
        busy.spawn(async { thread::sleep(Duration::from_millis(5)) }).await.unwrap();

        let (release, gate) = std::sync::mpsc::sync_channel(0);
        let _blocking = pool.lane().spawn(async move { [gate.recv(), gate.recv()] });
        release.send(()).unwrap();
        let order = Arc::new(Mutex::new(Vec::new()));
        let [last, dropped, _first] =
            [(busy, "busy"), (dropped, "dropped"), (new, "new")].map(|(lane, name)| {
                let order = order.clone();
                lane.spawn(async move { order.lock().push(name) })
            });
        drop(dropped);
        release.send(()).unwrap();
        last.await.unwrap();
        assert_eq!(*order.lock(), ["new", "busy"]);
    }

    #[tokio::test]
    async fn any_number_of_endless_jobs_share_a_worker_and_end_when_dropped() {
        let pool = Pool::new(NonZeroUsize::MIN, || {}).unwrap();
        let (mut endless, mut endings) = (Vec::new(), Vec::new());
        for _ in 0..50 {
            let ((began, has_begun), (alive, ending)) =
                (oneshot::channel(), oneshot::channel::<()>());
            endless.push(pool.lane().spawn(async move {
                let _alive = alive;
                began.send(()).unwrap();
                std::future::poll_fn(|cx| {
                    cx.waker().wake_by_ref();
                    Poll::<()>::Pending
                })
                .await
            }));
            has_begun.await.unwrap();
            endings.push(ending);
        }
        assert_eq!(pool.lane().spawn(async { 7 }).await.unwrap(), 7);
        drop(endless);
        for ending in endings {
            tokio::time::timeout(Duration::from_secs(60), ending).await.unwrap().unwrap_err();
        }
    }
}

//! Runs one caller's chunks on many workers and returns the results in order.
//!
//! What a record costs is known only once it is decoded: ten bytes can describe sixteen million
//! squares. So a job takes a run of records, does a turn's worth, and gives the rest back. Later
//! runs are cut to the length that fitted, which spreads heavy records over all the workers and
//! keeps light ones together.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use futures_util::FutureExt;

use super::{Budget, Charge, Lane, Panicked, lead::Lead, pool::Job};

/// Work is counted in rough nanoseconds. With this much to a turn, handing over is a small part
/// of one, and no caller waits long.
pub(crate) const TURN_WORK: u64 = 1_000_000;
const FIRST_STRIDE: usize = 2048;

/// Records that arrived together.
pub(crate) trait Chunk: Send + Sync + 'static {
    type Output: Send + 'static;

    fn records(&self) -> usize;

    /// Does as many of the first records as are better done at once than handed to a worker.
    fn run_at_once(&self) -> Option<Ran<Self::Output>> {
        None
    }

    /// Does the first of `records`, and goes on until [`TURN_WORK`] is done.
    fn run(&self, records: Range<usize>) -> impl Future<Output = Ran<Self::Output>> + Send;
}

pub(crate) struct Ran<T> {
    pub(crate) records: usize,
    pub(crate) work: u64,
    pub(crate) output: T,
    /// What the output holds while it waits for those before it.
    pub(crate) bytes: usize,
}

/// A job's output, and how long it waited for a worker and then took.
pub(crate) struct Done<T> {
    pub(crate) ran: Ran<T>,
    pub(crate) waited: Duration,
    pub(crate) took: Duration,
    _charge: Charge,
}

/// Dropping it cancels the work.
pub(crate) struct Pipeline<C: Chunk> {
    lane: Lane,
    lead: Arc<Lead>,
    /// Every record not yet returned, in order.
    runs: VecDeque<Run<C>>,
    /// How many records a job is given.
    stride: usize,
}

enum Run<C: Chunk> {
    Waiting(Arc<C>, Range<usize>),
    /// The job gives `None` if it stood down because it may no longer run ahead.
    Started(Arc<C>, Range<usize>, Job<Option<Done<C::Output>>>),
    Finished(Result<Done<C::Output>, Panicked>),
}

impl<C: Chunk> Pipeline<C> {
    /// While `outputs` is full, only the job whose output is needed next runs.
    pub(crate) fn new(lane: Lane, outputs: Arc<Budget>) -> Self {
        Self { lane, lead: Lead::new(outputs), runs: VecDeque::new(), stride: FIRST_STRIDE }
    }

    /// Once the outputs since the start come to `total` bytes, only the job whose output is needed
    /// next runs. There is no such limit until this is called.
    pub(crate) fn set_welcome_bytes(&self, total: u64) {
        self.lead.set_welcome_bytes(total);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Whether another chunk would keep a worker busy. Pushing only then bounds the queue.
    pub(crate) fn wants_more(&self) -> bool {
        self.runs.len() < self.depth()
    }

    /// If nothing is before the chunk, whatever is quick in it is done here and now.
    pub(crate) fn push(&mut self, chunk: C) {
        let mut records = 0..chunk.records();
        if self.runs.is_empty() && !records.is_empty() {
            let began = Instant::now();
            match catch_unwind(AssertUnwindSafe(|| chunk.run_at_once())) {
                Ok(Some(ran)) if ran.records > 0 => {
                    records.start = ran.records;
                    let done = Done::new(ran, began, began, &self.lead);
                    self.runs.push_back(Run::Finished(Ok(done)));
                }
                Ok(_) => {}
                Err(_) => return self.runs.push_back(Run::Finished(Err(Panicked))),
            }
        }
        if !records.is_empty() {
            self.runs.push_back(Run::Waiting(Arc::new(chunk), records));
        }
    }

    /// The next output, or `None` if nothing is left. Jobs start only while this is awaited,
    /// so a caller that stops asking stops the work. Safe to cancel.
    pub(crate) async fn next(&mut self) -> Option<Result<Done<C::Output>, Panicked>> {
        poll_fn(|cx| {
            let mut index = 0;
            while index < self.runs.len().min(self.depth()) {
                index += usize::from(!self.advance(index, cx));
            }
            match self.runs.pop_front_if(|run| matches!(run, Run::Finished(_))) {
                Some(Run::Finished(result)) => Poll::Ready(Some(result)),
                _ if self.runs.is_empty() => Poll::Ready(None),
                _ => Poll::Pending,
            }
        })
        .await
    }

    /// A job for each worker to run, and one for it to find when that ends.
    fn depth(&self) -> usize {
        2 * self.lane.workers()
    }

    /// Starts or collects the run at `index`. Returns whether it changed.
    fn advance(&mut self, index: usize, cx: &mut Context<'_>) -> bool {
        match &mut self.runs[index] {
            Run::Waiting(chunk, records) if index == 0 || self.lead.may_run_ahead() => {
                let (chunk, records) = (chunk.clone(), records.clone());
                let cut = records.end.min(records.start + self.stride);
                self.runs[index] = self.start(chunk.clone(), records.start..cut, index == 0);
                self.wait_after(index, chunk, cut..records.end);
            }
            Run::Started(chunk, records, job) => {
                let Poll::Ready(result) = job.poll_unpin(cx) else {
                    return false;
                };
                let (chunk, records) = (chunk.clone(), records.clone());
                match result.transpose() {
                    Some(result) => self.finish(index, chunk, records, result),
                    None => self.runs[index] = Run::Waiting(chunk, records),
                }
            }
            Run::Waiting(..) | Run::Finished(_) => return false,
        }
        true
    }

    fn start(&self, chunk: Arc<C>, records: Range<usize>, is_needed_next: bool) -> Run<C> {
        let (shared, given) = (chunk.clone(), records.clone());
        let (lead, queued) = (self.lead.clone(), Instant::now());
        let job = self.lane.spawn(async move {
            // Asked again, because other jobs may have finished while this one was queued.
            if !is_needed_next && !lead.may_run_ahead() {
                return None;
            }
            let began = Instant::now();
            Some(Done::new(shared.run(given).await, queued, began, &lead))
        });
        Run::Started(chunk, records, job)
    }

    fn finish(
        &mut self,
        index: usize,
        chunk: Arc<C>,
        mut records: Range<usize>,
        result: Result<Done<C::Output>, Panicked>,
    ) {
        if let Ok(Done { ran, .. }) = &result {
            if ran.records < records.len() {
                self.stride = ran.records.max(1);
            } else if ran.work < TURN_WORK / 2 {
                self.stride = self.stride.max(2 * ran.records);
            }
            records.start += ran.records;
            self.wait_after(index, chunk, records);
        }
        self.runs[index] = Run::Finished(result);
    }

    fn wait_after(&mut self, index: usize, chunk: Arc<C>, records: Range<usize>) {
        if !records.is_empty() {
            self.runs.insert(index + 1, Run::Waiting(chunk, records));
        }
    }
}

impl<T> Done<T> {
    fn new(ran: Ran<T>, queued: Instant, began: Instant, lead: &Lead) -> Self {
        Self {
            _charge: lead.count_output(ran.bytes),
            ran,
            waited: began - queued,
            took: began.elapsed(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;
    use crate::workers::Pool;

    /// Each record is its own number and its weight.
    struct Numbers(Vec<(usize, u64)>, Box<dyn Fn(usize) + Send + Sync>);

    impl Chunk for Numbers {
        type Output = Vec<usize>;

        fn records(&self) -> usize {
            self.0.len()
        }

        fn run_at_once(&self) -> Option<Ran<Vec<usize>>> {
            (self.0.len() == 5).then(|| self.run(0..5).now_or_never().unwrap())
        }

        async fn run(&self, records: Range<usize>) -> Ran<Vec<usize>> {
            let (mut output, mut work) = (Vec::new(), 0);
            for &(number, weight) in &self.0[records] {
                (self.1)(number);
                output.push(number);
                work += weight;
                if work >= TURN_WORK {
                    break;
                }
            }
            Ran { records: output.len(), work, bytes: output.len(), output }
        }
    }

    #[tokio::test]
    async fn every_record_comes_back_once_and_in_order() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (workers, limit) in [(1, usize::MAX), (4, usize::MAX), (4, 50), (3, 0)] {
            let (pool, budget) =
                (Pool::new(workers.try_into().unwrap(), || {}).unwrap(), Budget::new(limit));
            let mut pipeline = Pipeline::new(pool.lane(), budget.clone());
            let (mut sent, mut received) = (0, Vec::new());
            while sent < 100_000 || !pipeline.is_empty() {
                if sent < 100_000 && pipeline.wants_more() && rng.bool() {
                    let numbers = sent..sent + rng.choice([0, 1, 5, 300, 5000]).unwrap();
                    sent = numbers.end;
                    let heaviest = rng.choice([10, 30_000, 1_200_000]).unwrap();
                    pipeline.push(Numbers(
                        numbers.map(|number| (number, rng.u64(..heaviest))).collect(),
                        Box::new(drop),
                    ));
                } else if let Some(done) = pipeline.next().await {
                    received.extend(done.unwrap().ran.output);
                }
            }
            assert!(received.into_iter().eq(0..sent));
            assert_eq!(budget.held(), 0);
        }
    }

    #[tokio::test]
    async fn one_chunk_of_heavy_records_runs_on_all_workers_at_once() {
        let pool = Pool::new(3.try_into().unwrap(), || {}).unwrap();
        let mut pipeline = Pipeline::new(pool.lane(), Budget::new(usize::MAX));
        // The first record shows the weight. The next three can only finish together.
        let together = Barrier::new(3);
        let meet = move |number| {
            if number > 0 {
                together.wait();
            }
        };
        pipeline.push(Numbers((0..4).map(|number| (number, TURN_WORK)).collect(), Box::new(meet)));
        for number in 0..4 {
            let done =
                tokio::time::timeout(Duration::from_secs(30), pipeline.next()).await.unwrap();
            assert_eq!(done.unwrap().unwrap().ran.output, [number]);
        }
    }
}

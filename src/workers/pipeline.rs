//! Runs one caller's chunks on many workers and returns the results in order.
//!
//! What a record costs is known only once it is decoded: ten bytes can describe sixteen million
//! squares. So a job takes a part of a chunk, does a turn's worth, and gives the rest back. Later
//! parts are cut to the length that fitted, which spreads heavy records over all the workers and
//! keeps light ones together.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use futures_util::FutureExt;

use super::{Job, Lane, Panicked};
use crate::pacing::TURN_WORK;

const FIRST_STRIDE: usize = 2048;

/// Records that arrived together.
pub(crate) trait Chunk: Send + Sync + 'static {
    type Output: Send + 'static;

    fn records(&self) -> usize;

    /// Does as many of the first records as are better done at once than handed to a worker.
    fn run_at_once(&self) -> Option<Turn<Self::Output>> {
        None
    }

    /// Does the first of `records`, and goes on until [`TURN_WORK`] is done.
    fn run(&self, records: Range<usize>) -> impl Future<Output = Turn<Self::Output>> + Send;
}

/// What one job did.
pub(crate) struct Turn<T> {
    pub(crate) records: usize,
    pub(crate) work: u64,
    pub(crate) output: T,
    /// The size of the output.
    pub(crate) bytes: usize,
}

/// A turn, and how long it waited for a worker and then took.
pub(crate) struct Done<C: Chunk> {
    pub(crate) turn: Turn<C::Output>,
    pub(crate) waited: Duration,
    pub(crate) took: Duration,
    chunk: Arc<C>,
    first: usize,
}

/// Dropping it cancels the work.
pub(crate) struct Pipeline<C: Chunk> {
    lane: Lane,
    /// Every record not yet returned, in order.
    parts: VecDeque<Part<C>>,
    /// How many parts may be under way at once.
    depth: usize,
    /// How many records a job is given.
    stride: usize,
    /// The size of the latest output, which the next is expected to have too.
    latest_bytes: Option<usize>,
}

enum Part<C: Chunk> {
    Waiting(Arc<C>, Range<usize>),
    /// The job gives only a size if its output was too large to be kept until it is needed.
    Started(Arc<C>, Range<usize>, Job<Result<Done<C>, usize>>),
    Finished(Result<Done<C>, Panicked>),
}

impl<C: Chunk> Pipeline<C> {
    pub(crate) fn new(lane: Lane) -> Self {
        // There is a job for each worker to run, and one for it to find when that ends.
        let depth = 2 * lane.workers();
        Self { lane, parts: VecDeque::new(), depth, stride: FIRST_STRIDE, latest_bytes: None }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Whether another chunk would keep a worker busy. Pushing only then bounds the queue.
    pub(crate) fn wants_more(&self) -> bool {
        self.parts.len() < self.depth
    }

    /// If nothing is before the chunk, whatever is quick in it is done here and now.
    pub(crate) fn push(&mut self, chunk: C) {
        let (mut records, chunk) = (0..chunk.records(), Arc::new(chunk));
        if self.parts.is_empty() && !records.is_empty() {
            let began = Instant::now();
            match catch_unwind(AssertUnwindSafe(|| chunk.run_at_once())) {
                Ok(Some(turn)) if turn.records > 0 => {
                    records.start = turn.records;
                    let (waited, took, chunk) = (Duration::ZERO, began.elapsed(), chunk.clone());
                    let done = Done { turn, waited, took, chunk, first: 0 };
                    self.parts.push_back(Part::Finished(Ok(done)));
                }
                Ok(_) => {}
                Err(_) => return self.parts.push_back(Part::Finished(Err(Panicked))),
            }
        }
        self.insert_waiting(self.parts.len(), chunk, records);
    }

    /// The next output, or `None` if nothing is left. Later outputs are made ahead only as far as
    /// they should fit in `room` bytes.
    ///
    /// Jobs start only while this is awaited, so a caller that stops asking stops the work. Safe to cancel.
    pub(crate) async fn next(&mut self, room: usize) -> Option<Result<Done<C>, Panicked>> {
        poll_fn(|cx| {
            let mut index = 0;
            while index < self.parts.len().min(self.depth) {
                index += usize::from(!self.advance(index, room, cx));
            }
            match self.parts.pop_front_if(|part| matches!(part, Part::Finished(_))) {
                Some(Part::Finished(result)) => Poll::Ready(Some(result)),
                _ if self.parts.is_empty() => Poll::Ready(None),
                _ => Poll::Pending,
            }
        })
        .await
    }

    /// Frees the output that [`Self::next`] has just given. It will be made again.
    pub(crate) fn put_back(&mut self, Done { turn, chunk, first, .. }: Done<C>) {
        self.insert_waiting(0, chunk, first..first + turn.records);
    }

    /// Starts or collects the part at `index`. Returns whether it changed.
    fn advance(&mut self, index: usize, room: usize, cx: &mut Context<'_>) -> bool {
        let fits = self.latest_bytes.is_some_and(|bytes| (index + 1) * bytes <= room);
        match &mut self.parts[index] {
            Part::Waiting(chunk, records) if index == 0 || fits => {
                let (chunk, records) = (chunk.clone(), records.clone());
                let cut = records.end.min(records.start + self.stride);
                let most_bytes = if index == 0 { usize::MAX } else { room };
                self.parts[index] = self.start(chunk.clone(), records.start..cut, most_bytes);
                self.insert_waiting(index + 1, chunk, cut..records.end);
            }
            Part::Started(chunk, records, job) => {
                let Poll::Ready(result) = job.poll_unpin(cx) else {
                    return false;
                };
                let (chunk, records) = (chunk.clone(), records.clone());
                self.parts[index] = match result {
                    Ok(Ok(done)) => {
                        self.learn_from(&done.turn, records.len());
                        let rest = records.start + done.turn.records..records.end;
                        self.insert_waiting(index + 1, chunk, rest);
                        Part::Finished(Ok(done))
                    }
                    Ok(Err(bytes)) => {
                        self.latest_bytes = Some(bytes);
                        Part::Waiting(chunk, records)
                    }
                    Err(panicked) => Part::Finished(Err(panicked)),
                };
            }
            Part::Waiting(..) | Part::Finished(_) => return false,
        }
        true
    }

    fn start(&self, chunk: Arc<C>, records: Range<usize>, most_bytes: usize) -> Part<C> {
        let (shared, given, queued) = (chunk.clone(), records.clone(), Instant::now());
        let job = self.lane.spawn(async move {
            let (first, began) = (given.start, Instant::now());
            let turn = shared.run(given).await;
            if turn.bytes > most_bytes {
                return Err(turn.bytes);
            }
            Ok(Done { turn, waited: began - queued, took: began.elapsed(), chunk: shared, first })
        });
        Part::Started(chunk, records, job)
    }

    fn learn_from(&mut self, turn: &Turn<C::Output>, given: usize) {
        self.latest_bytes = Some(turn.bytes);
        if turn.records < given {
            self.stride = turn.records.max(1);
        } else if turn.work < TURN_WORK / 2 {
            self.stride = self.stride.max(2 * turn.records);
        }
    }

    fn insert_waiting(&mut self, index: usize, chunk: Arc<C>, records: Range<usize>) {
        if !records.is_empty() {
            self.parts.insert(index, Part::Waiting(chunk, records));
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

        fn run_at_once(&self) -> Option<Turn<Vec<usize>>> {
            (self.0.len() == 5).then(|| self.run(0..5).now_or_never().unwrap())
        }

        async fn run(&self, records: Range<usize>) -> Turn<Vec<usize>> {
            let (mut output, mut work) = (Vec::new(), 0);
            for &(number, weight) in &self.0[records] {
                (self.1)(number);
                output.push(number);
                work += weight;
                if work >= TURN_WORK {
                    break;
                }
            }
            Turn { records: output.len(), work, bytes: output.len(), output }
        }
    }

    #[tokio::test]
    async fn every_record_comes_back_once_and_in_order() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (workers, room) in [(1, usize::MAX), (4, usize::MAX), (4, 50), (3, 0)] {
            let pool = Pool::new(workers.try_into().unwrap(), || {}).unwrap();
            let mut pipeline = Pipeline::new(pool.lane());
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
                } else if let Some(done) = pipeline.next(room).await {
                    match rng.u8(..10) {
                        0 => pipeline.put_back(done.unwrap()),
                        _ => received.extend(done.unwrap().turn.output),
                    }
                }
            }
            assert!(received.into_iter().eq(0..sent));
        }
    }

    #[tokio::test]
    async fn one_chunk_of_heavy_records_runs_on_all_workers_at_once() {
        let pool = Pool::new(3.try_into().unwrap(), || {}).unwrap();
        let mut pipeline = Pipeline::new(pool.lane());
        // The first record shows the weight. The next three can only finish together.
        let together = Barrier::new(3);
        let meet = move |number| {
            if number > 0 {
                together.wait();
            }
        };
        pipeline.push(Numbers((0..4).map(|number| (number, TURN_WORK)).collect(), Box::new(meet)));
        for number in 0..4 {
            let done = tokio::time::timeout(Duration::from_secs(30), pipeline.next(usize::MAX))
                .await
                .unwrap();
            assert_eq!(done.unwrap().unwrap().turn.output, [number]);
        }
    }

    /// Five records are done at once, and six on the worker.
    #[tokio::test]
    async fn a_panic_fails_its_chunk_and_no_other() {
        let pool = Pool::new(1.try_into().unwrap(), || {}).unwrap();
        for (count, panics) in [(5, true), (6, true), (5, false), (6, false)] {
            let mut pipeline = Pipeline::new(pool.lane());
            pipeline.push(Numbers(vec![(0, 1); count], Box::new(move |_| assert!(!panics))));
            let output = pipeline.next(0).await.unwrap().map(|done| done.turn.output);
            assert_eq!(output.ok(), (!panics).then(|| vec![0; count]));
        }
    }
}

//! Runs one caller's chunks on many workers and returns the results in order.
//!
//! What a record costs is known only once it is decoded: ten bytes can describe sixteen million
//! squares. So a job takes a run of records, does as many as fit in its [`Turn`], and gives the
//! rest back. Later runs are cut to the length that fitted, which spreads heavy records over
//! all the workers and keeps light ones together.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use futures_util::FutureExt;

use super::{Budget, Lane, Lease, Panicked, Turn, pool::JobResult};

const FIRST_STRIDE: usize = 2048;

/// Records that arrived together.
pub(crate) trait Chunk: Send + Sync + 'static {
    type Output: Send + 'static;

    fn records(&self) -> usize;

    /// Whether even reading the records is quick, so that the caller's thread may try them.
    fn is_small(&self) -> bool {
        false
    }

    /// Does the first of `records` until the turn is over. Returns how many, and their output.
    fn run(&self, records: Range<usize>, turn: &mut Turn<'_>) -> (usize, Self::Output);

    /// The bytes that an output holds while it waits for those before it.
    fn size_of(output: &Self::Output) -> usize;
}

/// The output of one turn.
pub(crate) struct Done<T> {
    pub(crate) output: T,
    pub(crate) waited: Duration,
    pub(crate) worked: Duration,
    records: usize,
    had_time_to_spare: bool,
    _lease: Lease,
}

/// Dropping it cancels the work.
pub(crate) struct Ordered<C: Chunk> {
    lane: Lane,
    outputs: Budget,
    pieces: VecDeque<Piece<C>>,
    /// How many records a job is given.
    stride: usize,
}

enum Piece<C: Chunk> {
    Waiting(Arc<C>, Range<usize>),
    /// The job gives `None` if it stood down for want of room in the budget.
    Running(Arc<C>, Range<usize>, JobResult<Option<Done<C::Output>>>),
    Finished(Result<Done<C::Output>, Panicked>),
}

impl<C: Chunk> Ordered<C> {
    /// While `outputs` is full, only the piece whose output is needed next runs.
    pub(crate) fn new(lane: Lane, outputs: Budget) -> Self {
        Self { lane, outputs, pieces: VecDeque::new(), stride: FIRST_STRIDE }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Whether another chunk would keep a worker busy. Pushing only then bounds the queue.
    pub(crate) fn wants_more(&self) -> bool {
        self.pieces.len() < self.depth()
    }

    pub(crate) fn push(&mut self, chunk: C) {
        let records = 0..chunk.records();
        if !records.is_empty() {
            self.pieces.push_back(Piece::Waiting(Arc::new(chunk), records));
        }
    }

    /// The next output, or `None` if nothing is left. Jobs start only while this is awaited,
    /// so a caller that stops asking stops the work. Safe to cancel.
    pub(crate) async fn next(&mut self) -> Option<Result<Done<C::Output>, Panicked>> {
        poll_fn(|cx| {
            self.try_in_place();
            let mut index = 0;
            while index < self.pieces.len().min(self.depth()) {
                index += usize::from(!self.advance(index, cx));
            }
            match self.pieces.pop_front_if(|piece| matches!(piece, Piece::Finished(_))) {
                Some(Piece::Finished(result)) => Poll::Ready(Some(result)),
                _ if self.pieces.is_empty() => Poll::Ready(None),
                _ => Poll::Pending,
            }
        })
        .await
    }

    /// A job for each worker to run, and one for it to find when that ends.
    fn depth(&self) -> usize {
        2 * self.lane.workers()
    }

    /// Gives a lone small chunk one short turn here, since waking a worker would cost more.
    fn try_in_place(&mut self) {
        let (1, Some(Piece::Waiting(chunk, records))) = (self.pieces.len(), self.pieces.front())
        else {
            return;
        };
        if records.start == 0 && chunk.is_small() {
            let (chunk, records) = (chunk.clone(), records.clone());
            let run = || take_turn(&*chunk, records.clone(), Turn::in_place(), None, &self.outputs);
            match catch_unwind(AssertUnwindSafe(run)) {
                Ok(done) if done.records == 0 => {}
                result => self.finish(0, chunk, records, result.map_err(|_| Panicked)),
            }
        }
    }

    /// Starts or collects the piece at `index`. Returns whether it changed.
    fn advance(&mut self, index: usize, cx: &mut Context<'_>) -> bool {
        match &mut self.pieces[index] {
            Piece::Waiting(chunk, records) if index == 0 || self.outputs.has_room() => {
                let (chunk, records) = (chunk.clone(), records.clone());
                let cut = records.end.min(records.start + self.stride);
                self.pieces[index] = self.start(chunk.clone(), records.start..cut, index == 0);
                self.wait_after(index, chunk, cut..records.end);
            }
            Piece::Running(chunk, records, job) => {
                let Poll::Ready(result) = job.poll_unpin(cx) else {
                    return false;
                };
                let (chunk, records) = (chunk.clone(), records.clone());
                let Some(result) = result.transpose() else {
                    self.pieces[index] = Piece::Waiting(chunk, records);
                    return true;
                };
                match &result {
                    Ok(done) if done.records < records.len() => self.stride = done.records.max(1),
                    Ok(done) if done.had_time_to_spare => {
                        self.stride = self.stride.max(2 * done.records)
                    }
                    _ => {}
                }
                self.finish(index, chunk, records, result);
            }
            Piece::Waiting(..) | Piece::Finished(_) => return false,
        }
        true
    }

    fn start(&self, chunk: Arc<C>, records: Range<usize>, is_needed_next: bool) -> Piece<C> {
        let (shared, given) = (chunk.clone(), records.clone());
        let (outputs, queued) = (self.outputs.clone(), Instant::now());
        let job = self.lane.spawn(move |shift| {
            // Asked again, because the budget may have filled while the job was queued.
            (is_needed_next || outputs.has_room())
                .then(|| take_turn(&*shared, given, Turn::on_worker(shift), Some(queued), &outputs))
        });
        Piece::Running(chunk, records, job)
    }

    fn finish(
        &mut self,
        index: usize,
        chunk: Arc<C>,
        records: Range<usize>,
        result: Result<Done<C::Output>, Panicked>,
    ) {
        let done = result.as_ref().map_or(records.len(), |done| done.records);
        self.pieces[index] = Piece::Finished(result);
        self.wait_after(index, chunk, records.start + done..records.end);
    }

    fn wait_after(&mut self, index: usize, chunk: Arc<C>, records: Range<usize>) {
        if !records.is_empty() {
            self.pieces.insert(index + 1, Piece::Waiting(chunk, records));
        }
    }
}

fn take_turn<C: Chunk>(
    chunk: &C,
    records: Range<usize>,
    mut turn: Turn<'_>,
    queued: Option<Instant>,
    outputs: &Budget,
) -> Done<C::Output> {
    let began = Instant::now();
    let (records, output) = chunk.run(records, &mut turn);
    Done {
        _lease: outputs.lease(C::size_of(&output)),
        output,
        waited: queued.map_or(Duration::ZERO, |queued| began - queued),
        worked: began.elapsed(),
        records,
        had_time_to_spare: turn.is_under_half_spent(),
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

        fn is_small(&self) -> bool {
            self.0.len() < 10
        }

        fn run(&self, records: Range<usize>, turn: &mut Turn<'_>) -> (usize, Vec<usize>) {
            let mut output = Vec::new();
            for &(number, weight) in &self.0[records] {
                if turn.is_over() || weight > turn.heaviest() {
                    break;
                }
                (self.1)(number);
                turn.spend(weight);
                output.push(number);
            }
            (output.len(), output)
        }

        fn size_of(output: &Vec<usize>) -> usize {
            output.len()
        }
    }

    #[tokio::test]
    async fn every_record_comes_back_once_and_in_order() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (workers, limit) in [(1, usize::MAX), (4, usize::MAX), (4, 50), (3, 0)] {
            let (pool, budget) =
                (Pool::new(workers.try_into().unwrap(), || {}).unwrap(), Budget::new(limit));
            let mut ordered = Ordered::new(pool.lane(), budget.clone());
            let (mut sent, mut received) = (0, Vec::new());
            while sent < 100_000 || !ordered.is_empty() {
                if sent < 100_000 && ordered.wants_more() && rng.bool() {
                    let numbers = sent..sent + rng.choice([0, 1, 5, 300, 5000]).unwrap();
                    sent = numbers.end;
                    let heaviest = rng.choice([10, 30_000, 1_200_000]).unwrap();
                    ordered.push(Numbers(
                        numbers.map(|number| (number, rng.u64(..heaviest))).collect(),
                        Box::new(drop),
                    ));
                } else if let Some(done) = ordered.next().await {
                    received.extend(done.unwrap().output);
                }
            }
            assert!(received.into_iter().eq(0..sent));
            assert_eq!(budget.held(), 0);
        }
    }

    #[tokio::test]
    async fn one_chunk_of_heavy_records_runs_on_all_workers_at_once() {
        let pool = Pool::new(3.try_into().unwrap(), || {}).unwrap();
        let mut ordered = Ordered::new(pool.lane(), Budget::new(usize::MAX));
        // The first record shows the weight. The next three can only finish together.
        let together = Barrier::new(3);
        let meet = move |number| {
            if number > 0 {
                together.wait();
            }
        };
        ordered.push(Numbers((0..4).map(|number| (number, u64::MAX)).collect(), Box::new(meet)));
        for number in 0..4 {
            let done = tokio::time::timeout(Duration::from_secs(30), ordered.next()).await.unwrap();
            assert_eq!(done.unwrap().unwrap().output, [number]);
        }
    }
}

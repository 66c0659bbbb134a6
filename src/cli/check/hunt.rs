//! Finds the board on which a program fails, and then a smaller one.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use fastrand::Rng;
use indicatif::{ProgressBar, ProgressFinish};

use super::candidates;
use super::program::{Ending, Program, Run};
use crate::cli::{Error, square_board::SquareBoard, words::count};

const LARGEST_BATCH: usize = 1024;
/// While shrinking, a run that takes this much longer than any before counts as a hang.
const HASTE_MARGIN: Duration = Duration::from_millis(300);
/// Shrinking ends this long after the check began, but it always gets some time.
const SHRINK_UNTIL: Duration = Duration::from_secs(30);
const LEAST_SHRINKING: Duration = Duration::from_secs(10);

pub(super) struct Hunt<'a> {
    program: &'a Program,
    timeout: Duration,
    is_hasty: bool,
    /// The shortest and the longest that a run has taken and ended.
    quickest: Duration,
    slowest: Duration,
    /// What each board added to the last run that passed.
    time_a_board: Duration,
    began: Instant,
    progress: ProgressBar,
    /// The boards that have been answered rightly.
    pub(super) passed: usize,
    pub(super) ran_out_of_time: bool,
}

/// A run that went wrong. In the end it has more than one board only if that is what it takes.
pub(super) struct Failure {
    pub(super) boards: Vec<SquareBoard>,
    pub(super) run: Run,
    /// How many answers were right before the first that was wrong or missing.
    right: usize,
}

impl<'a> Hunt<'a> {
    pub(super) fn new(program: &'a Program, timeout: Duration) -> Self {
        let progress = if io::stderr().is_terminal() {
            ProgressBar::new_spinner()
        } else {
            ProgressBar::hidden()
        };
        Self {
            program,
            timeout,
            is_hasty: false,
            quickest: Duration::MAX,
            slowest: Duration::ZERO,
            time_a_board: Duration::ZERO,
            began: Instant::now(),
            progress: progress.with_finish(ProgressFinish::AndClear),
            passed: 0,
            ran_out_of_time: false,
        }
    }

    /// The first board that fails. Batches start small, so that an early failure is quick to pin
    /// down. No batch starts later than `limit` after the check began.
    pub(super) async fn find(
        &mut self,
        mut boards: impl Iterator<Item = SquareBoard>,
        limit: Duration,
    ) -> Result<Option<Failure>, Error> {
        let (mut size, mut batches) = (1, Vec::new());
        loop {
            let batch = batches.pop().unwrap_or_else(|| Vec::from_iter(boards.by_ref().take(size)));
            self.ran_out_of_time = !batch.is_empty() && self.began.elapsed() > limit;
            if batch.is_empty() || self.ran_out_of_time {
                return Ok(None);
            }
            match self.try_batch(&batch).await? {
                None => {
                    self.passed += batch.len();
                    // A batch should take well under the timeout, or a slow program would seem to hang.
                    let fitting = (self.allowed_time() / 3).div_duration_f64(self.time_a_board);
                    size = (fitting as usize).clamp(1, LARGEST_BATCH.min(8 * size));
                    if !self.is_hasty {
                        self.progress
                            .set_message(format!("{} agree so far", count(self.passed, "board")));
                    }
                }
                Some(failure) if failure.run.ending == Ending::TimedOut && batch.len() > 1 => {
                    match self.isolate_hang(&batch[failure.right.min(batch.len() - 1)..]).await? {
                        Some(failure) => return Ok(Some(failure)),
                        // It may only be slow. Then both halves pass, and nothing is wrong.
                        None => batches
                            .extend(batch.rchunks(batch.len().div_ceil(2)).map(<[_]>::to_vec)),
                    }
                }
                Some(failure) => return self.isolate(failure).await.map(Some),
            }
        }
    }

    /// Whatever it returns has failed under the full timeout.
    pub(super) async fn shrink(
        &mut self,
        failure: Failure,
        least_side: u32,
        rng: &mut Rng,
    ) -> Result<Failure, Error> {
        let [board] = &failure.boards[..] else { return Ok(failure) };
        let (mut smallest, limit) = (board.clone(), self.shrinking_limit());
        self.is_hasty = true;
        loop {
            let (side, jumps) = (smallest.side, count(smallest.jumps.len(), "jump"));
            self.progress
                .set_message(format!("shrinking a failure of {side}x{side}, with {jumps}"));
            let smaller = candidates::smaller_than(&smallest, least_side, rng);
            match self.find(smaller.into_iter(), limit).await? {
                Some(mut found) if found.boards.len() == 1 => smallest = found.boards.remove(0),
                _ => break,
            }
        }
        self.is_hasty = false;
        if smallest == *board {
            return Ok(failure);
        }
        Ok(self.try_batch(&[smallest]).await?.unwrap_or(failure))
    }

    fn shrinking_limit(&self) -> Duration {
        SHRINK_UNTIL.max(self.began.elapsed() + LEAST_SHRINKING)
    }

    /// Narrows a run down to the first board that fails, and to those that it needs before it.
    async fn isolate(&mut self, mut failure: Failure) -> Result<Failure, Error> {
        // Usually the board at the first wrong line is enough.
        let mut passing = failure.right.min(failure.boards.len() - 1);
        if failure.boards.len() == 1 {
            return Ok(failure);
        } else if let Some(alone) = self.try_batch(&failure.boards[passing..=passing]).await? {
            return Ok(alone);
        }
        // A crash can lose answers that were never flushed, so the board may be a later one.
        while passing + 1 < failure.boards.len() {
            let middle = passing.midpoint(failure.boards.len());
            match self.try_batch(&failure.boards[..middle]).await? {
                Some(shorter) => failure = shorter,
                None => passing = middle,
            }
        }
        match self.try_batch(&failure.boards[failure.boards.len() - 1..]).await? {
            Some(alone) => Ok(alone),
            None => self.drop_needless_boards(failure).await,
        }
    }

    /// Drops runs of boards for as long as what is left still fails.
    async fn drop_needless_boards(&mut self, mut failure: Failure) -> Result<Failure, Error> {
        let (mut length, limit) = (failure.boards.len() / 2, self.shrinking_limit());
        while length > 0 {
            let mut start = 0;
            while start < failure.boards.len() && length < failure.boards.len() {
                self.ran_out_of_time = self.began.elapsed() > limit;
                if self.ran_out_of_time {
                    return Ok(failure);
                }
                let mut fewer = failure.boards.clone();
                fewer.drain(start..fewer.len().min(start + length));
                match self.try_batch(&fewer).await? {
                    Some(smaller) => failure = smaller,
                    None => start += length,
                }
            }
            length = length.min(failure.boards.len()) / 2;
        }
        Ok(failure)
    }

    /// Halves a batch that timed out, in haste, and then gives the suspect its full time.
    async fn isolate_hang(&mut self, mut batch: &[SquareBoard]) -> Result<Option<Failure>, Error> {
        let was_hasty = std::mem::replace(&mut self.is_hasty, true);
        // A program that flushes its answers has stopped at the first board.
        let mut cut = 1;
        while batch.len() > 1 {
            let (front, back) = batch.split_at(cut);
            batch = if self.try_batch(front).await?.is_some() { front } else { back };
            cut = batch.len() / 2;
        }
        self.is_hasty = was_hasty;
        self.try_batch(batch).await
    }

    fn allowed_time(&self) -> Duration {
        if self.is_hasty { self.timeout.min(2 * self.slowest + HASTE_MARGIN) } else { self.timeout }
    }

    async fn try_batch(&mut self, boards: &[SquareBoard]) -> Result<Option<Failure>, Error> {
        self.progress.tick();
        let input: String = boards.iter().map(|board| board.matrix() + "\n").collect();
        let mut run = self.program.run(&input, self.allowed_time()).await?;
        if run.ending != Ending::TimedOut {
            (self.quickest, self.slowest) =
                (self.quickest.min(run.took), self.slowest.max(run.took));
        }
        let mut lines = run.output.trim_end().lines();
        let first_wrong = boards.iter().position(|board| {
            lines.next().and_then(|line| line.trim().parse().ok()) != Some(board.moves())
        });
        let is_clean = run.ending.is_clean();
        if is_clean && first_wrong.is_none() && lines.next().is_none() {
            self.time_a_board =
                ((run.took - self.quickest) / boards.len() as u32).max(Duration::from_nanos(1));
            return Ok(None);
        }
        // After a crash, answers may be missing only because they were never flushed.
        let end = first_wrong.filter(|_| is_clean).map_or(boards.len(), |index| index + 1);
        if end < boards.len() {
            run.output = run.output.split_inclusive('\n').take(end).collect();
        }
        Ok(Some(Failure { boards: boards[..end].to_vec(), run, right: first_wrong.unwrap_or(end) }))
    }
}

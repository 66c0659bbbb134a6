//! Finds the board on which a program fails, and then a smaller one.

use std::ffi::OsString;
use std::io;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::candidates;
use super::program::{self, Ending, Run};
use crate::cli::square_board::SquareBoard;

const LARGEST_BATCH: usize = 1024;
/// While shrinking, a run that takes this much longer than any before counts as a hang.
const HASTE_MARGIN: Duration = Duration::from_millis(300);
const SHRINK_FOR: Duration = Duration::from_secs(30);

pub(super) struct Hunt<'a> {
    command: &'a [OsString],
    timeout: Duration,
    is_hasty: bool,
    /// The longest that a run has taken and ended.
    slowest: Duration,
}

/// A run that went wrong on its last board. It has more than one only if that is what it takes.
pub(super) struct Failure {
    pub(super) boards: Vec<SquareBoard>,
    pub(super) run: Run,
}

impl<'a> Hunt<'a> {
    pub(super) fn new(command: &'a [OsString], timeout: Duration) -> Self {
        Self { command, timeout, is_hasty: false, slowest: Duration::ZERO }
    }

    /// Batches start small, so that an early failure is quick to pin down.
    pub(super) async fn find(
        &mut self,
        mut boards: impl Iterator<Item = SquareBoard>,
    ) -> io::Result<Option<Failure>> {
        for size in std::iter::successors(Some(1), |size| Some(LARGEST_BATCH.min(8 * size))) {
            let mut batches = vec![Vec::from_iter(boards.by_ref().take(size))];
            if batches[0].is_empty() {
                break;
            }
            while let Some(batch) = batches.pop() {
                let Some(failure) = self.try_batch(&batch).await? else { continue };
                if failure.run.ending == Ending::TimedOut && batch.len() > 1 {
                    // It may only be slow. Then both halves pass, and nothing is wrong.
                    let (front, back) = batch.split_at(batch.len() / 2);
                    match self.isolate_hang(&batch).await? {
                        Some(failure) => return Ok(Some(failure)),
                        None => batches.extend([back.to_vec(), front.to_vec()]),
                    }
                } else {
                    return self.isolate(failure).await.map(Some);
                }
            }
        }
        Ok(None)
    }

    /// Whatever it returns has failed under the full timeout.
    pub(super) async fn shrink(
        &mut self,
        failure: Failure,
        least_side: u32,
        rng: &mut Rng,
    ) -> io::Result<Failure> {
        let [board] = &failure.boards[..] else { return Ok(failure) };
        let (mut smallest, began) = (board.clone(), Instant::now());
        self.is_hasty = true;
        let in_time = |_: &SquareBoard| began.elapsed() < SHRINK_FOR;
        while let Some(mut found) = self
            .find(
                candidates::smaller_than(&smallest, least_side, rng)
                    .into_iter()
                    .take_while(in_time),
            )
            .await?
            && found.boards.len() == 1
        {
            smallest = found.boards.remove(0);
        }
        self.is_hasty = false;
        if smallest == *board {
            return Ok(failure);
        }
        Ok(self.try_batch(&[smallest]).await?.unwrap_or(failure))
    }

    /// Drops runs of boards for as long as what is left still fails.
    async fn isolate(&mut self, mut failure: Failure) -> io::Result<Failure> {
        // Usually the board at the first wrong line is enough.
        let suspect = failure.boards.len() - 1;
        if suspect > 0
            && let Some(alone) = self.try_batch(&failure.boards[suspect..]).await?
        {
            return Ok(alone);
        }
        let (mut length, began) = (failure.boards.len() / 2, Instant::now());
        while length > 0 && began.elapsed() < SHRINK_FOR {
            let mut start = 0;
            while start < failure.boards.len()
                && length < failure.boards.len()
                && began.elapsed() < SHRINK_FOR
            {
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
    async fn isolate_hang(&mut self, mut batch: &[SquareBoard]) -> io::Result<Option<Failure>> {
        let was_hasty = std::mem::replace(&mut self.is_hasty, true);
        while batch.len() > 1 {
            let (front, back) = batch.split_at(batch.len() / 2);
            batch = if self.try_batch(front).await?.is_some() { front } else { back };
        }
        self.is_hasty = was_hasty;
        self.try_batch(batch).await
    }

    async fn try_batch(&mut self, boards: &[SquareBoard]) -> io::Result<Option<Failure>> {
        let input: String = boards.iter().map(|board| board.matrix() + "\n").collect();
        let hasty = self.timeout.min(2 * self.slowest + HASTE_MARGIN);
        let run =
            program::run(self.command, &input, if self.is_hasty { hasty } else { self.timeout })
                .await?;
        if run.ending != Ending::TimedOut {
            self.slowest = self.slowest.max(run.took);
        }
        let mut lines = run.output.trim_end().lines();
        let first_wrong = boards.iter().position(|board| {
            lines.next().and_then(|line| line.trim().parse().ok()) != Some(board.moves())
        });
        let is_clean = matches!(run.ending, Ending::Exited(status) if status.success());
        if is_clean && first_wrong.is_none() && lines.next().is_none() {
            return Ok(None);
        }
        // After a crash, answers may be missing only because they were never flushed.
        let end = first_wrong.filter(|_| is_clean).map_or(boards.len(), |index| index + 1);
        Ok(Some(Failure { boards: boards[..end].to_vec(), run }))
    }
}

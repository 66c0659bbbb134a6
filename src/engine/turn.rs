//! Runs the engine for a turn, and sees to what interrupts it.

use std::ops::Range;

use super::roles::{Figures, Settings, Sink, Source};
use super::solving::{Engine, Interruption, Limits, Progress, Unfinished};
use crate::game::Fault;
use crate::statistics::{self, Statistics, run_to_end};

/// Where the engine's working memory comes from.
pub(crate) trait Memory: Sync {
    type Reservation: Send;

    /// What a thread's engine may take and keep without asking.
    fn allowance(&self) -> usize;

    /// Waits until `bytes` may be taken.
    fn reserve(&self, bytes: usize) -> impl Future<Output = Self::Reservation> + Send;
}

pub(crate) struct Unlimited;

impl Memory for Unlimited {
    type Reservation = ();

    fn allowance(&self) -> usize {
        usize::MAX
    }

    async fn reserve(&self, _: usize) {}
}

/// Answers the first of `boards`, and goes on until the work is `enough`.
pub(crate) async fn answer(
    source: &impl Source,
    boards: Range<usize>,
    settings: Settings,
    enough: u64,
    memory: &impl Memory,
    sink: &mut impl Sink,
) -> Progress {
    let (mut progress, mut extra) = (Progress::default(), None);
    loop {
        let room = extra.as_ref().map_or(memory.allowance(), |&(bytes, _)| bytes);
        let limits = Limits { work: enough, memory: room };
        let outcome = Engine::with(settings, |engine| {
            engine.run(source, boards.clone(), limits, &mut progress, sink)
        });
        // Waiting for more memory while holding some could deadlock.
        if let Some(_reservation) = extra.take() {
            Engine::release();
        }
        match outcome {
            Ok(()) => return progress,
            // The answers so far should not have to wait with it.
            Err(Interruption::NeedsMemory(_)) if progress.answered > 0 => return progress,
            Err(Interruption::NeedsMemory(bytes)) => {
                extra = Some((bytes, memory.reserve(bytes).await))
            }
            Err(Interruption::NeedsLongWork(unfinished)) => {
                let found = finish(&unfinished, memory).await;
                progress.work +=
                    Engine::with(settings, |engine| engine.conclude(&unfinished, found, sink));
                progress.answered += 1;
            }
        }
    }
}

async fn finish(unfinished: &Unfinished, memory: &impl Memory) -> Result<Statistics, Fault> {
    let Unfinished { board, wanted, means, .. } = unfinished;
    let (jumps, sides) = (board.jump_table().count() as usize, board.rules().die_sides);
    let _room = memory.reserve(statistics::working_bytes(board.squares(), jumps, sides)).await;
    let means = match means {
        Some(means) => *means,
        None => Statistics::by_elimination(board).await?,
    };
    Ok(if wanted.figures == Figures::Statistics { means.tabulated(board).await } else { means })
}

/// Answers only while that needs no waiting and no long work, which may be not at all.
pub(crate) fn answer_at_once(
    source: &impl Source,
    boards: Range<usize>,
    settings: Settings,
    (work, memory): (u64, usize),
    sink: &mut impl Sink,
) -> Progress {
    let mut progress = Progress::default();
    // Whatever interrupts it is left for a worker.
    let _ = Engine::with(settings, |engine| {
        engine.run(source, boards, Limits { work, memory }, &mut progress, sink)
    });
    progress
}

/// Answers them all on the calling thread, with the default settings.
pub(crate) fn answer_all(source: &impl Source, boards: usize, sink: &mut impl Sink) {
    run_to_end(answer(source, 0..boards, Settings::default(), u64::MAX, &Unlimited, sink));
}

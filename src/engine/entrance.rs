//! The way into the engine. It runs the thread's workspace, and sees to whatever interrupts that.

use std::ops::Range;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use super::workspace::{Interruption, Limits, Progress, Workspace};
use super::{Sink, Source};
use crate::game::DEFAULT_MAX_SQUARES;
use crate::pacing::{TURN_WORK, pause};
use crate::vector::Backend;

pub(crate) struct Engine<M = Unlimited> {
    pub(crate) settings: Settings,
    pub(crate) memory: M,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Settings {
    pub(crate) backend: Backend,
    pub(crate) max_squares: u32,
}

/// How many of the boards to answer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    /// All of them, with a pause about every millisecond.
    All,
    /// The first, and more for about a millisecond or until the sink holds `bytes`. Only the first
    /// may wait for memory, so that finished answers are never held back.
    #[cfg(feature = "service")]
    Turn { bytes: usize },
    /// Only the leading boards that are sure to be quick, which may be none. It never pauses.
    #[cfg(feature = "service")]
    Quick { work: u64, memory: usize, bytes: usize },
}

/// Where the engine's working memory comes from.
pub(crate) trait Memory: Sync {
    type Reservation: Send;

    /// What a thread's workspace may take and keep without asking.
    fn allowance(&self) -> usize;

    /// Waits until `bytes` may be taken.
    fn reserve(&self, bytes: usize) -> impl Future<Output = Self::Reservation> + Send;
}

pub(crate) struct Unlimited;

impl<M: Memory> Engine<M> {
    /// Answers `boards` in order, as far as `extent` says.
    pub(crate) async fn answer(
        &self,
        source: &impl Source,
        boards: Range<usize>,
        extent: Extent,
        sink: &mut impl Sink,
    ) -> Progress {
        let (mut progress, mut reserved) = (Progress::default(), None);
        let mut limits = extent.limits(self.memory.allowance());
        loop {
            let memory = reserved.as_ref().map_or(limits.memory, |&(bytes, _)| bytes);
            let result = Workspace::with(self.settings, |workspace| {
                let limits = Limits { memory, ..limits };
                workspace.answer(source, boards.clone(), limits, &mut progress, sink)
            });
            // Waiting for more memory while holding some could deadlock.
            if let Some(_reservation) = reserved.take() {
                Workspace::release();
            }
            let may_wait = !limits.is_quick && (extent == Extent::All || progress.answered == 0);
            match result {
                Ok(()) if extent == Extent::All && progress.answered < boards.len() => {
                    limits.work = progress.work + TURN_WORK;
                    pause().await;
                }
                Err(Interruption::NeedsMemory(bytes)) if may_wait => {
                    reserved = Some((bytes, self.memory.reserve(bytes).await));
                    // A crowd of costly boards then waits for memory and not for the workers,
                    // where ordinary boards would have to queue behind it.
                    pause().await;
                }
                Err(Interruption::NeedsLongWork(unfinished)) => {
                    let room = self.memory.reserve(unfinished.working_bytes());
                    let Some(_room) = (if may_wait { Some(room.await) } else { at_once(room) })
                    else {
                        return progress;
                    };
                    progress.work += unfinished.finish(self.settings, sink).await;
                    progress.answered += 1;
                }
                Ok(()) | Err(Interruption::NeedsMemory(_)) => return progress,
            }
        }
    }
}

impl Extent {
    fn limits(self, allowance: usize) -> Limits {
        let usual =
            Limits { work: TURN_WORK, bytes: usize::MAX, memory: allowance, is_quick: false };
        match self {
            Self::All => usual,
            #[cfg(feature = "service")]
            Self::Turn { bytes } => Limits { bytes, ..usual },
            #[cfg(feature = "service")]
            Self::Quick { work, memory, bytes } => {
                Limits { work, bytes, memory: memory.min(allowance), is_quick: true }
            }
        }
    }
}

fn at_once<T>(future: impl Future<Output = T>) -> Option<T> {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self { settings: Settings::default(), memory: Unlimited }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self { backend: Backend::detect(), max_squares: DEFAULT_MAX_SQUARES }
    }
}

impl Memory for Unlimited {
    type Reservation = ();

    fn allowance(&self) -> usize {
        usize::MAX
    }

    async fn reserve(&self, _: usize) {}
}

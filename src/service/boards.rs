//! What a worker does with a chunk of encoded boards, for every RPC that has them.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use prost::Message;

use super::framing::Messages;
use super::{admission::SMALL_BYTES, worker_limits::WorkerLimits};
use super::{compression::Compression, error::CallError, metrics::Tally};
use crate::engine::{self, Answer, Memory, Progress, Sink, Unlimited};
use crate::proto::Solution;
use crate::wire::{EncodedBoards, Reply};
use crate::workers::{Chunk, Ran, TURN_WORK};

/// A chunk up to this size is quick to look through.
pub(super) const QUICK_BYTES: usize = 8 << 10;
/// The work and the memory that the I/O thread may spend on a chunk. The work is about what it
/// would cost to wake a worker and be woken in return.
const QUICK: (u64, usize) = (30_000, 1 << 20);
/// The I/O thread may spend more when a worker would have to share its core.
const QUICK_ALONE: (u64, usize) = (TURN_WORK, 8 << 20);
/// Setting up a decompressor costs this much.
const DECOMPRESSION_WORK: u64 = 10_000;

/// The form that an RPC wants its solutions in.
pub(super) trait Output: Default + Send + 'static {
    fn push(&mut self, reply: Reply<'_>);

    fn bytes(&self) -> usize;
}

impl Output for Vec<Solution> {
    fn push(&mut self, reply: Reply<'_>) {
        self.push(reply.into());
    }

    fn bytes(&self) -> usize {
        self.iter().map(|solution| size_of::<Solution>() + solution.encoded_len()).sum()
    }
}

pub(super) struct MessageChunk<O> {
    messages: Messages,
    limits: Arc<WorkerLimits>,
    /// Its call is the only one, on a single core. A worker would then only add a switch.
    is_alone: bool,
    output: PhantomData<fn() -> O>,
}

#[derive(Default)]
pub(super) struct Answers<O> {
    pub(super) output: O,
    pub(super) tally: Tally,
    /// Ends the call, after the answers in `output`.
    pub(super) error: Option<CallError>,
}

impl<O: Output> Sink for Answers<O> {
    #[inline(always)]
    fn push(&mut self, id: &str, answer: Answer<'_>) {
        let reply = Reply::new(id, answer);
        self.tally.add(reply.outcome());
        self.output.push(reply);
    }
}

impl<O: Output> Answers<O> {
    fn after(self, Progress { answered, work }: Progress) -> Ran<Self> {
        Ran { records: answered, work, bytes: self.output.bytes(), output: self }
    }
}

impl<O: Output> MessageChunk<O> {
    pub(super) fn new(messages: Messages, limits: Arc<WorkerLimits>, is_alone: bool) -> Self {
        Self { messages, limits, is_alone, output: PhantomData }
    }

    /// The first of `records`, as far as they are not compressed.
    fn plain(&self, records: Range<usize>) -> Range<usize> {
        let spans = self.messages.spans[records.clone()].iter();
        records.start..records.start + spans.take_while(|span| span.compression.is_none()).count()
    }

    /// Returns the work.
    async fn answer_compressed(
        &self,
        compression: Compression,
        message: &[u8],
        answers: &mut Answers<O>,
    ) -> Result<u64, CallError> {
        let (board, room) = self.limits.decompress(compression, message).await?;
        let (source, settings) = (EncodedBoards(&[board]), self.limits.settings);
        let progress = match &room {
            // That is room for the costliest board, and waiting for more could deadlock.
            Some(_) => engine::answer(&source, 0..1, settings, 1, &Unlimited, answers).await,
            None => engine::answer(&source, 0..1, settings, 1, &*self.limits, answers).await,
        };
        room.inspect(|_| engine::Engine::release());
        Ok(DECOMPRESSION_WORK + progress.work)
    }
}

impl<O: Output> Chunk for MessageChunk<O> {
    type Output = Answers<O>;

    fn records(&self) -> usize {
        self.messages.spans.len()
    }

    fn run_at_once(&self) -> Option<Ran<Answers<O>>> {
        let (most_bytes, (work, memory)) =
            if self.is_alone { (SMALL_BYTES, QUICK_ALONE) } else { (QUICK_BYTES, QUICK) };
        (self.messages.bytes() <= most_bytes).then(|| {
            let (mut answers, boards) = (Answers::default(), self.plain(0..self.records()));
            let (settings, limits) =
                (self.limits.settings, (work, memory.min(self.limits.allowance())));
            let progress = engine::answer_at_once(
                &EncodedBoards(&self.messages),
                boards,
                settings,
                limits,
                &mut answers,
            );
            answers.after(progress)
        })
    }

    async fn run(&self, records: Range<usize>) -> Ran<Answers<O>> {
        let (messages, limits) = (&self.messages, &*self.limits);
        let (mut answers, mut done) = (Answers::default(), Progress::default());
        while done.answered < records.len() && done.work < TURN_WORK {
            let next = records.start + done.answered;
            let progress = match messages.spans[next].compression {
                None => {
                    let (boards, enough) = (self.plain(next..records.end), TURN_WORK - done.work);
                    engine::answer(
                        &EncodedBoards(&self.messages),
                        boards,
                        limits.settings,
                        enough,
                        limits,
                        &mut answers,
                    )
                    .await
                }
                Some(compression) => {
                    match self.answer_compressed(compression, &messages[next], &mut answers).await {
                        Ok(work) => Progress { answered: 1, work },
                        Err(error) => {
                            // Nothing after an error is wanted.
                            answers.error = Some(error);
                            Progress { answered: records.end - next, work: 0 }
                        }
                    }
                }
            };
            done = Progress {
                answered: done.answered + progress.answered,
                work: done.work + progress.work,
            };
        }
        answers.after(done)
    }
}

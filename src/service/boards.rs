//! What a worker does with a chunk of encoded boards, for every RPC and command that has them.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use prost::Message;

use super::{admission::SMALL_BYTES, worker_limits::WorkerLimits};
use super::{error::CallError, framing::Messages, metrics::Tally};
use crate::proto::Solution;
use crate::wire::{self, Answer, Engine, Interruption};
use crate::workers::{Chunk, Ran, TURN_WORK};

/// A chunk up to this size is quick to look through.
pub(super) const QUICK_BYTES: usize = 8 << 10;
/// About what it would cost to wake a worker and be woken in return.
const QUICK_WORK: u64 = 20_000;
/// Setting up a decompressor.
const DECOMPRESSION_WORK: u64 = 10_000;

/// Where a job puts its answers.
pub(crate) trait Sink: Default + Send + 'static {
    fn push(&mut self, answer: Answer<'_>);

    fn bytes(&self) -> usize;
}

impl Sink for Vec<Solution> {
    fn push(&mut self, answer: Answer<'_>) {
        self.push(answer.into());
    }

    fn bytes(&self) -> usize {
        self.iter().map(|solution| size_of::<Solution>() + solution.encoded_len()).sum()
    }
}

pub(crate) struct Boards<S> {
    pub(super) messages: Messages,
    limits: Arc<WorkerLimits>,
    /// Its call is the only one, on a single core. A worker would then only add a switch.
    pub(super) is_alone: bool,
    sink: PhantomData<fn() -> S>,
}

#[derive(Default)]
pub(crate) struct Answers<S> {
    pub(crate) sink: S,
    pub(super) tally: Tally,
    /// Ends the call, after the answers in `sink`.
    pub(super) error: Option<CallError>,
}

impl<S: Sink> Answers<S> {
    #[inline(always)]
    fn push(&mut self, answer: Answer<'_>) {
        self.tally.add(answer.outcome().map_err(|error| error.code));
        self.sink.push(answer);
    }
}

impl<S: Sink> Boards<S> {
    pub(crate) fn new(messages: Messages, limits: Arc<WorkerLimits>) -> Self {
        Self { messages, limits, is_alone: false, sink: PhantomData }
    }

    /// Whether they might be answered on the I/O thread, though they are many.
    pub(super) fn may_hold_the_thread(&self) -> bool {
        self.is_alone && self.messages.bytes.len() > QUICK_BYTES
    }

    /// Answers from the start of `records`: one compressed board, or a run of plain ones.
    fn answer_some(
        &self,
        records: &mut Range<usize>,
        memory: usize,
        work: &mut u64,
        answers: &mut Answers<S>,
    ) -> Result<Option<Interruption>, CallError> {
        let (Messages { bytes, spans }, limits) = (&self.messages, &self.limits);
        let spans = &spans[records.clone()];
        let decompressed = match spans[0].compression {
            Some(compression) => {
                match limits.decompress(compression, &bytes[spans[0].range()], memory)? {
                    None => {
                        return Ok(Some(Interruption::NeedsMemory(limits.decompression_bytes())));
                    }
                    expanded => expanded,
                }
            }
            None => None,
        };
        let plain = spans.iter().take_while(|span| span.compression.is_none());
        let boards =
            decompressed.as_deref().into_iter().chain(plain.map(|span| &bytes[span.range()]));
        let before = answers.tally.total();
        let interruption = Engine::with(limits.settings, |engine| {
            engine.answer_all(
                boards,
                work,
                TURN_WORK,
                memory,
                #[inline(always)]
                |answer| answers.push(answer),
            )
        });
        *work += DECOMPRESSION_WORK * u64::from(decompressed.is_some());
        let is_begun = matches!(interruption, Some(Interruption::Statistics(_)));
        records.start += answers.tally.total() - before + usize::from(is_begun);
        Ok(interruption)
    }
}

impl<S: Sink> Chunk for Boards<S> {
    type Output = Answers<S>;

    fn records(&self) -> usize {
        self.messages.spans.len()
    }

    fn is_quick(&self) -> bool {
        let Messages { bytes, spans } = &self.messages;
        let work = spans.iter().map(|span| match span.compression {
            None => wire::work_of(&bytes[span.range()]),
            Some(_) => None,
        });
        let (most_bytes, most_work) =
            if self.is_alone { (SMALL_BYTES, TURN_WORK / 2) } else { (QUICK_BYTES, QUICK_WORK) };
        bytes.len() <= most_bytes && work.sum::<Option<u64>>().is_some_and(|work| work <= most_work)
    }

    async fn run(&self, records: Range<usize>) -> Ran<Answers<S>> {
        let (mut answers, mut work, mut rest) = (Answers::<S>::default(), 0, records.clone());
        let (mut memory, mut extra) = (self.limits.allowance, None);
        while !rest.is_empty() && work < TURN_WORK {
            let outcome = self.answer_some(&mut rest, memory, &mut work, &mut answers);
            // Waiting for more memory while holding some could deadlock.
            drop(extra.take());
            memory = self.limits.allowance;
            match outcome {
                Ok(None) => {}
                Ok(Some(Interruption::NeedsMemory(_))) if rest.start > records.start => break,
                Ok(Some(Interruption::NeedsMemory(bytes))) => {
                    // The attempt is not counted, or it could use up the turn.
                    (memory, extra, work) = (bytes, self.limits.room_for(bytes).await, 0);
                }
                Ok(Some(Interruption::Statistics(pending))) => {
                    let _room = self.limits.room_for_long_work(pending.working_bytes()).await;
                    answers.push(pending.finish().await);
                }
                // Nothing after an error is wanted.
                Err(error) => (answers.error, rest.start) = (Some(error), rest.end),
            }
        }
        Ran {
            records: rest.start - records.start,
            work,
            bytes: answers.sink.bytes(),
            output: answers,
        }
    }
}

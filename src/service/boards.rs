//! What a worker does with a chunk of encoded boards, for every RPC and command that has them.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use prost::Message;

use super::admission::{Admission, SMALL_BYTES};
use super::{error::CallError, framing::Messages, metrics::Tally};
use crate::proto::Solution;
use crate::wire::{self, Answer, Engine, Pending, Settings};
use crate::workers::{Chunk, Ran, TURN_WORK};

/// A chunk up to this size is quick to look through.
pub(super) const QUICK_BYTES: usize = 8 << 10;
/// About what it would cost to wake a worker and be woken in return.
const QUICK_WORK: u64 = 20_000;
/// Setting up a decompressor.
const DECOMPRESSION_WORK: u64 = 10_000;
/// For statistics in progress. It holds a few of the largest, and the rest wait to begin.
const WORKING_BYTES_PER_WORKER: usize = 128 << 20;

/// What workers need besides the boards.
pub(crate) struct Workbench {
    pub(super) settings: Settings,
    max_message_size: usize,
    working_memory: Arc<Admission>,
}

impl Workbench {
    pub(crate) fn new(settings: Settings, max_message_size: usize, workers: usize) -> Arc<Self> {
        let working_memory = Admission::new(WORKING_BYTES_PER_WORKER.saturating_mul(workers));
        Arc::new(Self { settings, max_message_size, working_memory })
    }

    /// Begins long `work` once there is room for the `bytes` that it holds while it is paused.
    pub(super) async fn with_room<T>(&self, bytes: usize, work: impl Future<Output = T>) -> T {
        let reservation = self.working_memory.reserve(bytes);
        reservation.granted().await;
        work.await
    }
}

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
    workbench: Arc<Workbench>,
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
    pub(crate) fn new(messages: Messages, workbench: Arc<Workbench>) -> Self {
        Self { messages, workbench, is_alone: false, sink: PhantomData }
    }

    /// Whether they might be answered on the I/O thread, though they are many.
    pub(super) fn may_hold_the_thread(&self) -> bool {
        self.is_alone && self.messages.bytes.len() > QUICK_BYTES
    }

    /// Answers from the start of `records`: one compressed board, or a run of plain ones.
    fn answer_some(
        &self,
        records: &mut Range<usize>,
        work: &mut u64,
        answers: &mut Answers<S>,
    ) -> Result<Option<Box<Pending>>, CallError> {
        let Messages { bytes, spans, .. } = &self.messages;
        let Workbench { settings, max_message_size, .. } = *self.workbench;
        let spans = &spans[records.clone()];
        let decompressed = spans[0]
            .compression
            .map(|compression| compression.decompress(&bytes[spans[0].range()], max_message_size));
        let decompressed = decompressed.transpose()?;
        let plain = spans.iter().take_while(|span| span.compression.is_none());
        let boards =
            decompressed.as_deref().into_iter().chain(plain.map(|span| &bytes[span.range()]));
        let before = answers.tally.total();
        let pending = Engine::with(settings, |engine| {
            engine.answer_all(
                boards,
                work,
                TURN_WORK,
                #[inline(always)]
                |answer| answers.push(answer),
            )
        });
        *work += DECOMPRESSION_WORK * u64::from(decompressed.is_some());
        records.start += answers.tally.total() - before + usize::from(pending.is_some());
        Ok(pending)
    }
}

impl<S: Sink> Chunk for Boards<S> {
    type Output = Answers<S>;

    fn records(&self) -> usize {
        self.messages.spans.len()
    }

    fn is_quick(&self) -> bool {
        let Messages { bytes, spans, .. } = &self.messages;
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
        while !rest.is_empty() && work < TURN_WORK {
            match self.answer_some(&mut rest, &mut work, &mut answers) {
                Ok(None) => {}
                Ok(Some(pending)) => {
                    let bytes = pending.working_bytes();
                    answers.push(self.workbench.with_room(bytes, pending.finish()).await);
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

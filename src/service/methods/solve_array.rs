//! `SolveArray`.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use prost::Message;

use crate::proto::{BoardArray, SolutionArray};
use crate::service::{
    call::Call, error::CallError, framing, metrics::Tally, worker_limits::WorkerLimits,
};
use crate::wire::{self, Array, ArrayAnswers};
use crate::workers::{Chunk, Ran, TURN_WORK};

pub(super) async fn handle(call: &Call, request: Bytes) -> Result<Vec<u8>, CallError> {
    let limits = call.state.limits.clone();
    let open = async {
        let message =
            BoardArray::decode(request).map_err(|error| wire::not_a("BoardArray", error))?;
        Array::new(&message, message.values.clone(), limits.settings)
            .map(|array| ArrayChunk(array, limits))
    };
    let mut pipeline = call.pipeline();
    pipeline.push(call.lane.spawn(open).await??);

    let (mut answers, mut charge) = (ArrayAnswers::default(), call.state.answers.charge(0));
    while let Some(done) = pipeline.next().await {
        answers.append(call.count(done?, |(_, tally)| tally).0);
        charge.set(answers.bytes());
    }
    Ok(framing::framed(&SolutionArray::from(answers)))
}

struct ArrayChunk(Array<Bytes>, Arc<WorkerLimits>);

impl Chunk for ArrayChunk {
    type Output = (ArrayAnswers, Tally);

    fn records(&self) -> usize {
        self.0.boards
    }

    async fn run(&self, records: Range<usize>) -> Ran<Self::Output> {
        let (Self(array, limits), mut tally) = (self, Tally::default());
        let count = |outcome| tally.add(outcome);
        let (answers, progress) = array.answer(records, TURN_WORK, &**limits, count).await;
        let (records, work) = (progress.answered, progress.work);
        Ran { records, work, bytes: answers.bytes(), output: (answers, tally) }
    }
}

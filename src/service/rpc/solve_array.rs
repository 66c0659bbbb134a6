//! `SolveArray`.

use std::ops::Range;

use bytes::Bytes;
use prost::Message;

use super::answering::{Boards, answer_whole, turn};
use super::{call::Call, handler::UnaryResponse};
use crate::engine::{Engine, Extent, Sink};
use crate::proto::{BoardArray, SolutionArray};
use crate::service::{error::CallError, overload::Account, transfer::framed};
use crate::wire::{self, Array, ArrayAnswers, Tally};
use crate::workers::{Chunk, Turn};

pub(super) async fn handle(call: &Call, request: Bytes) -> Result<UnaryResponse, CallError> {
    let max_squares = call.state.settings.max_squares;
    let open = async move {
        let message =
            BoardArray::decode(request).map_err(|error| wire::not_a("BoardArray", error))?;
        Array::new(&message, message.values.clone(), max_squares)
    };
    let array = call.lane.spawn(open).await??;
    let (mut answers, most_bytes) =
        (ArrayAnswers::new(&array, 0), ArrayAnswers::most_bytes(&array));
    let chunk = ArrayChunk { array, engine: call.engine() };
    let reservation = answer_whole(call, chunk, most_bytes, |more| answers.append(more)).await?;
    Ok(UnaryResponse { message: framed(&SolutionArray::from(answers)), reservation })
}

struct ArrayChunk {
    array: Array<Bytes>,
    engine: Engine<Account>,
}

impl Chunk for ArrayChunk {
    type Output = ArrayAnswers;

    fn records(&self) -> usize {
        self.array.boards
    }

    async fn run(&self, records: Range<usize>) -> Turn<ArrayAnswers> {
        let mut answers = ArrayAnswers::new(&self.array, records.start);
        let extent = Extent::Turn { bytes: self.engine.memory.turn_bytes() };
        let progress = self.engine.answer(&self.array, records, extent, &mut answers).await;
        turn(progress, answers.bytes(), answers)
    }
}

impl Boards for ArrayChunk {
    fn tally(answers: &ArrayAnswers) -> Tally {
        answers.tally
    }
}

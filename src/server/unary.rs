//! `Solve` and `SolveBatch`. Each returns its response as one framed gRPC message.

use prost::Message;

use super::boards::{Boards, Framing, SMALL_BYTES};
use super::intake::{HEADER_BYTES, Intake, Messages, Span};
use super::{call::Call, failure::Failure};
use crate::proto::{self, solution::Outcome};
use crate::wire::fields;

const MAX_BATCH_BOARDS: usize = 100_000;
const MAX_RESPONSE_BYTES: usize = 64 << 20;
/// A response up to this size is built even while the server's budget is full.
const EXEMPT_RESPONSE_BYTES: usize = 4 << 20;
const BATCH_BOARDS: u32 = 1;

pub(super) async fn solve(call: &Call, mut intake: Intake) -> Result<Vec<u8>, Failure> {
    let mut pipeline = call.pipeline();
    pipeline.push(Boards::new(intake.only().await?, Framing::Message, &call.shared));
    let done = pipeline.next().await.expect("one board was pushed")?;
    call.count(&done);
    let answer = done.output;
    if let Some(failure) = answer.failure {
        return Err(failure);
    }
    if answer.tally.refused() > 0
        && let Ok(proto::Solution { outcome: Some(Outcome::Error(error)), .. }) =
            Message::decode(&answer.bytes[HEADER_BYTES..])
    {
        return Err(Failure::BadBoard(error));
    }
    Ok(answer.bytes)
}

pub(super) async fn solve_batch(call: &Call, mut intake: Intake) -> Result<Vec<u8>, Failure> {
    let shared = &*call.shared;
    let batch = open_batch(call, intake.only().await?).await?;
    let (boards, mut answered) = (batch.spans.len(), 0);
    let mut pipeline = call.pipeline();
    pipeline.push(Boards::new(batch, Framing::BatchField, shared));

    let mut response = vec![0; HEADER_BYTES];
    let mut lease = shared.answers.lease(0);
    while let Some(done) = pipeline.next().await {
        let done = done?;
        call.count(&done);
        answered += done.output.tally.total();
        let bytes = response.len() - HEADER_BYTES + done.output.bytes.len();
        if bytes > MAX_RESPONSE_BYTES {
            return Err(Failure::ResponseTooLarge {
                bytes,
                answered,
                boards,
                limit: MAX_RESPONSE_BYTES,
            });
        }
        // Waiting could deadlock: half-built responses may be all that fills the budget.
        if bytes > EXEMPT_RESPONSE_BYTES && !shared.answers.has_room() {
            return Err(Failure::NoRoomForAnswers {
                held: shared.answers.held(),
                limit: shared.answers.limit(),
            });
        }
        lease.set(bytes);
        response.extend(done.output.bytes);
    }
    let length = (response.len() - HEADER_BYTES) as u32;
    response[1..HEADER_BYTES].copy_from_slice(&length.to_be_bytes());
    Ok(response)
}

/// Turns the one message of a batch into its boards, on a worker unless that is quick.
async fn open_batch(call: &Call, mut batch: Messages) -> Result<Messages, Failure> {
    let limit = call.shared.config.max_message_size;
    let compression = batch.spans[0].compression;
    if compression.is_some() {
        batch.lease.may_grow().await;
        batch.lease.set(limit);
    } else if batch.bytes.len() <= SMALL_BYTES {
        return find_boards(batch, HEADER_BYTES);
    }
    let lane = call.shared.pool.lane();
    lane.spawn(move |_| {
        let Some(compression) = compression else {
            return find_boards(batch, HEADER_BYTES);
        };
        let compressed = std::mem::take(&mut batch.bytes);
        compression.decompress(&compressed[HEADER_BYTES..], limit, &mut batch.bytes)?;
        find_boards(batch, 0)
    })
    .await?
}

/// Counts the boards of the batch that starts at `start`, without decoding any.
fn find_boards(mut batch: Messages, start: usize) -> Result<Messages, Failure> {
    batch.spans.clear();
    let mut boards = 0;
    for field in fields::of(&batch.bytes[start..]) {
        let field = field.map_err(|error| Failure::NotABatch(error.to_string()))?;
        if field.number != BATCH_BOARDS {
            continue;
        }
        boards += 1;
        let board = field
            .content
            .ok_or_else(|| Failure::NotABatch(format!("board {boards} is not a message")))?;
        if boards <= MAX_BATCH_BOARDS {
            let start = board.as_ptr().addr() - batch.bytes.as_ptr().addr();
            batch.spans.push(Span {
                start: start as u32,
                length: board.len() as u32,
                compression: None,
            });
        }
    }
    if boards > MAX_BATCH_BOARDS {
        return Err(Failure::TooManyBoards { boards, limit: MAX_BATCH_BOARDS });
    }
    batch.recount();
    Ok(batch)
}

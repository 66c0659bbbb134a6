//! `SolveBatch`.

use bytes::Bytes;

use crate::service::boards::{Output, QUICK_BYTES};
use crate::service::framing::{self, Buffer, HEADER_BYTES, Messages, Span};
use crate::service::{call::Call, error::CallError};
use crate::wire::{Reply, fields};

const MAX_BOARDS: usize = 100_000;
const MAX_RESPONSE_BYTES: usize = 64 << 20;
/// A response up to this size is built even while the server's budget is full.
const EXEMPT_RESPONSE_BYTES: usize = 4 << 20;
/// The number of both `BoardBatch.boards` and `SolutionBatch.solutions`.
const ITEMS: u8 = 1;

/// Answers as part of a `SolutionBatch`.
#[derive(Default)]
struct Solutions(Vec<u8>);

impl Output for Solutions {
    #[inline]
    fn push(&mut self, reply: Reply<'_>) {
        reply.encode(&mut self.0, |length, out| {
            fields::write_head(fields::bytes_key(ITEMS), length as u32, out);
        });
    }

    fn bytes(&self) -> usize {
        self.0.len()
    }
}

pub(super) async fn handle(call: &Call, batch: Bytes) -> Result<Vec<u8>, CallError> {
    let messages = match batch.len() {
        ..=QUICK_BYTES => find_boards(batch)?,
        _ => call.lane.spawn(async { find_boards(batch) }).await??,
    };
    let (boards, budget) = (messages.spans.len(), &call.state.answers);
    let mut pipeline = call.pipeline();
    pipeline.push(call.chunk::<Solutions>(messages));

    let (mut response, mut charge) = (vec![0; HEADER_BYTES], budget.charge(0));
    let limit = budget.limit().clamp(EXEMPT_RESPONSE_BYTES, MAX_RESPONSE_BYTES);
    let mut overdraft = None;
    while let Some(done) = pipeline.next().await {
        let Solutions(solutions) = call.count(done?, |answers| &answers.tally).output;
        let bytes = response.len() - HEADER_BYTES + solutions.len();
        if bytes > limit {
            let answered = call.answered();
            return Err(CallError::ResponseTooLarge { bytes, answered, boards, limit });
        }
        charge.set(bytes);
        if bytes > EXEMPT_RESPONSE_BYTES && overdraft.is_none() {
            // Half-built responses may be all that fills the budget, so one of them must go on.
            tokio::select! {
                biased;
                () = budget.room() => {}
                permit = call.state.overdraft.acquire() => overdraft = Some(permit),
            }
        }
        response.extend(solutions);
    }
    let header = framing::header(response.len() - HEADER_BYTES);
    response[..HEADER_BYTES].copy_from_slice(&header);
    Ok(response)
}

/// Counts the boards without decoding any.
fn find_boards(batch: Bytes) -> Result<Messages, CallError> {
    let (mut spans, mut boards) = (Vec::new(), 0);
    for field in fields::of(&batch) {
        let field = field.map_err(|broken| CallError::NotABatch(broken.to_string()))?;
        if field.number != u32::from(ITEMS) {
            continue;
        }
        boards += 1;
        let board = field
            .content
            .ok_or_else(|| CallError::NotABatch(format!("board {boards} is not a message")))?;
        if boards <= MAX_BOARDS {
            let start = board.as_ptr().addr() - batch.as_ptr().addr();
            spans.push(Span::new(Buffer::InPlace, start..start + board.len(), None));
        }
    }
    if boards > MAX_BOARDS {
        return Err(CallError::TooManyBoards { boards, limit: MAX_BOARDS });
    }
    Ok(Messages::within(batch, spans))
}

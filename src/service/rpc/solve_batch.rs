//! `SolveBatch`.

use bytes::Bytes;

use super::answering::{SOLUTION_BYTES, answer_whole};
use super::boards::{MessageChunk, QUICK_BYTES};
use super::{call::Call, handler::UnaryResponse};
use crate::game::Fault;
use crate::service::error::CallError;
use crate::service::transfer::{HEADER_BYTES, Messages, header};
use crate::wire::{Envelope, batch};

pub(super) async fn handle(call: &Call, batch: Bytes) -> Result<UnaryResponse, CallError> {
    let messages = match batch.len() {
        ..=QUICK_BYTES => split(batch)?,
        _ => call.lane.spawn(async { split(batch) }).await??,
    };
    let most_bytes = messages.count().saturating_mul(SOLUTION_BYTES);
    let (chunk, mut message) =
        (MessageChunk::new(call, messages, Envelope::Batch), vec![0; HEADER_BYTES]);
    let reservation =
        answer_whole(call, chunk, most_bytes, |more| message.extend(more.bytes)).await?;
    let header = header(message.len() - HEADER_BYTES);
    message[..HEADER_BYTES].copy_from_slice(&header);
    Ok(UnaryResponse { message, reservation })
}

fn split(batch: Bytes) -> Result<Messages, Fault> {
    batch::find_boards(&batch).map(|boards| Messages::within(batch, boards))
}

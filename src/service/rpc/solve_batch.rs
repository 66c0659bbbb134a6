//! `SolveBatch`.

use bytes::Bytes;

use super::answering::answer_whole;
use super::boards::{MessageChunk, QUICK_BYTES};
use super::{call::Call, handler::UnaryResponse};
use crate::game::Fault;
use crate::service::error::CallError;
use crate::service::transfer::{HEADER_BYTES, Messages, header};
use crate::wire::{Envelope, batch, most_solution_bytes};

pub(super) async fn handle(call: &Call, batch: Bytes) -> Result<UnaryResponse, CallError> {
    let (messages, most_bytes) = match batch.len() {
        ..=QUICK_BYTES => split(batch)?,
        _ => call.lane.spawn(async { split(batch) }).await??,
    };
    let (chunk, mut message) =
        (MessageChunk::new(call, messages, Envelope::Batch), vec![0; HEADER_BYTES]);
    let reservation =
        answer_whole(call, chunk, most_bytes, |more| message.extend(more.bytes)).await?;
    let header = header(message.len() - HEADER_BYTES);
    message[..HEADER_BYTES].copy_from_slice(&header);
    Ok(UnaryResponse { message, reservation })
}

/// The boards, and the most that their solutions can come to.
fn split(batch: Bytes) -> Result<(Messages, usize), Fault> {
    let boards = batch::find_boards(&batch)?;
    let sizes = boards.iter().map(|board| most_solution_bytes(&batch[board.clone()]));
    let most_bytes = sizes.fold(0, usize::saturating_add);
    Ok((Messages::within(batch, boards), most_bytes))
}

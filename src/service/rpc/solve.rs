//! `Solve`.

use bytes::Bytes;

use super::answering::answer_whole;
use super::{boards::MessageChunk, call::Call, handler::UnaryResponse};
use crate::service::{error::CallError, sizes::SOLUTION_BYTES, transfer::Messages};
use crate::wire::{EncodedSolutions, Envelope};

pub(super) async fn handle(call: &Call, board: Bytes) -> Result<UnaryResponse, CallError> {
    let whole = std::iter::once(0..board.len());
    let chunk = MessageChunk::new(call, Messages::within(board, whole), Envelope::Message);
    let mut solution = EncodedSolutions::new(Envelope::Message);
    let reservation = answer_whole(call, chunk, SOLUTION_BYTES, |only| solution = only).await?;
    match solution.first_error {
        Some(error) => Err(CallError::BadBoard(error)),
        None => Ok(UnaryResponse { message: solution.bytes, reservation }),
    }
}

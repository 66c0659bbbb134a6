//! `Solve`.

use bytes::Bytes;

use crate::proto::{Solution, solution::Outcome};
use crate::service::framing::{self, Buffer, Messages, Span};
use crate::service::{call::Call, error::CallError};

pub(super) async fn handle(call: &Call, board: Bytes) -> Result<Vec<u8>, CallError> {
    let spans = vec![Span::new(Buffer::InPlace, 0..board.len(), None)];
    let mut pipeline = call.pipeline();
    pipeline.push(call.chunk::<Vec<Solution>>(Messages::within(board, spans)));
    let done = pipeline.next().await.expect("one board was pushed")?;
    match call.count(done, |answers| &answers.tally).output.remove(0) {
        Solution { outcome: Some(Outcome::Error(error)), .. } => Err(CallError::BadBoard(error)),
        solution => Ok(framing::framed(&solution)),
    }
}

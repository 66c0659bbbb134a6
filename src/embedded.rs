//! Encoded requests to encoded responses, on the calling thread, for the Python package that needs
//! no server. It is built from the same commit, so nothing here is promised to anyone else.
//!
//! Each function gives `None` soon after `stop` is set.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};

use prost::Message;

use crate::engine::{Engine, Extent};
use crate::game::{BoardError, Fault};
use crate::wire::{EncodedBoards, EncodedSolutions, Envelope, analysis, batch, not_a};
use crate::{local, proto::BoardArray};

/// An encoded response, or the fault of the whole request.
pub type Response = Option<Result<Vec<u8>, BoardError>>;

/// `request` is a `BoardArray` without its `values`, so that they can be read where they lie.
pub fn solve_array(request: &[u8], values: &[u8], stop: &AtomicBool) -> Response {
    until(stop, async {
        let message = BoardArray::decode(request).map_err(|error| not_a("BoardArray", error))?;
        Ok(local::answer_array(&Engine::default(), &message, values).await?.encode_to_vec())
    })
}

/// From a `BoardBatch` to its `SolutionBatch`.
pub fn solve_batch(request: &[u8], stop: &AtomicBool) -> Response {
    until(stop, async {
        let boards =
            Vec::from_iter(batch::find_boards(request)?.into_iter().map(|at| &request[at]));
        let (source, mut solutions) =
            (EncodedBoards(&boards), EncodedSolutions::new(Envelope::Batch));
        Engine::default().answer(&source, 0..boards.len(), Extent::All, &mut solutions).await;
        Ok(solutions.bytes)
    })
}

/// From a `Game` to its `Analysis`.
pub fn analyze(request: &[u8], stop: &AtomicBool) -> Response {
    until(stop, async {
        Ok(local::answer_game(&analysis::decode(request)?).await?.encode_to_vec())
    })
}

fn until(stop: &AtomicBool, work: impl Future<Output = Result<Vec<u8>, Fault>>) -> Response {
    let mut work = pin!(work);
    while !stop.load(Relaxed) {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return Some(result.map_err(Into::into));
        }
    }
    None
}

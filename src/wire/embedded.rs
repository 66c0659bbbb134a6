//! Encoded requests to encoded responses, on the calling thread, for the Python package that needs
//! no server. It is built from the same commit, so nothing here is promised to anyone else.
//!
//! Each function gives `None` soon after `stop` is set.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};

use prost::Message;

use super::{Array, ArrayAnswers, GameWithId, not_a};
use crate::engine::{self, Settings, Unlimited};
use crate::game::{BoardError, Fault};
use crate::proto::{BoardArray, BoardBatch, SolutionArray, SolutionBatch};
use crate::statistics::pause;

/// The rough nanoseconds of work between looks at `stop`.
const WORK: u64 = 10_000_000;

/// An encoded response, or the fault of the whole request.
pub type Response = Option<Result<Vec<u8>, BoardError>>;

/// `request` is a `BoardArray` without its `values`, so that they can be read where they lie.
pub fn solve_array(request: &[u8], values: &[u8], stop: &AtomicBool) -> Response {
    until(stop, async {
        let message = BoardArray::decode(request).map_err(|error| not_a("BoardArray", error))?;
        let array = Array::new(&message, values, Settings::default())?;
        let (mut answers, mut next) = (ArrayAnswers::default(), 0);
        while next < array.boards {
            let (more, progress) = array.answer_uncounted(next..array.boards, WORK).await;
            answers.append(more);
            next += progress.answered;
            pause().await;
        }
        Ok(SolutionArray::from(answers))
    })
}

/// From a `BoardBatch` to its `SolutionBatch`.
pub fn solve_batch(request: &[u8], stop: &AtomicBool) -> Response {
    until(stop, async {
        let batch = BoardBatch::decode(request).map_err(|error| not_a("BoardBatch", error))?;
        let (boards, mut solutions) = (&batch.boards[..], Vec::new());
        while solutions.len() < boards.len() {
            let rest = solutions.len()..boards.len();
            engine::answer(&boards, rest, Settings::default(), WORK, &Unlimited, &mut solutions)
                .await;
            pause().await;
        }
        Ok(SolutionBatch { solutions })
    })
}

/// From a `Game` to its `Analysis`.
pub fn analyze(request: &[u8], stop: &AtomicBool) -> Response {
    let Settings { backend, max_squares } = Settings::default();
    until(stop, async { GameWithId::decode(request, max_squares)?.answer(backend).await })
}

fn until(stop: &AtomicBool, work: impl Future<Output = Result<impl Message, Fault>>) -> Response {
    let mut work = pin!(work);
    while !stop.load(Relaxed) {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return Some(result.map(|response| response.encode_to_vec()).map_err(Into::into));
        }
    }
    None
}

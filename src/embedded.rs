//! The engine on the calling thread, for the Python package that needs no server. That is built from
//! the same commit, so nothing here is promised to anyone else.
//!
//! Each function that takes `stop` gives `None` soon after it is set.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};

use prost::Message;

use crate::engine::{Answer, Detailed, Engine, Extent, Sink};
use crate::game::{BoardError, Fault};
use crate::vector::Backend;
use crate::wire::{
    Array, BAD, EncodedBoards, EncodedSolutions, Envelope, analysis, array_figures, batch,
};
use crate::{local, proto::BoardArray};

/// A result, or the fault of the whole request.
pub type Response<T> = Option<Result<T, BoardError>>;

/// Where an array's answers go. Each slice has room for every board, or is empty if it is not wanted.
#[derive(Default)]
pub struct Answers<'a> {
    /// The fewest moves, -1 if a board cannot be won, or -2 if it is bad.
    pub moves: &'a mut [i32],
    /// Infinity if a game may never end, and NaN for a bad board.
    pub mean_moves: &'a mut [f64],
    /// As for the mean.
    pub standard_deviation: &'a mut [f64],
    /// By board, and then by position.
    pub moves_left: &'a mut [i32],
    /// Each board's rolls, one board after another.
    pub rolls: Vec<u8>,
    /// Why the first bad boards are bad, by index.
    pub reasons: Vec<(usize, String)>,
    /// How many bad boards to explain.
    pub most_reasons: usize,
}

/// Fails if `LADDERS_BACKEND` names no back end that this processor has.
pub fn check_backend() -> Result<(), &'static str> {
    Backend::chosen().map(drop)
}

/// `values` stand for the message's own, so that they can be read where they lie.
pub fn solve_array(
    message: &BoardArray,
    values: &[u8],
    answers: &mut Answers<'_>,
    stop: &AtomicBool,
) -> Response<()> {
    until(stop, async {
        let engine = Engine::default();
        let array = Array::new(message, values, engine.settings.max_squares)?;
        let positions = answers.moves_left.len() / array.boards.max(1);
        let mut writer = Writer { answers, positions, index: 0 };
        engine.answer(&array, 0..array.boards, Extent::All, &mut writer).await;
        Ok(())
    })
}

/// From an encoded `BoardBatch` to its `SolutionBatch`.
pub fn solve_batch(request: &[u8], stop: &AtomicBool) -> Response<Vec<u8>> {
    until(stop, async {
        let boards =
            Vec::from_iter(batch::find_boards(request)?.into_iter().map(|at| &request[at]));
        let (source, mut solutions) =
            (EncodedBoards(&boards), EncodedSolutions::new(Envelope::Batch));
        Engine::default().answer(&source, 0..boards.len(), Extent::All, &mut solutions).await;
        Ok(solutions.bytes)
    })
}

/// From an encoded `Game` to its `Analysis`.
pub fn analyze(request: &[u8], stop: &AtomicBool) -> Response<Vec<u8>> {
    until(stop, async {
        Ok(local::answer_game(&analysis::decode(request)?).await?.encode_to_vec())
    })
}

fn until<T>(stop: &AtomicBool, work: impl Future<Output = Result<T, Fault>>) -> Response<T> {
    let mut work = pin!(work);
    while !stop.load(Relaxed) {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return Some(result.map_err(Into::into));
        }
    }
    None
}

struct Writer<'a, 'b> {
    answers: &'a mut Answers<'b>,
    /// How many moves left each board has.
    positions: usize,
    index: usize,
}

impl Sink for Writer<'_, '_> {
    #[inline(always)]
    fn push(&mut self, _: &str, answer: Answer<'_>) {
        let (answers, index) = (&mut *self.answers, self.index);
        let positions = index * self.positions..(index + 1) * self.positions;
        self.index += 1;
        let (moves, statistics) = match answer {
            Answer::Moves(moves) => return answers.moves[index] = moves,
            Answer::Detailed(&Detailed { moves, route, moves_left, statistics }) => {
                answers.rolls.extend_from_slice(route.map_or(&[], |route| route.rolls));
                answers.moves_left[positions].copy_from_slice(moves_left);
                (moves, statistics)
            }
            Answer::Refused(fault) => {
                if answers.reasons.len() < answers.most_reasons {
                    answers.reasons.push((index, fault.to_string()));
                }
                answers.moves_left[positions].fill(BAD);
                (BAD, None)
            }
        };
        answers.moves[index] = moves;
        if !answers.mean_moves.is_empty() {
            [answers.mean_moves[index], answers.standard_deviation[index]] =
                array_figures(statistics);
        }
    }

    fn bytes(&self) -> usize {
        self.answers.rolls.len()
    }
}

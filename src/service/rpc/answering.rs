//! Has the workers answer a call's chunks, and keeps large answers to their turn.
//!
//! An answer's size is known only once it is made. If it is larger than the call's share, it needs
//! a reservation. If there is no room yet, it is freed and made again when there is, so that a
//! crowd of calls can wait without holding anything.

use super::call::Call;
use crate::engine::Progress;
use crate::service::overload::{Holding, Reservation, Room};
use crate::service::{error::CallError, sizes};
use crate::wire::Tally;
use crate::workers::{Chunk, Pipeline, Turn};

/// A chunk of boards, whose output comes with a tally of them.
pub(super) trait Boards: Chunk {
    fn tally(output: &Self::Output) -> Tally;
}

pub(super) fn turn<T>(Progress { answered, work }: Progress, bytes: usize, output: T) -> Turn<T> {
    Turn { records: answered, work, output, bytes }
}

pub(super) struct Answering<'a, C: Boards> {
    call: &'a Call,
    pub(super) pipeline: Pipeline<C>,
    pub(super) reservation: Option<Reservation>,
}

impl<'a, C: Boards> Answering<'a, C> {
    pub(super) fn new(call: &'a Call) -> Self {
        Self { call, pipeline: Pipeline::new(call.lane.clone()), reservation: None }
    }

    /// The next answers, or `None` if no board is left. Later ones are made ahead within `room`.
    /// `needed` says what to reserve for answers of a size, if they are large. Safe to cancel.
    pub(super) async fn next(
        &mut self,
        room: usize,
        needed: impl Fn(usize) -> Option<usize>,
    ) -> Option<Result<Turn<C::Output>, CallError>> {
        loop {
            if let Some(reservation) = &self.reservation {
                reservation.granted().await;
            }
            let done = match self.pipeline.next(room).await? {
                Ok(done) => done,
                Err(panicked) => return Some(Err(panicked.into())),
            };
            if self.reservation.is_none()
                && let Some(bytes) = needed(done.turn.bytes)
            {
                let claim = self.call.account.claim(Room::Responses, bytes);
                if !self.reservation.insert(claim).is_granted() {
                    self.pipeline.put_back(done);
                    continue;
                }
            }
            self.call.count_job(C::tally(&done.turn.output), done.waited, done.took);
            return Some(Ok(done.turn));
        }
    }
}

/// Passes all of a chunk's answers to `append`, for one response of at most `most_bytes`. Returns
/// the response's reservation, if it is large.
pub(super) async fn answer_whole<C: Boards>(
    call: &Call,
    chunk: C,
    most_bytes: usize,
    mut append: impl FnMut(C::Output),
) -> Result<Option<Reservation>, CallError> {
    let limit = sizes::largest_response(call.state.config.max_bytes_in_flight);
    let (boards, share, most) = (chunk.records(), call.account.share(), most_bytes.min(limit));
    let (mut answering, mut bytes) = (Answering::new(call), 0);
    let mut held = call.account.activity.hold(Holding::Answers, 0);
    answering.pipeline.push(chunk);
    loop {
        let room = if answering.reservation.is_some() { most } else { share }.saturating_sub(bytes);
        let Some(turn) =
            answering.next(room, |more| (more > room).then_some(most)).await.transpose()?
        else {
            return Ok(answering.reservation);
        };
        bytes += turn.bytes;
        if bytes > limit {
            return Err(CallError::ResponseTooLarge {
                bytes,
                answered: call.answered(),
                boards,
                limit,
            });
        }
        held.set(bytes);
        append(turn.output);
    }
}

//! `SolveStream`.

use std::pin::pin;

use super::{answering::Answering, boards::MessageChunk, call::Call};
use crate::service::transfer::{Intake, Outbox};
use crate::service::{error::CallError, overload::Holding};
use crate::wire::Envelope;

/// Reads and solves only while the call's share of unsent answers has room.
pub(super) async fn handle(
    call: &Call,
    intake: &mut Intake,
    outbox: &Outbox,
) -> Result<(), CallError> {
    let (mut answering, activity) = (Answering::<MessageChunk>::new(call), &call.account.activity);
    let mut draining = pin!(call.state.draining.cancelled());
    let mut end: Option<Result<(), CallError>> = None;
    // Invariants:
    // - Every board that was read is in the pipeline, or its answer has gone to the outbox, in order.
    // - Once `end` is set nothing is read, and it is returned only after those answers.
    // - Every branch is safe to cancel.
    loop {
        let pipeline = &answering.pipeline;
        if end.is_some() {
            intake.release();
        }
        activity.update(|flow| flow.has_boards_to_solve = !pipeline.is_empty());
        if let Some(end) = end.take_if(|_| pipeline.is_empty()) {
            return end.map_err(|error| error.at_board(call.answered() + 1));
        }
        let share = call.account.share();
        let room = share.saturating_sub(outbox.bytes());
        let may_read_ahead = pipeline.wants_more() && activity.held(Holding::SmallRequests) < share;
        let may_read = end.is_none() && room > 0 && (pipeline.is_empty() || may_read_ahead);
        // A reservation that is granted must be used, or it would hold up others for nothing.
        let may_solve = room > 0 || answering.reservation.is_some();
        tokio::select! {
            biased;
            () = outbox.taken(), if room < share / 2 => {}
            Some(turn) = answering.next(room, |bytes| (bytes > share).then_some(bytes)), if may_solve => {
                outbox.push(turn?.output.bytes, answering.reservation.take());
            }
            () = &mut draining, if end.is_none() => end = Some(Err(CallError::Draining)),
            messages = intake.next(), if may_read => match messages {
                Ok(Some(messages)) => answering.pipeline.push(MessageChunk::new(call, messages, Envelope::Message)),
                Ok(None) => end = Some(Ok(())),
                Err(error) => end = Some(Err(error)),
            },
        }
    }
}

//! `SolveStream`.

use std::pin::pin;

use crate::service::boards::{MessageChunk, Output};
use crate::service::{call::Call, error::CallError, framing, intake::Intake, outbox::Outbox};
use crate::wire::Reply;
use crate::workers::Pipeline;

/// Answers as gRPC messages.
#[derive(Default)]
struct Solutions(Vec<u8>);

impl Output for Solutions {
    #[inline(always)]
    fn push(&mut self, reply: Reply<'_>) {
        reply.encode(&mut self.0, |length, out| out.extend_from_slice(&framing::header(length)));
    }

    fn bytes(&self) -> usize {
        self.0.len()
    }
}

/// Sends what is ready, collects what is done, and reads only while there is room.
pub(super) async fn handle(
    call: &Call,
    intake: &mut Intake,
    mut outbox: Outbox,
) -> Result<(), CallError> {
    let small_requests = &call.state.small_requests;
    let mut pipeline: Pipeline<MessageChunk<Solutions>> = call.pipeline();
    let mut draining = pin!(call.state.draining.cancelled());
    let mut end: Option<Result<(), CallError>> = None;
    // Invariants:
    // - Every board read is in `pipeline`, or its answer is in `outbox` or sent, in order.
    // - Once `end` is set nothing is read, and it is returned only after those answers.
    // - Every branch is safe to cancel, and the first is always there to notice a cancel.
    loop {
        if end.is_some() {
            intake.release();
        }
        if let Some(end) = end.take_if(|_| pipeline.is_empty() && outbox.is_empty()) {
            return end.map_err(|error| error.at_board(call.answered() + 1));
        }
        pipeline.set_welcome_bytes(outbox.welcome_bytes());
        let has_room = outbox.has_room();
        let may_read = pipeline.is_empty() || (pipeline.wants_more() && small_requests.has_room());
        call.activity.set_backlog(!pipeline.is_empty(), outbox.is_full() && end.is_none());
        tokio::select! {
            biased;
            sent = outbox.progress(!has_room) => sent?,
            Some(done) = pipeline.next(), if has_room => {
                let error = done.map_or_else(|panicked| Some(panicked.into()), |done| {
                    let answers = call.count(done, |answers| &answers.tally);
                    outbox.push(answers.output.0);
                    answers.error
                });
                if let Some(error) = error {
                    // Later answers would take the place of the one that failed.
                    (pipeline, end) = (call.pipeline(), Some(Err(error)));
                }
            }
            () = &mut draining, if end.is_none() => end = Some(Err(CallError::Draining)),
            messages = intake.next(), if end.is_none() && has_room && may_read => match messages {
                Ok(Some(messages)) => pipeline.push(call.chunk(messages)),
                Ok(None) => end = Some(Ok(())),
                Err(error) => end = Some(Err(error)),
            },
        }
    }
}

//! `SolveStream`.

use std::pin::pin;

use super::boards::{Boards, Framing};
use super::{call::Call, failure::Failure, intake::Intake, outbox::Outbox};

/// Sends what is ready, collects what is done, and reads only while there is room.
///
/// However the input ends, the boards read before are answered first. This runs on a task of
/// its own, because the response is not polled while the client is not reading.
pub(super) async fn solve_stream(
    call: &Call,
    mut intake: Intake,
    mut outbox: Outbox,
) -> Result<(), Failure> {
    let shared = &*call.shared;
    let mut pipeline = call.pipeline();
    let mut draining = pin!(shared.draining.cancelled());
    let mut end = None;
    loop {
        if let Some(end) = end.take_if(|_| pipeline.is_empty() && outbox.is_empty()) {
            return end;
        }
        let has_room = outbox.has_room();
        let may_read = pipeline.is_empty() || (pipeline.wants_more() && shared.requests.has_room());
        tokio::select! {
            biased;
            sent = outbox.progress(!has_room) => sent?,
            Some(done) = pipeline.next(), if has_room => {
                let failure = match done {
                    Ok(done) => {
                        call.count(&done);
                        outbox.push(done.output.bytes);
                        done.output.failure
                    }
                    Err(panicked) => Some(panicked.into()),
                };
                if let Some(failure) = failure {
                    // Later answers would take the place of the one that failed.
                    (pipeline, end) = (call.pipeline(), Some(Err(failure)));
                }
            }
            () = &mut draining, if end.is_none() => end = Some(Err(Failure::Draining)),
            messages = intake.next(), if end.is_none() && has_room && may_read => match messages {
                Ok(Some(messages)) => pipeline.push(Boards::new(messages, Framing::Message, shared)),
                Ok(None) => end = Some(Ok(())),
                Err(failure) => end = Some(Err(failure)),
            },
        }
    }
}

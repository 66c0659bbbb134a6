//! `Analyze`.

use std::time::Instant;

use bytes::Bytes;

use crate::proto::board_error::Code;
use crate::service::{call::Call, error::CallError, framing, metrics::Tally};
use crate::wire::{Inquiry, loading_bytes};

pub(super) async fn handle(call: &Call, request: Bytes) -> Result<Vec<u8>, CallError> {
    let (limits, queued) = (call.state.limits.clone(), Instant::now());
    let job = call.lane.spawn(async move {
        let room = limits.room_for(loading_bytes(request.len())).await;
        let (began, inquiry) =
            (Instant::now(), Inquiry::decode(&request, limits.settings.max_squares));
        drop((request, room));
        let analysis = async {
            let inquiry = inquiry?;
            let _room = limits.room_for_long_work(inquiry.game.working_bytes()).await;
            inquiry.answer().await
        };
        (analysis.await, began)
    });
    let ((analysis, began), mut tally) = (job.await?, Tally::default());
    let outcome = analysis.as_ref().map_err(|fault| Code::from(fault.kind()).into());
    tally.add(outcome.map(|analysis| analysis.fewest_turns));
    call.count_boards(&tally, began - queued, began.elapsed());
    Ok(framing::framed(&analysis?))
}

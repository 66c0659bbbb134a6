//! `Analyze`.

use std::time::Instant;

use bytes::Bytes;

use crate::proto::board_error::Code;
use crate::service::{call::Call, error::CallError, framing, metrics::Tally};
use crate::wire::Inquiry;

pub(super) async fn handle(call: &Call, request: Bytes) -> Result<Vec<u8>, CallError> {
    let (workbench, queued) = (call.state.workbench.clone(), Instant::now());
    let job = call.lane.spawn(async move {
        let (began, inquiry) =
            (Instant::now(), Inquiry::decode(&request, workbench.settings.max_squares));
        drop(request);
        let analysis = async {
            let inquiry = inquiry?;
            workbench.with_room(inquiry.game.working_bytes(), inquiry.answer()).await
        };
        (analysis.await, began)
    });
    let ((analysis, began), mut tally) = (job.await?, Tally::default());
    let outcome = analysis.as_ref().map_err(|fault| Code::from(fault.kind()).into());
    tally.add(outcome.map(|analysis| analysis.fewest_turns));
    call.count_boards(&tally, began - queued, began.elapsed());
    Ok(framing::framed(&analysis?))
}

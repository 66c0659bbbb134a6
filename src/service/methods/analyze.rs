//! `Analyze`.

use std::time::Instant;

use bytes::Bytes;

use crate::engine::{Memory, cost};
use crate::service::{call::Call, error::CallError, framing, metrics::Tally};
use crate::wire::{GameWithId, Outcome};

pub(super) async fn handle(call: &Call, request: Bytes) -> Result<Vec<u8>, CallError> {
    let (limits, queued) = (call.state.limits.clone(), Instant::now());
    let job = call.lane.spawn(async move {
        let room = limits.reserve(cost::loading_bytes(request.len())).await;
        let (began, decoded) =
            (Instant::now(), GameWithId::decode(&request, limits.settings.max_squares));
        drop((request, room));
        let analysis = async {
            let decoded = decoded?;
            let _room = limits.reserve(decoded.game.working_bytes()).await;
            decoded.answer(limits.settings.backend).await
        };
        (analysis.await, began)
    });
    let ((analysis, began), mut tally) = (job.await?, Tally::default());
    tally.add(match &analysis {
        Ok(analysis) => Outcome::Moves(analysis.fewest_turns),
        Err(fault) => Outcome::Refused(fault.kind().into()),
    });
    call.count_boards(&tally, began - queued, began.elapsed());
    Ok(framing::framed(&analysis?))
}

//! `Analyze`.

use std::time::Instant;

use bytes::Bytes;

use super::{call::Call, handler::UnaryResponse};
use crate::engine::{Engine, Memory, cost};
use crate::game::Fault;
use crate::proto::Analysis;
use crate::service::overload::{Account, Holding, Room};
use crate::service::{error::CallError, transfer::framed};
use crate::wire::{Tally, analysis};

pub(super) async fn handle(call: &Call, request: Bytes) -> Result<UnaryResponse, CallError> {
    let (engine, queued) = (call.engine(), Instant::now());
    let job = call.lane.spawn(async move { (Instant::now(), analyze(request, &engine).await) });
    let ((began, analysis), mut tally) = (job.await?, Tally::default());
    match &analysis {
        Ok(analysis) => tally.add_answered(analysis.fewest_turns),
        Err(fault) => tally.add_refused(fault.kind().into()),
    }
    call.count_job(tally, began - queued, began.elapsed());
    let message = framed(&analysis?);
    // An analysis can take minutes, so a large one waits for its room without being freed.
    let reservation = (message.len() > call.account.share())
        .then(|| call.account.claim(Room::Responses, message.len()));
    if let Some(room) = &reservation {
        let _held = call.account.activity.hold(Holding::Answers, message.len());
        room.granted().await;
    }
    Ok(UnaryResponse { message, reservation })
}

async fn analyze(
    request: Bytes,
    Engine { settings, memory }: &Engine<Account>,
) -> Result<Analysis, Fault> {
    let room = memory.reserve(cost::loading_bytes(request.len())).await;
    let (id, game) = analysis::check(&analysis::decode(&request)?, settings.max_squares)?;
    drop((request, room));
    let _room = memory.reserve(game.working_bytes()).await;
    Ok(analysis::message(id, game.analyze(settings.backend).await?))
}

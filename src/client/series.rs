//! Boards as an ordered series of calls, each with retries of its own.
//!
//! A call stays on one replica, so a series spreads over whatever replicas there are at the time.
//! Several are open at once, so that neither a replica nor a long link waits for the next.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, Stream, StreamExt, stream::BoxStream};
use prost::Message;
use tokio::{sync::mpsc, time::Instant};
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::task::AbortOnDropHandle;
use tonic::{Status, metadata::MetadataMap, transport::Endpoint};

use super::replicas::{Lease, Replicas};
use super::{EncodedBoard, call, diagnosis};
use crate::proto::{Board, Solution};

const CALL_BOARDS: usize = 4096;
const CALL_BYTES: usize = 1 << 20;
const USUAL_CALLS: usize = 12;
const CALLS_A_REPLICA: usize = 2;
/// Solutions, and moves of their routes, are passed on this many at a time.
const HAND_OVER: usize = 2048;
/// A call that is not the next to be read goes on for this many hand-overs.
const HAND_OVERS_AHEAD: usize = 32;
/// A call is cut short at about that many moves of routes. It can then read all its answers without
/// waiting for earlier calls, and does not keep the server's room from them.
const CALL_MOVES: usize = HAND_OVER * HAND_OVERS_AHEAD;

/// Some solutions at a time, in order, and last any error. Dropping it cancels the calls.
pub(crate) type Answers = BoxStream<'static, Result<Vec<Solution>, Status>>;

#[derive(Clone)]
pub(super) struct Series {
    replicas: Arc<Replicas>,
    metadata: MetadataMap,
    /// How many calls to keep open.
    calls_ahead: usize,
}

impl Series {
    pub(super) fn new(endpoints: &[Endpoint], retry_for: Duration, metadata: MetadataMap) -> Self {
        Self {
            replicas: Arc::new(Replicas::new(endpoints, retry_for)),
            metadata,
            calls_ahead: USUAL_CALLS.max(CALLS_A_REPLICA * endpoints.len()),
        }
    }

    /// Cuts `boards` into calls. A call begins as soon as it may, with the boards that have come.
    pub(super) fn solve_all(
        self,
        boards: impl Stream<Item = EncodedBoard> + Send + 'static,
    ) -> Answers {
        let (calls, started) = mpsc::channel(self.calls_ahead);
        let cut = tokio::spawn(async move {
            let mut boards = pin!(boards.fuse());
            while let Some(first) = boards.next().await {
                let (mut bytes, mut moves) = (first.bytes.len(), first.asked.likely_moves);
                let (mut chunk, mut place) = (vec![first], pin!(calls.reserve()));
                let place = loop {
                    let has_room =
                        chunk.len() < CALL_BOARDS && bytes < CALL_BYTES && moves < CALL_MOVES;
                    tokio::select! {
                        biased;
                        Some(board) = boards.next(), if has_room => {
                            bytes += board.bytes.len();
                            moves += board.asked.likely_moves;
                            chunk.push(board);
                        }
                        place = &mut place => break place,
                    }
                };
                let Ok(place) = place else { break };
                place.send(self.solve(chunk));
            }
            Ok(())
        });
        // This also reports a panic in `boards`, which must not pass for the end of the input.
        let answers = ReceiverStream::new(started).flatten().chain(failure_of(cut));
        let until_error = futures_util::stream::unfold(Some(Box::pin(answers)), async |answers| {
            let mut answers = answers?;
            let next = answers.next().await?;
            let rest = next.is_ok().then_some(answers);
            Some((next, rest))
        });
        until_error.boxed()
    }

    /// Starts the call for one chunk of boards.
    fn solve(&self, boards: Vec<EncodedBoard>) -> Answers {
        let ((output, answers), series) = (mpsc::channel(HAND_OVERS_AHEAD), self.clone());
        let task = tokio::spawn(async move { series.solve_with_retries(&boards, &output).await });
        ReceiverStream::new(answers).map(Ok).chain(failure_of(task)).boxed()
    }

    async fn solve_with_retries(
        &self,
        mut unanswered: &[EncodedBoard],
        output: &mpsc::Sender<Vec<Solution>>,
    ) -> Result<(), Status> {
        let mut troubled_since = None;
        while !unanswered.is_empty() {
            let (lease, sent) = (self.replicas.next(troubled_since).await?, unanswered.len());
            let Err(status) = self.call(&lease, &mut unanswered, output).await else { break };
            // A call that answered something, or a server that only wants fewer pings, is not down.
            let is_alive = unanswered.len() < sent || diagnosis::is_about_pings(&status);
            troubled_since = troubled_since.filter(|_| !is_alive).or(Some(Instant::now()));
            match diagnosis::blamed_board(&status) {
                Some((error, position)) if position == sent - unanswered.len() + 1 => {
                    let board = unanswered.split_off_first().ok_or(status)?;
                    let id = Board::decode(&*board.bytes).unwrap_or_default().id;
                    lease.answered();
                    let _ = output.send(vec![Solution::refusal(&id, error)]).await;
                }
                // The answers before the blamed board were lost on the way.
                Some(_) => lease.failed(Status::unavailable(status.message())),
                None if diagnosis::is_transient(&status) => lease.failed(status),
                None => return Err(status),
            }
        }
        Ok(())
    }

    /// Makes one call, and drops each board from `unanswered` as its solution is passed on.
    async fn call(
        &self,
        lease: &Lease<'_>,
        unanswered: &mut &[EncodedBoard],
        output: &mpsc::Sender<Vec<Solution>>,
    ) -> Result<(), Status> {
        let boards = unanswered.iter().map(|board| board.bytes.clone()).collect();
        let mut replies = call::solve(lease.channel.clone(), self.metadata.clone(), boards).await?;
        let (mut solutions, mut size) = (Vec::new(), 0);
        loop {
            let ready = (size < HAND_OVER).then(|| replies.next().now_or_never()).flatten();
            if !matches!(ready, Some(Some(Ok(_)))) && !solutions.is_empty() {
                lease.answered();
                // If the receiver is gone, this task is about to be stopped.
                let _ = output.send(std::mem::take(&mut solutions)).await;
                size = 0;
            }
            let reply = if let Some(reply) = ready { reply } else { replies.next().await };
            match reply.transpose()? {
                Some(solution) if let Some(board) = unanswered.split_off_first() => {
                    if let Some(part) = board.asked.missing_from(&solution) {
                        let _ = output.send(solutions).await;
                        return Err(Status::unimplemented(format!(
                            "an answer lacks the {part} that its board asked for; the server may \
                             be too old for this question, so upgrade it"
                        )));
                    }
                    size += 1 + solution.route.len();
                    solutions.push(solution);
                }
                Some(_) => {
                    return Err(Status::data_loss(
                        "the server sent more answers than it had boards",
                    ));
                }
                None if unanswered.is_empty() => return Ok(()),
                None => return Err(Status::unavailable("the stream ended before its last answer")),
            }
        }
    }
}

/// The task's error, if it ends with one. Dropping it stops the task.
fn failure_of<T>(
    task: tokio::task::JoinHandle<Result<(), Status>>,
) -> impl Stream<Item = Result<T, Status>> {
    AbortOnDropHandle::new(task).into_stream().filter_map(async |end| {
        end.unwrap_or_else(|panic| Err(Status::from_error(panic.into()))).err().map(Err)
    })
}

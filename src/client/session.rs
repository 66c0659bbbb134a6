//! One stream of boards as many short calls, whose answers are read in order.
//!
//! A call moves one window a round trip and stays on one replica. Many calls fill a long link,
//! and spread over whatever replicas there are at the time.

use std::collections::VecDeque;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, stream::BoxStream};
use prost::Message;
use tokio::sync::mpsc;
use tokio::time::Instant;
use tonic::Status;

use super::{Client, call::Call, diagnosis, replicas::Replicas};
use crate::proto::{Board, Solution};
use crate::wire::Answer;

/// With its framing, a call fits the server's default window, and so takes one round trip.
pub(super) const CALL_BYTES: usize = 112 << 10;
const CALL_BOARDS: usize = 2048;
const MAX_CALLS: usize = 64;
/// While more calls than this are open, a new one waits until it can be full.
const PARTIAL_CALLS: usize = 2;
/// Calls this slow are held up by work and not by distance, so more of them would not help.
const SLOW_CALL: Duration = Duration::from_secs(1);
/// Unanswered boards are kept for resending, up to this many or this many bytes.
const MAX_UNANSWERED_BOARDS: usize = MAX_CALLS * CALL_BOARDS;
const MAX_UNANSWERED_BYTES: usize = 12 << 20;
/// Solutions, and moves of their routes, that are passed on together.
const HAND_OVER: usize = 2048;

pub(super) struct Session {
    /// `None` once it has ended.
    input: Option<BoxStream<'static, Vec<Bytes>>>,
    output: mpsc::Sender<Vec<Solution>>,
    replicas: Replicas,
    unanswered: VecDeque<Bytes>,
    unanswered_bytes: usize,
    calls: VecDeque<Call>,
    /// How many calls may be open. It grows with each quick one, and a failure resets it.
    max_calls: usize,
    retry_for: Duration,
    /// When the first failure since the last answer came.
    outage: Option<Instant>,
}

impl Session {
    pub(super) fn new(
        client: &Client,
        input: BoxStream<'static, Vec<Bytes>>,
        output: mpsc::Sender<Vec<Solution>>,
    ) -> Self {
        Self {
            input: Some(input),
            output,
            replicas: Replicas::new(&client.endpoints),
            unanswered: VecDeque::new(),
            unanswered_bytes: 0,
            calls: VecDeque::new(),
            max_calls: 4,
            retry_for: client.retry_for,
            outage: None,
        }
    }

    pub(super) async fn run(mut self) -> Result<(), Status> {
        // Invariants:
        // - `unanswered` holds, in order, every board taken whose solution is not yet passed on.
        // - `calls` cover a prefix of it, one after another, so only the first needs reading.
        // - A failed call takes the later ones with it. They could be what crowds it out.
        while self.input.is_some() || !self.unanswered.is_empty() || !self.calls.is_empty() {
            while self.start_call().is_some() {}
            let has_room = self.unanswered.len() < MAX_UNANSWERED_BOARDS
                && self.unanswered_bytes < MAX_UNANSWERED_BYTES;
            tokio::select! {
                biased;
                Some(result) = self.replicas.connect(), if !self.unanswered.is_empty() => {
                    result.or_else(|(replica, status)| self.recover(replica, status))?;
                }
                Some(boards) = async { Some(self.input.as_mut()?.next().await) }, if has_room => match boards {
                    Some(boards) => {
                        self.unanswered_bytes += boards.iter().map(Bytes::len).sum::<usize>();
                        self.unanswered.extend(boards);
                    }
                    None => self.input = None,
                },
                Some(reply) = async { Some(self.calls.front_mut()?.replies.next().await) } => {
                    self.read_replies(reply).await?;
                }
            }
        }
        Ok(())
    }

    fn start_call(&mut self) -> Option<()> {
        if self.calls.len() >= self.max_calls {
            return None;
        }
        let sent: usize = self.calls.iter().map(|call| call.boards - call.answered).sum();
        let (unsent, mut bytes) = (self.unanswered.range(sent..), 0);
        let fitting = unsent.clone().take(CALL_BOARDS).take_while(|board| {
            bytes += board.len();
            bytes <= CALL_BYTES
        });
        let count = fitting.count().max(1);
        let is_full = count < unsent.len() || self.input.is_none();
        if unsent.len() == 0 || !(is_full || self.calls.len() < PARTIAL_CALLS) {
            return None;
        }
        let (replica, channel) = self.replicas.next_in_turn()?;
        self.calls.push_back(Call::start(replica, channel, unsent.take(count).cloned().collect()));
        Some(())
    }

    /// Passes on the first call's `reply`, with those that are ready behind it.
    async fn read_replies(
        &mut self,
        reply: Option<Result<Solution, Status>>,
    ) -> Result<(), Status> {
        let (call, mut solutions, mut size) = (&mut self.calls[0], Vec::new(), 0);
        let mut reply = Some(reply);
        while let Some(Some(Ok(solution))) = reply.take_if(|reply| matches!(reply, Some(Ok(_)))) {
            if call.answered == call.boards {
                reply = Some(Some(Err(Status::data_loss(
                    "the server sent more answers than it had boards",
                ))));
                break;
            }
            (call.answered, size) = (call.answered + 1, size + 1 + solution.route.len());
            solutions.push(solution);
            reply = (size < HAND_OVER).then(|| call.replies.next().now_or_never()).flatten();
        }
        let (replica, answered, is_whole) =
            (call.replica, call.answered, call.answered == call.boards);
        let is_slow = call.began.elapsed() > SLOW_CALL;
        self.deliver(replica, solutions).await;
        let status = match reply {
            Some(Some(Err(status))) => status,
            Some(None) if is_whole => {
                let wanted = if is_slow { self.max_calls - 1 } else { self.max_calls + 1 };
                self.max_calls = wanted
                    .max(4 * self.replicas.connected())
                    .min(self.max_calls + 1)
                    .min(MAX_CALLS);
                self.calls.pop_front();
                return Ok(());
            }
            Some(None) => Status::unavailable("the stream ended before its last answer"),
            _ => return Ok(()),
        };
        self.calls.clear();
        self.max_calls = 1;
        match diagnosis::blamed_board(&status) {
            Some((error, position))
                if !is_whole && position.is_none_or(|at| at == answered + 1) =>
            {
                let id = Board::decode(&*self.unanswered[0]).unwrap_or_default().id;
                self.deliver(replica, vec![Answer::refusal(&id, error).into()]).await;
                Ok(())
            }
            // Answers before the blamed board were lost on the way.
            Some(_) => self.recover(replica, Status::unavailable(status.message())),
            None => self.recover(replica, status),
        }
    }

    async fn deliver(&mut self, replica: usize, solutions: Vec<Solution>) {
        if !solutions.is_empty() {
            let boards = self.unanswered.drain(..solutions.len());
            self.unanswered_bytes -= boards.map(|board| board.len()).sum::<usize>();
            self.outage = None;
            self.replicas.answered(replica);
            // If the receiver is gone, this task is about to be stopped.
            let _ = self.output.send(solutions).await;
        }
    }

    /// Gives up with `status` unless trying again may help.
    fn recover(&mut self, replica: usize, status: Status) -> Result<(), Status> {
        let status = diagnosis::explain(status);
        let is_unusable = status.code() == tonic::Code::FailedPrecondition;
        if !is_unusable && !diagnosis::is_transient(&status) {
            return Err(status);
        }
        // An address that is down is no outage while another is at work, or nothing is waiting.
        let is_outage = self.calls.is_empty() && !self.unanswered.is_empty();
        let lasted = is_outage.then(|| self.outage.get_or_insert_with(Instant::now).elapsed());
        let left = self.retry_for.saturating_sub(lasted.unwrap_or_default());
        self.replicas.failed(replica, &status, is_unusable, left);
        if self.replicas.are_all_given_up()
            || (is_outage && left.is_zero() && self.replicas.are_all_failing())
        {
            return Err(status);
        }
        Ok(())
    }
}

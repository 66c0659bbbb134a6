//! One stream of boards as a series of calls, whose answers are read in order.
//!
//! A call stays on one replica, so a series of them spreads over whatever replicas there are at the
//! time. A few are open at once, so that no replica waits for the next.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, stream::BoxStream};
use prost::Message;
use tokio::sync::mpsc;
use tokio::time::Instant;
use tonic::{Status, metadata::MetadataMap, transport::Endpoint};

use super::{call::Call, diagnosis, replicas::Replicas};
use crate::proto::{Board, Solution};

const CALL_BYTES: usize = 1 << 20;
const CALL_BOARDS: RangeInclusive<usize> = 1024..=16_384;
const USUAL_CALLS: usize = 8;
const CALLS_A_REPLICA: usize = 2;
/// Unanswered boards are kept for resending, up to this many or this many bytes.
const MAX_UNANSWERED_BOARDS: usize = USUAL_CALLS * *CALL_BOARDS.end();
const MAX_UNANSWERED_BYTES: usize = 12 << 20;
/// Solutions, and moves of their routes, that are passed on together.
const HAND_OVER: usize = 2048;

/// What a client is set up with.
#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub(super) endpoints: Vec<Endpoint>,
    pub(super) retry_for: Duration,
    pub(super) metadata: MetadataMap,
}

pub(super) struct Session {
    /// `None` once it has ended.
    input: Option<BoxStream<'static, Vec<Bytes>>>,
    output: mpsc::Sender<Vec<Solution>>,
    replicas: Replicas,
    unanswered: VecDeque<Bytes>,
    unanswered_bytes: usize,
    calls: VecDeque<Call>,
    /// A failure lowers this to one call, in case the server is full. Each success adds one.
    allowed_calls: usize,
    retry_for: Duration,
    metadata: MetadataMap,
    /// When the first failure since the last answer came.
    outage: Option<Instant>,
}

impl Session {
    pub(super) fn new(
        settings: &Settings,
        input: BoxStream<'static, Vec<Bytes>>,
        output: mpsc::Sender<Vec<Solution>>,
    ) -> Self {
        Self {
            input: Some(input),
            output,
            replicas: Replicas::new(&settings.endpoints),
            unanswered: VecDeque::new(),
            unanswered_bytes: 0,
            calls: VecDeque::new(),
            allowed_calls: usize::MAX,
            retry_for: settings.retry_for,
            metadata: settings.metadata.clone(),
            outage: None,
        }
    }

    pub(super) async fn run(mut self) -> Result<(), Status> {
        // Invariants:
        // - `unanswered` holds, in order, every board taken whose solution is not yet passed on.
        // - `calls` cover a prefix of it, one after another, so only the first needs reading.
        // - A failed call takes the later ones with it. They could be what crowds it out.
        while self.input.is_some() || !self.unanswered.is_empty() || !self.calls.is_empty() {
            while self.start_call() {}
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

    /// Starts a call with an equal share of the unanswered boards, if one is due.
    fn start_call(&mut self) -> bool {
        let wanted_calls = USUAL_CALLS.max(CALLS_A_REPLICA * self.replicas.connected());
        let sent: usize = self.calls.iter().map(|call| call.boards - call.answered).sum();
        let unsent = self.unanswered.range(sent..);
        if unsent.len() == 0 || self.calls.len() >= wanted_calls.min(self.allowed_calls) {
            return false;
        }
        let share = self.unanswered.len().div_ceil(wanted_calls);
        let (most, mut bytes) = (share.clamp(*CALL_BOARDS.start(), *CALL_BOARDS.end()), 0);
        let fitting = unsent.clone().take(most).take_while(|board| {
            bytes += board.len();
            bytes <= CALL_BYTES
        });
        let count = fitting.count().max(1);
        let may_grow = count == unsent.len() && count < share && self.input.is_some();
        if !may_grow && let Some((replica, channel)) = self.replicas.next_in_turn() {
            let boards = unsent.take(count).cloned().collect();
            self.calls.push_back(Call::start(replica, channel, self.metadata.clone(), boards));
            return true;
        }
        false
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
        self.deliver(replica, solutions).await;
        let status = match reply {
            Some(Some(Err(status))) => status,
            Some(None) if is_whole => {
                self.allowed_calls = self.allowed_calls.saturating_add(1);
                self.calls.pop_front();
                return Ok(());
            }
            Some(None) => Status::unavailable("the stream ended before its last answer"),
            _ => return Ok(()),
        };
        self.calls.clear();
        self.allowed_calls = 1;
        match diagnosis::blamed_board(&status) {
            Some((error, position))
                if !is_whole && position.is_none_or(|at| at == answered + 1) =>
            {
                let id = Board::decode(&*self.unanswered[0]).unwrap_or_default().id;
                self.deliver(replica, vec![Solution::refusal(&id, error)]).await;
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

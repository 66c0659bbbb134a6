//! A call's life: its slot, its deadline, its share of the workers, and the record of its end.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use tokio::time::{Instant, sleep_until};
use tonic::Code;

use super::activity::{Activity, Labels};
use super::boards::{MessageChunk, Output};
use super::framing::{self, Messages};
use super::roster::{Entry, Peer};
use super::{error::CallError, metrics::Tally, shortage, state::State};
use crate::workers::{Chunk, Done, Lane, Pipeline};

/// Lives until the handler is done and the transport has written or dropped every answer.
pub(super) struct Call {
    pub(super) state: Arc<State>,
    pub(super) lane: Lane,
    pub(super) activity: Arc<Activity>,
    _listed: Entry<Arc<Activity>>,
    began: Instant,
    deadline: Option<Instant>,
    has_slot: bool,
    answered: AtomicUsize,
    /// Still unset at the end if the handler was dropped, which is how a cancel shows.
    status: OnceLock<Code>,
}

/// When a request came. A host stamps it before tonic starts its own timer, which reports
/// CANCELLED, so that the call's deadline falls first however late the call is opened.
#[derive(Clone, Copy)]
pub(crate) struct Arrival(Instant);

impl Arrival {
    pub(crate) fn now() -> Self {
        Self(Instant::now())
    }
}

impl Call {
    pub(super) fn new(
        state: Arc<State>,
        method: &'static str,
        headers: &HeaderMap,
        peer: Peer,
        Arrival(began): Arrival,
    ) -> Arc<Self> {
        let timeout =
            headers.get("grpc-timeout").and_then(|value| parse_timeout(value.to_str().ok()?));
        state.metrics.open_call(method);
        let free = state.call_slots.clone().try_acquire_owned().ok();
        // A drain takes the slots for itself, which is no shortage.
        let is_draining = state.draining.is_cancelled();
        let slot = free.or_else(|| if is_draining { None } else { shortage::take_slot(&state) });
        let has_slot = slot.is_some();
        let activity =
            Activity::new(method, peer, Labels::of(headers), state.stopping.child_token());
        activity.set_slot(slot);
        Arc::new(Self {
            lane: state.pool.lane(),
            _listed: state.calls.add(activity.clone()),
            activity,
            began,
            deadline: timeout.and_then(|timeout| began.checked_add(timeout)),
            has_slot,
            answered: AtomicUsize::new(0),
            status: OnceLock::new(),
            state,
        })
    }

    pub(super) fn admit(&self) -> Result<(), CallError> {
        match self.has_slot {
            _ if self.state.draining.is_cancelled() => Err(CallError::Draining),
            false => Err(CallError::TooManyCalls { limit: self.state.config.max_calls }),
            true => Ok(()),
        }
    }

    /// Runs `handler` until the deadline, or until the call is stopped. Dropping it stops its work.
    pub(super) async fn supervise<T>(
        &self,
        handler: impl Future<Output = Result<T, CallError>>,
    ) -> Result<T, CallError> {
        let result = tokio::select! {
            biased;
            error = self.time_up() => Err(error),
            result = handler => result,
        };
        self.record(result.as_ref().map(drop));
        result
    }

    pub(super) async fn time_up(&self) -> CallError {
        let deadline = async {
            sleep_until(self.deadline?).await;
            Some(())
        };
        tokio::select! {
            Some(()) = deadline => CallError::Deadline,
            () = self.activity.stopped.cancelled() => {
                self.activity.standing().ended_for.map_or(CallError::Draining, CallError::GaveWay)
            }
        }
    }

    pub(super) fn record(&self, result: Result<(), &CallError>) {
        self.status.get_or_init(|| result.map_or_else(CallError::code, |()| Code::Ok));
    }

    pub(super) fn pipeline<C: Chunk>(&self) -> Pipeline<C> {
        Pipeline::new(self.lane.clone(), self.state.answers.clone())
    }

    pub(super) fn chunk<O: Output>(&self, messages: Messages) -> MessageChunk<O> {
        let is_alone = self.state.has_one_core && self.state.open_calls() == 1;
        MessageChunk::new(messages, self.state.limits.clone(), is_alone)
    }

    /// Counts a job in the metrics, and returns its output.
    pub(super) fn count<T>(&self, done: Done<T>, tally: impl FnOnce(&T) -> &Tally) -> T {
        self.count_boards(tally(&done.ran.output), done.waited, done.took);
        done.ran.output
    }

    pub(super) fn count_boards(&self, tally: &Tally, waited: Duration, took: Duration) {
        self.activity.boards_moved();
        self.answered.fetch_add(tally.total(), Relaxed);
        self.state.metrics.count_job(tally, waited, took);
    }

    pub(super) fn answered(&self) -> usize {
        self.answered.load(Relaxed)
    }

    /// Hands answers to the transport. Until it lets go of them, they count against the budget,
    /// the call keeps its slot, and `guard` lives.
    pub(super) fn hand_over(
        self: &Arc<Self>,
        answers: Vec<u8>,
        guard: impl Send + 'static,
    ) -> Bytes {
        let charge = self.state.answers.charge(answers.len());
        let unsent = self.activity.unsent_block(answers.len());
        framing::guarded(answers, (charge, guard, unsent, self.clone()))
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let status = self.status.get().copied().unwrap_or(Code::Cancelled);
        self.activity.set_slot(None);
        self.state.metrics.close_call(self.activity.method, status, self.began.elapsed());
        tracing::debug!(
            method = self.activity.method,
            peer = self.activity.peer.address.map(tracing::field::display),
            request_id = self.activity.labels.request_id,
            traceparent = self.activity.labels.traceparent,
            ?status,
            boards = self.answered(),
            seconds = self.began.elapsed().as_secs_f64(),
            "call ended"
        );
    }
}

/// Up to eight digits and a unit. Like tonic, the server ignores a header it cannot read.
fn parse_timeout(value: &str) -> Option<Duration> {
    let (digits, unit) = value.split_at_checked(value.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_hours(1),
        "M" => Duration::from_mins(1),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(digits.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timeouts_are_read_in_every_unit() {
        for text in ["2H", "120M", "7200S", "7200000m"] {
            assert_eq!(parse_timeout(text), Some(Duration::from_secs(7200)));
        }
        assert_eq!(parse_timeout("99999999u"), Some(Duration::from_micros(99_999_999)));
        assert_eq!(parse_timeout("5n"), Some(Duration::from_nanos(5)));
        for text in ["", "S", "5", "-5S", "5s", "5é"] {
            assert_eq!(parse_timeout(text), None, "{text}");
        }
    }
}

//! A call's life: its slot, its deadline, its share of the workers, and the record of its end.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::HeaderMap;
use tokio::time::{Instant, sleep_until};
use tonic::Code;

use crate::engine::Engine;
use crate::service::overload::{self, Account, Activity, Labels, Listing, Peer};
use crate::service::{error::CallError, state::State};
use crate::wire::Tally;
use crate::workers::Lane;

/// Lives until the handler is done and the transport has written or dropped every answer.
pub(in crate::service) struct Call {
    pub(super) state: Arc<State>,
    pub(super) lane: Lane,
    pub(super) account: Account,
    _listing: Listing<Activity>,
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
        peer: Arc<Peer>,
        Arrival(began): Arrival,
    ) -> Arc<Self> {
        let timeout =
            headers.get("grpc-timeout").and_then(|value| parse_timeout(value.to_str().ok()?));
        state.metrics.open_call(method);
        let capacity = state.capacity.clone();
        let free = capacity.slots.clone().try_acquire_owned().ok();
        // A drain takes the slots for itself, which is no shortage.
        let is_draining = state.draining.is_cancelled();
        let slot = free.or_else(|| if is_draining { None } else { overload::take_slot(&capacity) });
        let has_slot = slot.is_some();
        let activity = Arc::new(Activity::new(
            method,
            peer,
            Labels::of(headers),
            state.stopping.child_token(),
        ));
        *activity.slot.lock() = slot;
        Arc::new(Self {
            lane: state.pool.lane(),
            _listing: capacity.calls.add(activity.clone()),
            account: Account { capacity, activity },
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
        tokio::select! {
            biased;
            error = self.time_up() => Err(error),
            result = handler => result,
        }
    }

    pub(super) async fn time_up(&self) -> CallError {
        let deadline = async {
            sleep_until(self.deadline?).await;
            Some(())
        };
        tokio::select! {
            Some(()) = deadline => CallError::Deadline,
            error = self.stopped() => error,
        }
    }

    /// Waits until the call is ended in a shortage, a drain runs out, or the response is dropped.
    pub(super) async fn stopped(&self) -> CallError {
        self.account.activity.stopped.cancelled().await;
        match self.account.activity.flow().ended_for {
            Some(shortage) => CallError::GaveWay(shortage),
            None if self.state.stopping.is_cancelled() => CallError::Draining,
            None => CallError::Cancelled,
        }
    }

    /// The first result that is recorded stands.
    pub(super) fn record(&self, result: Result<(), &CallError>) {
        self.status.get_or_init(|| result.map_or_else(CallError::code, |()| Code::Ok));
    }

    pub(super) fn engine(&self) -> Engine<Account> {
        Engine { settings: self.state.settings, memory: self.account.clone() }
    }

    pub(super) fn count_job(&self, tally: Tally, waited: Duration, took: Duration) {
        self.answered.fetch_add(tally.0.iter().sum(), Relaxed);
        self.state.metrics.count_job(tally, waited, took);
    }

    pub(super) fn answered(&self) -> usize {
        self.answered.load(Relaxed)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let activity = &self.account.activity;
        // A call can be ended after its handler is done, while its last answers wait.
        let ended = activity.flow().ended_for.map(|shortage| CallError::GaveWay(shortage).code());
        let status = ended.or(self.status.get().copied()).unwrap_or(Code::Cancelled);
        *activity.slot.lock() = None;
        self.state.metrics.close_call(activity.method, status, self.began.elapsed());
        tracing::debug!(
            method = activity.method,
            peer = activity.peer.address.map(tracing::field::display),
            request_id = activity.labels.request_id,
            traceparent = activity.labels.traceparent,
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

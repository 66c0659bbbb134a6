//! A call's life: its slot, its deadline, and the record of how it ended.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, sleep_until};
use tonic::Code;

use super::boards::{Answers, Boards};
use super::{Shared, failure::Failure};
use crate::workers::{Done, Ordered};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    Solve,
    SolveStream,
    SolveBatch,
}

impl Method {
    pub(super) const ALL: [Self; 3] = [Self::Solve, Self::SolveStream, Self::SolveBatch];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Solve => "Solve",
            Self::SolveStream => "SolveStream",
            Self::SolveBatch => "SolveBatch",
        }
    }
}

/// Lives until the handler is done and the transport has written or dropped every answer.
pub(super) struct Call {
    pub(super) shared: Arc<Shared>,
    method: Method,
    began: Instant,
    deadline: Option<Instant>,
    slot: Option<OwnedSemaphorePermit>,
    answered: AtomicUsize,
    /// Still unset at the end if the handler was dropped, which is how a cancel shows.
    status: OnceLock<Code>,
}

impl Call {
    pub(super) fn new(shared: Arc<Shared>, method: Method, headers: &HeaderMap) -> Arc<Self> {
        let began = Instant::now();
        let timeout =
            headers.get("grpc-timeout").and_then(|value| parse_timeout(value.to_str().ok()?));
        shared.metrics.open_calls(method).inc();
        Arc::new(Self {
            method,
            began,
            deadline: timeout.and_then(|timeout| began.checked_add(timeout)),
            slot: shared.call_slots.clone().try_acquire_owned().ok(),
            answered: AtomicUsize::new(0),
            status: OnceLock::new(),
            shared,
        })
    }

    pub(super) fn admit(&self) -> Result<(), Failure> {
        if self.shared.draining.is_cancelled() {
            Err(Failure::Draining)
        } else if self.slot.is_none() {
            Err(Failure::TooManyCalls { limit: self.shared.config.max_calls })
        } else {
            Ok(())
        }
    }

    /// Runs `handler` until the deadline, or the end of a drain. Dropping it stops its work.
    pub(super) async fn supervise<T>(
        &self,
        handler: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let deadline = async {
            match self.deadline {
                Some(deadline) => sleep_until(deadline).await,
                None => std::future::pending().await,
            }
        };
        let result = tokio::select! {
            biased;
            () = deadline => Err(Failure::Deadline),
            result = handler => result,
            () = self.shared.stopping.cancelled() => Err(Failure::Draining),
        };
        self.end_with(result.as_ref().map_or_else(Failure::code, |_| Code::Ok));
        result
    }

    pub(super) fn end_with(&self, code: Code) {
        self.status.get_or_init(|| code);
    }

    pub(super) fn pipeline(&self) -> Ordered<Boards> {
        Ordered::new(self.shared.pool.lane(), self.shared.answers.clone())
    }

    pub(super) fn count(&self, done: &Done<Answers>) {
        self.answered.fetch_add(done.output.tally.total(), Relaxed);
        self.shared.metrics.count_turn(done);
    }

    /// Hands answers to the transport. Until it lets go of them, they count against the budget,
    /// the call keeps its slot, and `guard` lives.
    pub(super) fn hand_over(
        self: &Arc<Self>,
        answers: Vec<u8>,
        guard: impl Send + 'static,
    ) -> Bytes {
        struct Unsent<G>(Vec<u8>, G);
        impl<G> AsRef<[u8]> for Unsent<G> {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }
        let lease = self.shared.answers.lease(answers.len());
        Bytes::from_owner(Unsent(answers, (lease, guard, self.clone())))
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let status = self.status.get().copied().unwrap_or(Code::Cancelled);
        let (method, boards) = (self.method.name(), *self.answered.get_mut());
        self.shared.metrics.open_calls(self.method).dec();
        self.shared.metrics.count_call(method, status);
        tracing::debug!(
            method,
            ?status,
            boards,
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

//! The progress that a client owes while it holds a reservation that others wait for.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::{admission::Admission, error::CallError};

const TICK: Duration = Duration::from_secs(1);
/// What the client must move in each tick, on average.
const BYTES_PER_TICK: usize = 128 << 10;
/// How far ahead it may get, and so how long it may stand still.
const GRACE_TICKS: usize = 5;

/// Time counts only while [`Self::overdue`] is awaited, so the server's own delays are free.
pub(super) struct Pace {
    credit: usize,
    next_tick: Option<Instant>,
}

impl Pace {
    pub(super) fn new() -> Self {
        Self { credit: GRACE_TICKS * BYTES_PER_TICK, next_tick: None }
    }

    pub(super) fn moved(&mut self, bytes: usize) {
        self.credit = (self.credit + bytes).min(GRACE_TICKS * BYTES_PER_TICK);
    }

    /// Resolves once the client has fallen behind while others wait. Safe to cancel.
    pub(super) async fn overdue(&mut self, admission: &Admission) -> CallError {
        while self.credit > 0 {
            sleep_until(*self.next_tick.get_or_insert_with(|| Instant::now() + TICK)).await;
            self.next_tick = None;
            if admission.is_contended() {
                self.credit = self.credit.saturating_sub(BYTES_PER_TICK);
            }
        }
        CallError::TooSlow { bytes_per_second: BYTES_PER_TICK }
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::timeout;

    use super::*;

    /// How many tenths of a second a client lasts that moves `bytes` in each, up to a minute.
    async fn lasts(admission: &Admission, bytes: usize) -> usize {
        let (mut pace, mut tenths) = (Pace::new(), 0);
        while tenths < 600 && timeout(TICK / 10, pace.overdue(admission)).await.is_err() {
            pace.moved(bytes);
            tenths += 1;
        }
        tenths
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_slow_client_that_keeps_others_waiting_is_overdue() {
        let admission = Admission::new(1 << 20);
        let _holder = admission.reserve(1 << 20);
        assert_eq!(lasts(&admission, 0).await, 600);
        let _waiter = admission.reserve(1 << 20);
        assert!((49..=60).contains(&lasts(&admission, 1).await));
        assert_eq!(lasts(&admission, BYTES_PER_TICK / 9).await, 600);
    }
}

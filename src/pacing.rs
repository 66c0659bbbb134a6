//! Long work is a future that pauses, so that a worker can set it aside or drop it.

use std::future::poll_fn;
use std::task::Poll;

/// Work is counted in rough nanoseconds. With this much to a turn, handing it to a worker is a small
/// part of it, and no caller waits long.
pub(crate) const TURN_WORK: u64 = 1_000_000;
/// About a turn's worth.
const OPERATIONS_PER_PAUSE: usize = 1_000_000;

/// Counts arithmetic since the last pause.
#[derive(Default)]
pub(crate) struct Meter(usize);

impl Meter {
    #[inline]
    pub(crate) fn spend(&mut self, operations: usize) -> impl Future<Output = ()> {
        self.0 += operations;
        poll_fn(|cx| {
            if self.0 < OPERATIONS_PER_PAUSE {
                return Poll::Ready(());
            }
            self.0 = 0;
            cx.waker().wake_by_ref();
            Poll::Pending
        })
    }
}

/// Gives the worker back for a turn.
pub(crate) async fn pause() {
    Meter::default().spend(OPERATIONS_PER_PAUSE).await;
}

//! Long work as a future that pauses, so that a worker can set it aside or drop it.

use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

/// About a millisecond's worth.
const OPERATIONS_PER_PAUSE: usize = 1_000_000;

/// Counts arithmetic since the last pause.
#[derive(Default)]
pub(super) struct Meter(usize);

impl Meter {
    #[inline]
    pub(super) fn spend(&mut self, operations: usize) -> impl Future<Output = ()> {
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

/// Runs work that waits for nothing but its own pauses.
pub(crate) fn run_to_end<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    loop {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}

//! How much a job may do before it hands the thread back.

use super::pool::Shift;

/// An allowance of weight, which is roughly nanoseconds of work.
pub(crate) struct Turn<'a> {
    allowance: u64,
    spent: u64,
    /// `None` on the caller's own thread.
    shift: Option<&'a Shift<'a>>,
}

impl<'a> Turn<'a> {
    /// Long enough that handing over is a small part of it, short enough that no one waits long.
    const ON_WORKER: u64 = 1_000_000;
    /// About what it would cost to wake a worker and be woken in return.
    const IN_PLACE: u64 = 20_000;

    pub(super) fn on_worker(shift: &'a Shift<'a>) -> Self {
        Self { allowance: Self::ON_WORKER, spent: 0, shift: Some(shift) }
    }

    pub(super) fn in_place() -> Self {
        Self { allowance: Self::IN_PLACE, spent: 0, shift: None }
    }

    /// The heaviest single record that this turn may start. A worker takes any.
    pub(crate) fn heaviest(&self) -> u64 {
        if self.shift.is_some() { u64::MAX } else { self.allowance }
    }

    #[inline]
    pub(crate) fn spend(&mut self, weight: u64) {
        self.spent = self.spent.saturating_add(weight);
    }

    #[inline]
    pub(crate) fn is_over(&self) -> bool {
        self.spent >= self.allowance
    }

    pub(super) fn is_under_half_spent(&self) -> bool {
        self.spent < self.allowance / 2
    }

    /// For a long record to call often: lets other callers' jobs in, and returns whether the
    /// result is still wanted.
    pub(crate) fn give_way(&self) -> bool {
        self.shift.is_none_or(Shift::give_way)
    }
}

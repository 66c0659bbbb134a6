//! Measures the memory, and applies the rule when it is short.

use std::sync::Weak;
use std::time::Duration;

use super::{free_after_grace, look, report_if_blocked, urgent::Urgent};
use crate::service::{memory, state::State};

/// The shares of the limit at which memory is short, and at which it is urgent.
const SHORT: f64 = 5.0 / 8.0;
const URGENT: f64 = 13.0 / 16.0;
/// More bytes a second than the process can gain. It sets how long the watch may sleep.
const FASTEST_GROWTH: f64 = 4e9;
const SHORTEST_SLEEP: Duration = Duration::from_millis(10);
const LONGEST_SLEEP: Duration = Duration::from_millis(250);

/// Runs until the service is gone. It has a thread of its own, because the I/O threads are at their
/// busiest just when memory runs out.
pub(in crate::service) fn watch(state: &Weak<State>) {
    let mut urgent = None;
    while let Some(pause) = state.upgrade().map(|state| check(&state, &mut urgent)) {
        std::thread::sleep(pause);
    }
}

/// Returns the time until the next check.
fn check(state: &State, urgent: &mut Option<Urgent>) -> Duration {
    let (used, calls) = (share_used(state), look(state));
    calls.iter().for_each(report_if_blocked);
    if used >= URGENT {
        let urgency = (used - URGENT) / (1.0 - URGENT);
        urgent.get_or_insert_with(Urgent::new).free(state, calls, urgency);
        return SHORTEST_SLEEP;
    }
    *urgent = None;
    // Ending a call frees its requests, but its answers may stay with its connection.
    let may_close = used >= SHORT || (!state.answers.has_room() && state.answers.held() > 0);
    if may_close || state.large_requests.is_contended() || state.decompressed.is_contended() {
        free_after_grace(state, &calls, may_close);
        return SHORTEST_SLEEP;
    }
    let headroom = (URGENT - used) * state.config.max_memory as f64;
    Duration::from_secs_f64(headroom / FASTEST_GROWTH).clamp(SHORTEST_SLEEP, LONGEST_SLEEP)
}

/// Memory that the allocator only keeps for reuse is no reason to end a call.
fn share_used(state: &State) -> f64 {
    let share = || memory::resident() as f64 / state.config.max_memory as f64;
    match state.config.watches_process.then(share) {
        Some(SHORT..) => {
            (state.config.release_memory)();
            share()
        }
        used => used.unwrap_or(0.0),
    }
}

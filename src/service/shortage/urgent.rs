//! The rule when memory is so near its limit that there is no time for the usual grace.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::{GRACE, Sighting, close, end};
use crate::service::{activity::Shortage, roster::Peer, state::State};

/// The grace of a heavy call. It shrinks to nothing halfway to the limit.
const MOMENT: Duration = Duration::from_millis(100);
/// A busy I/O thread may take this long to free what has been closed.
const SETTLING: Duration = Duration::from_secs(2);
/// At this urgency, there is no time to wait for that.
const TOO_URGENT_TO_SETTLE: f64 = 0.75;

/// What is remembered from one check to the next, for as long as memory is urgent.
pub(super) struct Urgent {
    /// The connections of the calls that the last check ended.
    just_ended: Vec<Peer>,
    /// When there was last a heavy call to end, or an ended one to wait for.
    last_hope: Instant,
}

impl Urgent {
    pub(super) fn new() -> Self {
        Self { just_ended: Vec::new(), last_hope: Instant::now() }
    }

    /// `urgency` runs from 0 to 1 as memory nears the limit. That share of the calls whose grace is
    /// over is ended. Those that wait on the server go last, but they too fill a window meanwhile.
    pub(super) fn free(&mut self, state: &State, mut calls: Vec<Sighting>, urgency: f64) {
        self.close_connections_of_ended_calls(state, &calls);
        let is_last_resort = self.is_last_resort(&calls, urgency);
        if is_last_resort {
            close_an_unused_connection(state, &calls);
        }
        let moment = MOMENT.mul_f64((1.0 - 2.0 * urgency).max(0.0));
        calls.retain(|call| {
            let grace = if call.standing.holds_much() || is_last_resort { moment } else { GRACE };
            call.standing.holds_memory() && !call.is_ended() && call.waited >= grace
        });
        calls.sort_by_key(|call| Reverse((call.standing.waits_on_client(), call.waited)));
        for call in calls.iter().take(1 + (urgency * calls.len() as f64) as usize) {
            end(state, call, Shortage::Memory);
            self.just_ended.push(call.activity.peer.clone());
        }
    }

    /// Ending them was not enough: h2 keeps unsent answers, and its table of frames, for as long as
    /// the connection lasts.
    fn close_connections_of_ended_calls(&mut self, state: &State, calls: &[Sighting]) {
        for call in calls.iter().filter(|call| call.is_ended() && call.standing.waits_on_client()) {
            close(state, &call.activity.peer);
        }
        self.just_ended.drain(..).for_each(|peer| close(state, &peer));
    }

    /// Whether the heavy calls are all gone, and their memory has had time to come back.
    fn is_last_resort(&mut self, calls: &[Sighting], urgency: f64) -> bool {
        if calls.iter().any(|call| call.standing.holds_much() || call.is_ended()) {
            self.last_hope = Instant::now();
            return false;
        }
        self.last_hope.elapsed() >= SETTLING || urgency >= TOO_URGENT_TO_SETTLE
    }
}

/// It may hold a table of frames from calls that are long gone.
fn close_an_unused_connection(state: &State, calls: &[Sighting]) {
    let moving = calls.iter().filter(|call| call.waited < GRACE);
    let in_use: HashSet<_> = moving.map(|call| call.activity.peer.address).collect();
    let connections = state.connections.members();
    if let Some(peer) = connections.iter().find(|peer| !in_use.contains(&peer.address)) {
        close(state, peer);
    }
}

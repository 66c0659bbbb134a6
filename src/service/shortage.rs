//! Who gives way when memory or call slots run short.
//!
//! There is one rule: the call that has waited longest on its own client is ended, once it has
//! waited [`GRACE`]. If ending calls does not free the memory, their connections are closed. Close
//! to the memory limit there is no time for grace. While nothing is short, nobody is ended.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use tokio::sync::OwnedSemaphorePermit;
use tracing::field::display;

use super::activity::{Activity, Shortage, Standing};
use super::{memory, roster::Peer, state::State};

const GRACE: Duration = Duration::from_secs(3);
/// What is left of the grace once memory is urgent. It shrinks to nothing nearer the limit.
const MOMENT: Duration = Duration::from_millis(100);
/// A busy I/O thread may take this long to free what has been closed.
const SETTLING: Duration = Duration::from_secs(2);
/// The shares of the limit at which memory is short, and at which the grace is dropped.
const SHORT: f64 = 5.0 / 8.0;
const URGENT: f64 = 13.0 / 16.0;
/// More bytes a second than the process can gain. It sets how long the watch may sleep.
const FASTEST_GROWTH: f64 = 4e9;
const SHORTEST_SLEEP: Duration = Duration::from_millis(10);
const LONGEST_SLEEP: Duration = Duration::from_millis(250);

/// A call, and how it stood when it was looked at.
type Sighting = (Arc<Activity>, Standing);

/// A slot for a new call while all are taken, if some call has outstayed its grace.
pub(super) fn take_slot(state: &State) -> Option<OwnedSemaphorePermit> {
    let calls = look(state);
    let unended = calls.iter().filter(|(_, standing)| standing.ended_for.is_none());
    end(state, longest_waiter(unended)?, Shortage::Calls)
}

/// Watches the memory until the service is gone. It has a thread of its own, because the I/O
/// threads are at their busiest just when memory runs out.
pub(super) fn watch(state: &Weak<State>) {
    let mut watch = Watch::default();
    while let Some(pause) = state.upgrade().map(|state| watch.check(&state)) {
        std::thread::sleep(pause);
    }
}

#[derive(Default)]
struct Watch {
    /// The connections of the calls that the last check ended without grace.
    just_ended: Vec<Peer>,
    /// When a heavy or an ended call was last seen, or else when memory became urgent.
    hopeful_until: Option<Instant>,
}

impl Watch {
    /// Returns the time until the next check.
    fn check(&mut self, state: &State) -> Duration {
        let (used, calls) = (share_used(state), look(state));
        calls.iter().for_each(report_if_blocked);
        if used >= URGENT {
            self.free_at_once(state, calls, (used - URGENT) / (1.0 - URGENT));
            return SHORTEST_SLEEP;
        }
        *self = Self::default();
        // Ending a call frees its requests, but its answers may stay with its connection.
        let may_close = used >= SHORT || (!state.answers.has_room() && state.answers.held() > 0);
        if may_close || state.large_requests.is_contended() || state.decompressed.is_contended() {
            free_after_grace(state, &calls, may_close);
            return SHORTEST_SLEEP;
        }
        let headroom = (URGENT - used) * state.config.max_memory as f64;
        Duration::from_secs_f64(headroom / FASTEST_GROWTH).clamp(SHORTEST_SLEEP, LONGEST_SLEEP)
    }

    /// Ends a `share` of the calls that hold memory: first those that wait on their clients, and
    /// then those that wait on the server, since each of them fills a window meanwhile.
    fn free_at_once(&mut self, state: &State, mut calls: Vec<Sighting>, share: f64) {
        let now = Instant::now();
        // h2 keeps unsent answers, and its table of frames, for as long as the connection lasts.
        let lingering = calls.iter().filter(|(_, standing)| standing.ended_for.is_some());
        let lingering = lingering.filter(|(_, standing)| standing.waits_on_client());
        lingering.for_each(|(call, _)| close(state, &call.peer));
        self.just_ended.drain(..).for_each(|peer| close(state, &peer));

        // Modest calls keep their grace until ending the others has had time to free their memory.
        let has_hope = calls.iter().any(|(_, call)| call.holds_much() || call.ended_for.is_some());
        self.hopeful_until.take_if(|_| has_hope);
        let is_settling = now - *self.hopeful_until.get_or_insert(now) < SETTLING;
        if has_hope || (is_settling && share < 0.75) {
            calls.retain(|(_, call)| call.holds_much() || call.waited(now) >= GRACE);
        } else {
            close_unused_connections(state, &calls);
        }
        let moment = MOMENT.mul_f64((1.0 - 2.0 * share).max(0.0));
        calls.retain(|(_, call)| {
            call.holds_memory() && call.ended_for.is_none() && call.waited(now) >= moment
        });
        calls.sort_by_key(|(_, call)| Reverse((call.waits_on_client(), call.waited(now))));
        for (call, _) in calls.iter().take(1 + (share * calls.len() as f64) as usize) {
            end(state, call, Shortage::Memory);
            self.just_ended.push(call.peer.clone());
        }
    }
}

/// Closing a connection also cuts its other calls, so that waits until no call is left to end.
fn free_after_grace(state: &State, calls: &[Sighting], may_close: bool) {
    let holders = calls.iter().filter(|(_, standing)| standing.holds_memory());
    let unended = holders.clone().filter(|(_, standing)| standing.ended_for.is_none());
    if let Some(call) = longest_waiter(unended) {
        end(state, call, Shortage::Memory);
    } else if may_close && let Some(call) = longest_waiter(holders) {
        close(state, &call.peer);
    }
}

/// The last resort, for tables of frames that calls which are long gone have left behind.
fn close_unused_connections(state: &State, calls: &[Sighting]) {
    let now = Instant::now();
    let moving = calls.iter().filter(|(_, standing)| standing.waited(now) < GRACE);
    let in_use: HashSet<_> = moving.map(|(call, _)| call.peer.address).collect();
    let connections = state.connections.members();
    if let Some(peer) = connections.iter().find(|peer| !in_use.contains(&peer.address)) {
        close(state, peer);
    }
}

fn look(state: &State) -> Vec<Sighting> {
    state.calls.members().into_iter().map(|call| (call.clone(), call.standing())).collect()
}

fn longest_waiter<'a>(calls: impl Iterator<Item = &'a Sighting>) -> Option<&'a Activity> {
    let now = Instant::now();
    let overdue = calls.filter(|(_, call)| call.waits_on_client() && call.waited(now) >= GRACE);
    overdue.max_by_key(|(_, standing)| standing.waited(now)).map(|(call, _)| &**call)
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

fn end(state: &State, call: &Activity, shortage: Shortage) -> Option<OwnedSemaphorePermit> {
    state.metrics.count_shed("call", shortage);
    tracing::warn!(
        method = call.method,
        peer = call.peer.address.map(display),
        request_id = call.labels.request_id,
        traceparent = call.labels.traceparent,
        seconds = call.standing().waited(Instant::now()).as_secs_f64(),
        short_of = shortage.name(),
        "ended a slow call to make room for others"
    );
    call.end(shortage)
}

pub(super) fn close(state: &State, peer: &Peer) {
    if let Some(close) = peer.close.as_ref().filter(|close| !close.is_cancelled()) {
        close.cancel();
        state.metrics.count_shed("connection", Shortage::Memory);
        let peer = peer.address.map(display);
        tracing::warn!(peer, "closed a connection, since nothing else would free its memory");
    }
}

fn report_if_blocked((call, standing): &Sighting) {
    if standing.is_blocked && standing.waited(Instant::now()) >= GRACE && call.is_first_report() {
        tracing::warn!(
            method = call.method,
            peer = call.peer.address.map(display),
            request_id = call.labels.request_id,
            traceparent = call.labels.traceparent,
            "a client is not reading its answers, so the server has stopped reading its boards; \
             a client that writes everything before it reads will hang, and must read while it writes"
        );
    }
}

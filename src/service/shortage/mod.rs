//! Who gives way when memory or call slots run short.
//!
//! There is one rule: the call that has waited longest on its own client is ended, once it has
//! waited [`GRACE`]. If ending calls does not free the memory, their connections are closed. Close
//! to the memory limit the grace is cut short, as [`urgent`] describes. While nothing is short,
//! nobody is ended.

mod urgent;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OwnedSemaphorePermit;
use tracing::field::display;

use super::activity::{Activity, Shortage, Standing};
use super::{roster::Peer, state::State};
pub(super) use watch::watch;

const GRACE: Duration = Duration::from_secs(3);

/// A call, and how it stood when it was looked at.
struct Sighting {
    activity: Arc<Activity>,
    standing: Standing,
    waited: Duration,
}

impl Sighting {
    fn is_ended(&self) -> bool {
        self.standing.ended_for.is_some()
    }
}

fn look(state: &State) -> Vec<Sighting> {
    let sightings = state.calls.members().into_iter().map(|activity| {
        let standing = activity.standing();
        Sighting { activity, standing, waited: standing.since.elapsed() }
    });
    sightings.collect()
}

/// A slot for a new call while all are taken, if some call has outstayed its grace.
pub(super) fn take_slot(state: &State) -> Option<OwnedSemaphorePermit> {
    let calls = look(state);
    end(state, longest_waiter(calls.iter().filter(|call| !call.is_ended()))?, Shortage::Calls)
}

/// Closing a connection also cuts its other calls, so that waits until no call is left to end.
fn free_after_grace(state: &State, calls: &[Sighting], may_close: bool) {
    let holders = calls.iter().filter(|call| call.standing.holds_memory());
    if let Some(call) = longest_waiter(holders.clone().filter(|call| !call.is_ended())) {
        end(state, call, Shortage::Memory);
    } else if may_close && let Some(call) = longest_waiter(holders) {
        close(state, &call.activity.peer);
    }
}

fn longest_waiter<'a>(calls: impl Iterator<Item = &'a Sighting>) -> Option<&'a Sighting> {
    let overdue = calls.filter(|call| call.standing.waits_on_client() && call.waited >= GRACE);
    overdue.max_by_key(|call| call.waited)
}

fn end(state: &State, call: &Sighting, shortage: Shortage) -> Option<OwnedSemaphorePermit> {
    let Sighting { activity, waited, .. } = call;
    state.metrics.count_shed("call", shortage);
    tracing::warn!(
        method = activity.method,
        peer = activity.peer.address.map(display),
        request_id = activity.labels.request_id,
        traceparent = activity.labels.traceparent,
        seconds = waited.as_secs_f64(),
        short_of = shortage.name(),
        "ended a slow call to make room for others"
    );
    activity.end(shortage)
}

pub(super) fn close(state: &State, peer: &Peer) {
    if let Some(close) = peer.close.as_ref().filter(|close| !close.is_cancelled()) {
        close.cancel();
        state.metrics.count_shed("connection", Shortage::Memory);
        let peer = peer.address.map(display);
        tracing::warn!(peer, "closed a connection, since nothing else would free its memory");
    }
}

fn report_if_blocked(Sighting { activity, standing, waited }: &Sighting) {
    if standing.is_blocked && *waited >= GRACE && activity.is_first_report() {
        tracing::warn!(
            method = activity.method,
            peer = activity.peer.address.map(display),
            request_id = activity.labels.request_id,
            traceparent = activity.labels.traceparent,
            "a client is not reading its answers, so the server has stopped reading its boards; \
             a client that writes everything before it reads will hang, and must read while it writes"
        );
    }
}

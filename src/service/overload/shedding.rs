//! Ends a call only when that helps someone, and the longest stalled first.
//!
//! Either another call waits for its slot or its reservation and it has been stalled for the stall
//! timeout, or the process is near its memory limit.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use tokio::sync::OwnedSemaphorePermit;
use tracing::field::display;

use super::activity::Activity;
use super::usage::{ConnectionUsage, Usage};
use super::{SMALL_BYTES, capacity::Capacity, peer::Peer};
use crate::service::{error::Shortage, host, sizes};

/// Freed memory shows in the process's size within about this long.
const FREEING_TIME: Duration = Duration::from_millis(200);
/// More bytes a second than the process can gain. It sets how long the watch may sleep.
const FASTEST_GROWTH: f64 = 4e9;
const SHORTEST_SLEEP: Duration = Duration::from_millis(10);
const LONGEST_SLEEP: Duration = Duration::from_millis(250);

/// A slot for a new call while all are taken.
pub(in crate::service) fn take_slot(capacity: &Capacity) -> Option<OwnedSemaphorePermit> {
    let mut calls = capacity.calls.members();
    calls.retain(|call| call.flow().ended_for.is_none());
    end(capacity, longest_overdue(capacity, &calls)?, Shortage::Calls)
}

/// Runs until the capacity is dropped.
pub(super) fn watch(capacity: &Weak<Capacity>) {
    let mut memory = MemoryWatch::default();
    while let Some(capacity) = capacity.upgrade() {
        let calls = Vec::from_iter(
            capacity.calls.members().into_iter().map(|call| Usage::of(call, &capacity)),
        );
        calls.iter().for_each(|call| report_if_blocked(&capacity, call));
        let pause = free_reservations(&capacity).min(memory.check(&capacity, calls));
        drop(capacity);
        std::thread::sleep(pause);
    }
}

/// Returns the time until the next check.
fn free_reservations(capacity: &Capacity) -> Duration {
    let mut pause = LONGEST_SLEEP;
    for holders in capacity.admissions.iter().map(|admission| admission.in_the_way()) {
        // A holder that has been ended is about to make room, which may be enough.
        let is_freeing = holders.iter().any(|call| call.flow().ended_for.is_some());
        if !is_freeing && let Some(call) = longest_overdue(capacity, &holders) {
            end(capacity, call, Shortage::Room);
        }
        pause = if holders.is_empty() { pause } else { SHORTEST_SLEEP };
    }
    pause
}

fn longest_overdue<'a>(capacity: &Capacity, calls: &'a [Arc<Activity>]) -> Option<&'a Activity> {
    let stalls = calls.iter().map(|call| (call.flow().stalled_for(), &**call));
    let (stall, call) = stalls.max_by_key(|&(stall, _)| stall)?;
    (stall >= capacity.config.stall_timeout).then_some(call)
}

fn report_if_blocked(capacity: &Capacity, usage: &Usage) {
    let call = &usage.activity;
    let is_blocked = usage.is_held_up && usage.stalled_for >= capacity.config.stall_timeout;
    if is_blocked && !call.is_reported.swap(true, Relaxed) {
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

#[derive(Default)]
struct MemoryWatch {
    /// The last reading that succeeded.
    resident: usize,
    /// What has lately been freed, and may not show yet.
    freed: Vec<(Instant, usize)>,
}

impl MemoryWatch {
    /// Returns the time until the next check.
    fn check(&mut self, capacity: &Capacity, mut calls: Vec<Usage>) -> Duration {
        let config = &capacity.config;
        if !config.watches_process {
            return LONGEST_SLEEP;
        }
        let (near, mut peers) =
            (sizes::near_limit(config.max_memory), capacity.connections.members());
        peers.retain(|peer| !peer.is_closed());
        calls.retain(|call| !call.activity.peer.is_closed());
        let connections = ConnectionUsage::of_each(&peers, &calls);
        let mut used = self.measure(&peers);
        if used > near {
            // Memory that the allocator only keeps for reuse is no reason to end a call.
            (config.release_memory)();
            used = self.measure(&peers);
        }
        self.freed.retain(|(time, _)| time.elapsed() < FREEING_TIME);
        let excess = used.saturating_sub(near + self.still_to_show(config.max_memory));
        if excess > 0 {
            // The counts take each waiting window to be full, as it soon may be. So they must fit too.
            let counted: usize =
                connections.values().map(|each| each.own_bytes + each.stuck_bytes).sum();
            let needed = excess.max(counted.saturating_sub(near));
            self.freed.push((Instant::now(), free(capacity, needed, calls, &peers, &connections)));
        }
        let time_to_fill =
            Duration::from_secs_f64(near.saturating_sub(used) as f64 / FASTEST_GROWTH);
        time_to_fill.clamp(SHORTEST_SLEEP, LONGEST_SLEEP)
    }

    /// How much the process is expected to shrink soon. Some freed memory has shown already, so
    /// counting all of it would hide steady growth. Up to a sixteenth of the limit counts in full,
    /// and an eighth of the rest.
    fn still_to_show(&self, max_memory: usize) -> usize {
        let freed: usize = self.freed.iter().map(|(_, bytes)| bytes).sum();
        let in_full = freed.min(max_memory / 16);
        in_full + (freed - in_full) / 8
    }

    fn measure(&mut self, peers: &[Arc<Peer>]) -> usize {
        self.resident = host::resident_memory().unwrap_or(self.resident);
        self.resident + peers.iter().map(|peer| peer.socket_bytes()).sum::<usize>()
    }
}

/// Frees `needed` bytes if it can, and returns how many it did. Connections without calls go first,
/// then the longest stalled calls, and last the largest of the others. A call that holds little is
/// spared, since ending it would help nobody.
fn free(
    capacity: &Capacity,
    needed: usize,
    mut calls: Vec<Usage>,
    peers: &[Arc<Peer>],
    connections: &HashMap<*const Peer, ConnectionUsage>,
) -> usize {
    calls.sort_by_key(|call| Reverse((call.stalled_for, call.own_bytes + call.frame_table_bytes)));
    let unused = peers.iter().filter(|peer| !connections[&Arc::as_ptr(peer)].has_calls);
    let in_use = calls.iter().map(|call| (&call.activity.peer, Some(call)));
    let mut freed = 0;
    for (peer, call) in unused.map(|peer| (peer, None)).chain(in_use) {
        let connection = &connections[&Arc::as_ptr(peer)];
        if freed >= needed {
            break;
        } else if peer.is_closed() {
            continue;
        } else if connection.must_close_to_free() && close(capacity, peer) {
            freed += connection.own_bytes + connection.stuck_bytes;
        } else if let Some(call) = call.filter(|call| call.own_bytes > SMALL_BYTES) {
            end(capacity, &call.activity, Shortage::Memory);
            freed += call.own_bytes;
        }
    }
    freed
}

fn end(capacity: &Capacity, call: &Activity, shortage: Shortage) -> Option<OwnedSemaphorePermit> {
    capacity.metrics.count_shed("call", shortage);
    tracing::warn!(
        method = call.method,
        peer = call.peer.address.map(display),
        request_id = call.labels.request_id,
        traceparent = call.labels.traceparent,
        seconds = call.flow().stalled_for().as_secs_f64(),
        short_of = shortage.name(),
        "ended a call to make room for others"
    );
    call.end(shortage)
}

/// Returns false if the connection is a host's, or is closed already.
pub(in crate::service) fn close(capacity: &Capacity, peer: &Peer) -> bool {
    let Some(close) = peer.close.as_ref().filter(|_| !peer.is_closed()) else {
        return false;
    };
    close.cancel();
    capacity.metrics.count_shed("connection", Shortage::Memory);
    let peer = peer.address.map(display);
    tracing::warn!(peer, "closed a connection, since nothing else would free its memory");
    true
}

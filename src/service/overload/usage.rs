//! What each call and connection is counted to hold. Freed memory shows late in the process's size,
//! so these counts decide how many must go.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::activity::{Activity, Holding};
use super::{SMALL_BYTES, capacity::Capacity, peer::Peer};
use crate::service::sizes::SOLUTION_BYTES;

/// What h2 keeps for each frame that has not been read.
const BYTES_A_FRAME: usize = 250;
/// A call that is stalled for less than this is only between two writes.
const MOMENT: Duration = Duration::from_millis(100);

/// What a call is counted to hold.
pub(super) struct Usage {
    pub(super) activity: Arc<Activity>,
    /// Zero if it is less than a moment.
    pub(super) stalled_for: Duration,
    pub(super) is_ended: bool,
    /// The server has stopped reading a request that may go on.
    pub(super) is_held_up: bool,
    /// What ending the call would free.
    pub(super) own_bytes: usize,
    pub(super) frame_table_bytes: usize,
}

impl Usage {
    pub(super) fn of(activity: Arc<Activity>, capacity: &Capacity) -> Self {
        let flow = activity.flow();
        let stalled_for =
            Some(flow.stalled_for()).filter(|&time| time >= MOMENT).unwrap_or_default();
        // Nobody is emptying the window of a call that is not waiting for bytes, so it may be full.
        let frame_bytes = flow.frame_bytes.filter(|_| !flow.awaits_bytes);
        let window = frame_bytes.map_or(0, |_| capacity.config.stream_window as usize);
        let held = [Holding::SmallRequests, Holding::LargeRequests, Holding::Answers];
        let own_bytes = window + held.map(|holding| activity.held(holding)).iter().sum::<usize>();
        let is_ended = flow.ended_for.is_some();
        Self {
            stalled_for,
            is_ended,
            is_held_up: frame_bytes.is_some(),
            own_bytes: if is_ended { 0 } else { own_bytes },
            frame_table_bytes: frame_bytes.map_or(0, |size| window / size.max(1) * BYTES_A_FRAME),
            activity,
        }
    }

    /// A moving call is a reason to keep its connection open. A call whose memory is mostly unread
    /// frames does not count as moving, because only closing the connection frees that memory.
    fn is_moving(&self) -> bool {
        self.stalled_for.is_zero() && !self.is_ended && self.frame_table_bytes <= self.own_bytes
    }
}

/// What a connection and its calls are counted to hold.
#[derive(Default)]
pub(super) struct ConnectionUsage {
    /// What ending its calls would free.
    pub(super) own_bytes: usize,
    /// What only closing it would free.
    pub(super) stuck_bytes: usize,
    pub(super) frame_table_bytes: usize,
    /// What is left to send of its ended calls' answers.
    pub(super) unfinished_bytes: usize,
    pub(super) has_calls: bool,
    pub(super) has_moving_call: bool,
    pub(super) has_ended_call: bool,
}

impl ConnectionUsage {
    pub(super) fn of_each(peers: &[Arc<Peer>], calls: &[Usage]) -> HashMap<*const Peer, Self> {
        let mut all: HashMap<_, _> =
            peers.iter().map(|peer| (Arc::as_ptr(peer), Self::default())).collect();
        for call in calls {
            let connection = all.entry(Arc::as_ptr(&call.activity.peer)).or_default();
            connection.own_bytes += call.own_bytes;
            connection.stuck_bytes += call.activity.held(Holding::AnswersInTransport);
            connection.frame_table_bytes += call.frame_table_bytes;
            connection.unfinished_bytes += call.activity.held(Holding::UnfinishedAnswer);
            connection.has_calls = true;
            connection.has_moving_call |= call.is_moving();
            connection.has_ended_call |= call.is_ended;
        }
        for peer in peers {
            let connection = all.entry(Arc::as_ptr(peer)).or_default();
            let table = connection.frame_table_bytes;
            let table = peer.frame_table_bytes.fetch_max(table, Relaxed).max(table);
            connection.stuck_bytes += table + connection.unfinished_bytes + peer.socket_bytes();
        }
        all
    }

    pub(super) fn must_close_to_free(&self) -> bool {
        // An ended call may have left many more unread frames than were counted for it.
        let holds_little = self.stuck_bytes <= SMALL_BYTES && !self.has_ended_call;
        // A moving call protects one unfinished answer at most, or they could pile up without end.
        let is_in_use = self.has_moving_call && self.unfinished_bytes <= SOLUTION_BYTES;
        !is_in_use && !holds_little && self.stuck_bytes > self.own_bytes
    }
}

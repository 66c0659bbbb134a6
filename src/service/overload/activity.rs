//! What an open call holds, and whether it is stalled.
//!
//! A call is *stalled* while it waits on its own client: either the client leaves answers unread,
//! or the server has nothing to do but wait for the client's next bytes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use http::HeaderMap;
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::peer::Peer;
use crate::service::error::Shortage;

const LABEL_CHARACTERS: usize = 128;

pub(in crate::service) struct Activity {
    pub(in crate::service) method: &'static str,
    pub(in crate::service) peer: Arc<Peer>,
    pub(in crate::service) labels: Labels,
    /// Set when the call must stop: in a shortage, or at the end of a drain.
    pub(in crate::service) stopped: CancellationToken,
    pub(in crate::service) slot: Mutex<Option<OwnedSemaphorePermit>>,
    /// The log warns about a call only once.
    pub(super) is_reported: AtomicBool,
    held: [AtomicUsize; 5],
    flow: Mutex<Flow>,
}

/// What the client called its request, for the log.
pub(in crate::service) struct Labels {
    pub(in crate::service) request_id: Option<String>,
    pub(in crate::service) traceparent: Option<String>,
}

/// How the call's bytes are moving.
#[derive(Clone, Copy)]
pub(in crate::service) struct Flow {
    /// The server is reading, and the client has sent nothing more.
    pub(in crate::service) awaits_bytes: bool,
    pub(in crate::service) has_boards_to_solve: bool,
    pub(in crate::service) has_unsent_answers: bool,
    /// The mean size of the request's latest frames, until the request ends.
    pub(in crate::service) frame_bytes: Option<usize>,
    pub(in crate::service) ended_for: Option<Shortage>,
    /// The client's last progress, or the moment that the call began to wait on it.
    since: Instant,
}

/// What a call's memory is used for.
#[derive(Clone, Copy)]
pub(in crate::service) enum Holding {
    SmallRequests,
    /// These have a reservation.
    LargeRequests,
    Answers,
    /// Answers that h2 has taken but not yet written. Ending the call does not free them.
    AnswersInTransport,
    /// The rest of the message that a call was sending when it was ended.
    UnfinishedAnswer,
}

/// Bytes that count against a call until this is dropped.
pub(in crate::service) struct Held {
    activity: Arc<Activity>,
    holding: Holding,
    bytes: usize,
}

impl Labels {
    pub(in crate::service) fn of(headers: &HeaderMap) -> Self {
        let [request_id, traceparent] = ["x-request-id", "traceparent"].map(|name| {
            let text = String::from_utf8_lossy(headers.get(name)?.as_bytes());
            Some(text.chars().take(LABEL_CHARACTERS).collect())
        });
        Self { request_id, traceparent }
    }
}

impl Flow {
    pub(super) fn stalled_for(&self) -> Duration {
        if self.is_stalled() { self.since.elapsed() } else { Duration::ZERO }
    }

    fn is_stalled(&self) -> bool {
        self.has_unsent_answers || (self.awaits_bytes && !self.has_boards_to_solve)
    }
}

impl Activity {
    pub(in crate::service) fn new(
        method: &'static str,
        peer: Arc<Peer>,
        labels: Labels,
        stopped: CancellationToken,
    ) -> Self {
        let flow = Flow {
            awaits_bytes: false,
            has_boards_to_solve: false,
            has_unsent_answers: false,
            frame_bytes: None,
            ended_for: None,
            since: Instant::now(),
        };
        let (slot, is_reported, held) = Default::default();
        Self { method, peer, labels, stopped, slot, is_reported, held, flow: flow.into() }
    }

    pub(in crate::service) fn flow(&self) -> Flow {
        *self.flow.lock()
    }

    pub(in crate::service) fn update(&self, change: impl FnOnce(&mut Flow)) {
        let mut flow = self.flow.lock();
        let was_stalled = flow.is_stalled();
        change(&mut flow);
        if flow.is_stalled() && !was_stalled {
            flow.since = Instant::now();
        }
    }

    /// Sending more is no progress while earlier answers go unread.
    pub(in crate::service) fn client_sent(&self) {
        let mut flow = self.flow.lock();
        if !flow.has_unsent_answers {
            flow.since = Instant::now();
        }
    }

    pub(in crate::service) fn client_read(&self) {
        self.flow.lock().since = Instant::now();
    }

    pub(in crate::service) fn hold(self: &Arc<Self>, holding: Holding, bytes: usize) -> Held {
        self.held[holding as usize].fetch_add(bytes, Relaxed);
        Held { activity: self.clone(), holding, bytes }
    }

    pub(in crate::service) fn held(&self, holding: Holding) -> usize {
        self.held[holding as usize].load(Relaxed)
    }

    /// Stops the call and takes its slot, which it might otherwise keep until its client reads.
    pub(super) fn end(&self, shortage: Shortage) -> Option<OwnedSemaphorePermit> {
        self.flow.lock().ended_for = Some(shortage);
        self.stopped.cancel();
        self.slot.lock().take()
    }
}

impl Held {
    pub(in crate::service) fn set(&mut self, bytes: usize) {
        let change = bytes.wrapping_sub(std::mem::replace(&mut self.bytes, bytes));
        self.activity.held[self.holding as usize].fetch_add(change, Relaxed);
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.set(0);
    }
}

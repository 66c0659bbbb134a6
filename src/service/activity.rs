//! What each open call is waiting for, and since when. This decides who gives way in a shortage.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use http::HeaderMap;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::roster::Peer;

/// A client that moves this much, or a whole message, has made progress. Less is a trickle.
pub(super) const PROGRESS_BYTES: usize = 256 << 10;
const LABEL_CHARACTERS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shortage {
    Memory,
    Calls,
}

impl Shortage {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Calls => "calls",
        }
    }
}

/// What the server wants from the client's request.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expecting {
    Nothing,
    NextMessage,
    RestOfMessage,
}

/// What the client called its request, for the log.
pub(super) struct Labels {
    pub(super) request_id: Option<String>,
    pub(super) traceparent: Option<String>,
}

impl Labels {
    pub(super) fn of(headers: &HeaderMap) -> Self {
        let [request_id, traceparent] = ["x-request-id", "traceparent"].map(|name| {
            let text = String::from_utf8_lossy(headers.get(name)?.as_bytes());
            Some(text.chars().take(LABEL_CHARACTERS).collect())
        });
        Self { request_id, traceparent }
    }
}

pub(super) struct Activity {
    pub(super) method: &'static str,
    pub(super) peer: Peer,
    pub(super) labels: Labels,
    /// Set when the call must stop: in a shortage, or at the end of a drain.
    pub(super) stopped: CancellationToken,
    slot: Mutex<Option<OwnedSemaphorePermit>>,
    standing: Mutex<Standing>,
    is_reported: AtomicBool,
}

#[derive(Clone, Copy)]
pub(super) struct Standing {
    /// The last progress, or the moment that the turn passed between server and client.
    pub(super) since: Instant,
    expecting: Expecting,
    has_boards_to_solve: bool,
    /// Answers that the transport has not yet been able to send.
    unsent_bytes: usize,
    /// The client sends more than the server has read, so its window may be full.
    is_ahead: bool,
    /// The server has stopped reading, because the client has too many answers to take.
    pub(super) is_blocked: bool,
    pub(super) ended_for: Option<Shortage>,
}

impl Standing {
    pub(super) fn waits_on_client(&self) -> bool {
        self.unsent_bytes > 0 || (self.expecting != Expecting::Nothing && !self.has_boards_to_solve)
    }

    /// Only a call that rests between messages holds nothing.
    pub(super) fn holds_memory(&self) -> bool {
        self.unsent_bytes > 0
            || self.has_boards_to_solve
            || self.expecting != Expecting::NextMessage
    }

    /// Such a call is *heavy*.
    pub(super) fn holds_much(&self) -> bool {
        self.is_ahead || self.is_blocked || self.unsent_bytes > PROGRESS_BYTES
    }
}

/// Marks a block of answers as unsent, until dropped.
pub(super) struct UnsentBlock {
    activity: Arc<Activity>,
    bytes: usize,
}

impl Activity {
    pub(super) fn new(
        method: &'static str,
        peer: Peer,
        labels: Labels,
        stopped: CancellationToken,
    ) -> Arc<Self> {
        let standing = Standing {
            since: Instant::now(),
            expecting: Expecting::Nothing,
            has_boards_to_solve: false,
            unsent_bytes: 0,
            is_ahead: false,
            is_blocked: false,
            ended_for: None,
        };
        let (slot, is_reported) = Default::default();
        Arc::new(Self {
            method,
            peer,
            labels,
            stopped,
            slot,
            standing: standing.into(),
            is_reported,
        })
    }

    pub(super) fn standing(&self) -> Standing {
        *lock(&self.standing)
    }

    /// True only the first time, so that the log warns about a call once.
    pub(super) fn is_first_report(&self) -> bool {
        !self.is_reported.swap(true, Relaxed)
    }

    /// Returns the slot that it held before.
    pub(super) fn set_slot(
        &self,
        slot: Option<OwnedSemaphorePermit>,
    ) -> Option<OwnedSemaphorePermit> {
        std::mem::replace(&mut lock(&self.slot), slot)
    }

    pub(super) fn expect(&self, expecting: Expecting) {
        self.update(|standing| standing.expecting = expecting);
    }

    pub(super) fn set_ahead(&self, is_ahead: bool) {
        lock(&self.standing).is_ahead = is_ahead;
    }

    pub(super) fn set_backlog(&self, has_boards_to_solve: bool, is_blocked: bool) {
        self.update(|standing| {
            (standing.has_boards_to_solve, standing.is_blocked) = (has_boards_to_solve, is_blocked);
        });
    }

    /// For boards that arrive or are solved. That is no progress while their answers go unread.
    pub(super) fn boards_moved(&self) {
        let mut standing = lock(&self.standing);
        if standing.unsent_bytes == 0 {
            standing.since = Instant::now();
        }
    }

    pub(super) fn answers_moved(&self) {
        lock(&self.standing).since = Instant::now();
    }

    pub(super) fn unsent_block(self: &Arc<Self>, bytes: usize) -> UnsentBlock {
        self.boards_moved();
        lock(&self.standing).unsent_bytes += bytes;
        UnsentBlock { activity: self.clone(), bytes }
    }

    /// Stops the call and takes its slot, which it might otherwise keep until its client reads.
    pub(super) fn end(&self, shortage: Shortage) -> Option<OwnedSemaphorePermit> {
        lock(&self.standing).ended_for = Some(shortage);
        self.stopped.cancel();
        self.set_slot(None)
    }

    fn update(&self, change: impl FnOnce(&mut Standing)) {
        let mut standing = lock(&self.standing);
        let waited_on_client = standing.waits_on_client();
        change(&mut standing);
        if standing.waits_on_client() != waited_on_client {
            standing.since = Instant::now();
        }
    }
}

impl Drop for UnsentBlock {
    fn drop(&mut self) {
        lock(&self.activity.standing).unsent_bytes -= self.bytes;
        self.activity.answers_moved();
    }
}

/// No code that can panic runs under these locks.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! A connection, and the memory that only closing it can free.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use tokio_util::sync::CancellationToken;

/// The most that the kernel is to hold for a socket, beyond what is on its way. A cgroup is charged for it.
pub(crate) const UNSENT_SOCKET_BYTES: usize = 128 << 10;

/// Our own server puts one in each request's extensions.
pub(crate) struct Peer {
    pub(crate) address: Option<SocketAddr>,
    /// Cancelling it closes the connection. A host's connections cannot be closed.
    pub(super) close: Option<CancellationToken>,
    /// Whether the socket takes no more bytes.
    pub(crate) is_full: AtomicBool,
    /// The most that h2's table of unread frames is thought to have held. The table never shrinks.
    pub(super) frame_table_bytes: AtomicUsize,
}

impl Peer {
    pub(crate) fn new(address: Option<SocketAddr>, close: Option<CancellationToken>) -> Self {
        Self { address, close, is_full: false.into(), frame_table_bytes: 0.into() }
    }

    pub(super) fn is_closed(&self) -> bool {
        self.close.as_ref().is_some_and(CancellationToken::is_cancelled)
    }

    pub(super) fn socket_bytes(&self) -> usize {
        usize::from(self.is_full.load(Relaxed)) * UNSENT_SOCKET_BYTES
    }
}

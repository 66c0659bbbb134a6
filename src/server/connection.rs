//! A socket that cannot be held open for ever, and that closes without losing what it sent.

use std::io::{self, ErrorKind, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, atomic::Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::io::{AsyncRead, AsyncWrite, BufReader, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, Sleep, sleep};
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};
use tonic::transport::server::Connected;

use super::Config;
use crate::service::{Listing, Peer, SolverService};

/// The length of HTTP/2's preface. A TLS hello or a metrics request is longer.
const GREETING_BYTES: usize = 24;
/// h2 asks for 8 KiB at a time while frames are small, and each read is a system call.
const READ_BYTES: usize = 32 << 10;
/// After reading for this long, a connection lets other tasks run. A flood of tiny frames then
/// holds up nobody, while large frames still empty the socket, which keeps TCP's own work low.
const LONGEST_TURN: Duration = Duration::from_micros(100);
const LINGER: Duration = Duration::from_secs(1);

pub(super) struct Connection {
    socket: BufReader<TcpStream>,
    /// First for the greeting, then for any sign of life, last for the peer's close. HTTP/2's
    /// keepalive alone would not do: it starts after the handshake, and it needs to write.
    timer: Pin<Box<Sleep>>,
    longest_silence: Duration,
    bytes_read: usize,
    /// When the current turn began. A turn also ends when the socket has nothing to read.
    reading_since: Option<Instant>,
    was_last_read_large: bool,
    lingering: bool,
    closed: Pin<Box<WaitForCancellationFutureOwned>>,
    peer: Arc<Peer>,
    _listing: Option<Listing<Peer>>,
    _slot: OwnedSemaphorePermit,
}

impl Connection {
    pub(super) fn new(
        socket: TcpStream,
        slot: OwnedSemaphorePermit,
        config: &Config,
        closed: CancellationToken,
    ) -> Self {
        Self {
            peer: Arc::new(Peer::new(socket.peer_addr().ok(), Some(closed.clone()))),
            _listing: None,
            socket: BufReader::with_capacity(READ_BYTES, socket),
            timer: Box::pin(sleep(config.ping_interval())),
            longest_silence: 2 * config.keepalive,
            bytes_read: 0,
            reading_since: None,
            was_last_read_large: false,
            lingering: false,
            closed: Box::pin(closed.cancelled_owned()),
            _slot: slot,
        }
    }

    /// Lets `solver` count it, and close it to free memory.
    pub(super) fn listed_with(self, solver: &SolverService) -> Self {
        Self { _listing: Some(solver.add_connection(self.peer.clone())), ..self }
    }

    /// After a large frame h2 asks for little, to find the next header. Filling our buffer then
    /// would only mean copying a good part of the next large frame twice.
    fn read_socket(&mut self, cx: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let is_large = buf.remaining() >= READ_BYTES;
        let follows_large = std::mem::replace(&mut self.was_last_read_large, is_large);
        if follows_large && self.socket.buffer().is_empty() {
            Pin::new(self.socket.get_mut()).poll_read(cx, buf)
        } else {
            Pin::new(&mut self.socket).poll_read(cx, buf)
        }
    }

    /// Turns waiting into an error once the peer's time is up or the connection is to be closed.
    fn unless_expired<T>(
        &mut self,
        poll: Poll<io::Result<T>>,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<T>> {
        if poll.is_pending()
            && (self.timer.poll_unpin(cx).is_ready() || self.closed.poll_unpin(cx).is_ready())
        {
            return Poll::Ready(Err(ErrorKind::TimedOut.into()));
        }
        poll
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        // A connection that is closed to free memory must not take more first.
        if self.reading_since.is_none() && self.closed.poll_unpin(cx).is_ready() {
            return Poll::Ready(Err(ErrorKind::TimedOut.into()));
        }
        let now = Instant::now();
        let began = self.reading_since.take().unwrap_or(now);
        if now - began >= LONGEST_TURN {
            cx.waker().wake_by_ref();
            return self.unless_expired(Poll::Pending, cx);
        }
        let before = buf.filled().len();
        let poll = self.read_socket(cx, buf);
        self.reading_since = poll.is_ready().then_some(began);
        self.bytes_read = self.bytes_read.saturating_add(buf.filled().len() - before);
        if poll.is_ready() && self.bytes_read >= GREETING_BYTES && !self.lingering {
            let deadline = now + self.longest_silence;
            self.timer.as_mut().reset(deadline);
        }
        self.unless_expired(poll, cx)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(buf)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.socket).poll_write_vectored(cx, bufs);
        self.peer.is_full.store(poll.is_pending(), Relaxed);
        self.unless_expired(poll, cx)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(cx)
    }

    /// Closing a socket with unread input resets it, which can destroy answers on their way to
    /// a client that is still sending. So this reads on until the peer closes too.
    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if !self.lingering {
            ready!(Pin::new(&mut self.socket).poll_shutdown(cx))?;
            self.lingering = true;
            self.timer.as_mut().reset(Instant::now() + LINGER);
        }
        let mut discarded = [0; 4096];
        loop {
            let mut buf = ReadBuf::new(&mut discarded);
            let failed = ready!(self.as_mut().poll_read(cx, &mut buf)).is_err();
            if failed || buf.filled().is_empty() || self.timer.deadline() <= Instant::now() {
                return Poll::Ready(Ok(()));
            }
        }
    }
}

impl Connected for Connection {
    type ConnectInfo = Arc<Peer>;

    fn connect_info(&self) -> Arc<Peer> {
        self.peer.clone()
    }
}

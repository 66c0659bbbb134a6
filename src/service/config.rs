//! What an operator can set.

use std::num::NonZeroUsize;
use std::time::Duration;

use crate::game::DEFAULT_MAX_SQUARES;
use crate::workers::Pool;

/// The settings of the service and its server. Start from the default, which is what
/// `ladders serve` uses.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// Threads that decode and solve. One per core by default.
    pub workers: NonZeroUsize,
    /// Solve without vector instructions.
    pub portable: bool,
    /// Bytes in a request message, after decompression.
    pub max_message_size: usize,
    /// Squares on a board, up to 268,435,456.
    pub max_squares: u32,
    /// Open Solver calls. Further ones get `UNAVAILABLE`.
    pub max_calls: u32,
    /// Open connections. Further ones wait to be accepted. A host of your own sees to this itself.
    pub max_connections: u32,
    /// Bytes that all calls together may hold before they are slowed: half for requests, half
    /// for answers.
    pub max_bytes_in_flight: usize,
    /// Each stream's HTTP/2 receive window, from 64 KiB to 16 MiB. A connection carries as many
    /// streams as have windows of 16 MiB in all, and at least 16.
    pub stream_window: u32,
    /// A peer silent for this long is pinged, and dropped if silent for as long again.
    pub keepalive: Duration,
    /// The longest that shutting down may take.
    pub drain_timeout: Duration,
    /// Serve TLS in place of plaintext. A host of your own sees to this itself.
    #[cfg(feature = "server")]
    pub tls: Option<tonic::transport::ServerTlsConfig>,
    /// Run by each worker that falls idle, for the binary to tell its allocator.
    pub(crate) on_idle: fn(),
}

impl Default for Config {
    fn default() -> Self {
        Self {
            workers: Pool::one_per_core(),
            portable: false,
            max_message_size: 16 << 20,
            max_squares: DEFAULT_MAX_SQUARES,
            max_calls: 1024,
            max_connections: 2048,
            max_bytes_in_flight: 384 << 20,
            stream_window: 128 << 10,
            keepalive: Duration::from_secs(20),
            drain_timeout: Duration::from_secs(10),
            #[cfg(feature = "server")]
            tls: None,
            on_idle: || {},
        }
    }
}

impl Config {
    /// h2 charges each small unread frame about 250 bytes against a gigabyte, and closes the
    /// connection when that is spent. Windows of this total cannot hold enough frames.
    const WINDOWS_PER_CONNECTION: u32 = 16 << 20;
    /// Reflection and health watches each hold a stream beside a client's real calls.
    const LEAST_STREAMS: u32 = 16;

    pub(super) fn streams_per_connection(&self) -> u32 {
        (Self::WINDOWS_PER_CONNECTION / self.stream_window).max(Self::LEAST_STREAMS)
    }

    /// At the end of a drain, for the last statuses to arrive. As much again is left for the
    /// process to exit in.
    pub(crate) fn farewell(&self) -> Duration {
        (self.drain_timeout / 8).min(Duration::from_secs(1))
    }

    pub(crate) fn handshake_timeout(&self) -> Duration {
        self.keepalive.min(Duration::from_secs(10))
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        const DAY_MS: u128 = 86_400_000;
        let ranges = [
            ("the message size limit", self.max_message_size as u128, 1..=1 << 30),
            ("the limit on squares", self.max_squares.into(), 1..=1 << 28),
            ("the limit on calls", self.max_calls.into(), 1..=1 << 24),
            ("the limit on connections", self.max_connections.into(), 1..=1 << 24),
            (
                "the stream window",
                self.stream_window.into(),
                64 << 10..=Self::WINDOWS_PER_CONNECTION.into(),
            ),
            ("the keepalive in milliseconds", self.keepalive.as_millis(), 10..=DAY_MS),
            ("the drain timeout in milliseconds", self.drain_timeout.as_millis(), 0..=DAY_MS),
        ];
        match ranges.into_iter().find(|(_, value, range)| !range.contains(value)) {
            Some((setting, value, range)) => {
                let message =
                    format!("{setting} is {value}; use {} to {}", range.start(), range.end());
                Err(Error { message, source: None })
            }
            None => Ok(()),
        }
    }
}

/// Why a service or a server could not start or go on.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    source: Option<tower::BoxError>,
}

impl Error {
    pub(crate) fn because<E: Into<tower::BoxError>>(message: &str) -> impl FnOnce(E) -> Self {
        |source| Self { message: message.into(), source: Some(source.into()) }
    }
}

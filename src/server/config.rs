//! What an operator can set.

use std::num::NonZeroUsize;
use std::time::Duration;

use tonic::transport::ServerTlsConfig;

use crate::game::DEFAULT_MAX_SQUARES;
use crate::workers::Pool;

/// The server's settings. Start from the default, which is what `ladders serve` uses.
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
    /// Open connections. Further ones wait to be accepted.
    pub max_connections: u32,
    /// Bytes that all calls together may hold before they are slowed: half for requests, half
    /// for answers.
    pub max_bytes_in_flight: usize,
    /// Each stream's HTTP/2 receive window, from 64 KiB to 16 MiB. A connection carries as many
    /// streams as have windows of 16 MiB in all.
    pub stream_window: u32,
    /// A peer silent for this long is pinged, and dropped if silent for as long again.
    pub keepalive: Duration,
    /// The longest that shutting down may take.
    pub drain_timeout: Duration,
    /// Serve TLS in place of plaintext.
    pub tls: Option<ServerTlsConfig>,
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
            tls: None,
        }
    }
}

impl Config {
    /// h2 charges each small unread frame about 250 bytes against a gigabyte, and closes the
    /// connection when that is spent. Windows of this total cannot hold enough frames.
    const WINDOWS_PER_CONNECTION: u32 = 16 << 20;

    pub(super) fn streams_per_connection(&self) -> u32 {
        Self::WINDOWS_PER_CONNECTION / self.stream_window
    }

    pub(super) fn handshake_timeout(&self) -> Duration {
        self.keepalive.min(Duration::from_secs(10))
    }

    pub(super) fn check(&self) -> Result<(), OutOfRange> {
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
                Err(OutOfRange { setting, value, least: *range.start(), most: *range.end() })
            }
            None => Ok(()),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{setting} is {value}; use {least} to {most}")]
pub(super) struct OutOfRange {
    setting: &'static str,
    value: u128,
    least: u128,
    most: u128,
}

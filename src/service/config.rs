//! What an operator can set.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::memory;
use crate::game::DEFAULT_MAX_SQUARES;
use crate::workers::Pool;

pub(super) const STREAMS_PER_CONNECTION: u32 = 128;

/// The settings of the service and its server. Start from the default, or from
/// [`Config::with_max_memory`] to keep the whole process under a memory limit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// Threads that decode and solve. One per core by default.
    pub workers: NonZeroUsize,
    /// Solve without AVX2 or AVX-512.
    pub portable: bool,
    /// Bytes in a request message, after decompression.
    pub max_message_size: usize,
    /// Squares on a board, up to 268,435,456.
    pub max_squares: u32,
    /// Open Solver calls. A further one takes the place of a call that has long been waiting on its
    /// own client, or else gets `UNAVAILABLE`.
    pub max_calls: u32,
    /// Open connections. Further ones wait to be accepted. A host of your own sees to this itself.
    pub max_connections: u32,
    /// Bytes that all calls together may hold before they are slowed: half for requests, half
    /// for answers. By default it is a quarter of the memory limit.
    pub max_bytes_in_flight: usize,
    /// Each stream's HTTP/2 receive window, from 64 KiB to 16 MiB. By default it is a 1,024th of
    /// the memory limit, and from 128 KiB to 4 MiB.
    pub stream_window: u32,
    /// A peer silent for this long is pinged, and dropped if silent for as long again.
    pub keepalive: Duration,
    /// The longest that shutting down may take.
    pub drain_timeout: Duration,
    /// Serve TLS in place of plaintext. A host of your own sees to this itself.
    #[cfg(feature = "server")]
    pub tls: Option<tonic::transport::ServerTlsConfig>,
    pub(crate) max_memory: usize,
    pub(crate) is_limit_given: bool,
    /// Whether the limit is also held against the resident memory of the whole process.
    pub(crate) watches_process: bool,
    /// Makes the allocator return free memory to the system. Only the binary knows its allocator.
    pub(crate) release_memory: fn(),
}

/// The budgets are sized for the container's memory limit, or for half of the machine's memory if
/// that is less. The process's own memory is not watched, since most of it may be the host's.
impl Default for Config {
    fn default() -> Self {
        let sized = Self::with_max_memory(memory::default_limit());
        Self { is_limit_given: false, watches_process: false, ..sized }
    }
}

impl Config {
    /// Settings that keep the resident memory of the whole process under `bytes`, by ending calls
    /// if need be. [`Self::max_bytes_in_flight`] and [`Self::stream_window`] are sized to suit.
    pub fn with_max_memory(bytes: usize) -> Self {
        Self {
            workers: Pool::one_per_core(),
            portable: false,
            max_message_size: 16 << 20,
            max_squares: DEFAULT_MAX_SQUARES,
            max_calls: 1024,
            max_connections: 2048,
            max_bytes_in_flight: bytes / memory::IN_FLIGHT_PARTS,
            stream_window: memory::default_window(bytes),
            keepalive: Duration::from_secs(20),
            drain_timeout: Duration::from_secs(10),
            #[cfg(feature = "server")]
            tls: None,
            max_memory: bytes,
            is_limit_given: true,
            watches_process: true,
            release_memory: || {},
        }
    }

    /// It holds every stream's window, so that a stalled stream never starves its neighbours. h2
    /// also closes a connection whose tiny unread frames cost half of it. That keeps h2's table of
    /// frames, which doubles as it grows, small enough to double within the memory limit.
    pub(super) fn connection_window(&self) -> u32 {
        let streams = u64::from(STREAMS_PER_CONNECTION) * u64::from(self.stream_window);
        streams.max(self.max_memory as u64 / 4).min((1 << 31) - 1) as u32
    }

    /// At the end of a drain, for the last statuses to arrive. As much again is left for the
    /// process to exit in.
    pub(crate) fn farewell(&self) -> Duration {
        (self.drain_timeout / 8).min(Duration::from_secs(1))
    }

    pub(crate) fn handshake_timeout(&self) -> Duration {
        self.keepalive.min(Duration::from_secs(10))
    }

    /// What is wrong, if the memory limit is too small for the other settings.
    fn memory_shortfall(&self) -> Option<String> {
        let (least, setting) = memory::least_limit(self);
        let (limit, least_mib) = (self.max_memory >> 20, least.div_ceil(1 << 20));
        (self.max_memory < least).then(|| {
            format!("the memory limit of {limit} MiB is too small for {setting}; {least_mib}MiB would do")
        })
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        const DAY_MS: u128 = 86_400_000;
        let ranges = [
            ("the message size limit", self.max_message_size as u128, 1..=1 << 30),
            ("the limit on squares", self.max_squares.into(), 1..=1 << 28),
            ("the limit on calls", self.max_calls.into(), 1..=1 << 24),
            ("the limit on connections", self.max_connections.into(), 1..=1 << 24),
            ("the stream window", self.stream_window.into(), 64 << 10..=16 << 20),
            ("the keepalive in milliseconds", self.keepalive.as_millis(), 10..=DAY_MS),
            ("the drain timeout in milliseconds", self.drain_timeout.as_millis(), 0..=DAY_MS),
        ];
        if let Some((setting, value, range)) =
            ranges.into_iter().find(|(_, value, range)| !range.contains(value))
        {
            let message = format!("{setting} is {value}; use {} to {}", range.start(), range.end());
            return Err(Error { message, source: None });
        }
        match self.memory_shortfall() {
            Some(message) if self.is_limit_given => return Err(Error { message, source: None }),
            // Nobody chose this limit, and the costliest requests may never come.
            Some(message) => tracing::warn!("{message}"),
            None => {}
        }
        Ok(())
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

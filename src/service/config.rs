//! What an operator can set.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::{host, sizes};
use crate::workers::Pool;

pub(super) const STREAMS_PER_CONNECTION: u32 = 128;

/// The settings of the service and its server. Start from the default, or from
/// [`Config::with_max_memory`] to keep the whole process under a memory limit. Under a small
/// limit, both start with lower limits on messages, squares, calls and workers.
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
    /// Open Solver calls. A further one takes the place of a call that has been stalled for
    /// [`Self::stall_timeout`], or else gets `UNAVAILABLE`.
    pub max_calls: u32,
    /// Open connections. Further ones wait to be accepted. A host of your own sees to this itself.
    pub max_connections: u32,
    /// The room that large requests and responses wait for, together with the calls' shares of
    /// unsent answers. By default it is at most a quarter of the memory limit.
    pub max_bytes_in_flight: usize,
    /// Each stream's HTTP/2 receive window, from 64 KiB to 16 MiB. By default, full windows on
    /// all calls take at most a quarter of the memory limit, and one is at most 4 MiB.
    pub stream_window: u32,
    /// A call that has waited this long on its own client is ended if another call needs its room.
    pub stall_timeout: Duration,
    /// A silent peer is pinged, and dropped once it has been silent for twice this long.
    pub keepalive: Duration,
    /// The longest that shutting down may take.
    pub drain_timeout: Duration,
    pub(crate) max_memory: usize,
    /// Whether the limit is also held against the resident memory of the whole process.
    pub(crate) watches_process: bool,
    /// Makes the allocator return free memory to the system. Only the binary knows its allocator.
    pub(crate) release_memory: fn(),
}

/// The settings are sized for the cgroup's memory limit, or for half of the machine's memory if
/// that is less. The process's own memory is not watched, since most of it may be the host's.
impl Default for Config {
    fn default() -> Self {
        Self { watches_process: false, ..Self::with_max_memory(host::memory_limit()) }
    }
}

impl Config {
    /// Settings that keep the resident memory of the whole process under `bytes`, by ending calls
    /// if need be.
    pub fn with_max_memory(bytes: usize) -> Self {
        let workers = NonZeroUsize::new(sizes::workers(bytes)).unwrap_or(NonZeroUsize::MIN);
        let (max_calls, largest_board) = (sizes::calls(bytes), sizes::largest_board(bytes));
        Self {
            workers: workers.min(Pool::one_per_core()),
            portable: false,
            max_message_size: largest_board,
            max_squares: largest_board as u32,
            max_calls,
            max_connections: 2 * max_calls,
            max_bytes_in_flight: sizes::bytes_in_flight(bytes),
            stream_window: sizes::stream_window(bytes, max_calls),
            stall_timeout: Duration::from_secs(10),
            keepalive: Duration::from_secs(20),
            drain_timeout: Duration::from_secs(10),
            max_memory: bytes,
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

    /// The end of a drain is left for the last statuses to arrive. As much again is left for the
    /// process to exit in.
    pub(crate) fn last_statuses_time(&self) -> Duration {
        (self.drain_timeout / 8).min(Duration::from_secs(1))
    }

    /// A proxy can tell a busy server from a frozen one only by these pings, so they are frequent.
    pub(crate) fn ping_interval(&self) -> Duration {
        self.keepalive.min(Duration::from_secs(10))
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        const DAY_MS: u128 = 86_400_000;
        let ranges = [
            ("the message size limit", self.max_message_size as u128, 1..=1 << 30),
            ("the limit on squares", self.max_squares.into(), 1..=1 << 28),
            ("the limit on calls", self.max_calls.into(), 1..=1 << 24),
            ("the limit on connections", self.max_connections.into(), 1..=1 << 24),
            ("the stream window", self.stream_window.into(), 64 << 10..=16 << 20),
            ("the stall timeout in milliseconds", self.stall_timeout.as_millis(), 10..=DAY_MS),
            ("the keepalive in milliseconds", self.keepalive.as_millis(), 10..=DAY_MS),
            ("the drain timeout in milliseconds", self.drain_timeout.as_millis(), 0..=DAY_MS),
        ];
        if let Some((setting, value, range)) =
            ranges.into_iter().find(|(_, value, range)| !range.contains(value))
        {
            let message = format!("{setting} is {value}; use {} to {}", range.start(), range.end());
            return Err(Error::new(message));
        }
        let needs = sizes::Needs {
            workers: self.workers.get(),
            message_size: self.max_message_size,
            squares: self.max_squares,
            bytes_in_flight: self.max_bytes_in_flight,
            stream_window: self.stream_window,
        };
        let (least, setting) = needs.least_limit();
        if self.max_memory < least {
            let (limit, least) = (self.max_memory >> 20, least.div_ceil(1 << 20));
            return Err(Error::new(format!(
                "the memory limit of {limit} MiB is too small for {setting}; {least}MiB would do"
            )));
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
    pub(crate) fn new(message: String) -> Self {
        Self { message, source: None }
    }

    pub(crate) fn because<E: Into<tower::BoxError>>(
        message: impl Into<String>,
    ) -> impl FnOnce(E) -> Self {
        |source| Self { message: message.into(), source: Some(source.into()) }
    }
}

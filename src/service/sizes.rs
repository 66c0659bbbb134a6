//! How the memory limit is shared out, so that the defaults fit in it.

use crate::engine::cost::{loading_bytes, most_squares, searching_bytes};

/// Full windows on every call slot take at most a quarter of the limit.
const WINDOW_PARTS: usize = 4;
/// There are no more call slots than can have this window. A call that waits with a full one holds
/// about twice as much in all, with its connection's buffers and the frames that it has begun on.
const USUAL_WINDOW: usize = 128 << 10;
/// The default for the bytes in flight is a quarter of it.
pub(super) const IN_FLIGHT_PARTS: usize = 4;
/// Boards that need much memory share half of it.
pub(super) const COSTLY_WORK_PARTS: usize = 2;
/// A search gets a third of the limit, because the loaded board beside it takes up to a sixth.
const SEARCH_PARTS: usize = 3;
/// For all other boards, the workers together keep a sixteenth.
pub(super) const ORDINARY_WORK_PARTS: usize = 16;

/// HTTP/2 lets a client send this much before it has heard the server's settings.
pub(super) const LEAST_WINDOW: usize = 64 << 10;
const LEAST_A_WORKER: usize = 256 << 10;
/// The program itself needs this much.
const LEAST_LIMIT: usize = 32 << 20;

pub(super) fn workers(limit: usize) -> usize {
    limit / ORDINARY_WORK_PARTS / LEAST_A_WORKER
}

pub(super) fn calls(limit: usize) -> u32 {
    (limit / WINDOW_PARTS / USUAL_WINDOW).clamp(1, 1024) as u32
}

pub(crate) fn stream_window(limit: usize, calls: u32) -> u32 {
    (limit / WINDOW_PARTS / calls.max(1) as usize).clamp(LEAST_WINDOW, 4 << 20) as u32
}

pub(super) fn message_size(limit: usize) -> usize {
    (limit / COSTLY_WORK_PARTS / loading_bytes(1)).clamp(1, 16 << 20)
}

pub(super) fn squares(limit: usize) -> u32 {
    most_squares(limit / SEARCH_PARTS).max(1)
}

/// The settings that need memory.
pub(super) struct Needs {
    pub(super) workers: usize,
    pub(super) message_size: usize,
    pub(super) squares: u32,
    pub(super) bytes_in_flight: usize,
    pub(super) stream_window: u32,
}

impl Needs {
    /// The smallest limit under which they fit their shares, and the setting that decides it.
    pub(super) fn least_limit(&self) -> (usize, &'static str) {
        let needs = [
            (LEAST_LIMIT, 1, "any server"),
            (loading_bytes(self.message_size), COSTLY_WORK_PARTS, "the message size limit"),
            (searching_bytes(self.squares), SEARCH_PARTS, "the limit on squares"),
            (self.bytes_in_flight, IN_FLIGHT_PARTS, "the limit on bytes in flight"),
            (self.stream_window as usize, 32, "the stream window"),
            (self.workers, LEAST_A_WORKER * ORDINARY_WORK_PARTS, "the count of workers"),
        ];
        let limits = needs.map(|(amount, parts, setting)| (amount.saturating_mul(parts), setting));
        limits.into_iter().max().expect("there are several")
    }
}

//! How the memory limit is found, and how it is shared out.

use sysinfo::{MemoryRefreshKind, System};

use crate::engine::cost::{loading_bytes, searching_bytes};

/// Requests and answers get a quarter of the limit.
pub(super) const IN_FLIGHT_PARTS: usize = 4;
/// Boards that need much memory share half of it.
pub(super) const COSTLY_WORK_PARTS: usize = 2;
/// For all other boards, the workers together keep a sixteenth.
pub(super) const ORDINARY_WORK_PARTS: usize = 16;
/// With the default count of calls, full windows would just reach the limit.
const WINDOW_PARTS: usize = 1024;
const LEAST_A_WORKER: usize = 256 << 10;
/// The program itself and its connections need this much.
const LEAST_LIMIT: usize = 64 << 20;
/// This is the limit on a system that does not say how much memory it has.
const FALLBACK_LIMIT: usize = 1 << 30;

/// The container's limit, or half of the machine's memory if that is less.
pub(super) fn default_limit() -> usize {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    if system.total_memory() == 0 {
        return FALLBACK_LIMIT;
    }
    let container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    container.min(system.total_memory() / 2).try_into().unwrap_or(usize::MAX)
}

/// Of the whole process. It is 0 on a system that does not say.
pub(super) fn resident() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}

pub(super) fn default_window(limit: usize) -> u32 {
    (limit / WINDOW_PARTS).clamp(128 << 10, 4 << 20) as u32
}

/// The smallest limit under which these settings fit their shares, and the setting that decides it.
pub(super) fn least_limit(config: &super::Config) -> (usize, &'static str) {
    // A message is decoded, or else it is kept as a board while that is searched.
    let decoding = loading_bytes(config.max_message_size);
    let searching = decoding / 3 + searching_bytes(config.max_squares);
    let needs = [
        (LEAST_LIMIT, 1, "any server"),
        (decoding, COSTLY_WORK_PARTS, "the message size limit"),
        (searching, COSTLY_WORK_PARTS, "the limits on squares and on message size"),
        (config.max_bytes_in_flight, IN_FLIGHT_PARTS, "the limit on bytes in flight"),
        (config.stream_window as usize, 32, "the stream window"),
        (config.workers.get(), LEAST_A_WORKER * ORDINARY_WORK_PARTS, "the count of workers"),
    ];
    let limits = needs.map(|(amount, parts, setting)| (amount.saturating_mul(parts), setting));
    limits.into_iter().max().expect("there are several")
}

//! What the operating system says about memory.

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// This is the limit on a system that does not say how much memory it has.
const FALLBACK_LIMIT: usize = 1 << 30;

/// The least limit of the process's cgroup and those above it, or half of the machine's memory if
/// that is less.
pub(super) fn memory_limit() -> usize {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    if system.total_memory() == 0 {
        return FALLBACK_LIMIT;
    }
    let own = sysinfo::get_current_pid().ok().and_then(|id| {
        let (processes, nothing) = (ProcessesToUpdate::Some(&[id]), ProcessRefreshKind::nothing());
        system.refresh_processes_specifics(processes, false, nothing);
        system.process(id)?.cgroup_limits()
    });
    // In a container, the process's cgroup may be mounted as the root and not under its own path.
    let cgroups = [own, system.cgroup_limits()].into_iter().flatten();
    let least = cgroups.map(|limits| limits.total_memory).fold(system.total_memory() / 2, u64::min);
    least.try_into().unwrap_or(usize::MAX)
}

/// Of the whole process. A reading needs a file descriptor, so it can fail at any time.
pub(super) fn resident_memory() -> Option<usize> {
    memory_stats::memory_stats().map(|stats| stats.physical_mem)
}

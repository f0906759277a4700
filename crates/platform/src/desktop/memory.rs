//! Finds how much more memory this program can use. Linux grants any allocation, and kills the program when it uses too
//! much, so a trial allocation proves nothing there.

use std::sync::LazyLock;

use sysinfo::{MemoryRefreshKind, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// The physical memory, or the limit of the container or cluster job if that is lower. Swap is not counted, since
/// training touches every weight in every batch.
static LIMIT: LazyLock<Option<u64>> = LazyLock::new(|| {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let physical = Some(system.total_memory()).filter(|&bytes| bytes > 0);
    let of_group = about_this_program(|program| program.cgroup_limits()).flatten();
    physical
        .into_iter()
        .chain(of_group.map(|limits| limits.total_memory))
        .min()
});

/// Returns the bytes still available, or `None` if the system does not report a limit.
pub fn memory_left() -> Option<u64> {
    let in_use = about_this_program(Process::memory).unwrap_or(0);
    LIMIT.map(|limit| limit.saturating_sub(in_use))
}

fn about_this_program<T>(ask: impl FnOnce(&Process) -> T) -> Option<T> {
    let (mut system, id) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
    system.process(id).map(ask)
}

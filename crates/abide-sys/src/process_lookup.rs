//! Whether a process or a process group is still alive.

use rustix::process::test_kill_process_group;

use crate::platform;
use crate::process_info::to_pid;

pub fn group_is_alive(group: u32) -> bool {
    let Some(group_id) = to_pid(group) else { return false };
    // The system call is quick, but it counts zombies too. The list of processes does not.
    test_kill_process_group(group_id).is_ok()
        && platform::processes().iter().any(|process| process.group == group)
}

/// Whether `pid` is alive and started at `start`, a time that another program recorded in the system's own terms.
pub fn is_same_process(pid: u32, start: &str) -> bool {
    let Some(process) = platform::process(pid) else { return false };
    without_spaces(&process.birth).ends_with(&without_spaces(start))
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

//! Sending signals. A process that is already gone needs no signal, so errors are dropped.

use rustix::process::{Signal, kill_process, kill_process_group};

use crate::process_info::to_pid;

pub fn signal(pid: u32, signal: Signal) {
    if let Some(pid) = to_pid(pid) {
        let _ = kill_process(pid, signal);
    }
}

pub fn signal_group(group: u32, signal: Signal) {
    if let Some(group) = to_pid(group) {
        let _ = kill_process_group(group, signal);
    }
}

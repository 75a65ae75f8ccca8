//! What /proc says of a process.

use std::fs;
use std::time::Duration;

fn mib(pid: u32, file: &str, field: &str) -> f64 {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap();
    let kib = text.lines().find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB")).unwrap();
    kib.parse::<f64>().unwrap() / 1024.0
}

/// Proportional set size: its private memory, and its share of what it has in common with others.
pub fn pss_mib(pid: u32) -> f64 {
    mib(pid, "smaps_rollup", "Pss:")
}

pub fn peak_mib(pid: u32) -> f64 {
    mib(pid, "status", "VmHWM:")
}

pub fn open_files(pid: u32) -> usize {
    fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count()
}

/// Time on a CPU, in user and kernel mode, over all their threads.
pub fn cpu(pids: &[u32]) -> Duration {
    let tasks = pids.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten());
    let nanos = |task: fs::DirEntry| {
        fs::read_to_string(task.path().join("schedstat")).ok()?.split(' ').next()?.parse::<u64>().ok()
    };
    Duration::from_nanos(tasks.filter_map(nanos).sum())
}

/// The same for one process whose threads come and go. It counts in ticks of 10 ms.
pub fn cpu_with_ended_threads(pid: u32) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let (_, after_name) = stat.rsplit_once(") ").unwrap();
    let user_and_kernel = after_name.split(' ').skip(11).take(2);
    Duration::from_millis(10 * user_and_kernel.map(|ticks| ticks.parse::<u64>().unwrap()).sum::<u64>())
}

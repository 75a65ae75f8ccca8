//! macOS, where processes are read from `ps`.

use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::getsid;
use rustix::time::{ClockId, clock_gettime};

use crate::process_info::{Description, Process, to_pid};

/// Whether services are launchd's, and not systemd's.
pub const HAS_LAUNCHD: bool = true;

/// A command that keeps the machine from idle sleep until its stdin closes.
pub const STAY_AWAKE: &[&str] = &["caffeinate", "-i", "cat"];

/// Returns the process with this pid, if it is alive.
pub fn process(pid: u32) -> Option<Process> {
    processes().into_iter().find(|process| process.pid == pid)
}

/// Returns every living process.
pub fn processes() -> Vec<Process> {
    let table = ps(&["-axo", "pid=,ppid=,pgid=,stat=,lstart="]);
    table.lines().filter_map(parse_row).collect()
}

fn parse_row(row: &str) -> Option<Process> {
    let fields: Vec<&str> = row.split_whitespace().collect();
    let [pid, parent, group, state, start_time @ ..] = fields.as_slice() else { return None };
    let is_zombie = state.starts_with('Z');
    if is_zombie {
        return None;
    }
    let pid = pid.parse().ok()?;
    let session = getsid(Some(to_pid(pid)?)).ok()?;
    Some(Process {
        pid,
        parent: parent.parse().ok()?,
        group: group.parse().ok()?,
        session: session.as_raw_nonzero().get() as u32,
        birth: start_time.join(" "),
        is_dying: state.contains('E'),
    })
}

/// Returns the living children of a process.
pub fn children(pid: u32) -> Vec<Process> {
    processes().into_iter().filter(|process| process.parent == pid).collect()
}

/// Returns what a process was started with. The description is empty if that cannot be read.
pub fn describe(pid: u32) -> Description {
    let pid = pid.to_string();
    let command_line = ps(&["-wwo", "command=", "-p", &pid]).trim_end().to_owned();
    // With `-E`, the variables follow the arguments on the same line.
    let with_environment = ps(&["-wwEo", "command=", "-p", &pid]);
    let variables = with_environment.strip_prefix(&command_line).unwrap_or_default();
    let environment = variables.split_whitespace().map(str::to_owned).collect();
    Description { command_line, environment }
}

fn ps(args: &[&str]) -> String {
    match Command::new("/bin/ps").env("LC_ALL", "C").env("TZ", "UTC").args(args).output() {
        Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
        Err(_) => String::new(),
    }
}

/// Does nothing, because macOS has no such call. Whoever finds the child without its parent has to end it.
pub fn die_with_parent(_command: &mut Command) {}

/// `Instant` stands still while macOS sleeps.
pub fn time_awake() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

/// The monotonic clock runs on while macOS sleeps.
pub fn time_with_sleep() -> Duration {
    clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
}

/// Returns the program that opens a file as a double click would. macOS always has a desktop.
pub fn opener() -> Option<&'static str> {
    Some("open")
}

/// Flushes everything on the file system that `file` is on. macOS can only do that for all at once.
pub fn flush_file_system(file: &std::fs::File) -> std::io::Result<()> {
    rustix::fs::sync();
    // This has the drive empty its own cache too.
    file.sync_all()
}

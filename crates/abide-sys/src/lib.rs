//! Processes and clocks. Everything in abide that differs between Linux and macOS is in this module.

mod files;
pub mod socket;

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use rustix::process::Signal;
use rustix::process::{self, Pid};

pub use self::files::write_private;
pub use self::platform::{children, describe, die_with_parent, process, processes};

/// A living process. Zombies are left out: they do no work, and in a container nobody may reap them.
#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    pub group: u32,
    pub session: u32,
    /// Its start time, which together with the pid is unique over reboots too.
    pub birth: String,
    /// It has been killed, or has begun to exit.
    pub is_dying: bool,
}

/// What a process was started with.
#[derive(Debug, Default)]
pub struct Description {
    /// Its arguments, joined by spaces.
    pub command_line: String,
    /// `NAME=value` for each variable.
    pub environment: Vec<String>,
}

pub fn now_ms() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}

/// A total that grows only while the machine sleeps, whatever is done to the wall clock.
pub fn time_asleep() -> Duration {
    platform::time_with_sleep().saturating_sub(platform::time_awake())
}

/// Each agent and each client takes a socket, and a shell's usual limit is 1,024 files, or 256 on macOS.
pub fn allow_many_files() {
    const ENOUGH: u64 = 10_240;
    let limit = process::getrlimit(process::Resource::Nofile);
    let current = limit.current.map(|current| current.max(limit.maximum.unwrap_or(ENOUGH).min(ENOUGH)));
    let _ = process::setrlimit(process::Resource::Nofile, process::Rlimit { current, ..limit });
}

pub const USUAL_UMASK: u32 = 0o022;

/// Sets this process's umask, and returns the one that it had.
pub fn swap_umask(mask: u32) -> u32 {
    process::umask(rustix::fs::Mode::from_bits_truncate(mask as _)).bits() as _
}

/// Gives `command` none of this process's terminal, process group, umask or inherited files.
#[expect(unsafe_code)]
pub fn detach(command: &mut Command) -> &mut Command {
    let detach = || {
        close_fds::set_fds_cloexec(3, &[]);
        swap_umask(USUAL_UMASK);
        Ok(process::setsid().map(drop)?)
    };
    // SAFETY: these calls are safe between fork and exec: they neither allocate nor lock.
    unsafe { command.pre_exec(detach) }
}

/// A process that is already gone needs no signal, so errors are dropped.
pub fn signal(pid: u32, signal: Signal) {
    let _ = to_pid(pid).map(|pid| process::kill_process(pid, signal));
}

pub fn signal_group(group: u32, signal: Signal) {
    let _ = to_pid(group).map(|group| process::kill_process_group(group, signal));
}

pub fn group_is_alive(group: u32) -> bool {
    to_pid(group).is_some_and(|group| process::test_kill_process_group(group).is_ok())
        && processes().iter().any(|process| process.group == group)
}

/// Pid 1 is refused: as a group it would mean every process.
fn to_pid(pid: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(pid).ok().filter(|&pid| pid > 1)?)
}

#[cfg(target_os = "linux")]
mod platform {
    use std::fs;
    use std::os::unix::process::CommandExt;
    use std::process::Command;
    use std::sync::LazyLock;
    use std::time::Duration;

    use rustix::time::{ClockId, clock_gettime};

    use super::{Description, Process, Signal};

    /// `PF_EXITING` and `PF_SIGNALED`, among the kernel's flags for a task.
    const EXITING_OR_SIGNALLED: u32 = 0x4 | 0x400;
    const KILL_PENDING: u32 = 1 << (Signal::KILL.as_raw() - 1);

    static BOOT: LazyLock<String> =
        LazyLock::new(|| fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default());

    pub fn process(pid: u32) -> Option<Process> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The name before these fields may hold spaces and brackets.
        let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let number = |index: usize| fields.get(index)?.parse().ok();
        // A leader shows as a zombie while its other threads are still on their way out.
        if matches!(*fields.first()?, "Z" | "X") && number(17)? <= 1 {
            return None;
        }
        let birth = format!("{}/{}", BOOT.trim(), fields.get(19)?);
        let has = |index: usize, bits: u32| number(index).is_some_and(|all: u32| all & bits != 0);
        let is_dying = has(6, EXITING_OR_SIGNALLED) || has(28, KILL_PENDING);
        Some(Process { pid, parent: number(1)?, group: number(2)?, session: number(3)?, birth, is_dying })
    }

    pub fn processes() -> Vec<Process> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| process(entry.file_name().to_str()?.parse().ok()?)).collect()
    }

    pub fn children(pid: u32) -> Vec<Process> {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
        let pids: String =
            threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
        pids.split_whitespace().filter_map(|pid| process(pid.parse().ok()?)).collect()
    }

    pub fn describe(pid: u32) -> Description {
        let words = |file: &str| -> Vec<String> {
            let bytes = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
            String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect()
        };
        Description { command_line: words("cmdline").join(" "), environment: words("environ") }
    }

    /// An agent whose keeper is killed would otherwise work on with nobody recording it.
    #[expect(unsafe_code)]
    pub fn die_with_parent(command: &mut Command) {
        let arm = || Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?);
        // SAFETY: between fork and exec this makes one system call, and neither allocates nor locks.
        unsafe { command.pre_exec(arm) };
    }

    pub fn time_awake() -> Duration {
        clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
    }

    pub fn time_with_sleep() -> Duration {
        clock_gettime(ClockId::Boottime).try_into().unwrap_or_default()
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use std::process::Command;
    use std::sync::LazyLock;
    use std::time::{Duration, Instant};

    use rustix::time::{ClockId, clock_gettime};

    use super::{Description, Process};

    fn ps(args: &[&str]) -> String {
        let output = Command::new("/bin/ps").env("LC_ALL", "C").env("TZ", "UTC").args(args).output();
        output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
    }

    pub fn process(pid: u32) -> Option<Process> {
        processes().into_iter().find(|process| process.pid == pid)
    }

    pub fn processes() -> Vec<Process> {
        let row = |line: &str| {
            let fields: Vec<&str> = line.split_whitespace().collect();
            let number = |index: usize| fields.get(index)?.parse::<u32>().ok();
            let pid = number(0).filter(|_| fields.get(3).is_some_and(|state| !state.starts_with('Z')))?;
            let session = rustix::process::getsid(Some(super::to_pid(pid)?)).ok()?.as_raw_nonzero().get();
            let birth = fields.get(4..)?.join(" ");
            let is_dying = fields.get(3)?.contains('E');
            Some(Process {
                pid,
                parent: number(1)?,
                group: number(2)?,
                session: session as u32,
                birth,
                is_dying,
            })
        };
        ps(&["-axo", "pid=,ppid=,pgid=,stat=,lstart="]).lines().filter_map(row).collect()
    }

    pub fn children(pid: u32) -> Vec<Process> {
        processes().into_iter().filter(|process| process.parent == pid).collect()
    }

    pub fn describe(pid: u32) -> Description {
        let show = |flags: &str| ps(&[flags, "command=", "-p", &pid.to_string()]);
        let (command_line, with_environment) = (show("-wwo").trim_end().to_owned(), show("-wwEo"));
        let environment = with_environment.strip_prefix(&command_line).unwrap_or_default();
        Description { environment: environment.split_whitespace().map(str::to_owned).collect(), command_line }
    }

    /// There is no such call here. The host ends an agent that it finds without a keeper.
    pub fn die_with_parent(_: &mut Command) {}

    pub fn time_awake() -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed()
    }

    /// On macOS the monotonic clock runs on through sleep, and `Instant` does not.
    pub fn time_with_sleep() -> Duration {
        clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
    }
}

/// The program that opens a file as a double click would, if there is a desktop to open it on.
pub fn opener() -> Option<&'static str> {
    let has_desktop = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some());
    if cfg!(target_os = "macos") { Some("open") } else { has_desktop.then_some("xdg-open") }
}

/// Keeps the machine from idle sleep until its stdin closes.
pub const STAY_AWAKE: &[&str] = if cfg!(target_os = "macos") {
    &["caffeinate", "-i", "cat"]
} else {
    &["systemd-inhibit", "--what=idle", "--who=abide", "--why=An agent is at work", "cat"]
};

/// Whether services are launchd's, and not systemd's.
pub const HAS_LAUNCHD: bool = cfg!(target_os = "macos");

/// Whether the process lives that another program recorded with this start time, in the system's own terms.
pub fn is_same_process(pid: u32, start: &str) -> bool {
    let words = |text: &str| text.split_whitespace().collect::<String>();
    process(pid).is_some_and(|process| words(&process.birth).ends_with(&words(start)))
}

//! Finds the drill's processes, and kills them. One is the drill's only if its environment names the scratch home.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use abide_sys::{self as sys, Process, Signal};
use serde::Serialize;

/// Long enough for some work between two kills, and short enough to land in a recovery.
const LONGEST_GAP_MS: u64 = 250;
/// A process is frozen before it is killed, so that the others go on without it for a while.
const LONGEST_FREEZE_MS: u64 = 100;
/// A keeper exits a moment after its host has let it go.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Default, Serialize)]
pub struct Kills {
    pub total: u32,
    pub hosts: u32,
    pub keepers: u32,
    pub agents: u32,
    pub everything: u32,
}

pub struct Processes {
    mark: String,
    /// What is before a role in a command line.
    program: String,
}

impl Processes {
    pub fn of(home: &Path) -> Self {
        let program = std::env::current_exe().unwrap_or_default().display().to_string();
        Self { mark: format!("ABIDE_HOME={}", home.display()), program }
    }

    /// Each with its command line. The caller is never among them.
    fn all(&self) -> Vec<(Process, String)> {
        let marked = |process: Process| {
            let description = sys::describe(process.pid);
            description.environment.contains(&self.mark).then_some((process, description.command_line))
        };
        sys::processes()
            .into_iter()
            .filter(|process| process.pid != std::process::id())
            .filter_map(marked)
            .collect()
    }

    pub fn kill_at_random(&self, wanted: u32, on_kill: impl Fn()) -> Kills {
        let mut kills = Kills::default();
        while kills.total < wanted {
            sleep(Duration::from_millis(fastrand::u64(..LONGEST_GAP_MS)));
            let (role, tally) = match fastrand::u8(..20) {
                0 => (None, &mut kills.everything),
                1..8 => (Some("host"), &mut kills.hosts),
                8..14 => (Some("keeper"), &mut kills.keepers),
                _ => (Some("drill-agent"), &mut kills.agents),
            };
            let mut victims = self.all();
            if let Some(role) = role {
                victims.retain(|(_, line)| line.starts_with(&format!("{} {role} ", self.program)));
                victims = fastrand::choice(victims).into_iter().collect();
            }
            signal(&victims, Signal::STOP);
            sleep(Duration::from_millis(fastrand::u64(..LONGEST_FREEZE_MS)));
            if signal(&victims, Signal::KILL) > 0 {
                *tally += 1;
                kills.total += 1;
                on_kill();
            }
        }
        kills
    }

    /// The command lines of those that do not exit by themselves.
    pub fn survivors(&self) -> Vec<String> {
        let began = Instant::now();
        while !self.all().is_empty() && began.elapsed() < EXIT_PATIENCE {
            sleep(Duration::from_millis(10));
        }
        self.all().into_iter().map(|(_, line)| line).collect()
    }

    pub fn end_all(&self) {
        while signal(&self.all(), Signal::KILL) > 0 {
            sleep(Duration::from_millis(10));
        }
    }
}

/// Returns how many were still there. A pid alone may be another process's by now.
fn signal(victims: &[(Process, String)], signal: Signal) -> usize {
    let living = victims.iter().filter(|(victim, _)| sys::is_same_process(victim.pid, &victim.birth));
    living.map(|(victim, _)| sys::signal(victim.pid, signal)).count()
}

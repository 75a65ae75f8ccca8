//! Keeps a file that lists the commands which the agent is running. Each is a child of the agent that leads
//! a session of its own. Once the agent is dead, nothing else tells them from what finished commands left behind.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

const SHORTEST_DELAY_MS: u64 = 50;
const LONGEST_DELAY_MS: u64 = 10_000;

/// The start time of each session's leader, by its pid.
type Commands = BTreeMap<u32, String>;

pub struct CommandTracker {
    file: PathBuf,
    /// What the file lists.
    saved: Commands,
    /// What the last scan found.
    last_found: Commands,
    /// A command starts soon after a line about it, so scans grow rarer with silence, and then stop.
    next_scan_in_ms: Option<u64>,
}

impl CommandTracker {
    pub fn new(file: PathBuf) -> Self {
        Self { file, saved: Commands::new(), last_found: Commands::new(), next_scan_in_ms: None }
    }

    pub fn next_scan_in_ms(&self) -> Option<u64> {
        self.next_scan_in_ms
    }

    /// Goes back to frequent scans. Returns whether the next one has come forward.
    pub fn scan_soon(&mut self) -> bool {
        let came_forward = self.next_scan_in_ms.is_none_or(|delay_ms| delay_ms > 2 * SHORTEST_DELAY_MS);
        self.next_scan_in_ms = Some(SHORTEST_DELAY_MS);
        came_forward
    }

    pub fn scan(&mut self, agent_pid: u32) {
        self.next_scan_in_ms = match self.next_scan_in_ms {
            Some(delay_ms) if 2 * delay_ms < LONGEST_DELAY_MS => Some(2 * delay_ms),
            _ => None,
        };
        let scan = find_commands(agent_pid);
        let mut commands = self.commands_to_carry_over(&scan);
        commands.extend(scan.found.clone());
        if commands != scan.found {
            self.scan_soon();
        }
        self.last_found = if scan.is_complete { scan.found } else { commands.clone() };

        if commands != self.saved {
            // If the file cannot be written, the next scan tries again.
            let written = self.save(&commands);
            if written.is_ok() {
                self.saved = commands;
            }
        }
    }

    /// Returns the commands that stay listed even if `scan` has not found them.
    fn commands_to_carry_over(&self, scan: &Scan) -> Commands {
        if !scan.is_complete {
            return self.saved.clone();
        }
        // A command whose parent has died stays for one more scan, since the agent may be about to follow.
        let mut commands = self.last_found.clone();
        commands.retain(|&leader, birth| abide_sys::is_same_process(leader, birth));
        commands
    }

    /// Replaces the file in one step, since the keeper may be killed at any moment.
    fn save(&self, commands: &Commands) -> io::Result<()> {
        let lines: String = commands.iter().map(|(leader, birth)| format!("{leader} {birth}\n")).collect();
        let next = self.file.with_extension("next");
        fs::write(&next, lines)?;
        fs::rename(&next, &self.file)
    }
}

struct Scan {
    found: Commands,
    /// Whether these are all. A dying process hands its children from thread to thread, where they can be missed.
    is_complete: bool,
}

/// Looks among the children of the agent, and of those descendants that are in its process group.
fn find_commands(agent_pid: u32) -> Scan {
    let mut scan = Scan { found: Commands::new(), is_complete: true };
    let mut to_visit = vec![agent_pid];
    while let Some(member) = to_visit.pop() {
        for child in abide_sys::children(member) {
            if child.session == child.pid {
                scan.found.insert(child.pid, child.birth);
            } else if child.group == agent_pid {
                to_visit.push(child.pid);
            }
        }
        if abide_sys::process(member).is_none_or(|member| member.is_dying) {
            scan.is_complete = false;
        }
    }
    scan
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use abide_sys::Signal;

    use super::*;
    use crate::keeper_dir::KeeperDir;

    #[test]
    fn a_command_whose_parent_has_died_stays_listed_unless_the_agent_lives_on() {
        // The command prints its pid. Its parent exits on a line of input, and the agent then prints a line.
        let script =
            r#"exec 3<&0; sh -c 'setsid sh -c "echo \$\$; exec sleep 600" & read line <&3'; echo; read line"#;
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut agent = shell.spawn().unwrap();
        let agent_pid = agent.id();
        let mut lines = BufReader::new(agent.stdout.take().unwrap()).lines();
        let first_line = lines.next().unwrap().unwrap();
        let command_pid: u32 = first_line.parse().unwrap();

        let dir = tempfile::tempdir().unwrap();
        let keeper_dir = KeeperDir::new(dir.path().into());
        let mut tracker = CommandTracker::new(keeper_dir.commands_file());
        let mut scan = || {
            tracker.scan(agent_pid);
            keeper_dir.commands()
        };

        let with_parent = scan();
        writeln!(agent.stdin.as_ref().unwrap()).unwrap();
        lines.next();
        let just_orphaned = scan();
        let one_scan_later = scan();
        abide_sys::signal(command_pid, Signal::KILL);
        agent.wait().unwrap();

        assert_eq!(with_parent, [command_pid]);
        assert_eq!(just_orphaned, [command_pid]);
        assert!(one_scan_later.is_empty(), "{one_scan_later:?}");
    }
}

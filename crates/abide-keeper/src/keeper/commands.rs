//! Notes which commands the agent is running. Each is a child of the agent that leads a session of its
//! own. Once the agent is dead, nothing else tells them from what finished commands left behind.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use abide_sys as sys;

const FIRST_MS: u64 = 50;
const LAST_MS: u64 = 10_000;

/// The birth of each session's leader.
type Commands = BTreeMap<u32, String>;

pub struct Survey {
    file: PathBuf,
    noted: Commands,
    /// Those of the last look.
    found: Commands,
    /// A command starts soon after a line about it, so looks grow rarer with silence, and then stop.
    pub next_in_ms: Option<u64>,
}

impl Survey {
    pub fn new(file: PathBuf) -> Self {
        Self { file, noted: Commands::new(), found: Commands::new(), next_in_ms: None }
    }

    /// Returns whether the next look has come forward.
    pub fn stir(&mut self) -> bool {
        self.next_in_ms.replace(FIRST_MS).is_none_or(|ms| ms > 2 * FIRST_MS)
    }

    pub fn look(&mut self, agent: u32) {
        self.next_in_ms = self.next_in_ms.map(|ms| 2 * ms).filter(|&ms| ms < LAST_MS);
        let (found, is_whole) = find(agent);
        // A command whose parent has died stays for one more look, since the agent may be about to follow.
        let mut commands = if is_whole { &self.found } else { &self.noted }.clone();
        commands.retain(|&leader, birth| !is_whole || sys::is_same_process(leader, birth));
        commands.extend(found.clone());
        if commands != found {
            self.stir();
        }
        self.found = if is_whole { found } else { commands.clone() };
        if commands != self.noted && self.note(&commands).is_ok() {
            self.noted = commands;
        }
    }

    /// In one step, since the keeper may be killed at any.
    fn note(&self, commands: &Commands) -> std::io::Result<()> {
        let lines: String = commands.iter().map(|(leader, birth)| format!("{leader} {birth}\n")).collect();
        let next = self.file.with_extension("next");
        fs::write(&next, lines).and_then(|()| fs::rename(&next, &self.file))
    }
}

/// With whether these are all. A dying process hands its children from thread to thread, where they can be missed.
fn find(agent: u32) -> (Commands, bool) {
    let (mut members, mut found, mut is_whole) = (vec![agent], Commands::new(), true);
    while let Some(member) = members.pop() {
        for child in sys::children(member) {
            if child.session == child.pid {
                found.insert(child.pid, child.birth);
            } else if child.group == agent {
                members.push(child.pid);
            }
        }
        is_whole &= sys::process(member).is_some_and(|member| !member.is_dying);
    }
    (found, is_whole)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::*;
    use abide_sys::Signal;

    #[test]
    fn a_command_whose_parent_has_died_stays_noted_unless_the_agent_lives_on() {
        let script =
            r#"exec 3<&0; sh -c 'setsid sh -c "echo \$\$; exec sleep 600" & read line <&3'; echo; read line"#;
        let mut agent = Command::new("sh");
        agent.args(["-c", script]).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut agent = agent.spawn().unwrap();
        let mut lines = BufReader::new(agent.stdout.take().unwrap()).lines();
        let command: u32 = lines.next().unwrap().unwrap().parse().unwrap();
        let dir = tempfile::tempdir().unwrap();
        let (keeper_dir, pid) = (crate::KeeperDir::new(dir.path().into()), agent.id());
        let mut survey = Survey::new(keeper_dir.commands_file());
        let mut look = || {
            survey.look(pid);
            keeper_dir.commands()
        };

        let with_parent = look();
        writeln!(agent.stdin.as_ref().unwrap()).unwrap();
        lines.next();
        let seen = [with_parent, look(), look()];
        sys::signal(command, Signal::KILL);
        agent.wait().unwrap();
        assert_eq!(seen, [vec![command], vec![command], vec![]]);
    }
}

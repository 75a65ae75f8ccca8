//! Notes which commands the agent is running. Each is a child of the agent that leads a session of its
//! own. Once the agent is dead, nothing else tells them from what finished commands left behind.

use std::path::PathBuf;

use crate::sys;

const FIRST_MS: u64 = 50;
const LAST_MS: u64 = 10_000;

pub struct Survey {
    file: PathBuf,
    noted: String,
    /// A command starts soon after a line about it, so looks grow rarer with silence, and then stop.
    pub next_in_ms: Option<u64>,
}

impl Survey {
    pub fn new(file: PathBuf) -> Self {
        Self { file, noted: String::new(), next_in_ms: None }
    }

    /// Returns whether the next look has come forward.
    pub fn stir(&mut self) -> bool {
        self.next_in_ms.replace(FIRST_MS).is_none_or(|ms| ms > 2 * FIRST_MS)
    }

    pub fn look(&mut self, agent: u32) {
        self.next_in_ms = self.next_in_ms.map(|ms| 2 * ms).filter(|&ms| ms < LAST_MS);
        let (mut members, mut found) = (vec![agent], String::new());
        while let Some(member) = members.pop() {
            for child in sys::children(member) {
                if child.session == child.pid {
                    found += &format!("{} {}\n", child.pid, child.birth);
                } else if child.group == agent {
                    members.push(child.pid);
                }
            }
        }
        // An agent that has just died has no children, so the last that it had stay noted.
        if found != self.noted && sys::process(agent).is_some() && std::fs::write(&self.file, &found).is_ok()
        {
            self.noted = found;
        }
    }
}

//! Starts a new host after one has crashed.

use std::process::{Child, Command, Stdio};

const MAX_DOUBLINGS: u32 = 5;

#[derive(Default)]
pub struct Reviver {
    /// The attempts since a host last connected.
    attempts: u32,
    /// The last attempt's command, until it exits.
    running: Option<Child>,
}

impl Reviver {
    /// Returns the wait before the next attempt, which doubles with each of the first few.
    pub fn delay_ms(&self, first_delay_ms: u64) -> u64 {
        first_delay_ms << self.attempts.min(MAX_DOUBLINGS)
    }

    /// Runs `command_line`, unless the last attempt is still running.
    pub fn attempt(&mut self, command_line: &[String]) {
        if self.running.is_some() {
            return;
        }
        let Some((program, args)) = command_line.split_first() else { return };
        self.attempts += 1;
        let mut command = Command::new(program);
        command.args(args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        self.running = command.spawn().ok();
    }

    /// Collects the last attempt's process, if it has exited.
    pub fn reap(&mut self) {
        let Some(child) = &mut self.running else { return };
        let is_running = matches!(child.try_wait(), Ok(None));
        if !is_running {
            self.running = None;
        }
    }

    pub fn host_connected(&mut self) {
        self.attempts = 0;
    }
}

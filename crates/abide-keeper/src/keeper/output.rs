//! What the agent prints: stdout goes to the log, and stderr to a log of its own. Both are masked first.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::agent::Agent;
use crate::lines::LineFramer;
use crate::log::Log;
use crate::mask::Mask;
use crate::nonblocking::read_ready;
use crate::text_log::TextLog;

const TAIL_BYTES: usize = 4096;

/// A command that outlives the agent can hold its pipes open and go on writing. This many reads empty
/// the largest pipe.
const LAST_READS: usize = 32;

pub struct Output {
    stdout_mask: Mask,
    framer: LineFramer,
    stderr_mask: Mask,
    stderr_log: Option<TextLog>,
    /// The last bytes of stderr, which are reported with the exit.
    tail: Vec<u8>,
    tail_file: File,
}

impl Output {
    pub fn new(secrets: &[String], tail_file: &Path, stderr_log: Option<PathBuf>) -> io::Result<Self> {
        Ok(Self {
            stdout_mask: Mask::new(secrets),
            framer: LineFramer::default(),
            stderr_mask: Mask::new(secrets),
            stderr_log: stderr_log.map(TextLog),
            tail: Vec::new(),
            tail_file: File::create(tail_file)?,
        })
    }

    /// Returns how many bytes there were to read.
    pub fn read_stdout(&mut self, agent: &mut Agent, buffer: &mut [u8], log: &mut Log) -> usize {
        let bytes = read_ready(&mut agent.stdout, buffer);
        let masked = self.stdout_mask.pass(bytes);
        self.framer.feed(&masked, abide_sys::now_ms(), &mut log.unwritten);
        bytes.len()
    }

    /// Returns how many bytes there were to read.
    pub fn read_stderr(&mut self, agent: &mut Agent, buffer: &mut [u8]) -> usize {
        let bytes = read_ready(&mut agent.stderr, buffer);
        let masked = self.stderr_mask.pass(bytes);
        self.keep_stderr(&masked);
        bytes.len()
    }

    fn keep_stderr(&mut self, bytes: &[u8]) {
        if let Some(log) = &self.stderr_log {
            // The agent's work does not depend on this log, so a full disk may lose a part of it.
            let _ = log.append(bytes);
        }
        let skipped = bytes.len().saturating_sub(TAIL_BYTES);
        self.tail.extend_from_slice(&bytes[skipped..]);
        let excess = self.tail.len().saturating_sub(TAIL_BYTES);
        self.tail.drain(..excess);
        // The copy on disk matters only if the keeper is killed, so a full disk may lose it.
        let _ = self.tail_file.write_all_at(&self.tail, 0);
    }

    /// Logs what a dead agent left in its pipes, and returns the tail of its stderr.
    pub fn finish(&mut self, agent: &mut Agent, buffer: &mut [u8], log: &mut Log) -> String {
        for _ in 0..LAST_READS {
            let stdout_bytes = self.read_stdout(agent, buffer, log);
            let stderr_bytes = self.read_stderr(agent, buffer);
            if stdout_bytes == 0 && stderr_bytes == 0 {
                break;
            }
        }
        agent.stdout = None;
        agent.stderr = None;

        let held_stdout = self.stdout_mask.finish();
        self.framer.feed(&held_stdout, abide_sys::now_ms(), &mut log.unwritten);
        self.framer.finish(abide_sys::now_ms(), &mut log.unwritten);
        let held_stderr = self.stderr_mask.finish();
        self.keep_stderr(&held_stderr);
        String::from_utf8_lossy(&self.tail).into_owned()
    }
}

//! Running a command and checking how it ended.

use std::fs;
use std::io::Write;
use std::process::{Child, Command, Stdio};

use tempfile::NamedTempFile;

use crate::eventually;

/// A command that has been started.
pub struct Running {
    pub child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    /// The output goes to files. Pipes would keep the test waiting on any process that the command leaves behind.
    pub fn start(command: &mut Command) -> Self {
        let stdout = NamedTempFile::new().unwrap();
        let stderr = NamedTempFile::new().unwrap();
        command.stdout(stdout.reopen().unwrap());
        command.stderr(stderr.reopen().unwrap());
        Self { child: command.spawn().unwrap(), stdout, stderr }
    }

    pub fn with_input(command: &mut Command, input: &[u8]) -> Self {
        let mut running = Self::start(command.stdin(Stdio::piped()));
        let mut stdin = running.child.stdin.take().unwrap();
        // The write may fail, because a command that has seen too much stops reading.
        let _ = stdin.write_all(input);
        running
    }

    /// Returns what it has printed so far.
    pub fn stdout(&self) -> String {
        read_as_text(&self.stdout)
    }

    #[track_caller]
    pub fn finish(mut self) -> Ran {
        eventually("the command exits", || self.child.try_wait().unwrap().is_some());
        let status = self.child.wait().unwrap();
        Ran { code: status.code().unwrap_or(-1), stdout: self.stdout(), stderr: read_as_text(&self.stderr) }
    }
}

/// A command may print any bytes, and one that still runs may be in the middle of a character.
fn read_as_text(output: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(output).unwrap()).into_owned()
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    /// This is -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Asserts that it succeeded, and returns its stdout without the last newline.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.stdout.strip_suffix('\n').unwrap_or(&self.stdout).into()
    }

    /// Asserts the exit status, and that stderr holds each of `words`.
    #[track_caller]
    pub fn fails(&self, code: i32, words: &[&str]) {
        assert_eq!(self.code, code, "{self:#?}");
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?} in {self:#?}");
        }
    }
}

/// Runs a step of a test's set-up, which has to succeed.
#[track_caller]
pub(crate) fn run(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_need_not_be_text() {
        let script = r"printf 'out\377'; printf 'err\377' >&2";
        let ran = Running::start(Command::new("sh").args(["-c", script])).finish();
        assert_eq!([ran.stdout, ran.stderr], ["out\u{fffd}", "err\u{fffd}"]);
    }
}

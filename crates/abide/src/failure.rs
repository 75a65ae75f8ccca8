//! How a command ends.

use std::io::{self, Write};

use abide_core::{Code, Problem};

use crate::terminal::style::{DIM, RED};
use crate::terminal::text::clean;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Completed = 0,
    Failed = 1,
    Usage = 2,
    NeedsUser = 3,
    TimedOut = 4,
    /// As a shell reports SIGINT and SIGTERM.
    Interrupted = 130,
    Terminated = 143,
}

#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    /// The cause. Empty where there is nothing to say.
    pub message: String,
    /// The next step.
    pub hint: String,
}

pub type Result<T = Exit> = std::result::Result<T, Failure>;

impl Exit {
    pub fn because(self, message: impl ToString, hint: impl ToString) -> Failure {
        Failure { exit: self, message: message.to_string(), hint: hint.to_string() }
    }
}

impl Failure {
    pub fn report(self) -> Exit {
        let mut stderr = anstream::stderr();
        let label = if matches!(self.exit, Exit::Failed | Exit::Usage) { RED } else { DIM };
        // With stderr gone too, the exit status is all that is left to say it with.
        if !self.message.is_empty() {
            let _ = writeln!(stderr, "{label}abide:{label:#} {}", clean(&self.message));
        }
        if !self.hint.is_empty() {
            let _ = writeln!(stderr, "{DIM}next:{DIM:#} {}", clean(&self.hint));
        }
        self.exit
    }
}

impl From<Problem> for Failure {
    fn from(Problem { code, message, hint }: Problem) -> Self {
        let exit = if matches!(code, Code::Invalid | Code::TooLarge) { Exit::Usage } else { Exit::Failed };
        Self { exit, message, hint }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            // Whoever was reading has seen enough.
            io::ErrorKind::BrokenPipe => Exit::Completed.because("", ""),
            _ => Problem::from(error).into(),
        }
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        let hint = "the host may be of another version; run `abide host restart`, which no work notices";
        Exit::Failed.because(format!("cannot read the host's reply: {error}"), hint)
    }
}

//! How a command ends: its exit status, and what it says about a failure.

use std::fmt::Display;
use std::io::{self, Write};

use abide_api::client::CallError;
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
    /// This is how a shell reports a command that it cannot find.
    CannotRun = 127,
    /// This is how a shell reports SIGINT.
    Interrupted = 130,
    /// This is how a shell reports SIGTERM.
    Terminated = 143,
}

/// An early end of a command. Its status may still be [`Exit::Completed`], as when the user detaches.
#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    /// It is set if the failure is a refusal by the host.
    pub code: Option<Code>,
    /// The cause. It is empty where there is nothing to say.
    pub message: String,
    /// The next step, which may be empty too.
    pub hint: String,
}

pub type Result<T = Exit> = std::result::Result<T, Failure>;

impl Exit {
    pub fn because(self, message: impl ToString, hint: impl ToString) -> Failure {
        Failure { exit: self, code: None, message: message.to_string(), hint: hint.to_string() }
    }
}

impl Failure {
    /// The cause and the next step as one text, for a command that goes on after it.
    pub fn with_hint(&self) -> String {
        if self.hint.is_empty() { self.message.clone() } else { format!("{}; {}", self.message, self.hint) }
    }

    /// Prints the failure, and returns the status to exit with.
    pub fn report(self) -> Exit {
        let mut stderr = anstream::stderr();
        let style = if matches!(self.exit, Exit::Failed | Exit::Usage | Exit::CannotRun) { RED } else { DIM };
        // If stderr cannot be written either, the exit status is all that is left to report with.
        if !self.message.is_empty() {
            let _ = writeln!(stderr, "{style}abide:{style:#} {}", clean(&self.message));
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
        Self { exit, code: Some(code), message, hint }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            // Whoever was reading the output has seen enough.
            io::ErrorKind::BrokenPipe => Exit::Completed.because("", ""),
            _ => Problem::from(error).into(),
        }
    }
}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Self {
        match error {
            CallError::HostGone => Exit::Failed.because(error, "run it again"),
            CallError::Refused(problem) => problem.into(),
            CallError::InvalidCall(error) => Exit::Usage.because(error, ""),
            CallError::UnreadableReply(cause) => unreadable_reply(cause),
            CallError::Io(error) => error.into(),
        }
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        unreadable_reply(error)
    }
}

fn unreadable_reply(cause: impl Display) -> Failure {
    let hint = "the host may be of another version; run `abide host restart`, which no work notices";
    Exit::Failed.because(format!("cannot read the host's reply: {cause}"), hint)
}

//! The work that one message asks for: count aloud, send a subagent, run a command once it is approved, and answer.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Job(pub u32);

/// No word of it comes twice, so a delta that is lost or repeated shows.
pub const COUNTING: &str = "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20";

impl Job {
    /// The job that a prompt asks for, also as a line of a briefing quotes it.
    pub fn named_by(line: &str) -> Option<Self> {
        line.trim_start_matches("> ").strip_prefix("Do job ")?.parse().ok().map(Self)
    }

    pub fn prompt(self) -> String {
        format!("Do {self}")
    }

    pub fn subagent(self) -> String {
        format!("scout-{}", self.0)
    }

    pub fn command(self) -> String {
        format!("book --job={} --once", self.0)
    }

    pub fn answer(self) -> String {
        format!("Done with {self}.")
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "job {}", self.0)
    }
}

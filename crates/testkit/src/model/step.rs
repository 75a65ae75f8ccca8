//! The steps that a test scripts a reply from.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::hold::Hold;

/// A delegated child's prompt starts with this, and goes on with its name and a full stop.
pub(super) const CHILD_NAME_PREFIX: &str = "Your name as a child is ";

/// One step of a reply.
#[derive(Clone)]
pub enum Step {
    /// The text is streamed a word at a time. Texts that follow each other, holds aside, are one block.
    Text(String),
    Think(String),
    /// The model calls the tool of this name with this input.
    Tool(&'static str, Value),
    /// The rest of the reply says that the request had this many tokens. Only Gemini's API has this step.
    ContextUsed(u64),
    /// The reply stops here until the test lets it go on.
    Hold(Hold),
    /// The reply pauses, which a benchmark uses to pace it.
    Sleep(Duration),
    /// The model sends a word that says when it was sent, for a benchmark.
    Clock,
    /// The request fails with this status and these headers. This works only as the first step.
    Fail(u16, &'static str),
    /// The request fails with this status and this body, and may be tried again at once. This too works only as the first step.
    FailWithBody(u16, Value),
    /// The connection is cut.
    Drop,
}

impl Hold {
    pub fn step(&self) -> Step {
        Step::Hold(self.clone())
    }
}

/// Reads the clock that [`Step::Clock`] reads.
pub fn clock_micros() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros() as u64
}

pub fn text(text: impl Into<String>) -> Step {
    Step::Text(text.into())
}

pub fn bash(command: &str) -> Step {
    Step::Tool("Bash", json!({"command": command}))
}

/// Starts a subagent, whose replies are those scripted for `name`.
pub fn subagent(name: &str, background: bool) -> Step {
    let input = json!({
        "description": name,
        "prompt": subagent_prompt(name),
        "subagent_type": "general-purpose",
        "run_in_background": background,
    });
    Step::Tool("Agent", input)
}

/// The stand-in knows a native subagent by this sentence in its conversation.
pub(super) fn subagent_prompt(name: &str) -> String {
    format!("You are {name}.")
}

/// Delegates to `agent`. The child's replies are those scripted for `name`.
pub fn delegate(name: &str, agent: &str) -> Step {
    let prompt = format!("{CHILD_NAME_PREFIX}{name}.");
    Step::Tool("mcp__abide__spawn_subagent", json!({"name": name, "agent": agent, "prompt": prompt}))
}

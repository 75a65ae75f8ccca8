//! What holds for every agent, written once and run on each. `docs/agents.md` has the table.

mod acp_sessions;
mod bare_adapter;
mod changing;
mod claude;
mod claude_held_messages;
mod claude_reports;
mod claude_wake_ups;
mod codex;
mod codex_protocol;
mod coverage;
mod features;
mod gemini;
mod hostile;
mod opencode;
mod opencode_rules;
mod permissions;
mod provider_errors;
mod restarts;
mod schemas;
mod subagents;
mod without_a_host;

use serde_json::Value;
use testkit::{Agent, Sandbox};

use crate::{ABIDE, outline};

/// Makes a sandbox in which only `agent` is installed, so that it is the default.
fn sandbox(agent: Agent) -> Sandbox {
    Sandbox::new(ABIDE, agent)
}

/// Starts a thread in `mode`, and returns its id.
fn start(sandbox: &Sandbox, mode: &str, prompt: &str) -> String {
    sandbox.ok(&["run", "--detach", "--mode", mode, prompt])
}

/// Tells whether the API says that the agent has this feature.
fn can(sandbox: &Sandbox, agent: Agent, feature: &str) -> bool {
    let agents = sandbox.http().get("/api/agents").body;
    let info = agents.as_array().unwrap().iter().find(|info| info["name"] == agent.name()).unwrap();
    info["features"].as_array().unwrap().contains(&feature.into())
}

/// Waits until a thread has completed, checks the journal, and returns the thread's outline.
#[track_caller]
fn ending(sandbox: &Sandbox, thread: &str) -> Vec<String> {
    let waited = sandbox.abide(&["wait", thread]);
    let shown: Value = sandbox.show(thread);
    assert_eq!(waited.code, 0, "{waited:#?}\n{:#?}", outline(&shown));
    sandbox.ok(&["check"]);
    outline(&shown)
}

/// Turns each named function into a module with one test for each agent.
macro_rules! on_each_agent {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use testkit::Agent;
            #[test] fn claude() { super::$test(Agent::Claude) }
            #[test] fn codex() { super::$test(Agent::Codex) }
            #[test] fn opencode() { super::$test(Agent::OpenCode) }
            #[test] fn gemini() { super::$test(Agent::Gemini) }
        }
    )*};
}
pub(crate) use on_each_agent;

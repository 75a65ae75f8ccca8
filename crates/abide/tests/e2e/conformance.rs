//! What holds for every agent, written once and run on each. `docs/agents.md` has the table.

mod changing;
mod features;
mod hostile;
mod permissions;
mod restarts;
mod schemas;
mod subagents;

use serde_json::Value;
use testkit::{Agent, Sandbox};

use crate::{ABIDE, outline};

/// A machine on which only `agent` is installed, so that it is the default.
fn sandbox(agent: Agent) -> Sandbox {
    Sandbox::new(ABIDE, agent)
}

fn start(sandbox: &Sandbox, mode: &str, prompt: &str) -> String {
    sandbox.ok(&["run", "--detach", "--mode", mode, prompt])
}

/// Whether the API says that the agent has this feature.
fn can(sandbox: &Sandbox, agent: Agent, feature: &str) -> bool {
    let agents = sandbox.http().get("/api/agents").body;
    let info = agents.as_array().unwrap().iter().find(|info| info["name"] == agent.name()).unwrap();
    info["features"].as_array().unwrap().contains(&feature.into())
}

/// The outline of a thread once it has completed.
#[track_caller]
fn ending(sandbox: &Sandbox, thread: &str) -> Vec<String> {
    let waited = sandbox.abide(&["wait", thread]);
    let shown: Value = sandbox.show(thread);
    assert_eq!(waited.code, 0, "{waited:#?}\n{:#?}", outline(&shown));
    sandbox.ok(&["check"]);
    outline(&shown)
}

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

//! The real binary, with the real agents, as a user runs it. One test program, so that it is linked once.

mod agent_death;
mod api;
mod bad_input;
mod claude;
mod conformance;
mod consent;
mod continuing;
mod daily;
mod delegation;
mod devices;
mod diffs;
mod drill;
mod fixtures;
mod full_disk;
mod host;
mod host_death;
mod keeper;
mod limits;
mod load;
mod pty;
mod queue;
mod scene;
mod setup;
mod stop;
mod subagents;
mod terminal;

use serde_json::Value;
use testkit::{Agent, Sandbox};

const ABIDE: &str = env!("CARGO_BIN_EXE_abide");

fn sandbox() -> Sandbox {
    Sandbox::new(ABIDE, Agent::Claude)
}

/// A sandbox whose user has allowed all commands in Claude Code's own settings.
fn trusting_sandbox() -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("../.claude/settings.json", r#"{"permissions": {"allow": ["Bash"]}}"#);
    sandbox
}

fn items(thread: &Value) -> impl Iterator<Item = &Value> {
    thread["responses"].as_array().unwrap().iter().flat_map(|response| response["items"].as_array().unwrap())
}

/// The transcript, a line for each prompt, item and response's end.
fn outline(thread: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
    let line = |item: &Value| {
        let by = if item["subagent"].is_string() { "subagent's " } else { "" };
        let entry =
            |entry: &Value| format!("{} {} x{}", text(&entry["name"]), text(&entry["state"]), entry["runs"]);
        let about = match item["kind"].as_str().unwrap() {
            "tool" => format!("{} [{}]", text(&item["title"]), text(&item["state"])),
            "request" => {
                format!("{} [{}]", text(&item["request"]["title"]), text(&item["request"]["settled"]))
            }
            "roster" => {
                item["subagents"].as_array().unwrap().iter().map(entry).collect::<Vec<_>>().join(", ")
            }
            "steer" => text(&item["message"]["text"]),
            _ if item["state"] == "interrupted" => format!("{} [interrupted]", text(&item["text"])),
            _ => text(&item["text"]),
        };
        format!("{by}{}: {about}", text(&item["kind"]))
    };
    let mut lines = Vec::new();
    for response in thread["responses"].as_array().unwrap() {
        lines.push(format!("> {}", text(&response["prompt"])));
        lines.extend(response["items"].as_array().unwrap().iter().map(line));
        lines.push(format!("= {}", text(&response["state"])));
    }
    lines
}

fn says(text: &str) -> impl Fn(&Value) -> bool {
    move |thread| items(thread).any(|item| item["text"].as_str().is_some_and(|said| said.contains(text)))
}

fn is_settled(thread: &Value) -> bool {
    thread["settled"].is_string()
}

/// What the keepers have logged and not dropped.
fn keeper_logs(sandbox: &Sandbox) -> String {
    let keeper_dirs = std::fs::read_dir(sandbox.abide_home().join("keepers")).unwrap().flatten();
    let files = keeper_dirs
        .flat_map(|keeper_dir| std::fs::read_dir(keeper_dir.path()).into_iter().flatten().flatten());
    files
        .map(|file| String::from_utf8_lossy(&std::fs::read(file.path()).unwrap_or_default()).into_owned())
        .collect()
}

/// Waits until the only keeper has noted a command whose command line is as `holds` says.
fn await_seen(sandbox: &Sandbox, holds: impl Fn(&str) -> bool) {
    let keeper_dirs = || sandbox.abide_home().join("keepers").read_dir().unwrap().flatten();
    let leaders =
        || keeper_dirs().flat_map(|keeper_dir| abide_keeper::KeeperDir::new(keeper_dir.path()).commands());
    let is_it = |leader| testkit::is_alive(leader) && holds(&abide_sys::describe(leader).command_line);
    testkit::eventually("the keeper has seen the command", || leaders().any(is_it));
}

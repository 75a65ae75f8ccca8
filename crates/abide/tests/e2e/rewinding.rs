//! Rewinding and forking, on the real agents and real repositories.

mod agents;
mod crashes;
mod files;
mod forks;
mod isolation;

use serde_json::Value;
use testkit::model::{bash, text};
use testkit::{Agent, Sandbox};

use crate::ABIDE;
use crate::daily::sh;

/// Makes a folder outside git, in which the agent can run in the mode `full`.
fn plain_folder(agent: Agent) -> Sandbox {
    let mut sandbox = Sandbox::new(ABIDE, agent);
    // Claude Code refuses that mode to root without this.
    sandbox.env.insert("IS_SANDBOX".into(), "1".into());
    sandbox.write_profile(|_| true);
    sandbox
}

/// Makes a project with one commit.
fn project(agent: Agent) -> Sandbox {
    let sandbox = plain_folder(agent);
    sandbox.write(
        "../.gitconfig",
        "[user]\nname = Dev\nemail = dev@example.test\n[init]\ndefaultBranch = main\n",
    );
    sh(
        &sandbox,
        "git init; seq 20 > a; printf 'old\\r\\n' > b; echo .env > .gitignore; git add .; git commit -m first",
    );
    sandbox
}

/// Starts a thread whose first response makes the file `first`, and which may do anything.
fn start(sandbox: &Sandbox, flags: &[&str]) -> String {
    will_run(sandbox, "echo 1 > first", "Answer one.");
    let thread = sandbox.ok(&[&["run", "--detach", "--mode", "full", "marmalade"], flags].concat());
    sandbox.ok(&["wait", &thread]);
    thread
}

fn will_run(sandbox: &Sandbox, command: &str, answer: &str) {
    sandbox.model.replies([bash(command)]).replies([text(answer)]);
}

/// Has a response to "quince" run the command.
fn second_response(sandbox: &Sandbox, thread: &str, command: &str) {
    will_run(sandbox, command, "Answer two.");
    sandbox.ok(&["send", thread, "quince"]);
}

/// Each file's name, kind, mode and content.
fn files_in(sandbox: &Sandbox, dir: &str) -> String {
    let list = "find . -name .git -prune -o \\( -type f -o -type l \\) -print | sort | while read -r file; do
        echo \"$file $(test -x \"$file\" && echo runs) $(readlink \"$file\" || cksum < \"$file\")\"; done";
    sh(sandbox, &format!("cd '{dir}'; {list}"))
}

fn dir_of(sandbox: &Sandbox, thread: &str) -> String {
    sandbox.show(thread)["dir"].as_str().unwrap().into()
}

/// The prompts of the responses that are in the conversation.
fn prompts(sandbox: &Sandbox, thread: &str) -> Vec<Value> {
    let shown = sandbox.json(&["show", thread, "--json"]);
    shown["responses"].as_array().unwrap().iter().map(|response| response["prompt"].clone()).collect()
}

/// Sends a message, and checks what the model's request has and lacks.
#[track_caller]
fn assert_model_knows(sandbox: &Sandbox, thread: &str, known: &[&str], unknown: &[&str]) -> String {
    sandbox.model.forget();
    sandbox.ok(&["send", thread, "what now"]);
    let conversation = sandbox.model.last().conversation();
    for words in known {
        assert!(conversation.contains(words), "no {words:?} in {conversation}");
    }
    for words in unknown {
        assert!(!conversation.contains(words), "{words:?} is in {conversation}");
    }
    sandbox.ok(&["check"]);
    conversation
}

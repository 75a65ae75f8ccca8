//! The commands that end an agent say what else ends with it.

use serde_json::json;
use testkit::model::{Step, text};
use testkit::{Agent, Sandbox};

use crate::pty::Terminal;
use crate::{outline, trusting_sandbox};

const SERVER: &str = "sleep 1000";

fn thread_with_a_server(sandbox: &Sandbox) -> String {
    let server = Step::Tool("Bash", json!({"command": SERVER, "run_in_background": true}));
    sandbox.model.replies([server]).replies([text("Serving.")]);
    let thread = sandbox.start("start the server");
    sandbox.ok(&["wait", &thread]);
    thread
}

fn is_server_running(sandbox: &Sandbox) -> bool {
    sandbox.processes().into_iter().any(|pid| abide_sys::describe(pid).command_line == SERVER)
}

#[test]
fn a_change_of_agent_asks_before_it_ends_a_background_command() {
    let mut sandbox = trusting_sandbox();
    sandbox.install(Agent::Codex);
    let thread = &thread_with_a_server(&sandbox);

    let mut declined = Terminal::run(&sandbox, &["continue", thread, "--agent", "codex"]);
    declined.type_at("[y/N]", "n\r");
    assert_eq!(declined.exit_code(), 1);
    assert!(declined.shows(SERVER));
    assert_eq!(sandbox.show(thread)["agent"], "claude");

    sandbox.abide(&["continue", thread, "--agent", "codex"]).fails(0, &[SERVER]);
    let shown = sandbox.until(thread, |thread| thread["responses"][1]["state"] == "completed");
    let note = "restart: Asked to restart background work after the change of agent";
    assert!(outline(&shown).contains(&note.into()), "{:#?}", outline(&shown));
}

#[test]
fn open_says_which_background_commands_will_end_and_offers_to_go_on() {
    let sandbox = trusting_sandbox();
    let thread = &thread_with_a_server(&sandbox);
    sandbox.script("claude", "#!/bin/sh\necho its own terminal\n");

    let mut declined = Terminal::run(&sandbox, &["open", thread]);
    declined.type_at("[y/N]", "\r");
    assert_eq!(declined.exit_code(), 1);
    assert!(declined.shows(SERVER));
    assert!(is_server_running(&sandbox));

    let mut accepted = Terminal::run(&sandbox, &["open", thread]);
    accepted.type_at("[y/N]", "y\r");
    accepted.type_at("its own terminal", "");
    assert_eq!(accepted.exit_code(), 0);
    assert!(!is_server_running(&sandbox));
    let shown = sandbox.show(thread);
    assert_eq!(shown["state"], "idle");
    assert_eq!(shown["agent_pid"], json!(null), "no agent is started to bring the server back");
}

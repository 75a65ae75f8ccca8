//! Claude Code holds back a message from a session whose mode is of the other kind.

use serde_json::json;
use testkit::model::{Step, bash};
use testkit::{Sandbox, kill};

use super::{ending, start};
use crate::{outline, says, trusting_sandbox};

const MESSAGE: &str = "The leak is by the chimney.";

/// Starts a thread that asks first, and has one in `full` write to it. Returns the first.
fn thread_with_held_message(sandbox: &mut Sandbox) -> String {
    // Claude Code refuses its widest mode to root without this.
    sandbox.env.insert("IS_SANDBOX".into(), "1".into());
    sandbox.model.replies([bash("printenv CLAUDE_CODE_MESSAGING_SOCKET > socket")]);
    let receiver = start(sandbox, "ask", "listen");
    ending(sandbox, &receiver);

    let address = format!("uds:{}", sandbox.read("socket").trim());
    let message = json!({"to": address, "message": MESSAGE, "summary": "A leak"});
    sandbox.model.replies([Step::Tool("SendMessage", message)]);
    ending(sandbox, &start(sandbox, "full", "tell"));
    receiver
}

/// Whether the model was sent the message in the conversation of the thread that it is for.
fn was_delivered(sandbox: &Sandbox) -> bool {
    let mut conversations = sandbox.model.requests().into_iter().map(|request| request.conversation());
    conversations.any(|said| said.contains("printenv CLAUDE") && said.contains(MESSAGE))
}

#[test]
fn it_is_a_request_that_outlives_a_turn_and_the_host_and_is_delivered_once_allowed() {
    let mut sandbox = trusting_sandbox();
    let thread = &thread_with_held_message(&mut sandbox);
    let waiting = sandbox.until(thread, |page| page["state"] == "waiting");
    let request = &waiting["requests"][0];
    assert!(request["title"].as_str().unwrap().starts_with("Deliver a message from the session "));
    assert_eq!(request["detail"], MESSAGE);

    sandbox.ok(&["send", thread, "--detach", "meanwhile"]);
    sandbox.until(thread, |page| page["responses"][1]["state"] == "completed");
    sandbox.kill_host();
    sandbox.ok(&["host", "start"]);
    assert!(!was_delivered(&sandbox));
    sandbox.answer(thread, &["allow"]);

    sandbox.until(thread, |page| page["responses"][2]["state"] == "completed");
    assert!(was_delivered(&sandbox));
    assert!(ending(&sandbox, thread).iter().any(|line| line.ends_with(MESSAGE)));
}

#[test]
fn one_that_is_denied_is_dropped() {
    let mut sandbox = trusting_sandbox();
    let thread = &thread_with_held_message(&mut sandbox);

    sandbox.answer(thread, &["deny"]);

    sandbox.until(thread, says("since it was denied"));
    sandbox.ok(&["send", thread, "go on"]);
    assert!(!was_delivered(&sandbox));
}

#[test]
fn one_that_dies_with_its_agent_is_withdrawn_and_reaches_no_model() {
    let mut sandbox = trusting_sandbox();
    let thread = &thread_with_held_message(&mut sandbox);
    sandbox.request(thread);

    kill(sandbox.agent_pid(thread));

    let shown = sandbox.until(thread, says("Ended with its agent: Deliver a message"));
    assert_eq!(shown["requests"], json!([]), "{:#?}", outline(&shown));
    sandbox.ok(&["send", thread, "go on"]);
    assert!(!sandbox.model.last().conversation().contains(MESSAGE));
}

#[test]
fn one_that_a_setting_holds_is_shown_with_the_way_to_release_it() {
    let mut sandbox = trusting_sandbox();
    let set_policy = |sandbox: &Sandbox, policy: &str| {
        let settings = json!({"permissions": {"allow": ["Bash"]}, "crossSessionInbound": policy});
        sandbox.write("../.claude/settings.json", &settings.to_string());
    };
    set_policy(&sandbox, "hold");
    let thread = &thread_with_held_message(&mut sandbox);
    let shown = sandbox.until(thread, says("set `crossSessionInbound` to `accept`"));
    assert!(says(MESSAGE)(&shown));
    assert_eq!(shown["requests"], json!([]));

    set_policy(&sandbox, "accept");

    sandbox.until(thread, |page| page["responses"][1]["state"] == "completed");
    assert!(was_delivered(&sandbox));
}

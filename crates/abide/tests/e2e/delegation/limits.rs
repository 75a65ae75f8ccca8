//! Many children, and spawns that are refused.

use serde_json::json;
use testkit::model::{Hold, delegate, text};

use super::{entries, tool};
use crate::{items, sandbox};

#[test]
fn sixteen_that_finish_together_wake_their_parent_in_a_few_turns_and_a_seventeenth_is_refused() {
    let sandbox = sandbox();
    let holds: [Hold; 16] = Default::default();
    let spawns = (0..17).map(|number| delegate(&format!("scout{number}"), "claude"));
    sandbox.model.replies(spawns).replies([text("Sent.")]);
    for (number, hold) in holds.iter().enumerate() {
        let name = format!("scout{number}");
        sandbox.model.replies_as(&name, [hold.step(), text(format!("Finding {number}."))]);
    }

    let thread = &sandbox.start("fan out");
    sandbox.until(thread, |thread| thread["responses"][0]["state"] == "completed");
    assert!(sandbox.model.last().news().contains("limit of 16 subagents at work"));

    for hold in &holds {
        hold.await_reached();
    }
    for hold in &holds {
        hold.release();
    }
    sandbox.ok(&["wait", thread]);

    let shown = sandbox.show(thread);
    let conversation = sandbox.model.last().conversation();
    for number in 0..16 {
        assert_eq!(conversation.matches(&format!("Finding {number}.")).count(), 1, "{conversation}");
    }
    assert_eq!(entries(&shown).len(), 16);
    assert!(shown["responses"].as_array().unwrap().len() <= 4);
}

#[test]
fn a_third_level_works_and_a_fourth_is_refused() {
    let sandbox = sandbox();
    sandbox.model.replies([delegate("first", "claude")]);
    for (parent, child) in [("first", "second"), ("second", "third"), ("third", "fourth")] {
        sandbox.model.replies_as(parent, [delegate(child, "claude")]);
    }

    sandbox.ok(&["run", "dig"]);

    let requests = sandbox.model.all_requests();
    let last_of_third = requests.iter().rfind(|request| request.child.as_deref() == Some("third")).unwrap();
    assert!(last_of_third.news().contains("3 levels"));
    assert_eq!(sandbox.ok(&["list"]).lines().count(), 4);
}

#[test]
fn a_wrong_call_gets_an_error_that_says_what_to_do_and_starts_nothing() {
    let sandbox = sandbox();
    sandbox.configure("[agents.loose]\nprotocol = 'acp'\ncommand = ['true']");
    let other = sandbox.start("hello");
    sandbox.ok(&["wait", &other]);
    let cases = [
        (
            delegate("a", "clade"),
            "no agent named \"clade\" is installed. To go on, use one of: claude, loose",
        ),
        (delegate("b", "codex"), "no agent named \"codex\" is installed"),
        (delegate("c", "loose"), "loose cannot be held to the mode ask"),
        (tool("spawn_subagent", json!({"name": "d", "prompt": " \n"})), "the prompt is empty"),
        (tool("spawn_subagent", json!({"name": "e"})), "missing field `prompt`"),
        (tool("stop_subagent", json!({"id": other})), "no subagent"),
        (tool("message_subagent", json!({"id": other, "prompt": "hi"})), "no subagent"),
        (tool("wait_subagents", json!({"ids": [other]})), "no subagent"),
    ];
    sandbox.model.replies(cases.iter().map(|(call, _)| call.clone()));

    let thread = sandbox.json(&["run", "--json", "go"]);

    let calls: Vec<_> = items(&thread).filter(|item| item["kind"] == "tool").collect();
    assert_eq!(calls.len(), cases.len());
    for (call, (_, error)) in calls.iter().zip(cases) {
        assert_eq!(call["state"], "failed", "{call:#}");
        assert!(call["output"].as_str().unwrap().contains(error), "{call:#}");
    }
    assert_eq!(sandbox.json(&["list", "--json"]).as_array().unwrap().len(), 2);
}

#[test]
fn an_agents_token_opens_nothing_else_and_the_users_runs_no_errand() {
    let sandbox = sandbox();
    let thread = &sandbox.start("hello");
    sandbox.ok(&["wait", thread]);
    let mut keeper_dirs = sandbox.machine_home().join("keepers").read_dir().unwrap();
    let keeper_dir = keeper_dirs.next().unwrap().unwrap().path();
    let as_user = sandbox.http();
    let token = sandbox.read(keeper_dir.join("token"));
    let tool_call = json!({"call": thread, "tool": {"name": "list_subagents", "arguments": {}}});

    let as_agent = as_user.with("Authorization", &format!("Bearer {token}"));
    assert_eq!(as_agent.get("/api/threads").status, 401);
    assert_eq!(as_user.call("POST", "/api/errands", &tool_call).status, 401);

    let other_thread = sandbox.start("other");
    let altered_token = token.replace(thread, &other_thread);
    let as_other_agent = as_user.with("Authorization", &format!("Bearer {altered_token}"));
    assert_eq!(as_other_agent.call("POST", "/api/errands", &tool_call).status, 401);
}

#[test]
fn the_tools_name_the_installed_agents_and_can_be_turned_off() {
    let sandbox = sandbox();
    sandbox.ok(&["run", "hello"]);
    assert!(sandbox.model.last().body["tools"].to_string().contains("The installed agents are: claude."));

    sandbox.configure("delegation = false");
    sandbox.ok(&["run", "hello"]);
    assert!(!sandbox.model.last().body.to_string().contains("spawn_subagent"));
}

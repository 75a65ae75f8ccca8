//! The roster, with Claude Code's own subagents.

use serde_json::json;
use testkit::model::{Hold, Step, bash, subagent, text};

use crate::{items, outline, sandbox};

/// Makes a step in which the model resumes the subagent with this id.
pub fn resume(subagent: &str) -> Step {
    Step::Tool("SendMessage", json!({"to": subagent, "summary": "go on", "message": "go on"}))
}

/// Returns the id of the first subagent in the first roster.
pub fn first_subagent(thread: &serde_json::Value) -> String {
    let roster = items(thread).find(|item| item["kind"] == "roster").unwrap();
    roster["subagents"][0]["id"].as_str().unwrap().into()
}

#[test]
fn parallel_and_nested_subagents_share_the_turns_roster_and_each_has_its_own_work() {
    let sandbox = sandbox();
    sandbox.model.replies([subagent("Left", false), subagent("Right", false)]).replies([text("Both done.")]);
    sandbox.model.replies_as("Left", [subagent("Inner", false)]).replies_as("Left", [text("from Left")]);
    sandbox.model.replies_as("Right", [text("from Right")]).replies_as("Inner", [text("from Inner")]);

    let thread = sandbox.json(&["run", "--json", "go"]);

    let rosters: Vec<_> = items(&thread).filter(|item| item["kind"] == "roster").collect();
    let entries = rosters[0]["subagents"].as_array().unwrap();
    assert_eq!(rosters.len(), 1);
    assert_eq!(entries.len(), 3);
    assert!(rosters[0]["clock_ms"].is_u64());
    for entry in entries {
        let work: Vec<_> = items(&thread)
            .filter(|item| item["subagent"] == entry["id"])
            .map(|item| item["text"].clone())
            .collect();
        assert_eq!(work, [format!("from {}", entry["name"].as_str().unwrap())]);
        assert_eq!(entry["state"], "completed");
        assert_eq!(entry["parent"].is_string(), entry["name"] == "Inner");
    }
    assert_eq!(thread["responses"][0]["answer"], "Both done.");
}

#[test]
fn a_background_subagent_asks_outside_any_turn_and_its_report_starts_one() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([subagent("Scout", true)]);
    sandbox.model.replies([text("Launched.")]);
    sandbox.model.replies([text("Scout is back.")]);
    sandbox.model.replies_as("Scout", [hold.step(), bash("touch made")]);
    sandbox.model.replies_as("Scout", [text("Found it.")]);

    let thread = &sandbox.start("go");
    let launched = sandbox.until(thread, |thread| thread["responses"][0]["state"] == "completed");
    assert_eq!(launched["state"], "working");
    sandbox.kill_host();
    hold.release();

    sandbox.abide(&["wait", thread]).fails(3, &["Run touch made"]);
    let waiting = sandbox.show(thread);
    assert_eq!(outline(&waiting)[1], "roster: Scout waiting x1");
    assert_eq!(waiting["requests"][0]["subagent"], json!(first_subagent(&waiting)));

    sandbox.answer(thread, &["allow"]);
    assert_eq!(sandbox.ok(&["wait", thread]), "Scout is back.");
    let expected = [
        "> go",
        "roster: Scout completed x1",
        "message: Launched.",
        "subagent's tool: touch made [completed]",
        "subagent's request: Run touch made [allowed]",
        "subagent's message: Found it.",
        "= completed",
        "> -",
        "message: Scout is back.",
        "= completed",
    ];
    assert_eq!(outline(&sandbox.show(thread)), expected);
}

#[test]
fn one_that_is_started_outside_any_turn_is_in_the_threads_own_roster() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([subagent("Scout", true)]);
    sandbox.model.replies_as("Scout", [hold.step(), subagent("Inner", false)]);

    let thread = &sandbox.start("go");
    sandbox.until(thread, |thread| thread["responses"][0]["state"] == "completed");
    hold.release();

    let roster = &sandbox.json(&["wait", "--json", thread])["roster"];
    assert_eq!(roster["subagents"][0]["name"], "Inner");
    assert_eq!(roster["subagents"][0]["state"], "completed");
}

#[test]
fn a_resumed_subagent_is_a_new_run_in_the_same_entry() {
    let sandbox = sandbox();
    sandbox.model.replies([subagent("Scout", false)]);
    sandbox.model.replies_as("Scout", [text("First.")]);
    sandbox.model.replies_as("Scout", [text("Second.")]);

    let first = sandbox.json(&["run", "--json", "go"]);
    sandbox.model.replies([resume(&first_subagent(&first))]);
    let thread = sandbox.json(&["send", first["id"].as_str().unwrap(), "--json", "more"]);

    let shown = outline(&sandbox.show(thread["id"].as_str().unwrap()));
    assert_eq!(
        shown[..6],
        [
            "> go",
            "roster: Scout completed x2",
            "subagent's message: First.",
            "message: ack",
            "subagent's message: Second.",
            "= completed"
        ]
    );
    assert_eq!(shown.iter().filter(|line| line.starts_with("roster")).count(), 1);
}

#[test]
fn one_subagent_or_background_command_can_be_stopped_and_a_command_does_not_hold_wait() {
    let sandbox = crate::trusting_sandbox();
    let never = Hold::default();
    let other = Hold::default();
    let gate = sandbox.gate("server");
    let server = Step::Tool("Bash", json!({"command": gate.command(), "run_in_background": true}));
    sandbox.model.replies([subagent("Scout", true), subagent("Other", true), server]);
    sandbox.model.replies_as("Scout", [never.step()]).replies_as("Other", [other.step(), text("Done.")]);
    let thread = &sandbox.start("go");
    let launched = sandbox.until(thread, |thread| thread["responses"][0]["state"] == "completed");

    sandbox.abide(&["stop", thread, "--subagent", "nobody"]).fails(1, &["no subagent"]);
    sandbox.ok(&["stop", thread, "--subagent", &first_subagent(&launched)]);
    other.release();

    let shown = sandbox.json(&["wait", "--json", thread]);
    assert_eq!(outline(&shown)[1], "roster: Scout stopped x1, Other completed x1");
    assert_eq!(shown["background"][0]["command"], gate.command());

    sandbox.ok(&["stop", thread, "--subagent", shown["background"][0]["id"].as_str().unwrap()]);
    sandbox.until(thread, |thread| thread["background"] == json!([]));
}

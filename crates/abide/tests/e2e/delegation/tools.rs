//! What a model can do with a child that it has.

use serde_json::json;
use testkit::Agent;
use testkit::model::text;

use super::{Family, REPORT, entries, tool, wait};

#[test]
fn a_message_starts_a_new_run_whose_long_result_is_read_in_parts() {
    let family = Family::waiting(Agent::Claude, Agent::Claude);
    family.scout.release();
    family.assert_reported_once();
    let sandbox = &family.sandbox;
    let thread = &family.thread;
    let child = family.child();

    sandbox.model.replies([tool("message_subagent", json!({"id": child, "prompt": "Say more."}))]);
    sandbox.model.replies([wait()]);
    sandbox.model.replies_as("scout", [text(format!("{} The end.", "é".repeat(20_000)))]);
    sandbox.ok(&["send", thread, "ask again"]);
    let news = sandbox.model.last().news();
    assert!(news.contains("run 2 and offset 16000"), "{news}");
    assert!(!news.contains("The end."), "{news}");

    sandbox.model.replies([tool("read_subagent", json!({"id": child, "run": 2, "offset": 16_000}))]);
    sandbox.ok(&["send", thread, "read on"]);
    assert!(sandbox.model.last().news().contains(&format!("> {} The end.", "é".repeat(4000))));

    let shown = sandbox.show(thread);
    assert_eq!(entries(&shown).iter().map(|entry| &entry["runs"]).collect::<Vec<_>>(), [2]);
    let requests = sandbox.model.all_requests();
    let last_of_scout = requests.iter().rfind(|request| request.from_subagent).unwrap();
    assert!(last_of_scout.conversation().contains(REPORT), "it remembers");
}

#[test]
fn a_child_that_the_model_stops_is_reported_in_the_reply_alone() {
    let family = Family::idle(Agent::Claude, Agent::Claude);
    let sandbox = &family.sandbox;
    let thread = &family.thread;
    sandbox.model.replies([tool("stop_subagent", json!({"id": family.child()}))]);

    sandbox.ok(&["send", thread, "never mind"]);

    assert_eq!(entries(&sandbox.show(thread))[0]["stopped_by"], "model");
    assert!(sandbox.model.last().news().contains("was stopped by the model"));
    assert_eq!(sandbox.model.requests().len(), 4);
}

#[test]
fn a_plan_is_made_with_a_child_that_plans_and_nothing_is_asked() {
    for agent in [Agent::Claude, Agent::Codex, Agent::OpenCode] {
        let mut family = Family::scripted(agent, agent, wait());
        family.scout.release();

        family.thread = family.sandbox.ok(&["run", "--detach", "--mode", "plan", "find the leak"]);

        family.assert_reported_once();
        assert_eq!(family.sandbox.show(&family.child())["mode"], "plan");
    }
}

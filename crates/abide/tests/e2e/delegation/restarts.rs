//! A crash at each step of a delegation, and the deaths of whole families.

use serde_json::json;
use testkit::Agent::{Claude, Codex};
use testkit::model::{Hold, bash, delegate, text};
use testkit::{eventually, kill};

use super::{Family, REPORT, entries, wait};
use crate::{items, outline};

#[derive(Clone, Copy, PartialEq)]
enum Then {
    HostReturns,
    AllDie,
}

/// The host dies at `point`. For a step of the child's or of the result's, the parent is idle by then.
fn crash(point: &str, subject: &str, then: Then) {
    let is_early = matches!(point, "errand-stored" | "keeper-started");
    let mut family =
        if is_early { Family::scripted(Claude, Claude, text("Sent.")) } else { Family::idle(Claude, Claude) };
    if is_early {
        // Held, so that the parent's own keeper has started before the point is set.
        let first = Hold::default();
        family
            .sandbox
            .model
            .forget()
            .replies([first.step(), delegate("scout", "claude")])
            .replies([text("Sent.")]);
        family.sandbox.model.replies_as("scout", [text(REPORT)]);
        family = family.start();
        first.await_reached();
        family.sandbox.crash_at(point, subject);
        first.release();
    } else {
        family.sandbox.crash_at(point, subject);
        family.scout.release();
    }
    let sandbox = &family.sandbox;
    eventually("the host has crashed", || sandbox.has_crashed_at(point));
    if then == Then::AllDie {
        sandbox.kill_everything(&[]);
        sandbox.model.replies_as("scout", [text(REPORT)]);
    }
    sandbox.ok(&["host", "start"]);
    family.assert_reported_once();
}

macro_rules! at_each_step {
    ($($step:ident: $point:literal $subject:literal),* $(,)?) => {$(
        mod $step {
            use super::{Then, crash};
            #[test] fn the_host_dies() { crash($point, $subject, Then::HostReturns) }
            #[test] fn everything_dies() { crash($point, $subject, Then::AllDie) }
        }
    )*};
}

at_each_step!(
    job_stored: "errand-stored" "Spawn",
    child_started: "keeper-started" "",
    child_finished: "line-read" "\"num_turns\"",
    result_stored: "line-committed" "\"num_turns\"",
    input_stored: "input-stored" "report-1-of-",
    input_written: "input-written" "report-1-of-",
    delivery_recorded: "line-committed" "\"started\"",
);

#[test]
fn a_result_that_was_collected_as_the_host_died_is_returned_by_the_next() {
    let family = Family::waiting(Claude, Claude);
    family.sandbox.crash_at("errand-stored", "Wait");
    family.scout.release();
    eventually("the host has crashed", || family.sandbox.has_crashed_at("errand-stored"));
    assert!(family.assert_reported_once().contains(&"tool: Wait for subagents [completed]".into()));
}

#[test]
fn a_result_whose_waiting_call_died_with_the_agent_comes_with_the_continuation() {
    let family = Family::waiting(Claude, Claude);
    let (sandbox, agent) = (&family.sandbox, family.sandbox.agent_pid(&family.thread));
    sandbox.crash_at("errand-stored", "Wait");
    family.scout.release();
    eventually("the host has crashed", || sandbox.has_crashed_at("errand-stored"));
    kill(agent);
    eventually("its MCP server has gone with it", || {
        sandbox.processes().iter().all(|&pid| {
            !abide_sys::describe(pid).command_line.contains(&family.thread)
                || abide_sys::describe(pid).command_line.contains(" keeper ")
        })
    });
    assert!(family.assert_reported_once().contains(&"tool: Wait for subagents [interrupted]".into()));
}

#[test]
fn a_result_that_a_wait_returned_is_not_sent_again_after_a_reboot() {
    let (family, later) = (Family::waiting(Codex, Claude), Hold::default());
    let sandbox = &family.sandbox;
    sandbox.model.replies([later.step()]);
    family.scout.release();
    later.await_reached();
    sandbox.ok(&["host", "stop"]);
    family.assert_reported_once();
}

#[test]
fn a_spawn_that_the_model_repeats_after_a_reboot_makes_one_child() {
    let family = Family::waiting(Claude, Claude);
    let sandbox = &family.sandbox;
    sandbox.kill_everything(&[]);
    sandbox
        .model
        .replies([delegate("scout", "claude")])
        .replies([wait()])
        .replies_as("scout", [text(REPORT)]);
    family.assert_reported_once();
    assert_eq!(sandbox.json(&["list", "--json"]).as_array().unwrap().len(), 2);
}

#[test]
fn a_childs_request_shows_on_the_parent_and_outlives_a_reboot() {
    let family = Family::scripted(Claude, Codex, text("Sent."));
    family.sandbox.model.forget().replies([delegate("scout", "codex")]).replies([text("Sent.")]);
    for reply in [bash("echo once >> made"), bash("echo once >> made"), text(REPORT)] {
        family.sandbox.model.replies_as("scout", [reply]);
    }
    let family = family.start();
    let (sandbox, thread) = (&family.sandbox, &family.thread);
    sandbox.until(thread, |thread| {
        thread["state"] == "waiting" && thread["responses"][0]["state"] == "completed"
    });
    sandbox.kill_everything(&[]);
    sandbox.abide(&["wait", thread]).fails(3, &["Run echo once >> made"]);
    let shown = sandbox.show(thread);
    assert_eq!(
        json!([shown["requests"][0]["asker"], entries(&shown)[0]["state"]]),
        json!(["scout", "waiting"])
    );
    sandbox.answer(thread, &["allow"]);
    family.assert_reported_once();
    assert_eq!(sandbox.read("made"), "once\n");
}

#[test]
fn a_grandchild_reports_to_the_child_over_a_reboot() {
    let (family, deep) = (Family::scripted(Claude, Codex, text("Sent.")), Hold::default());
    let model = family.sandbox.model.forget().replies([delegate("scout", "codex")]).replies([text("Sent.")]);
    model
        .replies_as("scout", [delegate("mole", "claude")])
        .replies_as("scout", [text("Digging.")])
        .replies_as("scout", [text(REPORT)]);
    model.replies_as("mole", [deep.step()]).replies_as("mole", [text("It is damp down here.")]);
    let family = family.start();
    let (sandbox, child) = (&family.sandbox, family.child());
    for thread in [&family.thread, &child] {
        sandbox.until(thread, |thread| thread["responses"][0]["state"] == "completed");
    }
    deep.await_reached();
    let listed = sandbox.ok(&["list"]);
    let titles: Vec<_> = listed.lines().map(|line| line.split_once("~/project").unwrap().1).collect();
    assert_eq!(titles, ["  find the leak", "  └ scout", "    └ mole"]);
    sandbox.kill_everything(&[]);
    family.assert_reported_once();
    let scouts =
        sandbox.model.all_requests().into_iter().rfind(|request| request.child.as_deref() == Some("scout"));
    assert_eq!(scouts.unwrap().conversation().matches("damp down here").count(), 1);
    assert!(!sandbox.model.last().conversation().contains("damp"));
}

#[test]
fn a_child_that_is_stopped_is_reported_once_and_stays_stopped_over_a_reboot() {
    let family = Family::idle(Claude, Claude);
    let (sandbox, thread, child) = (&family.sandbox, &family.thread, family.child());
    sandbox.ok(&["stop", thread, "--subagent", &child]);
    sandbox.kill_everything(&[]);
    for _ in 0..2 {
        sandbox.ok(&["host", "start"]);
        sandbox.ok(&["wait", thread]);
        sandbox.ok(&["host", "stop"]);
    }
    let shown = sandbox.show(thread);
    assert_eq!(json!([entries(&shown)[0]["stopped_by"], entries(&shown)[0]["runs"]]), json!(["user", 1]));
    assert_eq!(items(&shown).filter(|item| item["kind"] == "report").count(), 1, "{:#?}", outline(&shown));
    assert_eq!(sandbox.model.last().conversation().matches("was stopped by the user").count(), 1);
    assert_eq!(sandbox.model.all_requests().iter().filter(|request| request.from_subagent).count(), 1);
    sandbox.abide(&["wait", &child]).fails(1, &["stopped"]);
}

#[test]
fn a_child_keeps_its_parents_account_when_both_die_before_it_starts() {
    let (family, first) = (Family::scripted(Claude, Codex, text("Sent.")), Hold::default());
    family
        .sandbox
        .model
        .forget()
        .replies([first.step(), delegate("scout", "codex")])
        .replies_as("scout", [text(REPORT)]);
    family.sandbox.write_profile(|name| name != "STAND_IN_API_KEY");
    let family = family.start();
    let sandbox = &family.sandbox;
    first.await_reached();
    sandbox.crash_at("errand-stored", "Spawn");
    first.release();
    eventually("the host has crashed", || sandbox.has_crashed_at("errand-stored"));
    sandbox.kill_everything(&[]);
    sandbox.ok(&["host", "start"]);
    let paused = sandbox.until(&family.thread, |thread| thread["state"] == "paused");
    assert!(paused["pause"]["text"].as_str().unwrap().contains("STAND_IN_API_KEY"), "{paused:#}");
    family.assert_reported_once();
}

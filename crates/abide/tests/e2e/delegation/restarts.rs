//! A crash at each step of a delegation, and the deaths of whole families.

use testkit::Agent::{Claude, Codex};
use testkit::model::{Hold, bash, delegate, text};
use testkit::{eventually, kill};

use super::{Family, REPORT, entries, wait};
use crate::{items, outline};

#[derive(Clone, Copy, PartialEq)]
enum AfterCrash {
    HostReturns,
    AllDie,
}

/// The host dies at `point`. For a step of the child's or of the result's, the parent is idle by then.
fn crash(point: &str, subject: &str, after_crash: AfterCrash) {
    let family = if matches!(point, "errand-stored" | "keeper-started") {
        crash_during_the_spawn(point, subject)
    } else {
        crash_under_an_idle_parent(point, subject)
    };
    let sandbox = &family.sandbox;
    eventually("the host has crashed", || sandbox.has_crashed_at(point));

    if after_crash == AfterCrash::AllDie {
        sandbox.kill_everything(&[]);
        sandbox.model.replies_as("scout", [text(REPORT)]);
    }
    sandbox.ok(&["host", "start"]);

    family.assert_reported_once();
}

fn crash_during_the_spawn(point: &str, subject: &str) -> Family {
    let family = Family::scripted(Claude, Claude, text("Sent."));
    // The first reply is held, so that the parent's own keeper has started before the point is set.
    let first_reply = Hold::default();
    let model = &family.sandbox.model;
    model.forget();
    model.replies([first_reply.step(), delegate("scout", "claude")]).replies([text("Sent.")]);
    model.replies_as("scout", [text(REPORT)]);

    let family = family.start();
    first_reply.await_reached();
    family.sandbox.crash_at(point, subject);
    first_reply.release();
    family
}

fn crash_under_an_idle_parent(point: &str, subject: &str) -> Family {
    let family = Family::idle(Claude, Claude);
    family.sandbox.crash_at(point, subject);
    family.scout.release();
    family
}

/// Makes a module with two tests of each row, which gives the module's name, the crash point and the subject.
macro_rules! at_each_step {
    ($($step:ident: $point:literal $subject:literal),* $(,)?) => {$(
        mod $step {
            use super::{AfterCrash, crash};
            #[test] fn the_host_dies() { crash($point, $subject, AfterCrash::HostReturns) }
            #[test] fn everything_dies() { crash($point, $subject, AfterCrash::AllDie) }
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

    let lines = family.assert_reported_once();
    assert!(lines.contains(&"tool: Wait for subagents [completed]".into()));
}

#[test]
fn a_result_whose_waiting_call_died_with_the_agent_comes_with_the_continuation() {
    let family = Family::waiting(Claude, Claude);
    let sandbox = &family.sandbox;
    let agent = family.sandbox.agent_pid(&family.thread);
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

    let lines = family.assert_reported_once();
    assert!(lines.contains(&"tool: Wait for subagents [interrupted]".into()));
}

#[test]
fn a_result_that_a_wait_returned_is_not_sent_again_after_a_reboot() {
    let family = Family::waiting(Codex, Claude);
    let later = Hold::default();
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
    sandbox.model.replies([delegate("scout", "claude")]);
    sandbox.model.replies([wait()]);
    sandbox.model.replies_as("scout", [text(REPORT)]);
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
    let sandbox = &family.sandbox;
    let thread = &family.thread;
    sandbox.until(thread, |thread| {
        thread["state"] == "waiting" && thread["responses"][0]["state"] == "completed"
    });

    sandbox.kill_everything(&[]);
    sandbox.abide(&["wait", thread]).fails(3, &["Run echo once >> made"]);
    let shown = sandbox.show(thread);
    assert_eq!(shown["requests"][0]["asker"], "scout");
    assert_eq!(entries(&shown)[0]["state"], "waiting");

    sandbox.answer(thread, &["allow"]);
    family.assert_reported_once();
    assert_eq!(sandbox.read("made"), "once\n");
}

#[test]
fn a_grandchild_reports_to_the_child_over_a_reboot() {
    let family = Family::scripted(Claude, Codex, text("Sent."));
    let deep = Hold::default();
    let model = &family.sandbox.model;
    model.forget();
    model.replies([delegate("scout", "codex")]).replies([text("Sent.")]);
    model.replies_as("scout", [delegate("mole", "claude")]);
    model.replies_as("scout", [text("Digging.")]);
    model.replies_as("scout", [text(REPORT)]);
    model.replies_as("mole", [deep.step()]).replies_as("mole", [text("It is damp down here.")]);

    let family = family.start();
    let sandbox = &family.sandbox;
    let child = family.child();
    for thread in [&family.thread, &child] {
        sandbox.until(thread, |thread| thread["responses"][0]["state"] == "completed");
    }
    deep.await_reached();
    let listed = sandbox.ok(&["list"]);
    let mut titles = Vec::new();
    for line in listed.lines() {
        let (_, title) = line.split_once("/project").unwrap();
        titles.push(title.replace("[far] ", ""));
    }
    assert_eq!(titles, ["  find the leak", "  └ scout", "    └ mole"]);

    sandbox.kill_everything(&[]);
    family.assert_reported_once();
    let requests = sandbox.model.all_requests();
    let last_of_scout = requests.iter().rfind(|request| request.child.as_deref() == Some("scout")).unwrap();
    assert_eq!(last_of_scout.conversation().matches("damp down here").count(), 1);
    assert!(!sandbox.model.last().conversation().contains("damp"));
}

#[test]
fn a_child_that_is_stopped_is_reported_once_and_stays_stopped_over_a_reboot() {
    let family = Family::idle(Claude, Claude);
    let sandbox = &family.sandbox;
    let thread = &family.thread;
    let child = family.child();

    sandbox.ok(&["stop", thread, "--subagent", &child]);
    sandbox.kill_everything(&[]);
    for _ in 0..2 {
        sandbox.ok(&["host", "start"]);
        sandbox.ok(&["wait", thread]);
        sandbox.ok(&["host", "stop"]);
    }

    let shown = sandbox.show(thread);
    assert_eq!(entries(&shown)[0]["stopped_by"], "user");
    assert_eq!(entries(&shown)[0]["runs"], 1);
    assert_eq!(items(&shown).filter(|item| item["kind"] == "report").count(), 1, "{:#?}", outline(&shown));
    assert_eq!(sandbox.model.last().conversation().matches("was stopped by the user").count(), 1);
    assert_eq!(sandbox.model.all_requests().iter().filter(|request| request.from_subagent).count(), 1);
    sandbox.abide(&["wait", &child]).fails(1, &["stopped"]);
}

#[test]
fn a_child_keeps_its_parents_account_when_both_die_before_it_starts() {
    let family = Family::scripted(Claude, Codex, text("Sent."));
    let first = Hold::default();
    family.sandbox.model.forget();
    family.sandbox.model.replies([first.step(), delegate("scout", "codex")]);
    family.sandbox.model.replies_as("scout", [text(REPORT)]);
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

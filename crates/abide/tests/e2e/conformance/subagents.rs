//! A subagent over a restart: one entry, resumed by one party, and its report delivered once.

use abide_sys::{self as sys, Signal};
use serde_json::{Value, json};
use testkit::model::{Hold, Step, bash, subagent, text};
use testkit::{Agent, Sandbox};

use super::{ending, sandbox};
use crate::subagents::{first_subagent, resume};
use crate::{items, says};

const REPORT: &str = "The leak is by the chimney.";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Claude,
    Codex,
    /// Codex uses an older protocol for subagents with models that it does not know.
    OlderCodex,
    OpenCode,
}

/// Turns each named function into a module with one test for each kind of subagent.
macro_rules! on_each_kind {
    ($($test:ident),*) => {$(
        mod $test {
            use super::Kind;
            #[test] fn claude() { super::$test(Kind::Claude) }
            #[test] fn codex() { super::$test(Kind::Codex) }
            #[test] fn older_codex() { super::$test(Kind::OlderCodex) }
            #[test] fn opencode() { super::$test(Kind::OpenCode) }
        }
    )*};
}

on_each_kind!(
    it_asks_for_itself_and_its_report_wakes_an_idle_parent,
    it_is_resumed_over_a_restart,
    a_stop_ends_it
);

/// Starts a thread, and waits until its turn has ended with a scout at work in the background.
fn scouting(kind: Kind, scout: impl IntoIterator<Item = Step>) -> (Sandbox, String) {
    let sandbox = sandbox(match kind {
        Kind::Claude => Agent::Claude,
        Kind::Codex | Kind::OlderCodex => Agent::Codex,
        Kind::OpenCode => Agent::OpenCode,
    });
    sandbox.model.replies([subagent("scout", true)]).replies([text("Sent.")]).replies_as("scout", scout);

    let mut args = vec!["run", "--detach", "find the leak"];
    if kind == Kind::OlderCodex {
        args.extend(["--model", "older"]);
    }
    let thread = sandbox.ok(&args);
    sandbox.until(&thread, |thread| thread["responses"][0]["state"] == "completed");
    (sandbox, thread)
}

/// Checks that all of a thread's rosters together hold one entry, and returns it.
#[track_caller]
fn only_entry(thread: &Value) -> &Value {
    let rosters = items(thread).filter(|item| item["kind"] == "roster").chain([&thread["roster"]]);
    let entries: Vec<_> = rosters.filter_map(|roster| roster["subagents"].as_array()).flatten().collect();
    assert_eq!(entries.len(), 1, "{entries:#?}");
    entries[0]
}

#[track_caller]
fn assert_reported_once(sandbox: &Sandbox, thread: &str, runs: u32) {
    sandbox.until(thread, says("Found."));
    assert!(ending(sandbox, thread).ends_with(&["message: Found.".into(), "= completed".into()]));
    let shown = sandbox.show(thread);
    let conversation = sandbox.model.last().conversation();
    assert_eq!(only_entry(&shown)["state"], "completed");
    assert_eq!(only_entry(&shown)["runs"], runs);
    assert_eq!(conversation.matches(REPORT).count(), 1, "{conversation}");
}

fn it_asks_for_itself_and_its_report_wakes_an_idle_parent(kind: Kind) {
    let (sandbox, thread) = &scouting(kind, [bash("touch made")]);
    sandbox.model.replies_as("scout", [text(REPORT)]).replies([text("Found.")]);
    let waiting = sandbox.until(thread, |thread| thread["state"] == "waiting");
    assert_eq!(only_entry(&waiting)["state"], "waiting");
    sandbox.answer(thread, &["allow"]);

    assert_reported_once(sandbox, thread, 1);
    assert!(sandbox.project.join("made").exists());
}

fn it_is_resumed_over_a_restart(kind: Kind) {
    let cut_off = Hold::default();
    let resumed = Hold::default();
    let (sandbox, thread) = &scouting(kind, [cut_off.step()]);
    cut_off.await_reached();

    // Where abide cannot resume it, the model does as it is asked.
    match kind {
        Kind::Claude => {
            crate::scene::await_saved_by_subagent(sandbox, "You are scout.");
            sandbox.model.replies([resume(&first_subagent(&sandbox.show(thread)))]);
        }
        Kind::Codex => {
            let follow_up = json!({"target": "/root/scout", "message": "Go on."});
            sandbox.model.replies([Step::Tool("followup_task", follow_up)]);
        }
        Kind::OlderCodex | Kind::OpenCode => {}
    }
    sandbox.model.replies([text("Waiting.")]);
    sandbox.model.replies([text("Found.")]);
    sandbox.model.replies_as("scout", [resumed.step(), text(REPORT)]);

    sys::signal_group(sandbox.agent_pid(thread), Signal::KILL);
    sandbox.until(thread, |thread| thread["responses"][1]["state"] == "completed");
    resumed.await_reached();
    resumed.release();

    assert_reported_once(sandbox, thread, 2);
    let asks_model = sandbox.model.last().conversation().contains("resume it by its id");
    assert_eq!(asks_model, matches!(kind, Kind::Claude | Kind::Codex));
}

fn a_stop_ends_it(kind: Kind) {
    let hold = Hold::default();
    let (sandbox, thread) = &scouting(kind, [hold.step()]);
    hold.await_reached();
    let pid = sandbox.agent_pid(thread);
    sandbox.ok(&["stop", thread]);

    sandbox.abide(&["wait", thread]).fails(1, &["stopped"]);
    let shown = sandbox.show(thread);
    assert_eq!(only_entry(&shown)["stopped_by"], "user");
    assert_eq!(shown["agent_pid"], json!(pid));
}

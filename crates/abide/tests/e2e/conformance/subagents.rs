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
    /// Codex's older protocol for subagents, which it uses with models that it does not know.
    OlderCodex,
    OpenCode,
}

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

/// A thread whose turn has ended, with a scout at work in the background.
fn scouting(kind: Kind, scout: impl IntoIterator<Item = Step>) -> (Sandbox, String) {
    let sandbox = sandbox(match kind {
        Kind::Claude => Agent::Claude,
        Kind::Codex | Kind::OlderCodex => Agent::Codex,
        Kind::OpenCode => Agent::OpenCode,
    });
    sandbox.model.replies([subagent("scout", true)]).replies([text("Sent.")]).replies_as("scout", scout);
    let model: &[&str] = if kind == Kind::OlderCodex { &["--model", "older"] } else { &[] };
    let thread = sandbox.ok(&[&["run", "--detach", "find the leak"], model].concat());
    sandbox.until(&thread, |thread| thread["responses"][0]["state"] == "completed");
    (sandbox, thread)
}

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
    let (shown, conversation) = (sandbox.show(thread), sandbox.model.last().conversation());
    assert_eq!(
        (&only_entry(&shown)["state"], &only_entry(&shown)["runs"]),
        (&json!("completed"), &json!(runs))
    );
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
    let (cut_off, resumed) = (Hold::default(), Hold::default());
    let (sandbox, thread) = &scouting(kind, [cut_off.step()]);
    cut_off.await_reached();
    // Where abide cannot resume it, the model does as it is asked.
    match kind {
        Kind::Claude => {
            crate::scene::await_saved_by_subagent(sandbox, "You are scout.");
            sandbox.model.replies([resume(&first_subagent(&sandbox.show(thread)))]);
        }
        Kind::Codex => {
            _ = sandbox
                .model
                .replies([Step::Tool("followup_task", json!({"target": "/root/scout", "message": "Go on."}))])
        }
        Kind::OlderCodex | Kind::OpenCode => {}
    }
    sandbox
        .model
        .replies([text("Waiting.")])
        .replies([text("Found.")])
        .replies_as("scout", [resumed.step(), text(REPORT)]);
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
    assert_eq!((&only_entry(&shown)["stopped_by"], &shown["agent_pid"]), (&json!("user"), &json!(pid)));
}

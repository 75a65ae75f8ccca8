//! The user's stop is final.

use abide_sys::{self as sys, Signal};
use serde_json::json;
use testkit::model::{Hold, Step, bash, subagent, text};
use testkit::{eventually, is_alive};

use crate::{outline, sandbox, says, trusting_sandbox};

#[test]
fn a_stop_keeps_the_text_so_far_and_holds_the_queue_until_the_user_acts() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([text("So far "), hold.step()]);
    let thread = &sandbox.start("first");
    sandbox.until(thread, says("So far "));
    let agent = sandbox.agent_pid(thread);
    sandbox.ok(&["send", thread, "--detach", "queued"]);
    sandbox.ok(&["stop", thread]);

    sandbox.abide(&["wait", thread]).fails(1, &["stopped"]);
    sandbox.ok(&["host", "restart"]);
    let shown = sandbox.show(thread);
    assert_eq!(outline(&shown), ["> first", "message: So far  [interrupted]", "= stopped"]);
    assert_eq!(shown["state"], "idle");
    assert_eq!(shown["queue_held"], true);
    assert_eq!(sandbox.model.requests().len(), 1);

    sandbox.ok(&["send", thread, "third"]);
    assert_eq!(
        outline(&sandbox.show(thread))[3..],
        ["> queued", "message: ack", "= completed", "> third", "message: ack", "= completed"]
    );
    assert_eq!(sandbox.agent_pid(thread), agent);
}

#[test]
fn a_stop_withdraws_an_open_request() {
    let sandbox = sandbox();
    sandbox.model.replies([bash("touch made")]);
    let thread = &sandbox.start("go");
    let request = sandbox.request(thread);

    sandbox.ok(&["stop", thread]);

    sandbox.abide(&["answer", thread, "allow", "--request", &request]).fails(1, &["already withdrawn"]);
    sandbox.abide(&["wait", thread]).fails(1, &["stopped"]);
    assert_eq!(
        outline(&sandbox.show(thread))[1..],
        ["tool: touch made [interrupted]", "request: Run touch made [withdrawn]", "= stopped"]
    );
    assert!(!sandbox.project.join("made").exists());
}

#[test]
fn a_stop_ends_subagents_and_commands_and_the_turn_that_claude_starts_about_them() {
    let sandbox = trusting_sandbox();
    let never = Hold::default();
    let gate = sandbox.gate("server");
    let server = Step::Tool("Bash", json!({"command": gate.command(), "run_in_background": true}));
    sandbox.model.replies([subagent("Scout", true), server]);
    sandbox.model.replies([text("Started.")]);
    sandbox.model.replies_as("Scout", [never.step()]);
    sandbox.model.replies([never.step()]).replies([never.step()]);

    let thread = &sandbox.start("go");
    sandbox.until(thread, |thread| {
        thread["responses"][0]["state"] == "completed" && thread["background"][0].is_object()
    });
    gate.await_begun();
    sandbox.ok(&["stop", thread]);

    sandbox.abide(&["wait", thread]).fails(1, &["stopped"]);
    let shown = sandbox.show(thread);
    assert_eq!(shown["responses"].as_array().unwrap().len(), 1);
    assert_eq!(shown["responses"][0]["items"][0]["subagents"][0]["stopped_by"], "user");
    assert_eq!(shown["background"], json!([]));
    eventually("the command is gone", || {
        sandbox.processes().iter().all(|&pid| !sys::describe(pid).command_line.contains("server.fifo"))
    });
    assert_eq!(gate.log(), "began\n");
}

#[test]
fn stopping_the_turn_leaves_a_background_subagent_at_work() {
    let sandbox = sandbox();
    let turn = Hold::default();
    let scout = Hold::default();
    sandbox.model.replies([subagent("Scout", true)]).replies([turn.step()]).replies([text("Heard it.")]);
    sandbox.model.replies_as("Scout", [scout.step(), text("Found it.")]);
    let thread = &sandbox.start("go");
    turn.await_reached();
    scout.await_reached();

    sandbox.ok(&["stop", thread, "--turn"]);
    sandbox.until(thread, |thread| thread["activity"].is_null());
    scout.release();

    sandbox.until(thread, |thread| thread["state"] == "idle");
    let expected = [
        "> go",
        "roster: Scout completed x1",
        "subagent's message: Found it.",
        "= stopped",
        "> -",
        "message: Heard it.",
        "= completed",
    ];
    assert_eq!(outline(&sandbox.show(thread)), expected);
    assert_eq!(sandbox.ok(&["wait", thread]), "Heard it.");
}

#[test]
fn an_agent_that_does_not_obey_is_ended_with_its_command() {
    let sandbox = trusting_sandbox();
    let gate = sandbox.gate("slow");
    sandbox.model.replies([bash(&gate.command())]);
    let thread = &sandbox.start("go");
    gate.await_begun();

    let agent = sandbox.agent_pid(thread);
    sys::signal(agent, Signal::STOP);
    sandbox.ok(&["stop", thread]);

    sandbox.abide(&["wait", thread]).fails(1, &["stopped"]);
    assert!(!is_alive(agent));
    assert!(sandbox.processes().iter().all(|&pid| !sys::describe(pid).command_line.contains("slow.fifo")));
    assert_eq!(sandbox.show(thread)["state"], "idle");
    assert_eq!(sandbox.model.requests().len(), 1);
}

#[test]
fn a_stop_that_was_stored_before_a_crash_still_wins() {
    for kill_everything in [false, true] {
        let sandbox = sandbox();
        let hold = Hold::default();
        sandbox.model.replies([hold.step()]);
        let thread = &sandbox.start("go");
        hold.await_reached();

        sandbox.crash_at("call-stored", "");
        let http = sandbox.http().with("Idempotency-Key", "stop");
        let path = format!("/api/threads/{thread}/stop");
        assert!(http.try_call("POST", &path, &json!({})).is_none());
        if kill_everything {
            sandbox.kill_everything(&[]);
        }

        sandbox.ok(&["host", "start"]);
        sandbox.abide(&["wait", thread]).fails(1, &["stopped"]);
        assert_eq!(outline(&sandbox.show(thread)), ["> go", "= stopped"]);
        assert_eq!(sandbox.model.requests().len(), 1);
    }
}

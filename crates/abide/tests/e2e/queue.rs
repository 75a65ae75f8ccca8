//! Messages: the queue, steering and keys.

use testkit::model::{Hold, bash, text};

use crate::{outline, sandbox, says, trusting_sandbox};

#[test]
fn queued_messages_can_be_edited_and_each_gets_its_own_turn() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([hold.step(), text("1")]).replies([text("2")]).replies([text("3")]);
    let thread = &sandbox.start("first");
    let enqueue =
        |prompt| sandbox.json(&["send", thread, "--detach", "--json", prompt])["message"].to_string();
    let draft = enqueue("draft");
    let unwanted = enqueue("unwanted");
    let urgent = enqueue("urgent");

    sandbox.ok(&["queue", thread, "edit", &draft, "final"]);
    sandbox.ok(&["queue", thread, "remove", &unwanted]);
    sandbox.ok(&["queue", thread, "move", &urgent, "1"]);
    sandbox.kill_host();
    let listed = sandbox.ok(&["queue", thread]);
    assert_eq!(listed.split_whitespace().collect::<Vec<_>>(), [&urgent, "urgent", &draft, "final"]);

    hold.release();
    assert_eq!(sandbox.ok(&["wait", thread]), "3");
    let expected = [
        "> first",
        "message: 1",
        "= completed",
        "> urgent",
        "message: 2",
        "= completed",
        "> final",
        "message: 3",
        "= completed",
    ];
    assert_eq!(outline(&sandbox.show(thread)), expected);
    sandbox.abide(&["queue", thread, "edit", &draft, "late"]).fails(1, &["not in the queue"]);
}

#[test]
fn each_sender_gets_the_answer_to_its_own_message() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([hold.step(), text("1")]).replies([text("2")]).replies([text("3")]);
    let thread = &sandbox.start("first");

    let senders = ["second", "third"].map(|prompt| {
        let sender = sandbox.spawn(&["send", thread, prompt]);
        sandbox.until(thread, |thread| thread["queue"].to_string().contains(prompt));
        sender
    });
    hold.release();

    assert_eq!(senders.map(|sender| sender.finish().ok()), ["2", "3"]);
}

#[test]
fn a_steer_joins_the_running_turn() {
    let sandbox = trusting_sandbox();
    let gate = sandbox.gate("slow");
    sandbox.model.replies([bash(&gate.command())]).replies([text("Blue it is.")]);
    let thread = &sandbox.start("paint");
    gate.await_begun();

    let steering = sandbox.spawn(&["send", thread, "--steer", "make it blue"]);
    testkit::eventually("Claude Code has queued it", || {
        crate::keeper_logs(&sandbox).matches("\"queued\"").count() == 2
    });
    gate.open();

    assert_eq!(steering.finish().ok(), "Blue it is.");
    assert_eq!(
        outline(&sandbox.show(thread))[2..],
        ["steer: make it blue", "message: Blue it is.", "= completed"]
    );
    assert_eq!(sandbox.model.requests().len(), 2);
    assert_eq!(sandbox.model.last().news().matches("make it blue").count(), 1);
}

#[test]
fn a_steer_that_misses_its_turn_gets_the_next() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([text("Red."), hold.step()]).replies([text("Blue.")]);
    let thread = &sandbox.start("paint");
    sandbox.until(thread, says("Red."));

    sandbox.ok(&["send", thread, "--detach", "--steer", "make it blue"]);
    hold.release();
    sandbox.ok(&["wait", thread]);

    assert_eq!(
        outline(&sandbox.show(thread)),
        ["> paint", "message: Red.", "= completed", "> make it blue", "message: Blue.", "= completed"]
    );
}

#[test]
fn the_same_key_twice_is_one_call_and_with_other_content_an_error() {
    let sandbox = sandbox();
    sandbox.model.replies([text("1")]).replies([text("2")]);
    let thread = &sandbox.ok(&["run", "--detach", "--key", "ключ 1", "first"]);
    assert_eq!(sandbox.ok(&["send", thread, "--key", "k2", "second"]), "2");
    sandbox.ok(&["host", "stop"]);

    assert_eq!(&sandbox.ok(&["run", "--detach", "--key", "ключ 1", "first"]), thread);
    assert_eq!(sandbox.ok(&["run", "--key", "ключ 1", "first"]), "1");
    assert_eq!(sandbox.ok(&["send", &thread[..6], "--key", "k2", "second"]), "2");
    sandbox.abide(&["send", thread, "--key", "k2", "other"]).fails(1, &["already used"]);
    assert_eq!(sandbox.model.requests().len(), 2);
}

#[test]
fn a_timeout_leaves_the_work_going() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([hold.step(), text("late")]);
    sandbox.abide(&["run", "--timeout", "0.1", "go"]).fails(4, &["timed out", "abide wait"]);

    hold.release();
    let listed = sandbox.json(&["list", "--json"]);
    let thread = listed[0]["id"].as_str().unwrap();
    assert_eq!(sandbox.ok(&["wait", thread]), "late");
}

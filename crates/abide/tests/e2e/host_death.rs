//! The main job: whenever the host dies, the same agent process finishes the same turn.

use std::io::Write;
use std::time::Instant;

use abide_keeper::frame;
use abide_sys::{self as sys, Signal};
use serde_json::json;
use testkit::model::{Hold, bash, text};
use testkit::{Gate, Sandbox, eventually, is_alive};

use crate::{keeper_logs, outline, sandbox, says};

const PROMPT: &str = "fix the flaky test";

/// One turn with streamed text, an approval and a command, with a place to stop at each.
struct ScriptedTurn {
    sandbox: Sandbox,
    mid_text: Hold,
    command: Gate,
}

impl ScriptedTurn {
    fn new() -> Self {
        let sandbox = sandbox();
        let mid_text = Hold::default();
        let command = sandbox.gate("job");
        sandbox.model.replies([
            text("Looking at the "),
            mid_text.step(),
            text("flaky test now."),
            bash(&command.command()),
        ]);
        sandbox.model.replies([text("Fixed: it raced its timer.")]);

        // Each Claude Code that is started logs its process id.
        let claude = testkit::Agent::Claude.program();
        sandbox.script(
            "claude",
            &format!("#!/bin/sh\necho $$ >> agents.log\nexec '{}' \"$@\"\n", claude.display()),
        );
        Self { sandbox, mid_text, command }
    }

    /// Makes a turn that stops nowhere but at the approval.
    fn unhindered() -> Self {
        let turn = Self::new();
        turn.mid_text.release();
        turn.command.open();
        turn
    }

    /// Approves the command, and checks that all is exactly as if no host had ever died.
    #[track_caller]
    fn finish(&self, thread: &str) {
        let sandbox = &self.sandbox;
        sandbox.abide(&["wait", thread]).fails(3, &["waiting for you"]);
        sandbox.answer(thread, &["allow"]);
        self.check(thread);
    }

    #[track_caller]
    fn check(&self, thread: &str) {
        let sandbox = &self.sandbox;
        let command = self.command.command();
        assert_eq!(sandbox.ok(&["wait", thread]), "Fixed: it raced its timer.");
        let shown = sandbox.show(thread);
        let expected = [
            format!("> {PROMPT}"),
            "message: Looking at the flaky test now.".into(),
            format!("tool: {command} [completed]"),
            format!("request: Run {command} [allowed]"),
            "message: Fixed: it raced its timer.".into(),
            "= completed".into(),
        ];
        assert_eq!(outline(&shown), expected);
        assert_eq!(
            sandbox.read("agents.log"),
            format!("{}\n", shown["agent_pid"]),
            "one agent process, still there"
        );

        assert_eq!(self.command.log(), "began\nended\n");
        assert_eq!(sandbox.model.all_requests().len(), 2);
        let conversation = sandbox.model.last().conversation();
        assert_eq!(conversation.matches(PROMPT).count(), 1);
        assert!(!conversation.contains("This notice is from abide"));
        assert_eq!(sandbox.json(&["list", "--json"]).as_array().unwrap().len(), 1);
        sandbox.ok(&["check"]);
    }
}

#[test]
fn with_no_kill() {
    let turn = ScriptedTurn::unhindered();
    turn.finish(&turn.sandbox.start(PROMPT));
}

#[test]
fn killed_mid_text_at_the_approval_and_mid_command() {
    let turn = ScriptedTurn::new();
    let sandbox = &turn.sandbox;
    let thread = &turn.sandbox.start(PROMPT);
    sandbox.until(thread, says("Looking at the "));
    sandbox.kill_host();
    assert_eq!(outline(&sandbox.show(thread))[1], "message: Looking at the ");
    turn.mid_text.release();

    let request = sandbox.request(thread);
    sandbox.kill_host();
    sandbox.ok(&["answer", thread, "allow", "--request", &request]);

    turn.command.await_begun();
    sandbox.kill_host();
    turn.command.open();
    turn.check(thread);
}

/// Runs the turn with a host that dies at `point`, the first time that it gets there with `subject`.
fn crash_at(point: &str, subject: &str) {
    let turn = ScriptedTurn::unhindered();
    turn.sandbox.crash_at(point, subject);
    turn.finish(&turn.sandbox.start(PROMPT));
    assert!(turn.sandbox.has_crashed_at(point));
}

/// Makes a test of each row, which gives the test's name, the crash point and the subject.
macro_rules! crashes {
    ($($name:ident: $point:literal, $subject:literal;)*) => {
        $(#[test] fn $name() { crash_at($point, $subject) })*
    };
}

crashes! {
    thread_stored_but_no_launch_begun: "call-stored", "";
    launch_begun_but_not_stored: "launch-decided", "";
    launch_stored_but_no_keeper_started: "launch-prepared", "";
    keeper_started_but_not_recorded: "keeper-started", "";
    thread_committed_but_not_acknowledged: "call-unanswered", "";
    handshake_stored_but_not_written: "input-stored", "initialize";
    handshake_written_but_not_confirmed: "input-written", "initialize";
    handshake_reply_read_but_not_committed: "line-read", "current_permission_mode";
    message_stored_but_not_written: "input-stored", "fix the flaky test";
    message_written_but_not_confirmed: "input-written", "fix the flaky test";
    delta_read_but_not_committed: "line-read", "text_delta";
    delta_committed_but_not_released: "line-committed", "text_delta";
    request_read_but_not_committed: "line-read", "can_use_tool";
    request_committed_but_not_shown: "line-committed", "can_use_tool";
    answer_stored_but_not_sent: "input-stored", "behavior";
    answer_sent_but_not_confirmed: "input-written", "behavior";
    tool_result_read_but_not_committed: "line-read", "tool_result_meta";
    end_of_turn_read_but_not_committed: "line-read", "terminal_reason";
    end_of_turn_committed_but_not_shown: "line-committed", "terminal_reason";
}

#[test]
fn answer_committed_but_not_acknowledged() {
    let turn = ScriptedTurn::unhindered();
    let sandbox = &turn.sandbox;
    let thread = &turn.sandbox.start(PROMPT);
    sandbox.request(thread);

    sandbox.crash_at("call-stored", "");
    sandbox.answer(thread, &["allow"]);

    assert!(sandbox.has_crashed_at("call-stored"));
    turn.check(thread);
}

#[test]
fn a_follower_sees_each_word_once_through_a_kill_at_every_word() {
    let sandbox = sandbox();
    let holds: [Hold; 12] = Default::default();
    let words: Vec<_> = (0..holds.len()).map(|number| format!("word{number} ")).collect();
    sandbox.model.replies(words.iter().zip(&holds).flat_map(|(word, hold)| [text(word), hold.step()]));
    let thread = &sandbox.start(PROMPT);
    let agent = sandbox.agent_pid(thread);
    let waiting = sandbox.spawn(&["wait", thread]);
    let watching = sandbox.spawn(&["show", thread, "--follow"]);

    for (word, hold) in words.iter().zip(&holds) {
        eventually("a follower has brought the host back", || sandbox.abide(&["host", "status"]).code == 0);
        sandbox.until(thread, says(word));
        sandbox.kill_host();
        hold.release();
    }

    let all_words = words.concat();
    let answer = all_words.trim_end();
    assert_eq!(waiting.finish().ok(), answer);
    let watched = watching.finish().ok();
    assert_eq!(watched.matches(answer).count(), 1, "{watched}");
    assert_eq!(watched.matches("word").count(), 12, "{watched}");
    assert_eq!(sandbox.agent_pid(thread), agent);
    assert_eq!(sandbox.model.requests().len(), 1);
}

#[test]
fn a_turn_that_ends_with_no_host_has_its_true_duration() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([text("Half "), hold.step(), text("and half.")]);
    let before_start = Instant::now();
    let thread = &sandbox.start(PROMPT);
    let after_start = Instant::now();
    sandbox.until(thread, says("Half "));

    // The host is ended with SIGTERM, so that no keeper brings it back.
    let host = sandbox.host_pid();
    sys::signal(host, Signal::TERM);
    eventually("the host is gone", || !is_alive(host));

    let at_least = after_start.elapsed();
    hold.release();
    eventually("the turn has ended", || keeper_logs(&sandbox).contains("terminal_reason"));
    let at_most = before_start.elapsed();
    // The outage has to be long enough to show, if it were counted.
    eventually("the host has been away as long again", || before_start.elapsed() > at_most * 2);

    let shown = sandbox.show(thread);
    assert_eq!(outline(&shown), ["> fix the flaky test", "message: Half and half.", "= completed"]);
    let worked_ms = u128::from(shown["responses"][0]["worked_ms"].as_u64().unwrap());
    let possible_ms = at_least.as_millis()..=at_most.as_millis() + 1;
    assert!(possible_ms.contains(&worked_ms), "{at_least:?} {worked_ms} {at_most:?}");
}

#[test]
fn an_approval_asked_with_no_host_is_there_afterwards() {
    let turn = ScriptedTurn::new();
    let sandbox = &turn.sandbox;
    let thread = &turn.sandbox.start(PROMPT);
    turn.mid_text.await_reached();

    sandbox.kill_host();
    turn.mid_text.release();
    turn.command.open();
    eventually("it has asked", || keeper_logs(sandbox).contains("can_use_tool"));

    assert_eq!(sandbox.show(thread)["requests"][0]["kind"], "approval");
    turn.finish(thread);
}

#[test]
fn a_keeper_with_work_in_hand_brings_a_crashed_host_back() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([hold.step(), text("one")]).replies([text("two")]);
    let thread = &sandbox.start("first");
    sandbox.ok(&["send", thread, "--detach", "second"]);
    hold.await_reached();

    sandbox.kill_host();
    hold.release();

    // Only a host can send the queued message, and no command is run that would start one.
    eventually("the queued message reaches the model", || sandbox.model.requests().len() == 2);
    assert_eq!(sandbox.ok(&["wait", thread]), "two");
}

#[test]
fn an_agent_restarts_the_host_itself_and_carries_on() {
    let sandbox = crate::trusting_sandbox();
    sandbox.model.replies([bash("abide host restart")]).replies([text("Restarted.")]);
    sandbox.ok(&["host", "start"]);
    let old_host = sandbox.host_pid();

    assert_eq!(sandbox.ok(&["run", "restart it"]), "Restarted.");

    assert_ne!(sandbox.host_pid(), old_host);
    assert!(sandbox.model.last().news().contains("Kept alive"));
    let inherited = sys::describe(sandbox.host_pid()).environment.join("\n");
    for name in ["ABIDE_AGENT", "ANTHROPIC", "CLAUDE"] {
        assert!(!inherited.contains(name), "{inherited}");
    }
}

#[test]
fn the_demo_does_the_main_job_with_no_agent_and_no_account() {
    let mut sandbox = sandbox();
    sandbox.env.retain(|name, _| !name.starts_with("ANTHROPIC"));
    std::fs::remove_file(sandbox.script("claude", "")).unwrap();

    let thread = &sandbox.ok(&["run", "--agent", "demo", "--detach", PROMPT]);
    let agent = sandbox.agent_pid(thread);
    sandbox.until(thread, says("demo agent"));
    sandbox.kill_host();
    sandbox.abide(&["wait", thread]).fails(3, &["Run npm test"]);
    sandbox.answer(thread, &["allow"]);

    assert!(sandbox.ok(&["wait", thread]).contains("All 12 tests pass"));
    assert!(outline(&sandbox.show(thread)).contains(&"roster: Scout completed x1".into()));
    assert_eq!(sandbox.agent_pid(thread), agent);
    assert_eq!(std::fs::read_dir(&sandbox.project).unwrap().count(), 0);
}

#[test]
fn a_keeper_of_a_newer_protocol_is_left_alone_and_its_thread_says_why() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([text("One "), hold.step(), text("two.")]);
    let thread = &sandbox.start("count");
    sandbox.until(thread, says("One"));
    let agent = sandbox.agent_pid(thread);

    // The real keeper's socket is moved aside, and one in its place gives the greeting of a later version.
    let keeper_dir =
        sandbox.machine_home().join("keepers").read_dir().unwrap().next().unwrap().unwrap().path();
    let socket = keeper_dir.join("socket");
    std::fs::rename(&socket, keeper_dir.join("real")).unwrap();
    let listener = sys::socket::bind(&socket).unwrap();
    std::thread::spawn(move || {
        let mut greeting = Vec::new();
        frame::put_json(
            &mut greeting,
            frame::HELLO,
            0,
            &json!({"version": 99, "start": 0, "end": 0, "memo": ""}),
        );
        let mut connections = Vec::new();
        for mut connection in listener.incoming().flatten() {
            let _ = connection.write_all(&greeting);
            connections.push(connection);
        }
    });
    sandbox.kill_host();
    sandbox.ok(&["host", "start"]);

    let activity = sandbox.show(thread)["activity"].to_string();
    assert!(activity.contains("version 99") && activity.contains("upgrade abide"), "{activity}");
    std::fs::rename(keeper_dir.join("real"), &socket).unwrap();
    hold.release();
    assert_eq!(sandbox.ok(&["wait", thread]), "One two.");
    assert_eq!(sandbox.agent_pid(thread), agent);
}

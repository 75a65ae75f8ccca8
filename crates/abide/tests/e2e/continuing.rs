//! When work that was cut off goes on, and when it waits.

use abide_sys as sys;
use serde_json::json;
use testkit::model::{Hold, bash, text};
use testkit::{eventually, is_alive, kill};

use crate::scene::{Death, PROMPT, Scene};
use crate::{outline, sandbox, says};

#[test]
fn a_second_crash_in_the_middle_of_recovery_still_gives_one_continuation() {
    let points = [
        ("agent-dead", ""),
        ("death-recorded", ""),
        ("launch-prepared", ""),
        ("keeper-started", ""),
        ("input-stored", "from abide"),
        ("input-written", "from abide"),
    ];
    for (point, subject) in points {
        let scene = Scene::new(Death::Agent);
        scene.sandbox.model.replies([text("Half a "), Hold::default().step()]).replies([text("Mended.")]);
        scene.send();
        scene.sandbox.until(&scene.thread, says("Half a "));
        scene.await_saved(PROMPT);

        let host = scene.sandbox.host_pid();
        scene.sandbox.crash_at(point, subject);
        kill(scene.sandbox.agent_pid(&scene.thread));
        eventually("the host has crashed", || !is_alive(host));

        let (_, lines) = scene.end();
        let expected =
            ["message: Half a  [interrupted]", &scene.death.note(), "message: Mended.", "= completed"];
        assert_eq!(lines, expected, "{point}");
        // This call checks that the model got exactly one briefing.
        scene.briefing();
    }
}

#[test]
fn a_first_message_that_was_never_saved_starts_afresh() {
    let sandbox = sandbox();
    let gate = sandbox.gate("hook");
    let hook = json!({"type": "command", "command": format!("[ -e hook.log ] || {{ {}; }}", gate.command())});
    let settings = json!({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}});
    sandbox.write("../.claude/settings.json", &settings.to_string());

    let thread = &sandbox.start(PROMPT);
    gate.await_begun();
    kill(sandbox.agent_pid(thread));

    assert_eq!(sandbox.ok(&["wait", thread]), "ack");
    assert_eq!(sandbox.model.requests().len(), 1);
    assert_eq!(sandbox.model.last().conversation().matches(PROMPT).count(), 1);
}

#[test]
fn an_agent_that_dies_idle_costs_nothing_and_the_next_message_resumes_it() {
    let scene = Scene::new(Death::Agent);
    scene.await_saved("Serving.");
    scene.die();
    assert_eq!(scene.sandbox.show(&scene.thread)["state"], "idle");

    scene.send();
    let (_, lines) = scene.end();
    assert_eq!(lines, ["message: ack", "= completed"]);
    assert!(!scene.sandbox.model.last().conversation().contains("from abide"));
}

#[test]
fn an_agent_that_is_signalled_from_outside_was_cut_off_whatever_it_says() {
    for signal in [sys::Signal::TERM, sys::Signal::INT] {
        let scene = Scene::new(Death::Agent);
        let gate = scene.sandbox.gate("slow");
        scene.sandbox.model.replies([bash(&gate.command())]).replies([text("Mended.")]);

        scene.send();
        gate.await_begun();
        scene.await_saved(PROMPT);
        sys::signal(scene.sandbox.agent_pid(&scene.thread), signal);

        let cut_off = format!("tool: {} [interrupted]", gate.command());
        let (_, lines) = scene.end();
        assert_eq!(lines, [&cut_off, &scene.death.note(), "message: Mended.", "= completed"]);
        assert!(scene.briefing().contains("It may have run"));
    }
}

#[test]
fn an_agent_that_crashes_at_every_start_is_tried_three_times() {
    let sandbox = sandbox();
    sandbox.script("claude", "#!/bin/sh\necho started >> starts.log\necho out of cheese >&2\nexit 7\n");
    let thread = &sandbox.start(PROMPT);
    sandbox
        .abide(&["wait", thread])
        .fails(3, &["tried 3 times", "status 7", "out of cheese", "abide continue"]);
    assert_eq!(sandbox.read("starts.log"), "started\n".repeat(3));

    let claude = testkit::Agent::Claude.program();
    sandbox.script("claude", &format!("#!/bin/sh\nexec '{}' \"$@\"\n", claude.display()));
    sandbox.ok(&["continue", thread]);
    sandbox.ok(&["wait", thread]);
    assert_eq!(outline(&sandbox.show(thread)), ["> mend the roof", "message: ack", "= completed"]);
}

#[test]
fn looking_holds_a_dead_thread_and_starting_the_host_continues_it_with_a_receipt() {
    let sandbox = sandbox();
    let holds: [Hold; 2] = Default::default();
    let mut threads = Vec::new();
    for hold in &holds {
        sandbox.model.replies([hold.step()]);
        threads.push(sandbox.start(PROMPT));
        hold.await_reached();
    }
    sandbox.kill_everything(&[]);

    let states = || -> Vec<_> {
        let listed = sandbox.json(&["list", "--json"]);
        listed.as_array().unwrap().iter().map(|thread| thread["state"].clone()).collect()
    };
    assert_eq!(states(), ["paused", "paused"]);
    assert_eq!(sandbox.json(&["host", "status", "--json"])["waiting"].as_array().unwrap().len(), 2);

    sandbox.ok(&["wait", &threads[0]]);
    assert_eq!(states(), ["paused", "idle"]);

    assert!(sandbox.ok(&["host", "start"]).contains("Continued"));
    sandbox.until(&threads[1], crate::is_settled);
    let status = sandbox.json(&["host", "status", "--json"]);
    assert_eq!(status["continued"].as_array().unwrap().len(), 2);
    assert_eq!(status["waiting"], json!([]));
}

#[test]
fn with_the_configuration_set_to_ask_it_waits_for_continue() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.configure("continue_after_restart = \"ask\"");
    sandbox.model.replies([hold.step()]);
    let thread = &sandbox.start(PROMPT);
    hold.await_reached();

    sandbox.ok(&["host", "stop"]);
    sandbox.ok(&["host", "start"]);
    sandbox.abide(&["wait", thread]).fails(3, &["says to ask"]);

    sandbox.ok(&["continue", thread]);
    assert_eq!(sandbox.ok(&["wait", thread]), "ack");
}

#[test]
fn a_lost_history_is_announced_and_continuing_goes_on_from_a_recap() {
    let scene = Scene::new(Death::HostStop);
    let sandbox = &scene.sandbox;
    let thread = &scene.thread;
    sandbox.ok(&["host", "stop"]);
    for dir in [sandbox.home.join(".claude/projects"), sandbox.machine_home().join("histories")] {
        std::fs::remove_dir_all(dir).unwrap();
    }

    sandbox
        .abide(&["send", thread, PROMPT])
        .fails(3, &["no longer has this conversation's history", "recap"]);
    assert_eq!(sandbox.model.requests().len(), 2);

    sandbox.ok(&["continue", thread]);
    scene.end();
    let news = sandbox.model.last().news();
    for words in ["<recap>", "User: start the servers", "sh start.sh", "You: Serving.", PROMPT] {
        assert!(news.contains(words), "{news}");
    }
}

#[test]
fn the_demo_shows_a_subagent_and_a_request_outliving_its_agent() {
    let sandbox = sandbox();
    let thread = &sandbox.ok(&["run", "--agent", "demo", "--detach", PROMPT]);
    sandbox.until(thread, |thread| outline(thread).contains(&"roster: Scout working x1".into()));

    sandbox.ok(&["host", "stop"]);
    sandbox.abide(&["wait", thread]).fails(3, &["Run npm test"]);
    kill(sandbox.agent_pid(thread));
    sandbox.until(thread, |thread| thread["agent_pid"].is_null());
    sandbox.answer(thread, &["allow"]);

    assert!(sandbox.ok(&["wait", thread]).contains("All 12 tests pass"));
    let mut shown = outline(&sandbox.show(thread));
    shown.retain(|line| line.starts_with("roster") || line.starts_with("restart"));
    assert_eq!(
        shown,
        [
            "roster: Scout completed x2",
            "restart: Continued after server restart",
            "restart: Continued after agent restart"
        ]
    );
}

#[test]
fn a_command_that_replaced_its_shell_is_ended_too() {
    let scene = Scene::new(Death::Everything);
    scene.sandbox.model.replies([bash("echo $$ > pid; exec sh -c 'sleep 999; :' $ANTHROPIC_API_KEY")]);
    scene.sandbox.model.replies([text("Done.")]);

    scene.send();
    crate::await_seen(&scene.sandbox, |command| command.starts_with("sh -c sleep 999"));
    scene.die();

    let (_, lines) = scene.end();
    let notice = "notice: Ended what the agent had left running: sh -c sleep 999; : [masked]";
    assert!(lines.contains(&notice.into()));
    let command_pid = scene.sandbox.read("pid").trim().parse().unwrap();
    assert!(!is_alive(command_pid));
}

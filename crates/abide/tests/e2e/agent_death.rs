//! Each way for an agent to die, at each moment of its work, checked on what the user sees and on what
//! the model is sent.

use std::path::{Path, PathBuf};

use abide_keeper::sys;
use serde_json::{Value, json};
use testkit::model::{Hold, Step, bash, subagent, text};
use testkit::{Gate, Sandbox, eventually, is_alive, kill};

use crate::subagents::{first_subagent, resume};
use crate::{items, outline, sandbox, says};

const PROMPT: &str = "mend the roof";

#[derive(Clone, Copy, PartialEq)]
enum Death {
    Agent,
    Keeper,
    HostStop,
    /// Host, keeper and agent at once. The agent's shells live on, as they do after any SIGKILL.
    Everything,
}

impl Death {
    fn restart(self) -> &'static str {
        if matches!(self, Death::Agent | Death::Keeper) { "agent restart" } else { "server restart" }
    }

    fn note(self) -> String {
        format!("restart: Continued after {}", self.restart())
    }

    fn background_note(self) -> String {
        format!("restart: Asked to restart background work after {}", self.restart())
    }

    fn is_seen(self) -> bool {
        matches!(self, Death::Agent | Death::HostStop)
    }
}

/// A thread whose first turn has left servers running, on purpose, in every way that people do.
struct Scene {
    sandbox: Sandbox,
    thread: String,
    death: Death,
    servers: Vec<u32>,
}

impl Scene {
    fn new(death: Death) -> Self {
        let sandbox = sandbox();
        let settings = json!({
            "permissions": {"allow": ["Bash"], "ask": ["Bash(touch *)"]},
            "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "sh hook.sh"}]}]},
        });
        sandbox.write("../.claude/settings.json", &settings.to_string());
        sandbox.write("hook.sh", "");
        sandbox.write("serve.sh", "echo $$ >> servers; exec sleep 1000");
        let mut starts =
            vec!["nohup sh serve.sh >/dev/null 2>&1 &", "setsid -f sh serve.sh >/dev/null 2>&1;"];
        starts.extend(
            Path::new("/usr/bin/tmux")
                .exists()
                .then_some("SHELL=/bin/sh tmux -S tmux.socket new -d 'sh serve.sh';"),
        );
        sandbox.write("start.sh", &starts.join("\n"));
        sandbox.model.replies([bash("sh start.sh")]).replies([text("Serving.")]);
        let thread = sandbox.start("start the servers");
        sandbox.ok(&["wait", &thread]);
        eventually("the servers run", || sandbox.read("servers").lines().count() == starts.len());
        let servers = sandbox.read("servers").lines().map(|pid| pid.parse().unwrap()).collect();
        Self { sandbox, thread, death, servers }
    }

    fn send(&self) {
        self.sandbox.ok(&["send", &self.thread, "--detach", PROMPT]);
    }

    /// Waits until Claude Code has saved `text`, which it does a moment after printing it.
    fn await_saved(&self, text: &str) {
        let is_row = |line: &str| line.contains(text) && line.contains("\"parentUuid\"");
        eventually("it is saved", || {
            transcripts(&self.sandbox).iter().any(|path| self.sandbox.read(path).lines().any(is_row))
        });
    }

    fn die(&self) {
        let (sandbox, thread) = (&self.sandbox, &self.thread);
        let (host, keeper, agent) =
            (sandbox.host_pid(), sandbox.keeper_pid(thread), sandbox.agent_pid(thread));
        match self.death {
            Death::Agent => kill(agent),
            Death::Keeper => kill(keeper),
            Death::HostStop => drop(sandbox.ok(&["host", "stop"])),
            Death::Everything => [host, keeper].into_iter().for_each(kill),
        }
        eventually("the agent is gone", || !is_alive(agent));
        sandbox.ok(&["host", "start"]);
        sandbox.until(thread, |thread| thread["agent_pid"] != agent);
    }

    /// The thread once it has settled, and its outline from the second message on.
    #[track_caller]
    fn end(&self) -> (Value, Vec<String>) {
        self.sandbox.ok(&["wait", &self.thread]);
        self.sandbox.ok(&["check"]);
        assert!(
            self.servers.iter().all(|&pid| is_alive(pid)),
            "what a finished command left behind is the user's"
        );
        let conversation = self.sandbox.model.last().conversation();
        let unlabelled = conversation.lines().filter(|line| line.contains(PROMPT) && !line.starts_with("> "));
        assert_eq!(unlabelled.count(), 1, "{conversation}");
        assert!(conversation.contains("start the servers"), "the model remembers");
        let shown = self.sandbox.show(&self.thread);
        let lines = outline(&shown).split_off(4);
        assert_eq!(lines[0], format!("> {PROMPT}"));
        (shown, lines[1..].to_vec())
    }

    /// The one briefing that the model got.
    #[track_caller]
    fn briefing(&self) -> String {
        let requests = self.sandbox.model.requests();
        let mut briefings: Vec<_> = requests
            .iter()
            .map(|request| request.news())
            .filter(|news| news.contains("from abide"))
            .collect();
        assert_eq!(briefings.len(), 1, "{briefings:#?}");
        assert!(briefings[0].contains("NOT USER INPUT") && briefings[0].contains("no refusal"));
        briefings.remove(0)
    }

    /// The notice that names a command which outlived its agent. An agent that is ended gently leaves none.
    fn ended(&self, gate: &Gate) -> Vec<String> {
        let is_running = |&pid: &u32| sys::describe(pid).command_line.contains(".fifo");
        assert!(!self.sandbox.processes().iter().any(is_running), "the command has been ended");
        assert_eq!(gate.log(), "began\n");
        let notice = format!("notice: Ended what the agent had left running: {}", gate.command());
        Vec::from_iter((self.death != Death::HostStop).then_some(notice))
    }
}

fn transcripts(sandbox: &Sandbox) -> Vec<PathBuf> {
    let projects = std::fs::read_dir(sandbox.home.join(".claude/projects")).into_iter().flatten().flatten();
    projects
        .flat_map(|project| std::fs::read_dir(project.path()).unwrap().flatten().map(|file| file.path()))
        .collect()
}

fn lines<const N: usize>(lines: [&str; N]) -> Vec<String> {
    lines.map(String::from).into()
}

fn before_the_prompt_is_saved(scene: Scene) {
    let gate = scene.sandbox.gate("hook");
    scene.sandbox.write("hook.sh", &format!(": > hook.sh; {}", gate.command()));
    scene.sandbox.model.replies([text("Mended.")]);
    scene.send();
    gate.await_begun();
    scene.die();

    assert_eq!(scene.end().1, [&scene.death.note(), "message: Mended.", "= completed"]);
    assert_eq!(scene.sandbox.model.requests().len(), 3);
}

fn mid_text(scene: Scene) {
    scene.sandbox.model.replies([text("Half a "), Hold::default().step()]).replies([text("Mended.")]);
    scene.send();
    scene.sandbox.until(&scene.thread, says("Half a "));
    scene.await_saved(PROMPT);
    scene.die();

    let (thread, outline) = scene.end();
    assert_eq!(
        outline,
        ["message: Half a  [interrupted]", &scene.death.note(), "message: Mended.", "= completed"]
    );
    assert_eq!(thread["responses"][1]["answer"], "Mended.");
    assert!(
        scene.briefing().contains(&format!("You were working on this message from the user:\n> {PROMPT}"))
    );
    let detail = &thread["responses"][1]["items"][1]["detail"];
    assert_eq!(
        detail.as_str().is_some_and(|detail| detail.contains("signal 9")),
        scene.death == Death::Agent,
        "{detail}"
    );
}

fn mid_command(scene: Scene) {
    let gate = scene.sandbox.gate("slow");
    scene.sandbox.model.replies([bash(&gate.command())]).replies([text("Mended.")]);
    scene.send();
    gate.await_begun();
    scene.sandbox.until(&scene.thread, |thread| thread["responses"][1]["items"][0]["state"] == "running");
    scene.await_saved(PROMPT);
    scene.die();

    let (outline, cut_off) = (scene.end().1, format!("tool: {} [interrupted]", gate.command()));
    assert_eq!(
        outline,
        [vec![cut_off], scene.ended(&gate), lines([&scene.death.note(), "message: Mended.", "= completed"])]
            .concat()
    );
    assert!(scene.briefing().contains(&format!(
        "It may have run, in part or in full, so check before you repeat it:\n> {}",
        gate.command()
    )));
}

fn at_an_approval(scene: Scene) {
    let (sandbox, thread) = (&scene.sandbox, &scene.thread);
    sandbox.model.replies([bash("touch made")]);
    let again = Step::Tool("Bash", json!({"command": "touch made", "description": "in other words"}));
    sandbox.model.replies([again]).replies([bash("touch made")]).replies([text("Mended.")]);
    scene.send();
    let request = sandbox.request(thread);
    scene.await_saved(PROMPT);
    scene.die();

    sandbox.abide(&["wait", thread]).fails(3, &[&request]);
    assert!(sandbox.show(thread)["agent_pid"].is_null() && !sandbox.project.join("made").exists());
    sandbox.ok(&["answer", thread, "allow", "--request", &request]);
    // The approval is good for one call, and the next is asked anew.
    sandbox.answer(thread, &["deny"]);
    let expected = [
        "tool: touch made [interrupted]",
        "request: Run touch made [allowed]",
        &scene.death.note(),
        "tool: touch made [completed]",
        "request: Run touch made [allowed]",
        "tool: touch made [denied]",
        "request: Run touch made [denied]",
        "message: Mended.",
        "= completed",
    ];
    assert_eq!(scene.end().1, expected);
    assert!(
        ["still awaiting approval. It did not run:\n> touch made", "has since approved"]
            .iter()
            .all(|words| scene.briefing().contains(words))
    );
}

/// Has the model resume the cut-off Scout when it is asked to, and returns its id.
fn cut_off_scout(scene: &Scene, working: &Hold) -> String {
    working.await_reached();
    let id = first_subagent(&scene.sandbox.until(&scene.thread, says("Scouting.")));
    scene.await_saved(PROMPT);
    let (back, resumed) = (Hold::default(), Hold::default());
    scene
        .sandbox
        .model
        .replies([back.step(), resume(&id)])
        .replies([text("Resumed.")])
        .replies([text("Mended.")]);
    scene.sandbox.model.replies_as("Scout", [resumed.step(), text("Found it.")]);
    scene.die();

    back.await_reached();
    let roster =
        items(&scene.sandbox.show(&scene.thread)).find(|item| item["kind"] == "roster").unwrap().clone();
    let entry = &roster["subagents"][0];
    assert!(
        entry["stopped_by"] == "cut_off" || entry["state"] == "unverifiable" && !scene.death.is_seen(),
        "{entry}"
    );
    assert_eq!(
        roster["clock_ms"].is_u64(),
        scene.death.is_seen(),
        "there is a stop time only if an exit was seen"
    );
    back.release();
    scene.sandbox.until(&scene.thread, |thread| {
        thread["responses"].as_array().unwrap().last().unwrap()["answer"] == "Resumed."
    });
    resumed.release();
    id
}

fn scout_at_work(scene: &Scene) -> Hold {
    let working = Hold::default();
    scene
        .sandbox
        .model
        .replies_as("Scout", [text("Scouting."), bash("true")])
        .replies_as("Scout", [working.step()]);
    working
}

fn foreground_subagent(scene: Scene) {
    scene.sandbox.model.replies([subagent("Scout", false)]);
    let working = scout_at_work(&scene);
    scene.send();
    eventually("its own history is saved", || saved_by_subagent(&scene, "tool_result"));
    let id = cut_off_scout(&scene, &working);

    let (thread, outline) = scene.end();
    let expected = [
        "roster: Scout completed x2",
        "subagent's message: Scouting.",
        "subagent's tool: true [completed]",
        &scene.death.note(),
        "tool: Message a subagent: go on [completed]",
        "message: Resumed.",
        "subagent's message: Found it.",
        "= completed",
        "> -",
        "message: Mended.",
        "= completed",
    ];
    assert_eq!(outline, expected);
    assert!(scene.briefing().contains(&format!("resume it by its id, {id}")));
    let roster = &thread["responses"][1]["items"][0];
    assert_eq!(
        roster["clock_ms"], roster["subagents"][0]["history"][1]["worked_ms"],
        "the clock counts no gap"
    );
}

fn saved_by_subagent(scene: &Scene, text: &str) -> bool {
    let files = transcripts(&scene.sandbox)
        .into_iter()
        .flat_map(|session| std::fs::read_dir(session.join("subagents")).into_iter().flatten());
    files.flatten().any(|file| scene.sandbox.read(file.path()).contains(text))
}

fn background_subagent(scene: Scene) {
    scene.sandbox.model.replies([subagent("Scout", true)]).replies([text("Launched.")]);
    let working = scout_at_work(&scene);
    scene.send();
    scene.sandbox.until(&scene.thread, |thread| thread["responses"][1]["state"] == "completed");
    scene.await_saved("Launched.");
    eventually("its own history is saved", || saved_by_subagent(&scene, "tool_result"));
    let id = cut_off_scout(&scene, &working);

    let (thread, mut outline) = scene.end();
    // Parent and subagent worked side by side.
    outline.retain(|line| !line.starts_with("subagent's"));
    let expected = [
        "roster: Scout completed x2",
        "message: Launched.",
        "= completed",
        "> -",
        &scene.death.background_note(),
        "tool: Message a subagent: go on [completed]",
        "message: Resumed.",
        "= completed",
        "> -",
        "message: Mended.",
        "= completed",
    ];
    assert_eq!(outline, expected);
    assert_eq!(
        thread["responses"][1]["items"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|item| item["subagent"] == id)
            .count(),
        3
    );
    assert!(scene.briefing().contains(&format!("resume it by its id, {id}")));
}

fn background_shell(scene: Scene) {
    let gate = scene.sandbox.gate("watch");
    let watcher = Step::Tool("Bash", json!({"command": gate.command(), "run_in_background": true}));
    scene.sandbox.model.replies([watcher]).replies([text("Watching.")]).replies([text("No longer needed.")]);
    scene.send();
    gate.await_begun();
    assert_eq!(scene.sandbox.ok(&["wait", &scene.thread]), "Watching.");
    scene.await_saved("Watching.");
    scene.die();

    let (thread, outline) = scene.end();
    let before = lines([&format!("tool: {} [completed]", gate.command()), "message: Watching."]);
    let after = lines([
        "= completed",
        "> -",
        &scene.death.background_note(),
        "message: No longer needed.",
        "= completed",
    ]);
    assert_eq!(outline, [before, scene.ended(&gate), after].concat());
    assert_eq!((&thread["responses"][1]["answer"], &thread["background"]), (&json!("Watching."), &json!([])));
    assert!(
        scene.briefing().contains(&format!("Start it again if it is still needed:\n> {}", gate.command()))
    );
}

fn finished_subagent_not_yet_reported(scene: Scene) {
    let (busy, scout) = (Hold::default(), Hold::default());
    scene.sandbox.model.replies([subagent("Scout", true)]).replies([busy.step()]).replies([text("Mended.")]);
    scene.sandbox.model.replies_as("Scout", [scout.step(), text("The leak is by the chimney.")]);
    scene.send();
    busy.await_reached();
    scout.release();
    scene.sandbox.until(&scene.thread, |thread| {
        thread["responses"][1]["items"][0]["subagents"][0]["state"] == "completed"
    });
    scene.await_saved("async_launched");
    scene.die();

    let expected = [
        "roster: Scout completed x1",
        "subagent's message: The leak is by the chimney.",
        &scene.death.note(),
        "message: Mended.",
        "= completed",
    ];
    assert_eq!(scene.end().1, expected);
    assert!(!scene.briefing().contains("resume it by its id"));
    assert_eq!(scene.sandbox.model.last().conversation().matches("The leak is by the chimney.").count(), 1);
}

macro_rules! at_each_death {
    ($($moment:ident),*) => {$(
        mod $moment {
            use super::{Death, Scene};
            #[test] fn agent_killed() { super::$moment(Scene::new(Death::Agent)) }
            #[test] fn keeper_killed() { super::$moment(Scene::new(Death::Keeper)) }
            #[test] fn host_stopped() { super::$moment(Scene::new(Death::HostStop)) }
            #[test] fn everything_killed() { super::$moment(Scene::new(Death::Everything)) }
        }
    )*};
}

at_each_death!(
    before_the_prompt_is_saved,
    mid_text,
    mid_command,
    at_an_approval,
    foreground_subagent,
    background_subagent,
    background_shell,
    finished_subagent_not_yet_reported
);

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

        assert_eq!(
            scene.end().1,
            ["message: Half a  [interrupted]", &scene.death.note(), "message: Mended.", "= completed"],
            "{point}"
        );
        scene.briefing();
    }
}

#[test]
fn a_first_message_that_was_never_saved_starts_afresh() {
    let sandbox = sandbox();
    let gate = sandbox.gate("hook");
    let hook = json!({"type": "command", "command": format!("[ -e hook.log ] || {{ {}; }}", gate.command())});
    sandbox.write(
        "../.claude/settings.json",
        &json!({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}).to_string(),
    );
    let thread = &sandbox.start(PROMPT);
    gate.await_begun();
    kill(sandbox.agent_pid(thread));

    assert_eq!(sandbox.ok(&["wait", thread]), "ack");
    assert_eq!(
        (sandbox.model.requests().len(), sandbox.model.last().conversation().matches(PROMPT).count()),
        (1, 1)
    );
}

#[test]
fn an_agent_that_dies_idle_costs_nothing_and_the_next_message_resumes_it() {
    let scene = Scene::new(Death::Agent);
    scene.await_saved("Serving.");
    scene.die();
    assert_eq!(scene.sandbox.show(&scene.thread)["state"], "idle");
    scene.send();
    assert_eq!(scene.end().1, ["message: ack", "= completed"]);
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
        assert_eq!(scene.end().1, [&cut_off, &scene.death.note(), "message: Mended.", "= completed"]);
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

    sandbox.script("claude", &format!("#!/bin/sh\nexec '{}' \"$@\"\n", testkit::agents::claude().display()));
    sandbox.ok(&["continue", thread]);
    sandbox.ok(&["wait", thread]);
    assert_eq!(outline(&sandbox.show(thread)), ["> mend the roof", "message: ack", "= completed"]);
}

#[test]
fn looking_holds_a_dead_thread_and_starting_the_host_continues_it_with_a_receipt() {
    let sandbox = sandbox();
    let holds = [(); 2].map(|()| Hold::default());
    let threads = holds.each_ref().map(|hold| {
        sandbox.model.replies([hold.step()]);
        let thread = sandbox.start(PROMPT);
        hold.await_reached();
        thread
    });
    sandbox.kill_everything(&[]);
    let states = || {
        sandbox
            .json(&["list", "--json"])
            .as_array()
            .unwrap()
            .iter()
            .map(|thread| thread["state"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(states(), ["paused", "paused"]);
    assert_eq!(sandbox.json(&["host", "status", "--json"])["waiting"].as_array().unwrap().len(), 2);

    sandbox.ok(&["wait", &threads[0]]);
    assert_eq!(states(), ["paused", "idle"]);
    assert!(sandbox.ok(&["host", "start"]).contains("Continued"));
    sandbox.until(&threads[1], crate::is_settled);
    let status = sandbox.json(&["host", "status", "--json"]);
    assert_eq!((status["continued"].as_array().unwrap().len(), &status["waiting"]), (2, &json!([])));
}

#[test]
fn with_the_configuration_set_to_ask_it_waits_for_continue() {
    let (sandbox, hold) = (sandbox(), Hold::default());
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
    let (sandbox, thread) = (&scene.sandbox, &scene.thread);
    sandbox.ok(&["host", "stop"]);
    std::fs::remove_dir_all(sandbox.home.join(".claude/projects")).unwrap();
    sandbox
        .abide(&["send", thread, PROMPT])
        .fails(3, &["no longer has this conversation's history", "recap"]);
    assert_eq!(sandbox.model.requests().len(), 2);

    sandbox.ok(&["continue", thread]);
    scene.end();
    let news = sandbox.model.last().news();
    assert!(
        ["<recap>", "User: start the servers", "sh start.sh", "You: Serving.", PROMPT]
            .iter()
            .all(|words| news.contains(words)),
        "{news}"
    );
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

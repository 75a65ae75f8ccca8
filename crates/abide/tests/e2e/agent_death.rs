//! Each way for an agent to die, at each moment of its work, checked on what the user sees and on what
//! the model is sent.

use serde_json::json;
use testkit::model::{Hold, Step, bash, subagent, text};

use crate::scene::{Death, PROMPT, Scene, lines};
use crate::subagents::{first_subagent, resume};
use crate::{items, says};

fn before_the_prompt_is_saved(scene: Scene) {
    let gate = scene.sandbox.gate("hook");
    scene.sandbox.write("hook.sh", &format!(": > hook.sh; {}", gate.command()));
    scene.sandbox.model.replies([text("Mended.")]);

    scene.send();
    gate.await_begun();
    crate::await_seen(&scene.sandbox, |command| command == "/bin/sh -c sh hook.sh");
    scene.die();

    let note = scene.death.note();
    let mut expected = Vec::new();
    if scene.death != Death::HostStop {
        expected.push("notice: Ended what the agent had left running: /bin/sh -c sh hook.sh");
    }
    expected.extend([note.as_str(), "message: Mended.", "= completed"]);
    let (_, outline) = scene.end();
    assert_eq!(outline, expected);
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
    let reminder = format!("You were working on this message from the user:\n> {PROMPT}");
    assert!(scene.briefing().contains(&reminder));
    let detail = &thread["responses"][1]["items"][1]["detail"];
    let names_signal = detail.as_str().is_some_and(|detail| detail.contains("signal 9"));
    assert_eq!(names_signal, scene.death == Death::Agent, "{detail}");
}

fn mid_command(scene: Scene) {
    let gate = scene.sandbox.gate("slow");
    scene.sandbox.model.replies([bash(&gate.command())]).replies([text("Mended.")]);

    scene.send();
    gate.await_begun();
    scene.sandbox.until(&scene.thread, |thread| thread["responses"][1]["items"][0]["state"] == "running");
    scene.await_saved(PROMPT);
    scene.die();

    let (_, outline) = scene.end();
    let mut expected = vec![format!("tool: {} [interrupted]", gate.command())];
    expected.extend(scene.ended(&gate));
    expected.extend(lines([&scene.death.note(), "message: Mended.", "= completed"]));
    assert_eq!(outline, expected);
    let warning =
        format!("It may have run, in part or in full, so check before you repeat it:\n> {}", gate.command());
    assert!(scene.briefing().contains(&warning));
}

fn at_an_approval(scene: Scene) {
    let sandbox = &scene.sandbox;
    let thread = &scene.thread;
    sandbox.model.replies([bash("touch made")]);
    let again = Step::Tool("Bash", json!({"command": "touch made", "description": "in other words"}));
    sandbox.model.replies([again]).replies([bash("touch made")]).replies([text("Mended.")]);

    scene.send();
    let request = sandbox.request(thread);
    scene.await_saved(PROMPT);
    scene.die();

    sandbox.abide(&["wait", thread]).fails(3, &[&request]);
    assert!(sandbox.show(thread)["agent_pid"].is_null());
    assert!(!sandbox.project.join("made").exists());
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
    let (_, outline) = scene.end();
    assert_eq!(outline, expected);
    assert!(scene.briefing().contains("still awaiting approval. It did not run:\n> touch made"));
    assert!(scene.briefing().contains("has since approved"));
}

/// Cuts Scout off with the scene's death, and has the model resume it when it is asked to. Returns Scout's
/// id.
fn cut_off_and_resume_scout(scene: &Scene, working: &Hold) -> String {
    let sandbox = &scene.sandbox;
    working.await_reached();
    let id = first_subagent(&sandbox.until(&scene.thread, says("Scouting.")));
    scene.await_saved(PROMPT);

    let parent_continued = Hold::default();
    let scout_resumed = Hold::default();
    sandbox.model.replies([parent_continued.step(), resume(&id)]);
    sandbox.model.replies([text("Resumed.")]).replies([text("Mended.")]);
    sandbox.model.replies_as("Scout", [scout_resumed.step(), text("Found it.")]);
    scene.die();

    parent_continued.await_reached();
    let shown = sandbox.show(&scene.thread);
    let roster = items(&shown).find(|item| item["kind"] == "roster").unwrap();
    let entry = &roster["subagents"][0];
    let is_cut_off = entry["stopped_by"] == "cut_off";
    let is_rightly_unverifiable = entry["state"] == "unverifiable" && !scene.death.is_seen();
    assert!(is_cut_off || is_rightly_unverifiable, "{entry}");
    let has_stop_time = roster["clock_ms"].is_u64();
    assert_eq!(has_stop_time, scene.death.is_seen(), "there is a stop time only if an exit was seen");

    parent_continued.release();
    sandbox.until(&scene.thread, |thread| {
        let last_response = thread["responses"].as_array().unwrap().last().unwrap();
        last_response["answer"] == "Resumed."
    });
    scout_resumed.release();
    id
}

/// Scripts Scout to run one command and then to wait at the hold that this returns.
fn scout_at_work(scene: &Scene) -> Hold {
    let working = Hold::default();
    scene.sandbox.model.replies_as("Scout", [text("Scouting."), bash("true")]);
    scene.sandbox.model.replies_as("Scout", [working.step()]);
    working
}

fn foreground_subagent(scene: Scene) {
    scene.sandbox.model.replies([subagent("Scout", false)]);
    let working = scout_at_work(&scene);

    scene.send();
    crate::scene::await_saved_by_subagent(&scene.sandbox, "tool_result");
    let id = cut_off_and_resume_scout(&scene, &working);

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

fn background_subagent(scene: Scene) {
    scene.sandbox.model.replies([subagent("Scout", true)]).replies([text("Launched.")]);
    let working = scout_at_work(&scene);

    scene.send();
    scene.sandbox.until(&scene.thread, |thread| thread["responses"][1]["state"] == "completed");
    scene.await_saved("Launched.");
    crate::scene::await_saved_by_subagent(&scene.sandbox, "tool_result");
    let id = cut_off_and_resume_scout(&scene, &working);

    let (thread, mut outline) = scene.end();
    // The parent and the subagent worked side by side, so their lines have no fixed order.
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
    let launch_items = thread["responses"][1]["items"].as_array().unwrap();
    assert_eq!(launch_items.iter().filter(|item| item["subagent"] == id).count(), 3);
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
    assert_eq!(thread["responses"][1]["answer"], "Watching.");
    assert_eq!(thread["background"], json!([]));
    let advice = format!("Start it again if it is still needed:\n> {}", gate.command());
    assert!(scene.briefing().contains(&advice));
}

fn finished_subagent_not_yet_reported(scene: Scene) {
    let busy = Hold::default();
    let scout = Hold::default();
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
    let (_, outline) = scene.end();
    assert_eq!(outline, expected);
    assert!(!scene.briefing().contains("resume it by its id"));
    assert_eq!(scene.sandbox.model.last().conversation().matches("The leak is by the chimney.").count(), 1);
}

/// Turns each named function into a module with one test for each way to die.
macro_rules! at_each_death {
    ($($moment:ident),*) => {$(
        mod $moment {
            use crate::scene::{Death, Scene};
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

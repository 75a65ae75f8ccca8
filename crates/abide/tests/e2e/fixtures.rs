//! The homes in `fixtures/`, each as a release left it in a power cut. Every later version has to open them whole.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use testkit::model::{Hold, Step, bash, delegate, subagent, text};
use testkit::{Agent, Running, Sandbox, eventually};

use crate::{keeper_logs, outline, sandbox, says};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");
const AGENTS: [Agent; 4] = [Agent::Claude, Agent::Codex, Agent::OpenCode, Agent::Gemini];
const UNREAD: &str = "Only the keeper has this.";

/// Returns each thread's transcript.
fn open(fixture: &Path) -> (Sandbox, Value) {
    let sandbox = sandbox();
    Running::start(sandbox.program("cp", &["-R"]).arg(fixture).arg(sandbox.abide_home())).finish().ok();
    let threads = sandbox.json(&["list", "--json"]).as_array().unwrap().clone();
    let ids = threads.iter().map(|thread| thread["id"].as_str().unwrap());
    let transcripts = ids.map(|id| (id.to_owned(), sandbox.show(id)["responses"].clone())).collect();
    (sandbox, transcripts)
}

/// A later version may add fields.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match then {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, then)| assert_holds(&now[name], then, &format!("{place}/{name}")))
        }
        Value::Array(values) if now.as_array().is_some_and(|now| now.len() == values.len()) => (0..values
            .len())
            .for_each(|index| assert_holds(&now[index], &then[index], &format!("{place}/{index}"))),
        _ => assert_eq!(now, then, "at {place}"),
    }
}

#[test]
fn each_opens_whole_with_what_only_its_keepers_had_logged() {
    let releases: Vec<_> = fs::read_dir(FIXTURES)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert!(!releases.is_empty());
    for fixture in releases {
        let (sandbox, transcripts) = open(&fixture);
        let expected = serde_json::from_str(&sandbox.read(fixture.join("transcripts.json"))).unwrap();
        assert_holds(&transcripts, &expected, &fixture.display().to_string());
        assert_eq!(sandbox.json(&["search", "--json", UNREAD]).as_array().unwrap().len(), AGENTS.len());
        assert_eq!(
            sandbox.json(&["search", "--json", "xylophone"]).as_array().unwrap().len(),
            3 * AGENTS.len()
        );
        sandbox.ok(&["check"]);
    }
}

#[test]
#[ignore = "records the fixture of this version, before its release"]
fn record() {
    let mut sandbox = sandbox();
    AGENTS[1..].iter().for_each(|&agent| sandbox.install(agent));
    // A copy, so that no path of this checkout is recorded.
    let program = sandbox.script("abide", "");
    Running::start(sandbox.program("cp", &[crate::ABIDE]).arg(program)).finish().ok();
    sandbox.env.insert("IS_SANDBOX".into(), "1".into());
    sandbox.write("notes.txt", "Some notes.\n");

    let threads = AGENTS.map(|agent| {
        sandbox
            .model
            .replies([text("Let me see."), bash("echo xylophone > seen; cat seen")])
            .replies([text("Seen a xylophone.")]);
        let thread =
            sandbox.ok(&["run", "--detach", "--agent", &agent.name(), "--attach=notes.txt", "Look around"]);
        sandbox.answer(&thread, &["allow"]);
        sandbox.ok(&["wait", &thread]);
        sandbox.ok(&["set", &thread, "--mode=full"]);
        thread
    });

    let hold = Hold::default();
    sandbox.model.replies([delegate("Reviewer", "codex")]).replies_as("Reviewer", [text("Looks right.")]);
    sandbox
        .model
        .replies([text("Delegated.")])
        .replies([text("Reviewed.")])
        .replies([text("Cut "), hold.step()]);
    sandbox.ok(&["send", &threads[0], "Have it reviewed"]);
    sandbox.ok(&["wait", &threads[0]]);
    sandbox.ok(&["send", &threads[0], "--detach", "Go on"]);
    sandbox.until(&threads[0], says("Cut"));
    sandbox.ok(&["host", "stop"]);
    sandbox.ok(&["wait", &threads[0]]);

    let ends = std::iter::zip(AGENTS, &threads).map(|(agent, thread)| {
        let (hold, end) = (Hold::default(), format!("{}-ended", agent.name()));
        let file = sandbox.project.join(agent.name());
        let write = Step::Tool("Write", json!({"file_path": file, "content": end}));
        sandbox.model.replies([text("So far "), hold.step(), text(format!("so good. {UNREAD}")), write]);
        sandbox.ok(&["send", thread, "--detach", "Finish it"]);
        sandbox.until(thread, says("So far"));
        (agent, hold, end)
    });
    let ends: Vec<_> = ends.collect();
    sandbox.ok(&["send", &threads[0], "--detach", "This one waits"]);
    abide_sys::signal(sandbox.host_pid(), abide_sys::Signal::STOP);
    for (agent, hold, mut end) in ends {
        // The other two ask the host before each call, in any mode.
        if matches!(agent, Agent::Claude | Agent::Codex) {
            end.push_str("-its-turn");
            let scout = (agent == Agent::Claude).then(|| subagent("Scout", false));
            sandbox.model.replies([bash("echo done")].into_iter().chain(scout)).replies([text(&end)]);
        }
        hold.release();
        eventually(&format!("a keeper has logged {end}"), || keeper_logs(&sandbox).contains(&end));
    }
    sandbox.kill_everything(&[]);
    keep(&sandbox.abide_home(), &Path::new(FIXTURES).join(abide_api::VERSION));
}

fn keep(home: &Path, fixture: &Path) {
    fs::create_dir(fixture).expect("a release's fixture is never recorded again");
    let journal = rusqlite::Connection::open(home.join("journal.sqlite")).unwrap();
    journal.pragma_update(None, "wal_checkpoint", "TRUNCATE").unwrap();
    let keeper_dirs = home
        .join("keepers")
        .read_dir()
        .unwrap()
        .flat_map(|keeper_dir| keeper_dir.unwrap().path().read_dir().unwrap());
    let logs = keeper_dirs
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end == "log"));
    for file in logs.chain([home.join("journal.sqlite")]) {
        let copy: PathBuf = fixture.join(file.strip_prefix(home).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).and_then(|()| fs::copy(file, copy)).unwrap();
    }
    let (_, transcripts) = open(fixture);
    transcripts
        .as_object()
        .unwrap()
        .values()
        .for_each(|responses| println!("{:#?}", outline(&json!({"responses": responses}))));
    fs::write(fixture.join("transcripts.json"), format!("{transcripts:#}\n")).unwrap();
}

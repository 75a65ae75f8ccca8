//! Conversations that the real agents had outside abide.

use std::path::PathBuf;

use serde_json::{Value, json};
use testkit::model::{Hold, Step, bash, subagent, text};
use testkit::{Agent, Running, Sandbox};

use super::sh;
use crate::{ABIDE, outline};

fn sandbox(agent: Agent) -> Sandbox {
    let sandbox = Sandbox::new(ABIDE, agent);
    sandbox.write("../.claude/settings.json", r#"{"permissions": {"allow": ["Bash", "Write"]}}"#);
    sandbox
}

/// The agent's own program, on a new conversation or on its last.
fn outside(sandbox: &Sandbox, agent: Agent, resumes: bool, prompt: &str) -> Running {
    let args: &[&str] = match (agent, resumes) {
        (Agent::Claude, false) => &["-p"],
        (Agent::Claude, true) => &["-p", "-c"],
        (_, false) => &["exec", "--skip-git-repo-check", "-s", "danger-full-access"],
        (_, true) => &["exec", "--skip-git-repo-check", "resume", "--last"],
    };
    Running::start(&mut sandbox.program(&agent.name(), &[args, &[prompt]].concat()))
}

fn import(sandbox: &Sandbox) -> Value {
    sandbox.json(&["import", "--all", "--json"])
}

fn transcript(sandbox: &Sandbox) -> PathBuf {
    sandbox.json(&["import", "--json"])[0]["file"].as_str().unwrap().into()
}

fn histories(agent: Agent) -> &'static str {
    if agent == Agent::Claude { "~/.claude/projects" } else { "~/.codex/sessions" }
}

fn it_is_imported_found_and_continued_also_once_its_transcripts_are_gone(agent: Agent) {
    let (sandbox, scouted) = (sandbox(agent), Hold::default());
    sandbox.write("word", "xylophone");
    let write = Step::Tool("Write", json!({"file_path": sandbox.project.join("b"), "content": "x\n"}));
    sandbox
        .model
        .replies([text("Looking."), bash("cat word")])
        .replies([write])
        .replies([subagent("scout", false)]);
    sandbox.model.replies_as("scout", [bash("echo inner")]).replies_as("scout", [text("By the chimney.")]);
    // Codex's subagents work beside their parent.
    sandbox.model.replies([scouted.step(), text("Found.")]).replies([text("Found.")]);
    let running = outside(&sandbox, agent, false, "find the leak");
    testkit::eventually("the scout has reported", || {
        sh(&sandbox, &format!("grep -rh 'By the chimney' {} | wc -l", histories(agent)))
            .parse::<u32>()
            .unwrap()
            >= 2
    });
    scouted.release();
    running.finish().ok();
    sandbox.model.forget();
    let (asked, files) =
        (sandbox.model.all_requests().len(), format!("find {} -type f -exec cksum {{}} +", histories(agent)));
    let (before, imported) = (sh(&sandbox, &files), import(&sandbox));
    assert_eq!((imported.as_array().unwrap().len(), &imported[0]["skipped"]), (1, &json!({})));
    let thread = imported[0]["thread"].as_str().unwrap();
    let (shown, edit) = (sandbox.show(thread), if agent == Agent::Claude { "Write" } else { "Edit" });
    let mut lines = outline(&shown);
    lines.dedup();
    assert_eq!(
        lines,
        [
            "> find the leak",
            "message: Looking.",
            "tool: cat word [completed]",
            &format!("tool: {edit} b [completed]"),
            "roster: scout completed x1",
            "subagent's tool: echo inner [completed]",
            "subagent's message: By the chimney.",
            "message: Found.",
            "= completed",
        ]
    );
    assert_eq!(
        (sh(&sandbox, &files), sandbox.model.all_requests().len(), &shown["state"]),
        (before, asked, &json!("idle"))
    );

    assert_eq!(sandbox.json(&["search", "--json", "xylophone"])[0]["thread"], thread);

    assert_eq!(import(&sandbox), json!([]));
    outside(&sandbox, agent, true, "second").finish().ok();
    assert_eq!(import(&sandbox)[0]["added"], 2);
    for prompt in ["third", "fourth"] {
        sh(&sandbox, &format!("rm -r {}", histories(agent)));
        sandbox.ok(&["send", thread, prompt]);
        let conversation = sandbox.model.last().conversation();
        assert!(
            ["xylophone", "second", "third"].iter().all(|word| conversation.contains(word))
                && !conversation.contains("<recap>")
        );
        sandbox.ok(&["host", "stop"]);
    }
    assert_eq!(import(&sandbox), json!([]), "what abide's own agent wrote is not new");
    let prompts: Vec<_> =
        outline(&sandbox.show(thread)).into_iter().filter(|line| line.starts_with('>')).collect();
    assert_eq!(prompts, ["> find the leak", "> second", "> third", "> fourth"]);
    sandbox.ok(&["check"]);
}

fn one_that_is_open_in_its_own_program_is_not_resumed_beside_it(agent: Agent) {
    let (sandbox, hold) = (sandbox(agent), Hold::default());
    outside(&sandbox, agent, false, "first").finish().ok();
    sandbox.model.replies([hold.step(), text("Late.")]);
    let running = outside(&sandbox, agent, true, "second");
    hold.await_reached();
    let thread = import(&sandbox)[0]["thread"].as_str().unwrap().to_owned();
    sandbox.abide(&["send", &thread, "third"]).fails(1, &["still open in", "close it there"]);
    hold.release();
    running.finish().ok();
    sandbox.ok(&["send", &thread, "third"]);
    assert_eq!(
        outline(&sandbox.show(&thread))[3..7],
        ["> second", "message: Late.", "= completed", "> third"]
    );
}

fn open_hands_a_thread_to_the_agents_own_program_and_takes_its_turns_back(agent: Agent) {
    let sandbox = sandbox(agent);
    let thread = &sandbox.start("first");
    sandbox.ok(&["wait", thread]);
    // As if the user had typed one message there.
    let typed = if agent == Agent::Claude {
        r#"--resume) set -- "$@" -p typed"#
    } else {
        r#"resume) set -- exec --skip-git-repo-check "$@" typed"#
    };
    sandbox.script(
        &agent.name(),
        &format!("#!/bin/sh\ncase $1 in {typed};; esac\nexec '{}' \"$@\"\n", agent.program().display()),
    );
    assert!(sandbox.ok(&["open", thread]).ends_with("2 items added"));
    assert!(sandbox.model.last().conversation().contains("first"));
    sandbox.ok(&["send", thread, "third"]);
    assert_eq!(
        outline(&sandbox.show(thread))[2..7],
        ["= completed", "> typed", "message: ack", "= completed", "> third"]
    );
    assert!(sandbox.model.last().conversation().contains("typed"));
}

fn a_directory_that_has_moved_is_named_and_the_thread_can_follow_it(agent: Agent) {
    let sandbox = sandbox(agent);
    sandbox.write("old/file", "");
    let thread = &sandbox.ok(&["run", "--detach", "--dir", "old", "first"]);
    sandbox.ok(&["wait", thread]);
    sh(&sandbox, "abide host stop; mv old new");
    sandbox.abide(&["send", thread, "second"]).fails(3, &["/old, is gone", "--dir PATH"]);
    sandbox.ok(&["set", thread, "--dir", "new"]);
    sandbox.ok(&["wait", thread]);
    assert!(
        ["first", "second", "project/new"].iter().all(|word| sandbox
            .model
            .last()
            .body
            .to_string()
            .contains(word))
    );
}

macro_rules! on_both {
    ($($test:ident),*) => {$(
        mod $test {
            #[test] fn claude() { super::$test(testkit::Agent::Claude) }
            #[test] fn codex() { super::$test(testkit::Agent::Codex) }
        }
    )*};
}

on_both!(
    it_is_imported_found_and_continued_also_once_its_transcripts_are_gone,
    one_that_is_open_in_its_own_program_is_not_resumed_beside_it,
    open_hands_a_thread_to_the_agents_own_program_and_takes_its_turns_back,
    a_directory_that_has_moved_is_named_and_the_thread_can_follow_it
);

#[test]
fn a_damaged_transcript_gives_all_that_is_readable_and_says_what_was_skipped() {
    let sandbox = sandbox(Agent::Claude);
    for (resumes, prompt) in [(false, "first"), (true, "/compact"), (true, "second")] {
        outside(&sandbox, Agent::Claude, resumes, prompt).finish().ok();
    }
    let (path, whole) = (transcript(&sandbox), sandbox.read(transcript(&sandbox)));
    let mut rewound: Value =
        serde_json::from_str(whole.lines().find(|line| line.contains(r#""content":"first"},"#)).unwrap())
            .unwrap();
    (rewound["uuid"], rewound["message"]["content"]) = (json!("again"), json!("first, in other words"));
    let damaged =
        format!("\u{feff}{whole}{{\"type\":\"novel\"}}\n\n{{\"type\":\"user\",\"mess\n{rewound}\n{{\"torn");
    sandbox.write(&path, &damaged.replace('\n', "\r\n"));
    let ran = sandbox.abide(&["import", &path.file_name().unwrap().to_str().unwrap()[..6]]);
    let thread = ran.stdout[..8].to_owned();
    ran.fails(0, &["skipped 2 lines: torn, or not JSON", "skipped 1 line: of the unknown kind \"novel\""]);
    assert_eq!(
        outline(&sandbox.show(&thread)).join(" | "),
        "> first | message: ack | compaction: Conversation compacted | = completed | > second | message: ack | \
         compaction: The conversation went back to an earlier point here | = completed | > first, in other words | = completed"
    );
}

#[test]
fn a_rollout_whose_first_line_is_torn_is_imported() {
    let sandbox = sandbox(Agent::Codex);
    outside(&sandbox, Agent::Codex, false, "first").finish().ok();
    let path = transcript(&sandbox);
    let whole = sandbox.read(&path);
    sandbox.write(&path, &format!("{}{}", &whole[..200], &whole[whole.find('\n').unwrap()..]));
    let imported = import(&sandbox);
    assert_eq!(imported[0]["skipped"], json!({"torn, or not JSON": 1}));
    let shown = sandbox.show(imported[0]["thread"].as_str().unwrap());
    assert_eq!((&shown["dir"], &shown["responses"][0]["answer"]), (&json!(sandbox.project), &json!("ack")));
}

#[test]
fn a_long_transcript_is_imported_whole_over_a_crash_in_the_middle() {
    let sandbox = sandbox(Agent::Claude);
    let row = |number: usize| {
        let (kind, content) = match number % 3 {
            _ if number.is_multiple_of(900) => ("user", json!(format!("prompt {number}"))),
            0 => ("assistant", json!([{"type": "text", "text": "word"}])),
            1 => (
                "assistant",
                json!([{"type": "tool_use", "id": number.to_string(), "name": "Bash", "input": {"command": "ls"}}]),
            ),
            _ => (
                "user",
                json!([{"type": "tool_result", "tool_use_id": (number - 1).to_string(), "content": "listed"}]),
            ),
        };
        let at = jiff::Timestamp::from_second(1_700_000_000 + number as i64).unwrap().to_string();
        format!("{}\n", json!({"type": kind, "cwd": "/", "timestamp": at, "message": {"content": content}}))
    };
    sandbox.write("../.claude/projects/p/long.jsonl", &(0..4500).map(row).collect::<String>());
    let call = json!({"agent": "claude", "file": transcript(&sandbox)});
    assert_eq!(sandbox.http().call("POST", "/api/imports", &call).body["done"], false);
    sandbox.kill_host();
    assert_eq!(sandbox.json(&["list", "--json"])[0]["state"], "idle");
    let shown = sandbox.show(import(&sandbox)[0]["thread"].as_str().unwrap());
    let responses = shown["responses"].as_array().unwrap().iter();
    let facts: Vec<_> = responses
        .map(|response| {
            json!([response["began_at"], response["worked_ms"], response["items"].as_array().unwrap().len()])
        })
        .collect();
    assert_eq!(
        facts,
        (0..5).map(|turn| json!([1_700_000_000_000_u64 + turn * 900_000, 899_000, 599])).collect::<Vec<_>>()
    );
    sandbox.ok(&["check"]);
}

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

/// Starts the agent's own program outside abide, on its last conversation if it `resumes`, or else on a new
/// one.
fn start_outside(sandbox: &Sandbox, agent: Agent, resumes: bool, prompt: &str) -> Running {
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

/// Returns the file of the first history that `abide import` lists.
fn transcript(sandbox: &Sandbox) -> PathBuf {
    sandbox.json(&["import", "--json"])[0]["file"].as_str().unwrap().into()
}

/// Returns the folder of the agent's histories, for use in a shell.
fn histories_dir(agent: Agent) -> &'static str {
    if agent == Agent::Claude { "~/.claude/projects" } else { "~/.codex/sessions" }
}

fn it_is_imported_found_and_continued_also_once_its_transcripts_are_gone(agent: Agent) {
    let sandbox = sandbox(agent);
    let scouted = Hold::default();
    sandbox.write("word", "xylophone");
    let write = Step::Tool("Write", json!({"file_path": sandbox.project.join("b"), "content": "x\n"}));
    sandbox.model.replies([text("Looking."), bash("cat word")]);
    sandbox.model.replies([write]);
    sandbox.model.replies([subagent("scout", false)]);
    sandbox.model.replies_as("scout", [bash("echo inner")]).replies_as("scout", [text("By the chimney.")]);
    // Codex's subagents work beside their parent.
    sandbox.model.replies([scouted.step(), text("Found.")]).replies([text("Found.")]);

    let running = start_outside(&sandbox, agent, false, "find the leak");
    testkit::eventually("the scout has reported", || {
        let count = sh(&sandbox, &format!("grep -rh 'By the chimney' {} | wc -l", histories_dir(agent)));
        count.parse::<u32>().unwrap() >= 2
    });
    scouted.release();
    running.finish().ok();
    sandbox.model.forget();

    let requests_before = sandbox.model.all_requests().len();
    let checksum_histories = format!("find {} -type f -exec cksum {{}} +", histories_dir(agent));
    let checksums_before = sh(&sandbox, &checksum_histories);
    let imported = import(&sandbox);

    assert_eq!(imported.as_array().unwrap().len(), 1);
    assert_eq!(imported[0]["skipped"], json!({}));
    let thread = imported[0]["thread"].as_str().unwrap();
    let shown = sandbox.show(thread);
    let edit = if agent == Agent::Claude { "Write" } else { "Edit" };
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
    assert_eq!(sh(&sandbox, &checksum_histories), checksums_before);
    assert_eq!(sandbox.model.all_requests().len(), requests_before);
    assert_eq!(shown["state"], "idle");

    assert_eq!(sandbox.json(&["search", "--json", "xylophone"])[0]["thread"], thread);

    assert_eq!(import(&sandbox), json!([]));
    start_outside(&sandbox, agent, true, "second").finish().ok();
    assert_eq!(import(&sandbox)[0]["added"], 2);

    for prompt in ["third", "fourth"] {
        sh(&sandbox, &format!("rm -r {}", histories_dir(agent)));
        sandbox.ok(&["send", thread, prompt]);
        let conversation = sandbox.model.last().conversation();
        for word in ["xylophone", "second", "third"] {
            assert!(conversation.contains(word), "{word}");
        }
        assert!(!conversation.contains("<recap>"));
        sandbox.ok(&["host", "stop"]);
    }

    assert_eq!(import(&sandbox), json!([]), "what abide's own agent wrote is not new");
    let prompts: Vec<_> =
        outline(&sandbox.show(thread)).into_iter().filter(|line| line.starts_with('>')).collect();
    assert_eq!(prompts, ["> find the leak", "> second", "> third", "> fourth"]);
    sandbox.ok(&["check"]);
}

fn one_that_is_open_in_its_own_program_is_not_resumed_beside_it(agent: Agent) {
    let sandbox = sandbox(agent);
    let hold = Hold::default();
    start_outside(&sandbox, agent, false, "first").finish().ok();
    sandbox.model.replies([hold.step(), text("Late.")]);
    let running = start_outside(&sandbox, agent, true, "second");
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
    // The script acts as if the user had typed one message in the agent's own program.
    let typed = if agent == Agent::Claude {
        r#"--resume) set -- "$@" -p typed"#
    } else {
        // `codex exec` does not take the third argument, `--no-daemon`.
        r#"resume) session=$2; shift 3; set -- exec --skip-git-repo-check resume "$session" "$@" typed"#
    };
    let script =
        format!("#!/bin/sh\ncase $1 in {typed};; esac\nexec '{}' \"$@\"\n", agent.program().display());
    sandbox.script(&agent.name(), &script);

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
    for word in ["first", "second", "project/new"] {
        assert!(sandbox.model.last().body.to_string().contains(word), "{word}");
    }
}

/// Turns each named function into a module with one test for Claude Code and one for Codex.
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
        start_outside(&sandbox, Agent::Claude, resumes, prompt).finish().ok();
    }

    let path = transcript(&sandbox);
    let whole = sandbox.read(transcript(&sandbox));
    let first_prompt = whole.lines().find(|line| line.contains(r#""content":"first"},"#)).unwrap();
    let mut rewound: Value = serde_json::from_str(first_prompt).unwrap();
    rewound["uuid"] = json!("again");
    rewound["message"]["content"] = json!("first, in other words");
    let damaged =
        format!("\u{feff}{whole}{{\"type\":\"novel\"}}\n\n{{\"type\":\"user\",\"mess\n{rewound}\n{{\"torn");
    sandbox.write(&path, &damaged.replace('\n', "\r\n"));

    let session_prefix = &path.file_name().unwrap().to_str().unwrap()[..6];
    let ran = sandbox.abide(&["import", session_prefix]);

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
    start_outside(&sandbox, Agent::Codex, false, "first").finish().ok();
    let path = transcript(&sandbox);
    let whole = sandbox.read(&path);
    let first_line_end = whole.find('\n').unwrap();
    sandbox.write(&path, &format!("{}{}", &whole[..200], &whole[first_line_end..]));

    let imported = import(&sandbox);

    assert_eq!(imported[0]["skipped"], json!({"torn, or not JSON": 1}));
    let shown = sandbox.show(imported[0]["thread"].as_str().unwrap());
    assert_eq!(shown["dir"], json!(sandbox.project));
    assert_eq!(shown["responses"][0]["answer"], "ack");
}

/// Returns one row of a Claude Code transcript that has a row each second, and a prompt every 900 rows.
fn long_transcript_row(number: usize) -> String {
    let kind;
    let content;
    if number.is_multiple_of(900) {
        kind = "user";
        content = json!(format!("prompt {number}"));
    } else if number.is_multiple_of(3) {
        kind = "assistant";
        content = json!([{"type": "text", "text": "word"}]);
    } else if number % 3 == 1 {
        let call_id = number.to_string();
        kind = "assistant";
        content = json!([{"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": "ls"}}]);
    } else {
        let call_id = (number - 1).to_string();
        kind = "user";
        content = json!([{"type": "tool_result", "tool_use_id": call_id, "content": "listed"}]);
    }
    let timestamp = jiff::Timestamp::from_second(1_700_000_000 + number as i64).unwrap().to_string();
    let row = json!({"type": kind, "cwd": "/", "timestamp": timestamp, "message": {"content": content}});
    format!("{row}\n")
}

#[test]
fn a_long_transcript_is_imported_whole_over_a_crash_in_the_middle() {
    let sandbox = sandbox(Agent::Claude);
    let rows: String = (0..9900).map(long_transcript_row).collect();
    sandbox.write("../.claude/projects/p/long.jsonl", &rows);

    let call = json!({"agent": "claude", "file": transcript(&sandbox)});
    assert_eq!(sandbox.http().call("POST", "/api/imports", &call).body["done"], false);
    sandbox.kill_host();
    assert_eq!(sandbox.json(&["list", "--json"])[0]["state"], "idle");

    let shown = sandbox.show(import(&sandbox)[0]["thread"].as_str().unwrap());
    let responses = shown["responses"].as_array().unwrap();
    assert_eq!(responses.len(), 11);
    for (turn, response) in responses.iter().enumerate() {
        assert_eq!(response["began_at"], 1_700_000_000_000 + turn as u64 * 900_000);
        assert_eq!(response["worked_ms"], 899_000);
        assert_eq!(response["items"].as_array().unwrap().len(), 599);
    }
    sandbox.ok(&["check"]);
}

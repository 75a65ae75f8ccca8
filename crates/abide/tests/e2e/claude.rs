//! What Claude Code can do, through abide.

use serde_json::json;
use testkit::model::{Hold, Step, bash, text};

use crate::{is_settled, items, outline, sandbox};

#[test]
fn thinking_text_and_cost_are_recorded() {
    let sandbox = sandbox();
    sandbox.model.replies([Step::Think("Let me see.".into()), text("Hello there.")]);

    let thread = sandbox.json(&["run", "--json", "hi"]);

    assert_eq!(outline(&thread), ["> hi", "reasoning: Let me see.", "message: Hello there.", "= completed"]);
    assert_eq!(thread["state"], "idle");
    assert_eq!(thread["mode"], "ask");
    assert_eq!(thread["title"], "hi");
    assert_eq!(thread["usage"]["input_tokens"], 100);
    assert_eq!(thread["usage"]["output_tokens"], 20);
    assert!(thread["usage"]["cost_usd"].as_f64().unwrap() > 0.0);
    assert!(thread["context"]["window_tokens"].as_u64() > thread["context"]["used_tokens"].as_u64());
}

#[test]
fn an_edit_is_asked_for_and_recorded_as_a_diff() {
    let sandbox = sandbox();
    let file = sandbox.project.join("a.txt");
    sandbox.model.replies([Step::Tool("Write", json!({"file_path": file, "content": "one\ntwo\n"}))]);
    sandbox
        .model
        .replies([Step::Tool("Edit", json!({"file_path": file, "old_string": "wo", "new_string": "en"}))]);

    let thread = &sandbox.start("edit");
    sandbox.answer(thread, &["allow"]);
    sandbox.request(thread);
    let request = &sandbox.show(thread)["requests"][0];
    assert_eq!(request["title"], "Edit a.txt");
    assert_eq!(request["detail"], "@@ a.txt @@\n one\n-two\n+ten");
    assert_eq!(sandbox.read("a.txt"), "one\ntwo\n");

    sandbox.answer(thread, &["allow", "--always", "thread"]);
    let shown = sandbox.until(thread, |thread| thread["state"] == "idle");
    let diffs: Vec<_> =
        items(&shown).filter(|item| item["kind"] == "tool").map(|tool| &tool["output"]).collect();
    assert_eq!(diffs, ["@@ -0,0 +1,2 @@\n+one\n+two", "@@ -1,2 +1,2 @@\n one\n-two\n+ten"]);
    assert_eq!(sandbox.read("a.txt"), "one\nten\n");
    assert_eq!(shown["mode"], "edits");
}

#[test]
fn an_approval_is_settled_once_and_a_denial_tells_the_model_why() {
    let sandbox = sandbox();
    sandbox.model.replies([bash("touch made")]);
    let thread = &sandbox.start("go");
    let request = &sandbox.request(thread);

    sandbox.abide(&["answer", thread, "allow"]).fails(2, &["must name its request", request]);
    sandbox.abide(&["answer", thread, "yes", "--request", request]).fails(2, &["say `allow`"]);
    sandbox.ok(&["answer", thread, "deny", "--reason", "use the makefile", "--request", request]);
    sandbox
        .abide(&["answer", thread, "allow", "--request", request])
        .fails(1, &["already denied: use the makefile"]);

    sandbox.ok(&["wait", thread]);
    assert_eq!(
        outline(&sandbox.show(thread))[1..3],
        ["tool: touch made [denied]", "request: Run touch made [denied: use the makefile]"]
    );
    assert!(sandbox.model.last().news().contains("use the makefile"));
    assert!(!sandbox.project.join("made").exists());
}

/// The tests allow this command for good. Its quotes and brackets have to survive in the rule that allows it.
const REPEATED_COMMAND: &str = "sh -c 'echo \"(ran)\" >> ran.log'";

#[test]
fn allowing_for_the_thread_outlives_its_agent_and_stays_in_the_thread() {
    let sandbox = sandbox();
    sandbox.model.replies([bash(REPEATED_COMMAND)]).replies([bash(REPEATED_COMMAND)]).replies([text("done")]);
    let thread = &sandbox.start("go");
    sandbox.answer(thread, &["allow", "--always", "thread"]);
    sandbox.ok(&["wait", thread]);
    sandbox.ok(&["host", "stop"]);

    sandbox.model.replies([bash(REPEATED_COMMAND)]).replies([text("done")]).replies([bash(REPEATED_COMMAND)]);
    sandbox.ok(&["send", thread, "again"]);
    assert_eq!(sandbox.read("ran.log"), "(ran)\n".repeat(3));
    sandbox.abide(&["run", "another thread"]).fails(3, &["waiting for you"]);
}

#[test]
fn allowing_for_the_project_writes_claudes_own_rule() {
    let sandbox = sandbox();
    sandbox.model.replies([bash(REPEATED_COMMAND)]).replies([text("done")]).replies([bash(REPEATED_COMMAND)]);
    let thread = &sandbox.start("go");
    sandbox.answer(thread, &["allow", "--always", "project"]);
    sandbox.ok(&["wait", thread]);

    assert!(sandbox.read(".claude/settings.local.json").contains("Bash(sh -c"));
    sandbox.ok(&["run", "another thread"]);
    assert_eq!(sandbox.read("ran.log"), "(ran)\n".repeat(2));
}

pub fn two_questions() -> Step {
    let question = |text: &str| {
        let options =
            [json!({"label": "Red", "description": "warm"}), json!({"label": "Blue", "description": "cold"})];
        json!({"question": text, "header": "Colour", "multiSelect": false, "options": options})
    };
    Step::Tool("AskUserQuestion", json!({"questions": [question("Walls?"), question("Door?")]}))
}

#[test]
fn questions_take_a_text_each() {
    let sandbox = sandbox();
    sandbox.model.replies([two_questions()]);
    let thread = &sandbox.start("paint");
    let request = &sandbox.request(thread);
    assert_eq!(sandbox.show(thread)["requests"][0]["questions"][1]["choices"][1]["label"], "Blue");

    sandbox.abide(&["answer", thread, "Red", "--request", request]).fails(2, &["takes 2 answers"]);
    sandbox.answer(thread, &["1", "sea green"]);

    sandbox.ok(&["wait", thread]);
    assert!(sandbox.model.last().news().contains(r#""Walls?"="Red", "Door?"="sea green""#));
    assert_eq!(outline(&sandbox.show(thread))[1], "request: Walls? [answered: Red; sea green]");
}

#[test]
fn an_approved_plan_ends_plan_mode() {
    let sandbox = sandbox();
    let thread = &sandbox.ok(&["run", "--detach", "--mode", "plan", "plan it"]);
    sandbox.ok(&["wait", thread]);

    // Claude Code shows the plan from a file of its own choosing.
    let conversation = sandbox.model.last().conversation();
    let word_with_path =
        conversation.split_whitespace().find(|word| word.contains("/.claude/plans/")).unwrap();
    let file = word_with_path.trim_end_matches('.');
    sandbox.model.replies([Step::Tool("Write", json!({"file_path": file, "content": "1. Do it"}))]);
    sandbox.model.replies([Step::Tool("ExitPlanMode", json!({}))]);
    sandbox.ok(&["send", thread, "--detach", "show me"]);
    sandbox.request(thread);
    let shown = sandbox.show(thread);
    assert_eq!(shown["mode"], "plan");
    assert_eq!(shown["requests"][0]["kind"], "plan");
    assert_eq!(shown["requests"][0]["detail"], "1. Do it");

    sandbox.answer(thread, &["allow"]);
    sandbox.ok(&["wait", thread]);
    assert_eq!(sandbox.show(thread)["mode"], "ask");
}

#[test]
fn the_task_list_is_one_item_that_is_kept_up() {
    let sandbox = sandbox();
    let create =
        |subject: &str| Step::Tool("TaskCreate", json!({"subject": subject, "description": subject}));
    sandbox.model.replies([create("Find it")]).replies([create("Fix it")]);
    sandbox
        .model
        .replies([text("Found."), Step::Tool("TaskUpdate", json!({"taskId": "1", "status": "completed"}))]);

    let thread = sandbox.json(&["run", "--json", "go"]);

    let todos = json!([
        {"id": "1", "title": "Find it", "state": "completed"},
        {"id": "2", "title": "Fix it", "state": "pending"},
    ]);
    assert_eq!(thread["responses"][0]["items"][0]["todos"], todos);
    assert_eq!(outline(&thread), ["> go", "todos: -", "message: Found.", "message: ack", "= completed"]);
    assert_eq!(thread["responses"][0]["answer"], "ack");
}

#[test]
fn the_model_and_the_mode_change_in_a_living_agent_and_are_passed_to_the_next() {
    let sandbox = sandbox();
    let last_model = || sandbox.model.last().body["model"].as_str().unwrap().to_owned();
    let thread = &sandbox.ok(&["run", "--detach", "--model", "haiku", "one"]);
    sandbox.ok(&["wait", thread]);
    assert!(last_model().contains("haiku"));
    for choice in ["sonnet", "/compact", "dontAsk"] {
        assert!(sandbox.ok(&["set", thread]).contains(choice), "{choice}");
    }

    let write =
        |name: &str| Step::Tool("Write", json!({"file_path": sandbox.project.join(name), "content": name}));
    sandbox.model.replies([write("a")]).replies([text("done")]).replies([write("b")]);
    sandbox.ok(&["send", thread, "--model", "sonnet", "--mode", "edits", "two"]);
    assert!(last_model().contains("sonnet"));

    sandbox.ok(&["host", "stop"]);
    sandbox.ok(&["send", thread, "three"]);
    assert!(last_model().contains("sonnet"));
    assert_eq!(sandbox.read("a") + &sandbox.read("b"), "ab");
}

#[test]
fn full_mode_asks_nothing_or_says_why_the_agent_refuses_it() {
    let mut sandbox = sandbox();
    if rustix::process::geteuid().is_root() {
        sandbox.abide(&["run", "--mode", "full", "go"]).fails(1, &["would not start", "root"]);
        // This is Claude Code's own switch for root in a container.
        sandbox.env.insert("IS_SANDBOX".into(), "1".into());
    }
    let thread = &sandbox.start("first");
    sandbox.ok(&["wait", thread]);

    sandbox.model.replies([bash("touch made")]);
    sandbox.ok(&["send", thread, "--mode", "full", "second"]);

    assert!(sandbox.project.join("made").exists());
    let shown = sandbox.show(thread);
    assert_eq!(
        outline(&shown)[3..],
        ["> second", "tool: touch made [completed]", "message: ack", "= completed"]
    );
    assert_eq!(shown["mode"], "full");
}

#[test]
fn slash_commands_run_and_compaction_is_a_divider() {
    let sandbox = sandbox();
    let thread = &sandbox.start("remember the pelican");
    assert!(sandbox.ok(&["send", thread, "/context"]).contains("Context Usage"));
    sandbox.model.replies([text("A pelican it is.")]);
    sandbox.ok(&["send", thread, "which bird?"]);
    assert_eq!(sandbox.ok(&["send", thread, "/compact"]), "Conversation compacted");
    assert_eq!(sandbox.ok(&["send", thread, "/clear"]), "Context cleared");
    let shown = sandbox.show(thread);
    let dividers: Vec<_> =
        items(&shown).filter(|item| item["drawn"] == "divider").map(|item| &item["text"]).collect();
    assert_eq!(dividers, ["Conversation compacted", "Context cleared"]);

    // Clearing moved it to a new session, which is the one to resume.
    sandbox.ok(&["send", thread, "remember the walrus"]);
    sandbox.ok(&["host", "stop"]);
    sandbox.ok(&["send", thread, "well?"]);
    let conversation = sandbox.model.last().conversation();
    assert!(conversation.contains("walrus"));
    assert!(!conversation.contains("pelican"));
}

#[test]
fn an_image_is_shown_to_the_model_and_another_file_is_there_to_read() {
    let sandbox = sandbox();
    let gif = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
    std::fs::write(sandbox.project.join("dot.gif"), gif).unwrap();
    sandbox.write("../my notes.txt", "the secret is 42");

    let thread =
        &sandbox.ok(&["run", "--detach", "--attach", "dot.gif", "--attach", "../my notes.txt", "look"]);
    sandbox.ok(&["wait", thread]);
    let sent = sandbox.model.last().conversation();
    assert!(sent.contains("image/gif"));
    assert!(sent.contains("R0lGODlhAQAB"));

    let path = sent.lines().find_map(|line| line.strip_prefix("Attached file: ")).unwrap();
    sandbox.model.replies([Step::Tool("Read", json!({"file_path": path}))]);
    sandbox.ok(&["send", thread, "read it"]);
    assert!(sandbox.model.last().news().contains("the secret is 42"));
}

#[test]
fn a_retry_shows_and_the_turn_goes_on() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([Step::Fail(500, "")]).replies([hold.step(), text("Through.")]);
    let thread = &sandbox.start("go");
    hold.release();

    assert_eq!(sandbox.ok(&["wait", thread]), "Through.");
    let shown = sandbox.show(thread);
    assert_eq!(outline(&shown)[1], "notice: The model's API answered 500 (server error). Retrying.");
    assert!(shown["activity"].is_null());
}

#[test]
fn text_from_a_cut_stream_stays_as_seen_and_is_no_part_of_the_answer() {
    let sandbox = sandbox();
    sandbox.model.replies([text("Lost words"), Step::Drop]).replies([text("Whole answer.")]);

    let thread = sandbox.json(&["run", "--json", "go"]);

    assert_eq!(thread["responses"][0]["answer"], "Whole answer.");
    assert!(outline(&thread).contains(&"message: Lost words [interrupted]".into()), "{:?}", outline(&thread));
}

#[test]
fn an_api_error_fails_the_turn_and_continuing_folds_into_it() {
    let mut sandbox = sandbox();
    sandbox.env.insert("CLAUDE_CODE_MAX_RETRIES".into(), "0".into());
    sandbox.model.replies([Step::Fail(501, "")]).replies([text("Through.")]);

    let thread = &sandbox.start("mend the roof");
    sandbox.abide(&["wait", thread]).fails(1, &["scripted 501", "abide continue"]);
    assert_eq!(sandbox.show(thread)["state"], "failed");

    sandbox.ok(&["continue", thread]);
    assert_eq!(sandbox.ok(&["wait", thread]), "Through.");
    assert_eq!(
        outline(&sandbox.show(thread))[2..],
        ["restart: Continued after an error", "message: Through.", "= completed"]
    );
    assert!(sandbox.model.last().news().contains("Your turn ended with an error"));
}

#[test]
fn an_overloaded_api_or_a_lost_network_is_waited_out() {
    for is_network_lost in [false, true] {
        let mut sandbox = sandbox();
        sandbox.env.insert("CLAUDE_CODE_MAX_RETRIES".into(), "0".into());
        if is_network_lost {
            sandbox.env.insert("ANTHROPIC_BASE_URL".into(), "http://127.0.0.1:1".into());
            sandbox.model.replies([]);
        } else {
            sandbox.model.replies([Step::Fail(529, "")]);
        }

        let thread = &sandbox.start("go");
        let paused = sandbox.until(thread, |thread| thread["state"] != "working");

        assert_eq!(paused["pause"]["reason"], "outage", "{paused:#}");
        assert!(paused["pause"]["continues_at"].is_i64());
        assert!(!is_settled(&paused));
        if !is_network_lost {
            assert_eq!(sandbox.ok(&["wait", thread]), "ack");
            assert_eq!(
                outline(&sandbox.show(thread))[2],
                "restart: Continued after the model was out of reach"
            );
        }
    }
}

#[test]
fn a_usage_limit_pauses_until_the_user_says() {
    let mut sandbox = sandbox();
    // Only a subscription has usage limits.
    sandbox.env.insert("ANTHROPIC_API_KEY".into(), String::new());
    sandbox.env.insert("CLAUDE_CODE_OAUTH_TOKEN".into(), "sk-dummy-subscription".into());
    sandbox.env.insert("CLAUDE_CODE_MAX_RETRIES".into(), "0".into());
    let headers = "anthropic-ratelimit-unified-status: rejected\r\n\
                   anthropic-ratelimit-unified-representative-claim: five_hour\r\n";
    sandbox.model.replies([Step::Fail(429, headers)]);
    let thread = &sandbox.start("go");
    sandbox.abide(&["wait", thread]).fails(3, &["paused"]);
    assert_eq!(sandbox.show(thread)["pause"]["reason"], "usage_limit");

    sandbox.ok(&["continue", thread]);
    assert_eq!(sandbox.ok(&["wait", thread]), "ack");
    assert_eq!(outline(&sandbox.show(thread))[2], "restart: Continued after a usage limit");
}

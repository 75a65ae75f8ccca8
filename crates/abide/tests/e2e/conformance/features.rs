//! What an agent does while nothing dies.

use serde_json::json;
use testkit::Agent;
use testkit::model::{Hold, Step, bash, text};

use super::{can, ending, on_each_agent, sandbox, start};
use crate::setup::MCP_SERVER;
use crate::{items, says};

on_each_agent!(
    reasoning_images_and_usage,
    an_edit_is_asked_for_and_recorded_as_a_diff,
    a_denial_and_its_reason_reach_the_model,
    an_approval_for_the_thread_outlives_the_agent,
    edits_mode_edits_unasked_and_still_asks_for_commands,
    a_steer_joins_the_turn_or_is_refused,
    the_model_and_the_effort_are_chosen_or_refused,
    an_error_fails_the_turn_and_continue_goes_on,
    plan_mode_changes_nothing,
    an_overloaded_api_is_waited_out,
    a_question_is_answered,
    the_conversation_is_compacted,
    the_users_instructions_and_mcp_server_work_before_and_after_a_resume,
    the_doctor_finds_the_tested_version,
);

fn write(path: &std::path::Path) -> Step {
    Step::Tool("Write", json!({"file_path": path, "content": "one\ntwo\n"}))
}

fn reasoning_images_and_usage(agent: Agent) {
    const DOT: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f\x15\xc4\x89\0\0\0\rIDATx\xdac\xfc\xcf\xc0P\x0f\0\x04\x85\x01\x80\x84\xa9\x8c!\0\0\0\0IEND\xaeB`\x82";
    let sandbox = sandbox(agent);
    std::fs::write(sandbox.project.join("dot.png"), DOT).unwrap();
    sandbox.model.replies([Step::Think("It is small.".into()), text("A dot.")]);

    let thread = sandbox.json(&["run", "--json", "--attach", "dot.png", "what is it"]);

    let said: Vec<_> = items(&thread).collect();
    assert_eq!(said.len(), 2, "{said:?}");
    assert_eq!(said[0]["kind"], "reasoning", "{said:?}");
    assert!(said[0]["text"].as_str().unwrap().contains("It is small."), "{said:?}");
    assert_eq!(said[1]["kind"], "message", "{said:?}");
    assert_eq!(said[1]["text"], "A dot.", "{said:?}");
    assert!(sandbox.model.last().news().contains("iVBORw0KGgo"), "the image is sent as one");
    assert_eq!(thread["agent"], agent.name());
    assert_eq!(thread["usage"]["output_tokens"], 20);
}

fn an_edit_is_asked_for_and_recorded_as_a_diff(agent: Agent) {
    let sandbox = sandbox(agent);
    sandbox.model.replies([write(&sandbox.project.join("a.txt"))]);

    let thread = &sandbox.start("write it");
    sandbox.request(thread);
    assert!(sandbox.show(thread)["requests"][0]["detail"].as_str().unwrap().contains("+one\n+two"));
    assert_eq!(sandbox.read("a.txt"), "");
    sandbox.answer(thread, &["allow"]);

    ending(&sandbox, thread);
    assert_eq!(sandbox.read("a.txt"), "one\ntwo\n");
    assert_eq!(sandbox.show(thread)["responses"][0]["items"][0]["diff"], json!({"added": 2, "removed": 0}));
}

fn a_denial_and_its_reason_reach_the_model(agent: Agent) {
    let sandbox = sandbox(agent);
    sandbox.model.replies([bash("touch made")]);
    let thread = &sandbox.start("go");

    sandbox.answer(thread, &["deny", "--reason", "not on a Sunday"]);

    assert_eq!(ending(&sandbox, thread)[1], "tool: touch made [denied]");
    assert!(!sandbox.project.join("made").exists());
    // ACP has no room for a reason, so there it goes with the next message.
    if agent == Agent::Gemini {
        sandbox.ok(&["send", thread, "go on"]);
    }
    assert!(sandbox.model.last().conversation().contains("not on a Sunday"));
}

fn an_approval_for_the_thread_outlives_the_agent(agent: Agent) {
    let sandbox = sandbox(agent);
    sandbox.write("job.sh", "echo ran >> log");
    sandbox.model.replies([bash("sh job.sh")]).replies([text("Once.")]).replies([bash("sh job.sh")]);
    let thread = &sandbox.start("go");
    sandbox.answer(thread, &["allow", "--always", "thread"]);
    ending(&sandbox, thread);

    sandbox.ok(&["host", "stop"]);
    sandbox.ok(&["send", thread, "again"]);
    assert_eq!(sandbox.read("log"), "ran\nran\n");
}

fn edits_mode_edits_unasked_and_still_asks_for_commands(agent: Agent) {
    let sandbox = sandbox(agent);
    sandbox.model.replies([write(&sandbox.project.join("a.txt"))]).replies([bash("sh a.txt")]);

    let thread = &start(&sandbox, "edits", "go");
    sandbox.request(thread);

    assert_eq!(sandbox.read("a.txt"), "one\ntwo\n");
    assert_eq!(sandbox.show(thread)["requests"][0]["title"], "Run sh a.txt");
}

fn a_steer_joins_the_turn_or_is_refused(agent: Agent) {
    let sandbox = sandbox(agent);
    let hold = Hold::default();
    sandbox.model.replies([text("Looking "), hold.step()]).replies([text("Done.")]);
    let thread = &sandbox.start("go");
    sandbox.until(thread, says("Looking"));

    let steered = sandbox.abide(&["send", thread, "--detach", "--steer", "use the ladder"]);
    if !can(&sandbox, agent, "steer") {
        steered.fails(2, &["cannot be steered"]);
        return;
    }
    // For a steer, Codex drops the reply that it is in. The others take the steer after that reply.
    if agent != Agent::Codex {
        sandbox.until(thread, |thread| {
            let is_queue_empty = thread["queue"].as_array().unwrap().is_empty();
            is_queue_empty || agent == Agent::Claude
        });
        hold.release();
    }

    let lines = ending(&sandbox, thread);
    let first_message =
        if agent == Agent::Codex { "message: Looking  [interrupted]" } else { "message: Looking " };
    assert_eq!(lines[1], first_message);
    assert_eq!(lines.iter().filter(|line| line.ends_with("use the ladder")).count(), 1, "{lines:#?}");
    assert_eq!(sandbox.model.last().conversation().matches("use the ladder").count(), 1);
}

fn the_model_and_the_effort_are_chosen_or_refused(agent: Agent) {
    let sandbox = sandbox(agent);
    let (name, sent) = match agent {
        Agent::Claude => ("opus", "opus"),
        Agent::Codex => ("gpt-5.5", "gpt-5.5"),
        Agent::OpenCode => ("stand-in/two", "two"),
        Agent::Gemini => ("gemini-2.5-flash", "flash"),
    };
    let thread = &sandbox.start("go");
    ending(&sandbox, thread);

    sandbox.ok(&["send", thread, "--model", name, "again"]);
    assert!(sandbox.model.last().model.contains(sent), "{}", sandbox.model.last().model);

    let ran = sandbox.abide(&["send", thread, "--effort", "high", "harder"]);
    if !can(&sandbox, agent, "effort") {
        ran.fails(2, &["has no setting for effort"]);
        return;
    }
    ran.ok();
    let body = sandbox.model.last().body;
    // Each provider's API has its own field for the effort.
    let efforts = [&body["output_config"]["effort"], &body["reasoning"]["effort"], &body["reasoning_effort"]];
    assert!(efforts.into_iter().any(|effort| effort == "high"));

    // A picker finds the model by the name that the thread reports, and offers its efforts.
    let reported = &sandbox.show(thread)["model"];
    let catalog = sandbox.http().get(&format!("/api/threads/{thread}/catalog")).body;
    let mut models = catalog["models"].as_array().unwrap().iter();
    let listed = models.find(|model| model["name"] == *reported || model["full_name"] == *reported);
    let listed = listed.unwrap_or_else(|| panic!("{reported} is not in {catalog}"));
    assert!(listed["efforts"].as_array().unwrap().contains(&"high".into()), "{listed}");
}

fn an_error_fails_the_turn_and_continue_goes_on(agent: Agent) {
    let sandbox = sandbox(agent);
    let thread = &sandbox.start("hello");
    ending(&sandbox, thread);

    sandbox.model.replies([Step::Fail(404, "")]).replies([Step::Fail(404, "")]);
    sandbox.abide(&["send", thread, "go"]).fails(1, &["abide continue"]);

    sandbox.model.forget().replies([text("Done.")]);
    sandbox.ok(&["continue", thread]);
    let last_lines = ["restart: Continued after an error", "message: Done.", "= completed"].map(String::from);
    assert!(ending(&sandbox, thread).ends_with(&last_lines));
}

fn the_users_instructions_and_mcp_server_work_before_and_after_a_resume(agent: Agent) {
    let mut sandbox = sandbox(agent);
    let server = sandbox.script("mine", MCP_SERVER);
    let instructions_file = match agent {
        Agent::Claude => "CLAUDE.md",
        Agent::Codex | Agent::OpenCode => "AGENTS.md",
        Agent::Gemini => "GEMINI.md",
    };
    let config_file = match agent {
        Agent::Claude => "../.claude.json",
        Agent::Codex => "../.codex/config.toml",
        Agent::OpenCode => "opencode.json",
        Agent::Gemini => ".gemini/settings.json",
    };
    let config = match agent {
        Agent::Claude | Agent::Gemini => json!({"mcpServers": {"mine": {"command": server}}}).to_string(),
        Agent::Codex => format!("{}[mcp_servers.mine]\ncommand = {server:?}\n", sandbox.read(config_file)),
        Agent::OpenCode => json!({"mcp": {"mine": {"type": "local", "command": [server]}}}).to_string(),
    };
    if agent == Agent::Gemini {
        sandbox.env.insert("GEMINI_CLI_TRUST_WORKSPACE".into(), "true".into());
    }
    sandbox.write(instructions_file, "Always whistle while you work.");
    sandbox.write(config_file, &config);
    sandbox.trust_project();

    let thread = &sandbox.start("hello");
    ending(&sandbox, thread);
    for _ in ["before", "after"] {
        sandbox.model.replies([Step::Tool("mcp__mine__ping", json!({}))]);
        sandbox.ok(&["send", thread, "--detach", "ping it"]);
        let asks_for_approval = sandbox.abide(&["wait", thread]).code == 3;
        if asks_for_approval {
            sandbox.answer(thread, &["allow"]);
        }
        ending(&sandbox, thread);

        let news = sandbox.model.last().news();
        assert!(news.contains("pong from my server"), "{news}");
        assert!(sandbox.model.last().body.to_string().contains("Always whistle"));
        sandbox.ok(&["host", "stop"]);
    }
}

fn the_doctor_finds_the_tested_version(agent: Agent) {
    let report = sandbox(agent).ok(&["doctor"]);

    let line = report.lines().find(|line| line.contains("abide is tested with")).unwrap();
    let (found, tested) = line.split_once("; abide is tested with ").unwrap();
    assert!(found.contains(&agent.name()), "{report}");
    assert!(found.contains(tested), "{report}");
    assert!(report.ends_with(&format!("default  {}", agent.name())), "{report}");
}

fn plan_mode_changes_nothing(agent: Agent) {
    let mut sandbox = sandbox(agent);
    sandbox.env.insert("GEMINI_CLI_TRUST_WORKSPACE".into(), "true".into());
    sandbox.model.replies([write(&sandbox.project.join("a.txt"))]);

    let thread = &start(&sandbox, "plan", "plan it");
    let settled = sandbox.until(thread, crate::is_settled);

    assert_eq!(sandbox.read("a.txt"), "");
    assert_eq!(settled["mode"], "plan");
    assert!(!sandbox.model.requests().is_empty(), "{settled:#}");
}

fn a_question_is_answered(agent: Agent) {
    let sandbox = sandbox(agent);
    let options = json!([{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]);
    let mut question = json!({"question": "Walls?", "header": "Colour", "options": options});
    let tool = if agent == Agent::Codex { "request_user_input" } else { "AskUserQuestion" };
    if agent == Agent::Codex {
        question["id"] = json!("walls");
    } else {
        question["multiSelect"] = json!(false);
    }

    sandbox.ok(&["host", "start"]);
    if !can(&sandbox, agent, "questions") {
        assert_eq!(agent, Agent::Gemini);
        return;
    }

    sandbox.model.replies([Step::Tool(tool, json!({"questions": [question]}))]);
    // Codex waits for an answer in plan mode alone.
    let thread = &start(&sandbox, "plan", "paint");
    sandbox.answer(thread, &["2"]);

    assert_eq!(ending(&sandbox, thread)[1], "request: Walls? [answered: Blue]");
    assert!(sandbox.model.last().news().contains("Blue"));
}

fn the_conversation_is_compacted(agent: Agent) {
    let sandbox = sandbox(agent);
    sandbox.model.replies([text("A long tale.")]).replies([text("The gist.")]);
    let thread = &sandbox.start("tell it");
    ending(&sandbox, thread);

    let catalog = sandbox.http().get(&format!("/api/threads/{thread}/catalog")).body;
    let can_compact =
        catalog["commands"].as_array().unwrap().iter().any(|command| command["name"] == "compact");
    if !can_compact {
        assert_eq!(agent, Agent::Gemini);
        return;
    }

    sandbox.ok(&["send", thread, "/compact"]);
    sandbox.ok(&["send", thread, "go on"]);

    assert_eq!(ending(&sandbox, thread).iter().filter(|line| line.starts_with("compaction")).count(), 1);
    assert!(sandbox.model.last().conversation().contains("The gist."));
}

fn an_overloaded_api_is_waited_out(agent: Agent) {
    let sandbox = sandbox(agent);
    sandbox.model.replies([Step::Fail(503, "")]).replies([text("Done.")]);
    assert_eq!(sandbox.ok(&["run", "go"]), "Done.");
}

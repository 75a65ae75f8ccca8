//! Choosing an agent, and changing it.

use testkit::Agent;
use testkit::model::{Step, text};

use super::{ending, sandbox};

#[test]
fn a_thread_that_is_out_of_quota_goes_on_with_another_agent() {
    let mut sandbox = sandbox(Agent::Codex);
    let out_of_quota = Step::FailWithBody(429, serde_json::json!({"error": {"type": "usage_limit_reached"}}));
    sandbox.model.replies([text("The leak is by the chimney.")]).replies([out_of_quota]);
    let thread = &sandbox.start("find the leak");
    ending(&sandbox, thread);

    sandbox.abide(&["send", thread, "mend it"]).fails(3, &["paused"]);
    assert_eq!(sandbox.show(thread)["pause"]["reason"], "usage_limit");
    sandbox
        .abide(&["continue", thread, "--agent", "opencode"])
        .fails(1, &["not installed", "npm install -g opencode-ai"]);

    sandbox.install(Agent::OpenCode);
    sandbox.model.replies([text("Mended.")]);
    sandbox.ok(&["continue", thread, "--agent", "opencode"]);

    let lines = ending(&sandbox, thread);
    let change = "compaction: Changed agent from codex to opencode, which goes on from a recap";
    assert_eq!(
        lines[5..],
        [change, "restart: Continued after a usage limit", "message: Mended.", "= completed"]
    );
    for words in ["find the leak", "by the chimney", "mend it"] {
        assert!(sandbox.model.last().news().contains(words), "{words}");
    }
    assert_eq!(sandbox.show(thread)["agent"], "opencode");
}

#[test]
fn any_acp_agent_takes_three_lines() {
    let sandbox = sandbox(Agent::OpenCode);
    sandbox.configure("[agents.mine]\nprotocol = 'acp'\ncommand = ['opencode', 'acp']");
    sandbox.model.replies([text("The leak is by the chimney.")]).replies([text("Mended.")]);

    // This agent asks about nothing by default, so the user has to choose a mode.
    sandbox.abide(&["run", "--agent", "mine", "find the leak"]).fails(1, &["--mode ask"]);
    let thread = &sandbox.ok(&["run", "--detach", "--agent", "mine", "--mode", "build", "find the leak"]);
    ending(&sandbox, thread);
    sandbox.ok(&["host", "stop"]);

    assert_eq!(sandbox.ok(&["send", thread, "mend it"]), "Mended.");
    assert_eq!(ending(&sandbox, thread).len(), 6);
    assert!(sandbox.model.last().conversation().contains("by the chimney"));
}

#[test]
fn an_acp_agent_that_resumes_nothing_gets_the_recap() {
    let sandbox = sandbox(Agent::Gemini);
    let hide_resuming =
        r#"while IFS= read -r line; do printf '%s\n' "$line" | sed s/loadSession/hidden/; done"#;
    let gemini = Agent::Gemini.program();
    sandbox.script("gemini", &format!("#!/bin/sh\n'{}' \"$@\" | {hide_resuming}\n", gemini.display()));
    sandbox.model.replies([text("The leak is by the chimney.")]);
    let thread = &sandbox.start("find the leak");
    ending(&sandbox, thread);
    sandbox.ok(&["host", "stop"]);

    sandbox.ok(&["send", thread, "mend it"]);
    assert_eq!(
        ending(&sandbox, thread)[4],
        "compaction: gemini cannot resume a session, and goes on from a recap"
    );
    for words in ["find the leak", "by the chimney", "mend it"] {
        assert!(sandbox.model.last().news().contains(words), "{words}");
    }
}

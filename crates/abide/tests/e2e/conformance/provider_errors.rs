//! The failures of a model's API that OpenCode and Gemini CLI give up on, or would sit out for hours.

use serde_json::{Value, json};
use testkit::model::{Step, text};
use testkit::{Agent, Sandbox};

use super::{ending, sandbox};

/// Makes a sandbox in which the agent's first call to the model fails with this error, however often it tries.
fn failing(agent: Agent, status: u16, mut error: Value) -> Sandbox {
    let sandbox = sandbox(agent);
    if agent == Agent::Gemini {
        let mut settings: Value = serde_json::from_str(&sandbox.read("../.gemini/settings.json")).unwrap();
        settings["general"]["maxAttempts"] = json!(1);
        sandbox.write("../.gemini/settings.json", &settings.to_string());
    }
    error["code"] = json!(status);
    for _ in 0..50 {
        sandbox.model.replies([Step::FailWithBody(status, json!({"error": error}))]);
    }
    sandbox
}

/// Starts a thread, and returns it once it has paused or failed.
fn run_until_it_gives_up(sandbox: &Sandbox) -> Value {
    let thread = sandbox.start("go");
    sandbox.until(&thread, |thread| thread["pause"].is_object() || crate::is_settled(thread))
}

fn passing_failures_are_waited_out(agent: Agent) {
    for status in [500, 522, 429] {
        let sandbox = failing(agent, status, json!({"message": "Not now"}));
        let thread = run_until_it_gives_up(&sandbox);
        assert_eq!(thread["pause"]["reason"], "outage", "{status}: {thread:#}");

        sandbox.model.forget().replies([text("Done.")]);
        assert_eq!(sandbox.ok(&["wait", thread["id"].as_str().unwrap()]), "Done.");
    }
}

#[test]
fn opencodes_passing_failures_are_waited_out() {
    passing_failures_are_waited_out(Agent::OpenCode);
}

#[test]
fn geminis_passing_failures_are_waited_out() {
    passing_failures_are_waited_out(Agent::Gemini);
}

#[test]
fn an_allowance_that_is_used_up_is_a_usage_limit() {
    let daily_quota = json!({
        "@type": "type.googleapis.com/google.rpc.QuotaFailure",
        "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
    });
    for (agent, error) in [
        (Agent::OpenCode, json!({"message": "No more", "type": "insufficient_quota"})),
        (Agent::Gemini, json!({"message": "No more", "details": [daily_quota]})),
    ] {
        let thread = run_until_it_gives_up(&failing(agent, 429, error));
        assert_eq!(thread["pause"]["reason"], "usage_limit", "{agent:?}: {thread:#}");
    }
}

#[test]
fn opencode_sits_out_a_short_retry_after_and_pauses_for_a_long_one() {
    let sandbox = sandbox(Agent::OpenCode);
    sandbox.model.replies([Step::Fail(429, "retry-after: 1\r\n")]);
    sandbox.model.replies([Step::Fail(429, "retry-after: 7200\r\n")]).replies([text("Done.")]);

    let paused = run_until_it_gives_up(&sandbox);

    assert_eq!(paused["pause"]["reason"], "usage_limit", "{paused:#}");
    let minutes_left = (paused["pause"]["resets_at"].as_i64().unwrap() - abide_sys::now_ms()) / 60_000;
    assert!((115..=120).contains(&minutes_left), "{paused:#}");
    assert_eq!(sandbox.model.requests().len(), 2);

    // The first of these waits for the reset, and the second tries at once.
    let thread = paused["id"].as_str().unwrap();
    sandbox.ok(&["continue", thread]);
    sandbox.ok(&["continue", thread]);
    assert!(ending(&sandbox, thread).contains(&"message: Done.".into()));
}

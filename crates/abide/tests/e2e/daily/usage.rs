//! Tokens and cost, summed over threads.

use serde_json::{Value, json};
use testkit::model::{delegate, text};
use testkit::{Agent, Running};

use super::repository;

/// The stand-in for the model counts this many tokens for each reply.
const REPLY_TOKENS: u64 = 20;

fn output_by_key(report: &Value) -> Vec<(&str, u64)> {
    let rows = report["rows"].as_array().unwrap();
    rows.iter().map(|row| (row["key"].as_str().unwrap(), row["output_tokens"].as_u64().unwrap())).collect()
}

#[test]
fn each_token_is_counted_once_and_a_cost_that_is_not_reported_is_null() {
    let mut sandbox = repository();
    sandbox.install(Agent::Codex);
    sandbox.model.replies([delegate("Reviewer", "codex")]).replies_as("Reviewer", [text("Looks right.")]);
    let parent = &sandbox.start("Have it reviewed");
    sandbox.ok(&["wait", parent]);
    let parents_tokens = sandbox.model.all_requests().len() as u64 * REPLY_TOKENS;
    let fork = &sandbox.ok(&["fork", parent]);
    sandbox.ok(&["send", fork, "Go on"]);
    let all_tokens = parents_tokens + REPLY_TOKENS;
    let report = |by: &str| sandbox.json(&["usage", "--json", "--by", by]);

    let by_thread = report("thread");
    assert_eq!(output_by_key(&by_thread), [(&**parent, parents_tokens), (fork, REPLY_TOKENS)]);
    assert_eq!(by_thread["rows"][0]["title"], "Have it reviewed");
    assert_eq!(by_thread["total"]["output_tokens"], all_tokens);
    assert_eq!(output_by_key(&report("project")), [(sandbox.project.to_str().unwrap(), all_tokens)]);

    let by_agent = report("agent");
    assert_eq!(output_by_key(&by_agent), [("claude", all_tokens - REPLY_TOKENS), ("codex", REPLY_TOKENS)]);
    assert!(by_agent["rows"][0]["cost_usd"].as_f64().unwrap() > 0.0);
    assert_eq!(by_agent["rows"][1].get("cost_usd"), Some(&Value::Null));
    assert_eq!(by_agent["agents_without_cost"], json!(["codex"]));
    let threads = sandbox.json(&["list", "--json"]);
    let child = threads.as_array().unwrap().iter().find(|thread| thread["agent"] == "codex").unwrap();
    assert_eq!(child["usage"].get("cost_usd"), Some(&Value::Null));

    // These two zones are a day and an hour apart, so they never have the same date.
    let last_day_in = |zone: &str| {
        let printed = Running::start(sandbox.command(&["usage", "--json"]).env("TZ", zone)).finish().ok();
        let report: Value = serde_json::from_str(&printed).unwrap();
        output_by_key(&report).last().unwrap().0.to_owned()
    };
    assert!(last_day_in("<+13>-13") > last_day_in("<-12>12"));

    assert_eq!(sandbox.json(&["usage", "--json", "--since=1h"])["total"]["output_tokens"], all_tokens);
    assert_eq!(sandbox.json(&["usage", "--json", "--since=2999-01-01"])["rows"], json!([]));
    assert_eq!(sandbox.http().get("/api/usage?since=soon").status, 400);
    assert_eq!(sandbox.http().get("/api/usage?time_zone=Nowhere").status, 400);
    sandbox.ok(&["set", parent, "--name", "review"]);
    assert!(sandbox.ok(&["usage", "--by=thread"]).contains("  review: Have it reviewed"));
    let table = sandbox.ok(&["usage", "--by=agent"]);
    assert!(table.lines().any(|line| line.starts_with("codex") && line.ends_with(" -")), "{table}");
    sandbox.ok(&["check"]);
}

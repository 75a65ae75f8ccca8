//! All that abide sends on a tour of an agent's features is valid by that protocol's own schema.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Value, json};
use testkit::model::{Hold, Step, bash, subagent, text};
use testkit::{Agent, Running, Sandbox, agents};

use super::{ending, sandbox};
use crate::says;

/// Returns each line that the agent was sent.
fn tour(sandbox: &Sandbox, agent: Agent, [first, second]: [&str; 2]) -> Vec<Value> {
    sandbox.script(
        &agent.name(),
        &format!("#!/bin/sh\ntee -a \"$HOME/sent\" | '{}' \"$@\"\n", agent.program().display()),
    );
    let (gate, hold) = (sandbox.gate("work"), Hold::default());
    sandbox.write("dot.gif", "GIF89a\x01\0\x01\0\0\0\0;");
    sandbox.model.replies([bash("touch made")]).replies([bash(&gate.command())]);
    let thread = &sandbox.ok(&["run", "--detach", "--model", first, "--attach", "dot.gif", "go"]);
    sandbox.answer(thread, &["deny", "--reason", "no"]);
    sandbox.answer(thread, &["allow"]);
    gate.await_begun();
    sandbox.ok(&["stop", thread]);
    sandbox.abide(&["wait", thread]).fails(1, &["stopped"]);

    // Codex compacts when it changes between these models.
    if agent == Agent::Codex {
        sandbox.model.replies([text("A summary.")]);
    }
    sandbox.model.replies([text("Half "), hold.step()]);
    sandbox.ok(&["send", thread, "--detach", "--model", second, "--mode", "plan", "again"]);
    sandbox.until(thread, says("Half"));
    sandbox.ok(&["host", "stop"]);
    ending(sandbox, thread);
    if agent == Agent::Codex {
        sandbox
            .model
            .replies([subagent("scout", true)])
            .replies([text("Sent "), hold.step()])
            .replies_as("scout", [text("Found.")]);
        sandbox.ok(&["send", thread, "--detach", "--mode", "ask", "--effort", "low", "delegate"]);
        sandbox.until(thread, says("Sent"));
        sandbox.ok(&["send", thread, "--steer", "hurry"]);
        sandbox.ok(&["send", thread, "/compact"]);
        sandbox.model.replies([Step::Tool(
            "Bash",
            json!({"command": "sh -c 'sleep 1000'", "run_in_background": true}),
        )]);
        sandbox.ok(&["send", thread, "--detach", "serve"]);
        sandbox.answer(thread, &["allow"]);
        assert_eq!(
            sandbox.json(&["wait", thread, "--json"])["background"][0]["command"],
            "sh -c 'sleep 1000'"
        );
        sandbox.ok(&["stop", thread]);
        sandbox.until(thread, |thread| thread["background"] == json!([]));
    }
    sandbox.read("../sent").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each case is a schema's file, the name of one of its definitions or else nothing, and a value.
#[track_caller]
fn assert_valid(cases: Vec<(PathBuf, Option<&str>, &Value)>) {
    for (file, definition, value) in cases {
        let mut schema: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        if let Some(name) = definition {
            schema = json!({"$schema": schema["$schema"], "$defs": schema["$defs"], "$ref": format!("#/$defs/{name}")});
        }
        jsonschema::validate(&schema, value).unwrap_or_else(|error| panic!("{value}: {error}"));
    }
}

#[track_caller]
fn assert_methods(sent: &[Value], expected: &str) {
    let methods: BTreeSet<_> = sent.iter().filter_map(|line| line["method"].as_str()).collect();
    assert_eq!(methods, expected.split_whitespace().collect());
}

#[test]
fn codex() {
    let sandbox = sandbox(Agent::Codex);
    let generate = ["app-server", "generate-json-schema", "--experimental", "--out", "../schemas"];
    Running::start(&mut sandbox.program("codex", &generate)).finish().ok();
    let sent = tour(&sandbox, Agent::Codex, ["gpt-5.5", "gpt-6.3-astra"]);
    assert_methods(
        &sent,
        "initialize initialized model/list modelProvider/list account/read thread/read thread/start thread/resume thread/inject_items thread/compact/start
         thread/backgroundTerminals/list thread/backgroundTerminals/terminate turn/start turn/steer turn/interrupt",
    );
    let cases = sent.iter().map(|line| {
        let (name, value) = match (line["method"].is_string(), line["id"].is_null()) {
            (true, false) => ("ClientRequest", line),
            (true, true) => ("ClientNotification", line),
            (false, _) => ("CommandExecutionRequestApprovalResponse", &line["result"]),
        };
        (sandbox.home.join(format!("schemas/{name}.json")), None, value)
    });
    assert_valid(cases.collect());
}

#[test]
fn acp() {
    let mut sandbox = sandbox(Agent::Gemini);
    sandbox.env.insert("GEMINI_CLI_TRUST_WORKSPACE".into(), "true".into());
    let sent = tour(&sandbox, Agent::Gemini, ["gemini-2.5-pro", "gemini-2.5-flash"]);
    assert_methods(
        &sent,
        "initialize session/new session/load session/prompt session/cancel session/set_mode session/set_model",
    );
    let file = agents::install().join("node_modules/@agentclientprotocol/sdk/schema/v1/schema.json");
    let schema: Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
    let cases = sent.iter().filter_map(|line| {
        let (name, value) = match line["method"].as_str() {
            // Gemini CLI's way to change the model, which the protocol has replaced.
            Some("session/set_model") => return None,
            Some(method) => {
                let is_it = |(name, about): &(&String, &Value)| {
                    about["x-method"] == method && !name.ends_with("Response")
                };
                (schema["$defs"].as_object().unwrap().iter().find(is_it).unwrap().0.as_str(), &line["params"])
            }
            None => ("RequestPermissionResponse", &line["result"]),
        };
        Some((file.clone(), Some(name), value))
    });
    assert_valid(cases.collect());
}

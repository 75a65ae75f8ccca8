//! All that abide sends on a tour of an agent's features is valid by that protocol's own schema.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use testkit::model::{Hold, Step, bash, subagent, text};
use testkit::{Agent, Running, Sandbox, agents};

use super::{ending, sandbox};
use crate::says;

/// Takes the agent through its features, on one model and then another. Returns each line that it was sent.
fn tour(sandbox: &Sandbox, agent: Agent, first_model: &str, second_model: &str) -> Vec<Value> {
    let logging_agent =
        format!("#!/bin/sh\ntee -a \"$HOME/sent\" | '{}' \"$@\"\n", agent.program().display());
    sandbox.script(&agent.name(), &logging_agent);
    let gate = sandbox.gate("work");
    let hold = Hold::default();
    sandbox.write("dot.gif", "GIF89a\x01\0\x01\0\0\0\0;");

    sandbox.model.replies([bash("touch made")]).replies([bash(&gate.command())]);
    let thread = &sandbox.ok(&["run", "--detach", "--model", first_model, "--attach", "dot.gif", "go"]);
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
    sandbox.ok(&["send", thread, "--detach", "--model", second_model, "--mode", "plan", "again"]);
    sandbox.until(thread, says("Half"));
    sandbox.ok(&["host", "stop"]);
    ending(sandbox, thread);

    if agent == Agent::Codex {
        sandbox.model.replies([subagent("scout", true)]).replies([text("Sent "), hold.step()]);
        sandbox.model.replies_as("scout", [text("Found.")]);
        sandbox.ok(&["send", thread, "--detach", "--mode", "ask", "--effort", "low", "delegate"]);
        sandbox.until(thread, says("Sent"));
        sandbox.ok(&["send", thread, "--steer", "hurry"]);
        sandbox.ok(&["send", thread, "/compact"]);

        let server = Step::Tool("Bash", json!({"command": "sh -c 'sleep 1000'", "run_in_background": true}));
        sandbox.model.replies([server]);
        sandbox.ok(&["send", thread, "--detach", "serve"]);
        sandbox.answer(thread, &["allow"]);
        let serving = sandbox.json(&["wait", thread, "--json"]);
        assert_eq!(serving["background"][0]["command"], "sh -c 'sleep 1000'");
        sandbox.ok(&["stop", thread]);
        sandbox.until(thread, |thread| thread["background"] == json!([]));
    }

    sandbox.read("../sent").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Validates `value` by one `definition` in a schema's file, or by the whole schema if none is named.
#[track_caller]
fn assert_valid(schema_file: &Path, definition: Option<&str>, value: &Value) {
    let mut schema: Value = serde_json::from_slice(&std::fs::read(schema_file).unwrap()).unwrap();
    if let Some(name) = definition {
        let reference = format!("#/$defs/{name}");
        schema = json!({"$schema": schema["$schema"], "$defs": schema["$defs"], "$ref": reference});
    }
    if let Err(error) = jsonschema::validate(&schema, value) {
        panic!("{value}: {error}");
    }
}

/// Returns the name under which ACP's schema defines the parameters of `method`.
fn acp_params_definition<'a>(schema: &'a Value, method: &str) -> &'a str {
    for (name, definition) in schema["$defs"].as_object().unwrap() {
        if definition["x-method"] == method && !name.ends_with("Response") {
            return name;
        }
    }
    panic!("the schema does not define {method}");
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

    let sent = tour(&sandbox, Agent::Codex, "gpt-5.5", "gpt-6.3-astra");

    assert_methods(
        &sent,
        "initialize initialized hooks/list skills/list model/list modelProvider/list account/read thread/read thread/start thread/resume thread/inject_items thread/compact/start
         thread/backgroundTerminals/list thread/backgroundTerminals/terminate turn/start turn/steer turn/interrupt",
    );
    let schema_file = |name: &str| sandbox.home.join(format!("schemas/{name}.json"));
    for line in &sent {
        if !line["method"].is_string() {
            assert_valid(&schema_file("CommandExecutionRequestApprovalResponse"), None, &line["result"]);
        } else if line["id"].is_null() {
            assert_valid(&schema_file("ClientNotification"), None, line);
        } else {
            assert_valid(&schema_file("ClientRequest"), None, line);
        }
    }
}

#[test]
fn acp() {
    let mut sandbox = sandbox(Agent::Gemini);
    sandbox.env.insert("GEMINI_CLI_TRUST_WORKSPACE".into(), "true".into());

    let sent = tour(&sandbox, Agent::Gemini, "gemini-2.5-pro", "gemini-2.5-flash");

    assert_methods(
        &sent,
        "initialize session/new session/load session/prompt session/cancel session/set_mode session/set_model",
    );
    let file = agents::install().join("node_modules/@agentclientprotocol/sdk/schema/v1/schema.json");
    let schema: Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
    for line in &sent {
        match line["method"].as_str() {
            // This is Gemini CLI's way to change the model, which the protocol has replaced.
            Some("session/set_model") => {}
            Some(method) => {
                assert_valid(&file, Some(acp_params_definition(&schema, method)), &line["params"])
            }
            None => assert_valid(&file, Some("RequestPermissionResponse"), &line["result"]),
        }
    }
}

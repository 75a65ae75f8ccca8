//! OpenCode's list, against the OpenAPI document that the installed program prints.

use std::collections::BTreeSet;

use abide_core::agent::Observation;
use serde_json::{Value, json};
use testkit::{Agent, Running};

use super::Section;
use crate::conformance::bare_adapter::BareAdapter;
use crate::conformance::sandbox;

const LIST: &str = include_str!("../../../../../abide-agents/src/opencode/coverage.toml");

fn resolve<'a>(document: &'a Value, schema: &'a Value) -> &'a Value {
    match schema["$ref"].as_str() {
        Some(reference) => document.pointer(reference.trim_start_matches('#')).unwrap(),
        None => schema,
    }
}

/// Returns the value of the field `tag` in each variant of a union.
fn tags(document: &Value, union: &Value, tag: &str) -> BTreeSet<String> {
    let mut tags = BTreeSet::new();
    for variant in union["anyOf"].as_array().unwrap() {
        let name = &resolve(document, variant)["properties"][tag]["enum"][0];
        tags.insert(name.as_str().unwrap().into());
    }
    tags
}

#[test]
fn the_list_has_all_that_opencode_publishes() {
    let sandbox = sandbox(Agent::OpenCode);
    Running::start(&mut sandbox.program("sh", &["-c", "opencode generate > openapi.json"])).finish().ok();
    let document: Value = serde_json::from_str(&sandbox.read("openapi.json")).unwrap();
    let schemas = &document["components"]["schemas"];
    let errors = &schemas["EventSessionError"]["properties"]["properties"]["properties"]["error"];

    for (section, union, tag) in [
        ("events", &schemas["Event"], "type"),
        ("parts", &schemas["Part"], "type"),
        ("statuses", &schemas["SessionStatus"], "type"),
        ("errors", errors, "name"),
        ("mcp_statuses", &schemas["MCPStatus"], "status"),
    ] {
        Section::read(LIST, section).assert_covers(&tags(&document, union, tag));
    }
}

/// Returns an adapter whose model is writing the message `m` in the session `s`.
fn adapter_in_turn() -> BareAdapter {
    let record = json!({"root": "s", "turn": {"has_begun": true}, "speaking": {"s": "m"}});
    BareAdapter::new(json!({"opencode/1": record}))
}

fn event(kind: &str, mut properties: Value) -> Value {
    properties["sessionID"] = json!("s");
    json!({"event": {"type": kind, "properties": properties}})
}

#[test]
fn no_listed_event_is_unknown_and_none_that_is_passed_over_has_an_effect() {
    let events = Section::read(LIST, "events");
    for kind in &events.handled {
        let observed = adapter_in_turn().read(event(kind, json!({}))).observations;
        assert!(!observed.iter().any(|seen| matches!(seen, Observation::Unknown(_))), "{kind}");
    }
    for kind in events.passed_over.keys() {
        assert_eq!(adapter_in_turn().read(event(kind, json!({}))).observations, [], "{kind}");
    }
}

#[test]
fn each_listed_error_fails_the_turn_in_words() {
    for name in Section::read(LIST, "errors").names() {
        let data = if name == "MessageOutputLengthError" { json!({}) } else { json!({"message": "Why"}) };
        let mut adapter = adapter_in_turn();
        adapter.read(event("session.error", json!({"error": {"name": name, "data": data}})));

        let observed =
            adapter.read(event("session.status", json!({"status": {"type": "idle"}}))).observations;

        let [Observation::TurnFailed(failure)] = observed.as_slice() else { panic!("{name}: {observed:?}") };
        assert!(!failure.text.contains('{'), "{name}: {}", failure.text);
    }
}

#[test]
fn what_opencodes_terminal_would_show_becomes_a_notice() {
    let file =
        json!({"type": "file", "sessionID": "s", "messageID": "m", "mime": "image/png", "url": "data:,"});
    let error = json!({"name": "UnknownError", "data": {"message": "Failed to load plugin"}});
    let retry = json!({"type": "retry", "attempt": 1, "message": "Overloaded", "next": 1});
    for (line, expected) in [
        (
            event("tui.toast.show", json!({"title": "Lint", "message": "Off", "variant": "error"})),
            "Lint: Off",
        ),
        (
            event("mcp.browser.open.failed", json!({"mcpName": "docs", "url": "http://x.test"})),
            "http://x.test",
        ),
        (event("installation.update-available", json!({"version": "9.9"})), "9.9"),
        (event("session.deleted", json!({})), "deleted"),
        (event("message.part.updated", json!({"part": file})), "image/png"),
        (
            json!({"event": {"type": "session.error", "properties": {"error": error}}}),
            "Failed to load plugin",
        ),
        (
            json!({"event": {"type": "session.status", "properties": {"sessionID": "child", "status": retry}}}),
            "Overloaded",
        ),
        (
            json!({"id": "greet:mcp", "status": 200, "body": {"docs": {"status": "needs_auth"}}}),
            "mcp auth docs",
        ),
    ] {
        let notices = adapter_in_turn().notices_for(line);
        assert!(notices.contains(expected), "{expected}: {notices}");
    }
}

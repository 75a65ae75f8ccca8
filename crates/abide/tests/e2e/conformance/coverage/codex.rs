//! Codex's list, against the schema that it generates. The frames here are made by hand, since most of them
//! take an account or a provider that the stand-in cannot be.

use std::collections::BTreeSet;

use abide_agents::{AdapterRecord, Output};
use abide_core::agent::Observation;
use abide_core::model::{FailureKind, Level};
use serde_json::{Value, json};
use testkit::{Agent, Running};

use super::Section;
use crate::conformance::bare_adapter::EmptyDisk;
use crate::conformance::sandbox;

const LIST: &str = include_str!("../../../../../abide-agents/src/codex/coverage.toml");

fn published_schema(name: &str) -> Value {
    let sandbox = sandbox(Agent::Codex);
    let generate = ["app-server", "generate-json-schema", "--experimental", "--out", "schemas"];
    Running::start(&mut sandbox.program("codex", &generate)).finish().ok();
    serde_json::from_str(&sandbox.read(format!("schemas/{name}.json"))).unwrap()
}

/// Returns the names by which the variants of a union differ in their field `tag`.
fn variant_names(union: &Value, tag: &str) -> BTreeSet<String> {
    let variants = union["oneOf"].as_array().unwrap().iter();
    variants.map(|variant| variant["properties"][tag]["enum"][0].as_str().unwrap().into()).collect()
}

/// Returns what an adapter in mid-turn makes of a frame.
fn read(frame: &Value) -> Output {
    let stored = json!({"codex/1": {"root": "main", "turn": {"id": "turn", "is_retrying": false}}});
    let mut record: AdapterRecord = serde_json::from_value(stored).unwrap();
    let mut out = Output::default();
    record.adapter().read(frame.to_string().as_bytes(), &EmptyDisk, &mut out);
    out
}

fn is_unknown(frame: &Value) -> bool {
    read(frame).observations.iter().any(|observation| matches!(observation, Observation::Unknown(_)))
}

#[track_caller]
fn assert_declined_with_a_warning(request: &Value, subject: &str) {
    let out = read(request);
    let [Observation::Notice(Level::Warning, text)] = &out.observations[..] else { panic!("{out:?}") };
    assert!(text.contains(subject) && text.contains("declined"), "{text}");
    let [reply] = &out.lines[..] else { panic!("{out:?}") };
    assert!(reply.contains(r#""error""#), "{reply}");
}

#[test]
fn notifications_and_items() {
    let schema = published_schema("ServerNotification");

    let notifications = Section::read(LIST, "notifications");
    notifications.assert_covers(&variant_names(&schema, "method"));
    let notification = |method: &str| json!({"method": method, "params": {"item": {"type": "reasoning"}}});
    for method in notifications.names() {
        assert!(!is_unknown(&notification(method)), "{method}");
    }
    for method in &notifications.handled {
        let is_passed_over_by_mistake =
            notifications.passed_over.keys().any(|other| method.starts_with(other));
        assert!(!is_passed_over_by_mistake, "{method}");
    }
    assert!(is_unknown(&notification("thread/somethingNew")));

    let items = Section::read(LIST, "items");
    items.assert_covers(&variant_names(&schema["definitions"]["ThreadItem"], "type"));
    let completion = |kind: &str| json!({"method": "item/completed", "params": {"item": {"type": kind}}});
    for kind in items.names() {
        assert!(!is_unknown(&completion(kind)), "{kind}");
    }
    assert!(is_unknown(&completion("somethingNew")));
}

#[test]
fn requests() {
    let schema = published_schema("ServerRequest");

    let requests = Section::read(LIST, "requests");
    requests.assert_covers(&variant_names(&schema, "method"));
    for method in requests.passed_over.keys().map(String::as_str).chain(["somethingNew"]) {
        assert_declined_with_a_warning(&json!({"id": 0, "method": method, "params": {}}), method);
    }

    let kinds = variants_in(&schema["definitions"]["CommandExecutionApprovalKind"]);
    let kinds = kinds.into_iter().map(|(name, _)| name).collect();
    Section::read(LIST, "command_approvals").assert_covers(&kinds);

    let modes = Section::read(LIST, "elicitation_modes");
    modes.assert_covers(&variant_names(&schema["definitions"]["McpServerElicitationRequestParams"], "mode"));
    let elicitation = |mode: &str| {
        let params = json!({"serverName": "shop", "mode": mode, "message": "Sure?"});
        json!({"id": 0, "method": "mcpServer/elicitation/request", "params": params})
    };
    for mode in modes.passed_over.keys() {
        assert_declined_with_a_warning(&elicitation(mode), "shop asks: Sure?");
    }
    for mode in &modes.handled {
        assert!(matches!(read(&elicitation(mode)).observations[..], [Observation::Asked(_)]), "{mode}");
    }
}

/// An enum's variant is a name from a list, or an object with one field. This returns one of each, with its name.
fn variants_in(schema: &Value) -> Vec<(String, Value)> {
    let mut variants = Vec::new();
    for name in schema["enum"].as_array().into_iter().flatten() {
        variants.push((name.as_str().unwrap().into(), name.clone()));
    }
    for name in schema["required"].as_array().into_iter().flatten() {
        let name = name.as_str().unwrap();
        variants.push((name.into(), json!({name: {}})));
    }
    for union in ["oneOf", "anyOf"] {
        variants.extend(schema[union].as_array().into_iter().flatten().flat_map(variants_in));
    }
    variants
}

#[test]
fn errors() {
    let published = variants_in(&published_schema("ServerNotification")["definitions"]["CodexErrorInfo"]);
    let tables = [
        ("passing_errors", FailureKind::Passing),
        ("limit_errors", FailureKind::UsageLimit { resets_at: None }),
        ("final_errors", FailureKind::Other),
    ];
    let handled = tables.iter().flat_map(|(table, _)| Section::read(LIST, table).handled).collect();
    let all_tables = Section { handled, passed_over: Default::default() };
    all_tables.assert_covers(&published.iter().map(|(name, _)| name.clone()).collect());

    for (table, expected) in tables {
        for name in Section::read(LIST, table).handled {
            let (_, info) = published.iter().find(|(other, _)| *other == name).unwrap();
            let turn = json!({"status": "failed", "error": {"message": "It broke.", "codexErrorInfo": info}});
            let out = read(&json!({"method": "turn/completed", "params": {"turn": turn}}));
            let Some(Observation::TurnFailed(failure)) = out.observations.last() else { panic!("{out:?}") };
            assert_eq!(failure.kind, expected, "{name}");
            assert!(failure.text.contains("It broke."), "{name}");
        }
    }
}

#[test]
fn what_the_stand_in_cannot_bring_about_is_shown_too() {
    let validator = jsonschema::validator_for(&published_schema("ServerNotification")).unwrap();
    let item = |item: Value| json!({"item": item, "startedAtMs": 1, "completedAtMs": 2});
    let review = json!({
        "action": {"type": "command", "command": "rm -r x", "cwd": "/", "source": "shell"},
        "review": {"status": "denied", "rationale": "Too wide"},
        "decisionSource": "agent", "reviewId": "1", "startedAtMs": 1, "completedAtMs": 2,
    });
    let buffering = json!({"model": "a", "reasons": [], "useCases": [], "showBufferingUi": true});
    let limits = json!({"rateLimits": {"primary": {"usedPercent": 92, "windowDurationMins": 300}}});
    let page = json!({"type": "openPage", "url": "http://page"});
    let cases = [
        ("guardianWarning", json!({"message": "Careful"}), "Careful"),
        (
            "model/rerouted",
            json!({"fromModel": "a", "toModel": "b", "reason": "highRiskCyberActivity"}),
            "to b and not to a",
        ),
        ("model/verification", json!({"verifications": ["trustedAccessForCyber"]}), "trustedAccessForCyber"),
        ("model/safetyBuffering/updated", buffering, "safety check"),
        (
            "modelProvider/authRecoveryStarted",
            json!({"provider": "p", "message": "Signing in"}),
            "Signing in",
        ),
        (
            "account/gatewayOAuth/changed",
            json!({"providerId": "p", "status": "started", "authUrl": "http://in"}),
            "http://in",
        ),
        ("account/rateLimits/updated", limits, "90% of Codex's 5-hour usage limit"),
        ("item/autoApprovalReview/completed", review, "denied rm -r x"),
        ("autoApprovalReview/strictReviewRequired", json!({"startedAtMs": 1}), "checks each call"),
        (
            "item/commandExecution/terminalInteraction",
            json!({"itemId": "1", "processId": "2", "stdin": "yes please"}),
            "yes please",
        ),
        ("turn/plan/updated", json!({"plan": [], "explanation": "A new way"}), "A new way"),
        (
            "item/started",
            item(json!({"type": "imageGeneration", "id": "1", "status": "in_progress", "result": ""})),
            "Generate an image",
        ),
        (
            "item/completed",
            item(json!({"type": "webSearch", "id": "1", "query": "", "action": page})),
            "Read http://page",
        ),
        (
            "item/completed",
            item(json!({"type": "enteredReviewMode", "id": "1", "review": "the diff"})),
            "review: the diff",
        ),
        (
            "item/completed",
            item(json!({"type": "exitedReviewMode", "id": "1", "review": "Two bugs"})),
            "Two bugs",
        ),
    ];
    for (method, mut params, expected) in cases {
        params["threadId"] = json!("main");
        params["turnId"] = json!("turn");
        let frame = json!({"method": method, "params": params});
        assert!(validator.is_valid(&frame), "{frame}");
        assert!(!is_unknown(&frame), "{frame}");
        let shown = serde_json::to_string(&read(&frame).observations).unwrap();
        assert!(shown.contains(expected), "{shown}");
    }
}

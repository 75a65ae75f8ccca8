//! ACP's list, against the schema in the protocol's own package.

use std::collections::BTreeSet;

use abide_core::agent::Observation;
use serde_json::{Value, json};
use testkit::agents;

use super::Section;
use crate::conformance::bare_adapter::BareAdapter;

const LIST: &str = include_str!("../../../../../abide-agents/src/acp/coverage.toml");

fn schema() -> Value {
    let file = agents::install().join("node_modules/@agentclientprotocol/sdk/schema/v1/schema.json");
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

/// Returns the methods that an agent can call, of the definitions whose names end in `suffix`.
fn methods(definitions: &Value, suffix: &str) -> BTreeSet<String> {
    let mut methods = BTreeSet::new();
    for (name, definition) in definitions.as_object().unwrap() {
        if name.ends_with(suffix) && definition["x-side"] != "agent" {
            methods.extend(definition["x-method"].as_str().map(String::from));
        }
    }
    methods
}

/// Returns the constant that each variant of a union has at `pointer`. A catch-all variant has none.
fn constants(union: &Value, pointer: &str) -> BTreeSet<String> {
    let variants = union["oneOf"].as_array().or(union["anyOf"].as_array()).unwrap();
    let constants = variants.iter().filter_map(|variant| variant.pointer(pointer));
    constants.map(|constant| constant.to_string().trim_matches('"').into()).collect()
}

#[test]
fn the_list_has_all_that_the_schema_has() {
    let definitions = &schema()["$defs"];
    for (section, published) in [
        ("requests", methods(definitions, "Request")),
        ("notifications", methods(definitions, "Notification")),
        ("updates", constants(&definitions["SessionUpdate"], "/properties/sessionUpdate/const")),
        ("content", constants(&definitions["ContentBlock"], "/properties/type/const")),
        ("tool_content", constants(&definitions["ToolCallContent"], "/properties/type/const")),
        ("stop_reasons", constants(&definitions["StopReason"], "/const")),
        ("error_codes", constants(&definitions["ErrorCode"], "/const")),
    ] {
        Section::read(LIST, section).assert_covers(&published);
    }
}

fn adapter_in_turn() -> BareAdapter {
    BareAdapter::new(json!({"acp/1": {"is_ready": true, "prompt": [1, true], "consent": {"mode": "ask"}}}))
}

/// Wraps an update, which has to be valid by the schema.
#[track_caller]
fn notification(update: &Value) -> Value {
    let whole = schema();
    let schema =
        json!({"$schema": whole["$schema"], "$defs": whole["$defs"], "$ref": "#/$defs/SessionUpdate"});
    assert!(jsonschema::is_valid(&schema, update), "{update}");
    json!({"method": "session/update", "params": {"sessionId": "s", "update": update}})
}

fn is_unknown(observation: &Observation) -> bool {
    matches!(observation, Observation::Unknown(_))
}

#[test]
fn each_listed_request_is_asked_or_is_declined_with_a_notice() {
    let params =
        json!({"sessionId": "s", "toolCall": {"toolCallId": "1"}, "options": [], "message": "Name?"});
    for method in Section::read(LIST, "requests").names() {
        let out = adapter_in_turn().read(json!({"id": 7, "method": method, "params": params}));
        match out.observations.as_slice() {
            [.., Observation::Asked(_)] => assert_eq!(method, "session/request_permission"),
            [Observation::Notice(_, text)] => {
                assert!(text.contains("declined"), "{text}");
                assert_eq!(text.contains("Name?"), method == "elicitation/create", "{text}");
                assert_eq!(out.lines.len(), 1, "{method}");
            }
            other => panic!("{method}: {other:?}"),
        }
    }
}

#[test]
fn no_listed_notification_is_unknown() {
    let params = json!({"update": {"sessionUpdate": "session_info_update"}});
    for method in Section::read(LIST, "notifications").names() {
        let observed = adapter_in_turn().read(json!({"method": method, "params": params})).observations;
        assert!(!observed.iter().any(is_unknown), "{method}");
    }
    let signed_out = json!({"method": "auth/status_update", "params": {"state": "unauthenticated"}});
    assert!(adapter_in_turn().notices_for(signed_out).contains("not signed in"));
}

#[test]
fn a_request_that_the_agent_takes_back_is_withdrawn() {
    let mut adapter = adapter_in_turn();
    let params = json!({"sessionId": "s", "toolCall": {"toolCallId": "1"}, "options": []});
    adapter.read(json!({"id": 7, "method": "session/request_permission", "params": params}));

    let out = adapter.read(json!({"method": "$/cancel_request", "params": {"requestId": 7}}));

    assert_eq!(out.observations, [Observation::AskWithdrawn { key: "7".into() }]);
    assert_eq!(out.lines.len(), 1);
}

#[test]
fn each_handled_update_has_an_effect_and_no_other_has() {
    let text = json!({"type": "text", "text": "Hello"});
    let model = json!({"id": "m", "name": "M", "category": "model", "type": "select", "currentValue": "a", "options": []});
    let samples = json!({
        "agent_message_chunk": {"content": text},
        "agent_thought_chunk": {"content": text},
        "available_commands_update": {"availableCommands": []},
        "compaction_update": {"compactionId": "1", "status": "completed"},
        "config_option_update": {"configOptions": [model]},
        "current_mode_update": {"currentModeId": "plan"},
        "notice": {"severity": "warning", "title": "Mind"},
        "plan": {"entries": []},
        "tool_call": {"toolCallId": "1", "title": "Look", "status": "in_progress"},
        "tool_call_update": {"toolCallId": "1", "status": "completed"},
        "usage_update": {"used": 1, "size": 2, "cost": {"amount": 1, "currency": "USD"}},
    });
    let updates = Section::read(LIST, "updates");
    for kind in &updates.handled {
        let mut update = samples[kind].clone();
        update["sessionUpdate"] = json!(kind);
        let mut adapter = BareAdapter::new(json!({"acp/1": {"is_ready": true, "cost_usd": 0}}));
        let out = adapter.read(notification(&update));
        assert!(!out.observations.is_empty() || out.catalog.is_some(), "{kind}");
        assert!(!out.observations.iter().any(is_unknown), "{kind}");
    }
    for kind in updates.passed_over.keys() {
        let frame = json!({"method": "session/update", "params": {"update": {"sessionUpdate": kind}}});
        assert_eq!(adapter_in_turn().read(frame).observations, [], "{kind}");
    }
}

#[test]
fn each_kind_of_content_shows_in_a_message_and_in_a_result() {
    let samples = json!({
        "audio": {"data": "", "mimeType": "audio/sample"},
        "image": {"data": "", "mimeType": "image/sample"},
        "resource": {"resource": {"uri": "file:///a", "text": "sample"}},
        "resource_link": {"name": "A", "uri": "file:///sample"},
        "text": {"text": "sample"},
    });
    for kind in Section::read(LIST, "content").names() {
        let mut block = samples[kind].clone();
        block["type"] = json!(kind);
        let message = json!({"sessionUpdate": "agent_message_chunk", "content": block});
        let result = json!({
            "sessionUpdate": "tool_call_update", "toolCallId": "1", "status": "completed",
            "content": [{"type": "content", "content": block}],
        });
        for update in [message, result] {
            let shown = match adapter_in_turn().read(notification(&update)).observations.pop() {
                Some(Observation::Text { text, .. }) => text,
                Some(Observation::ToolEnded { result, .. }) => result.output,
                other => panic!("{update}: {other:?}"),
            };
            assert!(shown.contains("sample"), "{update}: {shown}");
        }
    }
}

#[test]
fn every_stop_reason_but_one_and_every_error_fails_the_turn() {
    for reason in Section::read(LIST, "stop_reasons").names() {
        let reply = json!({"id": "session/prompt#1", "result": {"stopReason": reason}});
        let end = adapter_in_turn().read(reply).observations.pop().unwrap();
        assert_eq!(matches!(end, Observation::TurnFailed(_)), reason != "end_turn", "{reason}: {end:?}");
    }
    for code in Section::read(LIST, "error_codes").names() {
        let error = json!({"code": code.parse::<i32>().unwrap(), "message": "Why"});
        let end =
            adapter_in_turn().read(json!({"id": "session/prompt#1", "error": error})).observations.pop();
        assert!(
            matches!(&end, Some(Observation::TurnFailed(failure)) if failure.text.contains("Why")),
            "{end:?}"
        );
    }
}

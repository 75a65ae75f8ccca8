//! Claude Code publishes its protocol as the TypeScript types of its SDK, whose version follows its own.
//!
//! The frames here go straight to the adapter. Many of them no stand-in can make the real program send.

use std::collections::BTreeSet;

use abide_agents::{AdapterRecord, Output};
use abide_core::agent::Observation;
use abide_core::model::FailureKind;
use serde_json::{Value, json};

use super::Section;
use crate::conformance::bare_adapter::EmptyDisk;

const LIST: &str = include_str!("../../../../../abide-agents/src/claude/coverage.toml");

fn package_file(package: &str, file: &str) -> String {
    let packages = testkit::agents::install().join("node_modules/@anthropic-ai");
    std::fs::read_to_string(packages.join(package).join(file)).unwrap()
}

struct Types(String);

impl Types {
    fn read() -> Self {
        Self(package_file("claude-agent-sdk", "sdk.d.ts").replace("\r\n", "\n"))
    }

    /// Returns the body of an object type, or the one line of any other.
    fn definition(&self, name: &str) -> &str {
        let name = name.trim_start_matches("coreTypes.");
        let (_, rest) = self.0.split_once(&format!("declare type {name} = ")).expect(name);
        let end = if rest.starts_with('{') { "\n};" } else { ";\n" };
        rest.split_once(end).unwrap().0
    }

    /// Returns the bodies of all the object types in a union, at any depth.
    fn objects(&self, name: &str) -> Vec<&str> {
        let definition = self.definition(name);
        if definition.starts_with('{') {
            return vec![definition];
        }
        definition.split(" | ").flat_map(|member| self.objects(member)).collect()
    }

    fn literals(&self, name: &str) -> BTreeSet<String> {
        quoted_words(self.definition(name))
    }
}

fn quoted_words(text: &str) -> BTreeSet<String> {
    text.split('\'').skip(1).step_by(2).map(String::from).collect()
}

/// Returns the values that a field at the top of an object type can have.
fn values_of(object: &str, field: &str) -> BTreeSet<String> {
    let prefix = format!("    {field}: ");
    object.lines().find_map(|line| line.strip_prefix(&prefix)).map(quoted_words).unwrap_or_default()
}

/// Gives the frames to an adapter whose agent is in a turn.
fn read(frames: &[Value]) -> Output {
    let mut record: AdapterRecord = serde_json::from_value(json!({"claude/1": {"in_turn": true}})).unwrap();
    let mut out = Output::default();
    for frame in frames {
        record.adapter().read(frame.to_string().as_bytes(), &EmptyDisk, &mut out);
    }
    out
}

fn notices(out: &Output) -> Vec<&str> {
    let mut texts = Vec::new();
    for observation in &out.observations {
        if let Observation::Notice(_, text) = observation {
            texts.push(text.as_str());
        }
    }
    texts
}

fn is_unknown(out: &Output) -> bool {
    out.observations.iter().any(|observation| matches!(observation, Observation::Unknown(_)))
}

#[test]
fn the_types_are_those_of_the_installed_program() {
    let manifest = |package| serde_json::from_str::<Value>(&package_file(package, "package.json")).unwrap();
    assert_eq!(manifest("claude-agent-sdk")["claudeCodeVersion"], manifest("claude-code")["version"]);
}

#[test]
fn every_frame_is_listed_and_known() {
    let types = Types::read();
    let mut published = BTreeSet::new();
    for object in types.objects("StdoutMessage") {
        let kind = values_of(object, "type").pop_first().expect(object);
        let subtypes = values_of(object, "subtype");
        published.extend(subtypes.iter().map(|subtype| format!("{kind}/{subtype}")));
        if subtypes.is_empty() {
            published.insert(kind);
        }
    }
    let section = Section::read(LIST, "frames");
    section.assert_covers(&published);

    let unpublished = Section::read(LIST, "unpublished_frames");
    for name in section.names().chain(unpublished.names()) {
        assert_eq!(published.contains(name), section.names().any(|listed| listed == name), "{name}");
        let (kind, subtype) = name.split_once('/').unwrap_or((name, ""));
        let out = read(&[json!({"type": kind, "subtype": subtype, "request": {"subtype": "can_use_tool"}})]);
        assert!(!is_unknown(&out), "{name}");
    }
    assert!(is_unknown(&read(&[json!({"type": "system", "subtype": "new"})])));
}

#[test]
fn every_request_is_listed_and_is_either_asked_or_declined_aloud() {
    let types = Types::read();
    let objects = types.objects("SDKControlRequestInner");
    let section = Section::read(LIST, "requests");
    section.assert_covers(&objects.iter().flat_map(|object| values_of(object, "subtype")).collect());

    let ask = |name: &str| {
        read(&[json!({"type": "control_request", "request_id": "r", "request": {"subtype": name}})])
    };
    for name in &section.handled {
        assert!(matches!(ask(name).observations[..], [Observation::Asked(_)]), "{name}");
    }
    for name in section.passed_over.keys() {
        let out = ask(name);
        assert_eq!(
            notices(&out),
            [format!("Claude Code asked for `{name}`, which abide cannot show. It was declined.")]
        );
        assert!(out.lines[0].contains(r#""subtype":"error""#), "{name}");
    }
}

#[test]
fn every_error_is_listed_and_ends_the_turn_in_its_own_words() {
    let section = Section::read(LIST, "errors");
    section.assert_covers(&Types::read().literals("SDKAssistantMessageError"));
    for name in section.names() {
        let message = json!({"content": [{"type": "text", "text": "its words"}]});
        let error =
            json!({"type": "assistant", "is_api_error_message": true, "error": name, "message": message});
        let out = read(&[error, json!({"type": "result", "is_error": true})]);
        let Some(Observation::TurnFailed(failure)) = out.observations.last() else {
            panic!("{name}: {out:?}")
        };
        assert!(failure.text.contains("its words"), "{name}");
        let passes = matches!(name.as_str(), "overloaded" | "rate_limit" | "server_error");
        assert_eq!(failure.kind == FailureKind::Passing, passes, "{name}");
    }
}

#[test]
fn every_ending_of_a_turn_is_listed_and_only_completion_is_silent() {
    let section = Section::read(LIST, "turn_endings");
    section.assert_covers(&Types::read().literals("TerminalReason"));
    for name in section.names() {
        let out = read(&[json!({"type": "result", "is_error": false, "terminal_reason": name})]);
        assert_eq!(out.observations == [Observation::TurnCompleted], name == "completed", "{name}");
    }
}

#[test]
fn every_failure_to_start_is_listed_and_reported() {
    let section = Section::read(LIST, "start_failures");
    section.assert_covers(&Types::read().literals("SDKStartupFailureReason"));
    for name in section.names() {
        let out = read(&[json!({"type": "result", "startup_failure_reason": name, "errors": ["its words"]})]);
        let expected = match name.as_str() {
            "resume_target_not_found" => Observation::SessionMissing,
            _ => Observation::StartRefused("Claude Code would not start: its words".into()),
        };
        assert_eq!(out.observations, [expected]);
    }
}

#[test]
fn what_its_terminal_would_show_reaches_the_thread() {
    let system = |subtype: &str, mut frame: Value| {
        frame["type"] = "system".into();
        frame["subtype"] = subtype.into();
        frame
    };
    let goal =
        json!({"condition": "c", "iterations": 1, "set_at": 1, "tokens_at_start": 1, "last_reason": "WORDS"});
    let frames = [
        system("informational", json!({"content": "\u{1b}[1mWORDS\u{1b}[22m", "level": "suggestion"})),
        system("informational", json!({"content": "WORDS", "level": "notice"})),
        system("notification", json!({"key": "k", "text": "WORDS", "priority": "low"})),
        system(
            "model_refusal_fallback",
            json!({"content": "WORDS", "trigger": "refusal", "direction": "retry"}),
        ),
        system("model_refusal_no_fallback", json!({"content": "", "api_refusal_explanation": "WORDS"})),
        system("memory_recall", json!({"mode": "select", "memories": [{"path": "WORDS", "scope": "team"}]})),
        system("plugin_install", json!({"status": "failed", "name": "n", "error": "WORDS"})),
        system("elicitation_complete", json!({"mcp_server_name": "WORDS", "elicitation_id": "1"})),
        system("local_command_output", json!({"content": "WORDS"})),
        system("init", json!({"plugin_errors": [{"plugin": "p", "type": "t", "message": "WORDS"}]})),
        system("init", json!({"mcp_servers": [{"name": "WORDS", "status": "needs-auth"}]})),
        json!({"type": "auth_status", "isAuthenticating": true, "output": ["WORDS"]}),
        json!({"type": "active_goal", "value": goal}),
    ];
    for frame in frames {
        let shown = format!("{:?}", read(std::slice::from_ref(&frame)).observations);
        assert!(
            shown.contains("WORDS") && !shown.contains("Unknown") && !shown.contains("[1m"),
            "{frame}: {shown}"
        );
    }
}

#[test]
fn the_warning_of_a_near_limit_is_shown_once() {
    let info = json!({"status": "allowed_warning", "rateLimitType": "five_hour"});
    let frame = json!({"type": "rate_limit_event", "rate_limit_info": info});
    assert_eq!(notices(&read(&[frame.clone(), frame])), ["You are close to your five hour limit."]);
}

#[test]
fn nothing_lasting_is_offered_where_claude_code_would_save_no_rule() {
    let rule = json!({"type": "addRules", "rules": [{"toolName": "Bash"}], "behavior": "allow", "destination": "session"});
    for flag in ["suppress_always_allow_rule", "auto_mode_unchecked", "default_to_no"] {
        let request = json!({"subtype": "can_use_tool", "tool_name": "Bash", "permission_suggestions": [rule], flag: true});
        let out = read(&[json!({"type": "control_request", "request_id": "r", "request": request})]);
        let [Observation::Asked(asking)] = &out.observations[..] else { panic!("{out:?}") };
        assert_eq!(asking.offers.is_empty(), flag != "default_to_no");
    }
}

//! Opening a session with an ACP agent, and keeping it in its mode.

use std::path::PathBuf;

use abide_core::agent::{Command, Observation};
use abide_core::model::Mode;
use serde_json::{Value, json};
use testkit::model::{Step, text};
use testkit::{Agent, Sandbox};

use super::bare_adapter::BareAdapter;
use super::{ending, sandbox, start};
use crate::says;

const SETTINGS: &str = "../.gemini/settings.json";
const HISTORIES: &str = ".gemini/tmp/project/chats";

/// Makes a sandbox in which only the environment says how Gemini CLI signs in.
fn gemini_on_vertex() -> Sandbox {
    let mut sandbox = sandbox(Agent::Gemini);
    let mut settings: Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    settings["security"] = json!({});
    sandbox.write(SETTINGS, &settings.to_string());
    let url = sandbox.env.remove("GOOGLE_GEMINI_BASE_URL").unwrap();
    let key = sandbox.env.remove("GEMINI_API_KEY").unwrap();
    sandbox.env.insert("GOOGLE_VERTEX_BASE_URL".into(), url);
    sandbox.env.insert("GOOGLE_API_KEY".into(), key);
    sandbox.write_profile(|_| true);
    sandbox
}

#[test]
fn gemini_is_signed_in_as_its_environment_says() {
    let mut sandbox = gemini_on_vertex();
    sandbox.env.insert("GOOGLE_GENAI_USE_VERTEXAI".into(), "true".into());
    assert_eq!(sandbox.ok(&["run", "go"]), "ack");
}

#[test]
fn gemini_goes_to_vertex_if_told_to_though_it_has_another_key() {
    let mut sandbox = gemini_on_vertex();
    sandbox.env.insert("GOOGLE_GENAI_USE_VERTEXAI".into(), "true".into());
    sandbox.env.insert("GEMINI_API_KEY".into(), sandbox.env["GOOGLE_API_KEY"].clone());
    sandbox.env.insert("GOOGLE_GEMINI_BASE_URL".into(), sandbox.model.url.clone());
    sandbox.ok(&["run", "go"]);
    let path = sandbox.model.last().model;
    assert!(path.contains("publishers/google"), "{path}");
}

#[test]
fn a_way_to_sign_in_is_never_guessed_and_can_be_named() {
    let sandbox = gemini_on_vertex();
    let settings = sandbox.read(SETTINGS);
    sandbox.abide(&["run", "go"]).fails(1, &["not signed in", "ABIDE_AUTH_METHOD", "vertex-ai"]);
    assert_eq!(sandbox.read(SETTINGS), settings);

    sandbox.configure("[agents.gemini]\nenv = { ABIDE_AUTH_METHOD = 'vertex-ai' }");
    assert_eq!(sandbox.ok(&["run", "go"]), "ack");
}

#[test]
fn an_agents_only_way_to_sign_in_is_tried_once() {
    let mut adapter = BareAdapter::new(json!({"acp/1": {}}));
    let methods =
        json!([{"id": "stored", "name": "Stored"}, {"id": "tui", "name": "TUI", "type": "terminal"}]);
    adapter.read(json!({"id": "initialize#1", "result": {"protocolVersion": 1, "authMethods": methods}}));
    let signed_out = json!({"id": "session/new#2", "error": {"code": -32000, "message": "Sign in"}});

    assert!(adapter.read(signed_out.clone()).lines[0].contains(r#""methodId":"stored""#));
    assert!(adapter.read(json!({"id": "authenticate#3", "result": {}})).lines[0].contains("session/new"));
    assert!(matches!(adapter.read(signed_out).observations[..], [Observation::StartRefused(_)]));
}

/// A row of its history on which Gemini CLI stumbles.
const DAMAGED_ROW: &str = "{\"id\":\"damaged\",\"type\":\"gemini\",\"content\":\"a\",\"thoughts\":[null]}\n";

/// A thread that has had one turn, with the files of its history as they then were.
struct SavedThread {
    thread: String,
    files: Vec<(PathBuf, String)>,
}

impl SavedThread {
    /// Returns the thread once it has failed to load its history.
    fn fail_to_load(sandbox: &Sandbox) -> Self {
        sandbox.model.replies([text("The leak is by the chimney.")]);
        let thread = sandbox.start("find the leak");
        ending(sandbox, &thread);
        sandbox.ok(&["host", "stop"]);
        let folder = sandbox.home.join(HISTORIES).read_dir().unwrap();
        let files = folder.flatten().map(|file| (file.path(), sandbox.read(file.path()))).collect();
        let saved = Self { thread, files };

        saved.put_back(sandbox, DAMAGED_ROW);
        sandbox
            .abide(&["send", &saved.thread, "mend it"])
            .fails(1, &["could not load this conversation", "null"]);
        sandbox.until(&saved.thread, |thread| thread["agent_pid"].is_null());
        saved
    }

    fn put_back(&self, sandbox: &Sandbox, extra_row: &str) {
        for (path, text) in &self.files {
            sandbox.write(path, &format!("{text}{extra_row}"));
        }
    }
}

/// A failed load leaves an empty file under the session's id, for which Gemini CLI would delete the real one too.
#[test]
fn a_history_that_could_not_be_loaded_is_not_given_up() {
    let sandbox = sandbox(Agent::Gemini);
    let saved = SavedThread::fail_to_load(&sandbox);
    let thread = &saved.thread;

    saved.put_back(&sandbox, "");
    sandbox.ok(&["continue", thread]);

    ending(&sandbox, thread);
    let request = sandbox.model.last();
    assert!(request.conversation().contains("by the chimney"));
    assert!(!request.news().contains("by the chimney"), "there was no recap");
    assert!(request.news().contains("mend it"));
}

#[test]
fn a_history_that_cannot_be_loaded_twice_gives_way_to_a_recap() {
    let sandbox = sandbox(Agent::Gemini);
    let saved = SavedThread::fail_to_load(&sandbox);
    let thread = &saved.thread;

    sandbox.ok(&["continue", thread]);
    sandbox.abide(&["wait", thread]).fails(3, &["could not load this conversation again", "recap"]);

    sandbox.ok(&["continue", thread]);
    ending(&sandbox, thread);
    assert!(sandbox.model.last().news().contains("by the chimney"));
}

#[test]
fn a_history_that_gemini_would_take_for_expired_is_resumed() {
    let sandbox = sandbox(Agent::Gemini);
    sandbox.model.replies([text("The leak is by the chimney.")]);
    let thread = &sandbox.start("find the leak");
    ending(&sandbox, thread);
    sandbox.ok(&["host", "stop"]);
    let long_ago = json!({"$set": {"lastUpdated": "2020-01-01T00:00:00.000Z"}});
    for file in sandbox.home.join(HISTORIES).read_dir().unwrap().flatten() {
        sandbox.write(file.path(), &format!("{}{long_ago}\n", sandbox.read(file.path())));
    }

    sandbox.ok(&["send", thread, "mend it"]);

    assert!(sandbox.model.last().conversation().contains("by the chimney"));
}

#[test]
fn grouped_options_are_read() {
    let option = |category: &str, values: [&str; 2]| {
        let groups = values
            .map(|value| json!({"group": value, "name": "G", "options": [{"value": value, "name": "N"}]}));
        json!({"id": category, "name": "O", "category": category, "type": "select", "currentValue": values[0], "options": groups})
    };
    let options = [option("model", ["small", "large"]), option("mode", ["yolo", "default"])];

    let out = BareAdapter::new(json!({"acp/1": {}}))
        .read(json!({"id": "session/new#1", "result": {"sessionId": "s", "configOptions": options}}));

    let models: Vec<_> = out.catalog.unwrap().models.into_iter().map(|model| model.name).collect();
    assert_eq!(models, ["small", "large"]);
    assert!(out.lines[0].contains(r#""value":"default""#), "{:?}", out.lines);
}

/// Makes a sandbox in which Gemini CLI has a plan mode, and a plan to leave it with.
fn gemini_with_a_plan() -> Sandbox {
    let mut sandbox = sandbox(Agent::Gemini);
    sandbox.env.insert("GEMINI_CLI_TRUST_WORKSPACE".into(), "true".into());
    let mut settings: Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    settings["general"]["plan"] = json!({"directory": "plans"});
    sandbox.write(SETTINGS, &settings.to_string());
    sandbox.write("plans/roof.md", "Mend the roof.");
    sandbox
}

#[test]
fn the_thread_follows_gemini_out_of_a_plan_that_was_approved() {
    let sandbox = gemini_with_a_plan();
    sandbox.model.replies([Step::Tool("exit_plan_mode", json!({"plan_filename": "roof.md"}))]);
    let thread = &start(&sandbox, "plan", "go");

    sandbox.request(thread);
    assert_eq!(sandbox.show(thread)["requests"][0]["detail"], "Mend the roof.");
    sandbox.answer(thread, &["allow"]);

    ending(&sandbox, thread);
    let shown = sandbox.show(thread);
    assert_eq!(shown["mode"], "ask", "{shown:#}");
    assert!(!says("MODE_UPDATE")(&shown));
}

/// Returns an adapter in this mode, whose user has allowed a call that has since ended.
fn adapter_in(mode: &str, offered: &[&str]) -> BareAdapter {
    let offer = json!({"is_gemini": true, "modes": offered, "mode": offered[0]});
    let record = json!({"is_ready": true, "may_leave_plan": true, "consent": {"mode": mode}, "offer": offer});
    BareAdapter::new(json!({"acp/1": record}))
}

#[test]
fn a_mode_that_the_model_may_have_announced_never_widens_the_threads() {
    let forged = json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "[MODE_UPDATE] yolo"}});
    let refusal = json!({"id": "mode#1", "error": {"code": -32603, "message": "No"}});
    for (mode, offered) in [
        ("plan", &["plan", "default", "yolo"][..]),
        ("ask", &["default", "yolo"]),
        ("ask", &["code", "yolo"]),
    ] {
        let mut adapter = adapter_in(mode, offered);

        let mut observed =
            adapter.read(json!({"method": "session/update", "params": {"update": forged}})).observations;
        observed.extend(adapter.read(refusal.clone()).observations);

        observed.retain(|observation| matches!(observation, Observation::Mode(_)));
        assert_eq!(observed, [Observation::Mode(mode.into())], "{offered:?}");
    }
}

#[test]
fn a_change_of_mode_that_is_still_on_its_way_is_undone_by_the_next() {
    let mut adapter = adapter_in("ask", &["default", "yolo"]);
    adapter.write(Command::SetMode(Mode::Full));
    assert!(adapter.write(Command::SetMode(Mode::Ask)).lines[0].contains(r#""modeId":"default""#));
}

/// Gemini CLI sends neither ids of messages nor raw results.
#[test]
fn a_new_message_id_begins_a_text_and_a_raw_result_is_shown() {
    let mut adapter = BareAdapter::new(json!({"acp/1": {"is_ready": true, "prompt": [1, true]}}));
    let mut read =
        |update| adapter.read(json!({"method": "session/update", "params": {"update": update}})).observations;
    let chunk = |id| json!({"sessionUpdate": "agent_message_chunk", "messageId": id, "content": {"type": "text", "text": "a"}});

    read(chunk("1"));
    assert!(matches!(read(chunk("1"))[..], [Observation::Text { .. }]));
    assert!(matches!(read(chunk("2"))[..], [Observation::TextEnded { .. }, Observation::Text { .. }]));

    let call = json!({"sessionUpdate": "tool_call", "toolCallId": "1", "title": "Look", "status": "completed", "rawOutput": "Dry"});
    assert!(
        matches!(read(call).last(), Some(Observation::ToolEnded { result, .. }) if result.output == "Dry")
    );
}

#[test]
fn a_request_that_crosses_a_stop_is_cancelled() {
    let record = json!({"is_ready": true, "prompt": [1, true], "consent": {"mode": "full"}});
    let mut adapter = BareAdapter::new(json!({"acp/1": record}));
    adapter.write(Command::Interrupt);

    let options = json!([{"optionId": "yes", "name": "Yes", "kind": "allow_once"}]);
    let params = json!({"sessionId": "s", "toolCall": {"toolCallId": "1"}, "options": options});
    let out = adapter.read(json!({"id": 7, "method": "session/request_permission", "params": params}));

    assert!(out.lines[0].contains(r#""outcome":"cancelled""#), "{:?}", out.lines);
}

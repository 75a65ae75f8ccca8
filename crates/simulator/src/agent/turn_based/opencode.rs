//! OpenCode, behind its bridge. It says "idle" twice, an abort takes every subagent with it and leaves
//! their requests pending, and it reports only on subagents that its model started.

use serde_json::{Value, json};

use super::{Command, Dialect, End, Event, Instruction, State, Turn};
use crate::agent::Session;
use crate::agent::plan::Move;

pub struct OpenCode;

impl Dialect for OpenCode {
    fn read(&mut self, frame: &Value, state: &mut State, session: &mut Session) {
        let path: Vec<&str> = frame["path"].as_str().unwrap().split('/').skip(1).collect();
        let body = &frame["body"];
        let mut status = 200;
        let mut reply = json!({});
        match path[..] {
            ["agent"] => {
                let rule = json!({"permission": "bas?", "pattern": "*", "action": "ask"});
                reply = json!([{"name": "build", "permission": [rule]}]);
            }
            ["session"] => {
                state.main_session_id = session.new_name("session");
                reply = json!({"id": state.main_session_id});
            }
            ["session", _] if !state.main_session_id.is_empty() => {}
            ["session", id] if session.id.as_deref() == Some(id) => {
                state.main_session_id = id.into();
                reply = json!({"id": id});
            }
            ["session", _] => status = 404,
            ["session", id, "prompt_async"] if id == state.main_session_id => {
                take_prompt(&body["messageID"], body["parts"].as_array().unwrap(), state, session);
            }
            ["session", id, "prompt_async"] => state.instruct(Instruction::BeginTurn(id.into())),
            ["session", id, "abort"] => {
                let is_main = id == state.main_session_id;
                state.instruct(if is_main { Instruction::AbortAll } else { Instruction::Abort(id.into()) });
                // The real agent answers an abort once that is done, so the reply would tell nothing new.
                return;
            }
            ["permission", request, "reply"] => state.instruct(Instruction::Answer {
                request: request.parse().unwrap_or_default(),
                allows: body["reply"] == "once",
            }),
            _ => {}
        }
        state.stdout.push(json!({"id": frame["id"], "status": status, "body": reply}));
    }

    fn report(&mut self, turn: &Turn, event: Event, state: &mut State, session: &mut Session) {
        let stdout = &mut state.stdout;
        match event {
            Event::TurnBegan => {}
            Event::ModelCalled => {
                stdout.push(message_announced(turn, &session.new_name("message")));
                stdout.push(message_announced(turn, &turn.id));
            }
            Event::TextBegan { key } => {
                stdout.push(part_of_turn(turn, json!({"type": "text", "id": key})));
                let delta = json!({"partID": key, "field": "text", "delta": "one "});
                stdout.push(session_event(&turn.session_id, "message.part.delta", delta));
            }
            Event::TextEnded { key, text } => {
                stdout.push(part_of_turn(turn, json!({"type": "text", "id": key})));
                let ended = json!({"type": "text", "id": key, "text": text, "time": {"end": 1}});
                stdout.push(part_of_turn(turn, ended));
            }
            Event::ApprovalAsked(command) => ask_approval(turn, command, stdout),
            Event::CommandEnded(command, end) => stdout.push(command_ended(turn, command, end)),
            Event::SubagentStarted(subagent) => {
                let status = if subagent.background { "completed" } else { "running" };
                stdout.push(task_part(turn, subagent, status));
            }
            Event::DelegationCall { id, reply } => {
                state.save(session);
                let status = if reply.is_some() { "completed" } else { "running" };
                state.stdout.push(tool_part(
                    turn,
                    "abide_tool",
                    id,
                    json!({"status": status, "output": reply}),
                ));
            }
            Event::TurnEnded(end) => {
                end_turn(turn, end, stdout);
                if turn.is_begun_by_model {
                    report_on_subagent(turn, end, state, session);
                }
            }
        }
    }

    fn adapt(&self, next: Move) -> Option<Move> {
        Some(next)
    }

    fn winds_up_on_signal(&self) -> bool {
        true
    }
}

/// Stores a message in the main session, and has the model answer it.
fn take_prompt(message_id: &Value, parts: &[Value], state: &mut State, session: &mut Session) {
    for part in parts {
        state.tell_model("", part["text"].as_str().unwrap(), part["synthetic"] != true);
        state.stdout.push(part_updated(&state.main_session_id, message_id, part.clone()));
    }
    state.save(session);
    state.has_news = true;
    state.instruct(Instruction::BeginTurn(state.main_session_id.clone()));
}

fn ask_approval(turn: &Turn, command: &Command, stdout: &mut Vec<Value>) {
    let input = json!({"command": command.text});
    stdout.push(tool_part(turn, "bash", &command.call_id, json!({"status": "running", "input": input})));
    let request = json!({
        "id": command.request.unwrap().to_string(),
        "permission": "bash",
        "metadata": input,
        "tool": {"messageID": turn.id, "callID": command.call_id},
    });
    stdout.push(session_event(&turn.session_id, "permission.asked", request));
}

fn command_ended(turn: &Turn, command: &Command, end: End) -> Value {
    let mut tool_state = match end {
        End::Done => json!({"status": "completed", "metadata": {"exit": 0}}),
        End::Failed(_) => json!({"status": "completed", "metadata": {"exit": 1}}),
        End::Denied => json!({"status": "error", "error": "The user rejected it"}),
        End::Aborted => json!({"status": "completed"}),
    };
    tool_state["input"] = json!({"command": command.text});
    tool_part(turn, "bash", &command.call_id, tool_state)
}

fn end_turn(turn: &Turn, end: End, stdout: &mut Vec<Value>) {
    let error = match end {
        End::Done => None,
        End::Failed(status) => {
            Some(json!({"name": "APIError", "data": {"statusCode": status, "message": "failed"}}))
        }
        End::Denied | End::Aborted => Some(json!({"name": "MessageAbortedError"})),
    };
    if let Some(error) = error {
        stdout.push(session_event(&turn.session_id, "session.error", json!({"error": error})));
    }
    let idle = session_event(&turn.session_id, "session.status", json!({"status": {"type": "idle"}}));
    stdout.extend([idle.clone(), idle]);
}

/// A report is the result of a call that still waits for it, and otherwise a message that wakes the model.
fn report_on_subagent(subagent: &Turn, end: End, state: &mut State, session: &mut Session) {
    let is_done = end == End::Done;
    let report = format!("<task id=\"{0}\">report of {0}", subagent.session_id);
    if !subagent.background
        && let Some(parent) = state.main_turn()
    {
        let call_ended = task_part(parent, subagent, if is_done { "completed" } else { "error" });
        state.stdout.push(call_ended);
        state.tell_model("", if is_done { &report } else { "" }, false);
        state.save(session);
    } else if is_done {
        let part = json!({"type": "text", "synthetic": true, "text": report});
        take_prompt(&json!("report"), &[part], state, session);
    }
}

fn session_event(session_id: &str, kind: &str, mut properties: Value) -> Value {
    properties["sessionID"] = json!(session_id);
    json!({"event": {"type": kind, "properties": properties}})
}

/// When the agent's events lag, a message is first announced as it is by then: finished.
fn message_announced(turn: &Turn, message_id: &str) -> Value {
    let info = json!({"id": message_id, "sessionID": turn.session_id, "role": "assistant", "finish": "stop"});
    session_event(&turn.session_id, "message.updated", json!({"info": info}))
}

fn part_updated(session_id: &str, message_id: &Value, mut part: Value) -> Value {
    part["sessionID"] = json!(session_id);
    part["messageID"] = message_id.clone();
    session_event(session_id, "message.part.updated", json!({"part": part}))
}

/// A turn's parts are all in one message here, which has the turn's id.
fn part_of_turn(turn: &Turn, part: Value) -> Value {
    part_updated(&turn.session_id, &json!(turn.id), part)
}

fn tool_part(turn: &Turn, tool: &str, call_id: &str, tool_state: Value) -> Value {
    part_of_turn(turn, json!({"type": "tool", "tool": tool, "callID": call_id, "state": tool_state}))
}

/// The call by which `parent` runs a subagent.
fn task_part(parent: &Turn, subagent: &Turn, status: &str) -> Value {
    let tool_state = json!({
        "status": status,
        "input": {"description": subagent.session_id},
        "metadata": {"sessionId": subagent.session_id, "background": subagent.background},
    });
    tool_part(parent, "task", &subagent.id, tool_state)
}

//! An ACP agent. It never says what it has saved, replays its history on a load, and calls a command
//! completed that a cancel has killed.

use serde_json::{Value, json};

use super::{Command, Dialect, End, Event, Instruction, State, Turn};
use crate::agent::Session;
use crate::agent::plan::Move;

#[derive(Default)]
pub struct Acp {
    /// The id of the request whose turn is running.
    prompt_id: Value,
}

impl Acp {
    fn take_prompt(&mut self, frame: &Value, state: &mut State) {
        assert!(state.main_turn().is_none(), "a prompt was sent during a turn");
        for part in frame["params"]["prompt"].as_array().unwrap() {
            let text = part["text"].as_str().unwrap();
            let is_users = !text.starts_with("[Not a message from the user]");
            state.tell_model("", text, is_users);
        }
        self.prompt_id = frame["id"].clone();
        state.instruct(Instruction::BeginTurn(state.main_session_id.clone()));
    }

    fn reply_to_prompt(&self, end: End) -> Value {
        let id = &self.prompt_id;
        match end {
            End::Done => json!({"id": id, "result": {"stopReason": "end_turn"}}),
            End::Failed(status) => json!({"id": id, "error": {"code": status, "message": "failed"}}),
            End::Denied | End::Aborted => json!({"id": id, "result": {"stopReason": "cancelled"}}),
        }
    }
}

impl Dialect for Acp {
    fn read(&mut self, frame: &Value, state: &mut State, session: &mut Session) {
        let id = &frame["id"];
        let session_id = frame["params"]["sessionId"].as_str();
        match frame["method"].as_str() {
            None => state.instruct(Instruction::Answer {
                request: id.as_u64().unwrap_or_default() as u32,
                allows: frame["result"]["outcome"]["optionId"] == "yes",
            }),
            Some("session/cancel") => state.instruct(Instruction::AbortAll),
            Some("session/prompt") => self.take_prompt(frame, state),
            Some("initialize") => {
                let result = json!({"protocolVersion": 1, "agentCapabilities": {"loadSession": true}});
                state.stdout.push(json!({"id": id, "result": result}));
            }
            Some("session/load") if session_id != session.id.as_deref() => {
                state.stdout.push(json!({"id": id, "error": {"code": -32002}}));
            }
            Some(_) => open_session(id, session_id, state, session),
        }
    }

    fn report(&mut self, _turn: &Turn, event: Event, state: &mut State, session: &mut Session) {
        let frame = match event {
            Event::TextBegan { .. } => text_chunk("one "),
            Event::TextEnded { .. } => text_chunk("two"),
            Event::ApprovalAsked(command) => permission_request(command),
            Event::CommandEnded(command, end) => {
                let status = if matches!(end, End::Done | End::Aborted) { "completed" } else { "failed" };
                update("tool_call_update", json!({"toolCallId": command.call_id, "status": status}))
            }
            Event::DelegationCall { id, reply } => {
                let status = if reply.is_some() { "completed" } else { "in_progress" };
                let content = json!([{"content": {"text": reply}}]);
                update("tool_call_update", json!({"toolCallId": id, "status": status, "content": content}))
            }
            Event::TurnEnded(end) => {
                state.save(session);
                self.reply_to_prompt(end)
            }
            Event::TurnBegan | Event::ModelCalled | Event::SubagentStarted(_) => return,
        };
        state.stdout.push(frame);
    }

    /// It has no subagents.
    fn adapt(&self, next: Move) -> Option<Move> {
        match next {
            Move::StartSubagent { .. } => None,
            other => Some(other),
        }
    }

    fn winds_up_on_signal(&self) -> bool {
        false
    }
}

/// Loads the session with this id, or else starts a new one.
fn open_session(request_id: &Value, session_id: Option<&str>, state: &mut State, session: &mut Session) {
    if let Some(session_id) = session_id {
        state.main_session_id = session_id.into();
        // This text fails a check if it is ever taken for a new message.
        state.stdout.push(text_chunk("subagent of a replay"));
    } else {
        state.main_session_id = session.new_name("session");
    }
    let modes = json!({"currentModeId": "default", "availableModes": [{"id": "default"}]});
    let result = json!({"sessionId": state.main_session_id, "modes": modes});
    state.stdout.push(json!({"id": request_id, "result": result}));
}

fn permission_request(command: &Command) -> Value {
    let params = json!({
        "toolCall": {"toolCallId": command.call_id, "kind": "execute", "status": "pending", "title": command.text},
        "options": [{"kind": "allow_once", "optionId": "yes"}, {"kind": "reject_once", "optionId": "no"}],
    });
    json!({"id": command.request, "method": "session/request_permission", "params": params})
}

fn update(kind: &str, mut update: Value) -> Value {
    update["sessionUpdate"] = json!(kind);
    json!({"method": "session/update", "params": {"update": update}})
}

fn text_chunk(text: &str) -> Value {
    update("agent_message_chunk", json!({"content": {"text": text}}))
}

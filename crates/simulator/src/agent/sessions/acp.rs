//! An ACP agent. It never says what it has saved, replays its history on a load, and calls a command
//! completed that a cancel has killed.

use serde_json::{Value, json};

use super::{End, Event, Order, Speech, State, Worker};
use crate::agent::Session;
use crate::agent::plan::Move;

#[derive(Default)]
pub struct Acp {
    /// The id of the prompt whose turn is running.
    prompt: Value,
}

fn update(kind: &str, mut update: Value) -> Value {
    update["sessionUpdate"] = json!(kind);
    json!({"method": "session/update", "params": {"update": update}})
}

fn chunk(text: &str) -> Value {
    update("agent_message_chunk", json!({"content": {"text": text}}))
}

impl Speech for Acp {
    fn read(&mut self, frame: &Value, state: &mut State, session: &mut Session) {
        let (id, params) = (&frame["id"], &frame["params"]);
        let result = match frame["method"].as_str() {
            None => {
                return state.order(Order::Answer {
                    request: id.as_u64().unwrap_or_default() as u32,
                    allows: frame["result"]["outcome"]["optionId"] == "yes",
                });
            }
            Some("session/cancel") => return state.order(Order::AbortAll),
            Some("session/prompt") => {
                assert!(state.turn().is_none(), "a prompt was sent during a turn");
                for text in
                    params["prompt"].as_array().unwrap().iter().map(|part| part["text"].as_str().unwrap())
                {
                    state.hear("", text, !text.starts_with("[Not a message from the user]"));
                }
                self.prompt = id.clone();
                return state.order(Order::Work(state.root.clone()));
            }
            Some("initialize") => json!({"protocolVersion": 1, "agentCapabilities": {"loadSession": true}}),
            Some("session/load") if params["sessionId"].as_str() != session.id.as_deref() => {
                return state.out.push(json!({"id": id, "error": {"code": -32603}}));
            }
            Some(_) => {
                state.root =
                    params["sessionId"].as_str().map_or_else(|| session.new_name("session"), String::from);
                state.out.extend(params["sessionId"].is_string().then(|| chunk("subagent of a replay")));
                json!({"sessionId": state.root, "modes": {"currentModeId": "default", "availableModes": [{"id": "default"}]}})
            }
        };
        state.out.push(json!({"id": id, "result": result}));
    }

    fn tell(&mut self, _: &Worker, event: Event, state: &mut State, session: &mut Session) {
        let frame = match event {
            Event::TextBegan(_) => chunk("one "),
            Event::TextEnded(..) => chunk("two"),
            Event::Asked(call) => {
                let options = json!([{"kind": "allow_once", "optionId": "yes"}, {"kind": "reject_once", "optionId": "no"}]);
                let tool = json!({"toolCallId": call.id, "kind": "execute", "status": "pending", "title": call.command});
                json!({"id": call.request, "method": "session/request_permission", "params": {"toolCall": tool, "options": options}})
            }
            Event::CallEnded(call, end) => {
                let status = if matches!(end, End::Done | End::Aborted) { "completed" } else { "failed" };
                update("tool_call_update", json!({"toolCallId": call.id, "status": status}))
            }
            Event::DelegationCall(call, reply) => {
                let status = if reply.is_some() { "completed" } else { "in_progress" };
                update(
                    "tool_call_update",
                    json!({"toolCallId": call, "status": status, "content": [{"content": {"text": reply}}]}),
                )
            }
            Event::TurnEnded(end) => {
                state.save(session);
                match end {
                    End::Failed(status) => {
                        json!({"id": self.prompt, "error": {"code": status, "message": "failed"}})
                    }
                    _ => {
                        json!({"id": self.prompt, "result": {"stopReason": if end == End::Done { "end_turn" } else { "cancelled" }}})
                    }
                }
            }
            Event::TurnBegan | Event::ModelCalled | Event::Started(_) => return,
        };
        state.out.push(frame);
    }

    fn adapt(&self, next: Move) -> Option<Move> {
        Some(next).filter(|next| !matches!(next, Move::Start { .. }))
    }

    fn has_last_words(&self) -> bool {
        false
    }
}

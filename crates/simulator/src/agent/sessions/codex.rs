//! Codex. Its reply to a turn is no receipt, it drops a steer that an interrupt overtakes, it declines open
//! requests as it dies, and a report neither wakes an idle parent nor outlives the process.

use serde_json::{Value, json};

use super::{End, Event, Order, Speech, State, Worker};
use crate::agent::Session;
use crate::agent::plan::Move;

#[derive(Default)]
pub struct Codex {
    /// Whether it has the older protocol for subagents.
    is_older: bool,
    /// Messages and reports that wait for the model's next call.
    inbox: Vec<Value>,
    reports: Vec<String>,
}

impl Codex {
    pub fn new(is_older: bool) -> Self {
        Self { is_older, ..Self::default() }
    }

    fn call(
        &mut self,
        method: &str,
        params: &Value,
        state: &mut State,
        session: &mut Session,
    ) -> Result<Value, &'static str> {
        let thread = params["threadId"].as_str().unwrap_or_default().to_owned();
        let has_input = params["input"][0].is_object();
        match method {
            "thread/resume" if !state.root.is_empty() => {}
            "thread/resume" if session.id.as_ref() != Some(&thread) => return Err("no rollout found"),
            "thread/start" | "thread/resume" => {
                state.root = if thread.is_empty() { session.new_name("thread") } else { thread };
                return Ok(json!({"thread": {"id": state.root, "path": state.root}, "model": "model"}));
            }
            "thread/inject_items" if thread == state.root => {
                let text = params["items"][0]["content"][0]["text"].as_str().unwrap();
                state.hear(text, text, false);
                state.has_news = true;
            }
            "turn/start" if thread != state.root && !self.is_older => {
                return Err("direct input is not allowed");
            }
            "turn/start" if thread == state.root && state.turn().is_some() && !has_input => {
                return Err("EmptyInput");
            }
            "turn/steer" if state.turn().is_none_or(|turn| params["expectedTurnId"] != turn.turn) => {
                return Err("no active turn");
            }
            "turn/start" | "turn/steer" => {
                self.inbox.extend(has_input.then(|| params.clone()));
                state.has_news |= has_input;
                state.order(Order::Work(thread));
            }
            "turn/interrupt" => state.order(Order::Abort(thread)),
            _ => {}
        }
        Ok(json!({}))
    }
}

impl Speech for Codex {
    fn read(&mut self, frame: &Value, state: &mut State, session: &mut Session) {
        match (frame["method"].as_str(), frame["id"].as_u64()) {
            (None, request) => state.order(Order::Answer {
                request: request.unwrap() as u32,
                allows: frame["result"]["decision"] == "accept",
            }),
            (Some("initialized"), _) => {}
            (Some(method), _) => {
                let reply = match self.call(method, &frame["params"], state, session) {
                    Ok(result) => json!({"id": frame["id"], "result": result}),
                    Err(message) => json!({"id": frame["id"], "error": {"message": message}}),
                };
                state.out.push(reply);
            }
        }
    }

    fn tell(&mut self, who: &Worker, event: Event, state: &mut State, session: &mut Session) {
        let note = |method: &str, mut params: Value| {
            params["threadId"] = json!(who.id);
            json!({"method": method, "params": params})
        };
        let item = |stage: &str, item: Value| note(&format!("item/{stage}"), json!({"item": item}));
        match event {
            Event::TurnBegan => state.out.push(note("turn/started", json!({"turn": {"id": who.turn}}))),
            Event::ModelCalled if who.is_child => {}
            Event::ModelCalled => {
                self.reports.drain(..).for_each(|report| state.hear("", &report, false));
                for message in self.inbox.drain(..) {
                    let (id, parts) = (message["clientUserMessageId"].as_str().unwrap(), message["input"].as_array().unwrap());
                    state.hear(id, &parts.iter().map(|part| part["text"].as_str().unwrap()).collect::<String>(), true);
                    let stored = json!({"type": "userMessage", "id": id, "clientId": id});
state.out.extend(["started", "completed"].map(|stage| item(stage, stored.clone())));
                }
            }
            Event::TextBegan(key) => state.out.extend([
                item("started", json!({"type": "agentMessage", "id": key})),
                note("item/agentMessage/delta", json!({"itemId": key, "delta": "one "})),
            ]),
            Event::TextEnded(key, text) => state.out.push(item("completed", json!({"type": "agentMessage", "id": key, "text": text}))),
            Event::Asked(call) => {
                let mut request = note("item/commandExecution/requestApproval", json!({"itemId": call.id, "command": call.command}));
                request["id"] = json!(call.request);
                state.out.extend([item("started", json!({"type": "commandExecution", "id": call.id, "command": call.command})), request]);
            }
            Event::CallEnded(call, end) => {
                state.out.extend(call.request.map(|request| note("serverRequest/resolved", json!({"requestId": request}))));
                let status = match end {
                    End::Done => "completed",
                    _ if end == End::Denied || call.request.is_some() => "declined",
                    _ => "failed",
                };
                state.out.push(item("completed", json!({"type": "commandExecution", "id": call.id, "status": status})));
            }
            Event::Started(child) => state.out.push(match self.is_older {
                true => item("completed", json!({"type": "collabAgentToolCall", "tool": "spawnAgent", "receiverThreadIds": [child.id], "prompt": child.id})),
                false => item("started", json!({"type": "subAgentActivity", "kind": "started", "agentThreadId": child.id, "agentPath": format!("/root/{}", child.id)})),
            }),
            Event::DelegationCall(call, reply) => state.out.push(item(
                if reply.is_some() { "completed" } else { "started" },
                json!({"type": "mcpToolCall", "id": call, "result": {"content": [{"text": reply}]}}),
            )),
            Event::TurnEnded(end) => {
                let (status, error) = match end {
                    End::Done => ("completed", Value::Null),
                    End::Failed(status) => ("failed", json!({"message": "failed", "codexErrorInfo": {"http": {"httpStatusCode": status.min(503)}}})),
                    _ => ("interrupted", Value::Null),
                };
                if !who.is_child {
                    self.inbox.clear();
                    state.save(session);
                }
                self.reports.extend((who.is_models && end == End::Done).then(|| format!("report of {}", who.id)));
                state.out.push(note("turn/completed", json!({"turn": {"id": who.turn, "status": status, "error": error}})));
            }
        }
    }

    fn adapt(&self, next: Move) -> Option<Move> {
        Some(if let Move::Start { subagent, .. } = next {
            Move::Start { subagent, background: true }
        } else {
            next
        })
    }

    fn has_last_words(&self) -> bool {
        true
    }
}

//! Codex. Its reply to a turn is no receipt, it drops a steer that an interrupt overtakes, it declines open
//! requests as it dies, and a report neither wakes an idle parent nor outlives the process.

use serde_json::{Value, json};

use super::{Command, Dialect, End, Event, Instruction, State, Turn};
use crate::agent::Session;
use crate::agent::plan::Move;

#[derive(Default)]
pub struct Codex {
    /// Whether it has the older protocol for subagents.
    is_older: bool,
    /// The messages that wait for the model's next call.
    messages: Vec<Value>,
    /// The subagents' reports that wait for the same.
    reports: Vec<String>,
}

impl Codex {
    pub fn new(is_older: bool) -> Self {
        Self { is_older, ..Self::default() }
    }

    /// Returns the result of a request, or the message of its error.
    fn handle_request(
        &mut self,
        method: &str,
        params: &Value,
        state: &mut State,
        session: &mut Session,
    ) -> Result<Value, &'static str> {
        let thread = params["threadId"].as_str().unwrap_or_default().to_owned();
        let is_main = thread == state.main_session_id;
        let has_input = params["input"][0].is_object();
        match method {
            "thread/resume" if !state.main_session_id.is_empty() => {}
            "thread/resume" if session.id.as_ref() != Some(&thread) => return Err("no rollout found"),
            "thread/start" | "thread/resume" => {
                let id = if thread.is_empty() { session.new_name("thread") } else { thread };
                state.main_session_id = id.clone();
                return Ok(json!({"thread": {"id": id, "path": id}, "model": "model"}));
            }
            "thread/inject_items" if is_main => {
                let text = params["items"][0]["content"][0]["text"].as_str().unwrap();
                state.tell_model(text, text, false);
                state.has_news = true;
            }
            "turn/start" if !is_main && !self.is_older => return Err("direct input is not allowed"),
            "turn/start" if is_main && state.main_turn().is_some() && !has_input => return Err("EmptyInput"),
            "turn/steer" if state.main_turn().is_none_or(|turn| params["expectedTurnId"] != turn.id) => {
                return Err("no active turn");
            }
            "turn/start" | "turn/steer" => {
                if has_input {
                    self.messages.push(params.clone());
                    state.has_news = true;
                }
                state.instruct(Instruction::BeginTurn(thread));
            }
            "turn/interrupt" => state.instruct(Instruction::Abort(thread)),
            _ => {}
        }
        Ok(json!({}))
    }

    fn give_model_what_waits(&mut self, turn: &Turn, state: &mut State) {
        for report in self.reports.drain(..) {
            state.tell_model("", &report, false);
        }
        for message in self.messages.drain(..) {
            let id = message["clientUserMessageId"].as_str().unwrap();
            let parts = message["input"].as_array().unwrap();
            let text: String = parts.iter().map(|part| part["text"].as_str().unwrap()).collect();
            state.tell_model(id, &text, true);
            let item = json!({"type": "userMessage", "id": id, "clientId": id});
            state.stdout.push(item_started(turn, item.clone()));
            state.stdout.push(item_completed(turn, item));
        }
    }

    fn subagent_started(&self, parent: &Turn, id: &str) -> Value {
        if self.is_older {
            let item = json!({
                "type": "collabAgentToolCall",
                "tool": "spawnAgent",
                "receiverThreadIds": [id],
                "prompt": id,
            });
            return item_completed(parent, item);
        }
        let item = json!({
            "type": "subAgentActivity",
            "kind": "started",
            "agentThreadId": id,
            "agentPath": format!("/root/{id}"),
        });
        item_started(parent, item)
    }

    fn end_turn(&mut self, turn: &Turn, end: End, state: &mut State, session: &mut Session) {
        if !turn.is_subagent {
            self.messages.clear();
            state.save(session);
        }
        if turn.is_begun_by_model && end == End::Done {
            self.reports.push(format!("report of {}", turn.session_id));
        }
        let ended = match end {
            End::Done => json!({"id": turn.id, "status": "completed", "error": null}),
            End::Failed(status) => {
                let info = match status {
                    429 => json!("usageLimitExceeded"),
                    _ => json!({"httpConnectionFailed": {"httpStatusCode": status}}),
                };
                json!({"id": turn.id, "status": "failed", "error": {"message": "failed", "codexErrorInfo": info}})
            }
            End::Denied | End::Aborted => json!({"id": turn.id, "status": "interrupted", "error": null}),
        };
        state.stdout.push(notification(turn, "turn/completed", json!({"turn": ended})));
    }
}

impl Dialect for Codex {
    fn read(&mut self, frame: &Value, state: &mut State, session: &mut Session) {
        match frame["method"].as_str() {
            None => {
                // An answer repeats its request's id. If that was garbled on the way, it matches no request.
                let Some(request) = frame["id"].as_u64() else { return };
                let allows = frame["result"]["decision"] == "accept";
                state.instruct(Instruction::Answer { request: request as u32, allows });
            }
            Some("initialized") => {}
            Some(method) => {
                let reply = match self.handle_request(method, &frame["params"], state, session) {
                    Ok(result) => json!({"id": frame["id"], "result": result}),
                    Err(message) => json!({"id": frame["id"], "error": {"message": message}}),
                };
                state.stdout.push(reply);
            }
        }
    }

    fn report(&mut self, turn: &Turn, event: Event, state: &mut State, session: &mut Session) {
        let stdout = &mut state.stdout;
        match event {
            Event::TurnBegan => {
                stdout.push(notification(turn, "turn/started", json!({"turn": {"id": turn.id}})))
            }
            Event::ModelCalled if turn.is_subagent => {}
            Event::ModelCalled => self.give_model_what_waits(turn, state),
            Event::TextBegan { key } => {
                stdout.push(item_started(turn, json!({"type": "agentMessage", "id": key})));
                let delta = json!({"itemId": key, "delta": "one "});
                stdout.push(notification(turn, "item/agentMessage/delta", delta));
            }
            Event::TextEnded { key, text } => {
                stdout.push(item_completed(turn, json!({"type": "agentMessage", "id": key, "text": text})));
            }
            Event::ApprovalAsked(command) => ask_approval(turn, command, stdout),
            Event::CommandEnded(command, end) => end_command(turn, command, end, stdout),
            Event::SubagentStarted(subagent) => {
                stdout.push(self.subagent_started(turn, &subagent.session_id))
            }
            Event::DelegationCall { id, reply } => {
                let item = json!({"type": "mcpToolCall", "id": id, "result": {"content": [{"text": reply}]}});
                let frame =
                    if reply.is_some() { item_completed(turn, item) } else { item_started(turn, item) };
                stdout.push(frame);
            }
            Event::TurnEnded(end) => self.end_turn(turn, end, state, session),
        }
    }

    /// Its subagents all run in the background.
    fn adapt(&self, next: Move) -> Option<Move> {
        match next {
            Move::StartSubagent { id, .. } => Some(Move::StartSubagent { id, background: true }),
            other => Some(other),
        }
    }

    fn winds_up_on_signal(&self) -> bool {
        true
    }
}

fn ask_approval(turn: &Turn, command: &Command, stdout: &mut Vec<Value>) {
    let item = json!({"type": "commandExecution", "id": command.call_id, "command": command.text});
    stdout.push(item_started(turn, item));
    let params = json!({"itemId": command.call_id, "command": command.text});
    let mut request = notification(turn, "item/commandExecution/requestApproval", params);
    request["id"] = json!(command.request);
    stdout.push(request);
}

fn end_command(turn: &Turn, command: &Command, end: End, stdout: &mut Vec<Value>) {
    if let Some(request) = command.request {
        stdout.push(notification(turn, "serverRequest/resolved", json!({"requestId": request})));
    }
    let status = match end {
        End::Done => "completed",
        End::Denied => "declined",
        _ if command.request.is_some() => "declined",
        _ => "failed",
    };
    let item = json!({"type": "commandExecution", "id": command.call_id, "status": status});
    stdout.push(item_completed(turn, item));
}

fn notification(turn: &Turn, method: &str, mut params: Value) -> Value {
    params["threadId"] = json!(turn.session_id);
    json!({"method": method, "params": params})
}

fn item_started(turn: &Turn, item: Value) -> Value {
    notification(turn, "item/started", json!({"item": item}))
}

fn item_completed(turn: &Turn, item: Value) -> Value {
    notification(turn, "item/completed", json!({"item": item}))
}

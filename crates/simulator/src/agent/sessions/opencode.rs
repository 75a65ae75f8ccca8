//! OpenCode, behind its bridge. It says "idle" twice, an abort takes every subagent with it and leaves
//! their requests pending, and it reports only on subagents that its model started.

use serde_json::{Value, json};

use super::{End, Event, Order, Speech, State, Worker};
use crate::agent::Session;
use crate::agent::plan::Move;

#[derive(Default)]
pub struct OpenCode;

fn event(session: &str, kind: &str, mut about: Value) -> Value {
    about["sessionID"] = json!(session);
    json!({"event": {"type": kind, "properties": about}})
}

/// A turn's parts are all in one message here, which is named for it.
fn part(session: &str, message: &Value, mut part: Value) -> Value {
    (part["sessionID"], part["messageID"]) = (json!(session), message.clone());
    event(session, "message.part.updated", json!({"part": part}))
}

fn task(parent: &Worker, child: &Worker, status: &str) -> Value {
    let state = json!({"status": status, "input": {"description": child.id}, "metadata": {"sessionId": child.id, "background": child.background}});
    part(
        &parent.id,
        &json!(parent.turn),
        json!({"type": "tool", "tool": "task", "callID": child.turn, "state": state}),
    )
}

/// Stores a message in the main session, and has the model answer it.
fn prompt(message: &Value, parts: &[Value], state: &mut State, session: &mut Session) {
    parts.iter().for_each(|part| state.hear("", part["text"].as_str().unwrap(), part["synthetic"] != true));
    state.save(session);
    state.out.extend(parts.iter().map(|stored| part(&state.root, message, stored.clone())));
    state.has_news = true;
    state.order(Order::Work(state.root.clone()));
}

impl Speech for OpenCode {
    fn read(&mut self, frame: &Value, state: &mut State, session: &mut Session) {
        let (path, body) =
            (frame["path"].as_str().unwrap().split('/').skip(1).collect::<Vec<_>>(), &frame["body"]);
        let (mut status, mut reply) = (200, json!({}));
        match path[..] {
            ["agent"] => {
                reply = json!([{"name": "build", "permission": [{"permission": "bas?", "pattern": "*", "action": "ask"}]}])
            }
            ["session"] => {
                state.root = session.new_name("session");
                reply["id"] = json!(state.root);
            }
            ["session", _] if !state.root.is_empty() => {}
            ["session", id] if session.id.as_deref() == Some(id) => {
                (state.root, reply) = (id.into(), json!({"id": id}))
            }
            ["session", _] => status = 404,
            ["session", id, "prompt_async"] if id == state.root => {
                prompt(&body["messageID"], body["parts"].as_array().unwrap(), state, session)
            }
            ["session", id, "prompt_async"] => state.order(Order::Work(id.into())),
            // It answers an abort once that is done, so the reply tells nothing new.
            ["session", id, "abort"] => {
                return state.order(if id == state.root { Order::AbortAll } else { Order::Abort(id.into()) });
            }
            ["permission", request, "reply"] => state.order(Order::Answer {
                request: request.parse().unwrap_or_default(),
                allows: body["reply"] == "once",
            }),
            _ => {}
        }
        state.out.push(json!({"id": frame["id"], "status": status, "body": reply}));
    }

    fn tell(&mut self, who: &Worker, told: Event, state: &mut State, session: &mut Session) {
        let own = |fields: Value| part(&who.id, &json!(who.turn), fields);
        let tool = |id: &str, state: Value| {
            own(json!({"type": "tool", "tool": "bash", "callID": id, "state": state}))
        };
        match told {
            Event::TurnBegan => {}
            Event::ModelCalled => {
                // When its events lag, a message is first announced as it is by then: finished.
                let info = |id: &str| json!({"info": {"id": id, "sessionID": who.id, "role": "assistant", "finish": "stop"}});
                state.out.extend([session.new_name("message"), who.turn.clone()].map(|id| event(&who.id, "message.updated", info(&id))));
            }
            Event::TextBegan(key) => state.out.extend([
                own(json!({"type": "text", "id": key})),
                event(&who.id, "message.part.delta", json!({"partID": key, "field": "text", "delta": "one "})),
            ]),
            Event::TextEnded(key, text) => {
                state.out.extend([own(json!({"type": "text", "id": key})), own(json!({"type": "text", "id": key, "text": text, "time": {"end": 1}}))]);
            }
            Event::Asked(call) => {
                let (id, input) = (call.request.unwrap().to_string(), json!({"command": call.command}));
                let asked = json!({"id": id, "permission": "bash", "metadata": input, "tool": {"messageID": who.turn, "callID": call.id}});
                state.out.extend([tool(&call.id, json!({"status": "running", "input": input})), event(&who.id, "permission.asked", asked)]);
            }
            Event::CallEnded(call, end) => state.out.push(tool(&call.id, match end {
                End::Denied => json!({"status": "error", "error": "The user rejected it", "input": {"command": call.command}}),
                End::Aborted => json!({"status": "completed", "input": {"command": call.command}}),
                _ => json!({"status": "completed", "metadata": {"exit": u8::from(end != End::Done)}, "input": {"command": call.command}}),
            })),
            Event::Started(child) => state.out.push(task(who, child, if child.background { "completed" } else { "running" })),
            Event::DelegationCall(call, reply) => {
                state.save(session);
                let status = if reply.is_some() { "completed" } else { "running" };
                state.out.push(own(json!({"type": "tool", "tool": "abide_tool", "callID": call, "state": {"status": status, "output": reply}})));
            }
            Event::TurnEnded(end) => {
                let error = match end {
                    End::Done => None,
                    End::Failed(status) => Some(json!({"name": "APIError", "data": {"statusCode": status, "message": "failed"}})),
                    _ => Some(json!({"name": "MessageAbortedError"})),
                };
                state.out.extend(error.map(|error| event(&who.id, "session.error", json!({"error": error}))));
                state.out.extend([(); 2].map(|()| event(&who.id, "session.status", json!({"status": {"type": "idle"}}))));
                let report = format!("<task id=\"{0}\">report of {0}", who.id);
                match state.turn().cloned() {
                    Some(parent) if who.is_models && !who.background => {
                        state.out.push(task(&parent, who, if end == End::Done { "completed" } else { "error" }));
                        state.hear("", if end == End::Done { &report } else { "" }, false);
                        state.save(session);
                    }
                    _ if who.is_models && end == End::Done => {
                        prompt(&json!("report"), &[json!({"type": "text", "synthetic": true, "text": report})], state, session);
                    }
                    _ => {}
                }
            }
        }
    }

    fn adapt(&self, next: Move) -> Option<Move> {
        Some(next)
    }

    fn has_last_words(&self) -> bool {
        true
    }
}

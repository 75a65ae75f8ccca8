//! The scripted Claude Code's turns and subagents.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Call, Claude, Turn, Worker, tool_result};
use crate::agent::plan::{self, Move, Plan};
use crate::agent::{HistoryRow, Session};

impl Claude {
    pub(super) fn begin_turn(&mut self, rng: &mut Rng, session: &mut Session, is_calm: bool) {
        self.is_idle = false;
        let mut turn =
            Turn { uuids: Vec::new(), plan: Plan::new(), call: None, streamed: None, errand: None };
        let mut briefing = String::new();
        // It may turn to a report first, though a message is waiting.
        if self.notices.is_empty() || !self.inbox.is_empty() && rng.bool() {
            let first = self.inbox.pop_front().unwrap();
            if first["isSynthetic"] == true {
                briefing = first["message"]["content"].as_str().unwrap().into();
            }
            if first["shouldQuery"] == false {
                self.take(vec![first.clone()]);
                self.out
                    .push(json!({"type": "result", "num_turns": 0, "user_message_uuids": [first["uuid"]]}));
                return;
            }
            let steers = self.steers().into_iter().filter(|_| first["priority"].is_null());
            let (taken, left): (Vec<_>, Vec<_>) =
                self.inbox.drain(..).partition(|frame| steers.clone().any(|steer| steer == *frame));
            self.inbox = left.into();
            turn.uuids = self.take([vec![first], taken].concat());
        } else {
            self.unsaved.extend(self.notices.drain(..).map(|(text, _)| HistoryRow {
                uuid: String::new(),
                text,
                is_users: false,
            }));
        }
        self.system("init", json!({"session_id": self.session}));
        self.system("status", json!({"status": "requesting"}));

        let is_at_work = |id: &String| self.subagents.iter().any(|worker| worker.id == *id);
        turn.plan = plan::for_turn(&briefing, is_at_work, rng, session, is_calm);
        self.turn = Some(turn);
    }

    fn steers(&self) -> Vec<Value> {
        self.inbox.iter().filter(|frame| frame["priority"].is_null()).cloned().collect()
    }

    /// Several that are taken together are saved as one, under the uuid of the last.
    fn take(&mut self, frames: Vec<Value>) -> Vec<String> {
        frames.iter().for_each(|frame| self.lifecycle(&frame["uuid"], "started"));
        let uuids: Vec<String> = frames.iter().map(|frame| frame["uuid"].as_str().unwrap().into()).collect();
        let texts: Vec<_> =
            frames.iter().map(|frame| frame["message"]["content"].as_str().unwrap()).collect();
        self.unsaved.push(HistoryRow {
            uuid: uuids[uuids.len() - 1].clone(),
            text: texts.join("\n"),
            is_users: frames[0]["isSynthetic"] != true,
        });
        uuids
    }

    fn stream(&mut self, event: Value) {
        self.out.push(json!({"type": "stream_event", "event": event, "api_message_id": "message"}));
    }

    pub(super) fn go_on(&mut self, rng: &mut Rng, session: &mut Session, is_calm: bool) {
        let turn = self.turn.as_mut().unwrap();
        if let Some(text) = turn.streamed.take() {
            self.stream(json!({"type": "content_block_delta", "delta": {"text": "two"}}));
            return self.out.push(json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text + "two"}]}}));
        }
        if let Some(call) = turn.call.take() {
            self.out.push(tool_result(&call.id, rng.u8(..5) == 0));
            return self.join_turn();
        }
        let Some(next) = turn.plan.pop_front() else {
            return self.end_turn(json!({"is_error": false}), session);
        };
        // By the time that the model has been called again, all before its last reply is saved.
        self.stream(json!({"type": "message_start"}));
        self.save(session);
        match next {
            Move::Say => {
                self.stream(json!({"type": "content_block_start", "index": session.new_name("block"), "content_block": {"type": "text"}}));
                self.stream(json!({"type": "content_block_delta", "delta": {"text": "one "}}));
                self.turn.as_mut().unwrap().streamed = Some("one ".into());
            }
            Move::Run(command) => {
                self.turn.as_mut().unwrap().call = Some(self.ask(command, json!({}), session))
            }
            Move::Start { subagent, background } => self.start(subagent, background, rng, session),
            Move::DelegationCall => {
                self.turn.as_mut().unwrap().errand =
                    Some(self.tool_use("mcp__abide__tool", json!({}), json!({}), session));
                session.delegation_call = Some(Default::default());
            }
            Move::Shell => {
                let id = session.new_name("shell");
                self.system("task_started", json!({"task_id": id, "task_type": "local_bash", "description": id, "is_backgrounded": true}));
                self.shells.push(id);
            }
            Move::Fail(..) if is_calm => {}
            Move::Fail(error, status) => {
                let message = json!({"content": [{"type": "text", "text": error}]});
                self.out.push(json!({"type": "assistant", "message": message, "is_api_error_message": true, "error": error, "api_error_status": status}));
                self.end_turn(json!({"is_error": true, "terminal_reason": "api_error"}), session);
            }
        }
    }

    /// Steers and reports join the turn after a tool's result.
    fn join_turn(&mut self) {
        for steer in self.steers() {
            self.inbox.retain(|frame| *frame != steer);
            let uuids = self.take(vec![steer]);
            self.turn.as_mut().unwrap().uuids.extend(uuids);
        }
        for (text, worker) in std::mem::take(&mut self.notices) {
            self.out
                .push(json!({"type": "user", "origin": {"kind": "task-notification", "runId": worker.run}}));
            self.unsaved.push(HistoryRow { uuid: String::new(), text, is_users: false });
        }
    }

    fn tool_use(&mut self, name: &str, input: Value, mut frame: Value, session: &mut Session) -> String {
        let id = session.new_name("call");
        (frame["type"], frame["message"]) = (
            json!("assistant"),
            json!({"content": [{"type": "tool_use", "id": id, "name": name, "input": input}]}),
        );
        self.out.push(frame);
        id
    }

    fn ask(&mut self, command: String, author: Value, session: &mut Session) -> Call {
        let (input, request) = (json!({"command": command}), self.requests.to_string());
        let id = self.tool_use("Bash", input.clone(), author.clone(), session);
        let asked = json!({"subtype": "can_use_tool", "tool_name": "Bash", "input": input, "tool_use_id": id, "agent_id": author["agent_id"]});
        self.out.push(json!({"type": "control_request", "request_id": request, "request": asked}));
        self.requests += 1;
        Call { id, command, request: Some(request) }
    }

    fn start(&mut self, id: String, background: bool, rng: &mut Rng, session: &mut Session) {
        if self.subagents.iter().any(|worker| worker.id == id) {
            return;
        }
        let (started_by, run) =
            (self.tool_use("Agent", json!({}), json!({}), session), session.new_name("run"));
        let started = json!({"task_id": id, "run_id": run, "tool_use_id": started_by, "task_type": "local_agent", "description": id, "is_backgrounded": background});
        self.system("task_started", started);
        *session.subagent_runs.entry(id.clone()).or_default() += 1;
        if background {
            self.out.push(tool_result(&started_by, false));
            session.unreported_subagents.insert(id.clone());
        }
        let plan = plan::for_subagent(rng, session);
        self.subagents.push(Worker { id, run, started_by, background, call: None, plan });
    }

    pub(super) fn work(&mut self, index: usize, rng: &mut Rng, session: &mut Session) {
        let worker = &mut self.subagents[index];
        // Some frames name only the call that first started it.
        let is_named = session.subagent_runs[&worker.id] > 1 || rng.bool();
        let mut author = if is_named {
            json!({"agent_id": worker.id})
        } else {
            json!({"parent_tool_use_id": worker.started_by})
        };
        if let Some(call) = worker.call.take() {
            return self.out.push(tool_result(&call.id, false));
        }
        match worker.plan.pop_front() {
            Some(Move::Run(command)) => self.subagents[index].call = Some(self.ask(command, author, session)),
            Some(_) => {
                (author["type"], author["message"]) =
                    (json!("assistant"), json!({"content": [{"type": "text", "text": worker.id}]}));
                self.out.push(author);
            }
            None => {
                let worker = self.subagents.remove(index);
                let report = format!("report of {}", worker.id);
                self.system(
                    "task_notification",
                    json!({"task_id": worker.id, "status": "completed", "summary": report}),
                );
                session.completed_subagents.insert(worker.id.clone());
                self.hand_back(worker, report);
            }
        }
    }
}

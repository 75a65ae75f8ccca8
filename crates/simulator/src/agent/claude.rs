//! A scripted Claude Code, with its faults: its history lags its output, it joins queued messages, it
//! numbers its requests from 0, its dying words look like verdicts, and its notices after a restart can be wrong.

mod model;

use std::collections::VecDeque;

use fastrand::Rng;
use serde_json::{Value, json};

use super::plan::Plan;
use super::{Agent, HistoryRow, Session};

pub struct Claude {
    stdin: VecDeque<Value>,
    /// Whether it has stopped obeying interrupts.
    is_deaf: bool,
    session: String,
    is_resumed: bool,
    has_begun: bool,
    /// Set when it has found that it cannot start.
    has_given_up: bool,
    unsaved: Vec<HistoryRow>,
    inbox: VecDeque<Value>,
    /// Reports of background subagents, by run, that wait for the model.
    notices: Vec<(String, Worker)>,
    turn: Option<Turn>,
    subagents: Vec<Worker>,
    shells: Vec<String>,
    requests: u32,
    is_idle: bool,
    out: Vec<Value>,
}

struct Turn {
    uuids: Vec<String>,
    plan: Plan,
    call: Option<Call>,
    /// The text of the block that is streaming.
    streamed: Option<String>,
    /// Its call of one of abide's tools.
    errand: Option<String>,
}

#[derive(Clone)]
struct Call {
    id: String,
    command: String,
    /// The request that it waits for.
    request: Option<String>,
}

#[derive(Clone)]
struct Worker {
    id: String,
    run: String,
    /// The call that started this run.
    started_by: String,
    background: bool,
    call: Option<Call>,
    plan: Plan,
}

impl Claude {
    pub fn new(args: &[String]) -> Self {
        let value = |flag: &str| args.iter().find_map(|arg| arg.strip_prefix(flag)).map(String::from);
        let (stdin, unsaved, inbox, notices, subagents, shells, out) = Default::default();
        Self {
            is_resumed: value("--resume=").is_some(),
            session: value("--resume=").or(value("--session-id=")).unwrap(),
            is_deaf: false,
            has_begun: false,
            has_given_up: false,
            turn: None,
            requests: 0,
            is_idle: true,
            stdin,
            unsaved,
            inbox,
            notices,
            subagents,
            shells,
            out,
        }
    }

    fn system(&mut self, subtype: &str, mut frame: Value) {
        (frame["type"], frame["subtype"]) = (json!("system"), json!(subtype));
        self.out.push(frame);
    }

    fn lifecycle(&mut self, uuid: &Value, state: &str) {
        self.out.push(json!({"type": "command_lifecycle", "command_uuid": uuid, "state": state}));
    }

    fn save(&mut self, session: &mut Session) {
        session.save(&self.session, std::mem::take(&mut self.unsaved));
    }

    fn begin(&mut self, session: &mut Session) {
        if self.is_resumed && session.id.as_ref() != Some(&self.session) {
            self.has_given_up = true;
            return self.out.push(json!({"type": "result", "is_error": true, "startup_failure_reason": "resume_target_not_found"}));
        }
        // It says this of one that had completed too, if its report was still waiting.
        for id in std::mem::take(&mut session.unreported_subagents) {
            self.system(
                "task_notification",
                json!({"task_id": id, "status": "stopped", "reason": "unfinished_at_resume"}),
            );
            self.system("init", json!({"session_id": self.session}));
            self.out.push(json!({"type": "result", "num_turns": 0, "origin": {"kind": "task-notification"}}));
        }
    }

    fn read(&mut self, frame: &Value, session: &mut Session) {
        let request = &frame["request"];
        match (frame["type"].as_str().unwrap(), request["subtype"].as_str()) {
            ("user", _) => {
                self.lifecycle(&frame["uuid"], "queued");
                self.inbox.push_back(frame.clone());
            }
            ("control_response", _) => self.answered(&frame["response"], session),
            (_, Some("initialize" | "get_settings" | "set_permission_mode")) => {
                let response = json!({"subtype": "success", "request_id": frame["request_id"], "response": {"current_permission_mode": "default"}});
                self.out.push(json!({"type": "control_response", "response": response}));
            }
            _ if self.is_deaf => {}
            (_, Some("interrupt")) => {
                std::mem::take(&mut self.inbox)
                    .iter()
                    .for_each(|queued| self.lifecycle(&queued["uuid"], "cancelled"));
                self.interrupt(session);
            }
            (_, Some("stop_task")) => self.stop_task(request["task_id"].as_str().unwrap()),
            other => panic!("the agent was sent {other:?}"),
        }
    }

    fn answered(&mut self, response: &Value, session: &mut Session) {
        let is_allowed = response["response"]["behavior"] == "allow";
        let calls = self
            .turn
            .iter_mut()
            .map(|turn| &mut turn.call)
            .chain(self.subagents.iter_mut().map(|worker| &mut worker.call));
        let mut waiting = calls.filter(|call| {
            call.as_ref().is_some_and(|call| call.request.as_deref() == response["request_id"].as_str())
        });
        match waiting.next() {
            Some(Some(call)) if is_allowed => {
                call.request = None;
                *session.command_runs.entry(call.command.clone()).or_default() += 1;
            }
            Some(call) => self.out.extend(call.take().map(|call| tool_result(&call.id, true))),
            None => {}
        }
    }

    fn abort(&mut self, call: Option<Call>) {
        if let Some(Call { id, request, .. }) = call {
            self.out.extend(
                request.map(|request| json!({"type": "control_cancel_request", "request_id": request})),
            );
            self.out.push(tool_result(&id, true));
        }
    }

    fn interrupt(&mut self, session: &mut Session) {
        let foreground: Vec<_> = self
            .subagents
            .iter()
            .filter(|worker| !worker.background)
            .map(|worker| worker.id.clone())
            .collect();
        foreground.iter().for_each(|id| self.stop_task(id));
        if let Some(call) = self.turn.as_mut().map(|turn| turn.call.take()) {
            self.abort(call);
            self.end_turn(json!({"is_error": true, "terminal_reason": "aborted_tools"}), session);
        }
    }

    fn stop_task(&mut self, id: &str) {
        let worker = self.subagents.extract_if(.., |worker| worker.id == id).next();
        let was_shell = self.shells.extract_if(.., |shell| shell == id).count() > 0;
        if worker.is_some() || was_shell {
            self.system("task_notification", json!({"task_id": id, "status": "stopped"}));
        }
        if let Some(worker) = worker {
            self.abort(worker.call.clone());
            self.hand_back(worker, format!("{id} was stopped"));
        }
    }

    /// A foreground subagent's end is the result of a call. A background one's waits for the model, and wakes it.
    fn hand_back(&mut self, worker: Worker, text: String) {
        if worker.background {
            self.notices.push((text, worker));
        } else {
            self.out.push(tool_result(&worker.started_by, false));
            self.unsaved.push(HistoryRow { uuid: String::new(), text, is_users: false });
        }
    }

    fn end_turn(&mut self, mut result: Value, session: &mut Session) {
        self.save(session);
        session.delegation_call = None;
        let uuids = self.turn.take().unwrap().uuids;
        (result["type"], result["num_turns"], result["user_message_uuids"]) =
            (json!("result"), json!(1), json!(uuids));
        self.out.push(result);
        uuids.iter().for_each(|uuid| self.lifecycle(&json!(uuid), "completed"));
    }
}

impl Agent for Claude {
    fn write(&mut self, frame: Value) {
        self.stdin.push_back(frame);
    }

    fn ignore_interrupts(&mut self) {
        self.is_deaf = true;
    }

    fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    fn step(&mut self, rng: &mut Rng, session: &mut Session, is_calm: bool) -> Option<Vec<Value>> {
        if rng.u8(..4) == 0 {
            self.save(session);
        }
        if !std::mem::replace(&mut self.has_begun, true) {
            self.begin(session);
        } else if let Some(frame) = self.stdin.pop_front() {
            self.read(&frame, session);
        } else if let Some(reply) = session.take_reply() {
            let call = self.turn.as_mut().unwrap().errand.take();
            self.out.push(json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": call, "content": reply}]}}));
            self.unsaved.push(HistoryRow { uuid: String::new(), text: reply, is_users: false });
        } else {
            let is_free = |call: &Option<Call>| call.as_ref().is_none_or(|call| call.request.is_none());
            let workers: Vec<_> =
                (0..self.subagents.len()).filter(|&index| is_free(&self.subagents[index].call)).collect();
            let can_go_on = match &self.turn {
                Some(turn) => {
                    turn.errand.is_none()
                        && is_free(&turn.call)
                        && self.subagents.iter().all(|worker| worker.background)
                }
                None => !self.inbox.is_empty() || !self.notices.is_empty(),
            };
            match rng.choice(workers) {
                Some(worker) if !can_go_on || rng.u8(..3) == 0 => self.work(worker, rng, session),
                _ if can_go_on && self.turn.is_some() => self.go_on(rng, session, is_calm),
                _ if can_go_on => self.begin_turn(rng, session, is_calm),
                _ if self.turn.is_none()
                    && self.subagents.is_empty()
                    && !std::mem::replace(&mut self.is_idle, true) =>
                {
                    self.system("session_state_changed", json!({"state": "idle"}));
                }
                _ => return None,
            }
        }
        Some(std::mem::take(&mut self.out))
    }

    fn die(&mut self, signal: i32, session: &mut Session) -> Vec<Value> {
        match signal {
            9 => return Vec::new(),
            2 => self.interrupt(session),
            _ => {
                let running =
                    self.turn.as_mut().and_then(|turn| turn.call.take_if(|call| call.request.is_none()));
                self.abort(running);
            }
        }
        self.shells.clone().iter().for_each(|shell| self.stop_task(shell));
        self.save(session);
        std::mem::take(&mut self.out)
    }
}

fn tool_result(call: &str, is_error: bool) -> Value {
    json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": call, "is_error": is_error, "content": "output"}]}})
}

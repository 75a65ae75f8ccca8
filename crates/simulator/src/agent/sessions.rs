//! A scripted agent in which the conversation and each subagent is a session with turns. Codex, OpenCode
//! and ACP agents all work so. A [`Speech`] gives it one protocol, and that agent's faults.

pub mod acp;
pub mod codex;
pub mod opencode;

use std::collections::VecDeque;

use fastrand::Rng;
use serde_json::Value;

use super::plan::{self, Move, Plan};
use super::{Agent, HistoryRow, Session};

pub trait Speech {
    fn read(&mut self, frame: &Value, state: &mut State, session: &mut Session);
    fn tell(&mut self, who: &Worker, event: Event, state: &mut State, session: &mut Session);
    /// How it takes a move: as it is, changed, or not at all.
    fn adapt(&self, next: Move) -> Option<Move>;
    /// Whether it winds up its turns on a signal that it can catch.
    fn has_last_words(&self) -> bool;
}

pub enum Event<'a> {
    TurnBegan,
    /// The model is called, with all that it has been told.
    ModelCalled,
    TextBegan(&'a str),
    TextEnded(&'a str, &'a str),
    Asked(&'a Call),
    CallEnded(&'a Call, End),
    Started(&'a Worker),
    /// A call of one of abide's tools begins, or with a reply ends.
    DelegationCall(&'a str, Option<&'a str>),
    TurnEnded(End),
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Done,
    Failed(u16),
    Denied,
    Aborted,
}

#[derive(Clone)]
pub struct Call {
    pub id: String,
    pub command: String,
    /// The request that it waits for.
    pub request: Option<u32>,
}

/// A session's turn.
#[derive(Clone, Default)]
pub struct Worker {
    pub id: String,
    pub turn: String,
    pub is_child: bool,
    pub background: bool,
    /// Whether the model began it, and not abide.
    pub is_models: bool,
    /// `None` until the model has first been called.
    plan: Option<Plan>,
    call: Option<Call>,
    streaming: Option<String>,
    errand: Option<String>,
}

#[derive(Default)]
pub struct State {
    pub root: String,
    pub out: Vec<Value>,
    pub unsaved: Vec<HistoryRow>,
    /// Whether the model has been told something since it was last called.
    pub has_news: bool,
    workers: Vec<Worker>,
    briefing: String,
    requests: u32,
    orders: Vec<Order>,
}

/// What a line that it has read has it do.
pub enum Order {
    /// Begin a turn in this session, unless it is in one.
    Work(String),
    Abort(String),
    AbortAll,
    Answer {
        request: u32,
        allows: bool,
    },
}

impl State {
    pub fn order(&mut self, order: Order) {
        self.orders.push(order);
    }

    pub fn turn(&self) -> Option<&Worker> {
        self.workers.iter().find(|worker| !worker.is_child)
    }

    pub fn hear(&mut self, uuid: &str, text: &str, is_users: bool) {
        self.briefing.extend((!is_users).then_some(text));
        self.unsaved.push(HistoryRow { uuid: uuid.into(), text: text.into(), is_users });
    }

    pub fn save(&mut self, session: &mut Session) {
        session.save(&self.root, std::mem::take(&mut self.unsaved));
    }
}

pub struct Sessions<S> {
    speech: S,
    state: State,
    stdin: VecDeque<Value>,
    is_deaf: bool,
}

impl<S: Speech> Sessions<S> {
    pub fn new(speech: S) -> Self {
        Self { speech, state: State::default(), stdin: VecDeque::new(), is_deaf: false }
    }

    fn tell(&mut self, who: &Worker, event: Event, session: &mut Session) {
        self.speech.tell(who, event, &mut self.state, session);
    }

    fn obey(&mut self, session: &mut Session) {
        while !self.state.orders.is_empty() {
            match self.state.orders.remove(0) {
                Order::Work(id) => {
                    self.begin(Worker { id, background: true, ..Worker::default() }, None, session)
                }
                Order::Abort(id) if !self.is_deaf => self.abort(|worker| worker.id == id, session),
                Order::AbortAll if !self.is_deaf => self.abort(|_| true, session),
                Order::Abort(_) | Order::AbortAll => {}
                Order::Answer { request, allows } => self.answered(request, allows, session),
            }
        }
    }

    fn begin(&mut self, mut worker: Worker, parent: Option<&Worker>, session: &mut Session) {
        if self.state.workers.iter().any(|other| other.id == worker.id) {
            return;
        }
        (worker.turn, worker.is_child, worker.is_models) =
            (session.new_name("turn"), worker.id != self.state.root, parent.is_some());
        if worker.is_child {
            *session.subagent_runs.entry(worker.id.clone()).or_default() += 1;
        }
        parent.into_iter().for_each(|parent| self.tell(parent, Event::Started(&worker), session));
        self.tell(&worker, Event::TurnBegan, session);
        self.state.workers.push(worker);
    }

    fn abort(&mut self, which: impl Fn(&Worker) -> bool, session: &mut Session) {
        for worker in self.state.workers.extract_if(.., |worker| which(worker)).collect::<Vec<_>>() {
            worker
                .call
                .iter()
                .for_each(|call| self.tell(&worker, Event::CallEnded(call, End::Aborted), session));
            session.delegation_call.take_if(|_| worker.errand.is_some());
            self.tell(&worker, Event::TurnEnded(End::Aborted), session);
        }
    }

    fn answered(&mut self, request: u32, allows: bool, session: &mut Session) {
        let waits =
            |worker: &&mut Worker| worker.call.as_ref().is_some_and(|call| call.request == Some(request));
        let Some(worker) = self.state.workers.iter_mut().find(waits) else { return };
        let (call, who) = (Call { request: None, ..worker.call.take().unwrap() }, worker.clone());
        if allows {
            *session.command_runs.entry(call.command.clone()).or_default() += 1;
            worker.call = Some(call);
        } else {
            self.tell(&who, Event::CallEnded(&call, End::Denied), session);
        }
    }

    /// One step of a turn. Returns how the turn ended, if it did.
    fn work(&mut self, who: &mut Worker, rng: &mut Rng, session: &mut Session, is_calm: bool) -> Option<End> {
        if let Some(key) = who.streaming.take() {
            self.tell(who, Event::TextEnded(&key, "one two"), session);
            return None;
        }
        if let Some(call) = who.call.take() {
            self.tell(
                who,
                Event::CallEnded(&call, if rng.u8(..5) == 0 { End::Failed(1) } else { End::Done }),
                session,
            );
            return None;
        }
        if let Some(call) = who.errand.take() {
            let reply = session.take_reply().unwrap();
            self.state.unsaved.push(HistoryRow { uuid: String::new(), text: reply.clone(), is_users: false });
            self.tell(who, Event::DelegationCall(&call, Some(&reply)), session);
            return None;
        }
        let has_news = !who.is_child && std::mem::take(&mut self.state.has_news);
        if who.plan.as_ref().is_some_and(Plan::is_empty) && !has_news {
            return Some(End::Done);
        }
        self.tell(who, Event::ModelCalled, session);
        self.state.save(session);
        let is_at_work = |id: &String| self.state.workers.iter().any(|worker| worker.id == *id);
        let plan = who.plan.get_or_insert_with(|| match who.is_child {
            true => plan::for_subagent(rng, session).into_iter().chain([Move::Say]).collect(),
            false => plan::for_turn(
                &std::mem::take(&mut self.state.briefing).replace("/root/", ""),
                is_at_work,
                rng,
                session,
                is_calm,
            ),
        });
        match self.speech.adapt(plan.pop_front().unwrap_or(Move::Say))? {
            Move::Say if who.is_child => {
                let text = if plan.is_empty() { format!("report of {}", who.id) } else { who.id.clone() };
                self.tell(who, Event::TextEnded(&session.new_name("text"), &text), session);
            }
            Move::Say => {
                let key = session.new_name("text");
                self.tell(who, Event::TextBegan(&key), session);
                who.streaming = Some(key);
            }
            Move::Run(command) => {
                let call = Call { id: session.new_name("call"), command, request: Some(self.state.requests) };
                self.state.requests += 1;
                self.tell(who, Event::Asked(&call), session);
                who.call = Some(call);
            }
            Move::Start { subagent, background } => {
                self.begin(Worker { id: subagent, background, ..Worker::default() }, Some(who), session)
            }
            Move::DelegationCall => {
                let call = session.new_name("call");
                self.tell(who, Event::DelegationCall(&call, None), session);
                (who.errand, session.delegation_call) = (Some(call), Some(Default::default()));
            }
            Move::Fail(_, status) if !is_calm => return Some(End::Failed(status)),
            Move::Fail(..) | Move::Shell => {}
        }
        None
    }
}

impl<S: Speech> Agent for Sessions<S> {
    fn write(&mut self, frame: Value) {
        self.stdin.push_back(frame);
    }

    fn ignore_interrupts(&mut self) {
        self.is_deaf = true;
    }

    fn step(&mut self, rng: &mut Rng, session: &mut Session, is_calm: bool) -> Option<Vec<Value>> {
        if let Some(frame) = self.stdin.pop_front() {
            self.speech.read(&frame, &mut self.state, session);
        } else {
            let workers = &self.state.workers;
            let is_free = |worker: &Worker| {
                worker.call.as_ref().is_none_or(|call| call.request.is_none())
                    && (worker.errand.is_none()
                        || session.delegation_call.as_ref().is_some_and(|errand| errand.reply.is_some()))
                    && (worker.is_child || workers.iter().all(|other| other.background))
            };
            let index =
                rng.choice((0..workers.len()).filter(|&index| is_free(&workers[index])).collect::<Vec<_>>())?;
            let mut who = workers[index].clone();
            match self.work(&mut who, rng, session, is_calm) {
                None => self.state.workers[index] = who,
                Some(end) => {
                    self.state.workers.remove(index);
                    session
                        .completed_subagents
                        .extend((who.is_child && end == End::Done).then(|| who.id.clone()));
                    self.tell(&who, Event::TurnEnded(end), session);
                }
            }
        }
        self.obey(session);
        Some(std::mem::take(&mut self.state.out))
    }

    fn die(&mut self, signal: i32, session: &mut Session) -> Vec<Value> {
        if signal != 9 && self.speech.has_last_words() {
            self.abort(|_| true, session);
            self.state.save(session);
        }
        std::mem::take(&mut self.state.out)
    }
}

//! A scripted agent in which the conversation and each subagent is a session with turns. Codex, OpenCode
//! and ACP agents all work so. A [`Dialect`] gives it one protocol, and that agent's faults.

pub mod acp;
pub mod codex;
pub mod opencode;

use std::collections::VecDeque;
use std::mem;

use fastrand::Rng;
use serde_json::{Value, json};

use super::plan::{self, Move, Plan};
use super::{Agent, HistoryRow, SIGKILL, Session};

pub trait Dialect {
    /// Takes a line of the agent's stdin.
    fn read(&mut self, frame: &Value, state: &mut State, session: &mut Session);
    /// Prints what has happened in a turn.
    fn report(&mut self, turn: &Turn, event: Event, state: &mut State, session: &mut Session);
    /// How this agent makes a move: as it is, changed, or not at all.
    fn adapt(&self, next: Move) -> Option<Move>;
    /// Whether this agent winds up its turns on a signal that it can catch.
    fn winds_up_on_signal(&self) -> bool;
}

pub enum Event<'a> {
    TurnBegan,
    /// The model is called, with all that it has been told.
    ModelCalled,
    TextBegan {
        key: &'a str,
    },
    TextEnded {
        key: &'a str,
        text: &'a str,
    },
    ApprovalAsked(&'a Command),
    CommandEnded(&'a Command, End),
    SubagentStarted(&'a Turn),
    /// A call of one of abide's tools begins, or with a reply ends.
    DelegationCall {
        id: &'a str,
        reply: Option<&'a str>,
    },
    TurnEnded(End),
}

/// How a turn or a command ended.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Done,
    /// The number is a turn's HTTP status, or a command's exit status.
    Failed(u16),
    Denied,
    Aborted,
}

#[derive(Clone)]
pub struct Command {
    pub call_id: String,
    pub text: String,
    /// The request for approval that it waits for.
    pub request: Option<u32>,
}

/// A running turn, of the main session or of a subagent's.
#[derive(Clone, Default)]
pub struct Turn {
    pub session_id: String,
    pub id: String,
    pub is_subagent: bool,
    pub background: bool,
    /// Whether the model began it, and not abide.
    pub is_begun_by_model: bool,
    /// It is `None` until the model has first been called.
    plan: Option<Plan>,
    command: Option<Command>,
    /// The key of the text that is streaming.
    streaming: Option<String>,
    /// The id of its call of one of abide's tools.
    delegation_call: Option<String>,
}

/// What the agent and its dialect share.
#[derive(Default)]
pub struct State {
    /// It is empty until a session has been started or resumed.
    pub main_session_id: String,
    pub stdout: Vec<Value>,
    /// Whether the model has been told something since it was last called.
    pub has_news: bool,
    unsaved: Vec<HistoryRow>,
    turns: Vec<Turn>,
    /// What the model has been told, by others than the user, since it last made a plan.
    briefing: String,
    requests_made: u32,
    instructions: VecDeque<Instruction>,
}

/// What a dialect has the agent do.
pub enum Instruction {
    /// A turn begins in the session with this id, unless it is in one.
    BeginTurn(String),
    Abort(String),
    AbortAll,
    Answer {
        request: u32,
        allows: bool,
    },
}

impl State {
    pub fn instruct(&mut self, instruction: Instruction) {
        self.instructions.push_back(instruction);
    }

    pub fn main_turn(&self) -> Option<&Turn> {
        self.turns.iter().find(|turn| !turn.is_subagent)
    }

    pub fn tell_model(&mut self, uuid: &str, text: &str, is_users: bool) {
        if !is_users {
            self.briefing.push_str(text);
        }
        self.unsaved.push(HistoryRow { uuid: uuid.into(), text: text.into(), is_users });
    }

    pub fn save(&mut self, session: &mut Session) {
        session.save(&self.main_session_id, mem::take(&mut self.unsaved));
    }

    fn is_in_turn(&self, session_id: &str) -> bool {
        self.turns.iter().any(|turn| turn.session_id == session_id)
    }

    fn can_go_on(&self, turn: &Turn, session: &Session) -> bool {
        let awaits_approval = turn.command.as_ref().is_some_and(|command| command.request.is_some());
        let awaits_reply = turn.delegation_call.is_some() && !session.has_reply();
        let awaits_subagent = !turn.is_subagent && self.turns.iter().any(|other| !other.background);
        !awaits_approval && !awaits_reply && !awaits_subagent
    }
}

pub struct TurnBasedAgent<D> {
    dialect: D,
    state: State,
    stdin: VecDeque<Value>,
    ignores_interrupts: bool,
}

impl<D: Dialect> TurnBasedAgent<D> {
    pub fn new(dialect: D) -> Self {
        Self { dialect, state: State::default(), stdin: VecDeque::new(), ignores_interrupts: false }
    }

    fn report(&mut self, turn: &Turn, event: Event, session: &mut Session) {
        self.dialect.report(turn, event, &mut self.state, session);
    }

    fn follow_instructions(&mut self, session: &mut Session) {
        while let Some(instruction) = self.state.instructions.pop_front() {
            match instruction {
                Instruction::BeginTurn(session_id) => self.begin_turn(session_id, true, None, session),
                Instruction::Abort(_) | Instruction::AbortAll if self.ignores_interrupts => {}
                Instruction::Abort(session_id) => self.abort(|turn| turn.session_id == session_id, session),
                Instruction::AbortAll => self.abort(|_| true, session),
                Instruction::Answer { request, allows } => self.take_answer(request, allows, session),
            }
        }
    }

    fn begin_turn(
        &mut self,
        session_id: String,
        background: bool,
        parent: Option<&Turn>,
        session: &mut Session,
    ) {
        if self.state.is_in_turn(&session_id) {
            return;
        }
        let turn = Turn {
            id: session.new_name("turn"),
            is_subagent: session_id != self.state.main_session_id,
            session_id,
            background,
            is_begun_by_model: parent.is_some(),
            ..Turn::default()
        };
        if turn.is_subagent {
            *session.subagent_runs.entry(turn.session_id.clone()).or_default() += 1;
        }
        if let Some(parent) = parent {
            self.report(parent, Event::SubagentStarted(&turn), session);
        }
        self.report(&turn, Event::TurnBegan, session);
        self.state.turns.push(turn);
    }

    fn abort(&mut self, is_aborted: impl Fn(&Turn) -> bool, session: &mut Session) {
        let aborted: Vec<Turn> = self.state.turns.extract_if(.., |turn| is_aborted(turn)).collect();
        for turn in aborted {
            if let Some(command) = &turn.command {
                self.report(&turn, Event::CommandEnded(command, End::Aborted), session);
            }
            if turn.delegation_call.is_some() {
                session.delegation_call = None;
            }
            self.report(&turn, Event::TurnEnded(End::Aborted), session);
        }
    }

    fn take_answer(&mut self, request: u32, allows: bool, session: &mut Session) {
        let is_asker =
            |turn: &Turn| turn.command.as_ref().is_some_and(|command| command.request == Some(request));
        let Some(turn) = self.state.turns.iter_mut().find(|turn| is_asker(turn)) else { return };
        let mut command = turn.command.take().unwrap();
        command.request = None;
        if allows {
            *session.command_runs.entry(command.text.clone()).or_default() += 1;
            turn.command = Some(command);
        } else {
            let turn = turn.clone();
            self.report(&turn, Event::CommandEnded(&command, End::Denied), session);
        }
    }

    /// Takes one step of a turn. Returns how the turn ended, if it did.
    fn step_turn(
        &mut self,
        turn: &mut Turn,
        rng: &mut Rng,
        session: &mut Session,
        is_calm: bool,
    ) -> Option<End> {
        if self.finish_last_move(turn, rng, session) {
            return None;
        }
        let mut has_news = false;
        if !turn.is_subagent {
            has_news = mem::take(&mut self.state.has_news);
        }
        if turn.plan.as_ref().is_some_and(Plan::is_empty) && !has_news {
            return Some(End::Done);
        }

        self.report(turn, Event::ModelCalled, session);
        self.state.save(session);
        let plan = turn.plan.get_or_insert_with(|| self.make_plan(turn.is_subagent, rng, session, is_calm));
        let next = plan.pop_front().unwrap_or(Move::Say);
        match self.dialect.adapt(next) {
            Some(Move::Fail { http_status, .. }) if !is_calm => return Some(End::Failed(http_status)),
            Some(next) => self.make_move(turn, next, session),
            None => {}
        }
        None
    }

    /// Ends the text, the command or the call that the turn is in. Returns whether it was in one.
    fn finish_last_move(&mut self, turn: &mut Turn, rng: &mut Rng, session: &mut Session) -> bool {
        if let Some(key) = turn.streaming.take() {
            self.report(turn, Event::TextEnded { key: &key, text: "one two" }, session);
        } else if let Some(command) = turn.command.take() {
            let end = if rng.u8(..5) == 0 { End::Failed(1) } else { End::Done };
            self.report(turn, Event::CommandEnded(&command, end), session);
        } else if let Some(id) = turn.delegation_call.take() {
            let reply = session.take_reply().unwrap();
            self.state.unsaved.push(HistoryRow::from_agent(reply.clone()));
            self.report(turn, Event::DelegationCall { id: &id, reply: Some(&reply) }, session);
        } else {
            return false;
        }
        true
    }

    fn make_plan(&mut self, is_subagent: bool, rng: &mut Rng, session: &mut Session, is_calm: bool) -> Plan {
        if is_subagent {
            let mut plan = plan::for_subagent(rng, session);
            // What a subagent says last is its report.
            plan.push_back(Move::Say);
            return plan;
        }
        // Codex names a subagent by a path that ends in its id.
        let briefing = mem::take(&mut self.state.briefing).replace("/root/", "");
        plan::for_turn(&briefing, |id| self.state.is_in_turn(id), rng, session, is_calm)
    }

    fn make_move(&mut self, turn: &mut Turn, next: Move, session: &mut Session) {
        match next {
            Move::Say if turn.is_subagent => {
                let is_last = turn.plan.as_ref().is_some_and(Plan::is_empty);
                let text =
                    if is_last { format!("report of {}", turn.session_id) } else { turn.session_id.clone() };
                let key = session.new_name("text");
                self.report(turn, Event::TextEnded { key: &key, text: &text }, session);
            }
            Move::Say => {
                let key = session.new_name("text");
                self.report(turn, Event::TextBegan { key: &key }, session);
                turn.streaming = Some(key);
            }
            Move::Run(text) => {
                let request = Some(self.state.requests_made);
                self.state.requests_made += 1;
                let command = Command { call_id: session.new_name("call"), text, request };
                self.report(turn, Event::ApprovalAsked(&command), session);
                turn.command = Some(command);
            }
            Move::StartSubagent { id, background } => self.begin_turn(id, background, Some(turn), session),
            Move::Delegate => {
                let id = session.new_name("call");
                self.report(turn, Event::DelegationCall { id: &id, reply: None }, session);
                turn.delegation_call = Some(id);
                session.delegation_call = Some(Default::default());
            }
            Move::Fail { .. } | Move::StartBackgroundShell => {}
        }
    }

    fn end_turn(&mut self, index: usize, turn: &Turn, end: End, session: &mut Session) {
        self.state.turns.remove(index);
        if turn.is_subagent && end == End::Done {
            session.completed_subagents.insert(turn.session_id.clone());
        }
        self.report(turn, Event::TurnEnded(end), session);
    }
}

impl<D: Dialect> Agent for TurnBasedAgent<D> {
    fn write(&mut self, frame: Value) {
        self.stdin.push_back(frame);
    }

    fn ignore_interrupts(&mut self) {
        self.ignores_interrupts = true;
    }

    fn step(&mut self, rng: &mut Rng, session: &mut Session, is_calm: bool) -> Option<Vec<Value>> {
        if let Some(frame) = self.stdin.pop_front() {
            if frame["deputy"].is_object() {
                // The scripted deputy leaves every request to the adapter.
                self.state.stdout.push(json!({"deputy": {"confirmed": true}}));
            } else {
                self.dialect.read(&frame, &mut self.state, session);
            }
        } else {
            let turns = &self.state.turns;
            let ready: Vec<usize> =
                (0..turns.len()).filter(|&index| self.state.can_go_on(&turns[index], session)).collect();
            let index = rng.choice(ready)?;
            let mut turn = turns[index].clone();
            match self.step_turn(&mut turn, rng, session, is_calm) {
                None => self.state.turns[index] = turn,
                Some(end) => self.end_turn(index, &turn, end, session),
            }
        }
        self.follow_instructions(session);
        Some(mem::take(&mut self.state.stdout))
    }

    fn die(&mut self, signal: i32, session: &mut Session) -> Vec<Value> {
        if signal != SIGKILL && self.dialect.winds_up_on_signal() {
            self.abort(|_| true, session);
            self.state.save(session);
        }
        mem::take(&mut self.state.stdout)
    }
}

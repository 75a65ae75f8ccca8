//! A keeper with no process: its log is a list, and a position is an index.

use abide_core::model::{Id, Time};
use abide_keeper::protocol::{Cause, Note};
use abide_keeper::{Entry, Record};
use serde_json::Value;

use crate::agent::{Agent, Session};

pub struct Keeper {
    pub process: Id,
    pub is_alive: bool,
    /// `None` once it is dead.
    pub agent: Option<Box<dyn Agent>>,
    pub log: Vec<Record>,
    pub is_ending: bool,
    accepted: u64,
    /// The last line that the running host has sent.
    pub sent: u64,
    /// The log before this is gone.
    pub released: u64,
}

impl Keeper {
    pub fn start(now: Time, process: Id, agent: Box<dyn Agent>) -> Self {
        let (log, is_ending, accepted, sent, released) = Default::default();
        let mut keeper =
            Self { process, is_alive: true, agent: Some(agent), log, is_ending, accepted, sent, released };
        keeper.note(now, Note::Started { pid: process.0 as u32, birth: String::new() });
        keeper
    }

    pub fn note(&mut self, now: Time, note: Note) {
        self.log.push(Record { at_ms: now.0, entry: Entry::Note(note) });
    }

    pub fn heartbeat(&mut self, now: Time) {
        self.note(now, Note::Heartbeat);
    }

    pub fn print(&mut self, now: Time, frames: Vec<Value>) {
        self.log.extend(
            frames.iter().map(|frame| Record { at_ms: now.0, entry: Entry::Line(frame.to_string().into()) }),
        );
    }

    pub fn input(&mut self, now: Time, number: u64, line: &str) {
        self.sent = number;
        if let Some(agent) = self.agent.as_mut().filter(|_| number > self.accepted && !self.is_ending) {
            assert_eq!(number, self.accepted + 1, "input has no gaps");
            agent.write(serde_json::from_str(line).unwrap());
            self.accepted = number;
            self.note(now, Note::Accepted { number });
        }
    }

    pub fn end(&mut self, now: Time, cause: Cause) {
        if self.agent.is_some() && !std::mem::replace(&mut self.is_ending, true) {
            self.note(now, Note::Ending { cause });
        }
    }

    /// The agent gets this signal, and dies of it.
    pub fn signal(&mut self, now: Time, signal: i32, session: &mut Session) {
        if let Some(mut agent) = self.agent.take() {
            self.print(now, agent.die(signal, session));
            let (code, signal) = if signal == 9 { (None, Some(9)) } else { (Some(128 + signal), None) };
            self.note(now, Note::Exited { code, signal, stderr: String::new() });
        }
    }

    /// The keeper is killed, and the agent with it.
    pub fn kill(&mut self) {
        (self.is_alive, self.agent) = (false, None);
    }
}

//! A keeper with no process: its log is a list, and a position is an index.

use abide_core::Exit;
use abide_core::model::{Id, MachineId, Time};
use abide_keeper::protocol::{Cause, Note};
use abide_keeper::{Entry, Record};
use serde_json::Value;

use crate::agent::{Agent, SIGKILL, Session};

pub struct Keeper {
    pub machine: MachineId,
    pub process: Id,
    pub is_alive: bool,
    /// It is `None` once the agent is dead.
    pub agent: Option<Box<dyn Agent>>,
    pub log: Vec<Record>,
    pub is_ending: bool,
    /// The number of the last line that was passed on to the agent.
    last_accepted: u64,
    /// The log before this position is gone.
    pub released: u64,
}

impl Keeper {
    pub fn start(now: Time, machine: MachineId, process: Id, agent: Box<dyn Agent>) -> Self {
        let mut keeper = Self {
            machine,
            process,
            is_alive: true,
            agent: Some(agent),
            log: Vec::new(),
            is_ending: false,
            last_accepted: 0,
            released: 0,
        };
        keeper.note(now, Note::Started { pid: process.0 as u32, birth: String::new() });
        keeper
    }

    pub fn note(&mut self, now: Time, note: Note) {
        self.log.push(Record { at_ms: now.0, entry: Entry::Note(note) });
    }

    pub fn print(&mut self, now: Time, frames: Vec<Value>) {
        for frame in frames {
            self.log.push(Record { at_ms: now.0, entry: Entry::Line(frame.to_string().into()) });
        }
    }

    /// Passes a line on to the agent, unless it has had that line.
    pub fn input(&mut self, now: Time, number: u64, line: &str) {
        let Some(agent) = &mut self.agent else { return };
        if number <= self.last_accepted || self.is_ending {
            return;
        }
        assert_eq!(number, self.last_accepted + 1, "input has no gaps");
        agent.write(serde_json::from_str(line).unwrap());
        self.last_accepted = number;
        self.note(now, Note::Accepted { number });
    }

    /// Begins to end the agent. Returns whether that had not begun before.
    pub fn end(&mut self, now: Time, cause: Cause) -> bool {
        if self.agent.is_none() || self.is_ending {
            return false;
        }
        self.is_ending = true;
        self.note(now, Note::Ending { cause });
        true
    }

    /// The agent gets this signal, and dies of it.
    pub fn signal(&mut self, now: Time, signal: i32, session: &mut Session) {
        let Some(mut agent) = self.agent.take() else { return };
        self.print(now, agent.die(signal, session));
        let exited = if signal == SIGKILL {
            Note::Exited { code: None, signal: Some(SIGKILL), stderr: String::new() }
        } else {
            Note::Exited { code: Some(128 + signal), signal: None, stderr: String::new() }
        };
        self.note(now, exited);
    }

    /// The keeper is killed, and the agent with it.
    pub fn kill(&mut self) {
        self.is_alive = false;
        self.agent = None;
    }

    /// How the agent exited, if the log ends with that.
    pub fn exit(&self) -> Option<Exit> {
        let record = self.log.last()?;
        match record.entry {
            Entry::Note(Note::Exited { code, signal, .. }) => {
                Some(Exit { at: Time(record.at_ms), code, signal })
            }
            _ => None,
        }
    }

    pub fn has_slept(&self) -> bool {
        self.log.iter().any(|record| matches!(record.entry, Entry::Note(Note::Slept { .. })))
    }
}

//! What a dead agent had saved. An acknowledgement is no proof: only its own history is.

use std::collections::BTreeSet;

use abide_agents::{History, Record};
use abide_core::Fate;
use abide_core::model::{Delivery, Id, Started, Time};
use abide_journal::{Link, Number};

use super::Engine;
use crate::problem::{Code, Result};

/// All that is needed to look into an agent's death, away from the engine.
pub struct Inquest {
    pub started: Option<Started>,
    pub last_sign: Option<Time>,
    record: Option<Record>,
    deliveries: Vec<Delivery>,
}

/// What was found where the agent keeps its history.
pub enum Evidence<Lines> {
    Found(Lines),
    Missing,
    Unreadable,
}

pub(super) fn adapter_of(link: &Link) -> Result<Record> {
    serde_json::from_str(&link.adapter).map_err(|error| {
        Code::Internal
            .problem(format!("the thread's agent was started by a newer abide ({error})"), "upgrade abide")
    })
}

impl Engine {
    pub fn inquest(&self, number: Number) -> Result<Inquest> {
        let link = self.link(number)?;
        let record = link.as_ref().map(adapter_of).transpose()?;
        self.look(number, |thread| Inquest {
            started: thread.process.as_ref().and_then(|process| process.started.clone()),
            last_sign: link.and_then(|link| link.last_sign),
            record,
            deliveries: thread.deliveries.clone(),
        })
    }
}

impl Inquest {
    /// Whether it was running commands, and is a kind of agent whose shells die with it.
    pub fn shells_died(&self) -> bool {
        self.record.as_ref().is_some_and(Record::loses_running_shells)
    }

    pub fn command_in(&mut self, command_line: &str) -> Option<String> {
        self.record.as_mut()?.adapter().command_in(command_line)
    }

    pub fn fates<Lines: IntoIterator<Item = Vec<u8>>>(
        &mut self,
        find: impl FnOnce(&History) -> Evidence<Lines>,
    ) -> Vec<(Id, Fate)> {
        let Some(adapter) = self.record.as_mut().filter(|_| !self.deliveries.is_empty()).map(Record::adapter)
        else {
            return Vec::new();
        };
        let by_receipt = |if_taken: Fate, if_not: Fate| {
            self.deliveries
                .iter()
                .map(|delivery| (delivery.id, if delivery.taken { if_taken } else { if_not }))
                .collect()
        };
        let evidence = match adapter.history() {
            Some(History::Taken) => return by_receipt(Fate::Saved, Fate::Unknown),
            Some(history) => find(&history),
            None => Evidence::Unreadable,
        };
        let saved: BTreeSet<Id> = match evidence {
            Evidence::Found(lines) => lines.into_iter().filter_map(|line| adapter.input_in(&line)).collect(),
            // It may keep its history where we did not look.
            Evidence::Missing => return by_receipt(Fate::Unknown, Fate::Absent),
            Evidence::Unreadable => return by_receipt(Fate::Unknown, Fate::Unknown),
        };
        let fate = |id: Id| match saved.range(id..).next() {
            Some(&found) if found == id => Fate::Saved,
            // An agent may join several inputs under the id of the last.
            Some(_) => Fate::Unknown,
            None => Fate::Absent,
        };
        self.deliveries.iter().map(|delivery| (delivery.id, fate(delivery.id))).collect()
    }
}

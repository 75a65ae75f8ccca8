//! What a dead agent had saved. An acknowledgement is no proof: only its own history is.

use std::collections::BTreeSet;

use abide_agents::{AdapterRecord, SavedInputs};
use abide_core::InputFate;
use abide_core::model::{Delivery, Id, ResultRoute, RunResult, Started, Time};
use abide_journal::{AgentLink, ThreadNumber};

use super::Engine;
use abide_core::problem::{Code, Result};

/// All that is needed to look into an agent's death, away from the engine.
pub struct Inquest {
    pub started: Option<Started>,
    pub last_sign: Option<Time>,
    record: Option<AdapterRecord>,
    deliveries: Vec<Delivery>,
    /// The results that were on their way to it.
    results: Vec<RunResult>,
}

/// What was found where the agent keeps its history.
pub enum Evidence<Lines> {
    Found(Lines),
    Missing,
    Unreadable,
}

pub(super) fn adapter_of(link: &AgentLink) -> Result<AdapterRecord> {
    serde_json::from_str(&link.adapter).map_err(|error| {
        Code::Internal
            .problem(format!("the thread's agent was started by a newer abide ({error})"), "upgrade abide")
    })
}

impl Engine {
    pub fn inquest(&self, number: ThreadNumber) -> Result<Inquest> {
        let link = self.link(number)?;
        let record = link.as_ref().map(adapter_of).transpose()?;
        self.look(number, |thread| Inquest {
            started: thread.process.as_ref().and_then(|process| process.started.clone()),
            last_sign: link.and_then(|link| link.last_sign),
            record,
            deliveries: thread.deliveries.clone(),
            results: thread
                .results
                .iter()
                .filter(|result| result.way != ResultRoute::Kept)
                .cloned()
                .collect(),
        })
    }
}

impl Inquest {
    /// Whether it was running commands, and is a kind of agent whose shells die with it.
    pub fn shells_died(&mut self) -> bool {
        self.record.as_mut().is_some_and(|record| record.adapter().loses_running_shells())
    }

    pub fn command_in(&mut self, command_line: &str) -> Option<String> {
        self.record.as_mut()?.adapter().command_in(command_line)
    }

    pub fn fates<Lines: IntoIterator<Item = Vec<u8>>>(
        &mut self,
        find: impl FnOnce(&SavedInputs) -> Evidence<Lines>,
    ) -> Vec<(Id, InputFate)> {
        let is_asked = !self.deliveries.is_empty() || !self.results.is_empty();
        let Some(adapter) = self.record.as_mut().filter(|_| is_asked).map(AdapterRecord::adapter) else {
            return Vec::new();
        };
        let by_receipt = |if_taken: InputFate, if_not: InputFate| {
            let inputs = self.deliveries.iter().map(|delivery| (delivery.id, delivery.taken));
            let results = self
                .results
                .iter()
                .map(|result| (result.id, matches!(result.way, ResultRoute::Returned { seen: true, .. })));
            inputs.chain(results).map(|(id, taken)| (id, if taken { if_taken } else { if_not })).collect()
        };
        let evidence = match adapter.saved_inputs() {
            Some(SavedInputs::AllTaken) => return by_receipt(InputFate::Saved, InputFate::Unknown),
            Some(history) => find(&history),
            None => Evidence::Unreadable,
        };
        let mut results: Vec<_> =
            self.results.iter().map(|result| (result.id, result.mark(), InputFate::Absent)).collect();
        let read = |line: Vec<u8>| {
            let found = results
                .iter_mut()
                .filter(|(_, mark, _)| memchr::memmem::find(&line, mark.as_bytes()).is_some());
            found.for_each(|(.., fate)| *fate = InputFate::Saved);
            adapter.input_in(&line)
        };
        let saved: BTreeSet<Id> = match evidence {
            Evidence::Found(lines) => lines.into_iter().filter_map(read).collect(),
            // It may keep its history where we did not look.
            Evidence::Missing => return by_receipt(InputFate::Unknown, InputFate::Absent),
            Evidence::Unreadable => return by_receipt(InputFate::Unknown, InputFate::Unknown),
        };
        let fate = |id: Id| match saved.range(id..).next() {
            Some(&found) if found == id => InputFate::Saved,
            // An agent may join several inputs under the id of the last.
            Some(_) => InputFate::Unknown,
            None => InputFate::Absent,
        };
        let inputs = self.deliveries.iter().map(|delivery| (delivery.id, fate(delivery.id)));
        inputs.chain(results.into_iter().map(|(id, _, fate)| (id, fate))).collect()
    }
}

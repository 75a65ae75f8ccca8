//! Which of its inputs a dead agent had saved. An acknowledgement is no proof: only its own history is.

use abide_agents::{AdapterRecord, HistoryEvidence};
use abide_core::InputFate;
use abide_core::model::{Id, ResultRoute, Started, Time};
use abide_core::problem::Result;
use abide_journal::ThreadNumber;

use crate::Engine;

/// All that is needed to look into an agent's death, away from the engine.
pub struct DeathInvestigation {
    pub started: Option<Started>,
    pub last_sign: Option<Time>,
    /// Its adapter. It is `None` if the launch was never prepared.
    pub record: Option<AdapterRecord>,
    inputs: Vec<InputInDoubt>,
}

/// A message or a child's result that was on its way to the agent.
struct InputInDoubt {
    id: Id,
    /// Whether the agent said that it had it.
    was_taken: bool,
    /// A result has no id in the agent's history, and is known there by this text.
    mark: Option<String>,
}

impl Engine {
    pub fn investigate_death(&mut self, number: ThreadNumber) -> Result<DeathInvestigation> {
        let cached = self.cache.take(self.journal.reader(), number)?;
        let thread = &cached.thread;
        let messages = thread.deliveries().iter().map(|delivery| InputInDoubt {
            id: delivery.id,
            was_taken: delivery.taken,
            mark: None,
        });
        let results =
            thread.results().iter().filter(|result| result.way != ResultRoute::Kept).map(|result| {
                let was_taken = matches!(result.way, ResultRoute::Returned { seen: true, .. });
                InputInDoubt { id: result.id, was_taken, mark: Some(result.mark()) }
            });
        let investigation = DeathInvestigation {
            started: thread.process.as_ref().and_then(|process| process.started.clone()),
            last_sign: cached.agent.as_ref().and_then(|agent| agent.link.last_sign),
            record: cached.agent.as_ref().map(|agent| agent.record.clone()),
            inputs: messages.chain(results).collect(),
        };
        self.cache.put_back(number, cached);
        Ok(investigation)
    }
}

impl DeathInvestigation {
    /// The texts to look for in the agent's history. It is `None` if that need not be read at all.
    pub fn marks(&self) -> Option<Vec<String>> {
        if self.inputs.is_empty() {
            return None;
        }
        Some(self.inputs.iter().filter_map(|input| input.mark.clone()).collect())
    }

    pub fn fates(&self, evidence: &HistoryEvidence) -> Vec<(Id, InputFate)> {
        self.inputs.iter().map(|input| (input.id, input.fate(evidence))).collect()
    }
}

impl InputInDoubt {
    fn fate(&self, evidence: &HistoryEvidence) -> InputFate {
        match (evidence, &self.mark) {
            (HistoryEvidence::Found { marks, .. }, Some(mark)) if marks.contains(mark) => InputFate::Saved,
            (HistoryEvidence::Found { .. }, Some(_)) => InputFate::Absent,
            (HistoryEvidence::Found { inputs, .. }, None) => match inputs.range(self.id..).next() {
                Some(&found) if found == self.id => InputFate::Saved,
                // An agent may join several inputs under the id of the last.
                Some(_) => InputFate::Unknown,
                None => InputFate::Absent,
            },
            (HistoryEvidence::SavedIfTaken, _) if self.was_taken => InputFate::Saved,
            // One that it took may be in a history that is kept where we did not look.
            (HistoryEvidence::Missing, _) if !self.was_taken => InputFate::Absent,
            _ => InputFate::Unknown,
        }
    }
}

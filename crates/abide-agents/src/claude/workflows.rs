//! A workflow is a script that runs agents. It shows as one subagent, since Claude Code passes on nothing that
//! those agents do but their requests.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::Lenient;

/// The workflows that are running, each with the ids of its agents that are at work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Workflows(BTreeMap<String, BTreeSet<String>>);

impl Workflows {
    pub fn add(&mut self, id: &str) {
        self.0.insert(id.into(), BTreeSet::new());
    }

    pub fn remove(&mut self, id: &str) {
        self.0.remove(id);
    }

    /// Takes a `task_progress` frame.
    pub fn note_agents(&mut self, frame: &Value) {
        let Some(agents) = self.0.get_mut(frame["task_id"].text()) else { return };
        for step in frame["workflow_progress"].list() {
            let Some(agent) = step["agentId"].string() else { continue };
            if step["state"] == "done" {
                agents.remove(&agent);
            } else {
                agents.insert(agent);
            }
        }
    }

    /// Returns the workflow of an agent that is no task of its own. One may ask before any frame has named it,
    /// and is then put with the first.
    pub fn workflow_of(&self, agent: &str) -> Option<String> {
        let naming_it = self.0.iter().find(|(_, agents)| agents.contains(agent));
        let (id, _) = naming_it.or(self.0.first_key_value())?;
        Some(id.clone())
    }
}

//! A thread's past without a journal.

use std::collections::BTreeMap;

use crate::past::{Past, TextChange};
use crate::state::{Response, Row, UsageRow};
use crate::stored::{Id, Item, ResponseSnapshots, Subagent};

/// A thread's [`Past`] held in memory: what a journal's views must equal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    pub responses: BTreeMap<Id, Response>,
    pub items: BTreeMap<Id, Item>,
    pub subagents: BTreeMap<String, Subagent>,
    pub usage: BTreeMap<Id, UsageRow>,
    pub snapshots: BTreeMap<Id, ResponseSnapshots>,
    pub texts: BTreeMap<Id, String>,
}

impl Memory {
    pub fn put(&mut self, row: Row) {
        match row {
            Row::Response(response) => {
                self.responses.insert(response.id, response);
            }
            Row::Item(item) => {
                self.items.insert(item.id, item);
            }
            Row::Subagent(subagent) => {
                self.subagents.insert(subagent.id.clone(), subagent);
            }
            Row::Usage(row) => {
                self.usage.insert(row.id, row);
            }
        }
    }

    pub fn write(&mut self, change: TextChange) {
        match change {
            TextChange::Append { id, text } => self.texts.entry(id).or_default().push_str(&text),
            TextChange::Seal { id, whole: Some(whole) } => {
                self.texts.insert(id, whole);
            }
            TextChange::Seal { whole: None, .. } => {}
        }
    }
}

impl Past for Memory {
    fn text(&self, id: Id) -> String {
        self.texts.get(&id).cloned().unwrap_or_default()
    }

    fn item(&self, id: Id) -> Option<Item> {
        self.items.get(&id).cloned()
    }

    fn items(&self, response: Id, before: Id, limit: usize) -> Vec<Item> {
        let older = self.items.range(..before).rev().map(|(_, item)| item);
        older.filter(|item| item.response == response).take(limit).cloned().collect()
    }

    fn response_before(&self, before: Id) -> Option<Response> {
        self.responses.range(..before).next_back().map(|(_, response)| response.clone())
    }

    fn response_after(&self, after: Id) -> Option<Response> {
        self.responses.range(Id(after.0 + 1)..).next().map(|(_, response)| response.clone())
    }

    fn items_after(&self, response: Id, after: Id, limit: usize) -> Vec<Item> {
        let newer = self.items.range(Id(after.0 + 1)..).map(|(_, item)| item);
        newer.filter(|item| item.response == response).take(limit).cloned().collect()
    }

    fn snapshots_up_to(&self, response: Id) -> Option<ResponseSnapshots> {
        self.snapshots.range(..=response).next_back().map(|(_, snapshots)| snapshots.clone())
    }

    fn subagent(&self, id: &str) -> Option<Subagent> {
        self.subagents.get(id).cloned()
    }

    fn subagent_started_by(&self, call: &str) -> Option<Subagent> {
        self.subagents.values().find(|subagent| subagent.call.as_deref() == Some(call)).cloned()
    }

    fn children(&self) -> Vec<Subagent> {
        let mut entries: Vec<_> =
            self.subagents.values().filter(|entry| entry.child.is_some()).cloned().collect();
        entries.sort_by_key(|entry| entry.first);
        entries
    }

    fn roster(&self, roster: Option<Id>) -> Vec<Subagent> {
        let mut entries: Vec<_> =
            self.subagents.values().filter(|entry| entry.roster == roster).cloned().collect();
        entries.sort_by_key(|entry| entry.first);
        entries
    }
}

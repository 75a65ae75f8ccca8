//! The part of the promise that goes with abide's tools.

use abide_core::model::SubagentState;
use abide_core::view::{Page, SubagentView};

use super::page::{delegated_subagents, worked_ms};
use crate::thread::SimulatedThread;
use crate::world::World;

impl World {
    pub(super) fn check_delegation(&mut self, parent: usize, page: &Page) {
        let entries: Vec<_> = delegated_subagents(page).collect();
        let stored_children = self.engine.journal.reader().children(self.threads[parent].number).unwrap();
        assert_eq!(entries.len(), self.children_of(parent).len(), "a spawn makes one entry");
        assert_eq!(stored_children.len(), entries.len(), "a spawn makes one child");

        for entry in entries {
            let child = self.index_of_id(&entry.id).unwrap();
            each_run_is_reported_once(&self.threads[parent], entry);
            if entry.state == SubagentState::Stopped {
                assert!(
                    self.threads[child].user.was_stopped,
                    "no child is reported as stopped that nobody stopped"
                );
            }
            // A child that waits for its own children is at work too.
            let family = self.family_of(child);
            let up_ms: u64 = family.iter().map(|&member| self.threads[member].uptime.total_ms).sum();
            let worked_ms = worked_ms(entry);
            assert!(
                worked_ms <= up_ms,
                "no duration counts an outage: {} worked {worked_ms} ms of {up_ms}",
                entry.id
            );
            self.count("a result is delivered", entry.runs);
        }
    }
}

/// A result that the model has had counts, though that history has since stayed behind on another machine.
fn each_run_is_reported_once(parent: &SimulatedThread, entry: &SubagentView) {
    let parents_history = [parent.rows_left_behind.as_slice(), &parent.session.history].concat();
    assert_eq!(entry.delivered, Some(true), "every result is delivered: {}", entry.id);
    for run in 1..=entry.runs {
        let mark = format!("[report-{run}-of-{}]", entry.id);
        let mut is_found = false;
        for row in &parents_history {
            for line in row.text.lines().filter(|line| line.starts_with(&mark)) {
                assert!(
                    !is_found || line.contains("may have seen"),
                    "the model gets no result twice unlabelled: {mark} in {parents_history:#?}"
                );
                assert!(!row.is_users, "a result is never the user's words: {mark}");
                is_found = true;
            }
        }
        assert!(is_found, "the model misses no result: {mark} in {parents_history:#?}");
    }
}

//! In older versions a subagent's rows are in its session's own transcript, mixed with those of other subagents.

use abide_core::model::{Author, HistoryEntry};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::prompts::users_words;
use super::replies::Replies;
use crate::history::{OpenCalls, ParsedEntry, ParsedLine};
use crate::json::Lenient;

/// The results of calls that were made together hang from rows this far back, at most.
const RECENT_ROWS: usize = 32;

/// The subagents that are at work.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Sidechains(Vec<Sidechain>);

#[derive(Clone, Serialize, Deserialize)]
struct Sidechain {
    /// The id of the call that started it, which serves as its own. One that only warms a cache has none.
    call: Option<String>,
    recent_rows: Vec<String>,
    replies: Replies,
}

impl Sidechains {
    /// `main_calls` are the open calls of the session's own model.
    pub fn read(&mut self, row: &Value, main_calls: &OpenCalls, parsed: &mut ParsedLine) {
        let is_its_parent = |uuid: &String| row["parentUuid"] == **uuid;
        match self.0.iter_mut().find(|chain| chain.recent_rows.iter().any(is_its_parent)) {
            Some(chain) => chain.read(row, parsed),
            None => self.begin_run(row, main_calls, parsed),
        }
    }

    /// Nothing but its prompt ties a subagent to the call that started it.
    fn begin_run(&mut self, row: &Value, main_calls: &OpenCalls, parsed: &mut ParsedLine) {
        let prompt = users_words(&row["message"]["content"]);
        let mut started_by = None;
        for (id, call) in main_calls.iter().filter(|(id, _)| self.position_of(id).is_none()) {
            let input: Value = serde_json::from_str(&call.input).unwrap_or_default();
            if input["prompt"] == *prompt {
                let name = input["description"].text().into();
                parsed.add(HistoryEntry::Run { id: id.clone(), name, parent: None });
                started_by = Some(id.clone());
                break;
            }
        }
        if started_by.is_none() && prompt != "Warmup" {
            return parsed.skip("of a subagent that no call started");
        }
        let recent_rows = vec![row["uuid"].text().into()];
        self.0.push(Sidechain { call: started_by, recent_rows, replies: Replies::default() });
    }

    fn position_of(&self, call: &str) -> Option<usize> {
        self.0.iter().position(|chain| chain.call.as_deref() == Some(call))
    }

    /// Takes the result of one of the session's own calls. Returns whether that ends a subagent's run.
    pub fn end_run(&mut self, result: &Value, parsed: &mut ParsedLine) -> bool {
        let Some(index) = self.position_of(result["tool_use_id"].text()) else { return false };
        self.0.remove(index).end(!result["is_error"].is_true(), parsed);
        true
    }

    /// A chain that warms a cache is kept, since its answer may come after the user's first prompt.
    pub fn cut_off(&mut self, parsed: &mut ParsedLine) {
        for chain in self.0.extract_if(.., |chain| chain.call.is_some() || chain.recent_rows.len() > 1) {
            chain.end(false, parsed);
        }
    }
}

impl Sidechain {
    fn read(&mut self, row: &Value, parsed: &mut ParsedLine) {
        self.recent_rows.push(row["uuid"].text().into());
        let excess = self.recent_rows.len().saturating_sub(RECENT_ROWS);
        self.recent_rows.drain(..excess);

        let Some(id) = &self.call else { return };
        let by = Author::Subagent(id.clone());
        if row["type"] == "assistant" {
            self.replies.read_assistant_row(row, &by, parsed);
            // A subagent's model and its failure are not the session's.
            parsed.entries.retain(|entry| {
                !matches!(entry, ParsedEntry::Conversation(HistoryEntry::Model(_) | HistoryEntry::Failed(_)))
            });
        }
        for block in row["message"]["content"].list().iter().filter(|block| block["type"] == "tool_result") {
            self.replies.read_tool_result(block, &row["toolUseResult"], &by, parsed);
        }
    }

    fn end(mut self, is_complete: bool, parsed: &mut ParsedLine) {
        let Some(id) = self.call else { return };
        self.replies.calls.cut_off(&Author::Subagent(id.clone()), parsed);
        parsed.add(HistoryEntry::RunRests { id, is_complete });
    }
}

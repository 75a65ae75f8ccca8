//! Compares three records of a thread: its user's, its agent's and the host's.

use abide_core::model::{Id, ResponseState, SubagentState, TextState, ToolState};
use abide_core::view::{Content, Page, ResponseView};
use serde::Serialize;

use super::ledger::Entry;
use super::task::{COUNTING, Task};
use super::user::UserRecord;
use crate::terminal::format::short_id;

#[derive(Default, Serialize)]
pub struct Findings {
    pub lost: Vec<String>,
    pub repeated: Vec<String>,
    pub left_running: Vec<String>,
    /// The places where a transcript does not say what happened.
    pub untrue: Vec<String>,
}

impl Findings {
    /// Each list of findings, after its heading.
    pub fn by_kind(&self) -> [(&'static str, &[String]); 4] {
        [
            ("lost", &self.lost),
            ("repeated", &self.repeated),
            ("left running", &self.left_running),
            ("untrue in a transcript", &self.untrue),
        ]
    }

    pub fn is_empty(&self) -> bool {
        self.by_kind().iter().all(|(_, findings)| findings.is_empty())
    }

    pub fn audit_thread(&mut self, record: &UserRecord, ledger: &[Entry]) {
        let stored = &record.stored;
        let thread = format!("thread {}", short_id(&stored.thread.id));
        let times_in_ledger = |wanted: Entry| ledger.iter().filter(|entry| **entry == wanted).count();

        for task in (1..=record.tasks_sent).map(Task) {
            let place = format!("{thread}, {task}");
            let prompt = Some(task.prompt());
            let responses: Vec<&ResponseView> =
                stored.responses.iter().filter(|response| response.prompt == prompt).collect();
            self.expect_once(responses.len(), &place, "its response");
            self.expect_once(times_in_ledger(Entry::Ran(task)), &place, "its command");
            // A message that the agent got only as a quote in a briefing is not lost, as its command shows.
            let times_asked = times_in_ledger(Entry::Asked(task)).max(1);
            self.expect_once(times_asked, &place, "its message to the agent");
            for response in responses {
                self.audit_response(response, task, &place);
            }
        }
        for response in &stored.responses {
            if response.prompt.is_none() {
                self.repeated.push(format!("{thread}: response {}, to no message", response.id));
            }
        }
        for _ in 0..times_in_ledger(Entry::Overlapped) {
            self.repeated.push(format!("{thread}: two agents at once"));
        }
        self.audit_feed(&record.seen, stored, &thread);
    }

    fn expect_once(&mut self, times: usize, place: &str, what: &str) {
        match times {
            0 => self.lost.push(format!("{place}: {what}")),
            1 => {}
            _ => self.repeated.push(format!("{place}: {what}, {times} times")),
        }
    }

    fn audit_response(&mut self, response: &ResponseView, task: Task, place: &str) {
        if response.state != ResponseState::Completed {
            self.lost.push(format!("{place}: its answer"));
            return;
        }
        let answer = task.answer();
        let mut subagents = 0;
        let mut completed_calls = 0;
        for item in &response.items {
            let is_true = match &item.content {
                Content::Message { text, state: TextState::Completed } => text == COUNTING || *text == answer,
                Content::Message { text, state: TextState::Interrupted } => {
                    COUNTING.starts_with(text) || answer.starts_with(text)
                }
                Content::Tool(tool) => {
                    if tool.state == ToolState::Completed {
                        completed_calls += 1;
                    }
                    matches!(tool.state, ToolState::Completed | ToolState::Interrupted)
                        && completed_calls <= 1
                }
                Content::Roster(roster) => {
                    subagents += roster.subagents.len();
                    roster.subagents.iter().all(|subagent| subagent.state == SubagentState::Completed)
                }
                Content::Request { request } => request.settled.is_some(),
                Content::Restart { .. } | Content::Notice { .. } => true,
                _ => false,
            };
            if !is_true {
                self.untrue.push(format!("{place}: item {}", item.id));
            }
        }
        self.expect_once(subagents, place, "its subagent's entry");
        if response.answer.as_ref() != Some(&answer) {
            self.untrue.push(format!("{place}: its answer"));
        }
    }

    /// Text that a client has seen must stay, and following the feed must end up with what a fresh load shows.
    fn audit_feed(&mut self, seen: &[Page], stored: &Page, thread: &str) {
        for (index, page) in seen.iter().enumerate() {
            let is_newest_page = index + 1 == seen.len();
            // The first response of a page that does not reach the start may lack items.
            let partial_responses = if page.older.is_some() { 1 } else { 0 };
            for response in page.responses.iter().skip(partial_responses) {
                let id = response.id;
                let kept = stored.responses.iter().find(|kept| kept.id == id);
                if !kept.is_some_and(|kept| keeps_all_text(kept, response)) {
                    self.lost.push(format!("{thread}: text of response {id} that a client had seen"));
                } else if is_newest_page && kept != Some(response) {
                    self.untrue.push(format!("{thread}: the feed and a fresh load differ on response {id}"));
                }
            }
        }
    }
}

/// Whether each message in `seen` is the start of the same message in `stored`.
fn keeps_all_text(stored: &ResponseView, seen: &ResponseView) -> bool {
    seen.items.iter().all(|item| match &item.content {
        Content::Message { text, .. } => has_message_starting_with(stored, item.id, text),
        _ => true,
    })
}

fn has_message_starting_with(response: &ResponseView, id: Id, start: &str) -> bool {
    response.items.iter().any(|item| match &item.content {
        Content::Message { text, .. } => item.id == id && text.starts_with(start),
        _ => false,
    })
}

//! Holds three accounts of a thread against each other: its user's, its agent's and abide's.

use abide_core::model::{ResponseState, SubagentState, TextState, ToolState};
use abide_core::view::{Content, Page, ResponseView};
use serde::Serialize;

use super::job::{COUNTING, Job};
use super::ledger::Entry;
use super::user::Account;
use crate::terminal::text::short_id;

#[derive(Default, Serialize)]
pub struct Findings {
    pub lost: Vec<String>,
    pub repeated: Vec<String>,
    pub left_running: Vec<String>,
    /// Where the transcript does not say what happened.
    pub untrue: Vec<String>,
}

impl Findings {
    pub fn by_kind(&self) -> [(&'static str, &[String]); 4] {
        [
            ("lost", &self.lost),
            ("repeated", &self.repeated),
            ("left running", &self.left_running),
            ("untrue in a transcript", &self.untrue),
        ]
    }

    pub fn is_clean(&self) -> bool {
        self.by_kind().iter().all(|(_, found)| found.is_empty())
    }

    pub fn audit(&mut self, Account { jobs, seen, stored }: &Account, ledger: &[Entry]) {
        let thread = format!("thread {}", short_id(&stored.thread.id));
        let times = |wanted: Entry| ledger.iter().filter(|entry| **entry == wanted).count();
        for job in (1..=*jobs).map(Job) {
            let place = format!("{thread}, {job}");
            let prompt = Some(job.prompt());
            let responses: Vec<_> =
                stored.responses.iter().filter(|response| response.prompt == prompt).collect();
            self.once(responses.len(), &place, "its response");
            self.once(times(Entry::Ran(job)), &place, "its command");
            // One that the agent got only as a labelled quote is not lost, as its command shows.
            self.once(times(Entry::Asked(job)).max(1), &place, "its message to the agent");
            responses.iter().for_each(|response| self.audit_response(response, job, &place));
        }
        let unasked = stored.responses.iter().filter(|response| response.prompt.is_none());
        self.repeated
            .extend(unasked.map(|response| format!("{thread}: response {}, to no message", response.id)));
        self.repeated.extend((0..times(Entry::Overlapped)).map(|_| format!("{thread}: two agents at once")));
        self.audit_feed(seen, stored, &thread);
    }

    fn once(&mut self, times: usize, place: &str, what: &str) {
        match times {
            0 => self.lost.push(format!("{place}: {what}")),
            1 => {}
            _ => self.repeated.push(format!("{place}: {what}, {times} times")),
        }
    }

    fn audit_response(&mut self, response: &ResponseView, job: Job, place: &str) {
        if response.state != ResponseState::Completed {
            return self.lost.push(format!("{place}: its answer"));
        }
        let (answer, mut entries, mut finished_calls) = (job.answer(), Vec::new(), 0);
        for item in &response.items {
            let is_true = match &item.content {
                Content::Message { text, state: TextState::Completed } => text == COUNTING || *text == answer,
                Content::Message { text, state: TextState::Interrupted } => {
                    COUNTING.starts_with(text) || answer.starts_with(text)
                }
                Content::Tool(tool) => {
                    finished_calls += usize::from(tool.state == ToolState::Completed);
                    matches!(tool.state, ToolState::Completed | ToolState::Interrupted) && finished_calls <= 1
                }
                Content::Roster(roster) => {
                    entries.extend(&roster.subagents);
                    roster.subagents.iter().all(|entry| entry.state == SubagentState::Completed)
                }
                Content::Request { request } => request.settled.is_some(),
                Content::Restart { .. } | Content::Notice { .. } => true,
                _ => false,
            };
            self.untrue.extend((!is_true).then(|| format!("{place}: item {}", item.id)));
        }
        self.once(entries.len(), place, "its subagent's entry");
        let is_answered = response.answer.as_ref() == Some(&answer);
        self.untrue.extend((!is_answered).then(|| format!("{place}: its answer")));
    }

    /// Text that a client has seen stays, and following the feed ends up with what a fresh load shows.
    fn audit_feed(&mut self, seen: &[Page], stored: &Page, thread: &str) {
        for (index, page) in seen.iter().enumerate() {
            // The first response of a page that does not reach the start may lack items.
            for response in page.responses.iter().skip(usize::from(page.older.is_some())) {
                let kept = stored.responses.iter().find(|kept| kept.id == response.id);
                let is_kept = |kept: &ResponseView| {
                    texts(response)
                        .all(|(id, text)| texts(kept).any(|kept| kept.0 == id && kept.1.starts_with(text)))
                };
                if !kept.is_some_and(is_kept) {
                    self.lost
                        .push(format!("{thread}: text of response {} that a client had seen", response.id));
                } else if index + 1 == seen.len() && kept != Some(response) {
                    self.untrue.push(format!(
                        "{thread}: the feed and a fresh load differ on response {}",
                        response.id
                    ));
                }
            }
        }
    }
}

fn texts(response: &ResponseView) -> impl Iterator<Item = (abide_core::model::Id, &str)> {
    response.items.iter().filter_map(|item| match &item.content {
        Content::Message { text, .. } => Some((item.id, text.as_str())),
        _ => None,
    })
}

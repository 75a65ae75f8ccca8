//! What the agent says and does, filed under whoever did it.

use super::Step;
use crate::agent::{ToolCall, ToolResult};
use crate::past::TextChange;
use crate::stored::{
    Answer, Author, Body, Event, Excerpt, Item, Level, OpenItem, Request, TentativeFailure, TextKind,
    TextState, Tool, ToolState,
};
use crate::text::clip;

const NOTICE_CHARS: usize = 2000;
const KEPT_LINE_CHARS: usize = 64 << 10;
/// Only this many unreadable lines are reported, since a program that prints noise prints a lot of it.
const MAX_GARBLED_NOTICES: u32 = 5;

impl Step<'_> {
    /// Makes the item that the next event will add. A subagent's work goes to the response that first started it.
    pub(super) fn new_item(&self, by: Author, body: Body) -> Item {
        let subagent = match &by {
            Author::Agent => None,
            Author::Subagent(id) => self.subagent(id),
            Author::StartedBy(call) => self.past.subagent_started_by(call),
        };
        let response = self.thread.newest_response_id();
        let mut item = Item { id: self.thread.next_id(), response, at: self.now, by, body };
        if let Some(subagent) = subagent {
            item.by = Author::Subagent(subagent.id);
            item.response = subagent.response;
        }
        item
    }

    pub(super) fn add_item(&mut self, by: Author, body: Body) {
        let item = self.new_item(by, body);
        self.emit(Event::ItemAdded(item));
    }

    fn open_item(&mut self, key: String, by: Author, body: Body) {
        let item = self.new_item(by, body);
        self.emit(Event::ItemOpened(OpenItem { key, item }));
    }

    pub(super) fn text_streamed(&mut self, key: String, by: Author, kind: TextKind, text: String) {
        if text.is_empty() {
            return;
        }
        if let Some(open) = self.thread.work.item(&key) {
            self.out.texts.push(TextChange::Append { id: open.item.id, text });
        } else {
            self.out.texts.push(TextChange::Append { id: self.thread.next_id(), text });
            self.open_item(key, by, Body::Text(kind, TextState::Streaming));
        }
    }

    pub(super) fn text_ended(&mut self, key: &str, by: Author, kind: TextKind, whole: Option<String>) {
        let whole = whole.filter(|whole| !whole.is_empty());
        if let Some(open) = self.thread.work.item(key) {
            let id = open.item.id;
            self.out.texts.push(TextChange::Seal { id, whole });
            self.emit(Event::TextClosed { id, state: TextState::Completed });
        } else if whole.is_some() {
            self.out.texts.push(TextChange::Seal { id: self.thread.next_id(), whole });
            self.add_item(by, Body::Text(kind, TextState::Completed));
        }
    }

    /// Completes the agent's own texts that are still streaming.
    pub(super) fn complete_texts(&mut self) {
        for open in self.thread.work.items.clone() {
            if let Body::Text(kind, _) = open.item.body
                && open.item.by == Author::Agent
            {
                self.text_ended(&open.key, Author::Agent, kind, None);
            }
        }
    }

    pub(super) fn tool_began(&mut self, key: String, by: Author, call: ToolCall) {
        if self.thread.work.item(&key).is_some() {
            return;
        }
        let ToolCall { name, action, title, input } = call;
        let input = if input == title { Excerpt::default() } else { self.store_text(input) };
        let tool = Tool {
            name,
            action,
            title,
            state: ToolState::Running,
            input,
            output: Excerpt::default(),
            diff: None,
        };
        self.open_item(key, by, Body::Tool(tool));
    }

    pub(super) fn tool_ended(&mut self, key: &str, result: ToolResult) {
        let is_for_this_call = |request: &Request| request.call.as_deref() == Some(key);
        let request = self.thread.work.requests.iter().find(|request| is_for_this_call(request)).cloned();
        let open = self.thread.work.item(key).cloned();

        let was_denied = matches!(request.as_ref().and_then(Request::answer), Some(Answer::Deny { .. }));
        let is_agents_own = open.as_ref().is_some_and(|open| open.item.by == Author::Agent);
        let state = if was_denied {
            ToolState::Denied
        } else if result.state == ToolState::Failed && is_agents_own && self.thread.stop.is_under_way() {
            // The user's stop explains the failure.
            ToolState::Interrupted
        } else {
            result.state
        };

        let is_failure = match state {
            ToolState::Failed | ToolState::Interrupted => true,
            // An agent that is being ended may call it a denial of the request that it leaves unanswered.
            ToolState::Denied => request.as_ref().is_some_and(Request::is_open),
            ToolState::Waiting | ToolState::Running | ToolState::Completed => false,
        };
        if is_failure {
            if self.ignores_failures() {
                return;
            }
            if let Some(open) = &open {
                self.keep_for_undo(TentativeFailure::Tool(open.clone()));
            }
            if let Some(request) = request {
                self.keep_for_undo(TentativeFailure::Request(request));
            }
        }

        self.drop_requests(is_for_this_call);
        if let Some(open) = open {
            self.results_seen_in(&result.output, &open.item.by);
            let output = self.store_text(result.output);
            self.emit(Event::ToolClosed { id: open.item.id, state, output, diff: result.diff });
        }
    }

    /// No failure counts once the agent is being ended, since the ending is what causes it.
    pub(super) fn ignores_failures(&self) -> bool {
        self.thread.is_agent_ending()
    }

    /// Keeps what a failure is about to close, so that it is put back if the agent exits a moment later.
    /// Under the user's stop, nothing is to come back.
    pub(super) fn keep_for_undo(&mut self, failure: TentativeFailure) {
        if !self.thread.stop.is_under_way() {
            self.emit(Event::TentativeFailureSeen(failure));
        }
    }

    /// Closes open items without a result. Streamed text stays as it was seen.
    pub(super) fn interrupt_items(&mut self, is_chosen: impl Fn(&OpenItem) -> bool) {
        let chosen: Vec<OpenItem> =
            self.thread.work.items.iter().filter(|open| is_chosen(open)).cloned().collect();
        for open in chosen {
            let id = open.item.id;
            if let Body::Text(..) = open.item.body {
                self.out.texts.push(TextChange::Seal { id, whole: None });
                self.emit(Event::TextClosed { id, state: TextState::Interrupted });
            } else {
                self.emit(Event::ToolClosed {
                    id,
                    state: ToolState::Interrupted,
                    output: Excerpt::default(),
                    diff: None,
                });
            }
        }
    }

    /// Shows that the model's context breaks here.
    pub(super) fn add_divider(&mut self, text: String) {
        self.add_item(Author::Agent, Body::Compaction(text));
    }

    pub(super) fn notice(&mut self, level: Level, text: &str) {
        self.add_item(Author::Agent, Body::Notice(level, clip(text, NOTICE_CHARS)));
    }

    pub(super) fn keep_unknown_line(&mut self, line: &str) {
        let line = self.store_text(clip(line, KEPT_LINE_CHARS));
        self.emit(Event::LineKept(line));
    }

    pub(super) fn line_garbled(&mut self, why: &str) {
        let Some(process) = &self.thread.process else { return };
        // An agent that is being ended may well be cut off in mid-line.
        if process.ending.is_some() || process.garbled >= MAX_GARBLED_NOTICES {
            return;
        }
        let mut text = format!("Skipped a line from {}: {why}.", self.thread.agent);
        if process.garbled + 1 == MAX_GARBLED_NOTICES {
            text += " Further such lines are skipped in silence.";
        }
        self.emit(Event::LineGarbled);
        self.notice(Level::Warning, &text);
    }
}

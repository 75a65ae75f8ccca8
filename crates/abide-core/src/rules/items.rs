//! What the agent says and does, filed under whoever did it.

use super::Step;
use crate::Event;
use crate::agent::{ToolCall, ToolResult};
use crate::model::{
    Answer, Author, Body, Excerpt, Item, Level, OpenItem, TextChange, TextKind, TextState, Todo, TodoState,
    Tool, ToolState, clip,
};
use crate::thread::TentativeFailure;

const NOTICE_CHARS: usize = 2000;
const KEPT_LINE_CHARS: usize = 64 << 10;
/// A program that prints noise prints a lot of it.
const GARBLED_NOTICES: u32 = 5;

impl Step<'_> {
    /// The item that the next event will add. A subagent's work goes to the response that first started it.
    pub(super) fn item(&self, by: Author, body: Body) -> Item {
        let subagent = match &by {
            Author::Agent => None,
            Author::Subagent(id) => self.subagent(id),
            Author::StartedBy(call) => self.past.subagent_started_by(call),
        };
        let (by, response) = match subagent {
            Some(subagent) => (Author::Subagent(subagent.id), subagent.response),
            None => (by, self.thread.response.as_ref().map(|response| response.id).unwrap_or_default()),
        };
        Item { id: self.thread.next_id(), response, at: self.now, by, body }
    }

    pub(super) fn add(&mut self, by: Author, body: Body) {
        self.emit(Event::ItemAdded(self.item(by, body)));
    }

    fn open(&mut self, key: String, by: Author, body: Body) {
        self.emit(Event::ItemOpened(OpenItem { key, item: self.item(by, body) }));
    }

    pub(super) fn text(&mut self, key: String, by: Author, kind: TextKind, text: String) {
        if text.is_empty() {
            return;
        }
        let open = self.thread.open_item(&key).map(|open| open.item.id);
        self.out.texts.push(TextChange::Append { id: open.unwrap_or(self.thread.next_id()), text });
        if open.is_none() {
            self.open(key, by, Body::Text(kind, TextState::Streaming));
        }
    }

    pub(super) fn text_ended(&mut self, key: String, by: Author, kind: TextKind, whole: Option<String>) {
        let whole = whole.filter(|whole| !whole.is_empty());
        let state = TextState::Completed;
        let (id, event) = match self.thread.open_item(&key) {
            Some(open) => (open.item.id, Event::TextClosed { id: open.item.id, state }),
            None if whole.is_some() => {
                (self.thread.next_id(), Event::ItemAdded(self.item(by, Body::Text(kind, state))))
            }
            None => return,
        };
        self.out.texts.push(TextChange::Seal { id, whole });
        self.emit(event);
    }

    pub(super) fn complete_texts(&mut self) {
        for open in self.thread.open.clone() {
            if let (Body::Text(kind, _), Author::Agent) = (open.item.body, open.item.by) {
                self.text_ended(open.key, Author::Agent, kind, None);
            }
        }
    }

    pub(super) fn tool_began(
        &mut self,
        key: String,
        by: Author,
        ToolCall { name, action, title, input }: ToolCall,
    ) {
        if self.thread.open_item(&key).is_none() {
            let input = self.excerpt(if input == title { String::new() } else { input });
            let (state, output) = (ToolState::Running, Excerpt::default());
            self.open(key, by, Body::Tool(Tool { name, action, title, state, input, output, diff: None }));
        }
    }

    pub(super) fn tool_ended(&mut self, key: &str, ToolResult { state, output, diff }: ToolResult) {
        let request =
            self.thread.requests.iter().find(|request| request.call.as_deref() == Some(key)).cloned();
        let open = self.thread.open_item(key).cloned();
        let state = match request.as_ref().and_then(|request| request.answer()) {
            Some(Answer::Deny { .. }) => ToolState::Denied,
            // The user's stop explains it.
            _ if state == ToolState::Failed
                && self.thread.winding_down.is_some()
                && open.as_ref().is_some_and(|open| open.item.by == Author::Agent) =>
            {
                ToolState::Interrupted
            }
            _ => state,
        };
        // An agent that is being ended may call it a denial of the request that it leaves unanswered.
        let is_unanswered = request.as_ref().is_some_and(|request| request.is_open());
        if matches!(state, ToolState::Failed | ToolState::Interrupted)
            || state == ToolState::Denied && is_unanswered
        {
            let doubts = open
                .clone()
                .map(TentativeFailure::Tool)
                .into_iter()
                .chain(request.map(TentativeFailure::Request));
            if !self.admit_bad_verdict(doubts) {
                return;
            }
        }
        self.drop_requests(|request| request.call.as_deref() == Some(key));
        if let Some(open) = open {
            self.results_seen_in(&output, &open.item.by);
            let output = self.excerpt(output);
            self.emit(Event::ToolClosed { id: open.item.id, state, output, diff });
        }
    }

    /// Whether to record a bad verdict now. None counts once the agent is being ended, and any other is
    /// taken back, by way of `doubts`, if the agent exits a moment later.
    pub(super) fn admit_bad_verdict(&mut self, doubts: impl IntoIterator<Item = TentativeFailure>) -> bool {
        if self.thread.is_ending() {
            return false;
        }
        if self.thread.winding_down.is_none() {
            doubts.into_iter().for_each(|doubt| self.emit(Event::Doubted(doubt)));
        }
        true
    }

    /// Closes open items without a result. Streamed text stays as it was seen.
    pub(super) fn interrupt_items(&mut self, which: impl Fn(&OpenItem) -> bool) {
        let chosen: Vec<_> =
            self.thread.open.iter().filter(|open| which(open)).map(|open| open.item.clone()).collect();
        for Item { id, body, .. } in chosen {
            if let Body::Text(..) = body {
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

    pub(super) fn todo_changed(&mut self, id: String, title: Option<String>, state: Option<TodoState>) {
        self.change_todos(|todos| match (todos.iter_mut().find(|todo| todo.id == id), title) {
            (Some(todo), title) => {
                todo.state = state.unwrap_or(todo.state);
                title.into_iter().for_each(|title| todo.title = title);
            }
            (None, Some(title)) => {
                // The first task after a finished list starts a new one.
                if todos.iter().all(|todo| todo.state == TodoState::Completed) {
                    todos.clear();
                }
                todos.push(Todo { id, title, state: state.unwrap_or(TodoState::Pending) });
            }
            (None, None) => {}
        });
    }

    /// A turn shows the task list once, as it last stood.
    pub(super) fn change_todos(&mut self, change: impl FnOnce(&mut Vec<Todo>)) {
        let mut todos = self.thread.todos.clone();
        change(&mut todos);
        if todos == self.thread.todos {
            return;
        }
        self.emit(Event::TodosChanged(todos.clone()));
        match self.thread.turn.as_ref().and_then(|turn| self.past.item(turn.todos?)) {
            Some(item) => self.emit(Event::ItemRevised(Item { body: Body::Todos(todos), ..item })),
            None => self.add(Author::Agent, Body::Todos(todos)),
        }
    }

    pub(super) fn compacted(&mut self, text: String) {
        self.add(Author::Agent, Body::Compaction(text));
    }

    pub(super) fn notice(&mut self, level: Level, text: &str) {
        self.add(Author::Agent, Body::Notice(level, clip(text, NOTICE_CHARS)));
    }

    pub(super) fn keep_line(&mut self, line: &str) {
        let line = self.excerpt(clip(line, KEPT_LINE_CHARS));
        self.emit(Event::LineKept(line));
    }

    pub(super) fn garbled(&mut self, why: &str) {
        // One that is being ended may well be cut off in mid-line.
        let process = self.thread.process.as_ref().filter(|process| process.ending.is_none());
        let Some(seen) = process.map(|process| process.garbled).filter(|&seen| seen < GARBLED_NOTICES) else {
            return;
        };
        self.emit(Event::LineGarbled);
        let rest =
            if seen + 1 == GARBLED_NOTICES { " Further such lines are skipped in silence." } else { "" };
        self.notice(Level::Warning, &format!("Skipped a line from {}: {why}.{rest}", self.thread.agent));
    }
}

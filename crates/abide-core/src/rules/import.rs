//! Taking in turns that an agent had outside abide. They are over, so nothing here starts any work.

use super::Step;
use super::queue::normalize;
use crate::agent::{ToolCall, ToolResult};
use crate::model::{
    Author, Body, Ending, HistoryEntry, Level, Message, ResponseState, Run, StoppedBy, SubagentState,
};
use crate::{Event, Refusal, Thread};

impl Thread {
    /// Whether no work of abide's stands in the way of work outside it.
    pub fn is_at_rest(&self) -> bool {
        self.is_between_responses()
            && !self.has_work_in_hand()
            && self.requests.is_empty()
            && self.children.is_empty()
    }
}

impl Step<'_> {
    /// Ends an idle agent, so that its own terminal can have the conversation.
    pub(super) fn hand_over(&mut self) -> Result<(), Refusal> {
        if !self.thread.is_at_rest() {
            return Err(Refusal::AgentAtWork);
        }
        self.end_agent(Ending::Retired);
        Ok(())
    }

    pub(super) fn take_in(&mut self, told: HistoryEntry) {
        match told {
            HistoryEntry::Turn(prompt) => {
                self.rest(ResponseState::Completed, None);
                let prompt = prompt.map(|text| self.old_message(&text));
                self.emit(Event::ResponseImported { prompt });
            }
            HistoryEntry::Steer(text) => {
                self.go_on();
                let message = self.old_message(&text);
                self.add(Author::Agent, Body::Steer(message));
            }
            HistoryEntry::Text(by, kind, text) => {
                self.go_on_for(&by);
                self.text_ended(String::new(), by, kind, Some(text));
            }
            HistoryEntry::Tool(by, call, result) => self.old_call(by, call, result),
            // These three may come long after the response that they are filed under, and must not lengthen it.
            HistoryEntry::Divider(text) => {
                if self.thread.response.is_none() {
                    self.go_on();
                }
                self.emit_at(
                    self.thread.updated_at,
                    Event::ItemAdded(self.item(Author::Agent, Body::Compaction(text))),
                );
            }
            HistoryEntry::Model(name) if self.thread.model_seen.as_ref() == Some(&name) => {}
            HistoryEntry::Model(name) => self.emit_at(self.thread.updated_at, Event::ModelSeen(name)),
            HistoryEntry::Used(usage) => {
                self.emit_at(self.thread.updated_at, Event::Used { usage, context: None })
            }
            HistoryEntry::Stopped => self.rest(ResponseState::Stopped, None),
            HistoryEntry::Failed(error) => {
                self.go_on();
                self.notice(Level::Error, &error);
                self.rest(ResponseState::Failed, Some(error));
            }
            HistoryEntry::Run { id, name, parent } => {
                let known = self.subagent(&id);
                if known.is_none() {
                    self.go_on();
                }
                let mut entry = known.unwrap_or_else(|| self.new_entry(id, name, parent, None));
                entry.runs.push(Run::new(String::new(), self.now));
                self.settle(entry, SubagentState::Stopped, StoppedBy::CutOff, Some(self.now));
            }
            HistoryEntry::RunRests { id, is_complete } => {
                let state = if is_complete { SubagentState::Completed } else { SubagentState::Stopped };
                self.subagent(&id)
                    .into_iter()
                    .for_each(|entry| self.settle(entry, state, StoppedBy::CutOff, Some(self.now)));
            }
            HistoryEntry::Rests => self.rest(ResponseState::Completed, None),
        }
    }

    fn old_message(&mut self, text: &str) -> Message {
        Message {
            id: self.thread.next_id(),
            text: self.excerpt(normalize(text)),
            attachments: Vec::new(),
            steer: false,
        }
    }

    fn old_call(&mut self, by: Author, call: ToolCall, result: ToolResult) {
        self.go_on_for(&by);
        self.tool_began(String::new(), by, call);
        let (id, output) = (self.thread.last_event, self.excerpt(result.output));
        self.emit(Event::ToolClosed { id, state: result.state, output, diff: result.diff });
    }

    fn go_on_for(&mut self, by: &Author) {
        if *by == Author::Agent {
            self.go_on();
        }
    }

    /// More has come for a response that was put to rest.
    fn go_on(&mut self) {
        match &self.thread.response {
            None => self.emit(Event::ResponseImported { prompt: None }),
            Some(response) if !response.is_open() => self.emit(Event::ImportResumed),
            Some(_) => {}
        }
    }

    /// A response lasted until the last thing that it holds, however much later the next began.
    fn rest(&mut self, state: ResponseState, error: Option<String>) {
        if self.thread.open_response().is_some() {
            let at = if state == ResponseState::Completed { self.thread.updated_at } else { self.now };
            self.emit_at(at, Event::ImportRested { state, error });
        }
    }
}

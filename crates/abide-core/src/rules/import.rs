//! Taking in turns that an agent had outside abide. They are over, so nothing here starts any work.

use super::Step;
use super::titles::checked_title;
use crate::agent::{ToolCall, ToolResult};
use crate::input::{HistoryEntry, HistoryMessage};
use crate::refusal::Refusal;
use crate::state::{OwnTurns, Thread};
use crate::stored::{
    Author, Body, Ending, Event, Level, Message, Request, ResponseState, Run, Sender, StoppedBy,
    SubagentState, Time,
};
use crate::text::normalize;

impl Thread {
    /// Whether no work of abide's, background commands aside, stands in the way of work outside it.
    fn is_at_rest(&self) -> bool {
        self.is_between_responses()
            && !self.is_agent_working()
            && !self.has_work_waiting()
            && !self.work.requests.iter().any(Request::has_live_asker)
            && !self.work.has_blocking_request()
            && self.children.is_empty()
    }

    /// Whether the thread can now take what is new in the history of this session.
    pub fn accepts_import(&self, session: &str) -> bool {
        let is_busy = self.is_agent_working() || self.is_being_deleted || self.is_changing_conversation();
        self.session.as_deref() == Some(session) && !is_busy
    }

    /// Whether its agent is idle, and may be set to work by a wake-up, a parent or a child, with no call of the
    /// user's before which abide could look for turns outside.
    pub fn may_work_unasked(&self) -> bool {
        let has_idle_agent = self.can_write_to_agent() && !self.is_agent_working();
        has_idle_agent && (self.has_own_wake_ups() || self.parent.is_some() || !self.children.is_empty())
    }

    pub fn own_turns(&self) -> OwnTurns {
        let mut own_turns = self.recovery.own_turns;
        if self.is_agent_working() {
            own_turns.until = Time(i64::MAX);
        }
        own_turns
    }

    /// Whether the open response is abide's own, and waits for an agent. An imported one is in its turn.
    fn is_response_waiting(&self) -> bool {
        self.has_open_response() && self.work.turn.is_none()
    }
}

impl Step<'_> {
    /// Ends an idle agent, so that its own terminal can have the conversation.
    pub(super) fn hand_over(&mut self, ends_background: &[String]) -> Result<(), Refusal> {
        if !self.thread.is_at_rest() {
            return Err(Refusal::AgentAtWork);
        }
        self.give_up_background(ends_background)?;
        self.hand_over_wake_ups();
        self.end_agent(Ending::Retired);
        Ok(())
    }

    pub(super) fn import(&mut self, entry: HistoryEntry) {
        match entry {
            HistoryEntry::Turn(prompt) => self.import_turn(prompt),
            HistoryEntry::Steer(message) => self.import_steer(message),
            HistoryEntry::Text(by, kind, text) => {
                if by == Author::Agent {
                    self.open_imported_response();
                }
                self.text_ended("", by, kind, Some(text));
            }
            HistoryEntry::Tool(by, call, result) => self.import_tool_call(by, call, result),
            HistoryEntry::Divider(text) => {
                if self.thread.response.is_none() {
                    self.open_imported_response();
                }
                let divider = self.new_item(Author::Agent, Body::Compaction(text));
                self.emit_backdated(Event::ItemAdded(divider));
            }
            HistoryEntry::Title(title) => {
                if let Ok(title) = checked_title(&title)
                    && title != self.thread.title
                {
                    self.emit_backdated(Event::Renamed(title));
                }
            }
            HistoryEntry::Model(name) => {
                if self.thread.model_seen.as_ref() != Some(&name) {
                    self.emit_backdated(Event::ModelSeen(name));
                }
            }
            HistoryEntry::Used(usage) => self.emit_backdated(Event::Used { usage, context: None }),
            HistoryEntry::Stopped => self.end_imported_response(ResponseState::Stopped, None),
            HistoryEntry::Failed(error) => {
                self.open_imported_response();
                self.notice(Level::Error, &error);
                self.end_imported_response(ResponseState::Failed, Some(error));
            }
            HistoryEntry::Run { id, name, parent } => self.import_run(id, name, parent),
            HistoryEntry::RunRests { id, is_complete } => {
                let state = if is_complete { SubagentState::Completed } else { SubagentState::Stopped };
                if let Some(entry) = self.subagent(&id) {
                    self.end_subagent_run(entry, state, StoppedBy::CutOff, Some(self.now));
                }
            }
            HistoryEntry::Rests => self.end_imported_response(ResponseState::Completed, None),
        }
    }

    /// Gives the event the time of the thread's last activity. Some entries come long after the response that
    /// they are filed under, and must not lengthen it.
    fn emit_backdated(&mut self, event: Event) {
        self.emit_at(self.thread.changed_at, event);
    }

    /// A response whose work was cut off stays open for its continuation, so a turn that came in between goes into it.
    fn import_turn(&mut self, prompt: Option<HistoryMessage>) {
        // An agent that is running has not seen this turn. The next one will have.
        if self.thread.process.as_ref().is_some_and(|process| process.started.is_some() && !process.outdated)
        {
            self.emit(Event::AgentOutdated);
        }
        if self.thread.is_response_waiting() {
            if let Some(prompt) = prompt {
                self.add_divider(format!("Meanwhile, in {} itself", self.thread.agent));
                self.import_steer(prompt);
            }
            return;
        }
        self.end_imported_response(ResponseState::Completed, None);
        let prompt = prompt.map(|prompt| self.imported_message(prompt));
        self.emit(Event::ResponseImported { prompt });
    }

    fn import_steer(&mut self, message: HistoryMessage) {
        self.open_imported_response();
        let message = self.imported_message(message);
        self.add_item(Author::Agent, Body::Steer(message));
    }

    fn imported_message(&mut self, HistoryMessage { text, attachments }: HistoryMessage) -> Message {
        let text = self.store_text(normalize(&text));
        Message { id: self.thread.next_id(), text, attachments, steer: false, sender: Sender::User }
    }

    fn import_tool_call(&mut self, by: Author, call: ToolCall, result: ToolResult) {
        if by == Author::Agent {
            self.open_imported_response();
        }
        self.tool_began(String::new(), by, call);
        let id = self.thread.last_event;
        let output = self.store_text(result.output);
        self.emit(Event::ToolClosed { id, state: result.state, output, diff: result.diff });
    }

    /// The run counts as cut off until the history says otherwise, since nothing imported is ever at work.
    fn import_run(&mut self, id: String, name: String, parent: Option<String>) {
        let mut entry = match self.subagent(&id) {
            Some(entry) => entry,
            None => {
                self.open_imported_response();
                self.new_entry(id, name, parent, None)
            }
        };
        entry.runs.push(Run::new(String::new(), self.now));
        self.end_subagent_run(entry, SubagentState::Stopped, StoppedBy::CutOff, Some(self.now));
    }

    /// Makes sure that there is an open response, by reopening the newest or by beginning the first.
    fn open_imported_response(&mut self) {
        if self.thread.response.is_none() {
            self.emit(Event::ResponseImported { prompt: None });
        } else if !self.thread.has_open_response() {
            self.emit(Event::ImportedResponseReopened);
        }
    }

    fn end_imported_response(&mut self, state: ResponseState, error: Option<String>) {
        if !self.thread.has_open_response() || self.thread.is_response_waiting() {
            return;
        }
        let event = Event::ImportedResponseEnded { state, error };
        if state == ResponseState::Completed {
            // A response lasted until the last thing that it holds, however much later the next began.
            self.emit_backdated(event);
        } else {
            self.emit(event);
        }
    }
}

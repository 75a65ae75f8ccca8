//! The `session/update` notifications, in which the agent says what it does.

use abide_core::agent::Observation;
use abide_core::model::{Author, Context, Level, TextKind, Todo, TodoState, Usage};
use agent_client_protocol_schema::v1::{
    ContentChunk, Plan, PlanEntryStatus, SessionConfigOption, SessionConfigOptionCategory, UsageUpdate,
};
use serde_json::Value;

use super::decode::{self, Update};
use super::modes::Announcement;
use super::offer::Selector;
use super::{Acp, content, notices};
use crate::adapter::Output;
use crate::{gemini, rpc};

impl Acp {
    pub(super) fn handle_update(&mut self, raw_update: &Value, out: &mut Output) {
        let update = decode::update(raw_update);
        if let Some(Update::AgentMessageChunk(chunk)) = &update
            && let Some(mode) = self.mode_announced_in(&content::as_text(&chunk.content))
        {
            self.awaits_reply = false;
            return self.handle_mode_change(&mode, Announcement::InText, out);
        }
        match update {
            Some(Update::CurrentMode(update)) => {
                self.handle_mode_change(&update.current_mode_id.0, Announcement::InProtocol, out);
            }
            Some(Update::ConfigOptions(update)) => self.handle_options(&update.config_options, out),
            Some(Update::Notice) => notices::report_notice(raw_update, out),
            Some(Update::Commands(update)) => {
                out.catalog = Some(self.offer.catalog_with(&update.available_commands));
            }
            Some(Update::Usage(update)) => self.handle_usage(update, out),
            Some(Update::Ignored) => {}
            _ if !self.is_ready => {}
            work => {
                self.mark_prompt_taken(out);
                if let Some(Update::AgentThoughtChunk(chunk)) = &work
                    && self.offer.is_gemini
                    && let Some(retry) = gemini::announced_retry(&content::as_text(&chunk.content))
                {
                    return self.handle_retry(retry, out);
                }
                self.end_retry(out);
                match work {
                    Some(Update::AgentMessageChunk(chunk)) => {
                        self.awaits_reply = false;
                        self.handle_chunk(TextKind::Message, &chunk, out)
                    }
                    Some(Update::AgentThoughtChunk(chunk)) => {
                        self.handle_chunk(TextKind::Reasoning, &chunk, out);
                    }
                    Some(Update::ToolCall(update)) => {
                        self.awaits_reply = false;
                        self.handle_tool_call(update, out);
                    }
                    Some(Update::Plan(plan)) => self.handle_plan(plan, out),
                    Some(Update::Compaction) => {
                        self.end_text(out);
                        notices::report_compaction(raw_update, out);
                    }
                    _ => rpc::keep_unknown("session/update", raw_update, out),
                }
            }
        }
    }

    /// Returns the agent's name for the mode that a message says it is now in.
    fn mode_announced_in(&self, text: &str) -> Option<String> {
        let announced = gemini::announced_mode(text)?;
        self.offer.modes.iter().find(|offered| *offered == announced).cloned()
    }

    fn handle_options(&mut self, options: &[SessionConfigOption], out: &mut Output) {
        let current = |category| Selector::find(options, category)?.current;
        if let Some(name) = current(SessionConfigOptionCategory::Model) {
            out.observe(Observation::Model { name, chosen: false });
        }
        if let Some(name) = current(SessionConfigOptionCategory::Mode) {
            self.handle_mode_change(&name, Announcement::InProtocol, out);
        }
    }

    fn text_key(&self) -> String {
        format!("text {}", self.ended_texts)
    }

    fn handle_chunk(&mut self, kind: TextKind, chunk: &ContentChunk, out: &mut Output) {
        let message_id = chunk.message_id.as_ref().map(ToString::to_string);
        let is_new_message = message_id.is_some() && message_id != self.message_id;
        if self.streaming != Some(kind) || is_new_message {
            self.end_text(out);
        }
        self.message_id = message_id.or(self.message_id.take());
        let mut text = content::as_text(&chunk.content);
        // Each of Gemini CLI's thoughts is a whole paragraph.
        if self.offer.is_gemini && self.streaming == Some(TextKind::Reasoning) {
            text.insert_str(0, "\n\n");
        }
        self.streaming = Some(kind);
        out.observe(Observation::Text { key: self.text_key(), by: Author::Agent, kind, text });
        // Outside a prompt nothing would ever end a text, so there each chunk is a text of its own.
        if self.prompt.is_none() {
            self.end_text(out);
        }
    }

    pub(super) fn end_text(&mut self, out: &mut Output) {
        if let Some(kind) = self.streaming {
            out.observe(Observation::TextEnded {
                key: self.text_key(),
                by: Author::Agent,
                kind,
                whole: None,
            });
        }
        self.forget_text();
    }

    /// Makes the next chunk begin a new text, without saying that the open one is whole.
    pub(super) fn forget_text(&mut self) {
        if self.streaming.is_some() {
            self.streaming = None;
            self.ended_texts = self.ended_texts.wrapping_add(1);
        }
    }

    /// The model starts its reply anew, and forgets what it had written of it.
    fn handle_retry(&mut self, text: &str, out: &mut Output) {
        if self.streaming.is_some() {
            out.observe(Observation::TextAbandoned { key: self.text_key() });
            self.forget_text();
        }
        if !self.is_retrying {
            out.observe(Observation::Notice(Level::Info, text.into()));
        }
        self.is_retrying = true;
        self.awaits_reply = true;
        out.observe(Observation::Activity(Some(text.into())));
    }

    pub(super) fn end_retry(&mut self, out: &mut Output) {
        if self.is_retrying {
            self.is_retrying = false;
            out.observe(Observation::Activity(None));
        }
    }

    fn handle_plan(&mut self, plan: Plan, out: &mut Output) {
        self.end_text(out);
        let mut todos = Vec::new();
        for (index, entry) in plan.entries.into_iter().enumerate() {
            let state = match entry.status {
                PlanEntryStatus::InProgress => TodoState::InProgress,
                PlanEntryStatus::Completed => TodoState::Completed,
                _ => TodoState::Pending,
            };
            todos.push(Todo { id: (index + 1).to_string(), title: entry.content, state });
        }
        out.observe(Observation::Todos(todos));
    }

    /// The cost is the session's running total. A resumed session's first total is where this process starts from.
    fn handle_usage(&mut self, update: UsageUpdate, out: &mut Output) {
        self.context = match update.size {
            0 => None,
            window_tokens => Some(Context { used_tokens: update.used, window_tokens }),
        };
        let Some(cost) = update.cost.filter(|cost| cost.currency == "USD") else { return };
        let previous_total = self.cost_usd.replace(cost.amount);
        if let Some(previous_total) = previous_total
            && cost.amount > previous_total
        {
            let usage = Usage { cost_usd: cost.amount - previous_total, ..Usage::default() };
            out.observe(Observation::Used { usage, context: self.context });
        }
    }
}

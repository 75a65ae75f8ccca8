//! Any agent that speaks the Agent Client Protocol, version 1.
//!
//! Such an agent has no way to say what it has saved, so every input's fate is unknown. It streams chunks
//! with no ends, so a text lasts until anything else comes.

mod content;
mod decode;
mod deputy;
mod modes;
mod notices;
mod offer;
mod permissions;
mod session;
mod sign_in;
mod tools;
mod turn;
mod updates;

use std::collections::BTreeMap;

use abide_core::agent::Command;
use abide_core::model::{Context, Id, TextKind};
use agent_client_protocol_schema::v1::{SessionId, ToolCallUpdateFields};
use serde::{Deserialize, Serialize};

pub use self::deputy::AcpDeputy;
pub use self::session::{FACTS, launch};
use crate::adapter::{Adapter, Files, Output};
use crate::attachments::MessageContent;
use crate::consent::Consent;
use crate::deputy::DeputyLink;
use crate::rpc::{self, Incoming, Rpc};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Acp {
    rpc: Rpc,
    pub(crate) consent: Consent,
    /// Until the handshake is done, this is the session to resume.
    session: Option<String>,
    model: Option<String>,
    /// The command of abide's own MCP server.
    tools: Option<Vec<String>>,
    offer: offer::AgentOffer,
    sign_in: sign_in::SignIn,
    /// The events whose hooks the user has set up, and Gemini CLI would not run.
    geminis_skipped_hooks: Vec<String>,
    deputy: DeputyLink,
    /// Whether the handshake is done. Until then, updates are a replay of what the journal already has.
    is_ready: bool,
    /// How many of our own changes of mode the agent has yet to answer. What it says of its mode meanwhile is stale.
    mode_changes_pending: u32,
    /// Whether the user has allowed a call in this turn that may be the approval of a plan.
    may_leave_plan: bool,

    /// The input whose turn is running, and whether the agent has shown any sign of it.
    prompt: Option<(Id, bool)>,
    /// How many texts have ended. The next one takes its key from this.
    #[serde(rename = "texts")]
    ended_texts: u64,
    /// The kind of the text that is open.
    streaming: Option<TextKind>,
    /// The id of the message that the last chunk was part of, if the agent gives such ids.
    message_id: Option<String>,
    /// Whether the model has neither written nor called anything since the prompt, or since its reply broke off.
    awaits_reply: bool,
    /// Whether the thread shows a retry as its activity.
    is_retrying: bool,
    context: Option<Context>,
    /// What the session has cost so far.
    cost_usd: Option<f64>,

    /// Whether this turn was cancelled. Some agents call a command completed that a cancel has killed.
    is_cancelled: bool,
    /// All that is known of each call that has no result yet.
    calls: BTreeMap<String, ToolCallUpdateFields>,
    #[serde(rename = "asks")]
    requests: BTreeMap<String, permissions::PendingRequest>,
    /// The protocol has no room for the reasons for denials, so they go ahead of the next message.
    #[serde(rename = "reasons")]
    denial_reasons: Vec<String>,
}

impl Adapter for Acp {
    fn read(&mut self, line: &[u8], files: &dyn Files, out: &mut Output) {
        if !self.deputy.read(line)
            && let Some(message) = rpc::parse(line, out)
        {
            self.handle_incoming(message, files, out);
        }
        self.update_deputy(out);
    }

    fn write(&mut self, command: Command, files: &dyn Files, out: &mut Output) {
        match command {
            Command::Send { id, briefing, texts, attachments, .. } => {
                let content = MessageContent::new(texts, &attachments, files, self.offer.takes_images);
                self.send_prompt(id, briefing, content, out);
            }
            Command::Answer { key, answer } => self.answer(&key, &answer, out),
            Command::Interrupt => self.interrupt(out),
            Command::SetModel(model) => self.set_model(model, out),
            Command::SetMode(mode) => self.set_mode(mode, out),
            // The protocol has none of these.
            Command::SetEffort(_)
            | Command::StopSubagent { .. }
            | Command::ResumeSubagent { .. }
            | Command::StopBackground { .. }
            | Command::DropWakeUps => {}
        }
        self.update_deputy(out);
    }

    fn loses_running_shells(&self) -> bool {
        !self.calls.is_empty()
    }
}

impl Acp {
    fn handle_incoming(&mut self, message: Incoming, files: &dyn Files, out: &mut Output) {
        match message {
            Incoming::Notification { method, params } => match method.as_str() {
                "session/update" => self.handle_update(&params["update"], out),
                "$/cancel_request" => self.withdraw_request(&params["requestId"].to_string(), out),
                "auth/status_update" => notices::report_sign_in_status(&params, out),
                // This ends a question, and abide has declined them all.
                "elicitation/complete" => {}
                _ => rpc::keep_unknown(&method, &params, out),
            },
            Incoming::Request { key, method, params } => match method.as_str() {
                permissions::METHOD => {
                    self.mark_prompt_taken(out);
                    self.handle_permission_request(&key, &params, files, out);
                }
                _ => notices::decline(&key, &method, &params, out),
            },
            Incoming::Reply { purpose, outcome } => {
                let outcome = outcome.map_err(decode::error);
                match purpose.as_str() {
                    turn::PROMPT => self.handle_prompt_reply(outcome, out),
                    modes::SET_MODE => self.handle_mode_reply(outcome, out),
                    _ => self.handle_session_reply(&purpose, outcome, out),
                }
            }
        }
    }

    fn session_id(&self) -> SessionId {
        SessionId::new(self.session.as_deref().unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use abide_core::agent::Observation;
    use abide_core::model::DiffStat;
    use serde_json::{Value, json};

    use super::*;
    use crate::adapter::NoFiles;

    fn observe_update(acp: &mut Acp, update: Value) -> Vec<Observation> {
        let frame = json!({"method": "session/update", "params": {"sessionId": "s", "update": update}});
        let mut out = Output::default();
        acp.read(frame.to_string().as_bytes(), &NoFiles, &mut out);
        out.observations
    }

    #[test]
    fn a_call_that_was_stored_as_the_agent_sent_it_ends_with_its_diff() {
        let call = json!({
            "sessionUpdate": "tool_call", "toolCallId": "1", "status": "in_progress", "kind": "edit",
            "title": "Edit a", "content": [{"type": "diff", "path": "a", "oldText": "1\n", "newText": "2\n"}],
        });
        let mut acp: Acp = serde_json::from_value(json!({"is_ready": true, "calls": {"1": call}})).unwrap();
        let update = json!({"sessionUpdate": "tool_call_update", "toolCallId": "1", "status": "completed"});
        let observed = observe_update(&mut acp, update);
        let Some(Observation::ToolEnded { result, .. }) = observed.last() else { panic!("{observed:?}") };
        assert_eq!(result.diff, Some(DiffStat { added: 1, removed: 1 }));
    }

    #[test]
    fn an_update_that_is_unknown_or_malformed_is_kept() {
        let mut acp = Acp { is_ready: true, ..Acp::default() };
        for update in [json!({"sessionUpdate": "weather"}), json!({"sessionUpdate": "plan"}), json!(7)] {
            let kept = json!({"method": "session/update", "params": update}).to_string();
            assert_eq!(observe_update(&mut acp, update), [Observation::Unknown(kept)]);
        }
    }
}

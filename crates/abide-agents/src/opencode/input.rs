//! Messages and slash commands to the main session.

use abide_core::agent::Observation;
use abide_core::model::{Failure, FailureKind, Id, Mode};
use serde_json::{Value, json};

use super::OpenCode;
use super::bridge::{SEND_INPUT, post, post_long};
use super::rules::PLAN_AGENT;
use crate::adapter::Output;
use crate::attachments::MessageContent;

/// OpenCode's own interface does not show such a part. The model gets it in the user's role, so the text
/// says what it is.
pub(super) fn synthetic_part(text: &str) -> Value {
    json!({"type": "text", "synthetic": true, "text": format!("[Not a message from the user]\n{text}")})
}

struct SlashCommand<'a> {
    name: &'a str,
    arguments: &'a str,
}

impl<'a> SlashCommand<'a> {
    /// Only a message that is one text and nothing else can be a command.
    fn parse(content: &'a MessageContent) -> Option<Self> {
        let [text] = content.texts.as_slice() else { return None };
        if !content.images.is_empty() {
            return None;
        }
        let line = text.strip_prefix('/')?;
        let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        Some(Self { name, arguments })
    }

    fn is_among(&self, names: &[String]) -> bool {
        names.iter().any(|name| name == self.name)
    }
}

fn request_id(input: Id) -> String {
    format!("{SEND_INPUT}:{input}")
}

impl OpenCode {
    /// A message that is sent during a turn joins it, so a steer is nothing special.
    pub(super) fn send_input(
        &mut self,
        id: Id,
        briefing: Option<String>,
        content: MessageContent,
        out: &mut Output,
    ) {
        self.inputs.push(id);
        if let Some(session) = &self.main_session {
            out.observe(Observation::Session(session.clone()));
        }
        if briefing.is_none()
            && let Some(command) = SlashCommand::parse(&content)
        {
            if command.name == "compact" {
                return self.send_compact(id, out);
            }
            if self.consent.is_in(Mode::Plan) && command.is_among(&self.commands_with_own_agent) {
                return self.refuse_command(id, &command, out);
            }
            if command.is_among(&self.commands) {
                return self.send_command(id, &command, out);
            }
        }
        self.send_message(id, briefing, content, out);
    }

    pub(super) fn message_id(&self, input: Id) -> String {
        format!("{}{input}", self.input_prefix)
    }

    fn send_message(&self, id: Id, briefing: Option<String>, content: MessageContent, out: &mut Output) {
        let mut parts = Vec::new();
        if let Some(briefing) = briefing {
            parts.push(synthetic_part(&briefing));
        }
        for text in content.texts {
            parts.push(json!({"type": "text", "text": text}));
        }
        for image in content.images {
            let file = image.attachment;
            let url = format!("data:{};base64,{}", file.media_type, image.base64);
            parts.push(json!({"type": "file", "mime": file.media_type, "filename": file.name, "url": url}));
        }
        let mut body = self.prompt_body(parts);
        body["messageID"] = json!(self.message_id(id));
        post(&request_id(id), &self.main_path("prompt_async"), body, out);
    }

    /// Returns a message's body, with the thread's settings.
    pub(super) fn prompt_body(&self, parts: Vec<Value>) -> Value {
        let mut body = json!({"parts": parts});
        if let Some(name) = self.model.as_deref() {
            let (provider, model) = name.split_once('/').unwrap_or(("", name));
            body["model"] = json!({"providerID": provider, "modelID": model});
        }
        if self.has_shell_denied {
            // The session keeps these as its rules until it gets others. No tool has this name.
            body["tools"] = json!({"abide": true});
        }
        self.add_effort_and_mode(&mut body);
        body
    }

    fn add_effort_and_mode(&self, body: &mut Value) {
        if let Some(effort) = &self.effort {
            body["variant"] = json!(effort);
        }
        if self.consent.is_in(Mode::Plan) {
            body["agent"] = json!(PLAN_AGENT);
        } else if let Some(agent) = &self.working_agent {
            body["agent"] = json!(agent);
        }
    }

    fn send_compact(&mut self, id: Id, out: &mut Output) {
        let name = self.model.as_deref().or(self.model_seen.as_deref());
        let (provider, model) = name.and_then(|name| name.split_once('/')).unzip();
        let body = json!({"providerID": provider, "modelID": model});
        post_long(&request_id(id), &self.main_path("summarize"), body, out);
        self.mark_input_taken(id, out);
    }

    fn send_command(&self, id: Id, command: &SlashCommand, out: &mut Output) {
        let mut body = json!({"messageID": self.message_id(id), "command": command.name, "arguments": command.arguments});
        if let Some(model) = &self.model {
            body["model"] = json!(model);
        }
        self.add_effort_and_mode(&mut body);
        post_long(&request_id(id), &self.main_path("command"), body, out);
    }

    fn refuse_command(&mut self, id: Id, command: &SlashCommand, out: &mut Output) {
        let name = command.name;
        let text = format!(
            "/{name} names an agent of its own, which plan mode would not hold. Send it in another mode."
        );
        self.inputs.retain(|input| *input != id);
        out.observe(Observation::InputTaken(id));
        out.observe(Observation::TurnFailed(Failure { kind: FailureKind::Other, text }));
    }

    /// A message's parts are stored after the message itself, so it is the first part that shows an input saved.
    pub(super) fn note_stored_part(&mut self, message_id: &str, out: &mut Output) {
        if let Some(digits) = message_id.strip_prefix(&self.input_prefix)
            && let Ok(input) = digits.parse()
        {
            self.mark_message_stored(Id(input), out);
        }
    }
}

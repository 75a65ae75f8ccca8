//! The turns of the main session.

use abide_core::agent::Observation;
use abide_core::model::{Attachment, Author, Failure, FailureKind, Id, Level};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{OpenCode, Outcome, error_text, get, post};
use crate::json::Lenient;
use crate::{Files, Output, images};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Turn {
    /// Whether the model has been called since the last input. It says "idle" more than once, and a late
    /// one must not end the next turn.
    has_begun: bool,
    is_retrying: bool,
    failure: Option<Failure>,
}

pub(super) fn parts(mut texts: Vec<String>, attachments: &[Attachment], files: &dyn Files) -> Vec<Value> {
    let images = images(attachments, files, &mut texts, true).into_iter().map(|(file, data)| {
        let url = format!("data:{};base64,{data}", file.media_type);
        json!({"type": "file", "mime": file.media_type, "filename": file.name, "url": url})
    });
    texts.into_iter().map(|text| json!({"type": "text", "text": text})).chain(images).collect()
}

/// Its own interface does not show such a part. The model gets it in the user's role, so the text says what it is.
pub(super) fn synthetic(text: &str) -> Value {
    json!({"type": "text", "synthetic": true, "text": format!("[Not a message from the user]\n{text}")})
}

fn other(text: String) -> Failure {
    Failure { kind: FailureKind::Other, text }
}

impl OpenCode {
    /// A message's body, with the thread's settings.
    pub(super) fn prompt(&self, parts: Vec<Value>) -> Value {
        let mut body = json!({"parts": parts});
        let model = self.model.as_deref().map(|model| model.split_once('/').unwrap_or(("", model)));
        let fields = [
            ("model", model.map(|(provider, model)| json!({"providerID": provider, "modelID": model}))),
            ("tools", self.rules.deny_all_commands().then(|| json!({"bash": false}))),
            ("variant", self.effort.clone().map(Value::from)),
            ("agent", self.consent.is("plan").then(|| json!("plan"))),
        ];
        fields
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .for_each(|(name, value)| body[name] = value);
        body
    }

    /// A message that is sent during a turn joins it, so a steer is nothing special.
    pub(super) fn send(&mut self, id: Id, briefing: Option<String>, parts: Vec<Value>, out: &mut Output) {
        let (purpose, session) = (format!("input:{id}"), format!("/session/{}", self.root()));
        let slash = parts
            .first()
            .and_then(|part| part["text"].text().strip_prefix('/'))
            .filter(|_| parts.len() == 1 && briefing.is_none());
        let slash = slash.map(|line| line.split_once(char::is_whitespace).unwrap_or((line, "")));
        let message = json!(format!("{}{id}", self.tag));
        self.inputs.push(id);
        out.observations.extend(self.root.clone().map(Observation::Session));
        // These two answer only when their turn is over.
        let mut long = |path: &str, body: Value| {
            out.print(json!({"id": purpose, "path": format!("{session}/{path}"), "body": body, "long": true}))
        };
        match slash {
            Some(("compact", _)) => {
                let model = self
                    .model
                    .as_deref()
                    .or(self.model_seen.as_deref())
                    .and_then(|model| model.split_once('/'));
                long("summarize", json!({"providerID": model.unzip().0, "modelID": model.unzip().1}));
                self.take(id, out);
            }
            Some((name, _))
                if self.consent.is("plan")
                    && self.commands_with_own_agent.iter().any(|known| known == name) =>
            {
                let why = format!(
                    "/{name} names an agent of its own, which plan mode would not hold. Send it in another mode."
                );
                self.inputs.retain(|input| *input != id);
                out.see(Observation::InputTaken(id));
                out.see(Observation::TurnFailed(other(why)));
            }
            Some((name, arguments)) if self.commands.iter().any(|known| known == name) => {
                let mut body = json!({"messageID": message, "command": name, "arguments": arguments});
                if let Some(model) = &self.model {
                    body["model"] = json!(model);
                }
                if let Some(effort) = &self.effort {
                    body["variant"] = json!(effort);
                }
                if self.consent.is("plan") {
                    body["agent"] = json!("plan");
                }
                long("command", body);
            }
            _ => {
                let mut body =
                    self.prompt(briefing.as_deref().map(synthetic).into_iter().chain(parts).collect());
                body["messageID"] = message;
                post(&purpose, &format!("{session}/prompt_async"), body, out);
            }
        }
    }

    fn take(&mut self, id: Id, out: &mut Output) {
        if self.inputs.extract_if(.., |input| *input == id).count() > 0 {
            self.turn.get_or_insert_default().has_begun = false;
            out.see(Observation::InputTaken(id));
        }
    }

    /// Its parts are stored after the message itself, so it is the first part that shows an input saved.
    pub(super) fn part_stored(&mut self, message: &str, out: &mut Output) {
        message
            .strip_prefix(&self.tag)
            .and_then(|id| id.parse().ok())
            .into_iter()
            .for_each(|id| self.take(Id(id), out));
    }

    pub(super) fn input_answered(&mut self, input: Option<Id>, outcome: Outcome, out: &mut Output) {
        if let (Some(id), Err((_, why))) = (input, outcome) {
            self.take(id, out);
            self.turn.iter_mut().for_each(|turn| _ = turn.failure.get_or_insert(other(why.clone())));
            self.idle(out);
        }
    }

    pub(super) fn message(&mut self, info: &Value, by: &Author, out: &mut Output) {
        let (session, id) = (info["sessionID"].text(), info["id"].text());
        // Its state does not tell a new one from an old: when events lag, the first already shows it finished.
        if info["role"] != "assistant" || self.newest.insert(session.into(), id.into()).as_deref() == Some(id)
        {
            return;
        }
        // A compaction's summary is for the model.
        if info["summary"].is_true() {
            self.speaking.remove(session);
        } else {
            self.speaking.insert(session.into(), id.into());
        }
        if *by != Author::Agent {
            return self.note_kind(session, &info["agent"]);
        }
        if self.turn.is_none() {
            if self.is_aborted {
                return self.leave_session(by, out);
            }
            out.see(Observation::TurnBegan);
        }
        // An error that it goes on from, as it does by compacting, was not the end.
        (self.turn.get_or_insert_default().has_begun, self.turn.get_or_insert_default().failure) =
            (true, None);
        let name = format!("{}/{}", info["providerID"].text(), info["modelID"].text());
        if self.model_seen.replace(name.clone()).as_ref() != Some(&name) || self.context_window.is_none() {
            get("window", "/config/providers", out);
            out.see(Observation::Model { name, chosen: false });
        }
    }

    pub(super) fn status(&mut self, status: &Value, out: &mut Output) {
        self.is_aborted &= status["type"] != "idle";
        let Some(turn) = &mut self.turn else { return };
        match status["type"].text() {
            "idle" => self.idle(out),
            "retry" => {
                let text = format!("The call to the model failed: {}", status["message"].text());
                if !std::mem::replace(&mut turn.is_retrying, true) {
                    out.see(Observation::Notice(Level::Info, format!("{text}. Retrying.")));
                }
                out.see(Observation::Activity(Some(format!("{text}; retry {}", status["attempt"]))));
            }
            _ => {}
        }
    }

    pub(super) fn end_retrying(&mut self, out: &mut Output) {
        if self.turn.as_mut().is_some_and(|turn| std::mem::take(&mut turn.is_retrying)) {
            out.see(Observation::Activity(None));
        }
    }

    pub(super) fn errored(&mut self, error: &Value, out: &mut Output) {
        // A message that cannot even be stored, as with an unknown model, fails with no sign but this.
        let was_never_stored = self.turn.is_none();
        self.inputs.clone().into_iter().filter(|_| was_never_stored).for_each(|id| self.take(id, out));
        let text = error_text(error);
        let failure = match (error["name"].text(), error["data"]["statusCode"].as_u64()) {
            ("MessageAbortedError", _) => other("OpenCode's turn was aborted from outside abide.".into()),
            ("ProviderAuthError", _) | (_, Some(401)) => {
                out.see(Observation::Outdated);
                other(format!("OpenCode is not signed in ({text}). To go on, run `opencode auth login`."))
            }
            (_, Some(429)) => Failure { kind: FailureKind::UsageLimit { resets_at: None }, text },
            ("APIError", None | Some(408 | 502..=504 | 529)) => Failure { kind: FailureKind::Passing, text },
            _ => other(text),
        };
        self.turn.iter_mut().for_each(|turn| _ = turn.failure.get_or_insert(failure.clone()));
        if self.turn.as_ref().is_some_and(|turn| !turn.has_begun) {
            self.idle(out);
        }
    }

    /// Aborting a session also aborts its background subagents.
    pub(super) fn interrupt(&mut self, out: &mut Output) {
        self.turn.iter_mut().for_each(|turn| turn.failure = Some(other("Stopped.".into())));
        post("abort", &format!("/session/{}/abort", self.root()), json!({}), out);
    }

    pub(super) fn aborted(&mut self, out: &mut Output) {
        let had_turn = self.turn.is_some();
        self.idle(out);
        self.is_aborted |= had_turn && self.turn.is_none();
    }

    pub(super) fn idle(&mut self, out: &mut Output) {
        let Some(turn) = self.turn.take_if(|turn| turn.has_begun || turn.failure.is_some()) else { return };
        self.leave_session(&Author::Agent, out);
        self.mark_reports_read(out);
        out.see(turn.failure.map_or(Observation::TurnCompleted, Observation::TurnFailed));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_that_an_aborts_reply_overtook_begin_no_turn() {
        let (mut opencode, mut out) =
            (OpenCode { turn: Some(Turn::default()), ..OpenCode::default() }, Output::default());
        let mut begins_turn = |opencode: &mut OpenCode, id: &str| {
            opencode.message(
                &json!({"id": id, "role": "assistant", "finish": "stop"}),
                &Author::Agent,
                &mut out,
            );
            out.observations.contains(&Observation::TurnBegan)
        };
        opencode.interrupt(&mut Output::default());
        opencode.aborted(&mut Output::default());
        assert!(!begins_turn(&mut opencode, "late"));
        opencode.status(&json!({"type": "idle"}), &mut Output::default());
        assert!(begins_turn(&mut opencode, "new"));
    }
}

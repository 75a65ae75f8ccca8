//! Approvals and questions.

use abide_core::agent::Observation;
use abide_core::model::{Answer, Author, Question, headline};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::parts::call_key;
use super::{OpenCode, post};
use crate::consent::{Deed, Grant, choice, denial, fingerprint, questions};
use crate::json::Lenient;
use crate::{Files, Output, TITLE_CHARS, delegation, diff, relative};

/// How the ids start of the requests that the bridge makes.
const GATE: &str = "gate";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Pending {
    by: Author,
    /// `None` for a question.
    grant: Option<Grant>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Rejection {
    key: String,
    by: Author,
    message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Shell {
    by: Author,
    /// Of the command.
    fingerprint: String,
    /// Its directory, if it names one.
    place: Option<String>,
    was_asked_for: bool,
}

impl OpenCode {
    pub(super) fn is_plain_edit(&self, asked: &Value, files: &dyn Files) -> bool {
        let metadata = &asked["metadata"];
        let paths = metadata["files"]
            .list()
            .iter()
            .flat_map(|file| [&file["filePath"], &file["movePath"]])
            .filter_map(Value::as_str);
        asked["permission"] == "edit"
            && self.consent.covers(paths.chain([metadata["filepath"].text()]), files)
    }

    /// The bridge holds a line with a redirection. OpenCode asks nothing about one in which it finds no
    /// command, such as `> file`, so that is asked for here.
    pub(super) fn gate(&mut self, key: &str, command: &str, out: &mut Output) {
        let fingerprint = fingerprint(command.into());
        let shells = self.shells.iter().filter(|(_, shell)| shell.fingerprint == fingerprint);
        let (tool, by) = match shells.max_by_key(|(_, shell)| shell.was_asked_for) {
            Some((_, Shell { was_asked_for: true, .. })) => return allow(key, out),
            Some((call, shell)) => (
                call.split_once('/').map(|(message, call)| json!({"messageID": message, "callID": call})),
                shell.by.clone(),
            ),
            None => (None, Author::Agent),
        };
        // Only a rule for every command matches that pattern.
        let asked = json!({
            "id": key, "permission": "bash", "patterns": [">"], "metadata": {"command": command}, "tool": tool,
        });
        self.permission(&asked, by, false, out);
    }

    pub(super) fn permission(&mut self, asked: &Value, by: Author, is_edit: bool, out: &mut Output) {
        let (key, permission, metadata) =
            (asked["id"].text(), asked["permission"].text(), &asked["metadata"]);
        let call = asked["tool"].is_object().then(|| call_key(&asked["tool"]));
        // Only the call says where a command would run, and it may be announced after its request.
        let place = match call.as_ref().filter(|_| permission == "bash").map(|call| self.shells.get_mut(call))
        {
            Some(None) => return self.early_asks.push(asked.clone()),
            Some(Some(shell)) => {
                // A rule is matched against the commands that were found, which may leave a redirection out.
                let redirections = |text: &Value| text.text().matches('>').count();
                let is_whole = asked["patterns"].list().iter().map(redirections).sum::<usize>()
                    >= redirections(&metadata["command"]);
                shell.was_asked_for = !key.starts_with(GATE) && (is_whole || !self.rules.allow(asked));
                shell.place.as_ref().map(|dir| format!(" (in {dir})")).unwrap_or_default()
            }
            None => String::new(),
        };
        let is_planning = self.consent.is("plan");
        if self.rules.deny(by.subagent().and_then(|id| self.kind_of(id)), asked) {
            return self.reject(key, by, "The rules of OpenCode's configuration deny this.".into(), out);
        }
        if is_planning && permission == "edit" {
            return self.reject(key, by, "Nothing may be changed in plan mode.".into(), out);
        }
        let is_errand = delegation::title_after("abide_", permission, metadata).is_some();
        if is_errand || !is_planning && self.rules.allow(asked) {
            return allow(key, out);
        }
        let (command, file) = (metadata["command"].text(), metadata["filepath"].text());
        let patterns = asked["patterns"].list().iter().map(Value::text).collect::<Vec<_>>().join("\n");
        let (title, detail) = match permission {
            "bash" if !command.is_empty() => {
                (format!("Run {}{place}", headline(command, TITLE_CHARS)), command.into())
            }
            "edit" => (
                format!("Edit {}", relative(file, &self.consent.dir)),
                diff::hunks(metadata["diff"].text()).into(),
            ),
            _ => (
                format!("Allow {permission}: {}", headline(&patterns, TITLE_CHARS)),
                format!("{patterns}\n{metadata:#}"),
            ),
        };

        let deed =
            Deed { fingerprint: fingerprint(json!([permission, title, detail])), title, detail, is_edit };
        match self.consent.ask(key, by.clone(), call, deed, out) {
            Some(grant) => drop(self.asks.insert(key.into(), Pending { by, grant: Some(grant) })),
            None => allow(key, out),
        }
    }

    pub(super) fn question(&mut self, asked: &Value, by: Author, out: &mut Output) {
        let question = |asked: &Value| Question {
            text: asked["question"].text().into(),
            choices: asked["options"].list().iter().map(choice).collect(),
            multiple: asked["multiple"].is_true(),
        };
        let (key, call) = (asked["id"].text(), asked["tool"].is_object().then(|| call_key(&asked["tool"])));
        self.asks.insert(key.into(), Pending { by: by.clone(), grant: None });
        out.see(Observation::Asked(questions(
            key,
            by,
            call,
            asked["questions"].list().iter().map(question).collect(),
        )));
    }

    pub(super) fn answer(&mut self, key: &str, answer: &Answer, out: &mut Output) {
        let Some(Pending { by, grant }) = self.asks.remove(key) else { return };
        match (grant, answer) {
            (Some(grant), _) => match self.consent.take(grant, answer, out) {
                true => allow(key, out),
                false => self.reject(key, by, denial(answer), out),
            },
            (None, Answer::Reply { texts }) => {
                post(
                    "answer",
                    &format!("/question/{key}/reply"),
                    json!({"answers": texts.iter().map(|text| [text]).collect::<Vec<_>>()}),
                    out,
                );
            }
            (None, _) => post("answer", &format!("/question/{key}/reject"), json!({}), out),
        }
        self.send_rejections(out);
    }

    /// Takes the directory of a command that has been announced.
    pub(super) fn place(&mut self, call: &str, input: &Value, by: &Author, out: &mut Output) {
        self.shells.entry(call.into()).or_insert_with(|| Shell {
            by: by.clone(),
            fingerprint: fingerprint(input["command"].clone()),
            place: input["workdir"].owned().filter(|dir| dir != "." && *dir != self.consent.dir),
            was_asked_for: false,
        });
        for asked in
            self.early_asks.extract_if(.., |asked| call_key(&asked["tool"]) == call).collect::<Vec<_>>()
        {
            self.permission(&asked, by.clone(), false, out);
        }
    }

    fn reject(&mut self, key: &str, by: Author, message: String, out: &mut Output) {
        self.rejections.push(Rejection { key: key.into(), by, message });
        self.send_rejections(out);
    }

    /// A rejection takes the session's other requests with it, so it waits until those are answered.
    fn send_rejections(&mut self, out: &mut Output) {
        let is_alone =
            |rejection: &mut Rejection| self.asks.values().all(|pending| pending.by != rejection.by);
        let ripe: Vec<_> = self.rejections.extract_if(.., is_alone).collect();
        for Rejection { key, by, .. } in &ripe {
            // Only the first message of a session reaches its model.
            let mut messages: Vec<_> =
                ripe.iter().filter(|other| other.by == *by).map(|other| other.message.as_str()).collect();
            messages.dedup();
            let message = messages.join("\n");
            post(
                "answer",
                &format!("/permission/{key}/reply"),
                json!({"reply": "reject", "message": message}),
                out,
            );
        }
    }

    pub(super) fn resolved(&mut self, key: &str, out: &mut Output) {
        out.observations.extend(self.asks.remove(key).map(|_| Observation::AskWithdrawn { key: key.into() }));
    }

    /// An aborted session's requests stay pending in OpenCode for ever.
    pub(super) fn drop_asks(&mut self, by: &Author, out: &mut Output) {
        self.rejections.retain(|rejection| rejection.by != *by);
        let dropped = self.asks.extract_if(.., |_, pending| pending.by == *by);
        out.observations.extend(dropped.map(|(key, _)| Observation::AskWithdrawn { key }));
    }
}

fn allow(key: &str, out: &mut Output) {
    post("answer", &format!("/permission/{key}/reply"), json!({"reply": "once"}), out);
}

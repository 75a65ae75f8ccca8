//! Subagents, in both of Codex's protocols for them. A child's state is taken from its own turns, since
//! what the parent's items say of it can be missing or wrong.

use abide_core::agent::{Observation, SubagentStart, Verdict};
use abide_core::model::{Author, Resumer, headline};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Codex;
use crate::Output;
use crate::json::Lenient;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Child {
    /// `None` until its parent's item has named it, which may come after its first frames.
    name: Option<String>,
    parent: Option<String>,
    resumer: Resumer,
    /// The turn that it is in, and its run. One that abide resumes has a run before it has a turn.
    turn: Option<String>,
    run: Option<String>,
    /// Whether it was stopped while its turn was starting.
    is_stopping: bool,
    last_words: String,
    /// Whether Codex itself tells the parent of this run's end. The older protocol does so for a first run alone.
    is_reported: bool,
    /// What it is told once abide has loaded it again.
    briefing: Option<String>,
}

/// A report on its way to the main conversation's model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Mail {
    child: String,
    /// The report, where it is for abide to pass on.
    relay: Option<String>,
    /// Whether the model is sure to be called again with it in this turn.
    is_seen: bool,
}

impl Codex {
    pub(super) fn is_at_work(&self, child: &str) -> bool {
        self.children.get(child).is_some_and(|child| child.turn.is_some())
    }

    /// In the newer protocol only the parent's model can resume a child, and by its path.
    pub(super) fn name_child(&mut self, item: &Value, by: &Author, out: &mut Output) {
        let path = item["agentPath"].text();
        if matches!(item["kind"].text(), "started" | "interacted")
            && Some(item["agentThreadId"].text()) != self.root.as_deref()
        {
            let (name, resumer) = (path.rsplit('/').next().unwrap_or(path), Resumer::ModelAs(path.into()));
            self.introduce(item["agentThreadId"].text(), name.into(), by, resumer, true, out);
        }
    }

    /// A call of the older protocol, in which abide can resume a child itself.
    pub(super) fn collaborated(&mut self, item: &Value, by: &Author, out: &mut Output) {
        for id in item["receiverThreadIds"].list().iter().map(Value::text) {
            match item["tool"].text() {
                tool @ ("spawnAgent" | "sendInput") => {
                    let resumer = if *by == Author::Agent { Resumer::Abide } else { Resumer::Model };
                    self.introduce(
                        id,
                        headline(item["prompt"].text(), 40),
                        by,
                        resumer,
                        tool == "spawnAgent",
                        out,
                    );
                }
                "wait" => {
                    self.mail.iter_mut().filter(|mail| mail.child == id).for_each(|mail| mail.relay = None)
                }
                _ => {}
            }
        }
        if *by == Author::Agent {
            self.model_reads_mail();
        }
    }

    fn introduce(
        &mut self,
        id: &str,
        name: String,
        by: &Author,
        resumer: Resumer,
        is_reported: bool,
        out: &mut Output,
    ) {
        let child = self.children.entry(id.into()).or_default();
        if child.name.is_none() {
            (child.name, child.parent, child.resumer, child.is_reported) =
                (Some(name), by.subagent().map(Into::into), resumer, is_reported);
            self.announce(id, out);
        }
    }

    fn announce(&self, id: &str, out: &mut Output) {
        if let Some(Child { name: Some(name), run: Some(run), parent, resumer, .. }) =
            self.children.get(id).cloned()
        {
            out.see(Observation::SubagentStarted(SubagentStart {
                id: id.into(),
                run,
                name,
                parent,
                call: None,
                background: true,
                resumer,
            }));
        }
    }

    pub(super) fn child_started(&mut self, id: &str, turn: &str, out: &mut Output) {
        let child = self.children.entry(id.into()).or_default();
        (child.turn, child.last_words) = (Some(turn.into()), String::new());
        child.run.get_or_insert(turn.into());
        let is_stopping = std::mem::take(&mut child.is_stopping);
        self.announce(id, out);
        if is_stopping {
            self.stop_child(id, out);
        }
    }

    pub(super) fn child_said(&mut self, by: &Author, text: &str) {
        by.subagent()
            .and_then(|id| self.children.get_mut(id))
            .into_iter()
            .for_each(|child| child.last_words = text.into());
    }

    pub(super) fn child_ended(&mut self, id: &str, turn: &Value, out: &mut Output) {
        // One that ended before anything named it still gets its entry.
        self.introduce(id, "Subagent".into(), &Author::Agent, Resumer::Model, true, out);
        self.leave_calls(&Author::Subagent(id.into()), turn["status"] == "interrupted", out);
        let Some(child) = self.children.get_mut(id) else { return };
        let (words, is_reported) = (std::mem::take(&mut child.last_words), child.is_reported);
        (child.turn, child.run, child.is_stopping) = (None, None, false);
        child.is_reported &= child.resumer != Resumer::Abide;
        let verdict = match turn["status"].text() {
            "completed" => Verdict::Completed(words),
            "failed" => Verdict::Failed(turn["error"]["message"].text().into()),
            _ => Verdict::Stopped,
        };
        if let (Verdict::Completed(report) | Verdict::Failed(report), None) = (&verdict, &child.parent) {
            let relay = (!is_reported).then(|| {
                format!("The subagent {id} has ended. This is its report, not the user's words:\n{report}")
            });
            self.mail.push(Mail { child: id.into(), relay, is_seen: false });
        }
        out.see(Observation::SubagentEnded { id: id.into(), verdict });
        if self.turn.is_none() && self.mail.last().is_some_and(|mail| mail.child == id) {
            self.deliver_mail(out);
        }
    }

    pub(super) fn stop_child(&mut self, id: &str, out: &mut Output) {
        match self.children.get_mut(id) {
            Some(Child { turn: Some(turn), .. }) => {
                let params = json!({"turnId": turn});
                self.on_thread("interrupt", "turn/interrupt", &Author::Subagent(id.into()), params, out);
            }
            Some(child) => child.is_stopping = child.run.is_some(),
            None => {}
        }
    }

    /// Its run begins here, so that another death finds it at work, and resumes it again.
    pub(super) fn revive(&mut self, id: String, briefing: String, out: &mut Output) {
        let child = Child {
            name: Some(id.clone()),
            resumer: Resumer::Abide,
            run: Some(self.tag.clone()),
            briefing: Some(briefing),
            ..Child::default()
        };
        self.children.insert(id.clone(), child);
        self.announce(&id, out);
        let mut params = self.settings();
        params["excludeTurns"] = json!(true);
        self.on_thread(&format!("revive:{id}"), "thread/resume", &Author::Subagent(id), params, out);
    }

    pub(super) fn revived(&mut self, id: &str, outcome: Result<Value, Value>, out: &mut Output) {
        let Some(briefing) = self.children.get_mut(id).and_then(|child| child.briefing.take()) else {
            return;
        };
        let child = Author::Subagent(id.into());
        match outcome {
            _ if self.children[id].is_stopping => {
                self.child_ended(id, &json!({"status": "interrupted"}), out)
            }
            Ok(_) => {
                self.inject(&child, &briefing, out);
                self.on_thread(&format!("go on:{id}"), "turn/start", &child, json!({"input": []}), out);
            }
            // The parent has been promised a report.
            Err(error) => self.child_ended(id, &json!({"status": "failed", "error": error}), out),
        }
    }

    /// The model is about to be called, as it is at the start of a turn and after a tool's result.
    pub(super) fn model_reads_mail(&mut self) {
        self.mail.iter_mut().for_each(|mail| mail.is_seen |= mail.relay.is_none());
    }

    pub(super) fn mark_mail_read(&mut self, out: &mut Output) {
        out.observations.extend(
            self.mail
                .extract_if(.., |mail| mail.is_seen)
                .map(|mail| Observation::ReportRead { id: mail.child }),
        );
    }

    fn relay_mail(&mut self, out: &mut Output) {
        for report in self.mail.iter_mut().filter_map(|mail| mail.relay.take()).collect::<Vec<_>>() {
            self.inject(&Author::Agent, &report, out);
        }
    }

    /// A report does not wake an idle parent, so abide does.
    pub(super) fn deliver_mail(&mut self, out: &mut Output) {
        if !self.mail.is_empty() {
            self.relay_mail(out);
            if self.inputs.is_empty() {
                self.start_turn("turn", json!({"input": []}), out);
            }
        }
    }

    /// After a turn that was stopped or failed, reports wait in Codex for the next, and may not be saved yet.
    pub(super) fn leave_mail(&mut self, out: &mut Output) {
        self.relay_mail(out);
        out.observations
            .extend(self.mail.iter().map(|mail| Observation::ReportParked { id: mail.child.clone() }));
    }
}

//! Subagents. Each is a session, with one run for each `task` call, and abide can resume one itself.

use abide_core::agent::{Observation, SubagentStart, Verdict};
use abide_core::model::{Author, Resumer};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::turn::synthetic;
use super::{OpenCode, Outcome, error_text, get, post};
use crate::Output;
use crate::json::Lenient;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Child {
    /// The call that began its latest run.
    run: String,
    /// Which of OpenCode's agents it is.
    kind: Option<String>,
    is_at_work: bool,
    last_words: String,
    verdict: Option<Verdict>,
    /// Whether abide began the run, so that OpenCode will tell its parent nothing.
    is_ours: bool,
    /// What it is told once its kind is known.
    briefing: Option<String>,
}

impl OpenCode {
    /// Takes an update of a `task` call, and returns whether that has started a subagent.
    pub(super) fn task(&mut self, call: &str, state: &Value, by: &Author, out: &mut Output) -> bool {
        let Some(id) = state["metadata"]["sessionId"].as_str() else { return false };
        let (background, parent) =
            (state["metadata"]["background"].is_true(), by.subagent().map(String::from));
        if self.children.get(id).is_none_or(|child| child.run != call) {
            self.start_run(id, call, state["input"]["description"].text(), parent.clone(), background, out);
        }
        if !background && parent.is_none() && matches!(state["status"].text(), "completed" | "error") {
            self.reports.push(id.into());
        }
        true
    }

    fn start_run(
        &mut self,
        id: &str,
        run: &str,
        name: &str,
        parent: Option<String>,
        background: bool,
        out: &mut Output,
    ) {
        self.children.insert(id.into(), Child { run: run.into(), is_at_work: true, ..Child::default() });
        // abide passes a report on only to the main session.
        let resumer = if parent.is_none() { Resumer::Abide } else { Resumer::Model };
        out.see(Observation::SubagentStarted(SubagentStart {
            id: id.into(),
            run: run.into(),
            name: name.into(),
            parent,
            call: None,
            background,
            resumer,
        }));
    }

    pub(super) fn kind_of(&self, id: &str) -> Option<&str> {
        self.children.get(id)?.kind.as_deref()
    }

    pub(super) fn note_kind(&mut self, id: &str, kind: &Value) {
        self.children.get_mut(id).into_iter().for_each(|child| child.kind = kind.owned());
    }

    pub(super) fn child_said(&mut self, by: &Author, text: &str) {
        by.subagent()
            .and_then(|id| self.children.get_mut(id))
            .into_iter()
            .for_each(|child| child.last_words = text.into());
    }

    pub(super) fn child_errored(&mut self, id: &str, error: &Value) {
        let verdict = if error["name"] == "MessageAbortedError" {
            Verdict::Stopped
        } else {
            Verdict::Failed(error_text(error))
        };
        self.children
            .get_mut(id)
            .into_iter()
            .for_each(|child| _ = child.verdict.get_or_insert(verdict.clone()));
    }

    pub(super) fn child_idle(&mut self, id: &str, out: &mut Output) {
        let Some(child) = self.children.get_mut(id).filter(|child| child.is_at_work) else { return };
        let words = std::mem::take(&mut child.last_words);
        let (verdict, is_ours) = (child.verdict.take().unwrap_or(Verdict::Completed(words)), child.is_ours);
        child.is_at_work = false;
        self.leave_session(&Author::Subagent(id.into()), out);
        if let (Verdict::Completed(text) | Verdict::Failed(text), true) = (&verdict, is_ours) {
            let state = if matches!(verdict, Verdict::Completed(_)) { "completed" } else { "error" };
            let report = synthetic(&format!(
                "<task id=\"{id}\" state=\"{state}\">\n<task_result>\n{text}\n</task_result>\n</task>"
            ));
            post("report", &format!("/session/{}/prompt_async", self.root()), self.prompt(vec![report]), out);
        }
        out.see(Observation::SubagentEnded { id: id.into(), verdict });
    }

    pub(super) fn report_stored(&mut self, text: &str) {
        self.reports.extend(
            text.split_once("<task id=\"").and_then(|(_, rest)| Some(rest.split_once('"')?.0.to_owned())),
        );
    }

    pub(super) fn mark_reports_read(&mut self, out: &mut Output) {
        out.observations.extend(self.reports.drain(..).map(|id| Observation::ReportRead { id }));
    }

    pub(super) fn stop_child(&mut self, id: &str, out: &mut Output) {
        let Some(child) = self.children.get_mut(id) else { return };
        child.verdict = Some(Verdict::Stopped);
        // One that is being revived ends with the reply, and so by the keeper's clock.
        if child.briefing.is_none() {
            post("stop", &format!("/session/{id}/abort"), json!({}), out);
        }
    }

    pub(super) fn revive(&mut self, id: String, briefing: String, out: &mut Output) {
        self.start_run(&id, &self.tag.clone(), &id, None, true, out);
        self.children
            .entry(id.clone())
            .and_modify(|child| (child.is_ours, child.briefing) = (true, Some(briefing)));
        get(&format!("revive:{id}"), &format!("/session/{id}"), out);
    }

    /// Prompted without its own kind, it would go on as the main agent, with that one's rights.
    pub(super) fn revived(&mut self, id: &str, outcome: Outcome, out: &mut Output) {
        let Some(briefing) = self.children.get_mut(id).and_then(|child| child.briefing.take()) else {
            return;
        };
        match outcome {
            _ if self.children[id].verdict == Some(Verdict::Stopped) => self.child_idle(id, out),
            Ok(session) => {
                let body = json!({"agent": session["agent"], "parts": [synthetic(&briefing)]});
                post("go on", &format!("/session/{id}/prompt_async"), body, out);
            }
            Err((_, why)) => {
                self.child_errored(id, &json!({"message": why}));
                self.child_idle(id, out);
            }
        }
    }
}

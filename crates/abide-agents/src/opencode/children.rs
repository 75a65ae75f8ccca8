//! Subagents. Each is a session, with one run for each `task` call, and abide can resume one itself.

use abide_core::agent::{Observation, SubagentStart, Verdict};
use abide_core::model::{Author, Resumer};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::OpenCode;
use super::bridge::{LOAD_CHILD, Outcome, error_text, get, post};
use super::input::synthetic_part;
use crate::adapter::Output;
use crate::json::Lenient;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Child {
    /// The call that began its latest run.
    run: String,
    /// Which of OpenCode's agents it is.
    kind: Option<String>,
    is_at_work: bool,
    /// The last message of this run, which becomes its report.
    #[serde(rename = "last_words")]
    last_message: String,
    /// How the run ends, if it has failed or been stopped.
    verdict: Option<Verdict>,
    /// Whether abide began the run, so that OpenCode will tell its parent nothing.
    #[serde(rename = "is_ours")]
    was_resumed_by_abide: bool,
    /// What it is told once its kind is known.
    briefing: Option<String>,
    /// How many more tasks it was given in this run. It goes idle before each, and reports only after the last.
    follow_ups: u32,
    /// Whether it has gone idle, and has yet to begin the next of those.
    is_between_tasks: bool,
}

impl OpenCode {
    /// Takes an update of a `task` call that has started the subagent `id`.
    pub(super) fn handle_task(&mut self, id: &str, call: &str, state: &Value, by: &Author, out: &mut Output) {
        let background = state["metadata"]["background"].is_true();
        let parent = by.subagent();
        if let Some(child) = self.children.get_mut(id)
            && child.run != call
            && child.is_at_work
            && !child.was_resumed_by_abide
        {
            child.run = call.into();
            child.follow_ups = child.follow_ups.saturating_add(1);
        }
        let is_new_run = self.children.get(id).is_none_or(|child| child.run != call);
        if is_new_run {
            self.children.insert(id.into(), Child { run: call.into(), is_at_work: true, ..Child::default() });
            out.observe(Observation::SubagentStarted(SubagentStart {
                id: id.into(),
                run: call.into(),
                name: state["input"]["description"].text().into(),
                parent: parent.map(String::from),
                call: None,
                background,
                // abide passes a report on only to the main session.
                resumer: if parent.is_none() { Resumer::Abide } else { Resumer::Model },
            }));
        }
        let has_result = matches!(state["status"].text(), "completed" | "error");
        if has_result && !background {
            self.drop_follow_ups(id, out);
            if parent.is_none() {
                self.reports.push(id.into());
            }
        }
    }

    pub(super) fn has_child_at_work(&self) -> bool {
        self.children.values().any(|child| child.is_at_work)
    }

    /// Returns which of OpenCode's agents is at work in a session.
    pub(super) fn agent_of(&self, by: &Author) -> Option<&str> {
        match by.subagent() {
            Some(id) => self.children.get(id)?.kind.as_deref(),
            None => self.agent_seen.as_deref(),
        }
    }

    /// The kind is kept even for a subagent whose start was not seen, since the kind's rules may deny a call.
    pub(super) fn handle_model_called_by_child(&mut self, id: &str, kind: Option<String>) {
        let child = self.children.entry(id.into()).or_default();
        child.kind = kind;
        child.is_between_tasks = false;
        // An error that OpenCode goes on from, as it does by compacting, was not the end.
        if let Some(Verdict::Failed(_)) = child.verdict {
            child.verdict = None;
        }
    }

    pub(super) fn note_last_message(&mut self, by: &Author, text: &str) {
        if let Some(id) = by.subagent()
            && let Some(child) = self.children.get_mut(id)
        {
            child.last_message = text.into();
        }
    }

    /// The first error since the model was last called decides the verdict.
    pub(super) fn handle_child_error(&mut self, id: &str, error: &Value, out: &mut Output) {
        let Some(child) = self.children.get_mut(id) else { return };
        if child.verdict.is_none() {
            let was_aborted = error["name"] == "MessageAbortedError";
            child.verdict =
                Some(if was_aborted { Verdict::Stopped } else { Verdict::Failed(error_text(error)) });
        }
        // A briefing that cannot even be stored, as when the child's kind is gone, fails with no sign but this.
        if child.was_resumed_by_abide && child.kind.is_none() {
            self.end_child_run(id, out);
        }
    }

    pub(super) fn handle_child_idle(&mut self, id: &str, out: &mut Output) {
        match self.children.get_mut(id) {
            Some(child) if child.follow_ups > 0 && child.verdict.is_none() => {
                child.follow_ups -= 1;
                child.is_between_tasks = true;
            }
            _ => self.end_child_run(id, out),
        }
    }

    /// The child's parent has its report. If that is of a failure, OpenCode has dropped the tasks that were left.
    fn drop_follow_ups(&mut self, id: &str, out: &mut Output) {
        if self.children.get(id).is_some_and(|child| child.is_between_tasks) {
            self.end_child_run(id, out);
        }
    }

    fn end_child_run(&mut self, id: &str, out: &mut Output) {
        let Some(child) = self.children.get_mut(id) else { return };
        if !child.is_at_work {
            return;
        }
        child.is_at_work = false;
        let last_message = std::mem::take(&mut child.last_message);
        let verdict = child.verdict.take().unwrap_or(Verdict::Completed(last_message));
        let needs_relay = child.was_resumed_by_abide;
        self.forget_open_work(&Author::Subagent(id.into()), out);
        if needs_relay {
            self.relay_report(id, &verdict, out);
        }
        out.observe(Observation::SubagentEnded { id: id.into(), verdict });
    }

    /// Gives the main session a report in the form in which OpenCode itself would.
    fn relay_report(&self, id: &str, verdict: &Verdict, out: &mut Output) {
        let (state, tag, text) = match verdict {
            Verdict::Completed(text) => ("completed", "task_result", text),
            Verdict::Failed(text) => ("error", "task_error", text),
            Verdict::Stopped => return,
        };
        let report = format!("<task id=\"{id}\" state=\"{state}\">\n<{tag}>\n{text}\n</{tag}>\n</task>");
        let body = self.prompt_body(vec![synthetic_part(&report)]);
        post("report", &self.main_path("prompt_async"), body, out);
    }

    /// Takes a synthetic text that the main session has stored, which may be a report.
    pub(super) fn note_stored_report(&mut self, text: &str, out: &mut Output) {
        if let Some((_, after_opening)) = text.split_once("<task id=\"")
            && let Some((id, _)) = after_opening.split_once('"')
        {
            self.drop_follow_ups(id, out);
            self.reports.push(id.into());
        }
    }

    pub(super) fn mark_reports_read(&mut self, out: &mut Output) {
        for id in self.reports.drain(..) {
            out.observe(Observation::ReportRead { id });
        }
    }

    pub(super) fn stop_child(&mut self, id: &str, out: &mut Output) {
        let Some(child) = self.children.get_mut(id) else { return };
        child.verdict = Some(Verdict::Stopped);
        // A child that is still being loaded ends when the reply comes, and so by the keeper's clock.
        if child.briefing.is_none() {
            post("stop", &format!("/session/{id}/abort"), json!({}), out);
        }
    }

    pub(super) fn stop_all_children(&mut self, out: &mut Output) {
        let at_work = self.children.iter().filter(|(_, child)| child.is_at_work);
        let ids: Vec<String> = at_work.map(|(id, _)| id.clone()).collect();
        for id in ids {
            self.stop_child(&id, out);
        }
    }

    pub(super) fn resume_child(&mut self, id: String, briefing: String, out: &mut Output) {
        let run = self.input_prefix.clone();
        let child = Child {
            run: run.clone(),
            is_at_work: true,
            was_resumed_by_abide: true,
            briefing: Some(briefing),
            ..Child::default()
        };
        self.children.insert(id.clone(), child);
        out.observe(Observation::SubagentStarted(SubagentStart {
            id: id.clone(),
            run,
            name: id.clone(),
            parent: None,
            call: None,
            background: true,
            resumer: Resumer::Abide,
        }));
        get(&format!("{LOAD_CHILD}:{id}"), &format!("/session/{id}"), out);
    }

    pub(super) fn handle_child_loaded(&mut self, id: &str, outcome: Outcome, out: &mut Output) {
        let Some(child) = self.children.get_mut(id) else { return };
        let Some(briefing) = child.briefing.take() else { return };
        if child.verdict == Some(Verdict::Stopped) {
            return self.end_child_run(id, out);
        }
        match outcome {
            Ok(session) => {
                // Prompted without its own kind, the child would go on as the main agent, with that one's rights.
                let mut body = json!({"agent": session["agent"], "parts": [synthetic_part(&briefing)]});
                // OpenCode takes the model from the session, but not the effort.
                if let Some(effort) = session["model"]["variant"].as_str().filter(|name| *name != "default") {
                    body["variant"] = json!(effort);
                }
                post("go on", &format!("/session/{id}/prompt_async"), body, out);
            }
            Err(error) => self.handle_child_error(id, &json!({"message": error.text}), out),
        }
    }
}

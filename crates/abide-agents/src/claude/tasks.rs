//! Subagents, background shells and monitors, which Claude Code all calls tasks.

use abide_core::agent::{Observation, SubagentStart, Verdict};
use abide_core::model::{Author, Resumer};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Claude;
use crate::Output;
use crate::json::Lenient;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Task {
    Subagent(SubagentStart),
    /// A slow foreground command is a task too, and may be moved to the background later.
    Command {
        title: String,
        command: String,
        background: bool,
    },
}

/// A subagent's report on its way to the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Report {
    id: String,
    run: String,
    /// How many replies the model has begun since the report joined the conversation.
    replies: Option<u32>,
}

impl Claude {
    pub(super) fn task_started(&mut self, frame: &Value, out: &mut Output) {
        let (id, title) = (frame["task_id"].text().to_owned(), frame["description"].text().to_owned());
        let call = self.calls.get_mut(frame["tool_use_id"].text());
        let task = if frame["task_type"] == "local_agent" {
            let caller = call.as_ref().and_then(|call| call.by.subagent()).map(Into::into);
            call.into_iter().for_each(|call| call.shown = true);
            Task::Subagent(SubagentStart {
                id: id.clone(),
                run: frame["run_id"].as_str().unwrap_or(frame["tool_use_id"].text()).into(),
                name: title,
                parent: frame["parent_task_id"].owned().or(caller),
                call: frame["tool_use_id"].owned(),
                background: frame["is_backgrounded"].is_true(),
                resumer: Resumer::Model,
            })
        } else {
            let command = call.map_or_else(|| title.clone(), |call| call.call.input.clone());
            Task::Command { title, command, background: frame["is_backgrounded"] != false }
        };
        announce(&id, &task, out);
        self.tasks.insert(id, task);
    }

    /// The list of all that runs in the background, which is how a move there shows.
    pub(super) fn tasks_changed(&mut self, listed: &[Value], out: &mut Output) {
        for id in listed.iter().map(|task| task["task_id"].text()) {
            let Some(task) = self.tasks.get_mut(id) else { continue };
            let (Task::Subagent(SubagentStart { background, .. }) | Task::Command { background, .. }) = task;
            if !std::mem::replace(background, true) {
                announce(id, task, out);
            }
        }
    }

    pub(super) fn task_ended(&mut self, frame: &Value, out: &mut Output) {
        let (id, status) = (frame["task_id"].text().to_owned(), frame["status"].text());
        match self.tasks.remove(&id) {
            Some(Task::Subagent(start)) => {
                let verdict = match status {
                    "completed" => Verdict::Completed(frame["summary"].text().into()),
                    "failed" => Verdict::Failed(frame["summary"].text().into()),
                    _ => Verdict::Stopped,
                };
                self.calls.retain(|_, call| call.by != Author::Subagent(id.clone()));
                // A foreground report is the result of a call, and so already in the conversation.
                self.reports.push(Report {
                    id: id.clone(),
                    run: start.run,
                    replies: (!start.background).then_some(0),
                });
                out.see(Observation::SubagentEnded { id, verdict });
            }
            Some(Task::Command { background: true, .. }) => {
                out.see(Observation::BackgroundEnded { id, completed: status == "completed" });
            }
            None if frame["reason"] == "unfinished_at_resume" => {
                out.see(Observation::SubagentUnfinished { id })
            }
            Some(Task::Command { .. }) | None => {}
        }
    }

    pub(super) fn report_joined(&mut self, run: &str) {
        self.reports
            .iter_mut()
            .filter(|report| report.run == run)
            .for_each(|report| report.replies = Some(0));
    }

    /// A turn that it starts by itself opens with every report that was waiting.
    pub(super) fn reports_began_turn(&mut self) {
        self.reports.iter_mut().for_each(|report| report.replies = report.replies.or(Some(0)));
    }

    /// Its transcript lags its output, so a report is only safe there once a whole reply has followed it.
    pub(super) fn age_reports(&mut self, out: &mut Output) {
        self.reports
            .iter_mut()
            .filter_map(|report| report.replies.as_mut())
            .for_each(|replies| *replies += 1);
        self.mark_read(|report| report.replies > Some(1), out);
    }

    /// At the end of a turn those that joined it are read, and once it is idle `all` are.
    pub(super) fn finish_reports(&mut self, all: bool, out: &mut Output) {
        self.mark_read(|report| all || report.replies.is_some(), out);
    }

    fn mark_read(&mut self, which: impl Fn(&Report) -> bool, out: &mut Output) {
        let read = self.reports.extract_if(.., |report| which(report));
        out.observations.extend(read.map(|report| Observation::ReportRead { id: report.id }));
    }
}

fn announce(id: &str, task: &Task, out: &mut Output) {
    match task.clone() {
        Task::Subagent(start) => out.see(Observation::SubagentStarted(start)),
        Task::Command { title, command, background: true } => {
            out.see(Observation::BackgroundStarted { id: id.into(), title, command });
        }
        Task::Command { .. } => {}
    }
}

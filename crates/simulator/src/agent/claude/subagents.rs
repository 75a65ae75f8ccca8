//! The scripted Claude Code's subagents and background commands, both of which it calls tasks.

use fastrand::Rng;
use serde_json::json;

use super::{Claude, Report, Subagent};
use crate::agent::plan::{self, Move};
use crate::agent::{HistoryRow, Session};

impl Claude {
    pub(super) fn start_shell(&mut self, session: &mut Session) {
        let id = session.new_name("shell");
        let task =
            json!({"task_id": id, "task_type": "local_bash", "description": id, "is_backgrounded": true});
        self.print_system("task_started", task);
        self.shells.push(id);
    }

    pub(super) fn start_subagent(
        &mut self,
        id: String,
        background: bool,
        rng: &mut Rng,
        session: &mut Session,
    ) {
        if self.subagents.iter().any(|subagent| subagent.id == id) {
            return;
        }
        let call_id = self.call_tool("Agent", json!({}), &json!({}), session);
        let run_id = session.new_name("run");
        let task = json!({
            "task_id": id,
            "run_id": run_id,
            "tool_use_id": call_id,
            "task_type": "local_agent",
            "description": id,
            "is_backgrounded": background,
        });
        self.print_system("task_started", task);
        *session.subagent_runs.entry(id.clone()).or_default() += 1;
        if background {
            self.print_tool_result(&call_id, false);
            session.unreported_subagents.insert(id.clone());
        }
        let plan = plan::for_subagent(rng, session);
        self.subagents.push(Subagent { id, run_id, call_id, background, command: None, plan });
    }

    pub(super) fn step_subagent(&mut self, index: usize, rng: &mut Rng, session: &mut Session) {
        let subagent = &mut self.subagents[index];
        // Some frames name only the call that first started the subagent.
        let is_named = session.subagent_runs[&subagent.id] > 1 || rng.bool();
        let author = if is_named {
            json!({"agent_id": subagent.id})
        } else {
            json!({"parent_tool_use_id": subagent.call_id})
        };
        if let Some(command) = subagent.command.take() {
            self.print_tool_result(&command.call_id, false);
            return;
        }
        match subagent.plan.pop_front() {
            Some(Move::Run(text)) => {
                let command = self.ask_to_run(text, &author, session);
                self.subagents[index].command = Some(command);
            }
            Some(_) => {
                let block = json!({"type": "text", "text": subagent.id});
                self.print_assistant(&author, block);
            }
            None => self.complete_subagent(index, session),
        }
    }

    fn complete_subagent(&mut self, index: usize, session: &mut Session) {
        let subagent = self.subagents.remove(index);
        let report = format!("report of {}", subagent.id);
        let notice = json!({"task_id": subagent.id, "status": "completed", "summary": report});
        self.print_system("task_notification", notice);
        session.completed_subagents.insert(subagent.id.clone());
        self.report_to_model(subagent, report);
    }

    pub(super) fn stop_task(&mut self, id: &str) {
        let notice = json!({"task_id": id, "status": "stopped"});
        if let Some(index) = self.shells.iter().position(|shell| shell == id) {
            self.shells.remove(index);
            self.print_system("task_notification", notice);
        } else if let Some(index) = self.subagents.iter().position(|subagent| subagent.id == id) {
            let mut subagent = self.subagents.remove(index);
            self.print_system("task_notification", notice);
            if let Some(command) = subagent.command.take() {
                self.abort_command(command);
            }
            self.report_to_model(subagent, format!("{id} was stopped"));
        }
    }

    /// A foreground subagent's end is the result of a call. A background one's waits for the model, and wakes it.
    fn report_to_model(&mut self, subagent: Subagent, text: String) {
        if subagent.background {
            self.reports.push(Report { run_id: subagent.run_id, text });
        } else {
            self.print_tool_result(&subagent.call_id, false);
            self.unsaved.push(HistoryRow::from_agent(text));
        }
    }
}

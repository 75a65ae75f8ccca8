//! Subagents, in both of Codex's protocols for them. A child's state is taken from its own turns, since
//! what the parent's items say of it can be missing or wrong.

use abide_core::agent::{Observation, SubagentStart, Verdict};
use abide_core::model::{Author, Resumer, headline};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Codex, LOAD_CHILD, START_CHILD};
use crate::adapter::Output;
use crate::json::Lenient;
use crate::rpc::Outcome;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Child {
    /// It is `None` until the parent's item has named the child, which may come after its first frames.
    name: Option<String>,
    parent: Option<String>,
    resumer: Resumer,
    /// The turn that it is in.
    turn: Option<String>,
    /// The run that it is in. A child that abide resumes has a run before it has a turn.
    run: Option<String>,
    /// Whether it was stopped while its turn was starting.
    is_stopping: bool,
    /// The last message of this run, which becomes its report.
    #[serde(rename = "last_words")]
    last_message: String,
    /// Whether Codex itself tells the parent of this run's end. The older protocol does so for a first run alone.
    #[serde(rename = "is_reported")]
    codex_reports: bool,
    /// What it is told once abide has loaded it again.
    briefing: Option<String>,
}

/// What a parent's item says about a child.
struct Introduction<'a> {
    name: String,
    parent: &'a Author,
    resumer: Resumer,
    codex_reports: bool,
}

/// In the newer protocol a child has a path, and is named for its last part.
pub(super) fn name_from_path(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).into()
}

/// In the older protocol a child has only its prompt to be named for.
pub(super) fn name_from_prompt(prompt: &str) -> String {
    headline(prompt, 40)
}

impl Codex {
    pub(super) fn is_child_working(&self, id: &str) -> bool {
        self.children.get(id).is_some_and(|child| child.turn.is_some())
    }

    /// Takes an item of the newer protocol, in which only the parent's model can resume a child, by its path.
    pub(super) fn handle_subagent_activity(&mut self, item: &Value, by: &Author, out: &mut Output) {
        let id = item["agentThreadId"].text();
        let path = item["agentPath"].text();
        let is_child = Some(id) != self.main_thread.as_deref();
        if is_child && matches!(item["kind"].text(), "started" | "interacted") {
            let introduction = Introduction {
                name: name_from_path(path),
                parent: by,
                resumer: Resumer::ModelAs(path.into()),
                codex_reports: true,
            };
            self.introduce_child(id, introduction, out);
        }
    }

    /// Takes a call of the older protocol, in which abide can resume a child itself.
    pub(super) fn handle_subagent_call(&mut self, item: &Value, by: &Author, out: &mut Output) {
        let tool = item["tool"].text();
        for id in item["receiverThreadIds"].list() {
            match tool {
                "spawnAgent" | "sendInput" => {
                    let introduction = Introduction {
                        name: name_from_prompt(item["prompt"].text()),
                        parent: by,
                        resumer: if *by == Author::Agent { Resumer::Abide } else { Resumer::Model },
                        codex_reports: tool == "spawnAgent",
                    };
                    self.introduce_child(id.text(), introduction, out);
                }
                "wait" => self.mark_reports_fetched(id.text()),
                _ => {}
            }
        }
        if *by == Author::Agent {
            self.mark_reports_seen();
        }
    }

    /// Only the first introduction of a child counts.
    fn introduce_child(&mut self, id: &str, introduction: Introduction, out: &mut Output) {
        let child = self.children.entry(id.into()).or_default();
        if child.name.is_none() {
            child.name = Some(introduction.name);
            child.parent = introduction.parent.subagent().map(String::from);
            child.resumer = introduction.resumer;
            child.codex_reports = introduction.codex_reports;
            self.announce_child(id, out);
        }
    }

    /// A child is announced once it has both a name and a run, which come in either order.
    fn announce_child(&self, id: &str, out: &mut Output) {
        let Some(child) = self.children.get(id) else { return };
        let Some(name) = child.name.clone() else { return };
        let Some(run) = child.run.clone() else { return };
        out.observe(Observation::SubagentStarted(SubagentStart {
            id: id.into(),
            run,
            name,
            parent: child.parent.clone(),
            call: None,
            background: true,
            resumer: child.resumer.clone(),
        }));
    }

    pub(super) fn handle_child_started(&mut self, id: &str, turn: &str, out: &mut Output) {
        let child = self.children.entry(id.into()).or_default();
        child.turn = Some(turn.into());
        child.last_message.clear();
        if child.run.is_none() {
            child.run = Some(turn.into());
        }
        let was_stopped = std::mem::take(&mut child.is_stopping);
        self.announce_child(id, out);
        if was_stopped {
            self.stop_child(id, out);
        }
    }

    pub(super) fn note_last_message(&mut self, by: &Author, text: &str) {
        if let Some(id) = by.subagent()
            && let Some(child) = self.children.get_mut(id)
        {
            child.last_message = text.into();
        }
    }

    pub(super) fn end_child_run(&mut self, id: &str, turn: &Value, out: &mut Output) {
        // A child that ended before anything named it still gets its entry.
        let nameless = Introduction {
            name: "Subagent".into(),
            parent: &Author::Agent,
            resumer: Resumer::Model,
            codex_reports: true,
        };
        self.introduce_child(id, nameless, out);
        self.close_calls_of_turn(&Author::Subagent(id.into()), turn["status"] == "interrupted", out);

        let Some(child) = self.children.get_mut(id) else { return };
        let last_message = std::mem::take(&mut child.last_message);
        let codex_reports = child.codex_reports;
        let is_child_of_main = child.parent.is_none();
        child.turn = None;
        child.run = None;
        child.is_stopping = false;
        if child.resumer == Resumer::Abide {
            child.codex_reports = false;
        }

        let verdict = match turn["status"].text() {
            "completed" => Verdict::Completed(last_message),
            "failed" => Verdict::Failed(turn["error"]["message"].text().into()),
            _ => Verdict::Stopped,
        };
        if is_child_of_main && let Verdict::Completed(report) | Verdict::Failed(report) = &verdict {
            self.add_report(id, report, codex_reports);
        }
        out.observe(Observation::SubagentEnded { id: id.into(), verdict });
        if self.turn.is_none() && self.is_newest_report_from(id) {
            self.deliver_reports(out);
        }
    }

    /// Ends a run that abide could not start. The parent has been promised a report, and gets the error.
    pub(super) fn fail_child_run(&mut self, id: &str, error: Value, out: &mut Output) {
        self.end_child_run(id, &json!({"status": "failed", "error": error}), out);
    }

    pub(super) fn stop_child(&mut self, id: &str, out: &mut Output) {
        let Some(child) = self.children.get_mut(id) else { return };
        match &child.turn {
            Some(turn) => {
                let params = json!({"turnId": turn});
                self.request_on_thread(
                    "interrupt",
                    "turn/interrupt",
                    &Author::Subagent(id.into()),
                    params,
                    out,
                );
            }
            None => child.is_stopping = child.run.is_some(),
        }
    }

    /// The child's run begins here, so that another death finds it at work, and resumes it again.
    pub(super) fn resume_child(&mut self, id: String, briefing: String, out: &mut Output) {
        let child = Child {
            name: Some(id.clone()),
            resumer: Resumer::Abide,
            run: Some(self.input_prefix.clone()),
            briefing: Some(briefing),
            ..Child::default()
        };
        self.children.insert(id.clone(), child);
        self.announce_child(&id, out);
        let mut params = self.thread_settings();
        params["excludeTurns"] = json!(true);
        let purpose = format!("{LOAD_CHILD}:{id}");
        self.request_on_thread(&purpose, "thread/resume", &Author::Subagent(id), params, out);
    }

    pub(super) fn handle_child_loaded(&mut self, id: &str, outcome: Outcome, out: &mut Output) {
        let Some(child) = self.children.get_mut(id) else { return };
        let Some(briefing) = child.briefing.take() else { return };
        if child.is_stopping {
            return self.end_child_run(id, &json!({"status": "interrupted"}), out);
        }
        if let Err(error) = outcome {
            return self.fail_child_run(id, error, out);
        }
        let author = Author::Subagent(id.into());
        self.inject(&author, &briefing, out);
        self.request_on_thread(
            &format!("{START_CHILD}:{id}"),
            "turn/start",
            &author,
            json!({"input": []}),
            out,
        );
    }
}

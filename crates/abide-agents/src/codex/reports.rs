//! Getting subagents' reports to the main conversation's model.

use abide_core::agent::Observation;
use abide_core::model::Author;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Codex, START_TURN};
use crate::adapter::Output;

/// A report on its way to the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct UnreadReport {
    child: String,
    /// The report, for as long as abide still has to pass it on.
    #[serde(rename = "relay")]
    text_to_relay: Option<String>,
    /// Whether the model is sure to be called again with it in this turn.
    is_seen: bool,
}

impl Codex {
    /// `codex_reports` says whether Codex gives the report to the model by itself.
    pub(super) fn add_report(&mut self, child: &str, report: &str, codex_reports: bool) {
        let text_to_relay = if codex_reports {
            None
        } else {
            Some(format!(
                "The subagent {child} has ended. This is its report, not the user's words:\n{report}"
            ))
        };
        self.reports.push(UnreadReport { child: child.into(), text_to_relay, is_seen: false });
    }

    pub(super) fn is_newest_report_from(&self, child: &str) -> bool {
        self.reports.last().is_some_and(|report| report.child == child)
    }

    /// The model has waited for this child, and got its reports that way.
    pub(super) fn mark_reports_fetched(&mut self, child: &str) {
        for report in &mut self.reports {
            if report.child == child {
                report.text_to_relay = None;
            }
        }
    }

    /// The model is about to be called, as it is at the start of a turn and after a tool's result.
    pub(super) fn mark_reports_seen(&mut self) {
        for report in &mut self.reports {
            if report.text_to_relay.is_none() {
                report.is_seen = true;
            }
        }
    }

    pub(super) fn mark_seen_reports_read(&mut self, out: &mut Output) {
        for report in self.reports.extract_if(.., |report| report.is_seen) {
            out.observe(Observation::ReportRead { id: report.child });
        }
    }

    fn relay_reports(&mut self, out: &mut Output) {
        let mut texts = Vec::new();
        for report in &mut self.reports {
            if let Some(text) = report.text_to_relay.take() {
                texts.push(text);
            }
        }
        for text in texts {
            self.inject(&Author::Agent, &text, out);
        }
    }

    /// A report does not wake an idle parent, so abide does.
    pub(super) fn deliver_reports(&mut self, out: &mut Output) {
        if self.reports.is_empty() {
            return;
        }
        self.relay_reports(out);
        if self.inputs.is_empty() {
            self.start_turn(START_TURN, json!({"input": []}), out);
        }
    }

    /// After a turn that was stopped or failed, reports wait in Codex for the next, and may not be saved yet.
    pub(super) fn park_reports(&mut self, out: &mut Output) {
        self.relay_reports(out);
        for report in &self.reports {
            out.observe(Observation::ReportParked { id: report.child.clone() });
        }
    }
}

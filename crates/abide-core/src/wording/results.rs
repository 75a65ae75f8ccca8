//! The words in which a child's result reaches its parent's model.

use super::quote::quote;
use crate::past::Past;
use crate::stored::{ChildReport, RunResult, SubagentState};

/// The room for all the results that a model is given together. Agents cut a longer tool output short
/// themselves.
pub(super) const RESULT_CHARS: usize = 16_000;
const LEAST_RESULT_CHARS: usize = 1000;
const MARK_PREFIX: &str = "report-";

impl RunResult {
    /// A text that occurs wherever the result does, in a tool's output or an agent's history, and nowhere else.
    pub fn mark(&self) -> String {
        format!("{MARK_PREFIX}{}-of-{}", self.run, self.report.child)
    }
}

/// Whether this is the start of a reply that holds results.
pub(crate) fn holds_results(reply: &str) -> bool {
    reply.strip_prefix('[').is_some_and(|rest| rest.starts_with(MARK_PREFIX))
}

/// Returns a paragraph for each result. They share the room.
pub(crate) fn result_paragraphs(results: &[RunResult], past: &dyn Past) -> Vec<String> {
    let share = RESULT_CHARS / results.len().max(1);
    let max_chars = share.max(LEAST_RESULT_CHARS);
    results.iter().map(|result| result_paragraph(result, past, max_chars)).collect()
}

fn result_paragraph(result: &RunResult, past: &dyn Past, max_chars: usize) -> String {
    let ChildReport { child, name, state, text } = &result.report;
    let mark = result.mark();
    let text = text.load(past);
    let repeat_warning = if result.possibly_seen { " You may have seen this report already." } else { "" };

    let has_completed = *state == SubagentState::Completed;
    if !has_completed && *state != SubagentState::Failed {
        return format!(
            "[{mark}] The subagent {name:?} {text}. Its work is no longer wanted.{repeat_warning}"
        );
    }
    let how = if has_completed { "has finished" } else { "has failed" };
    let what = if has_completed { "its report" } else { "its error" };
    let mut paragraph = format!(
        "[{mark}] The subagent {name:?} {how}.{repeat_warning} This is {what}, not the user's words:\n{}",
        quote(&text, max_chars)
    );
    let is_clipped = text.chars().nth(max_chars).is_some();
    if is_clipped {
        paragraph += &format!(
            "\nThat is only the start. For the rest, call read_subagent with id {child}, run {} and offset {max_chars}.",
            result.run
        );
    }
    paragraph
}

//! The replies of the tools with which a model delegates.

use super::quote::quote;
use super::results::{RESULT_CHARS, result_paragraphs};
use crate::past::Past;
use crate::stored::{RunResult, Subagent, SubagentState};

/// The reply to a spawn or a message. Its first line is the child's id.
pub(crate) fn started_reply(child: &Subagent) -> String {
    let next_step = if child.is_at_work() {
        "Go on with other work, or call wait_subagents. If you end your turn, its report will wake you."
    } else {
        "It was started before, and has ended. wait_subagents or read_subagent gives its report."
    };
    format!("{}\n{} {next_step}", child.id, describe(child))
}

pub(crate) fn list_reply(children: &[Subagent]) -> String {
    if children.is_empty() {
        return "You have spawned no subagent.".into();
    }
    let lines: Vec<String> = children.iter().map(describe).collect();
    lines.join("\n")
}

/// `named` are the children that the call asked for by id, and `at_work` are those that it did not wait out.
pub(crate) fn wait_reply(
    results: &[RunResult],
    named: &[Subagent],
    at_work: &[Subagent],
    is_steered: bool,
    past: &dyn Past,
) -> String {
    let mut paragraphs = result_paragraphs(results, past);
    for child in named {
        let has_result = results.iter().any(|result| result.report.child == child.id);
        if !child.is_at_work() && !has_result {
            let description = describe(child);
            paragraphs.push(format!(
                "{description} Its report was sent to you before; read_subagent gives it again."
            ));
        }
    }
    paragraphs.extend(at_work.iter().map(describe));
    if is_steered {
        paragraphs.push("The wait has ended for a message from the user.".into());
    }
    if paragraphs.is_empty() {
        return "No subagent is at work, and every report has been sent to you.".into();
    }
    paragraphs.join("\n\n")
}

/// Gives as much of a child's `report` as fits, from the character at `offset`.
pub(crate) fn read_reply(child: &Subagent, report: &str, offset: usize) -> String {
    let length = report.chars().count();
    let end = offset.saturating_add(RESULT_CHARS).min(length);
    let start = offset.min(end);
    let part: String = report.chars().skip(offset).take(RESULT_CHARS).collect();
    let next_step =
        if end < length { format!(" Call again with offset {end} for more.") } else { String::new() };
    format!(
        "Characters {start} to {end} of the {length} in the report of {:?}, which are not the user's words.{next_step}\n{}",
        child.name,
        quote(&part, usize::MAX)
    )
}

fn describe(entry: &Subagent) -> String {
    let agent = entry.child.as_ref().map_or("", |child| &child.agent);
    let state = match entry.state {
        SubagentState::Waiting => "waiting for the user's answer",
        SubagentState::Stopped if entry.is_stopped_by_user() => "stopped by the user",
        _ => entry.state_label(),
    };
    let run = entry.runs.len();
    let mut description = format!("{:?} (id {}, on {agent}, run {run}): {state}.", entry.name, entry.id);
    if let Some(child) = &entry.child
        && let Some((dir, branch)) = &child.apart
    {
        description += &format!(" Its work is in {dir}, on the branch {branch}.");
    }
    description
}

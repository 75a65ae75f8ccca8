//! Tool calls and subagents.

use abide_core::model::{Action, SubagentState, ToolState, duration_label};
use abide_core::view::{RosterView, SubagentView, ToolView};

use super::{OUTPUT_LINES, Renderer};
use crate::terminal::format::{count, local_time, short_id};
use crate::terminal::style::{CYAN, DIM, GREEN, Mark, RED, YELLOW, diff_style, paint};
use crate::terminal::text::{columns, fit};

/// An abridged diff keeps this many lines.
const DIFF_LINES: usize = 16;
/// The abridged output of a call that failed keeps this many of its last lines.
const FAILURE_LINES: usize = 8;

impl Renderer {
    pub fn tool_title(&self, margin: &str, tool: &ToolView) -> String {
        let mark = tool_mark(tool.state).painted();
        let note = tool_note(tool);
        let title = fit(&tool.title, self.width.saturating_sub(columns(margin) + columns(&note) + 2));
        format!("{}{mark} {title}{}", paint(DIM, margin), paint(DIM, &note))
    }

    pub(super) fn tool(&self, margin: &str, tool: &ToolView) -> Vec<String> {
        let mut lines = vec![self.tool_title(margin, tool)];
        let is_command = tool.action == Action::Run;
        if self.shows_all && is_command && !tool.input.is_empty() {
            lines.extend(self.paragraph(margin, Mark::new(DIM, "  $ "), DIM, &tool.input));
        }
        // Only a subagent's work has a margin.
        let is_by_subagent = !margin.is_empty();
        if (self.shows_all || output_matters(tool, is_by_subagent)) && tool.state != ToolState::Denied {
            lines.extend(self.tool_output(margin, tool));
        }
        lines
    }

    fn tool_output(&self, margin: &str, tool: &ToolView) -> Vec<String> {
        let is_diff = tool.diff.is_some();
        let width = if self.shows_all { usize::MAX } else { self.width.saturating_sub(columns(margin) + 2) };
        let mut lines = Vec::new();
        for line in tool.output.trim_end().lines() {
            let style = if is_diff { diff_style(line) } else { DIM };
            let text = fit(&line.replace('\t', "    "), width);
            lines.push(format!("{}  {}", paint(DIM, margin), paint(style, &text)));
        }

        if self.shows_all {
            return lines;
        }

        let cut_line = |text: &str| self.dim_line(&format!("{margin}  …{text}{}", self.cut_output_hint));
        // The host sent only the start of a clipped output, so its end is unknown, and its lines cannot be counted.
        if tool.clipped && !is_diff && lines.len() > OUTPUT_LINES {
            lines.truncate(OUTPUT_LINES);
            lines.push(cut_line(""));
            return lines;
        }
        let (first_kept, last_kept) = match tool.state {
            _ if is_diff => (DIFF_LINES, 0),
            // An agent puts the exit status first, and a command prints its error last.
            ToolState::Failed => (1, FAILURE_LINES),
            _ => (OUTPUT_LINES, 0),
        };
        let left_out = lines.len().saturating_sub(first_kept + last_kept);
        if left_out > 1 {
            lines.splice(first_kept..first_kept + left_out, [cut_line(&format!(" {left_out} more lines"))]);
        }
        lines
    }

    pub fn roster(&self, roster: &RosterView) -> Vec<String> {
        let subagents = count(roster.subagents.len() as u64, "subagent");
        let time = match roster.clock_ms {
            Some(ms) => format!(" · {}", duration_label(ms)),
            None => String::new(),
        };
        let mut lines = vec![format!("{subagents}{}", paint(DIM, &time))];
        for subagent in &roster.subagents {
            lines.push(self.subagent(subagent));
            if self.shows_all && subagent.runs > 1 {
                lines.extend(self.subagent_runs(subagent));
            }
        }
        lines
    }

    pub fn subagent(&self, subagent: &SubagentView) -> String {
        let indent = if subagent.parent.is_some() { "    " } else { "  " };
        let mark = subagent_mark(subagent.state).painted();
        let name = fit(&subagent.name, self.width / 3);

        let mut facts = subagent.label.clone();
        if subagent.runs > 1 {
            facts += &format!(" · run {}", subagent.runs);
        }
        match &subagent.agent {
            Some(agent) => facts += &format!(" · {agent} {}", short_id(&subagent.id)),
            None => facts += &format!(" · {}", subagent.id),
        }
        let facts = fit(&facts, self.width.saturating_sub(columns(&name) + 8));
        format!("{indent}{mark} {name}  {}", paint(DIM, &facts))
    }

    fn subagent_runs(&self, subagent: &SubagentView) -> Vec<String> {
        let mut lines = Vec::new();
        for (index, run) in subagent.history.iter().enumerate() {
            let start = local_time(run.started_at);
            let length = match run.worked_ms {
                Some(ms) => duration_label(ms),
                None => "no stop time".into(),
            };
            lines.push(self.dim_line(&format!("      run {}: {start}, {length}", index + 1)));
        }
        lines
    }
}

/// Whether an abridged transcript shows any of the call's output.
pub fn output_matters(tool: &ToolView, is_by_subagent: bool) -> bool {
    let is_agents_own_command = tool.action == Action::Run && !is_by_subagent;
    is_agents_own_command || tool.diff.is_some() || tool.state == ToolState::Failed
}

fn tool_mark(state: ToolState) -> Mark<'static> {
    match state {
        ToolState::Completed => Mark::new(GREEN, "✓"),
        ToolState::Running => Mark::new(CYAN, "●"),
        ToolState::Waiting => Mark::new(YELLOW, "○"),
        ToolState::Failed => Mark::new(RED, "✗"),
        ToolState::Denied => Mark::new(DIM, "⊘"),
        ToolState::Interrupted => Mark::new(YELLOW, "⊘"),
    }
}

/// What follows a tool call's title.
fn tool_note(tool: &ToolView) -> String {
    match (tool.state, tool.diff) {
        (ToolState::Completed, Some(diff)) => format!("  +{} −{}", diff.added, diff.removed),
        (ToolState::Completed | ToolState::Running, _) => String::new(),
        (ToolState::Waiting, _) => "  awaiting approval".into(),
        (ToolState::Failed, _) => "  failed".into(),
        (ToolState::Denied, _) => "  denied".into(),
        (ToolState::Interrupted, _) => "  interrupted".into(),
    }
}

fn subagent_mark(state: SubagentState) -> Mark<'static> {
    match state {
        SubagentState::Working => Mark::new(CYAN, "●"),
        SubagentState::Waiting => Mark::new(YELLOW, "○"),
        SubagentState::Paused => Mark::new(YELLOW, "‖"),
        SubagentState::Completed => Mark::new(GREEN, "✓"),
        SubagentState::Failed => Mark::new(RED, "✗"),
        SubagentState::Stopped => Mark::new(DIM, "⊘"),
        SubagentState::Unverifiable => Mark::new(DIM, "?"),
    }
}

//! Tool calls and subagents.

use abide_core::model::{SubagentState, ToolState, duration_label};
use abide_core::view::{RosterView, SubagentView, ToolView};

use super::{OUTPUT_LINES, Rows, diff_style};
use crate::terminal::style::{CYAN, DIM, GREEN, RED, YELLOW, paint};
use crate::terminal::text::{clock, columns, count, fit, short_id};

const DIFF_LINES: usize = 16;

impl Rows {
    pub fn tool_title(&self, margin: &str, tool: &ToolView) -> String {
        let (style, mark, note) = match (tool.state, tool.diff) {
            (ToolState::Completed, Some(stat)) => {
                (GREEN, "✓", format!("  +{} −{}", stat.added, stat.removed))
            }
            (ToolState::Completed, None) => (GREEN, "✓", String::new()),
            (ToolState::Running, _) => (CYAN, "●", String::new()),
            (ToolState::Waiting, _) => (YELLOW, "○", "  awaiting approval".into()),
            (ToolState::Failed, _) => (RED, "✗", "  failed".into()),
            (ToolState::Denied, _) => (DIM, "⊘", "  denied".into()),
            (ToolState::Interrupted, _) => (YELLOW, "⊘", "  interrupted".into()),
        };
        let title = fit(&tool.title, self.width.saturating_sub(columns(margin) + columns(&note) + 2));
        format!("{}{} {title}{}", paint(DIM, margin), paint(style, mark), paint(DIM, &note))
    }

    pub(super) fn tool(&self, margin: &str, tool: &ToolView) -> Vec<String> {
        let mut lines = vec![self.tool_title(margin, tool)];
        let is_command = tool.action == abide_core::model::Action::Run;
        if self.whole && is_command && !tool.input.is_empty() {
            lines.extend(self.block(margin, (DIM, "  $ "), DIM, &tool.input));
        }
        let is_telling =
            is_command && margin.is_empty() || tool.diff.is_some() || tool.state == ToolState::Failed;
        if (self.whole || is_telling) && tool.state != ToolState::Denied {
            let room = if self.whole { usize::MAX } else { self.width.saturating_sub(columns(margin) + 2) };
            let style = |line: &str| if tool.diff.is_some() { diff_style(line) } else { DIM };
            let row = |line: &str| {
                format!(
                    "{}  {}",
                    paint(DIM, margin),
                    paint(style(line), &fit(&line.replace('\t', "    "), room))
                )
            };
            let mut output: Vec<_> = tool.output.trim_end().lines().map(row).collect();
            let limit = if tool.diff.is_some() { DIFF_LINES } else { OUTPUT_LINES };
            if tool.clipped && tool.diff.is_none() && output.len() > limit {
                output.truncate(limit);
                output.push(paint(DIM, &format!("{margin}  …")));
            } else {
                self.abridge(&mut output, limit, margin);
            }
            lines.extend(output);
        }
        lines
    }

    pub fn roster(&self, roster: &RosterView) -> Vec<String> {
        let time = roster.clock_ms.map(|ms| format!(" · {}", duration_label(ms))).unwrap_or_default();
        let mut lines =
            vec![format!("{}{}", count(roster.subagents.len() as u64, "subagent"), paint(DIM, &time))];
        for subagent in &roster.subagents {
            lines.push(self.subagent(subagent));
            for (run, number) in subagent.history.iter().zip(1..).filter(|_| self.whole && subagent.runs > 1)
            {
                let length = run.worked_ms.map_or("no stop time".into(), duration_label);
                lines.push(self.aside(&format!("      run {number}: {}, {length}", clock(run.started_at))));
            }
        }
        lines
    }

    pub fn subagent(&self, subagent: &SubagentView) -> String {
        let (style, mark) = match subagent.state {
            SubagentState::Working => (CYAN, "●"),
            SubagentState::Waiting => (YELLOW, "○"),
            SubagentState::Paused => (YELLOW, "‖"),
            SubagentState::Completed => (GREEN, "✓"),
            SubagentState::Failed => (RED, "✗"),
            SubagentState::Stopped => (DIM, "⊘"),
            SubagentState::Unverifiable => (DIM, "?"),
        };
        let runs = if subagent.runs > 1 { format!(" · run {}", subagent.runs) } else { String::new() };
        let (indent, name) =
            (if subagent.parent.is_some() { "    " } else { "  " }, fit(&subagent.name, self.width / 3));
        let id = subagent
            .agent
            .as_ref()
            .map_or(subagent.id.clone(), |agent| format!("{agent} {}", short_id(&subagent.id)));
        let facts =
            fit(&format!("{}{runs} · {id}", subagent.label), self.width.saturating_sub(columns(&name) + 8));
        format!("{indent}{} {name}  {}", paint(style, mark), paint(DIM, &facts))
    }
}

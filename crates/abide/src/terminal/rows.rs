//! A thread's parts as lines of text.

use std::collections::BTreeMap;

use abide_core::model::{
    Level, RequestKind, ResponseState, SubagentState, TextState, TodoState, ToolState, duration_label,
};
use abide_core::view::{
    Content, ItemView, MessageView, Page, PauseView, RequestView, ResponseView, RosterView, SubagentView,
    ThreadView, ToolView,
};
use anstyle::Style;

use super::style::{self, BOLD, CYAN, DIM, GREEN, PLAIN, RED, YELLOW, paint};
use super::text::{clean, clock, columns, count, fit, home_relative, now, reveal, short_id, width, wrap};
use crate::commands::answer;

const OUTPUT_LINES: usize = 3;
const DIFF_LINES: usize = 16;

pub struct Rows {
    pub width: usize,
    /// Whether to show every line of outputs, diffs and notes.
    whole: bool,
    /// Subagents' names, by id.
    names: BTreeMap<String, String>,
}

impl Rows {
    pub fn new(whole: bool) -> Self {
        Self { width: width(), whole, names: BTreeMap::new() }
    }

    pub fn learn_names(&mut self, page: &Page) {
        let items = page.responses.iter().flat_map(|response| &response.items);
        let rosters = items
            .filter_map(|item| if let Content::Roster(roster) = &item.content { Some(roster) } else { None });
        rosters.chain(&page.thread.roster).for_each(|roster| self.learn(roster));
    }

    pub fn learn(&mut self, roster: &RosterView) {
        self.names
            .extend(roster.subagents.iter().map(|subagent| (subagent.id.clone(), subagent.name.clone())));
    }

    /// What goes before each line of a subagent's work.
    pub fn margin(&self, subagent: Option<&str>) -> String {
        subagent
            .map(|id| format!("  {} │ ", fit(self.names.get(id).map_or(id, String::as_str), 20)))
            .unwrap_or_default()
    }

    /// `text` wrapped, with `mark` before its first line and the rest indented to match.
    fn block(
        &self,
        margin: &str,
        (mark_style, mark): (Style, &str),
        style: Style,
        text: &str,
    ) -> Vec<String> {
        let (text, indent) = (clean(text), " ".repeat(columns(mark)));
        let lines = wrap(text.trim_end(), self.width.saturating_sub(columns(margin) + indent.len()));
        let line = |(index, line)| {
            let mark = if index == 0 { paint(mark_style, mark) } else { indent.clone() };
            format!("{}{mark}{}", paint(DIM, margin), paint(style, line))
        };
        lines.into_iter().enumerate().map(line).collect()
    }

    pub fn aside(&self, text: &str) -> String {
        paint(DIM, &fit(text, self.width))
    }

    pub fn warning(&self, text: &str) -> Vec<String> {
        self.block("", (YELLOW, "! "), YELLOW, text)
    }

    pub fn header(&self, thread: &ThreadView) -> Vec<String> {
        let (style, state) = style::state(thread.state);
        let mut facts = vec![short_id(&thread.id).into(), thread.agent.clone()];
        facts
            .extend(thread.model.iter().chain(&thread.mode).cloned().chain([home_relative(&thread.project)]));
        facts.extend(thread.branch.clone());
        facts.extend((thread.usage.cost_usd > 0.0).then(|| dollars(thread.usage.cost_usd)));
        facts.extend(thread.context.map(|c| {
            format!("context {}% full", c.used_tokens.saturating_mul(100) / c.window_tokens.max(1))
        }));
        let facts = fit(&format!(" · {}", facts.join(" · ")), self.width.saturating_sub(state.len()));
        vec![
            paint(BOLD, &fit(&thread.title, self.width)),
            format!("{}{}", paint(style, state), paint(DIM, &facts)),
        ]
    }

    pub fn prompt(&self, response: &ResponseView) -> Vec<String> {
        let mut lines = vec![String::new()];
        if let Some(prompt) = &response.prompt {
            let mut text = self.block("", (CYAN, "› "), BOLD, prompt);
            self.abridge(&mut text, 12, "");
            lines.extend(text);
            lines.extend(
                response.attachments.iter().map(|file| self.aside(&format!("  attached: {}", file.name))),
            );
            lines.push(String::new());
        }
        lines
    }

    /// How an ended response is summed up.
    pub fn label(&self, response: &ResponseView) -> Option<String> {
        let cost =
            (response.usage.cost_usd > 0.0).then(|| format!(" · {}", dollars(response.usage.cost_usd)));
        let style = if response.state == ResponseState::Failed { RED } else { DIM };
        Some(paint(style, &format!("{}{}", response.label.as_ref()?, cost.unwrap_or_default())))
    }

    pub fn response(&self, response: &ResponseView, thread: &ThreadView) -> Vec<String> {
        let mut lines = self.prompt(response);
        let is_folded = !self.whole && response.label.is_some();
        lines.extend(
            self.label(response).filter(|_| is_folded).map(|label| format!("{} {label}", paint(DIM, "▸"))),
        );
        let mut was_prose = None;
        for item in &response.items {
            let rows = self.item(item);
            if !rows.is_empty() {
                let is_prose = is_prose(item);
                lines.extend(
                    was_prose.replace(is_prose).filter(|was| *was || is_prose).map(|_| String::new()),
                );
                lines.extend(rows);
            }
        }
        match (&response.error, response.ticking_from) {
            (Some(error), _) if is_folded => lines.extend(self.block("", (RED, "✗ "), RED, error)),
            (_, Some(_)) => {
                let doing = thread.activity.as_deref().unwrap_or(if thread.requests.is_empty() {
                    "Working"
                } else {
                    "Waiting"
                });
                lines.push(paint(
                    CYAN,
                    &fit(&format!("… {doing} · {}", duration_label(response.worked_ms)), self.width),
                ));
            }
            _ => lines.extend(self.label(response).filter(|_| !is_folded)),
        }
        lines
    }

    pub fn item(&self, item: &ItemView) -> Vec<String> {
        let margin = &self.margin(item.subagent.as_deref());
        let block = |mark, style, text: &str| self.block(margin, mark, style, text);
        match &item.content {
            Content::Message { text, state } | Content::Reasoning { text, state } => {
                let cut = if *state == TextState::Interrupted { " […]" } else { "" };
                let mut lines = block((PLAIN, ""), text_style(item), &format!("{}{cut}", text.trim_end()));
                if item.subagent.is_some() {
                    self.abridge(&mut lines, OUTPUT_LINES, margin);
                }
                lines
            }
            Content::Steer { message } => block((CYAN, "› "), BOLD, &message.text),
            Content::Tool(tool) => self.tool(margin, tool),
            Content::Request { request } => match &request.settled {
                Some(how) if self.whole && request.kind != RequestKind::Approval => {
                    [self.card(request, None), block((DIM, "  "), DIM, how)].concat()
                }
                Some(how) => block((DIM, "? "), DIM, &format!("{} — {how}", request.title)),
                None => Vec::new(),
            },
            Content::Todos { todos } => {
                let row = |todo: &abide_core::model::Todo| match todo.state {
                    TodoState::Completed => block((GREEN, "☑ "), DIM, &todo.title),
                    TodoState::InProgress => block((CYAN, "◐ "), PLAIN, &todo.title),
                    TodoState::Pending => block((DIM, "☐ "), PLAIN, &todo.title),
                };
                todos.iter().flat_map(row).collect()
            }
            Content::Roster(roster) => self.roster(roster),
            Content::Restart { text, detail, .. } => {
                let detail =
                    detail.iter().filter(|_| self.whole).flat_map(|detail| block((DIM, "  "), DIM, detail));
                block((YELLOW, "↻ "), YELLOW, text).into_iter().chain(detail).collect()
            }
            Content::Report { name, state, text, .. } => {
                let mut lines = block(
                    (CYAN, "↩ "),
                    PLAIN,
                    &format!("{name} {}", if *state == SubagentState::Stopped { text } else { "reported" }),
                );
                if *state != SubagentState::Stopped {
                    let mut report =
                        block((DIM, "  "), if *state == SubagentState::Failed { RED } else { DIM }, text);
                    self.abridge(&mut report, OUTPUT_LINES, margin);
                    lines.extend(report);
                }
                lines
            }
            Content::Compaction { text } => vec![self.aside(&format!("──── {text} ────"))],
            Content::Notice { level: Level::Info, text } => block((DIM, "· "), DIM, text),
            Content::Notice { level: Level::Warning, text } => self.warning(text),
            Content::Notice { level: Level::Error, text } => block((RED, "✗ "), RED, text),
        }
    }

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

    fn tool(&self, margin: &str, tool: &ToolView) -> Vec<String> {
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

    fn abridge(&self, lines: &mut Vec<String>, limit: usize, margin: &str) {
        if !self.whole && lines.len() > limit + 1 {
            let more = lines.split_off(limit).len();
            lines.push(paint(DIM, &format!("{margin}  … {more} more lines")));
        }
    }

    pub fn roster(&self, roster: &RosterView) -> Vec<String> {
        let clock = roster.clock_ms.map(|ms| format!(" · {}", duration_label(ms))).unwrap_or_default();
        let mut lines =
            vec![format!("{}{}", count(roster.subagents.len() as u64, "subagent"), paint(DIM, &clock))];
        for subagent in &roster.subagents {
            lines.push(self.subagent(subagent));
            for (run, number) in subagent.history.iter().zip(1..).filter(|_| self.whole && subagent.runs > 1)
            {
                let length = run.worked_ms.map_or("no stop time".into(), duration_label);
                lines.push(
                    self.aside(&format!(
                        "      run {number}: {}, {length}",
                        super::text::clock(run.started_at)
                    )),
                );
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

    /// An open request, with all that would run or change, and the command that answers it on `thread`.
    pub fn card(&self, request: &RequestView, thread: Option<&str>) -> Vec<String> {
        let by = request.asker.as_ref().map(|name| format!(" (asked by {name})"));
        let mut lines = vec![String::new()];
        let is_told_by_title = request.title.strip_prefix("Run ") == Some(&request.detail);
        if request.kind != RequestKind::Question {
            lines.extend(self.block(
                "",
                (YELLOW, "? "),
                BOLD,
                &format!("{}{}", reveal(&request.title), by.unwrap_or_default()),
            ));
        }
        let is_diff = request.detail.starts_with("@@");
        for line in reveal(&request.detail).lines().filter(|_| !is_told_by_title) {
            lines.extend(self.block("", (PLAIN, "  "), if is_diff { diff_style(line) } else { PLAIN }, line));
        }
        for question in &request.questions {
            lines.extend(self.block("", (YELLOW, "? "), BOLD, &question.text));
            for (choice, number) in question.choices.iter().zip(1..) {
                let about = if choice.description.is_empty() {
                    String::new()
                } else {
                    format!(" — {}", choice.description)
                };
                lines.extend(self.block(
                    "",
                    (CYAN, &format!("  {number}. ")),
                    PLAIN,
                    &format!("{}{about}", choice.label),
                ));
            }
        }
        if request.may_have_run {
            lines.extend(self.warning("You approved this before a restart, and it may already have run."));
        }
        lines.extend(
            thread
                .map(|thread| paint(DIM, &format!("  {}", answer::hint(thread, request).trim_matches('`')))),
        );
        lines
    }

    pub fn queue(&self, thread: &ThreadView) -> Vec<String> {
        let row = |message: &MessageView| {
            let steer = if message.steer { "(steer) " } else { "" };
            format!(
                "{}  {}",
                paint(DIM, &format!("{:>4}", message.id)),
                fit(&format!("{steer}{}", message.text), self.width.saturating_sub(8))
            )
        };
        let held = thread.queue_held.then(|| {
            self.aside(&format!(
                "Held until you send a message or run `abide continue {}`.",
                short_id(&thread.id)
            ))
        });
        thread.queue.iter().map(row).chain(held).collect()
    }

    /// All that is not in a response: what runs, what waits, and why.
    pub fn outstanding(&self, thread: &ThreadView) -> Vec<String> {
        let mut lines = Vec::new();
        let mut section = |heading: &str, rows: Vec<String>| {
            if !rows.is_empty() {
                lines.extend([String::new(), paint(BOLD, heading)].into_iter().chain(rows));
            }
        };
        section(
            "Started outside any turn",
            thread.roster.iter().flat_map(|roster| self.roster(roster)).collect(),
        );
        let background = thread.background.iter().map(|command| {
            let facts = format!("  {} · {}", duration_label(now().since(command.started_at)), command.id);
            format!(
                "  {} {}{}",
                paint(CYAN, "●"),
                fit(&command.command, self.width.saturating_sub(columns(&facts) + 4)),
                paint(DIM, &facts)
            )
        });
        section("In the background", background.collect());
        section("Queued", self.queue(thread));
        let next = self.aside(&format!("  abide continue {}", short_id(&thread.id)));
        let paused = |pause: &PauseView| {
            [self.block("", (PLAIN, "  "), YELLOW, &pause_text(pause)), vec![next.clone()]].concat()
        };
        section("Paused", thread.pause.iter().flat_map(paused).collect());
        lines.extend((thread.state == abide_core::view::ThreadState::Failed).then_some(next));
        lines.extend(thread.requests.iter().flat_map(|request| self.card(request, Some(&thread.id))));
        lines
    }
}

pub fn pause_text(pause: &PauseView) -> String {
    match (pause.continues_at, pause.resets_at) {
        (Some(at), _) => format!("Continues in {}. {}", duration_label(at.since(now())), pause.text),
        (None, Some(at)) => format!("The limit resets {}. {}", clock(at), pause.text),
        (None, None) => pause.text.clone(),
    }
}

/// Prose is set off by blank lines, and rows of work stand together.
pub fn is_prose(item: &ItemView) -> bool {
    item.subagent.is_none()
        && matches!(item.content, Content::Message { .. } | Content::Reasoning { .. } | Content::Steer { .. })
}

pub fn text_style(item: &ItemView) -> Style {
    match item.content {
        Content::Reasoning { .. } => DIM.italic(),
        _ if item.subagent.is_some() => DIM,
        _ => PLAIN,
    }
}

pub fn diff_style(line: &str) -> Style {
    match line.chars().next() {
        Some('+') => GREEN,
        Some('-') => RED,
        _ => DIM,
    }
}

fn dollars(amount: f64) -> String {
    if amount < 0.01 { "<$0.01".into() } else { format!("${amount:.2}") }
}

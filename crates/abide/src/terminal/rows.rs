//! A thread's parts as lines of text.

mod outstanding;
mod work;

use std::collections::BTreeMap;

use abide_core::model::{
    Level, RequestKind, ResponseState, SubagentState, TextState, TodoState, duration_label,
};
use abide_core::view::{Content, ItemView, Page, PauseView, ResponseView, RosterView, ThreadView};
use anstyle::Style;

use super::style::{self, BOLD, CYAN, DIM, GREEN, PLAIN, RED, YELLOW, paint};
use super::text::{clean, clock, columns, fit, home_relative, now, short_id, width, wrap};

const OUTPUT_LINES: usize = 3;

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
        facts.extend(
            thread
                .model
                .iter()
                .cloned()
                .chain(thread.mode.clone().map(String::from))
                .chain([home_relative(&thread.project)]),
        );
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

    fn abridge(&self, lines: &mut Vec<String>, limit: usize, margin: &str) {
        if !self.whole && lines.len() > limit + 1 {
            let more = lines.split_off(limit).len();
            lines.push(paint(DIM, &format!("{margin}  … {more} more lines")));
        }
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

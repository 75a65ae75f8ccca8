//! Works out which parts of a thread have become final since the last draw, so that each is printed once.

use std::collections::{BTreeMap, BTreeSet};

use abide_core::model::{Id, Level, ResponseState, TextState, ToolState, duration_label};
use abide_core::view::{
    Change, Content, ItemView, Page, RequestView, ResponseView, RosterView, SubagentView, ThreadState,
    ToolView,
};

use super::format::{count, name_or_id, now};
use super::render::{LineKind, Renderer, Spacing, is_diff};
use super::streamed::StreamedText;
use super::style::{DIM, paint};

pub struct Transcript {
    /// The responses before this one are not shown.
    pub first_response: Id,
    renderer: Renderer,
    spacing: Spacing,
    /// The lines that are about to be printed for good.
    lines: Vec<String>,
    /// The lines of what is not final yet, which [`Self::advance`] collects anew each time.
    in_progress: Vec<String>,
    /// It is set for the last draw, after which nothing will become final any more.
    is_finishing: bool,
    /// The items that have changed or are still in progress, by their response.
    pending_items: BTreeMap<Id, BTreeSet<Id>>,
    streaming: BTreeMap<Id, StreamedText>,
    printed: Printed,
}

/// What has been printed already.
#[derive(Default)]
struct Printed {
    /// The responses whose prompts are printed, and the items that are printed whole.
    ids: BTreeSet<Id>,
    /// The requests that were put to the user.
    requests: BTreeSet<String>,
    /// The changed lines of the diffs in this response's requests, until each edit is made.
    requested_changes: BTreeSet<Vec<String>>,
    /// The state that each response had when its summary was last printed.
    summaries: BTreeMap<Id, ResponseState>,
    /// How far each subagent had come when its line was last printed.
    subagent_stages: BTreeMap<String, String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// The item has to be looked at again in the next draw.
    Pending,
    Done,
}

impl Transcript {
    pub fn new() -> Self {
        Self {
            first_response: Id::default(),
            renderer: Renderer::abridged(),
            spacing: Spacing::default(),
            lines: Vec::new(),
            in_progress: Vec::new(),
            is_finishing: false,
            pending_items: BTreeMap::new(),
            streaming: BTreeMap::new(),
            printed: Printed::default(),
        }
    }

    pub fn forget_thread(&mut self) {
        let hint = self.renderer.cut_output_hint;
        *self = Self { lines: self.take_lines(), ..Self::new() };
        self.set_cut_output_hint(hint);
    }

    pub fn set_cut_output_hint(&mut self, hint: &'static str) {
        self.renderer.cut_output_hint = hint;
    }

    pub fn set_width(&mut self, width: usize) {
        self.renderer.width = width;
    }

    pub fn note_page(&mut self, page: &Page) {
        self.renderer.learn_subagent_names(page);
        for response in &page.responses {
            if response.id >= self.first_response {
                let pending = self.pending_items.entry(response.id).or_default();
                pending.extend(response.items.iter().map(|item| item.id));
            }
        }
    }

    pub fn note_changes(&mut self, changes: &[Change]) {
        for change in changes {
            if let Change::Item { response, item, .. } = change {
                self.pending_items.entry(*response).or_default().insert(item.id);
            }
        }
    }

    /// Of the responses that have ended, this prints the last `shown` in their folded form, and passes over the others.
    pub fn add_earlier_responses(&mut self, page: &Page, shown: usize) {
        self.renderer.learn_subagent_names(page);
        let ended = page.responses.iter().take_while(|response| response.label.is_some()).count();
        let first_shown = ended.saturating_sub(shown);
        if first_shown > 0 || page.older.is_some() {
            let hint = format!(
                "Earlier work is left out; `abide show {} --all` shows it.",
                name_or_id(&page.thread)
            );
            self.lines.push(self.renderer.dim_line(&hint));
        }
        for (index, response) in page.responses[..ended].iter().enumerate() {
            if index >= first_shown {
                self.lines.extend(self.renderer.numbered_response(response, &page.thread));
            }
            self.printed.ids.insert(response.id);
            self.printed.summaries.insert(response.id, response.state);
            for item in &response.items {
                self.printed.ids.insert(item.id);
                if let Content::Roster(roster) = &item.content {
                    let stages =
                        roster.subagents.iter().map(|subagent| (subagent.id.clone(), stage_of(subagent)));
                    self.printed.subagent_stages.extend(stages);
                }
            }
        }
    }

    /// Adds lines that are not the thread's own.
    pub fn add_lines(&mut self, lines: Vec<String>) {
        self.lines.push(String::new());
        self.lines.extend(lines);
        self.spacing = Spacing::after(LineKind::Prose);
    }

    pub fn add_note(&mut self, text: &str) {
        self.lines.extend(self.renderer.note(text));
    }

    pub fn add_warning(&mut self, text: &str) {
        self.lines.extend(self.renderer.warning(text));
    }

    pub fn has_request(&self, request: &RequestView) -> bool {
        self.printed.requests.contains(&request.id)
    }

    pub fn add_request(&mut self, request: &RequestView) {
        self.printed.requests.insert(request.id.clone());
        if is_diff(request) {
            self.printed.requested_changes.insert(changed_lines(&request.detail));
        }
        self.lines.extend(self.renderer.request(request));
        self.spacing = Spacing::after(LineKind::Work);
    }

    pub fn forget_requests(&mut self) {
        self.printed.requests.clear();
    }

    pub fn has_lines(&self) -> bool {
        !self.lines.is_empty()
    }

    /// Takes the lines that are to be printed for good.
    pub fn take_lines(&mut self) -> Vec<String> {
        std::mem::take(&mut self.lines)
    }

    /// Adds what has become final, and returns the lines of what has not.
    pub fn advance(&mut self, page: &Page) -> Vec<String> {
        for response in &page.responses {
            let is_shown = response.id >= self.first_response && !response.rewound;
            if is_shown {
                self.add_prompt(response);
            }
            self.add_pending_items(response);
            if is_shown && !self.has_more_to_come(response, page) {
                self.add_summary(response, name_or_id(&page.thread));
            }
        }
        if let Some(roster) = &page.thread.roster {
            self.add_roster(roster);
        }
        std::mem::take(&mut self.in_progress)
    }

    /// Adds all that is left, finished or not.
    pub fn finish(&mut self, page: &Page) {
        self.is_finishing = true;
        let unfinished = self.advance(page);
        self.lines.extend(unfinished);
        for request in &page.thread.requests {
            if !self.has_request(request) {
                self.add_request(request);
            }
        }
    }

    fn add_prompt(&mut self, response: &ResponseView) {
        let is_new = self.printed.ids.insert(response.id);
        if is_new {
            self.printed.requested_changes.clear();
            self.lines.extend(self.renderer.prompt(response));
            self.spacing = Spacing::default();
        }
    }

    fn add_pending_items(&mut self, response: &ResponseView) {
        let Some(mut pending) = self.pending_items.remove(&response.id) else { return };
        let mut items = Vec::new();
        for id in &pending {
            if let Ok(index) = response.items.binary_search_by_key(id, |item| item.id) {
                items.push(&response.items[index]);
            }
        }
        // The work of a subagent that is already listed comes first. What is new in its roster is mostly a
        // verdict, which reads best after the work that it sums up.
        items.sort_by_key(|item| (!self.is_by_listed_subagent(item), item.id));
        for item in items {
            if self.add_item(item, response) == Progress::Done {
                pending.remove(&item.id);
            }
        }
        self.pending_items.insert(response.id, pending);
    }

    fn is_by_listed_subagent(&self, item: &ItemView) -> bool {
        item.subagent.as_ref().is_some_and(|id| self.printed.subagent_stages.contains_key(id))
    }

    fn has_more_to_come(&self, response: &ResponseView, page: &Page) -> bool {
        // A stop is stored at once, and the agent's last items follow it.
        let is_winding_down = response.state == ResponseState::Stopped
            && page.thread.state == ThreadState::Working
            && page.responses.last().is_some_and(|last| last.id == response.id);
        let is_streaming =
            self.streaming.keys().any(|id| response.items.iter().rev().any(|item| item.id == *id));
        (is_winding_down && !self.is_finishing) || is_streaming
    }

    fn add_summary(&mut self, response: &ResponseView, thread: &str) {
        let Some(summary) = self.renderer.summary(response) else { return };
        let printed_state = self.printed.summaries.insert(response.id, response.state);
        if printed_state == Some(response.state) {
            return;
        }
        let place = paint(DIM, &format!(" · #{} of {thread}", response.number));
        self.lines.push(String::new());
        self.lines.push(format!("{summary}{place}"));
        self.spacing = Spacing::after(LineKind::Prose);
    }

    fn add_item(&mut self, item: &ItemView, response: &ResponseView) -> Progress {
        match &item.content {
            Content::Roster(roster) => self.add_roster(roster),
            // A to-do list can change until its response has ended.
            Content::Todos { .. } if response.label.is_none() && !self.is_finishing => {
                self.in_progress.extend(self.renderer.item(item));
                Progress::Pending
            }
            _ if self.printed.ids.contains(&item.id) => Progress::Done,
            Content::Tool(tool) if matches!(tool.state, ToolState::Running | ToolState::Waiting) => {
                let margin = self.renderer.margin(item);
                self.in_progress.push(self.renderer.tool_title(&margin, tool));
                Progress::Pending
            }
            Content::Tool(tool) if tool.diff.is_some() => self.add_edit(item, tool),
            Content::Request { request } if request.settled.is_none() => Progress::Pending,
            // The request itself is on the screen already, so only its outcome is added.
            Content::Request { request } if self.has_request(request) => {
                let outcome = request.settled.as_deref().unwrap_or_default();
                self.lines.push(self.renderer.dim_line(&format!("  {outcome}")));
                self.mark_printed(item)
            }
            // The command reports this error itself as it exits, with the next step.
            Content::Notice { level: Level::Error, text }
                if self.is_finishing && response.error.as_ref() == Some(text) =>
            {
                Progress::Done
            }
            Content::Message { text, state } | Content::Reasoning { text, state }
                if item.subagent.is_none() =>
            {
                self.add_streamed_text(item, text, *state)
            }
            // A subagent's text is printed only once it is whole.
            Content::Message { state: TextState::Streaming, .. }
            | Content::Reasoning { state: TextState::Streaming, .. } => Progress::Pending,
            _ => {
                self.spacing.separate(LineKind::of(item), &mut self.lines);
                self.lines.extend(self.renderer.item(item));
                self.mark_printed(item)
            }
        }
    }

    /// An edit that changes just what its request showed gets only its title.
    fn add_edit(&mut self, item: &ItemView, tool: &ToolView) -> Progress {
        self.spacing.separate(LineKind::Work, &mut self.lines);
        let was_shown = self.printed.requested_changes.remove(&changed_lines(&tool.output));
        if was_shown {
            self.lines.push(self.renderer.tool_title(&self.renderer.margin(item), tool));
        } else {
            self.lines.extend(self.renderer.item(item));
        }
        self.mark_printed(item)
    }

    fn mark_printed(&mut self, item: &ItemView) -> Progress {
        self.printed.ids.insert(item.id);
        Progress::Done
    }

    /// Adds the rows of `text` that more text cannot change.
    fn add_streamed_text(&mut self, item: &ItemView, text: &str, state: TextState) -> Progress {
        if !self.streaming.contains_key(&item.id) {
            self.spacing.separate(LineKind::Prose, &mut self.lines);
        }
        let markdown = self.renderer.markdown(item);
        let streamed = self.streaming.entry(item.id).or_insert(StreamedText::new(markdown));
        let rows = streamed.advance(text, state, self.renderer.width);
        self.lines.extend(rows.finished);
        self.in_progress.extend(rows.unfinished);
        if state == TextState::Streaming {
            return Progress::Pending;
        }
        self.streaming.remove(&item.id);
        self.mark_printed(item)
    }

    /// Adds a line for each subagent that has started or ended a run.
    fn add_roster(&mut self, roster: &RosterView) -> Progress {
        self.renderer.learn_roster(roster);
        for subagent in &roster.subagents {
            let stage = stage_of(subagent);
            if self.printed.subagent_stages.get(&subagent.id) != Some(&stage) {
                self.printed.subagent_stages.insert(subagent.id.clone(), stage);
                self.spacing.separate(LineKind::Work, &mut self.lines);
                self.lines.push(self.renderer.subagent(subagent));
            }
        }

        let at_work = roster.subagents.iter().filter(|subagent| subagent.state.is_at_work()).count();
        if let Some(ticking_from) = roster.ticking_from {
            let mut line = format!("  {} at work", count(at_work as u64, "subagent"));
            if let Some(clock_ms) = roster.clock_ms {
                line += &format!(" · {}", duration_label(clock_ms + now().since(ticking_from)));
            }
            self.in_progress.push(self.renderer.dim_line(&line));
        }
        if at_work == 0 { Progress::Done } else { Progress::Pending }
    }
}

/// The added and the removed lines of a diff. They lose their indents, since Claude Code reports tabs there as spaces.
fn changed_lines(diff: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for line in diff.lines() {
        if let Some((sign @ ("+" | "-"), text)) = line.split_at_checked(1) {
            lines.push(format!("{sign}{}", text.trim_start()));
        }
    }
    lines
}

/// A text that changes when a subagent starts or ends a run.
fn stage_of(subagent: &SubagentView) -> String {
    let outcome = if subagent.state.is_at_work() { "" } else { &subagent.label };
    format!("{} {outcome}", subagent.runs)
}

//! A thread as it happens. What is final is printed once, and what is in progress stands at the foot.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::Instant;

use abide_core::model::{Id, Level, ResponseState, TextState, ToolState, duration_label};
use abide_core::view::{Change, Content, ItemView, Page, ResponseView, RosterView, ThreadState};
use crossterm::event::{KeyCode, KeyModifiers};

use super::dialog::{Dialog, Intent};
use super::rows::{Rows, is_prose, pause_text, text_style};
use super::screen::Screen;
use super::streamed::Streamed;
use super::style::{CYAN, DIM, paint};
use super::text::{count, fit, now, short_id, width};
use crate::follow::responses_to;

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];

pub struct Live {
    screen: Screen,
    rows: Rows,
    dialog: Dialog,
    may_ask: bool,
    is_host_away: bool,
    /// What is about to be printed for good.
    lines: Vec<String>,
    was_prose: Option<bool>,

    /// The first response to show.
    from: Id,
    /// Items that have changed or are still in progress, each after its response.
    active: BTreeSet<(Id, Id)>,
    /// Prompts, items and requests that are printed.
    printed: BTreeSet<Id>,
    carded: BTreeSet<String>,
    /// What was last printed of responses' labels, and of subagents.
    labels: BTreeMap<String, String>,
    streamed: BTreeMap<Id, Streamed>,
}

impl Live {
    pub fn open(may_ask: bool) -> io::Result<Self> {
        let (lines, active, printed, carded, labels, streamed) = Default::default();
        Ok(Self {
            screen: Screen::open()?,
            rows: Rows::new(false),
            dialog: Dialog::default(),
            may_ask,
            is_host_away: false,
            was_prose: None,
            from: Id::default(),
            lines,
            active,
            printed,
            carded,
            labels,
            streamed,
        })
    }

    /// Whether requests are asked here, in place.
    pub fn asks(&self) -> bool {
        self.may_ask && self.screen.keys.is_some()
    }

    pub fn is_animated(&self) -> bool {
        self.screen.is_terminal && self.dialog.request().is_none()
    }

    pub fn load(&mut self, page: &Page, message: Option<Id>, is_first: bool) {
        if is_first {
            let first = responses_to(page, message).first().or(page.responses.last());
            self.from = first.map(|response| response.id).unwrap_or_default();
        }
        self.rows.learn_names(page);
        for response in page.responses.iter().filter(|response| response.id >= self.from) {
            self.active.extend(response.items.iter().map(|item| (response.id, item.id)));
        }
        self.is_host_away = false;
    }

    pub fn note(&mut self, changes: &[Change]) {
        self.is_host_away = false;
        for change in changes {
            if let Change::Item { response, item } = change {
                self.active.insert((*response, item.id));
            }
        }
    }

    pub fn host_away(&mut self) {
        self.is_host_away = true;
    }

    pub fn warn(&mut self, text: &str) {
        self.lines.extend(self.rows.warning(text));
        // The request may still be open, and is then asked again.
        self.carded.clear();
    }

    /// What the user next asks for. `None` after a key that only changes what is shown.
    pub async fn intent(live: &mut Option<Self>) -> Option<Option<Intent>> {
        let live = live.as_mut()?;
        let key = live.screen.keys.as_mut()?.recv().await?;
        if (key.code, key.modifiers) == (KeyCode::Char('z'), KeyModifiers::CONTROL) {
            let _ = live.screen.suspend();
            return Some(None);
        }
        Some(live.dialog.press(key, Instant::now()))
    }

    pub fn draw(&mut self, page: &Page) -> io::Result<()> {
        self.rows.width = width();
        let mut foot = self.advance(page, false);
        self.ask(page);
        match self.dialog.lines(self.rows.width, self.screen.foot_room()) {
            choices if choices.is_empty() => foot.extend([String::new(), self.status(page)]),
            // The choices stand right under what they are about.
            choices => foot = choices,
        }
        self.screen.draw(&std::mem::take(&mut self.lines), foot)
    }

    pub fn close(mut self, page: &Page) -> io::Result<()> {
        let unfinished = self.advance(page, true);
        self.lines.extend(unfinished);
        let requests = page.thread.requests.iter().filter(|request| !self.carded.contains(&request.id));
        self.lines.extend(requests.flat_map(|request| self.rows.card(request, None)));
        self.screen.draw(&std::mem::take(&mut self.lines), Vec::new())
    }

    fn ask(&mut self, page: &Page) {
        let open = &page.thread.requests;
        if self.dialog.request().is_some_and(|asked| open.iter().all(|request| request.id != asked.id)) {
            self.dialog.ask(None, Instant::now());
        }
        if self.asks()
            && self.dialog.request().is_none()
            && let Some(request) = open.first().filter(|r| !self.carded.contains(&r.id))
        {
            self.carded.insert(request.id.clone());
            self.lines.extend(self.rows.card(request, None));
            self.dialog.ask(Some(request.clone()), Instant::now());
            self.was_prose = Some(false);
        }
    }

    /// Prints what has become final, and returns the lines of what has not. While the user is being
    /// asked, nothing is printed between the request and its choices.
    fn advance(&mut self, page: &Page, is_last: bool) -> Vec<String> {
        let mut foot = Vec::new();
        let is_asking =
            self.dialog.request().is_some_and(|asked| page.thread.requests.iter().any(|r| r.id == asked.id));
        if is_asking && !is_last {
            return foot;
        }
        for response in &page.responses {
            if response.id >= self.from && self.printed.insert(response.id) {
                self.lines.extend(self.rows.prompt(response));
                self.was_prose = None;
            }
            let active: Vec<_> =
                self.active.range((response.id, Id(0))..=(response.id, Id(u64::MAX))).copied().collect();
            let find = |(_, id): &(Id, Id)| response.items.binary_search_by_key(id, |item| item.id).ok();
            let mut items: Vec<_> =
                active.iter().filter_map(find).map(|index| &response.items[index]).collect();
            // A roster's news is mostly a verdict, which reads best after the work that it sums up.
            items.sort_by_key(|item| (!self.printed_roster_of(item), item.id));
            for item in items {
                if self.show(item, response, is_last, &mut foot) {
                    self.active.remove(&(response.id, item.id));
                }
            }
            // A stop is stored at once, and the agent's last rows follow it.
            let is_winding_down = response.state == ResponseState::Stopped
                && page.thread.state == ThreadState::Working
                && page.responses.last().is_some_and(|last| last.id == response.id);
            let has_more = is_winding_down && !is_last
                || self.streamed.keys().any(|id| response.items.iter().rev().any(|item| item.id == *id));
            if let Some(label) = self.rows.label(response).filter(|_| response.id >= self.from && !has_more)
                && self.labels.insert(response.id.to_string(), format!("{:?}", response.state))
                    != Some(format!("{:?}", response.state))
            {
                self.lines.extend([
                    String::new(),
                    format!("{label}{}", paint(DIM, &format!(" · {}", short_id(&page.thread.id)))),
                ]);
                self.was_prose = Some(true);
            }
        }
        if let Some(roster) = &page.thread.roster {
            self.show_roster(roster, &mut foot);
        }
        foot
    }

    /// Returns whether the item is done with.
    fn show(
        &mut self,
        item: &ItemView,
        response: &ResponseView,
        is_last: bool,
        foot: &mut Vec<String>,
    ) -> bool {
        match &item.content {
            Content::Roster(roster) => return self.show_roster(roster, foot),
            Content::Todos { .. } if response.label.is_none() && !is_last => {
                foot.extend(self.rows.item(item))
            }
            _ if self.printed.contains(&item.id) => return true,
            Content::Tool(tool) if matches!(tool.state, ToolState::Running | ToolState::Waiting) => {
                foot.push(self.rows.tool_title(&self.rows.margin(item.subagent.as_deref()), tool));
            }
            Content::Request { request } if request.settled.is_none() => {}
            Content::Request { request } if self.carded.contains(&request.id) => {
                self.lines
                    .push(self.rows.aside(&format!("  {}", request.settled.as_deref().unwrap_or_default())));
                return self.printed.insert(item.id);
            }
            // The command's own last words say it, with the next step.
            Content::Notice { level: Level::Error, text }
                if is_last && response.error.as_ref() == Some(text) =>
            {
                return true;
            }
            Content::Message { text, state } | Content::Reasoning { text, state }
                if item.subagent.is_none() =>
            {
                return self.stream(item, text, *state, foot) && self.printed.insert(item.id);
            }
            Content::Message { state: TextState::Streaming, .. }
            | Content::Reasoning { state: TextState::Streaming, .. } => {}
            _ => {
                self.set_off(is_prose(item));
                self.lines.extend(self.rows.item(item));
                return self.printed.insert(item.id);
            }
        }
        false
    }

    fn printed_roster_of(&self, item: &ItemView) -> bool {
        item.subagent.as_ref().is_some_and(|id| self.labels.contains_key(id))
    }

    fn set_off(&mut self, is_prose: bool) {
        if self.was_prose.replace(is_prose).is_some_and(|was_prose| was_prose || is_prose) {
            self.lines.push(String::new());
        }
    }

    /// Prints the rows of `text` that more text cannot change. Returns whether that is all of it.
    fn stream(&mut self, item: &ItemView, text: &str, state: TextState, foot: &mut Vec<String>) -> bool {
        if !self.streamed.contains_key(&item.id) {
            self.set_off(true);
        }
        let mut streamed = self.streamed.remove(&item.id).unwrap_or_default();
        let (settled, last) = streamed.advance(text, state, self.rows.width);
        self.lines.extend(settled.iter().map(|row| paint(text_style(item), row)));
        foot.extend(last.map(|row| paint(text_style(item), &row)));
        if state == TextState::Streaming {
            self.streamed.insert(item.id, streamed);
        }
        state != TextState::Streaming
    }

    /// Returns whether all its subagents have settled.
    fn show_roster(&mut self, roster: &RosterView, foot: &mut Vec<String>) -> bool {
        self.rows.learn(roster);
        for subagent in &roster.subagents {
            let is_at_work = subagent.state.is_at_work();
            let stage = format!("{} {}", subagent.runs, if is_at_work { "" } else { &subagent.label });
            if self.labels.insert(subagent.id.clone(), stage.clone()) != Some(stage) {
                self.set_off(false);
                self.lines.push(self.rows.subagent(subagent));
            }
        }
        let at_work = roster.subagents.iter().filter(|subagent| subagent.state.is_at_work()).count();
        if let Some(from) = roster.ticking_from {
            let clock = roster.clock_ms.map(|ms| format!(" · {}", duration_label(ms + now().since(from))));
            foot.push(self.rows.aside(&format!(
                "  {} at work{}",
                count(at_work as u64, "subagent"),
                clock.unwrap_or_default()
            )));
        }
        at_work == 0
    }

    fn status(&self, page: &Page) -> String {
        let thread = &page.thread;
        let mut parts = vec![match (&thread.pause, &thread.activity) {
            _ if self.is_host_away => "Reconnecting to the host".into(),
            (Some(pause), _) => pause_text(pause),
            (None, activity) => activity.clone().unwrap_or("Working".into()),
        }];
        let ticking = page
            .responses
            .last()
            .and_then(|response| Some(response.worked_ms + now().since(response.ticking_from?)));
        parts.extend(ticking.map(duration_label));
        parts.extend((!thread.queue.is_empty()).then(|| format!("{} queued", thread.queue.len())));
        parts.push(short_id(&thread.id).into());
        parts.extend(self.screen.keys.is_some().then(|| "Ctrl-C to stop or detach".into()));
        let spinner = SPINNER[(now().0 / 120).rem_euclid(10) as usize];
        format!(
            "{} {}",
            paint(CYAN, spinner),
            paint(DIM, &fit(&parts.join(" · "), self.rows.width.saturating_sub(2)))
        )
    }
}

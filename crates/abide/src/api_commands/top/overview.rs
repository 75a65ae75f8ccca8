//! The threads that `top` lists, their order, and what each key does to them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Instant;

use abide_api::client::{ApiCall, Method, thread_path};
use abide_api::{Accepted, CallerEnv, Configure, Continue, Stop};
use abide_core::view::{RequestView, Settlement, ThreadView};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::api_commands::answer::answer_call;
use crate::client::list_subscription::ListEvent;
use crate::failure::Result;
use crate::terminal::dialog::{Dialog, Intent};
use crate::terminal::editor::Editor;
use crate::terminal::render::Renderer;
use crate::terminal::text::fit;
use crate::terminal::thread_table::{NestedThread, nest};
use crate::terminal::window::WindowSize;

/// Under a request, its choices need about this many rows.
const ROWS_FOR_CHOICES: usize = 7;

#[derive(Default)]
pub struct Overview {
    /// It is `None` until the first page has come.
    pub threads: Option<BTreeMap<String, ThreadView>>,
    /// The selection is an id, so that it stays on its thread when the order changes.
    pub selected: Option<String>,
    /// The row at the top of the window.
    pub first_row: usize,
    pub filter: Editor,
    pub focus: Focus,
    /// It is shown until the next key.
    pub notice: Option<String>,
    /// It is set while there is no host.
    pub host_notice: Option<&'static str>,
}

/// What the next key is meant for.
#[derive(Default)]
pub enum Focus {
    #[default]
    List,
    Filter,
    Question {
        text: String,
        call: ApiCall,
    },
    Request {
        thread: Box<ThreadView>,
        dialog: Box<Dialog>,
    },
    /// A request went away while the user was answering it. The rest of their typing must not be taken for commands.
    Interrupted(&'static str),
}

pub enum Wish {
    Call(ApiCall),
    /// With no thread, the chat begins a new one.
    Chat(Option<String>),
    Quit,
}

/// The groups of the list, from the top.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    NeedsUser,
    Working,
    Rest,
}

impl Group {
    pub fn of(thread: &ThreadView) -> Self {
        match thread.settled {
            Some(Settlement::NeedsUser) => Group::NeedsUser,
            None => Group::Working,
            Some(_) => Group::Rest,
        }
    }
}

impl Overview {
    pub fn take_event(&mut self, event: ListEvent) {
        match event {
            ListEvent::Loaded(threads) => {
                self.host_notice = None;
                self.threads = Some(BTreeMap::new());
                self.put(threads);
            }
            ListEvent::Changed(threads) => self.put(threads),
            ListEvent::HostAway => self.host_notice = Some("reconnecting to the host"),
            ListEvent::HostStopped => self.host_notice = Some("the host is stopped; `abide host start`"),
        }
    }

    pub fn take_outcome(&mut self, outcome: Result<Accepted>) {
        match outcome {
            Ok(accepted) if accepted.notes.is_empty() => {}
            Ok(accepted) => self.notice = Some(accepted.notes.join(" ")),
            Err(failure) => self.notice = Some(failure.with_hint()),
        }
    }

    pub fn thread(&self, id: &str) -> Option<&ThreadView> {
        self.threads.as_ref()?.get(id)
    }

    /// The threads that pass the filter, in their order.
    pub fn rows(&self) -> Vec<NestedThread<'_>> {
        let filter = self.filter.text().to_lowercase();
        let all = self.threads.iter().flat_map(BTreeMap::values);
        let mut threads: Vec<&ThreadView> = all.filter(|thread| matches(thread, &filter)).collect();
        threads.sort_by_key(|thread| {
            let group = Group::of(thread);
            // Threads at work change all the time, and would keep changing places.
            let time = if group == Group::Rest { thread.updated_at } else { thread.created_at };
            (group, Reverse(time))
        });
        nest(threads.iter().copied())
    }

    pub fn paste(&mut self, text: &str) {
        match &mut self.focus {
            Focus::Filter => self.filter.insert(&text.replace('\n', " ")),
            Focus::Request { dialog, .. } => dialog.paste(text),
            Focus::Question { .. } => self.focus = Focus::List,
            Focus::List | Focus::Interrupted(_) => {}
        }
    }

    pub fn press(&mut self, key: KeyEvent, window: &WindowSize) -> Option<Wish> {
        self.notice = None;
        match std::mem::take(&mut self.focus) {
            Focus::List => self.press_in_list(key, window),
            Focus::Filter => {
                self.press_in_filter(key);
                None
            }
            Focus::Question { call, .. } if key.code == KeyCode::Char('y') => Some(Wish::Call(call)),
            Focus::Question { .. } => None,
            Focus::Interrupted(_) if matches!(key.code, KeyCode::Enter | KeyCode::Esc) => None,
            Focus::Interrupted(why) => {
                self.focus = Focus::Interrupted(why);
                None
            }
            Focus::Request { dialog, .. } if key.code == KeyCode::Esc && !dialog.is_taking_text() => None,
            Focus::Request { thread, mut dialog } => {
                if let Some(Intent::Answer { request, answer }) = dialog.press(key, Instant::now()) {
                    return Some(Wish::Call(answer_call(&thread.id, &request, answer)));
                }
                self.focus = Focus::Request { thread, dialog };
                None
            }
        }
    }

    fn put(&mut self, changed: Vec<ThreadView>) {
        for thread in changed {
            self.drop_closed_request(&thread);
            if thread.archived {
                self.remove(&thread.id);
            } else {
                self.threads.get_or_insert_default().insert(thread.id.clone(), thread);
            }
        }
    }

    /// The selection goes to a neighbour, so that the user can work their way down the list.
    fn remove(&mut self, id: &str) {
        for step in [1, -1] {
            if self.selected.as_deref() == Some(id) {
                self.move_selection(step);
            }
        }
        self.threads.get_or_insert_default().remove(id);
    }

    /// A thread that is only missing from the pages loaded so far has not closed its request.
    fn drop_closed_request(&mut self, changed: &ThreadView) {
        if let Focus::Request { thread, dialog } = &self.focus
            && thread.id == changed.id
            && !changed.requests.iter().any(|open| dialog.request().is_some_and(|asked| asked.id == open.id))
        {
            self.focus = Focus::Interrupted("That request is no longer open.");
        }
    }

    fn press_in_filter(&mut self, key: KeyEvent) {
        match key.code {
            KeyCode::Esc => drop(self.filter.replace("")),
            KeyCode::Enter | KeyCode::Down | KeyCode::Up => {}
            _ => {
                self.filter.press(key);
                self.focus = Focus::Filter;
            }
        }
        self.move_selection(0);
    }

    fn press_in_list(&mut self, key: KeyEvent, window: &WindowSize) -> Option<Wish> {
        if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) {
            return None;
        }
        let page_rows = window.rows as isize / 2;
        match key.code {
            KeyCode::Down | KeyCode::Char('j') => self.move_selection(1),
            KeyCode::Up | KeyCode::Char('k') => self.move_selection(-1),
            KeyCode::PageDown => self.move_selection(page_rows),
            KeyCode::PageUp => self.move_selection(-page_rows),
            KeyCode::End | KeyCode::Char('G') => self.move_selection(isize::MAX),
            KeyCode::Home | KeyCode::Char('g') => self.move_selection(isize::MIN),
            KeyCode::Char('/') => self.focus = Focus::Filter,
            KeyCode::Esc => drop(self.filter.replace("")),
            KeyCode::Char('n') => return Some(Wish::Chat(None)),
            KeyCode::Char('q') => return Some(Wish::Quit),
            _ => return self.press_on_thread(key.code, window),
        }
        None
    }

    fn press_on_thread(&mut self, key: KeyCode, window: &WindowSize) -> Option<Wish> {
        let thread = self.thread(self.selected.as_ref()?)?;
        let title = fit(&thread.title, 40);
        match key {
            KeyCode::Enter => return Some(Wish::Chat(Some(thread.id.clone()))),
            KeyCode::Char('a') => return self.begin_answer(window),
            KeyCode::Char('c') => {
                let body = Continue { env: Some(CallerEnv::of_this_process()), ..Continue::default() };
                return Some(Wish::Call(ApiCall::post(thread_path(&thread.id, "/continue"), &body)));
            }
            KeyCode::Char('s') => {
                let call = ApiCall::post(thread_path(&thread.id, "/stop"), &Stop::default());
                self.focus = Focus::Question { text: format!("Press y to stop “{title}”"), call };
            }
            KeyCode::Char('x') => {
                let change = Configure { archived: Some(true), ..Configure::default() };
                let call = ApiCall::new(Method::PATCH, thread_path(&thread.id, ""), &change);
                let verb = if Group::of(thread) == Group::Rest { "archive" } else { "stop and archive" };
                self.focus = Focus::Question { text: format!("Press y to {verb} “{title}”"), call };
            }
            _ => {}
        }
        None
    }

    fn begin_answer(&mut self, window: &WindowSize) -> Option<Wish> {
        let thread = self.thread(self.selected.as_ref()?)?;
        let Some(request) = thread.requests.first() else {
            self.notice = Some("That thread asks nothing.".into());
            return None;
        };
        // Nobody should approve what they cannot see, and a chat has the terminal's scrollback.
        if !fits_in_window(request, window) {
            return Some(Wish::Chat(Some(thread.id.clone())));
        }
        let mut dialog = Box::new(Dialog::default());
        dialog.ask(request.clone(), Instant::now());
        self.focus = Focus::Request { thread: thread.clone().into(), dialog };
        None
    }

    /// If the selected thread is not listed, the selection starts from the first row.
    pub fn move_selection(&mut self, by_rows: isize) {
        let rows = self.rows();
        let current = rows.iter().position(|row| Some(&row.thread.id) == self.selected.as_ref()).unwrap_or(0);
        let target = current.saturating_add_signed(by_rows).min(rows.len().saturating_sub(1));
        self.selected = rows.get(target).map(|row| row.thread.id.clone());
    }
}

pub fn fits_in_window(request: &RequestView, window: &WindowSize) -> bool {
    Renderer::unabridged().request(request).len() + ROWS_FOR_CHOICES <= window.rows
}

/// Each word of `filter` has to be in one of the things that the thread's row shows.
fn matches(thread: &ThreadView, filter: &str) -> bool {
    filter.split_whitespace().all(|word| {
        let shown = [&thread.title, &thread.project, &thread.agent, &thread.machine];
        let mut shown = shown.into_iter().chain(&thread.name);
        thread.id.starts_with(word) || shown.any(|text| text.to_lowercase().contains(word))
    })
}

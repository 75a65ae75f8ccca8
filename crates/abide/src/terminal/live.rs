//! What `run`, `send` and `wait` show while they follow a thread.

use std::io;
use std::time::Instant;

use abide_core::model::Id;
use abide_core::view::{Change, Page};

use super::dialog::Intent;
use super::format::short_id;
use super::input::{Input, is_control};
use super::pane::ThreadPane;
use super::screen::{Footer, Screen};
use super::window::line_width;
use crate::responses::responses_to;

pub struct LiveView {
    screen: Screen,
    pane: ThreadPane,
    /// Whether the command lets its user answer requests.
    may_ask: bool,
}

impl LiveView {
    pub fn open(may_ask: bool) -> io::Result<Self> {
        Ok(Self { screen: Screen::open()?, pane: ThreadPane::new(), may_ask })
    }

    /// Whether requests are put to the user here, and not left to `abide answer`.
    pub fn asks_in_place(&self) -> bool {
        self.may_ask && self.screen.reads_keys()
    }

    /// Whether the view has to be drawn again for the spinner's next frame, even if nothing happens.
    pub fn is_animated(&self) -> bool {
        self.screen.is_terminal && self.pane.dialog.request().is_none()
    }

    /// Leaves out all that came before the response to `message`.
    pub fn start_at(&mut self, page: &Page, message: Option<Id>) {
        if let Some(first) = responses_to(page, message).first().or(page.responses.last()) {
            self.pane.transcript.first_response = first.id;
        }
    }

    pub fn note_page(&mut self, page: &Page) {
        self.pane.note_page(page);
    }

    pub fn note_changes(&mut self, changes: &[Change]) {
        self.pane.note_changes(changes);
    }

    pub fn note_host_away(&mut self) {
        self.pane.is_host_away = true;
    }

    pub fn warn(&mut self, text: &str) {
        self.pane.warn(text);
    }

    /// Returns `None` at once if no keys are read.
    pub async fn next_input(&mut self) -> Option<Input> {
        self.screen.next_input().await
    }

    /// Returns `None` after an input that only changes what is shown.
    pub fn take(&mut self, input: Input) -> Option<Intent> {
        match input {
            Input::Key(key) if is_control(key, 'z') => {
                // If the terminal is gone, the next draw reports it.
                let _ = self.screen.suspend();
            }
            Input::Key(key) => return self.pane.dialog.press(key, Instant::now()),
            Input::Paste(text) => self.pane.dialog.paste(&text),
            Input::Resized | Input::Focus { .. } => {}
        }
        None
    }

    pub fn draw(&mut self, page: &Page) -> io::Result<()> {
        let width = line_width();
        let in_progress = self.pane.advance(page, width, self.asks_in_place());
        // The choices stand right under what they are about.
        let mut footer = self.pane.dialog.lines(width, self.screen.footer_height(), "↓");
        if footer.is_empty() {
            footer = in_progress;
            footer.push(String::new());
            footer.push(self.status_line(page, width));
        }
        self.screen.draw(&self.pane.transcript.take_lines(), footer.into())
    }

    /// Prints all that is left, finished or not.
    pub fn close(mut self, page: &Page) -> io::Result<()> {
        self.pane.transcript.finish(page);
        self.screen.draw(&self.pane.transcript.take_lines(), Footer::default())
    }

    fn status_line(&self, page: &Page, width: usize) -> String {
        let mut more = Vec::new();
        if page.thread.queue_length > 0 {
            more.push(format!("{} queued", page.thread.queue_length));
        }
        more.push(short_id(&page.thread.id).into());
        if self.screen.reads_keys() {
            more.push("Ctrl-C to stop or detach".into());
        }
        self.pane.activity_line(page, &more, width)
    }
}

//! A thread as it happens. What is final is printed once, and what is in progress stands in the footer.

mod transcript;

use std::io;
use std::time::{Duration, Instant};

use abide_core::model::{Id, duration_label};
use abide_core::view::{Change, Page};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use self::transcript::Transcript;
use super::dialog::{Dialog, Intent};
use super::format::{now, short_id};
use super::render::pause_text;
use super::screen::Screen;
use super::style::{CYAN, DIM, paint};
use super::text::fit;
use super::window::line_width;
use crate::responses::responses_to;

/// How long the spinner shows each of its frames.
pub const FRAME_TIME: Duration = Duration::from_millis(120);
const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];

pub struct LiveView {
    screen: Screen,
    transcript: Transcript,
    dialog: Dialog,
    /// Whether the command lets its user answer requests.
    may_ask: bool,
    is_host_away: bool,
}

impl LiveView {
    pub fn open(may_ask: bool) -> io::Result<Self> {
        Ok(Self {
            screen: Screen::open()?,
            transcript: Transcript::new(),
            dialog: Dialog::default(),
            may_ask,
            is_host_away: false,
        })
    }

    /// Whether requests are put to the user here, and not left to `abide answer`.
    pub fn asks_in_place(&self) -> bool {
        self.may_ask && self.screen.reads_keys()
    }

    /// Whether the view has to be drawn again after [`FRAME_TIME`], even if nothing happens.
    pub fn is_animated(&self) -> bool {
        self.screen.is_terminal && self.dialog.request().is_none()
    }

    /// Leaves out all that came before the response to `message`.
    pub fn start_at(&mut self, page: &Page, message: Option<Id>) {
        if let Some(first) = responses_to(page, message).first().or(page.responses.last()) {
            self.transcript.first_response = first.id;
        }
    }

    pub fn note_page(&mut self, page: &Page) {
        self.is_host_away = false;
        self.transcript.note_page(page);
    }

    pub fn note_changes(&mut self, changes: &[Change]) {
        self.is_host_away = false;
        self.transcript.note_changes(changes);
    }

    pub fn note_host_away(&mut self) {
        self.is_host_away = true;
    }

    /// Says that the host refused what the user chose.
    pub fn warn(&mut self, text: &str) {
        self.transcript.add_warning(text);
        // The request may still be open, and is then asked again.
        self.transcript.forget_requests();
    }

    /// Returns `None` at once if no keys are read.
    pub async fn next_key(&mut self) -> Option<KeyEvent> {
        self.screen.next_key().await
    }

    /// Returns `None` after a key that only changes what is shown.
    pub fn press(&mut self, key: KeyEvent) -> Option<Intent> {
        if key.code == KeyCode::Char('z') && key.modifiers == KeyModifiers::CONTROL {
            // If the terminal is gone, the next draw reports it.
            let _ = self.screen.suspend();
            return None;
        }
        self.dialog.press(key, Instant::now())
    }

    pub fn draw(&mut self, page: &Page) -> io::Result<()> {
        let width = line_width();
        self.transcript.set_width(width);

        let mut in_progress = Vec::new();
        // While the user is being asked, nothing is printed between the request and its choices.
        if !self.is_asking_open_request(page) {
            self.dialog.withdraw_request();
            in_progress = self.transcript.advance(page);
            self.ask_next_request(page);
        }

        let choices = self.dialog.lines(width, self.screen.footer_height());
        let footer = if choices.is_empty() {
            in_progress.push(String::new());
            in_progress.push(self.status_line(page, width));
            in_progress
        } else {
            // The choices stand right under what they are about.
            choices
        };
        self.screen.draw(&self.transcript.take_lines(), footer)
    }

    /// Prints all that is left, finished or not.
    pub fn close(mut self, page: &Page) -> io::Result<()> {
        self.transcript.finish(page);
        self.screen.draw(&self.transcript.take_lines(), Vec::new())
    }

    fn is_asking_open_request(&self, page: &Page) -> bool {
        let Some(asked) = self.dialog.request() else { return false };
        page.thread.requests.iter().any(|open| open.id == asked.id)
    }

    fn ask_next_request(&mut self, page: &Page) {
        if self.asks_in_place()
            && let Some(request) = page.thread.requests.first()
            && !self.transcript.has_request(request)
        {
            self.transcript.add_request(request);
            self.dialog.ask(request.clone(), Instant::now());
        }
    }

    fn status_line(&self, page: &Page, width: usize) -> String {
        let thread = &page.thread;
        let activity = if self.is_host_away {
            "Reconnecting to the host".into()
        } else if let Some(pause) = &thread.pause {
            pause_text(pause)
        } else {
            thread.activity.as_deref().unwrap_or("Working").into()
        };
        let mut parts = vec![activity];
        if let Some(response) = page.responses.last()
            && let Some(ticking_from) = response.ticking_from
        {
            parts.push(duration_label(response.worked_ms + now().since(ticking_from)));
        }
        if thread.queue_length > 0 {
            parts.push(format!("{} queued", thread.queue_length));
        }
        parts.push(short_id(&thread.id).into());
        if self.screen.reads_keys() {
            parts.push("Ctrl-C to stop or detach".into());
        }
        let text = fit(&parts.join(" · "), width.saturating_sub(2));
        format!("{} {}", paint(CYAN, spinner_frame()), paint(DIM, &text))
    }
}

fn spinner_frame() -> &'static str {
    let frame = now().0 / FRAME_TIME.as_millis() as i64;
    SPINNER[frame.rem_euclid(SPINNER.len() as i64) as usize]
}

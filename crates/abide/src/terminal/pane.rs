//! A thread as it happens, with its requests. What is final is printed once, and the rest is drawn anew each time.

use std::time::{Duration, Instant};

use abide_core::model::duration_label;
use abide_core::view::{Change, Page};

use super::dialog::Dialog;
use super::format::now;
use super::render::pause_text;
use super::style::{CYAN, DIM, paint};
use super::text::fit;
use super::transcript::Transcript;

/// How long the spinner shows each of its frames.
pub const FRAME_TIME: Duration = Duration::from_millis(120);
const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];

pub struct ThreadPane {
    pub transcript: Transcript,
    pub dialog: Dialog,
    pub is_host_away: bool,
}

impl ThreadPane {
    pub fn new() -> Self {
        Self { transcript: Transcript::new(), dialog: Dialog::default(), is_host_away: false }
    }

    /// Forgets the thread. The lines that are about to be printed still are.
    pub fn begin_another_thread(&mut self) {
        self.transcript.forget_thread();
        self.dialog = Dialog::default();
        self.is_host_away = false;
    }

    pub fn note_page(&mut self, page: &Page) {
        self.is_host_away = false;
        self.transcript.note_page(page);
    }

    pub fn note_changes(&mut self, changes: &[Change]) {
        self.is_host_away = false;
        self.transcript.note_changes(changes);
    }

    /// Says that the host refused what the user chose.
    pub fn warn(&mut self, text: &str) {
        self.transcript.add_warning(text);
        // The request may still be open, and is then asked again.
        self.transcript.forget_requests();
    }

    /// Brings the transcript up to `page`, and returns the lines of what is still in progress.
    pub fn advance(&mut self, page: &Page, width: usize, asks_in_place: bool) -> Vec<String> {
        self.transcript.set_width(width);
        // While the user is being asked, the thread prints nothing between the request and its choices.
        if self.is_asking_open_request(page) {
            // If the user has had something printed, the choices would seem to be about that.
            if self.transcript.has_lines()
                && let Some(request) = self.dialog.request()
            {
                self.transcript.add_request(request);
            }
            return Vec::new();
        }
        self.dialog.withdraw_request();
        let in_progress = self.transcript.advance(page);
        if asks_in_place
            && let Some(request) = page.thread.requests.first()
            && !self.transcript.has_request(request)
        {
            self.transcript.add_request(request);
            self.dialog.ask(request.clone(), Instant::now());
            return Vec::new();
        }
        in_progress
    }

    /// Says what the thread is doing and for how long, and then each of `more`.
    pub fn activity_line(&self, page: &Page, more: &[String], width: usize) -> String {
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
        parts.extend_from_slice(more);
        spinner_line(&parts.join(" · "), width)
    }

    pub fn is_asking_open_request(&self, page: &Page) -> bool {
        let Some(asked) = self.dialog.request() else { return false };
        page.thread.requests.iter().any(|open| open.id == asked.id)
    }
}

pub fn spinner_line(text: &str, width: usize) -> String {
    let frame = now().0 / FRAME_TIME.as_millis() as i64;
    let spinner = SPINNER[frame.rem_euclid(SPINNER.len() as i64) as usize];
    format!("{} {}", paint(CYAN, spinner), paint(DIM, &fit(text, width.saturating_sub(2))))
}

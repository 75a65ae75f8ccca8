//! How a thread shows in a list: its title and its unread mark.

use super::{Step, queue};
use crate::model::headline;
use crate::{Event, Refusal};

const TITLE_CHARS: usize = 80;

pub(super) fn title_of(text: &str) -> String {
    headline(&queue::normalize(text), TITLE_CHARS)
}

pub(super) fn checked_title(text: &str) -> Result<String, Refusal> {
    Some(title_of(text)).filter(|title| !title.is_empty()).ok_or(Refusal::EmptyName)
}

impl Step<'_> {
    pub(super) fn rename(&mut self, title: &str) -> Result<(), Refusal> {
        self.emit(Event::Renamed(checked_title(title)?));
        Ok(())
    }

    pub(super) fn see(&mut self) {
        if self.thread.unread {
            self.emit(Event::Seen);
        }
    }
}

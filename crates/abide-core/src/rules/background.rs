//! Shells and monitors that the agent runs beside its turns.

use super::Step;
use crate::agent::Command;
use crate::stored::{Background, Event, TentativeFailure};
use crate::text::clip;

const COMMAND_CHARS: usize = 2000;

impl Step<'_> {
    pub(super) fn background_started(&mut self, id: String, title: String, command: &str) {
        if self.thread.work.background_command(&id).is_some() {
            return;
        }
        let command = clip(command, COMMAND_CHARS);
        let background = Background { id, title, command, started_at: self.now, stopping: false };
        self.emit(Event::BackgroundChanged(background.clone()));
        if self.thread.stop.covers_thread() {
            self.stop_background(background);
        }
    }

    pub(super) fn background_ended(&mut self, id: String, completed: bool) {
        let Some(background) = self.thread.work.background_command(&id) else { return };
        if !completed && !background.stopping {
            if self.ignores_failures() {
                return;
            }
            self.keep_for_undo(TentativeFailure::Background(background.clone()));
        }
        self.emit(Event::BackgroundEnded { id });
    }

    pub(super) fn stop_background(&mut self, background: Background) {
        self.tell_agent(Command::StopBackground { id: background.id.clone() });
        self.emit(Event::BackgroundChanged(Background { stopping: true, ..background }));
    }
}

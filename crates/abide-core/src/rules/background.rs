//! Shells and monitors that the agent runs beside its turns.

use super::Step;
use crate::agent::Command;
use crate::refusal::Refusal;
use crate::stored::{Background, Event, Level, TentativeFailure};
use crate::text::{clip, headline, name_some};

const COMMAND_CHARS: usize = 2000;
const NAMED_CHARS: usize = 100;

/// Names some commands or prompts, each by its first line.
fn name_lines(texts: &[String]) -> String {
    let headlines: Vec<String> = texts.iter().map(|text| headline(text, NAMED_CHARS)).collect();
    name_some(&headlines)
}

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

    /// Tells the user what ends because they have chosen to end its agent.
    pub(super) fn note_ended_with_agent(&mut self, what: Vec<String>) {
        if !what.is_empty() {
            self.notice(Level::Warning, &format!("Ended with {}: {}", self.thread.agent, name_lines(&what)));
        }
    }

    /// Lets the background commands end with the agent for good, if the user has agreed to that for each.
    pub(super) fn give_up_background(&mut self, agreed_ids: &[String]) -> Result<(), Refusal> {
        let running = self.thread.work.background.clone();
        let commands: Vec<String> = running.iter().map(|background| background.command.clone()).collect();
        if running.iter().any(|background| !agreed_ids.contains(&background.id)) {
            return Err(Refusal::EndsBackground(name_lines(&commands)));
        }
        self.note_ended_with_agent(commands);
        // The agent is not asked to stop them, since it might begin a turn on the news of that.
        for background in running {
            self.emit(Event::BackgroundChanged(Background { stopping: true, ..background }));
        }
        Ok(())
    }

    pub(super) fn stop_background(&mut self, background: Background) {
        self.tell_agent(Command::StopBackground { id: background.id.clone() });
        self.emit(Event::BackgroundChanged(Background { stopping: true, ..background }));
    }
}

//! Launching and ending the agent, and the settings that it runs with.

use super::Step;
use crate::Event;
use crate::agent::Command;
use crate::model::{Ending, Footprint, Pause, PauseReason, Settings};

/// A launch that takes longer than this was held up, by a full disk or by sleep.
const SLOW_LAUNCH_MS: u64 = 5000;

impl Step<'_> {
    pub(super) fn launching(&mut self, footprint: Footprint) {
        if self.thread.footprint.as_ref() != Some(&footprint) {
            self.emit(Event::EnvironmentSeen(footprint));
        }
    }

    pub(super) fn started(&mut self, pid: u32, birth: String) {
        let ms = self.thread.process.as_ref().map_or(0, |process| self.now.since(process.launched_at));
        if ms > SLOW_LAUNCH_MS && self.thread.is_timed() {
            self.emit(Event::OutageEnded { ms });
        }
        self.emit(Event::AgentStarted { pid, birth });
    }

    pub(super) fn cannot_launch(&mut self, why: String) {
        self.emit(Event::AgentGone { last_sign: self.now });
        if self.thread.open_response().is_some() {
            self.pause(Pause::new(PauseReason::CannotStart, why));
        }
    }

    pub(super) fn start_refused(&mut self, why: String) {
        if !self.thread.is_ending() {
            self.fail(why, self.now);
            self.end_agent(Ending::Retired);
        }
    }

    pub(super) fn end_agent(&mut self, ending: Ending) {
        if self.thread.process.is_none() || self.thread.is_ending() {
            return;
        }
        self.believe_failure_by(self.now);
        self.emit(Event::AgentEnding(ending));
    }

    pub(super) fn session_seen(&mut self, session: String) {
        if self.thread.session.as_ref() != Some(&session) {
            self.emit(Event::SessionSeen(session));
        }
    }

    /// A model never starts blank unannounced.
    pub(super) fn session_missing(&mut self) {
        self.end_agent(Ending::Retired);
        if !self.thread.has_history {
            self.emit(Event::SessionDropped { recap: false });
        } else if self.thread.open_response().is_some() {
            let text = format!(
                "{} no longer has this conversation's history. Continuing starts it on a recap of the transcript.",
                self.thread.agent
            );
            self.pause(Pause::new(PauseReason::HistoryLost, text));
        }
    }

    pub(super) fn change_settings(&mut self, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.thread.settings.clone();
        change(&mut settings);
        if settings != self.thread.settings {
            self.emit(Event::SettingsChanged(settings));
        }
    }

    pub(super) fn configure(&mut self, model: Option<String>, mode: Option<String>) {
        let settings = &self.thread.settings;
        let model = model.filter(|model| settings.model.as_ref() != Some(model));
        let mode = mode.filter(|mode| settings.mode.as_ref() != Some(mode));
        if model.is_none() && mode.is_none() {
            return;
        }
        self.change_settings(|settings| {
            settings.model = model.clone().or(settings.model.take());
            settings.mode = mode.clone().or(settings.mode.take());
        });
        // One that is still starting may have been launched with the old settings.
        if self.thread.process.as_ref().is_some_and(|process| !process.ready) {
            self.emit(Event::AgentOutdated);
        }
        model.map(Command::SetModel).into_iter().chain(mode.map(Command::SetMode)).for_each(|c| self.tell(c));
    }

    pub(super) fn model_seen(&mut self, name: String, chosen: bool) {
        if chosen {
            self.change_settings(|settings| settings.model = Some(name.clone()));
        }
        if self.thread.model_seen.as_ref() != Some(&name) {
            self.emit(Event::ModelSeen(name));
        }
    }

    pub(super) fn mode_seen(&mut self, mode: String) {
        // An outdated agent reports the mode that the user has already moved on from.
        if self.thread.process.as_ref().is_some_and(|process| !process.outdated) {
            self.change_settings(|settings| settings.mode = Some(mode));
        }
    }

    pub(super) fn rule_added(&mut self, rule: String) {
        if !self.thread.settings.rules.contains(&rule) {
            self.change_settings(|settings| settings.rules.push(rule));
        }
    }

    pub(super) fn slept(&mut self, ms: u64) {
        if self.thread.is_timed() {
            self.emit(Event::OutageEnded { ms });
        }
        for mut subagent in self.thread.subagents.clone() {
            subagent.latest_mut().outages.push((self.now.minus(ms), self.now));
            self.emit(Event::SubagentChanged(subagent));
        }
    }
}

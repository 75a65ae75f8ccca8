//! Launching and ending the agent, and the settings that it runs with.

use super::Step;
use crate::agent::Command;
use crate::model::{Choices, Ending, EnvironmentRecord, Level, Mode, Pause, PauseReason, Settings};
use crate::view::ThreadState;
use crate::{Event, Input, Recipient, Refusal, ThreadMessage};

/// A launch that takes longer than this was held up, by a full disk or by sleep.
const SLOW_LAUNCH_MS: u64 = 5000;

impl Step<'_> {
    pub(super) fn launching(&mut self, environment: EnvironmentRecord) {
        if self.thread.environment.as_ref() != Some(&environment) {
            self.emit(Event::EnvironmentSeen(environment));
        }
        if self.thread.is_trusted_in_advance {
            self.emit(Event::TrustedInAdvance(false));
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

    /// Trying the same lines again would fail the same way, so the agent is ended and the user is told.
    pub(super) fn adapter_failed(&mut self, why: String) {
        self.end_agent(Ending::AdapterFailed);
        let text = format!(
            "A fault in abide keeps it from following {} ({why}). Please report it. Continuing starts the agent anew.",
            self.thread.agent
        );
        if self.thread.open_response().is_some() {
            self.pause(Pause::new(PauseReason::InternalError, text));
        } else {
            self.notice(Level::Error, &text);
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
        if self.thread.session.as_ref() != Some(&session) && !self.thread.is_retired() {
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

    pub(super) fn provider_seen(&mut self, provider: String) {
        if self.thread.provider.as_ref() != Some(&provider) && !self.thread.is_retired() {
            self.emit(Event::ProviderAccepted(provider));
        }
    }

    /// Either provider could be the wrong place for this conversation, so neither gets it unasked.
    pub(super) fn other_provider(&mut self, held_with: &str, configured: String) {
        self.end_agent(Ending::Retired);
        if self.thread.open_response().is_none() {
            return;
        }
        let text = format!(
            "This conversation was held with the model provider `{held_with}`, and {}'s configuration names \
             `{configured}`. Nothing has been sent. Continuing sends all of it to `{configured}`. To stay with \
             `{held_with}`, make that the configured provider first.",
            self.thread.agent
        );
        self.emit(Event::ProviderProposed(configured));
        self.pause(Pause::new(PauseReason::OtherProvider, text));
    }

    pub(super) fn change_settings(&mut self, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.thread.settings.clone();
        change(&mut settings);
        if let Some(mode) = settings.mode.clone().filter(|_| settings.mode != self.thread.settings.mode) {
            self.post(Recipient::Children, Input::ThreadMessage(ThreadMessage::Narrow(mode)));
        }
        if settings != self.thread.settings {
            self.emit(Event::SettingsChanged(settings));
        }
    }

    /// An agent that resumes nothing gets the recap each time, with no need to ask.
    pub(super) fn cannot_resume(&mut self) {
        if self.thread.has_history {
            self.compacted(format!(
                "{} cannot resume a session, and goes on from a recap",
                self.thread.agent
            ));
        }
        self.emit(Event::SessionDropped { recap: self.thread.has_history });
    }

    pub(super) fn change_agent(&mut self, agent: String) -> Result<(), Refusal> {
        let thread = &*self.thread;
        if thread.agent == agent {
            return Ok(());
        }
        if thread.agent_is_working() || !thread.requests.is_empty() || thread.state() == ThreadState::Working
        {
            return Err(Refusal::AgentAtWork);
        }
        self.compacted(format!("Changed agent from {} to {agent}, which goes on from a recap", thread.agent));
        self.end_agent(Ending::Retired);
        self.emit(Event::AgentChanged(agent));
        self.emit(Event::SessionDropped { recap: true });
        self.change_settings(|settings| {
            *settings =
                Settings { mode: settings.mode.as_ref().map(Mode::for_another_agent), ..Settings::default() }
        });
        // Whatever it was paused for was the old agent's trouble.
        match self.continue_on_order() {
            Ok(()) if self.thread.pause.is_some() => self.emit(Event::Unpaused),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn relocate(&mut self, dir: String) -> Result<(), Refusal> {
        if self.thread.agent_is_needed() {
            return Err(Refusal::AgentAtWork);
        }
        self.end_agent(Ending::Retired);
        self.withdraw_trust_request();
        self.emit(Event::Moved(dir));
        self.release();
        Ok(())
    }

    pub(super) fn relocate_project(&mut self, project: String) {
        if let Some(worktree) = self.thread.worktree.clone() {
            self.emit(Event::WorktreeChosen(crate::model::Worktree { project, ..worktree }));
            self.release();
        }
    }

    pub(super) fn configure(&mut self, Choices { model, effort, mode }: Choices) {
        let mut commands = Vec::new();
        self.change_settings(|settings| {
            if let Some(model) = model.filter(|model| settings.model.as_ref() != Some(model)) {
                commands.push(Command::SetModel(model.clone()));
                settings.model = Some(model);
            }
            if let Some(effort) = effort.filter(|effort| settings.effort.as_ref() != Some(effort)) {
                commands.push(Command::SetEffort(effort.clone()));
                settings.effort = Some(effort);
            }
            if let Some(mode) = mode.filter(|mode| settings.mode.as_ref() != Some(mode)) {
                commands.push(Command::SetMode(mode.clone()));
                settings.mode = Some(mode);
            }
        });
        // One that is still starting may have been launched with the old settings.
        if !commands.is_empty() && self.thread.process.as_ref().is_some_and(|process| !process.ready) {
            self.emit(Event::AgentOutdated);
        }
        commands.into_iter().for_each(|command| self.tell(command));
    }

    pub(super) fn model_seen(&mut self, name: String, chosen: bool) {
        if self.thread.is_retired() {
            return;
        }
        if chosen {
            self.change_settings(|settings| settings.model = Some(name.clone()));
        }
        if self.thread.model_seen.as_ref() != Some(&name) {
            self.emit(Event::ModelSeen(name));
        }
    }

    pub(super) fn mode_seen(&mut self, mode: Mode) {
        let Some(process) = self.thread.process.as_ref().filter(|_| !self.thread.is_retired()) else {
            return;
        };
        if !process.outdated {
            self.change_settings(|settings| settings.mode = Some(mode));
        } else if process.running_mode.as_ref() != Some(&mode) {
            // The user may have moved on from this mode, so it is shown and does not replace their choice.
            self.emit(Event::RunningModeSeen(mode));
        }
    }

    pub(super) fn rule_added(&mut self, rule: String) {
        if !self.thread.settings.rules.contains(&rule) {
            self.change_settings(|settings| settings.rules.push(rule));
        }
    }

    pub(super) fn slept(&mut self, ms: u64) {
        self.tell_parent(ThreadMessage::Slept { child: self.thread.id.clone(), ms });
        if self.thread.is_timed() {
            self.emit(Event::OutageEnded { ms });
        }
        for mut subagent in self.thread.subagents.clone() {
            subagent.leave_out(self.now.minus(ms), self.now);
            self.emit(Event::SubagentChanged(subagent));
        }
    }
}

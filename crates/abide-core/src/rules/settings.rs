//! What a thread runs with: its agent, its directory, its model and its mode.

use super::Step;
use crate::agent::Command;
use crate::input::{Choices, Input, Recipient, ThreadMessage};
use crate::refusal::Refusal;
use crate::state::Thread;
use crate::status::ThreadState;
use crate::stored::{Ending, Event, Mode, Settings, WakeUp, Worktree};

impl Thread {
    pub(super) fn can_change_agent(&self) -> bool {
        if self.has_turn_or_delivery() || self.work.has_blocking_request() {
            return false;
        }
        // Subagents must not keep the user from replacing an agent that cannot go on. Native ones end with it.
        if self.is_halted_by_failure() || self.recovery.pause.is_some() {
            return true;
        }
        !self.is_agent_working() && self.state() != ThreadState::Working
    }
}

impl Step<'_> {
    pub(super) fn set_settings(&mut self, settings: Settings) {
        if let Some(mode) = &settings.mode
            && settings.mode != self.thread.settings.mode
        {
            self.post(Recipient::Children, Input::ThreadMessage(ThreadMessage::Narrow(mode.clone())));
        }
        if settings != self.thread.settings {
            self.emit(Event::SettingsChanged(settings));
        }
    }

    pub(super) fn configure(&mut self, choices: Choices) {
        let mut settings = self.thread.settings.clone();
        let mut commands = Vec::new();
        if let Some(model) = choices.model
            && settings.model.as_ref() != Some(&model)
        {
            commands.push(Command::SetModel(model.clone()));
            settings.model = Some(model);
        }
        if let Some(effort) = choices.effort
            && settings.effort.as_ref() != Some(&effort)
        {
            commands.push(Command::SetEffort(effort.clone()));
            settings.effort = Some(effort);
        }
        if let Some(mode) = choices.mode
            && settings.mode.as_ref() != Some(&mode)
        {
            commands.push(Command::SetMode(mode.clone()));
            settings.mode = Some(mode);
        }
        self.set_settings(settings);

        // An agent that is still starting may have been launched with the old settings.
        let is_starting = self.thread.process.as_ref().is_some_and(|process| !process.ready);
        if is_starting && !commands.is_empty() {
            self.emit(Event::AgentOutdated);
        }
        for command in commands {
            self.tell_agent(command);
        }
    }

    pub(super) fn model_seen(&mut self, name: String, was_chosen_by_user: bool) {
        if self.thread.is_agent_retired() {
            return;
        }
        if was_chosen_by_user {
            self.set_settings(Settings { model: Some(name.clone()), ..self.thread.settings.clone() });
        }
        if self.thread.model_seen.as_ref() != Some(&name) {
            self.emit(Event::ModelSeen(name));
        }
    }

    pub(super) fn effort_chosen(&mut self, effort: Option<String>) {
        if !self.thread.is_agent_retired() {
            self.set_settings(Settings { effort, ..self.thread.settings.clone() });
        }
    }

    pub(super) fn mode_seen(&mut self, mode: Mode) {
        let Some(process) = &self.thread.process else { return };
        if self.thread.is_agent_retired() {
            return;
        }
        if !process.outdated {
            self.set_settings(Settings { mode: Some(mode), ..self.thread.settings.clone() });
        } else {
            // The user may have moved on from this mode, so it is shown and does not replace their choice.
            self.running_mode_seen(mode);
        }
    }

    pub(super) fn running_mode_seen(&mut self, mode: Mode) {
        let Some(process) = &self.thread.process else { return };
        if process.running_mode.as_ref() != Some(&mode) {
            self.emit(Event::RunningModeSeen(mode));
        }
    }

    pub(super) fn rule_added(&mut self, rule: String) {
        if !self.thread.settings.rules.contains(&rule) {
            let mut settings = self.thread.settings.clone();
            settings.rules.push(rule);
            self.set_settings(settings);
        }
    }

    pub(super) fn change_agent(&mut self, agent: String) -> Result<(), Refusal> {
        if self.thread.agent == agent {
            return Ok(());
        }
        if !self.thread.can_change_agent() {
            return Err(Refusal::AgentAtWork);
        }
        let text = format!("Changed agent from {} to {agent}, which goes on from a recap", self.thread.agent);
        self.add_divider(text);
        self.replace_agent(Event::AgentChanged(agent));

        // Whatever the thread was paused for was the old agent's trouble.
        let had_work_to_continue = self.continue_for_user().is_ok();
        if had_work_to_continue && self.thread.recovery.pause.is_some() {
            self.emit(Event::Unpaused);
        }
        Ok(())
    }

    /// `change` is the event that names the new agent.
    pub(super) fn replace_agent(&mut self, change: Event) {
        let commands = self.thread.work.background.iter().map(|background| background.command.clone());
        let wake_ups = self.thread.wake_ups.iter().map(WakeUp::title);
        self.note_ended_with_agent(commands.chain(wake_ups).collect());
        self.end_agent(Ending::Retired);
        self.emit(change);
        self.emit(Event::SessionDropped { recap: true });
        let mode = self.thread.settings.mode.as_ref().map(Mode::for_another_agent);
        self.set_settings(Settings { mode, ..Settings::default() });
    }

    pub(super) fn relocate(&mut self, dir: String) -> Result<(), Refusal> {
        if self.thread.is_agent_needed() {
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
            self.emit(Event::WorktreeChosen(Worktree { project, ..worktree }));
            self.release();
        }
    }
}

//! What lapses when a thread's agent or its settings change.

use crate::state::Thread;
use crate::stored::Settings;

impl Thread {
    pub(super) fn change_agent(&mut self, agent: String) {
        self.agent = agent;
        self.change_process(|process| process.is_of_former_agent = true);
        self.environment = None;
        self.model_seen = None;
        self.context = None;
        self.provider = None;
    }

    pub(super) fn change_settings(&mut self, settings: Settings) {
        if settings.mode != self.settings.mode {
            self.recovery.kept_answers.retain(|kept| !kept.answer.is_approval());
        }
        if settings.model != self.settings.model {
            self.model_seen = None;
        }
        self.settings = settings;
    }
}

//! Finding our modes among the agent's, and keeping the agent in the one that the user chose.

use abide_core::agent::Observation;
use abide_core::model::Mode;
use agent_client_protocol_schema::v1::SetSessionModeRequest;

use super::Acp;
use super::decode::Outcome;
use crate::adapter::Output;

/// The purpose of a request that changes the mode, by whichever method.
pub(super) const SET_MODE: &str = "mode";

const NO_ASKING_MODE: &str = "The agent has no mode in which it is known to ask before it acts, so you have \
    to choose. With `--mode ask` abide shows you whatever it does ask, and cannot keep it from the rest.";

/// How the agent has said that its mode has changed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Announcement {
    InProtocol,
    /// It came as a message, which the model could have written.
    InText,
}

/// Whether agents use `name` for this mode.
fn is_name_for(name: &str, mode: &Mode) -> bool {
    match mode {
        Mode::Plan => matches!(name, "plan" | "read-only"),
        Mode::Ask => matches!(name, "default" | "ask"),
        Mode::Edits => matches!(name, "autoEdit" | "acceptEdits"),
        Mode::Full => matches!(name, "yolo" | "bypassPermissions"),
        Mode::Own(own) => name == own,
    }
}

fn mode_named(name: &str) -> Mode {
    let common = Mode::COMMON.into_iter().find(|mode| is_name_for(name, mode));
    common.unwrap_or_else(|| Mode::from(name))
}

impl Acp {
    /// Returns the agent's own name for one of our modes, if it has that mode.
    fn offered_name(&self, mode: &Mode) -> Option<String> {
        self.offer.modes.iter().find(|name| is_name_for(name, mode)).cloned()
    }

    /// Returns the agent's name for the mode that it should be in. Where it has no wider mode of its own,
    /// it asks, and abide answers for the user.
    fn wanted_agent_mode(&self) -> Option<String> {
        let asking = self.offered_name(&Mode::Ask);
        match self.consent.mode.as_ref()? {
            // The agent's own mode for edits would take in hidden files too.
            Mode::Edits => asking.or_else(|| self.offered_name(&Mode::Edits)),
            Mode::Full => self.offered_name(&Mode::Full).or(asking),
            mode => self.offered_name(mode),
        }
    }

    pub(super) fn choose_first_mode(&mut self, out: &mut Output) {
        if let Some(chosen) = self.consent.mode.clone() {
            self.set_mode(chosen, out);
        } else if self.offered_name(&Mode::Ask).is_some() {
            self.set_mode(Mode::Ask, out);
        } else {
            out.observe(Observation::StartRefused(NO_ASKING_MODE.into()));
        }
    }

    pub(super) fn set_mode(&mut self, mode: Mode, out: &mut Output) {
        let abide_can_answer = matches!(mode, Mode::Ask | Mode::Edits | Mode::Full);
        if !abide_can_answer && self.offered_name(&mode).is_none() {
            let text = format!("The agent has no mode `{mode}`. It has: {}.", self.offer.modes.join(", "));
            if self.is_ready {
                out.warn(text);
            } else {
                out.observe(Observation::StartRefused(text));
            }
            return self.consent.report_mode(out);
        }
        self.consent.mode = Some(mode);
        // A change that is still on its way will take the agent out of the mode that it is known to be in.
        let is_changing = self.mode_changes_pending > 0;
        match self.wanted_agent_mode() {
            Some(wanted) if is_changing || self.offer.current_mode.as_ref() != Some(&wanted) => {
                self.request_mode(wanted, out)
            }
            _ => self.become_ready(out),
        }
    }

    fn request_mode(&mut self, name: String, out: &mut Output) {
        self.mode_changes_pending = self.mode_changes_pending.saturating_add(1);
        match self.offer.mode_option.clone() {
            Some(option) => self.set_config_option(SET_MODE, option, &name, out),
            None => {
                let request = SetSessionModeRequest::new(self.session_id(), name);
                self.rpc.request(SET_MODE, "session/set_mode", request, out);
            }
        }
    }

    pub(super) fn handle_mode_reply(&mut self, outcome: Outcome, out: &mut Output) {
        self.mode_changes_pending = self.mode_changes_pending.saturating_sub(1);
        let wanted = self.wanted_agent_mode();
        let Err(error) = outcome else {
            self.offer.current_mode = wanted;
            return self.become_ready(out);
        };
        if let Some(chosen @ (Mode::Edits | Mode::Full)) = self.consent.mode.clone()
            && wanted != self.offered_name(&Mode::Ask)
        {
            // Some agents refuse their wider modes in a folder that they do not trust. Such an agent is
            // left to ask, and abide answers.
            self.offer.modes.retain(|name| Some(name) != wanted.as_ref());
            return self.set_mode(chosen, out);
        }
        self.report_refusal(&error, out);
        // The agent is still in the mode that it was in, and the thread has to say so.
        if self.is_ready
            && self.offer.current_mode != wanted
            && let Some(current) = &self.offer.current_mode
        {
            self.consent.mode = Some(mode_named(current));
            self.consent.report_mode(out);
        }
    }

    /// The thread follows the agent into a narrower mode, and out of a plan that the user has approved. From
    /// any other mode the agent is put back, since the user did not choose it.
    pub(super) fn handle_mode_change(&mut self, name: &str, announcement: Announcement, out: &mut Output) {
        let is_expected = self.wanted_agent_mode().as_deref() == Some(name);
        if !self.is_ready || self.mode_changes_pending > 0 || is_expected {
            return;
        }
        // Gemini CLI's model is silent while a call is open, so a text that comes then is the program's own.
        let is_during_call_of_gemini = self.offer.is_gemini && !self.calls.is_empty();
        let is_certain = announcement == Announcement::InProtocol || is_during_call_of_gemini;
        self.offer.current_mode = if is_certain { Some(name.into()) } else { None };
        let entered = mode_named(name);
        let limit = match self.consent.mode.clone() {
            Some(Mode::Plan) if self.may_leave_plan && is_certain => Mode::Ask,
            Some(chosen) => chosen,
            None => Mode::Ask,
        };
        self.consent.mode = Some(if entered.is_within(&limit) { entered.clone() } else { limit });

        match self.wanted_agent_mode() {
            Some(wanted) => {
                if wanted != name {
                    out.warn(format!(
                        "The agent changed to its mode `{name}` by itself, and was put back in `{wanted}`."
                    ));
                }
                // A mode that is followed is requested too, since a model can forge an announcement.
                self.request_mode(wanted, out);
            }
            // The agent has no mode to be put back in, so all that is left is to say where it is.
            None if is_certain => self.consent.mode = Some(entered),
            None => out.warn(format!("The agent says that it has changed to its mode `{name}` by itself.")),
        }
        self.consent.report_mode(out);
    }
}

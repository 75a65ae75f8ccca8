//! Finding our modes among the agent's, and keeping it in the one that the user chose.

use abide_core::agent::Observation;
use abide_core::model::{Level, Mode};
use serde_json::{Value, json};

use super::{Acp, reason};
use crate::json::Lenient;
use crate::{Output, gemini};

/// What agents call our modes, in the order of [`MODES`].
const MODES: [&str; 4] = ["plan", "ask", "edits", "full"];
const NAMES: [&[&str]; 4] = [
    &["plan", "read-only"],
    &["default", "ask"],
    &["autoEdit", "acceptEdits"],
    &["yolo", "bypassPermissions"],
];

impl Acp {
    /// Its own name for one of our modes, if it has that mode.
    fn named(&self, mode: &str) -> Option<String> {
        let names = MODES
            .iter()
            .position(|ours| *ours == mode)
            .map_or(std::slice::from_ref(&mode), |index| NAMES[index]);
        self.offer.modes.iter().find(|offered| names.contains(&offered.as_str())).cloned()
    }

    /// Where it has no wider mode of its own, it asks, and abide answers for the user.
    fn its_mode(&self) -> Option<String> {
        let mode = self.consent.mode.as_deref()?;
        match mode {
            // Its own would take in hidden files too.
            "edits" => self.named("ask").or_else(|| self.named(mode)),
            _ => self.named(mode).or_else(|| self.named("ask").filter(|_| mode == "full")),
        }
    }

    pub(super) fn choose_first_mode(&mut self, out: &mut Output) {
        let asks = self.named("ask").map(|_| "ask".to_owned());
        match self.consent.mode.clone().or(asks) {
            Some(mode) => self.set_mode(mode, out),
            None => out.see(Observation::StartRefused(
                "The agent has no mode in which it is known to ask before it acts, so you have to choose. With `--mode ask` \
                 abide shows you whatever it does ask, and cannot keep it from the rest."
                    .into(),
            )),
        }
    }

    pub(super) fn set_mode(&mut self, mode: String, out: &mut Output) {
        let is_known = self.named(&mode).is_some() || matches!(mode.as_str(), "ask" | "edits" | "full");
        if !is_known {
            let why = format!("The agent has no mode `{mode}`. It has: {}.", self.offer.modes.join(", "));
            out.see(if self.is_ready {
                Observation::Notice(Level::Warning, why)
            } else {
                Observation::StartRefused(why)
            });
            return out
                .observations
                .extend(self.consent.mode.clone().map(|mode| Observation::Mode(mode.into())));
        }
        self.consent.mode = Some(mode);
        match self.its_mode().filter(|its| self.offer.mode.as_ref() != Some(its)) {
            Some(its) => self.request_mode(its, out),
            None => self.ready(out),
        }
    }

    fn request_mode(&mut self, its: String, out: &mut Output) {
        self.mode_changes_pending += 1;
        match self.offer.mode_option.clone() {
            Some(option) => self.change(
                "mode",
                "session/set_config_option",
                json!({"configId": option, "value": its}),
                out,
            ),
            None => self.change("mode", "session/set_mode", json!({"modeId": its}), out),
        }
    }

    pub(super) fn mode_answered(&mut self, outcome: Result<Value, Value>, out: &mut Output) {
        self.mode_changes_pending = self.mode_changes_pending.saturating_sub(1);
        let Err(error) = outcome else {
            self.offer.mode = self.its_mode();
            return self.ready(out);
        };
        let wants_wider_mode = self.consent.is("edits") || self.consent.is("full");
        if wants_wider_mode && self.its_mode() != self.named("ask") {
            // Some refuse their wider modes in a folder that they do not trust. It then asks, and abide answers.
            let refused = self.its_mode();
            self.offer.modes.retain(|mode| Some(mode) != refused.as_ref());
            return self.set_mode(self.consent.mode.clone().unwrap_or_default(), out);
        }
        if !self.is_ready {
            return out
                .see(Observation::StartRefused(format!("The agent would not start: {}", reason(&error))));
        }
        out.see(Observation::Notice(Level::Warning, format!("The agent refused: {}", reason(&error))));
        // It is still in the mode that it was in, and the thread has to say so.
        if let Some(its) = self.offer.mode.clone().filter(|its| Some(its) != self.its_mode().as_ref()) {
            let ours = our_name(&its).to_owned();
            self.consent.mode = Some(ours.clone());
            out.see(Observation::Mode(ours.into()));
        }
    }

    /// The mode that an update says it is now in, in its own words.
    pub(super) fn mode_in<'a>(&self, update: &'a Value) -> Option<&'a str> {
        match update["sessionUpdate"].text() {
            "current_mode_update" => update["currentModeId"].as_str(),
            "config_option_update" => {
                let option =
                    update["configOptions"].list().iter().find(|option| option["category"] == "mode")?;
                option["currentValue"].as_str()
            }
            "agent_message_chunk" => gemini::announced_mode(update["content"]["text"].text())
                .filter(|mode| self.offer.modes.iter().any(|offered| offered == mode)),
            _ => None,
        }
    }

    /// The thread follows the agent into a narrower mode, and out of a plan that the user has approved. From
    /// any other the agent is put back, since the user did not choose it.
    pub(super) fn agent_changed_mode(&mut self, its: &str, out: &mut Output) {
        let is_news = self.its_mode().as_deref() != Some(its);
        if !self.is_ready || self.mode_changes_pending > 0 || !is_news {
            return;
        }
        self.offer.mode = Some(its.into());
        let chosen = self.consent.mode.clone().unwrap_or_default();
        let limit = if chosen == "plan" && self.may_leave_plan { "ask" } else { &chosen };
        let entered = our_name(its);
        let mode = if Mode::from(entered).is_within(&limit.into()) { entered } else { limit }.to_owned();
        self.consent.mode = Some(mode.clone());
        // This is sent for a mode that is followed too, since a model can forge Gemini CLI's announcement.
        let Some(held_in) = self.its_mode() else {
            // It has no mode to be put back in, so all that is left is to say where it is.
            self.consent.mode = Some(entered.into());
            return out.see(Observation::Mode(entered.into()));
        };
        if held_in != its {
            let text =
                format!("The agent changed to its mode `{its}` by itself, and was put back in `{held_in}`.");
            out.see(Observation::Notice(Level::Warning, text));
        }
        self.request_mode(held_in, out);
        out.see(Observation::Mode(mode.into()));
    }
}

fn our_name(its: &str) -> &str {
    NAMES.iter().position(|names| names.contains(&its)).map_or(its, |index| MODES[index])
}

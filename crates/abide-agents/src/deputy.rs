//! Answering an agent while no host runs.
//!
//! Some agents ask about more than their thread's mode needs them to, and would wait for a host at each call.
//! The bridge that runs such an agent holds a *deputy*: a copy of the part of the adapter that answers without
//! the user. It gives the answers that the adapter would give, and leaves every other request alone.
//!
//! The adapter and its deputy talk in lines of the form `{"deputy": …}`, which the agent never sees. A later
//! version of abide may be at either end, so these lines only ever gain fields.
//!
//! | Line | From | Meaning |
//! | --- | --- | --- |
//! | `{"deputy": {"consent", …}}` | Adapter | These instructions replace the last ones. |
//! | `{"deputy": {"confirmed": true}}` | Deputy | One more set of instructions is in force. |
//! | `{"deputy": {"answered": KEY}}` | Deputy | The request is answered. This comes ahead of the agent's line that led to the answer. |

use std::collections::BTreeSet;

use abide_core::agent::Observation;
use abide_core::model::Mode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::adapter::{Files, Output};
use crate::consent::Consent;
use crate::json::Lenient;

/// A deputy answers nothing until it has had its first instructions.
pub trait Deputy: Send {
    fn follow(&mut self, instructions: &Value);

    /// Takes a line that the agent printed, and returns the answers that need no user.
    fn read(&mut self, line: &[u8], files: &dyn Files) -> Vec<DeputyAnswer>;

    /// Takes a line from the adapter. If that holds instructions, it returns the line that confirms them.
    fn take_instructions(&mut self, line: &[u8]) -> Option<String> {
        self.follow(&message_in(line)?);
        Some(json!({"deputy": {"confirmed": true}}).to_string())
    }
}

pub struct DeputyAnswer {
    /// The line that tells the adapter not to ask or answer.
    pub for_adapter: String,
    pub for_agent: String,
}

impl DeputyAnswer {
    pub(crate) fn new(key: &str, for_agent: String) -> Self {
        Self { for_adapter: json!({"deputy": {"answered": key}}).to_string(), for_agent }
    }
}

fn message_in(line: &[u8]) -> Option<Value> {
    if !line.starts_with(br#"{"deputy":"#) {
        return None;
    }
    let frame: Value = serde_json::from_slice(line).ok()?;
    Some(frame["deputy"].clone())
}

/// What an adapter knows of its deputy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct DeputyLink {
    /// An agent that an older version launched has no deputy.
    is_present: bool,
    /// What the last instructions allowed.
    instructed: Option<Consent>,
    /// How many sets of instructions the deputy has yet to confirm.
    unconfirmed: u32,
    /// The widest mode that the thread has left, and that may still be in force.
    lingering_mode: Option<Mode>,
    /// The requests that the deputy has answered, and that the adapter has yet to read.
    answered: BTreeSet<String>,
}

impl DeputyLink {
    pub fn present() -> Self {
        Self { is_present: true, ..Self::default() }
    }

    /// Returns whether the line was the deputy's, and so is dealt with.
    pub fn read(&mut self, line: &[u8]) -> bool {
        let Some(message) = message_in(line) else { return false };
        self.answered.extend(message["answered"].string());
        if message["confirmed"].is_true() {
            self.unconfirmed = self.unconfirmed.saturating_sub(1);
        }
        true
    }

    /// Returns whether the deputy has answered this request, and forgets that it has.
    pub fn take_answered(&mut self, key: &str) -> bool {
        self.answered.remove(key)
    }

    pub fn needs_instructions(&self, consent: &Consent) -> bool {
        self.is_present && self.instructed.as_ref() != Some(consent)
    }

    /// Sends the `consent`, along with the `details` that this agent's deputy needs.
    ///
    /// Until the instructions arrive, the deputy goes by the old mode. If that is wider and the agent is at
    /// work, the thread says so.
    pub fn instruct(&mut self, consent: &Consent, details: Value, is_at_work: bool, out: &mut Output) {
        out.send(json!({"deputy": {"consent": consent, "details": details}}));
        self.unconfirmed = self.unconfirmed.saturating_add(1);
        let previous = self.instructed.replace(consent.clone());
        let Some(old_mode) = previous.and_then(|previous| previous.mode) else { return };
        let Some(new_mode) = consent.mode.clone().filter(|mode| *mode != old_mode) else { return };

        let is_narrowed = !old_mode.is_within(&new_mode);
        let is_widest = self.lingering_mode.as_ref().is_none_or(|lingering| lingering.is_within(&old_mode));
        if is_at_work && is_narrowed && is_widest {
            self.lingering_mode = Some(old_mode);
        }
        out.observe(Observation::RunningMode(self.lingering_mode.clone().unwrap_or(new_mode)));
    }

    /// Says that a narrower mode is in force, once the deputy has confirmed it.
    pub fn report_narrowing(&mut self, out: &mut Output) {
        if self.unconfirmed > 0 || self.lingering_mode.is_none() {
            return;
        }
        self.lingering_mode = None;
        if let Some(mode) = self.instructed.as_ref().and_then(|consent| consent.mode.clone()) {
            out.observe(Observation::RunningMode(mode));
        }
    }
}

/// Instructions that cannot be read allow nothing.
pub(crate) fn consent_in(instructions: &Value) -> Option<Consent> {
    Consent::deserialize(&instructions["consent"]).ok()
}

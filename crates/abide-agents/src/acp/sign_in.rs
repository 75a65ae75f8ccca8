//! The choice of a way to sign in, for an agent that will not open a session without `authenticate`.
//!
//! That call chooses the account that a conversation goes to, and may replace the user's stored sign-in. So it
//! is made only when the agent demands it or would take the wrong account, and never with a method that is a guess.

use agent_client_protocol_schema::v1::Error;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::decode::reason;
use crate::accounts::AUTH_METHOD_VARIABLE;
use crate::gemini;
use crate::json::Lenient;
use crate::surroundings::Surroundings;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SignIn {
    /// The method that the user has named.
    named: Option<String>,
    /// The method that Gemini CLI's own terminal would take from the environment.
    geminis_default: Option<String>,
    /// The ids of the methods that the agent offers to `authenticate`.
    offered: Vec<String>,
    was_tried: bool,
}

impl SignIn {
    pub fn new(surroundings: &Surroundings) -> Self {
        Self {
            named: surroundings.variable(AUTH_METHOD_VARIABLE).map(String::from),
            geminis_default: gemini::sign_in_method(surroundings).map(String::from),
            ..Self::default()
        }
    }

    pub fn note_offer(&mut self, methods: &Value) {
        for method in methods.list() {
            // Such a method is a program to run in a terminal, and must not be passed to `authenticate`.
            if method["type"] != "terminal" {
                self.offered.extend(method["id"].string());
            }
        }
    }

    /// Over ACP, Gemini CLI takes any API key that it finds, even where its own terminal would go to Vertex AI.
    pub fn must_come_first(&self, is_gemini: bool) -> bool {
        is_gemini && self.geminis_default.as_deref() == Some(gemini::VERTEX_METHOD)
    }

    /// Returns the method to try, which it does only once.
    pub fn take_method(&mut self, is_gemini: bool) -> Option<String> {
        if self.was_tried {
            return None;
        }
        self.was_tried = true;
        let method = match (&self.named, self.offered.as_slice()) {
            (Some(named), _) => named,
            (None, _) if is_gemini => self.geminis_default.as_ref()?,
            (None, [only]) => only,
            (None, _) => return None,
        };
        if self.offered.contains(method) { Some(method.clone()) } else { None }
    }

    pub fn signed_out_text(&self, error: &Error) -> String {
        let mut text = format!(
            "The agent is not signed in ({}). To go on, run it in a terminal and sign in there.",
            reason(error)
        );
        if self.offered.len() > 1 {
            let methods = self.offered.join(", ");
            text += &format!(" Or set {AUTH_METHOD_VARIABLE} in its `env` table to one of: {methods}.");
        }
        text
    }
}

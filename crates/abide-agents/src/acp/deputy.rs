//! An ACP agent's [deputy](crate::deputy), which follows the tool calls and allows those that need no user.

use serde_json::Value;

use super::decode::{self, Update};
use super::{Acp, permissions, turn};
use crate::adapter::{Files, Output};
use crate::deputy::{Deputy, DeputyAnswer, consent_in};
use crate::rpc::{self, Incoming};

impl Acp {
    pub(super) fn update_deputy(&mut self, out: &mut Output) {
        if self.is_ready && self.deputy.needs_instructions(&self.consent) {
            self.deputy.instruct(&self.consent, Value::Null, self.prompt.is_some(), out);
        }
        // A narrower mode is not in force until the agent has taken it up too.
        if self.mode_changes_pending == 0 {
            self.deputy.report_narrowing(out);
        }
    }
}

#[derive(Default)]
pub struct AcpDeputy {
    /// Only its consent and its calls are used.
    adapter: Acp,
}

impl Deputy for AcpDeputy {
    fn follow(&mut self, instructions: &Value) {
        self.adapter.consent = consent_in(instructions).unwrap_or_default();
    }

    fn read(&mut self, line: &[u8], files: &dyn Files) -> Vec<DeputyAnswer> {
        // What comes before the first instructions is the handshake, with its replay of old calls.
        if self.adapter.consent.mode.is_none() {
            return Vec::new();
        }
        let mut out = Output::default();
        match rpc::parse(line, &mut out) {
            Some(Incoming::Notification { params, .. }) => {
                if let Some(Update::ToolCall(update)) = decode::update(&params["update"]) {
                    self.adapter.handle_tool_call(update, &mut out);
                }
            }
            // The real adapter has to tell the user about a request that cannot be read.
            Some(Incoming::Request { key, method, params })
                if method == permissions::METHOD && decode::permission_request(&params).is_some() =>
            {
                self.adapter.handle_permission_request(&key, &params, files, &mut out);
                self.adapter.requests.clear();
                return out.lines.into_iter().map(|reply| DeputyAnswer::new(&key, reply)).collect();
            }
            Some(Incoming::Reply { purpose, .. }) if purpose == turn::PROMPT => self.adapter.calls.clear(),
            _ => {}
        }
        Vec::new()
    }
}

//! The handshake, which learns what OpenCode has and then opens the main session.

use abide_core::agent::Observation;
use abide_core::model::Mode;
use serde_json::{Value, json};

use super::OpenCode;
use super::bridge::{HANDSHAKE, Outcome, get, patch, post};
use super::notices::report_failed_servers;
use super::rules::{
    PLAN_AGENT, Rules, allows_unasked, overrides_for_session, self_allowing_agents, working_agent,
};
use crate::adapter::{Catalog, Listing, ModelListing, Output};
use crate::json::Lenient;

fn step_id(step: &str) -> String {
    format!("{HANDSHAKE}:{step}")
}

pub(super) fn begin_handshake(out: &mut Output) {
    for step in ["agent", "config", "mcp", "command"] {
        get(&step_id(step), &format!("/{step}"), out);
    }
}

impl OpenCode {
    /// The arms are in the order of the handshake's steps. Where a step may fail, its body then counts as null.
    pub(super) fn handle_handshake_reply(&mut self, step: &str, outcome: Outcome, out: &mut Output) {
        match (step, outcome) {
            ("agent", Ok(agents)) => match Rules::from_agents(agents.list()) {
                Some(rules) => {
                    self.rules = rules;
                    self.working_agent = working_agent(agents.list()).map(String::from);
                    self.self_allowing_agents = self_allowing_agents(agents.list());
                    if let Some(text) = self.why_mode_cannot_hold() {
                        out.observe(Observation::StartRefused(text));
                    }
                }
                None => {
                    let text = "This OpenCode cannot be made to ask before it acts.";
                    out.observe(Observation::StartRefused(text.into()));
                }
            },
            ("config", Ok(config)) if config["shell"].is_string() => {
                out.warn(
                    "OpenCode's configuration names a `shell`, so a line such as `> file` runs unasked.",
                );
            }
            ("config", _) => {}
            ("mcp", servers) => report_failed_servers(servers.unwrap_or(&Value::Null), out),
            ("command", commands) => {
                self.note_commands(commands.unwrap_or(&Value::Null));
                get(&step_id("models"), "/config/providers", out);
            }
            ("models", providers) => {
                out.catalog = Some(self.catalog(providers.unwrap_or(&Value::Null)));
                match &self.main_session {
                    Some(session) => get(&step_id("resume"), &format!("/session/{session}"), out),
                    None => post(&step_id("start"), "/session", json!({}), out),
                }
            }
            ("resume", Err(error)) if error.status == 404 => out.observe(Observation::SessionMissing),
            // Another of OpenCode's clients may have given the session rules, which come after all others.
            ("resume", Ok(session)) if allows_unasked(session) => {
                let path = format!("/session/{}", self.main_session());
                patch(
                    &step_id("override"),
                    &path,
                    json!({"permission": overrides_for_session(session)}),
                    out,
                );
            }
            (_, Ok(session)) => self.handle_session_opened(session, out),
            (_, Err(error)) => {
                out.observe(Observation::StartRefused(format!("OpenCode would not start: {}", error.text)));
            }
        }
    }

    fn why_mode_cannot_hold(&self) -> Option<String> {
        if self.self_allowing_agents.is_empty() || self.consent.is_in(Mode::Full) {
            return None;
        }
        Some(format!(
            "These agents of OpenCode's would edit or run commands unasked, by rules that abide cannot override: {}. \
             Change those rules from `allow` to `ask`, or use the mode `full`.",
            self.self_allowing_agents.join(", ")
        ))
    }

    pub(super) fn set_mode(&mut self, mode: Mode, out: &mut Output) {
        self.consent.mode = Some(mode);
        if let Some(text) = self.why_mode_cannot_hold() {
            out.warn(text);
            // What is at work would go on with the rights of the old mode.
            if self.turn.is_some() {
                self.interrupt(out);
            }
            self.stop_all_children(out);
            // The next process refuses to start in this mode, unless the rules have changed by then.
            out.observe(Observation::Outdated);
        }
    }

    fn note_commands(&mut self, commands: &Value) {
        for command in commands.list() {
            let Some(name) = command["name"].as_str() else { continue };
            self.commands.push(name.into());
            if command["agent"].as_str().is_some_and(|agent| agent != PLAN_AGENT) {
                self.commands_with_own_agent.push(name.into());
            }
        }
    }

    fn catalog(&self, providers: &Value) -> Catalog {
        let mut catalog = Catalog::default();
        for model in models_of(providers) {
            let listing = Listing::new(&model.name, model.details["name"].text());
            catalog.models.push(ModelListing { efforts: Some(efforts_of(model.details)), ..listing.into() });
        }
        for name in &self.commands {
            catalog.commands.push(Listing::new(name, ""));
        }
        catalog.commands.push(Listing::new("compact", ""));
        catalog
    }

    fn handle_session_opened(&mut self, session: &Value, out: &mut Output) {
        self.main_session = session["id"].string();
        let model = &session["model"];
        self.model_seen = model["id"].as_str().map(|id| format!("{}/{id}", model["providerID"].text()));
        self.has_shell_denied =
            session["permission"] == json!([{"permission": "bash", "pattern": "*", "action": "deny"}]);
        self.is_ready = true;
        self.consent.report_mode(out);
        out.observe(Observation::Ready);
    }

    pub(super) fn note_context_window(&mut self, providers: &Value) {
        let models = models_of(providers);
        let in_use = models.iter().find(|model| Some(&model.name) == self.model_seen.as_ref());
        self.context_window = in_use.and_then(|model| model.details["limit"]["context"].as_u64());
    }
}

struct Model<'a> {
    /// It has the form `provider/model`.
    name: String,
    details: &'a Value,
}

fn models_of(providers: &Value) -> Vec<Model<'_>> {
    let mut models = Vec::new();
    for provider in providers["providers"].list() {
        for (id, details) in provider["models"].fields() {
            models.push(Model { name: format!("{}/{id}", provider["id"].text()), details });
        }
    }
    models
}

/// OpenCode calls a model's efforts its variants. They are the keys of an object, and so come in no useful order.
fn efforts_of(model: &Value) -> Vec<String> {
    const LEAST_FIRST: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
    let mut efforts: Vec<String> = model["variants"].fields().map(|(name, _)| name.clone()).collect();
    efforts.sort_by_key(|effort| LEAST_FIRST.iter().position(|known| known == effort).unwrap_or(usize::MAX));
    efforts
}

//! The handshake that opens the main conversation, and the mode that it runs in.

use abide_core::agent::Observation;
use abide_core::model::Mode;
use serde_json::{Map, Value, json};

use super::notices::inform;
use super::permissions::Policy;
use super::{Codex, HANDSHAKE, LIST_HOOKS, LIST_SKILLS};
use crate::adapter::{Catalog, Listing, ModelListing, Output};
use crate::delegation::{SERVER, TIMEOUT_MS};
use crate::json::Lenient;
use crate::rpc::Outcome;

pub(super) const SIGNED_OUT: &str = "Codex is not signed in. To go on, run `codex login`.";

impl Codex {
    pub(super) fn send_handshake_step(&mut self, method: &str, params: Value, out: &mut Output) {
        self.rpc.request(&format!("{HANDSHAKE}:{method}"), method, params, out);
    }

    /// The arms are in the order of the handshake's steps.
    pub(super) fn handle_handshake_reply(&mut self, method: &str, outcome: Outcome, out: &mut Output) {
        match (method, outcome) {
            ("initialize", Ok(_)) => {
                out.send(json!({"jsonrpc": "2.0", "method": "initialized"}));
                self.send_handshake_step("model/list", json!({}), out);
                self.send_handshake_step("account/read", json!({}), out);
            }
            ("model/list", models) => out.catalog = models.ok().map(|models| catalog(models["data"].list())),
            ("account/read", Ok(account)) if is_signed_out(&account) => {
                out.observe(Observation::StartRefused(SIGNED_OUT.into()));
            }
            ("account/read", _) if self.main_thread.is_none() => self.open_thread("thread/start", None, out),
            ("account/read", _) => self.send_handshake_step("modelProvider/list", json!({}), out),
            ("modelProvider/list", providers) => {
                self.configured_provider = providers.unwrap_or_default()["defaultProviderId"].string();
                self.send_handshake_step("thread/read", json!({"threadId": self.main_thread}), out);
            }
            ("thread/read", stored) => {
                let held_with = stored.unwrap_or_default()["thread"]["modelProvider"].string();
                self.resume_thread(held_with, out);
            }
            ("thread/resume" | "thread/fork", Err(error)) if is_archived(&error) => {
                self.send_handshake_step("thread/unarchive", json!({"threadId": self.main_thread}), out);
            }
            ("thread/unarchive", Ok(unarchived)) => {
                inform("This conversation was archived in Codex, and is now unarchived.".into(), out);
                self.resume_thread(unarchived["thread"]["modelProvider"].string(), out);
            }
            (_, Ok(opened)) => self.handle_thread_opened(&opened, out),
            ("thread/resume", Err(error)) if is_session_missing(&error) => {
                out.observe(Observation::SessionMissing);
            }
            (_, Err(error)) => {
                let text = format!("Codex would not start: {}", error["message"].text());
                out.observe(Observation::StartRefused(text));
            }
        }
    }

    /// A resumed session goes to the provider that its file names, and only a fork of it can go to another.
    fn resume_thread(&mut self, held_with: Option<String>, out: &mut Output) {
        let (Some(held_with), Some(configured)) = (held_with, self.configured_provider.clone()) else {
            // If the session is missing, the reply to this says so.
            return self.open_thread("thread/resume", None, out);
        };
        let accepted = self.accepted_provider.as_ref();
        if held_with == configured || accepted == Some(&held_with) {
            self.open_thread("thread/resume", None, out);
        } else if accepted == Some(&configured) {
            self.open_thread("thread/fork", Some(configured), out);
        } else {
            out.observe(Observation::OtherProvider { held_with, configured });
        }
    }

    fn open_thread(&mut self, method: &str, provider: Option<String>, out: &mut Output) {
        let mut params = self.thread_settings();
        params["model"] = json!(self.model);
        params["modelProvider"] = json!(provider);
        if let Some(thread) = &self.main_thread {
            params["threadId"] = json!(thread);
            params["excludeTurns"] = json!(true);
        }
        self.send_handshake_step(method, params, out);
    }

    fn handle_thread_opened(&mut self, opened: &Value, out: &mut Output) {
        self.main_thread = opened["thread"]["id"].string();
        self.rollout = opened["thread"]["path"].as_str().map(Into::into);
        if let Some(model) = opened["model"].string() {
            self.model = Some(model);
        }
        if self.effort.is_none() {
            self.effort = opened["reasoningEffort"].string();
        }
        self.report_model(out);
        if let Some(provider) = opened["modelProvider"].string() {
            out.observe(Observation::Provider(provider));
        }
        self.consent.report_mode(out);
        self.rpc.request(LIST_HOOKS, "hooks/list", json!({"cwds": [self.consent.dir]}), out);
        self.rpc.request(LIST_SKILLS, "skills/list", json!({"cwds": [self.consent.dir]}), out);
        out.observe(Observation::Ready);
    }

    pub(super) fn report_model(&self, out: &mut Output) {
        if let Some(name) = self.model.clone() {
            out.observe(Observation::Model { name, chosen: false });
        }
    }

    /// Returns what every thread is started or resumed with. A bare resume would lose the sandbox.
    pub(super) fn thread_settings(&self) -> Value {
        let mut config = Map::new();
        if let Some((key, profile)) = self.user_rules.profile_setting() {
            config.insert(key, profile);
        }
        if !self.trusted_folders.is_empty() {
            let mut projects = Map::new();
            for folder in &self.trusted_folders {
                projects.insert(folder.display().to_string(), json!({"trust_level": "trusted"}));
            }
            config.insert("projects".into(), projects.into());
        }
        if let Some([command, args @ ..]) = self.tools.as_deref() {
            let server = json!({
                "command": command,
                "args": args,
                "required": true,
                "default_tools_approval_mode": "approve",
                "tool_timeout_sec": TIMEOUT_MS / 1000,
                // Called from a script, a wait would be left running after half a minute.
                "omit_tools_from": ["deferred", "code_mode"],
            });
            config.insert(format!("mcp_servers.{SERVER}"), server);
        }
        let mut settings = json!({"cwd": self.consent.dir, "config": config});
        self.policy().apply_to_thread(&mut settings);
        settings
    }

    /// The launch always sets a mode.
    fn mode(&self) -> &Mode {
        self.consent.mode.as_ref().unwrap_or(&Mode::Ask)
    }

    pub(super) fn policy(&self) -> Policy {
        self.user_rules.policy(self.mode())
    }

    /// Naming a sandbox on a turn would drop what the user's configuration says of it, so another policy
    /// takes a new process.
    pub(super) fn set_mode(&mut self, mode: Mode, out: &mut Output) {
        if self.user_rules.policy(&mode) != self.policy() {
            self.is_outdated = true;
            out.observe(Observation::Outdated);
        }
        if self.is_turn_running_or_starting() && self.mode_of_turn.is_none() {
            self.mode_of_turn = self.consent.mode.clone();
        }
        self.consent.mode = Some(mode);
        self.report_running_mode(out);
    }

    /// A turn keeps the policy that it began with.
    pub(super) fn report_running_mode(&self, out: &mut Output) {
        if !self.is_outdated {
            return;
        }
        let running = match &self.mode_of_turn {
            Some(earlier) if self.user_rules.policy(earlier) != self.policy() => earlier,
            _ => self.mode(),
        };
        out.observe(Observation::Mode(running.clone()));
    }
}

fn is_signed_out(account: &Value) -> bool {
    account["requiresOpenaiAuth"].is_true() && account["account"].is_null()
}

fn is_session_missing(error: &Value) -> bool {
    let message = error["message"].text();
    message.contains("no rollout found") || message.contains("is empty")
}

fn is_archived(error: &Value) -> bool {
    error["message"].text().contains("is archived")
}

fn catalog(models: &[Value]) -> Catalog {
    let models = models.iter().map(model_listing);
    let compact = Listing::new("compact", "Summarize the conversation so far");
    Catalog { models: models.collect(), commands: vec![compact] }
}

fn model_listing(model: &Value) -> ModelListing {
    let listing = Listing::new(model["id"].text(), model["description"].text());
    let options = model["supportedReasoningEfforts"].list();
    let efforts = options.iter().filter_map(|option| option["reasoningEffort"].string()).collect();
    ModelListing { efforts: Some(efforts), ..listing.into() }
}

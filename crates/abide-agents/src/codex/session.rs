//! Launching Codex, its handshake, and its modes.

use std::path::PathBuf;

use abide_core::agent::Observation;
use abide_core::model::headline;
use serde_json::{Map, Value, json};

use super::Codex;
use super::config::{Config, project_folders};
use super::permissions::{CONFIGURED, OwnRules, default_mode};
use super::rollout::ARCHIVE;
use crate::consent::Consent;
use crate::delegation::{SERVER, TIMEOUT_MS};
use crate::json::Lenient;
use crate::protocol::{Facts, routes_any_provider};
use crate::{Catalog, EndBy, Feature, Launch, Listing, Output, Record, Setup};

pub const FACTS: Facts = Facts {
    launch,
    own_modes: &[CONFIGURED],
    features: &[
        Feature::EnforcesModes,
        Feature::Steer,
        Feature::StopTurn,
        Feature::Effort,
        Feature::Questions,
        Feature::Subagents,
    ],
    routes_by: |variable| routes_any_provider(variable) || variable == "CODEX_HOME",
    set_for_children: &["CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"],
    archive: Some(ARCHIVE),
    ..Facts::PLAIN
};

pub(super) const SIGN_IN: &str = "Codex is not signed in. To go on, run `codex login`.";

fn launch(setup: &Setup) -> Launch {
    let config = Config::read(&setup.surroundings);
    // abide has asked the user about whatever these hold. Left to itself, Codex would trust them for good.
    let trusted_folders = match config.trust_level {
        None => project_folders(&setup.surroundings).into_iter().map(Into::into).collect(),
        Some(_) => Vec::new(),
    };
    let mut codex = Codex {
        own_rules: OwnRules::of(&config, &setup.surroundings),
        trusted_folders,
        accepted_provider: setup.provider.map(Into::into),
        consent: Consent::new(setup.surroundings.dir, setup.settings),
        tag: format!("abide-{}-", setup.seed.get(..8).unwrap_or_default()),
        root: setup.session.map(Into::into),
        tools: setup.tools.map(Into::into),
        model: setup.settings.model.clone(),
        effort: setup.settings.effort.clone(),
        ..Codex::default()
    };
    codex.consent.mode.get_or_insert_with(|| default_mode(&config).into());
    let client = json!({"name": "abide", "title": "abide", "version": env!("CARGO_PKG_VERSION")});
    let mut handshake = Output::default();
    // The experimental part has plan mode, and the ending of commands.
    codex.greet(
        "initialize",
        json!({"clientInfo": client, "capabilities": {"experimentalApi": true}}),
        &mut handshake,
    );
    let (record, env, files) = (Record::Codex(Box::new(codex)), Vec::new(), Vec::new());
    Launch {
        bridge: None,
        args: vec!["app-server".into()],
        env,
        files,
        end_by: EndBy::Sigterm,
        record,
        handshake,
    }
}

impl Codex {
    fn greet(&mut self, method: &str, params: Value, out: &mut Output) {
        self.rpc.request(&format!("greet:{method}"), method, params, out);
    }

    pub(super) fn greeted(&mut self, method: &str, outcome: Result<Value, Value>, out: &mut Output) {
        match (method, outcome) {
            ("initialize", Ok(_)) => {
                out.print(json!({"jsonrpc": "2.0", "method": "initialized"}));
                self.greet("model/list", json!({}), out);
                self.greet("account/read", json!({}), out);
            }
            ("model/list", models) => out.catalog = models.ok().map(|models| catalog(models["data"].list())),
            ("account/read", Ok(account))
                if account["requiresOpenaiAuth"].is_true() && account["account"].is_null() =>
            {
                out.see(Observation::StartRefused(SIGN_IN.into()));
            }
            ("account/read", _) if self.root.is_none() => self.open("thread/start", None, out),
            ("account/read", _) => self.greet("modelProvider/list", json!({}), out),
            ("modelProvider/list", providers) => {
                self.configured_provider = providers.ok().and_then(|list| list["defaultProviderId"].owned());
                self.greet("thread/read", json!({"threadId": self.root}), out);
            }
            ("thread/read", stored) => {
                self.resume(stored.ok().and_then(|stored| stored["thread"]["modelProvider"].owned()), out)
            }
            (_, Ok(opened)) => {
                (self.root, self.rollout) =
                    (opened["thread"]["id"].owned(), opened["thread"]["path"].owned().map(Into::into));
                self.model = opened["model"].owned().or(self.model.take());
                self.effort = self.effort.take().or(opened["reasoningEffort"].owned());
                out.observations
                    .extend(self.model.clone().map(|name| Observation::Model { name, chosen: false }));
                out.observations.extend(opened["modelProvider"].owned().map(Observation::Provider));
                out.observations.extend(self.consent.mode.clone().map(|mode| Observation::Mode(mode.into())));
                out.see(Observation::Ready);
            }
            ("thread/resume", Err(error))
                if ["no rollout found", "is empty"]
                    .iter()
                    .any(|why| error["message"].text().contains(why)) =>
            {
                out.see(Observation::SessionMissing);
            }
            (_, Err(error)) => out.see(Observation::StartRefused(format!(
                "Codex would not start: {}",
                error["message"].text()
            ))),
        }
    }

    fn mode(&self) -> &str {
        self.consent.mode.as_deref().unwrap_or_default()
    }

    /// What every thread is started or resumed with. A bare resume would lose the sandbox.
    pub(super) fn settings(&self) -> Value {
        let mut config = Map::from_iter(self.own_rules.profile_setting());
        if !self.trusted_folders.is_empty() {
            let trust = |folder: &PathBuf| (folder.display().to_string(), json!({"trust_level": "trusted"}));
            config.insert("projects".into(), self.trusted_folders.iter().map(trust).collect());
        }
        if let Some([command, args @ ..]) = self.tools.as_deref() {
            // Called from a script, a wait would be left running after half a minute.
            let server = json!({
                "command": command, "args": args, "required": true, "default_tools_approval_mode": "approve",
                "tool_timeout_sec": TIMEOUT_MS / 1000, "omit_tools_from": ["deferred", "code_mode"],
            });
            config.insert(format!("mcp_servers.{SERVER}"), server);
        }
        let mut settings = json!({"cwd": self.consent.dir, "config": config});
        self.own_rules.policy(self.mode()).apply_to_thread(&mut settings);
        settings
    }

    /// A resumed session goes to the provider that its file names, and only a fork of it can go to another.
    fn resume(&mut self, held_with: Option<String>, out: &mut Output) {
        let (Some(held_with), Some(configured)) = (held_with, self.configured_provider.clone()) else {
            // Resuming reports a session that is missing.
            return self.open("thread/resume", None, out);
        };
        let accepted = self.accepted_provider.as_ref();
        if held_with == configured || accepted == Some(&held_with) {
            self.open("thread/resume", None, out);
        } else if accepted == Some(&configured) {
            self.open("thread/fork", Some(configured), out);
        } else {
            out.see(Observation::OtherProvider { held_with, configured });
        }
    }

    fn open(&mut self, method: &str, provider: Option<String>, out: &mut Output) {
        let mut params = self.settings();
        params["model"] = json!(self.model);
        params["modelProvider"] = json!(provider);
        if let Some(root) = &self.root {
            params["threadId"] = json!(root);
            params["excludeTurns"] = json!(true);
        }
        self.greet(method, params, out);
    }

    /// Naming a sandbox on a turn would drop what the user's configuration says of it, so another takes a new process.
    pub(super) fn set_mode(&mut self, mode: String, out: &mut Output) {
        if self.own_rules.policy(&mode) != self.own_rules.policy(self.mode()) {
            self.is_outdated = true;
            out.see(Observation::Outdated);
        }
        if self.turn.is_some() || !self.inputs.is_empty() {
            self.mode_of_turn = self.mode_of_turn.take().or(self.consent.mode.clone());
        }
        self.consent.mode = Some(mode);
        self.tell_running_mode(out);
    }

    /// A turn keeps the policy that it began with.
    pub(super) fn tell_running_mode(&self, out: &mut Output) {
        if self.is_outdated {
            let has_other_policy =
                |mode: &&str| self.own_rules.policy(mode) != self.own_rules.policy(self.mode());
            let mode = self.mode_of_turn.as_deref().filter(has_other_policy).unwrap_or(self.mode());
            out.see(Observation::Mode(mode.into()));
        }
    }

    /// Background work can keep an outdated process alive, and its turns must not keep a wider mode.
    pub(super) fn bind_turn(&self, params: &mut Value) {
        if self.is_outdated {
            self.own_rules.policy(self.mode()).apply_to_turn(params);
        }
    }
}

fn catalog(models: &[Value]) -> Catalog {
    let listing = |model: &Value| Listing {
        name: model["id"].text().into(),
        description: headline(model["description"].text(), 100),
    };
    let compact = Listing { name: "compact".into(), description: "Summarize the conversation so far".into() };
    Catalog { models: models.iter().map(listing).collect(), commands: vec![compact] }
}

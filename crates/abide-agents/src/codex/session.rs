//! Launching Codex, its handshake, and its modes.

use abide_core::agent::Observation;
use abide_core::model::headline;
use serde_json::{Value, json};

use super::Codex;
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

/// Whatever approval policy and sandbox the user's own `config.toml` sets.
const CONFIGURED: &str = "configured";
pub(super) const SIGN_IN: &str = "Codex is not signed in. To go on, run `codex login`.";

/// The approval policy and the sandbox. An approval does not lift the sandbox, so `ask` has to be able to write.
fn policy(mode: &str) -> Option<(&'static str, &'static str)> {
    match mode {
        "plan" => Some(("never", "read-only")),
        "ask" | "edits" => Some(("untrusted", "workspace-write")),
        "full" => Some(("never", "danger-full-access")),
        _ => None,
    }
}

/// The mode that the user's own `config.toml` sets. Codex would tell only along with the keys in that file,
/// which must stay out of the keeper's log.
fn users_mode(setup: &Setup) -> Option<&'static str> {
    let text = (setup.read)(&ARCHIVE.root_for(setup.env, setup.dir).join("config.toml"))?;
    let config: Value = toml::from_str(&text).ok()?;
    let setting = |name| {
        Some(&config["profiles"][config["profile"].text()][name])
            .filter(|set| !set.is_null())
            .unwrap_or(&config[name])
    };
    match (setting("approval_policy"), setting("sandbox_mode")) {
        (Value::Null, Value::Null) => None,
        (approval, sandbox) => ["plan", "full"]
            .into_iter()
            .find(|mode| policy(mode) == Some((approval.text(), sandbox.text())))
            .or(Some(CONFIGURED)),
    }
}

fn launch(setup: &Setup) -> Launch {
    let mut codex = Codex {
        consent: Consent::new(setup.dir, setup.settings),
        tag: format!("abide-{}-", setup.seed.get(..8).unwrap_or_default()),
        root: setup.session.map(Into::into),
        tools: setup.tools.map(Into::into),
        model: setup.settings.model.clone(),
        effort: setup.settings.effort.clone(),
        ..Codex::default()
    };
    codex.consent.mode.get_or_insert_with(|| users_mode(setup).unwrap_or("ask").into());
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
            ("account/read", _) => self.open(out),
            (_, Ok(opened)) => {
                (self.root, self.rollout) =
                    (opened["thread"]["id"].owned(), opened["thread"]["path"].owned().map(Into::into));
                self.model = opened["model"].owned().or(self.model.take());
                self.effort = self.effort.take().or(opened["reasoningEffort"].owned());
                out.observations
                    .extend(self.model.clone().map(|name| Observation::Model { name, chosen: false }));
                out.observations.extend(self.consent.mode.clone().map(Observation::Mode));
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

    /// What every thread is started or resumed with. A bare resume would lose the sandbox.
    pub(super) fn settings(&self) -> Value {
        let (approval, sandbox) = policy(self.consent.mode.as_deref().unwrap_or_default()).unzip();
        let mut settings = json!({"cwd": self.consent.dir, "approvalPolicy": approval, "sandbox": sandbox});
        if let Some([command, args @ ..]) = self.tools.as_deref() {
            // Called from a script, a wait would be left running after half a minute.
            settings["config"] = json!({format!("mcp_servers.{SERVER}"): {
                "command": command, "args": args, "required": true, "default_tools_approval_mode": "approve",
                "tool_timeout_sec": TIMEOUT_MS / 1000, "omit_tools_from": ["deferred", "code_mode"],
            }});
        }
        settings
    }

    fn open(&mut self, out: &mut Output) {
        let mut params = self.settings();
        params["model"] = json!(self.model);
        if let Some(root) = &self.root {
            (params["threadId"], params["excludeTurns"]) = (json!(root), json!(true));
        }
        self.greet(if self.root.is_some() { "thread/resume" } else { "thread/start" }, params, out);
    }

    /// Naming a sandbox on a turn would drop what the user's configuration says of it, so another takes a new process.
    pub(super) fn set_mode(&mut self, mode: String, out: &mut Output) {
        if policy(&mode) != policy(self.consent.mode.as_deref().unwrap_or_default()) {
            self.is_outdated = true;
            out.see(Observation::Outdated);
        }
        self.consent.mode = Some(mode);
    }

    /// Background work can keep an outdated process alive, and its turns must not keep a wider mode.
    pub(super) fn bind_turn(&self, params: &mut Value) {
        if let Some((approval, sandbox)) =
            self.consent.mode.as_deref().and_then(policy).filter(|_| self.is_outdated)
        {
            let kind = match sandbox {
                "read-only" => "readOnly",
                "workspace-write" => "workspaceWrite",
                _ => "dangerFullAccess",
            };
            let sandbox = json!({"type": kind, "excludeSlashTmp": kind == "workspaceWrite"});
            (params["approvalPolicy"], params["sandboxPolicy"]) = (json!(approval), sandbox);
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

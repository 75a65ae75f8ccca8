//! Launching OpenCode, and its handshake.

use abide_core::agent::Observation;
use abide_core::model::{Level, headline};
use serde_json::{Value, json};

use super::{OpenCode, Outcome, get, post, rules};
use crate::consent::Consent;
use crate::delegation::{SERVER, TIMEOUT_MS};
use crate::json::Lenient;
use crate::protocol::{Facts, routes_any_provider};
use crate::{Catalog, EndBy, Feature, Launch, Listing, Output, Record, Setup};

pub const FACTS: Facts = Facts {
    launch,
    features: &[
        Feature::EnforcesModes,
        Feature::Steer,
        Feature::Effort,
        Feature::Questions,
        Feature::Subagents,
        Feature::Cost,
    ],
    routes_by: |variable| routes_any_provider(variable) || variable.starts_with("OPENCODE_CONFIG"),
    set_for_children: &["OPENCODE_PID", "OPENCODE_SERVER_PASSWORD", "OPENCODE_SERVER_USERNAME"],
    ..Facts::PLAIN
};

fn launch(setup: &Setup) -> Launch {
    let mut opencode = OpenCode {
        consent: Consent::new(setup.surroundings.dir, setup.settings),
        tag: format!("msg_abide{}_", setup.seed.get(..8).unwrap_or_default()),
        root: setup.session.map(Into::into),
        model: setup.settings.model.clone(),
        effort: setup.settings.effort.clone(),
        ..OpenCode::default()
    };
    opencode.consent.mode.get_or_insert("ask".into());
    let env = [
        ("OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS", "1".into()),
        ("OPENCODE_ENABLE_QUESTION_TOOL", "1".into()),
        ("OPENCODE_CONFIG_CONTENT", going_on(setup.surroundings.env.get("OPENCODE_CONFIG_CONTENT"))),
        ("OPENCODE_PERMISSION", rules::asking(setup.surroundings.env.get("OPENCODE_PERMISSION"))),
    ];
    let mut handshake = Output::default();
    if let Some(command) = setup.tools {
        let config = json!({"type": "local", "command": command, "timeout": TIMEOUT_MS});
        post("tools", "/mcp", json!({"name": SERVER, "config": config}), &mut handshake);
    }
    for step in ["agent", "config", "mcp", "command"] {
        get(&format!("greet:{step}"), &format!("/{step}"), &mut handshake);
    }
    Launch {
        bridge: Some("opencode-bridge"),
        // Unlike `serve`, this aborts cleanly when its stdin closes. It serves the same API.
        args: vec!["acp".into()],
        env: env.map(|(name, value)| (name.into(), value)).into(),
        files: Vec::new(),
        end_by: EndBy::ClosingStdin,
        record: Record::OpenCode(Box::new(opencode)),
        handshake,
    }
}

/// Denying two calls that were made together would otherwise end the turn. What the user sets comes later, and wins.
fn going_on(users: Option<&String>) -> String {
    let users = users.map(|json| json.trim()).filter(|json| !json.is_empty()).unwrap_or("{}");
    let ours = r#"{"experimental":{"continue_loop_on_deny":true},"#;
    users.strip_prefix('{').map_or_else(|| users.into(), |rest| format!("{ours}{rest}"))
}

impl OpenCode {
    pub(super) fn greeted(&mut self, step: &str, outcome: Outcome, out: &mut Output) {
        let listing =
            |name: &str, about: &str| Listing { name: name.into(), description: headline(about, 100) };
        match (step, outcome) {
            ("agent", Ok(agents)) => match rules::Rules::of(agents.list()) {
                Some(rules) => self.rules = rules,
                None => out.see(Observation::StartRefused(
                    "This OpenCode cannot be made to ask before it acts.".into(),
                )),
            },
            ("config", Ok(config)) if config["shell"].is_string() => out.see(Observation::Notice(
                Level::Warning,
                "OpenCode's configuration names a `shell`, so a line such as `> file` runs unasked.".into(),
            )),
            ("config", _) => {}
            ("mcp", servers) => {
                for (name, _) in servers
                    .ok()
                    .and_then(Value::as_object)
                    .into_iter()
                    .flatten()
                    .filter(|(_, server)| server["status"] == "failed")
                {
                    out.see(Observation::Notice(
                        Level::Warning,
                        format!("The MCP server {name} failed to start."),
                    ));
                }
            }
            ("command", commands) => {
                for command in commands.map_or(&[][..], Value::list) {
                    self.commands.extend(command["name"].owned());
                    if command["agent"].as_str().is_some_and(|agent| agent != "plan") {
                        self.commands_with_own_agent.extend(command["name"].owned());
                    }
                }
                get("greet:models", "/config/providers", out);
            }
            ("models", providers) => {
                let models = providers
                    .into_iter()
                    .flat_map(models)
                    .map(|(name, model)| listing(&name, model["name"].text()));
                let commands =
                    self.commands.iter().map(String::as_str).chain(["compact"]).map(|name| listing(name, ""));
                out.catalog = Some(Catalog { models: models.collect(), commands: commands.collect() });
                match &self.root {
                    Some(root) => get("greet:resume", &format!("/session/{root}"), out),
                    None => post("greet:start", "/session", json!({}), out),
                }
            }
            ("resume", Err((404, _))) => out.see(Observation::SessionMissing),
            (_, Ok(session)) => {
                self.root = session["id"].owned();
                let model = &session["model"];
                self.model_seen =
                    model["id"].as_str().map(|id| format!("{}/{id}", model["providerID"].text()));
                out.observations.extend(self.consent.mode.clone().map(|mode| Observation::Mode(mode.into())));
                out.see(Observation::Ready);
            }
            (_, Err((_, why))) => {
                out.see(Observation::StartRefused(format!("OpenCode would not start: {why}")))
            }
        }
    }

    pub(super) fn note_window(&mut self, providers: Option<&Value>) {
        let model =
            providers.into_iter().flat_map(models).find(|(name, _)| Some(name) == self.model_seen.as_ref());
        self.context_window = model.and_then(|(_, model)| model["limit"]["context"].as_u64());
    }
}

fn models(providers: &Value) -> impl Iterator<Item = (String, &Value)> {
    providers["providers"].list().iter().flat_map(|provider| {
        provider["models"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(id, model)| (format!("{}/{id}", provider["id"].text()), model))
    })
}

//! The handshake.

use abide_core::agent::Observation;
use abide_core::model::{Level, headline};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Acp, SIGNED_OUT, reason};
use crate::consent::Consent;
use crate::delegation::SERVER;
use crate::json::Lenient;
use crate::protocol::{Facts, routes_any_provider};
use crate::{Catalog, EndBy, Feature, Launch, Listing, Output, Record, Setup};

pub const FACTS: Facts =
    Facts { launch, features: &[Feature::StopTurn], routes_by: routes_any_provider, ..Facts::PLAIN };

/// What the agent has said that it has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Offer {
    pub images: bool,
    pub modes: Vec<String>,
    /// The ids of the configuration options that hold the mode and the model, where it has no methods for them.
    pub mode_option: Option<String>,
    model_option: Option<String>,
    /// The mode that it is in, in its own words.
    pub mode: Option<String>,
    catalog: Catalog,
}

fn launch(setup: &Setup) -> Launch {
    let mut acp = Acp {
        consent: Consent::new(setup.surroundings.dir, setup.settings),
        session: setup.session.map(Into::into),
        tools: setup.tools.map(Into::into),
        model: setup.settings.model.clone(),
        cost_usd: setup.session.is_none().then_some(0.0),
        ..Acp::default()
    };
    // No capability is declared: the agent uses its own files and terminals.
    let client = json!({"name": "abide", "version": env!("CARGO_PKG_VERSION")});
    let mut handshake = Output::default();
    acp.rpc.request(
        "initialize",
        "initialize",
        json!({"protocolVersion": 1, "clientCapabilities": {}, "clientInfo": client}),
        &mut handshake,
    );
    let (args, env, files) = Default::default();
    Launch {
        bridge: None,
        args,
        env,
        files,
        end_by: EndBy::KillingIfBusy,
        record: Record::Acp(Box::new(acp)),
        handshake,
    }
}

pub(super) fn signed_out(error: &Value) -> String {
    format!(
        "The agent is not signed in ({}). To go on, run it in a terminal and sign in there.",
        reason(error)
    )
}

impl Acp {
    pub(super) fn greeted(&mut self, method: &str, outcome: Result<Value, Value>, out: &mut Output) {
        match (method, outcome) {
            ("mode", outcome) => self.mode_answered(outcome, out),
            (_, Err(error)) if self.is_ready => {
                out.see(Observation::Notice(
                    Level::Warning,
                    format!("The agent refused: {}", reason(&error)),
                ));
            }
            (_, Err(error)) if error["code"] == SIGNED_OUT => {
                out.see(Observation::StartRefused(signed_out(&error)))
            }
            ("session/load" | "session/resume", Err(_)) => out.see(Observation::SessionMissing),
            (_, Err(error)) => {
                out.see(Observation::StartRefused(format!("The agent would not start: {}", reason(&error))))
            }
            ("initialize", Ok(hello)) if hello["protocolVersion"] != 1 => {
                out.see(Observation::StartRefused(format!(
                    "The agent speaks version {} of ACP, and abide speaks 1.",
                    hello["protocolVersion"]
                )));
            }
            ("initialize", Ok(hello)) => self.open(&hello["agentCapabilities"], out),
            ("session/new" | "session/load" | "session/resume", Ok(opened)) => {
                self.session = opened["sessionId"].owned().or(self.session.take());
                self.note_offer(&opened, out);
                match self.model.take() {
                    Some(model) => self.set_model(model, out),
                    None => self.choose_first_mode(out),
                }
            }
            ("model", Ok(_)) => {
                out.observations
                    .extend(self.model.clone().map(|name| Observation::Model { name, chosen: false }));
                if !self.is_ready {
                    self.choose_first_mode(out);
                }
            }
            _ => {}
        }
    }

    fn open(&mut self, capabilities: &Value, out: &mut Output) {
        self.offer.images = capabilities["promptCapabilities"]["image"].is_true();
        let server = self
            .tools
            .as_deref()
            .and_then(<[_]>::split_first)
            .map(|(command, args)| json!({"name": SERVER, "command": command, "args": args, "env": []}));
        let params = json!({"cwd": self.consent.dir, "mcpServers": Vec::from_iter(server)});
        if self.session.is_some() && capabilities["sessionCapabilities"]["resume"].is_object() {
            self.call("session/resume", params, out);
        } else if self.session.is_some() && capabilities["loadSession"].is_true() {
            self.call("session/load", params, out);
        } else {
            out.observations.extend(self.session.take().map(|_| Observation::CannotResume));
            self.rpc.request("session/new", "session/new", params, out);
        }
    }

    fn note_offer(&mut self, opened: &Value, out: &mut Output) {
        let option = |category: &str| {
            opened["configOptions"]
                .list()
                .iter()
                .find(|option| option["category"] == category)
                .unwrap_or(&Value::Null)
        };
        let (mode, model, offer) = (option("mode"), option("model"), &mut self.offer);
        let listings = |list: &Value, id: &str| -> Vec<_> {
            let about =
                |entry: &Value| headline(entry["description"].as_str().unwrap_or(entry["name"].text()), 100);
            list.list()
                .iter()
                .filter_map(|entry| Some(Listing { name: entry[id].owned()?, description: about(entry) }))
                .collect()
        };
        let modes = [listings(&opened["modes"]["availableModes"], "id"), listings(&mode["options"], "value")]
            .concat();
        offer.modes = modes.into_iter().map(|mode| mode.name).collect();
        offer.mode = mode["currentValue"].owned().or(opened["modes"]["currentModeId"].owned());
        (offer.mode_option, offer.model_option) = (mode["id"].owned(), model["id"].owned());
        offer.catalog.models =
            [listings(&opened["models"]["availableModels"], "modelId"), listings(&model["options"], "value")]
                .concat();
        out.catalog = Some(offer.catalog.clone());
        let name = model["currentValue"].owned().or(opened["models"]["currentModelId"].owned());
        out.observations.extend(name.map(|name| Observation::Model { name, chosen: false }));
    }

    pub(super) fn list_commands(&mut self, commands: &[Value], out: &mut Output) {
        let listing = |command: &Value| Listing {
            name: command["name"].text().into(),
            description: headline(command["description"].text(), 100),
        };
        // They are not kept, since this record is stored again with every batch.
        out.catalog =
            Some(Catalog { commands: commands.iter().map(listing).collect(), ..self.offer.catalog.clone() });
    }

    pub(super) fn set_model(&mut self, model: String, out: &mut Output) {
        match self.offer.model_option.clone() {
            Some(option) => self.change(
                "model",
                "session/set_config_option",
                json!({"configId": option, "value": model}),
                out,
            ),
            None => self.change("model", "session/set_model", json!({"modelId": model}), out),
        }
        self.model = Some(model);
    }

    pub(super) fn change(&mut self, purpose: &str, method: &str, mut params: Value, out: &mut Output) {
        params["sessionId"] = json!(self.session);
        self.rpc.request(purpose, method, params, out);
    }

    pub(super) fn ready(&mut self, out: &mut Output) {
        if !std::mem::replace(&mut self.is_ready, true) {
            out.observations.extend(self.consent.mode.clone().map(|mode| Observation::Mode(mode.into())));
            out.see(Observation::Ready);
        }
    }
}

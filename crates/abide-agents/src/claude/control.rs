//! Control requests: the handshake, and changing the model or the mode.

use abide_core::agent::Observation;
use abide_core::model::{Level, headline};
use serde_json::{Value, json};

use super::Claude;
use super::modes::{BYPASS, its_mode, our_mode};
use super::wake_ups::LIST_WAKE_UPS;
use crate::json::Lenient;
use crate::{Catalog, Files, Listing, Output};

/// The handshake's last step, where one is needed, told apart from a later change of mode.
const FIRST_MODE: &str = "first_mode";

impl Claude {
    /// A request's id starts with its purpose, so that the reply needs no table to be understood.
    pub(super) fn control_for(&mut self, purpose: &str, request: Value, out: &mut Output) {
        self.controls_sent += 1;
        let id = format!("{purpose}#{}", self.controls_sent);
        out.print(json!({"type": "control_request", "request_id": id, "request": request}));
    }

    pub(super) fn control(&mut self, request: Value, out: &mut Output) {
        self.control_for(&request["subtype"].owned().unwrap_or_default(), request, out);
    }

    pub(super) fn greet(&mut self, out: &mut Output) {
        self.initialize_for("initialize", out);
    }

    /// It can be repeated, and its reply says how the session stands.
    pub(super) fn initialize_for(&mut self, purpose: &str, out: &mut Output) {
        // Without the affordance, an interrupt kills every background subagent for good.
        self.control_for(purpose, json!({"subtype": "initialize", "perTaskStopAffordance": true}), out);
    }

    pub(super) fn control_response(&mut self, response: &Value, files: &dyn Files, out: &mut Output) {
        // The echo of our own answer to one of its requests has no purpose in its id.
        let Some((purpose, _)) = response["request_id"].text().split_once('#') else { return };
        let body = &response["response"];
        match (purpose, response["subtype"] == "success") {
            ("initialize", true) => {
                out.catalog = Some(catalog(body));
                self.wake_ups_listed(body, files, out);
                let was_chosen = self.mode.is_some();
                self.mode = body["current_permission_mode"].owned().or(self.mode.take());
                self.may_bypass = self.mode.as_deref() == Some(BYPASS);
                if was_chosen || self.mode.as_deref() == Some("default") {
                    self.ready(out);
                } else {
                    self.control(json!({"subtype": "get_settings"}), out);
                }
            }
            // A mode that the user set stands. One that is only Claude Code's own default does not.
            ("get_settings", true) if body["effective"]["permissions"]["defaultMode"].is_string() => {
                self.ready(out)
            }
            ("get_settings", _) => {
                self.control_for(
                    FIRST_MODE,
                    json!({"subtype": "set_permission_mode", "mode": "default"}),
                    out,
                );
            }
            (FIRST_MODE, true) => {
                self.mode = Some("default".into());
                self.ready(out);
            }
            ("initialize" | FIRST_MODE, false) => out.see(Observation::StartRefused(refusal(response))),
            ("set_permission_mode", false) => {
                out.see(Observation::Notice(Level::Warning, refusal(response)));
                self.tell_mode(out);
            }
            (LIST_WAKE_UPS, true) => self.wake_ups_listed(body, files, out),
            ("set_model", false) => out.see(Observation::Notice(Level::Warning, refusal(response))),
            _ => {}
        }
    }

    fn ready(&mut self, out: &mut Output) {
        self.tell_mode(out);
        out.see(Observation::Ready);
    }

    fn tell_mode(&self, out: &mut Output) {
        out.observations.extend(self.mode.as_deref().map(|mode| Observation::Mode(our_mode(mode).into())));
    }

    pub(super) fn mode_reported(&mut self, mode: &Value, out: &mut Output) {
        if mode.is_string() && mode.as_str() != self.mode.as_deref() {
            self.mode = mode.owned();
            self.tell_mode(out);
        }
    }

    pub(super) fn set_mode(&mut self, mode: &str, out: &mut Output) {
        match its_mode(mode) {
            BYPASS if !self.may_bypass => {
                out.see(Observation::Outdated);
                self.tell_mode(out);
            }
            mode => self.control(json!({"subtype": "set_permission_mode", "mode": mode}), out),
        }
    }

    pub(super) fn set_model(&mut self, model: &str, out: &mut Output) {
        // The next name that it reports is then not taken for a choice made with `/model`.
        self.model = None;
        self.control(json!({"subtype": "set_model", "model": model}), out);
    }

    /// Sent at the start of every turn.
    pub(super) fn init(&mut self, frame: &Value, out: &mut Output) {
        if let Some(session) = frame["session_id"].owned() {
            self.session.clone_from(&session);
            out.see(Observation::Session(session));
        }
        if let Some(name) = frame["model"].owned() {
            let chosen = self.model.replace(name.clone()).is_some_and(|before| before != name);
            out.see(Observation::Model { name, chosen });
        }
        self.mode_reported(&frame["permissionMode"], out);
        for server in frame["mcp_servers"].list().iter().filter(|server| server["status"] == "failed") {
            let name = server["name"].text().to_owned();
            if !self.mcp_failures.contains(&name) {
                out.see(Observation::Notice(
                    Level::Warning,
                    format!("The MCP server {name} failed to start."),
                ));
                self.mcp_failures.push(name);
            }
        }
    }

    pub(super) fn control_request(&mut self, frame: &Value, out: &mut Output) {
        if frame["request"]["subtype"] == "can_use_tool" {
            return self.ask(frame["request_id"].text(), &frame["request"], out);
        }
        // Left unanswered, it would wait for ever.
        let (id, error) = (&frame["request_id"], "abide does not support this");
        let response = json!({"subtype": "error", "request_id": id, "error": error});
        out.print(json!({"type": "control_response", "response": response}));
        out.see(Observation::Unknown(frame.to_string()));
    }
}

fn refusal(response: &Value) -> String {
    format!("Claude Code refused: {}", response["error"].text())
}

fn catalog(body: &Value) -> Catalog {
    let listings = |list: &str, name: &str| {
        let listing = |entry: &Value| Listing {
            name: entry[name].text().into(),
            description: headline(entry["description"].text(), 100),
        };
        body[list].list().iter().map(listing).collect()
    };
    Catalog { models: listings("models", "value"), commands: listings("commands", "name") }
}

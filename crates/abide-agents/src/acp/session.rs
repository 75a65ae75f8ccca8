//! Launching the agent, its handshake, and changing its model.

use abide_core::agent::Observation;
use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    AgentCapabilities, Error, ErrorCode, Implementation, InitializeRequest, InitializeResponse,
    LoadSessionRequest, McpServer, McpServerStdio, NewSessionRequest, ResumeSessionRequest,
    SessionConfigValueId, SetSessionConfigOptionRequest,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Acp;
use super::decode::{self, Outcome, reason};
use super::offer::non_empty;
use crate::adapter::Output;
use crate::capabilities::{Feature, ProtocolFacts};
use crate::consent::Consent;
use crate::delegation::SERVER;
use crate::launch::{EndBy, Launch, Setup};

// Each of these methods is also the purpose of its request.
const INITIALIZE: &str = "initialize";
const NEW_SESSION: &str = "session/new";
const LOAD_SESSION: &str = "session/load";
const RESUME_SESSION: &str = "session/resume";
/// The purpose of a request that changes the model, by whichever method.
const SET_MODEL: &str = "model";

pub const FACTS: ProtocolFacts = ProtocolFacts {
    own_modes: &[],
    features: &[Feature::StopTurn],
    set_for_children: &[],
    sign_in_check: None,
};

pub fn launch(setup: &Setup) -> Launch<Box<Acp>> {
    let mut acp = Acp {
        consent: Consent::new(setup.surroundings.dir, setup.settings),
        session: setup.session.map(String::from),
        tools: setup.tools.map(Vec::from),
        model: setup.settings.model.clone(),
        // What a resumed session has cost is unknown until the agent says.
        cost_usd: if setup.session.is_none() { Some(0.0) } else { None },
        ..Acp::default()
    };
    // No capability is declared: the agent uses its own files and terminals.
    let client = Implementation::new("abide", env!("CARGO_PKG_VERSION"));
    let request = InitializeRequest::new(ProtocolVersion::V1).client_info(client);
    let mut handshake = Output::default();
    acp.rpc.request(INITIALIZE, INITIALIZE, request, &mut handshake);
    Launch::new(Box::new(acp), handshake, EndBy::KillingIfBusy)
}

pub(super) fn signed_out_text(error: &Error) -> String {
    format!(
        "The agent is not signed in ({}). To go on, run it in a terminal and sign in there.",
        reason(error)
    )
}

impl Acp {
    pub(super) fn handle_session_reply(&mut self, purpose: &str, outcome: Outcome, out: &mut Output) {
        let result = match outcome {
            Ok(result) => result,
            Err(error) => return self.handle_session_error(purpose, &error, out),
        };
        match purpose {
            INITIALIZE => self.handle_initialized(&result, out),
            NEW_SESSION | LOAD_SESSION | RESUME_SESSION => self.handle_session_opened(&result, out),
            SET_MODEL => {
                if let Some(name) = self.model.clone() {
                    out.observe(Observation::Model { name, chosen: false });
                }
                if !self.is_ready {
                    self.choose_first_mode(out);
                }
            }
            _ => {}
        }
    }

    fn handle_session_error(&self, purpose: &str, error: &Error, out: &mut Output) {
        if !self.is_ready && error.code == ErrorCode::AuthRequired {
            out.observe(Observation::StartRefused(signed_out_text(error)));
        } else if !self.is_ready && matches!(purpose, LOAD_SESSION | RESUME_SESSION) {
            out.observe(Observation::SessionMissing);
        } else {
            self.report_refusal(error, out);
        }
    }

    pub(super) fn report_refusal(&self, error: &Error, out: &mut Output) {
        if self.is_ready {
            out.warn(format!("The agent refused: {}", reason(error)));
        } else {
            out.observe(Observation::StartRefused(format!("The agent would not start: {}", reason(error))));
        }
    }

    fn handle_initialized(&mut self, result: &Value, out: &mut Output) {
        match InitializeResponse::deserialize(result) {
            Ok(response) if response.protocol_version == ProtocolVersion::V1 => {
                self.open_session(&response.agent_capabilities, out);
            }
            _ => {
                let version = &result["protocolVersion"];
                let text = format!("The agent speaks version {version} of ACP, and abide speaks 1.");
                out.observe(Observation::StartRefused(text));
            }
        }
    }

    fn open_session(&mut self, capabilities: &AgentCapabilities, out: &mut Output) {
        self.offer.takes_images = capabilities.prompt_capabilities.image;
        let dir = self.consent.dir.clone();
        let mut servers = Vec::new();
        if let Some([command, args @ ..]) = self.tools.as_deref() {
            servers.push(McpServer::Stdio(McpServerStdio::new(SERVER, command).args(args.to_vec())));
        }
        if self.session.is_some() {
            if capabilities.session_capabilities.resume.is_some() {
                let request = ResumeSessionRequest::new(self.session_id(), dir).mcp_servers(servers);
                return self.rpc.request(RESUME_SESSION, RESUME_SESSION, request, out);
            }
            if capabilities.load_session {
                let request = LoadSessionRequest::new(self.session_id(), dir).mcp_servers(servers);
                return self.rpc.request(LOAD_SESSION, LOAD_SESSION, request, out);
            }
            self.session = None;
            out.observe(Observation::CannotResume);
        }
        self.rpc.request(NEW_SESSION, NEW_SESSION, NewSessionRequest::new(dir).mcp_servers(servers), out);
    }

    fn handle_session_opened(&mut self, result: &Value, out: &mut Output) {
        let session = decode::opened_session(result);
        if let Some(id) = non_empty(&session.session_id.0) {
            self.session = Some(id);
        }
        self.offer.take_modes(&session);
        let current_model = self.offer.take_models(&session, &result["models"]);
        out.catalog = Some(self.offer.catalog.clone());
        if let Some(name) = current_model {
            out.observe(Observation::Model { name, chosen: false });
        }
        match self.model.take() {
            Some(model) => self.set_model(model, out),
            None => self.choose_first_mode(out),
        }
    }

    pub(super) fn set_model(&mut self, model: String, out: &mut Output) {
        match self.offer.model_option.clone() {
            Some(option) => self.set_config_option(SET_MODEL, option, &model, out),
            None => {
                // This method is from an earlier draft of the protocol, and has no type any more.
                let params = json!({"sessionId": self.session_id(), "modelId": model});
                self.rpc.request(SET_MODEL, "session/set_model", params, out);
            }
        }
        self.model = Some(model);
    }

    pub(super) fn set_config_option(&mut self, purpose: &str, option: String, value: &str, out: &mut Output) {
        let value = SessionConfigValueId::new(value);
        let request = SetSessionConfigOptionRequest::new(self.session_id(), option, value);
        self.rpc.request(purpose, "session/set_config_option", request, out);
    }

    /// Ends the handshake, unless it has ended already.
    pub(super) fn become_ready(&mut self, out: &mut Output) {
        if !self.is_ready {
            self.is_ready = true;
            self.consent.report_mode(out);
            out.observe(Observation::Ready);
        }
    }
}

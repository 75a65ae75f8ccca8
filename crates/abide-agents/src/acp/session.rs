//! Launching the agent, its handshake, and changing its model.

use abide_core::agent::Observation;
use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    AuthenticateRequest, ClientCapabilities, ClientSessionCapabilities, CompactionCapabilities, Error,
    ErrorCode, Implementation, InitializeRequest, InitializeResponse, LoadSessionRequest, McpServer,
    McpServerStdio, NewSessionRequest, NoticeCapabilities, ResumeSessionRequest, SessionConfigValueId,
    SetSessionConfigOptionRequest,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Acp;
use super::decode::{self, Outcome, reason};
use super::offer::non_empty;
use super::sign_in::SignIn;
use crate::adapter::Output;
use crate::capabilities::{Feature, ProtocolFacts};
use crate::consent::Consent;
use crate::delegation::SERVER;
use crate::deputy::DeputyLink;
use crate::gemini;
use crate::launch::{EndBy, Launch, Setup};

// Each of these methods is also the purpose of its request.
const INITIALIZE: &str = "initialize";
const AUTHENTICATE: &str = "authenticate";
const NEW_SESSION: &str = "session/new";
const LOAD_SESSION: &str = "session/load";
const RESUME_SESSION: &str = "session/resume";
/// The purpose of a request that changes the model, by whichever method.
const SET_MODEL: &str = "model";

/// The ways in which agents say that they have no such session. The last two are Gemini CLI's.
const MISSING_PHRASES: [&str; 6] = [
    "not found",
    "no such",
    "does not exist",
    "unknown session",
    "no previous sessions",
    "invalid session identifier",
];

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
        sign_in: SignIn::new(&setup.surroundings),
        geminis_skipped_hooks: gemini::skipped_hooks(&setup.surroundings),
        deputy: DeputyLink::present(),
        ..Acp::default()
    };
    // abide declares only what it can show. The agent uses its own files and terminals.
    let shown = ClientSessionCapabilities::new()
        .notices(NoticeCapabilities::new())
        .compaction(CompactionCapabilities::new());
    let client = Implementation::new("abide", env!("CARGO_PKG_VERSION"));
    let request = InitializeRequest::new(ProtocolVersion::V1)
        .client_info(client)
        .client_capabilities(ClientCapabilities::new().session(shown));
    let mut handshake = Output::default();
    acp.rpc.request(INITIALIZE, INITIALIZE, request, &mut handshake);
    Launch {
        bridge: Some("acp-bridge".into()),
        ..Launch::new(Box::new(acp), handshake, EndBy::KillingIfBusy)
    }
}

/// The protocol's code for this is optional, and most agents only say it in words.
fn says_session_is_missing(error: &Error) -> bool {
    let text = reason(error).to_lowercase();
    let is_said_of_session =
        text.contains("session") && MISSING_PHRASES.iter().any(|phrase| text.contains(phrase));
    error.code == ErrorCode::ResourceNotFound || is_said_of_session
}

impl Acp {
    pub(super) fn handle_session_reply(&mut self, purpose: &str, outcome: Outcome, out: &mut Output) {
        let result = match outcome {
            Ok(result) => result,
            Err(error) => return self.handle_session_error(purpose, &error, out),
        };
        match purpose {
            INITIALIZE => self.handle_initialized(&result, out),
            AUTHENTICATE => self.open_session(out),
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

    fn handle_session_error(&mut self, purpose: &str, error: &Error, out: &mut Output) {
        let is_resuming = matches!(purpose, LOAD_SESSION | RESUME_SESSION);
        if self.is_ready {
            self.report_refusal(error, out);
        } else if error.code == ErrorCode::AuthRequired || purpose == AUTHENTICATE {
            self.handle_signed_out(error, out);
        } else if is_resuming && says_session_is_missing(error) {
            out.observe(Observation::SessionMissing);
        } else if is_resuming {
            out.observe(Observation::SessionUnreadable(reason(error).into()));
        } else {
            self.report_refusal(error, out);
        }
    }

    fn handle_signed_out(&mut self, error: &Error, out: &mut Output) {
        match self.sign_in.take_method(self.offer.is_gemini) {
            Some(method) => {
                self.rpc.request(AUTHENTICATE, AUTHENTICATE, AuthenticateRequest::new(method), out)
            }
            None => out.observe(Observation::StartRefused(self.sign_in.signed_out_text(error))),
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
                self.offer.take_capabilities(&response.agent_capabilities);
                self.offer.is_gemini = result["agentInfo"]["name"] == gemini::NAME_IN_ACP;
                self.sign_in.note_offer(&result["authMethods"]);
                self.report_skipped_hooks(out);
                self.sign_in_or_open_session(out);
            }
            _ => {
                let version = &result["protocolVersion"];
                let text = format!("The agent speaks version {version} of ACP, and abide speaks 1.");
                out.observe(Observation::StartRefused(text));
            }
        }
    }

    fn report_skipped_hooks(&self, out: &mut Output) {
        if self.offer.is_gemini && self.session.is_none() && !self.geminis_skipped_hooks.is_empty() {
            let events = self.geminis_skipped_hooks.join(", ");
            out.warn(format!(
                "Gemini CLI does not run these hooks of yours when it is driven over ACP: {events}."
            ));
        }
    }

    fn sign_in_or_open_session(&mut self, out: &mut Output) {
        if self.sign_in.must_come_first(self.offer.is_gemini)
            && let Some(method) = self.sign_in.take_method(self.offer.is_gemini)
        {
            self.rpc.request(AUTHENTICATE, AUTHENTICATE, AuthenticateRequest::new(method), out);
        } else {
            self.open_session(out);
        }
    }

    fn open_session(&mut self, out: &mut Output) {
        let dir = self.consent.dir.clone();
        let mut servers = Vec::new();
        if let Some([command, args @ ..]) = self.tools.as_deref() {
            servers.push(McpServer::Stdio(McpServerStdio::new(SERVER, command).args(args.to_vec())));
        }
        if self.session.is_some() {
            if self.offer.can_resume {
                let request = ResumeSessionRequest::new(self.session_id(), dir).mcp_servers(servers);
                return self.rpc.request(RESUME_SESSION, RESUME_SESSION, request, out);
            }
            if self.offer.can_load {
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

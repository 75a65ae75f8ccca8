//! The modes, models and commands that the agent says it has.

use agent_client_protocol_schema::v1::{
    AgentCapabilities, AvailableCommand, NewSessionResponse, SessionConfigKind, SessionConfigOption,
    SessionConfigOptionCategory, SessionConfigSelectOption, SessionConfigSelectOptions,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::adapter::{Catalog, Listing, ModelListing};
use crate::json::Lenient;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct AgentOffer {
    #[serde(rename = "images")]
    pub takes_images: bool,
    pub can_resume: bool,
    pub can_load: bool,
    pub is_gemini: bool,
    /// The agent's own names for its modes.
    pub modes: Vec<String>,
    /// The id of the configuration option that holds the mode, if the agent has no method for that.
    pub mode_option: Option<String>,
    /// The id of the configuration option that holds the model, if the agent has no method for that.
    pub model_option: Option<String>,
    /// The agent's own name for the mode that it is in.
    #[serde(rename = "mode")]
    pub current_mode: Option<String>,
    pub catalog: Catalog,
}

impl AgentOffer {
    pub fn take_capabilities(&mut self, capabilities: &AgentCapabilities) {
        self.takes_images = capabilities.prompt_capabilities.image;
        self.can_resume = capabilities.session_capabilities.resume.is_some();
        self.can_load = capabilities.load_session;
    }

    pub fn take_modes(&mut self, session: &NewSessionResponse) {
        self.modes.clear();
        self.current_mode = None;
        self.mode_option = None;
        if let Some(state) = &session.modes {
            self.modes.extend(state.available_modes.iter().map(|mode| mode.id.to_string()));
            self.current_mode = non_empty(&state.current_mode_id.0);
        }
        let options = session.config_options.as_deref().unwrap_or_default();
        if let Some(selector) = Selector::find(options, SessionConfigOptionCategory::Mode) {
            self.modes.extend(selector.choices.into_iter().map(|choice| choice.name));
            self.mode_option = selector.id;
            if selector.current.is_some() {
                self.current_mode = selector.current;
            }
        }
    }

    /// Returns the model that the session uses. `draft_models` is the `models` field of an earlier draft of
    /// the protocol, which has no type any more and which agents still send.
    pub fn take_models(&mut self, session: &NewSessionResponse, draft_models: &Value) -> Option<String> {
        self.catalog.models.clear();
        self.model_option = None;
        for model in draft_models["availableModels"].list() {
            if let Some(id) = model["modelId"].as_str() {
                let description = model["description"].as_str().unwrap_or(model["name"].text());
                self.catalog.models.push(Listing::new(id, description).into());
            }
        }
        let draft_current = draft_models["currentModelId"].string();

        let options = session.config_options.as_deref().unwrap_or_default();
        let Some(selector) = Selector::find(options, SessionConfigOptionCategory::Model) else {
            return draft_current;
        };
        self.catalog.models.extend(selector.choices.into_iter().map(ModelListing::from));
        self.model_option = selector.id;
        selector.current.or(draft_current)
    }

    /// The commands are not kept, since the adapter is stored again with every batch.
    pub fn catalog_with(&self, commands: &[AvailableCommand]) -> Catalog {
        let commands = commands.iter().map(|command| Listing::new(&command.name, &command.description));
        Catalog { models: self.catalog.models.clone(), commands: commands.collect() }
    }
}

/// A configuration option whose value is picked from a list.
pub(super) struct Selector {
    id: Option<String>,
    pub current: Option<String>,
    choices: Vec<Listing>,
}

impl Selector {
    pub fn find(options: &[SessionConfigOption], category: SessionConfigOptionCategory) -> Option<Self> {
        let option = options.iter().find(|option| option.category.as_ref() == Some(&category))?;
        let SessionConfigKind::Select(select) = &option.kind else { return None };
        let choices = match &select.options {
            SessionConfigSelectOptions::Ungrouped(choices) => choices.iter().map(listing).collect(),
            SessionConfigSelectOptions::Grouped(groups) => {
                groups.iter().flat_map(|group| &group.options).map(listing).collect()
            }
            _ => Vec::new(),
        };
        Some(Self { id: non_empty(&option.id.0), current: non_empty(&select.current_value.0), choices })
    }
}

fn listing(choice: &SessionConfigSelectOption) -> Listing {
    Listing::new(&choice.value.0, choice.description.as_ref().unwrap_or(&choice.name))
}

/// An id that the agent left out is decoded as an empty one.
pub(super) fn non_empty(id: &str) -> Option<String> {
    if id.is_empty() { None } else { Some(id.into()) }
}

//! Which variables choose the account or the endpoint that a conversation goes to.

use std::path::Path;

use crate::surroundings::Surroundings;

/// The variable in which the user names one of an ACP agent's ways to sign in.
pub(crate) const AUTH_METHOD_VARIABLE: &str = "ABIDE_AUTH_METHOD";

/// The providers whose keys an agent of many providers picks up with no configuration, by how their variables start.
const PROVIDERS: [&str; 25] = [
    "AI_GATEWAY",
    "ANTHROPIC",
    "AZURE",
    "AZURE_OPENAI",
    "CEREBRAS",
    "COHERE",
    "DASHSCOPE",
    "DEEPINFRA",
    "DEEPSEEK",
    "FIREWORKS",
    "GEMINI",
    "GOOGLE",
    "GOOGLE_GENERATIVE_AI",
    "GROQ",
    "MINIMAX",
    "MISTRAL",
    "MOONSHOT",
    "NVIDIA",
    "OLLAMA",
    "OPENAI",
    "OPENROUTER",
    "PERPLEXITY",
    "TOGETHER",
    "XAI",
    "ZHIPU",
];

/// It looks at the agent's settings, since those can name variables.
pub type FindAccountVariables = fn(&Surroundings) -> AccountVariables;

pub struct AccountVariables {
    /// Whether a variable is one that the agent always reads.
    pub(crate) is_built_in: fn(&str) -> bool,
    /// The variables that its settings name.
    pub(crate) configured: Vec<String>,
}

impl AccountVariables {
    pub fn contains(&self, variable: &str) -> bool {
        (self.is_built_in)(variable) || self.configured.iter().any(|configured| configured == variable)
    }
}

/// An agent that abide does not know may use any provider, or a key that is named after its own program.
pub fn of_unknown_agent(surroundings: &Surroundings) -> AccountVariables {
    let mut configured = vec![AUTH_METHOD_VARIABLE.into()];
    if let Some(program) = surroundings.command.first().and_then(|program| Path::new(program).file_stem()) {
        let program = program.to_string_lossy();
        let first_word = program.split('-').next().unwrap_or_default();
        configured.extend(variables_of_provider(&program));
        configured.extend(variables_of_provider(first_word));
    }
    AccountVariables { is_built_in: is_of_known_provider, configured }
}

pub(crate) fn is_of_known_provider(variable: &str) -> bool {
    let provider = variable.strip_suffix("_API_KEY").or(variable.strip_suffix("_BASE_URL"));
    provider.is_some_and(|provider| PROVIDERS.contains(&provider))
}

/// The variables that a provider with this name has by custom.
pub(crate) fn variables_of_provider(name: &str) -> [String; 2] {
    let prefix = name.to_uppercase().replace('-', "_");
    [format!("{prefix}_API_KEY"), format!("{prefix}_BASE_URL")]
}

//! What is particular to Gemini CLI, beyond the ACP that it speaks.

mod folder;
mod history;

pub use self::history::history_format;
use crate::accounts::AccountVariables;
use crate::capabilities::Program;

pub const PROGRAM: Program = Program {
    name: "gemini",
    args: &["--acp"],
    package: "@google/gemini-cli",
    tested: "0.72.0",
    folder_rules: &folder::RULES,
    account_variables: |_| AccountVariables {
        is_built_in: |variable| ACCOUNT_VARIABLES.contains(&variable),
        configured: Vec::new(),
    },
};

const ACCOUNT_VARIABLES: [&str; 9] = [
    "GEMINI_API_KEY",
    "GEMINI_CLI_HOME",
    "GOOGLE_API_KEY",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "GOOGLE_CLOUD_PROJECT",
    "GOOGLE_GEMINI_BASE_URL",
    "GOOGLE_GENAI_USE_GCA",
    "GOOGLE_GENAI_USE_VERTEXAI",
    "GOOGLE_VERTEX_BASE_URL",
];

/// Gemini CLI announces a change of mode as if its model had said this text, and the model can say the same.
pub fn announced_mode(text: &str) -> Option<&str> {
    text.strip_prefix("[MODE_UPDATE] ")
}

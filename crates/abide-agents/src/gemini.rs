//! What is particular to Gemini CLI, beyond the ACP that it speaks.

mod folder;
mod history;

use std::path::Path;

pub use self::history::history_format;
use crate::accounts::AccountVariables;
use crate::capabilities::Program;
use crate::surroundings::Surroundings;

/// What Gemini CLI calls itself in its reply to `initialize`.
pub const NAME_IN_ACP: &str = "gemini-cli";

/// Gemini CLI sits out a wait of up to this long, and takes a longer one for a quota that is used up.
const LONGEST_RETRY_WAIT_SECONDS: f64 = 300.0;
const USAGE_LIMIT_PHRASES: [&str; 6] =
    ["daily quota", "quota will reset", "limit: 0,", "spending cap", "spend cap", "usage limit"];

const SYSTEM_SETTINGS_FILES: [&str; 2] =
    ["/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json"];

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

/// Over ACP, only its words tell a quota that is used up from a rate limit that passes in moments.
pub fn says_allowance_is_used_up(error: &str) -> bool {
    let error = error.to_lowercase();
    let asks_for_long_wait =
        suggested_wait_seconds(&error).is_some_and(|wait| wait > LONGEST_RETRY_WAIT_SECONDS);
    asks_for_long_wait || USAGE_LIMIT_PHRASES.iter().any(|phrase| error.contains(phrase))
}

/// Gemini CLI also gives the code 500 to any error that has no status, such as that a model does not exist. The
/// server's own is told by the reply that the text quotes.
pub fn is_servers_error(error: &str) -> bool {
    error.contains("500") || error.to_lowercase().contains("internal error")
}

fn suggested_wait_seconds(error: &str) -> Option<f64> {
    let (_, rest) = error.split_once("retry after ").or_else(|| error.split_once("retry in "))?;
    let (number, _) = rest.split_once('s')?;
    number.parse().ok()
}

/// Returns the way to sign in that the environment names, as Gemini CLI's own terminal reads it.
///
/// It is `None` if a way is chosen in the settings, since `authenticate` with another erases the stored sign-in.
pub fn sign_in_method(surroundings: &Surroundings) -> Option<&'static str> {
    let user_home = surroundings.variable("GEMINI_CLI_HOME").map_or(surroundings.home(), Path::new);
    let mut files = vec![
        user_home.join(".gemini/settings.json"),
        Path::new(surroundings.dir).join(".gemini/settings.json"),
    ];
    files.extend(SYSTEM_SETTINGS_FILES.map(Into::into));
    files.extend(surroundings.variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH").map(Into::into));
    let is_chosen =
        files.iter().any(|file| surroundings.read_json(file)["security"]["auth"]["selectedType"].is_string());

    // Signing in with Google needs a browser, and so the user.
    if is_chosen || surroundings.variable("GOOGLE_GENAI_USE_GCA") == Some("true") {
        None
    } else if surroundings.variable("GOOGLE_GENAI_USE_VERTEXAI") == Some("true") {
        Some("vertex-ai")
    } else if surroundings.variable("GEMINI_API_KEY").is_some() {
        Some("gemini-api-key")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_wait_is_a_usage_limit() {
        assert!(says_allowance_is_used_up("Quota exceeded.\nSuggested retry after 7200s."));
        assert!(!says_allowance_is_used_up("You exceeded your current quota. Please retry in 34.5s."));
        assert!(!says_allowance_is_used_up("Please retry in 900ms."));
    }
}

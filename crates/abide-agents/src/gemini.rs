//! What is particular to Gemini CLI, beyond the ACP that it speaks.

mod folder;
mod history;
mod moving;
mod settings;

pub use self::history::history_format;
pub use self::settings::{VERTEX_METHOD, sign_in_method, skipped_hooks};
use crate::accounts::{AUTH_METHOD_VARIABLE, AccountVariables};
use crate::capabilities::Program;

/// What Gemini CLI calls itself in its reply to `initialize`.
pub const NAME_IN_ACP: &str = "gemini-cli";

/// Gemini CLI sits out a wait of up to this long, and takes a longer one for a quota that is used up.
const LONGEST_RETRY_WAIT_SECONDS: f64 = 300.0;
const USAGE_LIMIT_PHRASES: [&str; 6] =
    ["daily quota", "quota will reset", "limit: 0,", "spending cap", "spend cap", "usage limit"];

/// The slash commands that Gemini CLI has over ACP.
const COMMANDS: [&str; 6] = ["about", "extensions", "help", "init", "memory", "restore"];

pub const NO_REPLY: &str = "Gemini CLI ended the turn with no reply, and does not say why. It does that if a hook \
    blocks the message, or if the model's reply is blocked, empty or keeps breaking off.";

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

const ACCOUNT_VARIABLES: [&str; 11] = [
    AUTH_METHOD_VARIABLE,
    "GEMINI_API_KEY",
    "GEMINI_CLI_HOME",
    "GOOGLE_API_KEY",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "GOOGLE_CLOUD_PROJECT",
    "GOOGLE_CLOUD_PROJECT_ID",
    "GOOGLE_GEMINI_BASE_URL",
    "GOOGLE_GENAI_USE_GCA",
    "GOOGLE_GENAI_USE_VERTEXAI",
    "GOOGLE_VERTEX_BASE_URL",
];

/// Gemini CLI announces a change of mode as if its model had said this text, and the model can say the same.
pub fn announced_mode(text: &str) -> Option<&str> {
    text.strip_prefix("[MODE_UPDATE] ")
}

/// Gemini CLI tells of a retry as if its model had thought this text. Each of the model's thoughts starts with `**`.
pub fn announced_retry(thought: &str) -> Option<&str> {
    if thought.starts_with("[Retry ") || thought.starts_with("_[Stream interrupted") {
        Some(thought.trim_matches('_'))
    } else {
        None
    }
}

/// Returns the file of the plan that a call with this title asks to have approved.
pub fn plan_named_in(title: &str) -> Option<&str> {
    title.strip_prefix("Requesting plan approval for: ")
}

/// Whether this text stands in the place of a call's arguments, which Gemini CLI found too long to pass on.
pub fn hides_arguments(text: &str) -> bool {
    text.starts_with("[Payload omitted")
}

pub fn is_command(message: &str) -> bool {
    let name = message.trim_start().strip_prefix('/').and_then(|rest| rest.split_whitespace().next());
    name.is_some_and(|name| COMMANDS.contains(&name))
}

/// When Gemini CLI loads a session, it leaves out each message that starts as a command does, such as with a path.
pub fn would_forget(message: &str) -> bool {
    message.trim_start().starts_with(['/', '?']) && !is_command(message)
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

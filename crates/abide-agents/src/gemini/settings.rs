//! What Gemini CLI's settings and variables say, where it acts on them otherwise over ACP than in its terminal.

use std::path::Path;

use serde_json::Value;

use crate::json::Lenient;
use crate::surroundings::Surroundings;

pub const VERTEX_METHOD: &str = "vertex-ai";

const SYSTEM_SETTINGS_FILES: [&str; 2] =
    ["/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json"];

/// Over ACP, Gemini CLI runs no hooks for these events.
const SKIPPED_HOOKS: [&str; 3] = ["SessionStart", "BeforeTool", "AfterTool"];

/// Returns what each of the files of settings holds.
fn read_all(surroundings: &Surroundings) -> Vec<Value> {
    let user_home = surroundings.variable("GEMINI_CLI_HOME").map_or(surroundings.home(), Path::new);
    let mut files = vec![
        user_home.join(".gemini/settings.json"),
        Path::new(surroundings.dir).join(".gemini/settings.json"),
    ];
    files.extend(SYSTEM_SETTINGS_FILES.map(Into::into));
    files.extend(surroundings.variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH").map(Into::into));
    files.iter().map(|file| surroundings.read_json(file)).collect()
}

/// Returns the way to sign in that the environment names, as Gemini CLI's own terminal reads it.
///
/// It is `None` if a way is chosen in the settings, since `authenticate` with another erases the stored sign-in.
pub fn sign_in_method(surroundings: &Surroundings) -> Option<&'static str> {
    let is_chosen = read_all(surroundings)
        .iter()
        .any(|settings| settings["security"]["auth"]["selectedType"].is_string());

    // Signing in with Google needs a browser, and so the user.
    if is_chosen || surroundings.variable("GOOGLE_GENAI_USE_GCA") == Some("true") {
        None
    } else if surroundings.variable("GOOGLE_GENAI_USE_VERTEXAI") == Some("true") {
        Some(VERTEX_METHOD)
    } else if surroundings.variable("GEMINI_API_KEY").is_some() {
        Some("gemini-api-key")
    } else {
        None
    }
}

/// Returns the events for which the user has hooks that will not run.
pub fn skipped_hooks(surroundings: &Surroundings) -> Vec<String> {
    let all = read_all(surroundings);
    let has_hooks = |event: &&str| all.iter().any(|settings| !settings["hooks"][*event].list().is_empty());
    SKIPPED_HOOKS.into_iter().filter(has_hooks).map(String::from).collect()
}

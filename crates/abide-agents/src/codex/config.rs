//! Codex's configuration, read from its files. Codex would tell it only along with the keys that it holds,
//! which must stay out of the keeper's log.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::accounts::AccountVariables;
use crate::json::{Lenient, parse_toml};
use crate::surroundings::{AgentHome, Surroundings};

pub(super) const HOME: AgentHome =
    AgentHome { variable: "CODEX_HOME", name_under_variable: None, default_name: ".codex" };
pub(super) const PROJECT_FILE: &str = ".codex/config.toml";
const SYSTEM_FILE: &str = "/etc/codex/config.toml";

pub(super) struct Config {
    /// The machine's settings, the user's, and those on the agent's command line.
    pub without_project: Value,
    /// The same settings, with the project's between the last two.
    pub effective: Value,
    /// What the user's settings say of this folder: "trusted" or "untrusted".
    pub trust_level: Option<String>,
}

impl Config {
    pub fn read(surroundings: &Surroundings) -> Self {
        let mut from_files = read_user_files(surroundings);
        let without_project = with_overrides(from_files.clone(), surroundings.command);
        let trust_level = trust_level(&without_project, surroundings);
        if trust_level.as_deref() != Some("untrusted") {
            for folder in project_folders(surroundings).into_iter().rev() {
                add_layer(&mut from_files, surroundings.read_toml(&folder.join(PROJECT_FILE)));
            }
        }
        let effective = with_overrides(from_files, surroundings.command);
        Self { without_project, effective, trust_level }
    }
}

pub(super) fn account_variables(surroundings: &Surroundings) -> AccountVariables {
    let settings = Config::read(surroundings).effective;
    let provider_name = settings["model_provider"].as_str().unwrap_or("openai");
    let provider = &settings["model_providers"][provider_name];
    let mut configured = Vec::from_iter(provider["env_key"].string());
    configured.extend(provider["env_http_headers"].fields().filter_map(|(_, variable)| variable.string()));
    let built_in: &[&str] = match provider_name {
        "openai" => &["OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT"],
        "ollama" | "lmstudio" => &["CODEX_OSS_BASE_URL", "CODEX_OSS_PORT"],
        "amazon-bedrock" => &["AWS_BEARER_TOKEN_BEDROCK", "AWS_PROFILE"],
        _ => &[],
    };
    configured.extend(built_in.iter().copied().map(String::from));
    let is_built_in =
        |variable: &str| matches!(variable, "CODEX_HOME" | "CODEX_API_KEY" | "CODEX_ACCESS_TOKEN");
    AccountVariables { is_built_in, configured }
}

/// Reads the machine's settings and the user's, with the profile that they choose.
fn read_user_files(surroundings: &Surroundings) -> Value {
    let home = HOME.path(surroundings.env, surroundings.dir);
    let mut files = vec![PathBuf::from(SYSTEM_FILE), home.join("config.toml")];
    for profile in option_values(["-p", "--profile"], surroundings.command) {
        files.push(home.join(format!("{profile}.config.toml")));
    }
    let mut settings = Value::Null;
    for file in files {
        add_layer(&mut settings, surroundings.read_toml(&file));
    }
    let chosen_profile = settings["profiles"][settings["profile"].text()].clone();
    add_layer(&mut settings, chosen_profile);
    settings
}

fn trust_level(settings: &Value, surroundings: &Surroundings) -> Option<String> {
    let folders = [Some(Path::new(surroundings.dir)), surroundings.repository, surroundings.main_checkout];
    let level_of = |folder: &Path| settings["projects"][&*folder.to_string_lossy()]["trust_level"].string();
    folders.into_iter().flatten().find_map(level_of)
}

/// Returns the folders whose settings Codex loads, nearest first.
pub(super) fn project_folders<'a>(surroundings: &Surroundings<'a>) -> Vec<&'a Path> {
    match surroundings.repository {
        Some(_) => surroundings.folders(),
        None => vec![Path::new(surroundings.dir)],
    }
}

/// Returns the values that a command line gives to the option with these names.
fn option_values<'a>(names: [&str; 2], command: &'a [String]) -> Vec<&'a str> {
    let mut values = Vec::new();
    for (index, word) in command.iter().enumerate() {
        if let Some((name, value)) = word.split_once('=')
            && names.contains(&name)
        {
            values.push(value);
        } else if names.contains(&word.as_str())
            && let Some(next_word) = command.get(index + 1)
        {
            values.push(next_word.as_str());
        }
    }
    values
}

fn with_overrides(mut config: Value, command: &[String]) -> Value {
    for setting in option_values(["-c", "--config"], command) {
        if let Some(layer) = parse_override(setting) {
            add_layer(&mut config, layer);
        }
    }
    config
}

/// Codex takes a value that is not TOML as a string.
fn parse_override(setting: &str) -> Option<Value> {
    if let Some(layer) = parse_toml(setting) {
        return Some(layer);
    }
    let (key, text) = setting.split_once('=')?;
    parse_toml(&format!("{key}={}", toml::Value::from(text)))
}

fn add_layer(config: &mut Value, layer: Value) {
    if !layer.is_object() {
        return;
    }
    // There are two ways to name a sandbox, and the highest layer that uses either decides.
    if layer["sandbox_mode"].is_string()
        && let Some(settings) = config.as_object_mut()
    {
        settings.remove("default_permissions");
    }
    merge(config, layer);
}

/// Tables are joined key by key, and anything else is replaced.
pub(super) fn merge(base: &mut Value, overlay: Value) {
    match (base, overlay) {
        (Value::Object(base), Value::Object(overlay)) => {
            for (key, value) in overlay {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, overlay) => *base = overlay,
    }
}

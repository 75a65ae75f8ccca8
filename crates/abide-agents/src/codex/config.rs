//! Codex's configuration, read from its files. Codex would tell it only along with the keys that it holds,
//! which must stay out of the keeper's log.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Surroundings;
use crate::folder::{FolderRules, Keys, Source};
use crate::json::Lenient;

pub(super) const HOME: (&str, &str) = ("CODEX_HOME", ".codex");
const SYSTEM_FILE: &str = "/etc/codex/config.toml";
const PROJECT_FILE: &str = ".codex/config.toml";

const SETTINGS_THAT_RUN_NOTHING: &[&str] = &[
    "developer_instructions",
    "model",
    "model_reasoning_effort",
    "model_reasoning_summary",
    "model_verbosity",
    "personality",
    "project_doc_fallback_filenames",
    "project_doc_max_bytes",
];

/// Asked for a sandbox that can write, Codex trusts the folder by itself and loads all of this.
pub static FOLDER_RULES: FolderRules = FolderRules {
    sources: &[
        Source::toml(PROJECT_FILE, Keys::AllBut(SETTINGS_THAT_RUN_NOTHING)),
        Source::json(".codex/hooks.json", Keys::AllBut(&["$schema"])),
        Source::code(".codex/agents"),
        Source::code(".codex/hooks"),
        Source::code(".codex/rules"),
    ],
    has_own_answer: |surroundings| Config::read(surroundings).trust_level.is_some(),
    env_when_trusted: &[],
};

pub(super) struct Config {
    /// The machine's settings, the user's, and those on the agent's command line.
    pub users: Value,
    /// The same, with the project's between the last two.
    pub effective: Value,
    /// What the user's settings say of this folder: "trusted" or "untrusted".
    pub trust_level: Option<String>,
}

impl Config {
    pub fn read(surroundings: &Surroundings) -> Self {
        let home = crate::archive::own_dir(HOME, surroundings.env, surroundings.dir);
        let mut files = vec![PathBuf::from(SYSTEM_FILE), home.join("config.toml")];
        let profiles = values_of(["-p", "--profile"], surroundings.command);
        files.extend(profiles.map(|profile| home.join(format!("{profile}.config.toml"))));
        let mut from_files = Value::Null;
        for file in files {
            add_layer(&mut from_files, surroundings.read_toml(&file));
        }
        let chosen_profile = from_files["profiles"][from_files["profile"].text()].clone();
        add_layer(&mut from_files, chosen_profile);

        let users = with_overrides(from_files.clone(), surroundings.command);
        let places = [Some(Path::new(surroundings.dir)), surroundings.repository, surroundings.main_checkout];
        let level_of = |folder: &Path| users["projects"][&*folder.to_string_lossy()]["trust_level"].owned();
        let trust_level = places.into_iter().flatten().find_map(level_of);

        if trust_level.as_deref() != Some("untrusted") {
            for folder in project_folders(surroundings).into_iter().rev() {
                add_layer(&mut from_files, surroundings.read_toml(&folder.join(PROJECT_FILE)));
            }
        }
        Self { users, effective: with_overrides(from_files, surroundings.command), trust_level }
    }
}

/// The folders whose settings Codex loads, nearest first.
pub(super) fn project_folders<'a>(surroundings: &Surroundings<'a>) -> Vec<&'a Path> {
    match surroundings.repository {
        Some(_) => surroundings.folders(),
        None => vec![Path::new(surroundings.dir)],
    }
}

/// The values that a command line gives to an option.
fn values_of<'a>(names: [&'a str; 2], command: &'a [String]) -> impl Iterator<Item = &'a str> {
    command.iter().enumerate().filter_map(move |(index, word)| match word.split_once('=') {
        Some((name, value)) if names.contains(&name) => Some(value),
        _ if names.contains(&word.as_str()) => command.get(index + 1).map(String::as_str),
        _ => None,
    })
}

fn with_overrides(mut config: Value, command: &[String]) -> Value {
    for setting in values_of(["-c", "--config"], command) {
        // Codex takes a value that is not TOML as a string.
        let quoted =
            || setting.split_once('=').map(|(key, text)| format!("{key}={}", toml::Value::from(text)));
        let layer = toml::from_str(setting).ok().or_else(|| toml::from_str(&quoted()?).ok());
        add_layer(&mut config, layer.unwrap_or_default());
    }
    config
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
pub(super) fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => *base = over,
    }
}

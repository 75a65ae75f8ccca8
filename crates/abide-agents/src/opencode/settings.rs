//! The settings that OpenCode reads, from its files and its variables.

use std::path::PathBuf;

use serde_json::Value;

use crate::json::parse_settings;
use crate::surroundings::{AgentHome, Surroundings};

const SETTINGS_HOME: AgentHome = AgentHome {
    variable: "XDG_CONFIG_HOME",
    name_under_variable: Some("opencode"),
    default_name: ".config/opencode",
};

/// Each source comes by itself, and one that is missing is null.
pub(super) fn read_all(surroundings: &Surroundings) -> Vec<Value> {
    let mut dirs = vec![SETTINGS_HOME.path(surroundings.env, surroundings.dir)];
    dirs.extend(surroundings.variable("OPENCODE_CONFIG_DIR").map(PathBuf::from));
    for folder in surroundings.folders() {
        dirs.extend([folder.to_owned(), folder.join(".opencode")]);
    }
    let mut files = Vec::from_iter(surroundings.variable("OPENCODE_CONFIG").map(PathBuf::from));
    for dir in dirs {
        files.extend([dir.join("opencode.json"), dir.join("opencode.jsonc")]);
    }
    let mut settings: Vec<Value> = files.iter().map(|file| surroundings.read_json(file)).collect();
    settings.extend(surroundings.variable("OPENCODE_CONFIG_CONTENT").and_then(parse_settings));
    settings
}

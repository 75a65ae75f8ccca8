//! What Gemini CLI loads from a folder. It loads nothing until it is told that the user trusts the folder.

use std::path::{Path, PathBuf};

use crate::folder::{FolderRules, Keys, Source};
use crate::json::Lenient;
use crate::surroundings::Surroundings;

const TRUST_VARIABLE: &str = "GEMINI_CLI_TRUST_WORKSPACE";

pub(super) static RULES: FolderRules = FolderRules {
    sources: &[
        Source::json(".gemini/settings.json", Keys::AllBut(&["$schema", "context", "model", "ui"])),
        Source::code(".gemini/.env"),
        Source::code(".gemini/agents"),
        Source::code(".gemini/commands"),
        Source::code(".gemini/extensions"),
        Source::code(".gemini/hooks"),
        Source::code(".gemini/policies"),
    ],
    has_own_answer,
    env_when_trusted: &[(TRUST_VARIABLE, "true")],
};

fn has_own_answer(surroundings: &Surroundings) -> bool {
    let user_home = surroundings.variable("GEMINI_CLI_HOME").map_or(surroundings.home(), Path::new);
    let home = user_home.join(".gemini");
    let settings = surroundings.read_json(&home.join("settings.json"));
    let trusts_every_folder = settings["security"]["folderTrust"]["enabled"] == false;
    let is_said_by_variable = matches!(surroundings.variable(TRUST_VARIABLE), Some("true" | "false"));
    trusts_every_folder || is_said_by_variable || is_listed(surroundings, &home)
}

/// Whether the user's list of trusted and untrusted folders covers this one.
fn is_listed(surroundings: &Surroundings, home: &Path) -> bool {
    let list_file = match surroundings.variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH") {
        Some(path) => PathBuf::from(path),
        None => home.join("trustedFolders.json"),
    };
    let list = surroundings.read_json(&list_file);
    list.fields().any(|(folder, level)| {
        let folder = Path::new(folder);
        let covered = if level == "TRUST_PARENT" { folder.parent().unwrap_or(folder) } else { folder };
        Path::new(surroundings.dir).starts_with(covered)
    })
}

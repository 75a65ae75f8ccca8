//! What is particular to Gemini CLI, beyond the ACP that it speaks.

use std::path::{Path, PathBuf};

use crate::Surroundings;
use crate::folder::{FolderRules, Keys, Source};

const TRUST_VARIABLE: &str = "GEMINI_CLI_TRUST_WORKSPACE";

/// It loads nothing from a folder until it is told that the user trusts it.
pub static FOLDER_RULES: FolderRules = FolderRules {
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
    let home =
        surroundings.variable("GEMINI_CLI_HOME").map_or(surroundings.home(), Path::new).join(".gemini");
    let settings = surroundings.read_json(&home.join("settings.json"));
    let trusts_every_folder = settings["security"]["folderTrust"]["enabled"] == false;
    let is_said_by_variable = matches!(surroundings.variable(TRUST_VARIABLE), Some("true" | "false"));

    let named_list = surroundings.variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(PathBuf::from);
    let list = surroundings.read_json(&named_list.unwrap_or_else(|| home.join("trustedFolders.json")));
    let is_listed = list.as_object().into_iter().flatten().any(|(folder, level)| {
        let folder = Path::new(folder);
        let covered = if level == "TRUST_PARENT" { folder.parent().unwrap_or(folder) } else { folder };
        Path::new(surroundings.dir).starts_with(covered)
    });
    trusts_every_folder || is_said_by_variable || is_listed
}

/// It announces a change of mode as if its model had said this text, and the model can say the same.
pub fn announced_mode(text: &str) -> Option<&str> {
    text.strip_prefix("[MODE_UPDATE] ")
}

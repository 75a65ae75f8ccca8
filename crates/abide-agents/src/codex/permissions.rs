//! What each mode means to Codex. Every mode but `full` starts from the user's own rules and only narrows them.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::config::Config;
use super::profile::{PathRule, allows_writing, path_rules, without_writing};
use crate::json::Lenient;
use crate::{Files, Surroundings};

/// Whatever approval policy and sandbox the user's own `config.toml` sets.
pub(super) const CONFIGURED: &str = "configured";

const READ_ONLY: &str = "read-only";
const WORKSPACE_WRITE: &str = "workspace-write";
const FULL_ACCESS: &str = "danger-full-access";
/// The name under which Codex is given the user's permission profile with its writing taken away.
const READ_ONLY_PROFILE: &str = "abide-read-only";

/// Codex has two ways to name a sandbox. Naming a mode makes it forget the user's profile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Sandbox {
    Mode(String),
    Profile(String),
}

/// What the user's own configuration allows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct OwnRules {
    approval: Value,
    reviewer: Value,
    /// `None` if they name none.
    sandbox: Option<Sandbox>,
    /// Whether they know this folder. With no sandbox named, Codex writes only in one that it knows.
    knows_folder: bool,
    /// Set if their sandbox is a profile that they have defined.
    read_only_profile: Option<Value>,
    /// What their profile says of paths, if their sandbox is one.
    path_rules: Vec<PathRule>,
}

#[derive(PartialEq)]
pub(super) struct Policy {
    approval: Value,
    /// Who answers requests: the user, or a model of Codex's.
    reviewer: Value,
    sandbox: Sandbox,
}

impl OwnRules {
    pub fn of(config: &Config, surroundings: &Surroundings) -> Self {
        let settings = &config.effective;
        let approval = match &settings["approval_policy"] {
            Value::Null if config.trust_level.as_deref() == Some("untrusted") => json!("untrusted"),
            // The file still takes this older name, and the protocol does not.
            older if older == "on-failure" => json!("on-request"),
            approval => approval.clone(),
        };
        let profile = settings["default_permissions"].as_str();
        let sandbox = match profile {
            Some(":danger-full-access") => Some(Sandbox::Mode(FULL_ACCESS.into())),
            Some(name) => Some(Sandbox::Profile(name.into())),
            None => settings["sandbox_mode"].owned().map(Sandbox::Mode),
        };
        let profiles = &settings["permissions"];
        let defined_profile = profile.filter(|name| !name.starts_with(':'));
        Self {
            approval,
            reviewer: settings["approvals_reviewer"].clone(),
            sandbox,
            knows_folder: config.trust_level.is_some(),
            read_only_profile: defined_profile.map(|name| without_writing(profiles, name)),
            path_rules: profile.map(|name| path_rules(profiles, name, surroundings)).unwrap_or_default(),
        }
    }

    /// Whether their sandbox lets Codex write this file of the project. Codex makes an approved edit outside
    /// the sandbox if it fails inside, so only the user may approve an edit to any other file.
    pub fn may_write(&self, file: &Path, files: &dyn Files) -> bool {
        match &self.sandbox {
            None => true,
            Some(Sandbox::Mode(mode)) => mode != READ_ONLY,
            Some(Sandbox::Profile(_)) => allows_writing(&self.path_rules, file, |path| files.resolve(path)),
        }
    }

    pub fn policy(&self, mode: &str) -> Policy {
        let named = |mode: &str| Sandbox::Mode(mode.into());
        let (approval, sandbox) = match mode {
            "plan" => ("never", self.read_only()),
            // An approval does not lift the sandbox, so `ask` has to be able to write.
            "ask" | "edits" => match &self.sandbox {
                Some(own) if *own != named(FULL_ACCESS) => ("untrusted", own.clone()),
                _ => ("untrusted", named(WORKSPACE_WRITE)),
            },
            "full" => ("never", named(FULL_ACCESS)),
            _ => return self.configured(),
        };
        Policy { approval: json!(approval), reviewer: json!("user"), sandbox }
    }

    /// Each part is spelled out, since a resumed session would otherwise take it from its own file.
    fn configured(&self) -> Policy {
        let or = |value: &Value, default: &str| if value.is_null() { json!(default) } else { value.clone() };
        let usual_sandbox = if self.knows_folder { WORKSPACE_WRITE } else { READ_ONLY };
        Policy {
            approval: or(&self.approval, "on-request"),
            reviewer: or(&self.reviewer, "user"),
            sandbox: self.sandbox.clone().unwrap_or(Sandbox::Mode(usual_sandbox.into())),
        }
    }

    fn read_only(&self) -> Sandbox {
        match self.read_only_profile {
            Some(_) => Sandbox::Profile(READ_ONLY_PROFILE.into()),
            None => Sandbox::Mode(READ_ONLY.into()),
        }
    }

    /// The setting that defines the read-only profile. A thread always has it, in case its mode changes.
    pub fn profile_setting(&self) -> Option<(String, Value)> {
        Some((format!("permissions.{READ_ONLY_PROFILE}"), self.read_only_profile.clone()?))
    }
}

impl Policy {
    pub fn apply_to_thread(self, params: &mut Value) {
        params["approvalPolicy"] = self.approval;
        params["approvalsReviewer"] = self.reviewer;
        match self.sandbox {
            Sandbox::Mode(mode) => params["sandbox"] = json!(mode),
            Sandbox::Profile(name) => params["permissions"] = json!(name),
        }
    }

    pub fn apply_to_turn(self, params: &mut Value) {
        params["approvalPolicy"] = self.approval;
        params["approvalsReviewer"] = self.reviewer;
        match self.sandbox {
            Sandbox::Mode(mode) => {
                params["sandboxPolicy"] = match mode.as_str() {
                    FULL_ACCESS => json!({"type": "dangerFullAccess"}),
                    WORKSPACE_WRITE => json!({"type": "workspaceWrite", "excludeSlashTmp": true}),
                    _ => json!({"type": "readOnly"}),
                }
            }
            Sandbox::Profile(name) => params["permissions"] = json!(name),
        }
    }
}

/// The mode of a thread for which the user chose none. A project's settings have no say in it.
pub(super) fn default_mode(config: &Config) -> &'static str {
    let settings = &config.users;
    if settings["approval_policy"].is_null() && settings["sandbox_mode"].is_null() {
        return "ask";
    }
    let has_profile = settings["default_permissions"].is_string();
    match (settings["approval_policy"].text(), settings["sandbox_mode"].text()) {
        ("never", READ_ONLY) if !has_profile => "plan",
        ("never", FULL_ACCESS) if !has_profile => "full",
        _ => CONFIGURED,
    }
}

/// Codex's terminal does not take the policy `untrusted`. With a sandbox that cannot write, it asks instead
/// before anything that would change a file.
pub(super) fn terminal_args(surroundings: &Surroundings, session: &str, mode: Option<&str>) -> Vec<String> {
    let config = Config::read(surroundings);
    let own_rules = OwnRules::of(&config, surroundings);
    let policy = match mode.unwrap_or(default_mode(&config)) {
        "ask" | "edits" => Policy { approval: json!("on-request"), ..own_rules.policy("plan") },
        mode => own_rules.policy(mode),
    };
    let mut settings = vec![("approvals_reviewer".to_owned(), policy.reviewer)];
    if policy.approval != "untrusted" {
        settings.push(("approval_policy".into(), policy.approval));
    }
    match policy.sandbox {
        Sandbox::Mode(mode) => settings.push(("sandbox_mode".into(), json!(mode))),
        Sandbox::Profile(name) => {
            settings.extend(own_rules.profile_setting());
            settings.push(("default_permissions".into(), json!(name)));
        }
    }
    let mut args = vec!["resume".into(), session.into()];
    for (key, value) in settings {
        let value = toml::Value::try_from(value).expect("each setting came from TOML");
        args.extend(["--config".into(), format!("{key}={value}")]);
    }
    args
}

//! Where an agent runs, which decides what settings it reads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::json::{parse_settings, parse_toml};

#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub dir: &'a str,
    /// The top of the git working tree that `dir` is in, if it is in one.
    pub repository: Option<&'a Path>,
    /// The repository's main working tree. It differs from `repository` only in a linked worktree.
    pub main_checkout: Option<&'a Path>,
    pub env: &'a BTreeMap<String, String>,
    /// The agent's command, as the user has configured it.
    pub command: &'a [String],
    /// Reads one of the agent's own settings files.
    pub read: fn(&Path) -> Option<String>,
    /// Says how far local time is ahead of UTC now, for a process that has this value of `TZ`.
    pub utc_offset_seconds: fn(Option<&str>) -> i32,
}

static NO_VARIABLES: BTreeMap<String, String> = BTreeMap::new();

impl<'a> Surroundings<'a> {
    /// A directory with no repository, no variables and no settings.
    pub fn bare(dir: &'a str) -> Self {
        Self {
            dir,
            repository: None,
            main_checkout: None,
            env: &NO_VARIABLES,
            command: &[],
            read: |_| None,
            utc_offset_seconds: |_| 0,
        }
    }

    /// The directory and those above it, nearest first. In a repository they end at its top.
    pub fn folders(&self) -> Vec<&'a Path> {
        let is_in_reach = |folder: &&Path| self.repository.is_none_or(|top| folder.starts_with(top));
        Path::new(self.dir).ancestors().filter(is_in_reach).collect()
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&'a str> {
        variable(self.env, name)
    }

    /// The user's home directory.
    pub fn home(&self) -> &'a Path {
        Path::new(self.variable("HOME").unwrap_or_default())
    }

    /// The result is null if the file is missing or malformed.
    pub(crate) fn read_json(&self, path: &Path) -> Value {
        (self.read)(path).and_then(|text| parse_settings(&text)).unwrap_or_default()
    }

    /// The result is null if the file is missing or malformed.
    pub(crate) fn read_toml(&self, path: &Path) -> Value {
        (self.read)(path).and_then(|text| parse_toml(&text)).unwrap_or_default()
    }
}

/// How to find the directory in which an agent keeps its own files.
#[derive(Clone, Copy)]
pub struct AgentHome {
    /// The variable that names the directory.
    pub variable: &'static str,
    /// The directory's name in the one that the variable names, if it is not that one itself.
    pub name_under_variable: Option<&'static str>,
    /// The directory's name in the user's home, when that variable is not set.
    pub default_name: &'static str,
}

impl AgentHome {
    /// Returns the directory for an agent that runs in `dir` with these variables.
    pub fn path(&self, env: &BTreeMap<String, String>, dir: &str) -> PathBuf {
        match (variable(env, self.variable), self.name_under_variable) {
            (Some(named), None) => Path::new(dir).join(named),
            (Some(named), Some(name)) => Path::new(dir).join(named).join(name),
            (None, _) => Path::new(variable(env, "HOME").unwrap_or_default()).join(self.default_name),
        }
    }
}

/// A variable that is set to nothing counts as not set.
fn variable<'a>(env: &'a BTreeMap<String, String>, name: &str) -> Option<&'a str> {
    env.get(name).map(String::as_str).filter(|value| !value.is_empty())
}

//! The hooks, plugins and MCP servers that an agent would load from its folder.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use abide_agents::{BUILT_IN, Finding, FolderRules, Source, Variables};
use abide_core::model::FolderCode;
use abide_core::problem::{Code, Result};
use abide_keeper::Mask;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::location::{Location, MAX_TEXT_BYTES};
use crate::environment::secrets_in;
use crate::serving::Serving;

const MAX_CODE_FILES: usize = 10_000;
const TRUST_IN_CONFIG: &str = "set `trusted = true` for the project in config.toml";

#[derive(Serialize, Deserialize)]
pub struct FindFolderCode {
    pub dir: String,
    /// The built-in agent that is to run. Without one it may wrap any of them, and reads none of their settings.
    pub built_in: Option<String>,
    pub env: Variables,
    pub command: Vec<String>,
    /// If the user trusts whatever is there, nothing is read.
    pub is_trusted: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct CodeInFolder {
    /// All for which the agent's own settings have no answer.
    pub found: Vec<FoundCode>,
    /// What the agent needs in its environment to load it, once the user trusts it.
    pub env: Variables,
}

#[derive(Serialize, Deserialize)]
pub struct FoundCode {
    pub code: FolderCode,
    /// The folder of the main checkout that it belongs to.
    pub owner: String,
    pub made_by_session: Option<String>,
}

impl FindFolderCode {
    pub(crate) fn serve(self, _: &Serving) -> Result<CodeInFolder> {
        let location = Location::of(&self.dir);
        let home = PathBuf::from(self.env.get("HOME").cloned().unwrap_or_default());
        let home = home.canonicalize().unwrap_or(home);
        let mut code = CodeInFolder::default();
        for agent in &BUILT_IN {
            if self.built_in.as_ref().is_some_and(|name| name != agent.name) {
                continue;
            }
            let rules = agent.folder_rules;
            let found = if self.is_trusted { Vec::new() } else { code_at(&location, rules, &home)? };
            let has_to_be_told = self.is_trusted && !rules.env_when_trusted.is_empty();
            if found.is_empty() && !has_to_be_told {
                continue;
            }
            if self.built_in.is_some()
                && (rules.has_own_answer)(&location.surroundings(&self.env, &self.command))
            {
                continue;
            }
            code.env.extend(rules.env_when_trusted.iter().map(|&(name, value)| (name.into(), value.into())));
            code.found.extend(found);
        }
        let secrets = secrets_in(&self.env);
        for found in &mut code.found {
            found.code.description = Mask::all(&secrets, &found.code.description);
        }
        Ok(code)
    }
}

/// All that an agent with these rules would load. What is in the user's `home` itself is their own.
fn code_at(location: &Location, rules: &FolderRules, home: &Path) -> Result<Vec<FoundCode>> {
    let mut found = Vec::new();
    for folder in Path::new(&location.dir).ancestors().filter(|folder| *folder != home) {
        let is_above_repository = location.repository.as_ref().is_some_and(|top| !folder.starts_with(top));
        for source in rules.sources {
            if !is_above_repository || source.is_read_above_repository {
                found.extend(code_in_source(location, folder, source)?);
            }
        }
    }
    // In a linked worktree, agents also load settings that only the main checkout has.
    if let Some(main) = location.counterpart_in_main_checkout() {
        let digests: BTreeSet<String> = found.iter().map(|found| found.code.digest.clone()).collect();
        let theirs = code_at(&main, rules, home)?;
        found.extend(theirs.into_iter().filter(|found| !digests.contains(&found.code.digest)));
    }
    Ok(found)
}

fn code_in_source(location: &Location, folder: &Path, source: &Source) -> Result<Vec<FoundCode>> {
    let start = folder.join(source.path);
    // Running a hook leaves caches beside it, which would make it look changed each time.
    let is_cache = |name: &OsStr| name == "__pycache__" || name == "node_modules";
    let walk = WalkDir::new(&start).follow_links(true).sort_by_file_name().into_iter();
    // What abide cannot list, the agent cannot either.
    let entries = walk.filter_entry(|entry| !is_cache(entry.file_name())).flatten();

    let mut found = Vec::new();
    for (count, entry) in entries.enumerate() {
        if count == MAX_CODE_FILES {
            let message = format!("{} has over {MAX_CODE_FILES} files, too many to check", start.display());
            return Err(Code::Setup.problem(message, TRUST_IN_CONFIG));
        }
        let name = entry.file_name().to_string_lossy();
        if !entry.file_type().is_file() || !source.includes(&name) {
            continue;
        }
        let content = match read_code(entry.path()) {
            Ok(content) => content,
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => continue,
            Err(error) => {
                let message = format!("cannot check {}: {error}", entry.path().display());
                return Err(Code::Setup.problem(message, format!("remove it, or {TRUST_IN_CONFIG}")));
            }
        };
        for finding in source.findings(&name, &content) {
            found.push(FoundCode {
                code: describe(location, entry.path(), &finding),
                owner: location.in_main_checkout(folder).display().to_string(),
                made_by_session: finding.made_by_session,
            });
        }
    }
    Ok(found)
}

fn describe(location: &Location, file: &Path, finding: &Finding) -> FolderCode {
    let place = location.in_main_checkout(file);
    let digest = Sha256::new()
        .chain_update(place.as_os_str().as_encoded_bytes())
        .chain_update([0])
        .chain_update(&finding.definition);
    let name = file.strip_prefix(&location.dir).unwrap_or(file).display();
    let description =
        if finding.summary.is_empty() { name.to_string() } else { format!("{name}: {}", finding.summary) };
    // Each has one line, so that none can pass for two.
    FolderCode {
        description: description.replace('\n', "\\n"),
        digest: format!("{:.32x}", digest.finalize()),
    }
}

fn read_code(path: &Path) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    File::open(path)?.take(MAX_TEXT_BYTES + 1).read_to_end(&mut content)?;
    if content.len() as u64 > MAX_TEXT_BYTES {
        return Err(io::Error::other(format!("it is over {} MiB", MAX_TEXT_BYTES >> 20)));
    }
    Ok(content)
}

//! What is on the disk around an agent: the repository that it is in, and the code that it would load there.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use abide_agents::{Finding, FolderRules, Source, Surroundings};
use abide_core::model::FolderCode;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::environment::Variables;
use abide_core::problem::{Code, Result};

/// Claude Code's own state file grows to tens of megabytes.
const MAX_SETTINGS_BYTES: u64 = 64 << 20;
const MAX_CODE_FILES: usize = 10_000;

/// A repository can hold a link to a device, which would never end, so only a regular file is read.
pub fn read_settings(path: &Path) -> Option<String> {
    let file = path.metadata().ok()?;
    if !file.is_file() || file.len() > MAX_SETTINGS_BYTES {
        return None;
    }
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}

/// The directory that an agent works in. git is not asked, since nothing there is trusted yet.
#[derive(Clone)]
pub struct Folder {
    dir: String,
    repository: Option<PathBuf>,
    main_checkout: Option<PathBuf>,
}

/// One piece of a folder's code, and the folder of the main checkout that it belongs to.
pub struct Found {
    pub code: FolderCode,
    pub owner: PathBuf,
    pub made_by_session: Option<String>,
}

impl Folder {
    pub fn at(dir: &str) -> Self {
        let is_top = |folder: &&Path| folder.join(".git/HEAD").exists() || folder.join(".git").is_file();
        let repository = Path::new(dir).ancestors().find(is_top);
        Self {
            dir: dir.into(),
            repository: repository.map(Into::into),
            main_checkout: repository.map(|top| main_checkout_of(top).unwrap_or_else(|| top.into())),
        }
    }

    pub fn surroundings<'a>(&'a self, env: &'a Variables, command: &'a [String]) -> Surroundings<'a> {
        Surroundings {
            dir: &self.dir,
            repository: self.repository.as_deref(),
            main_checkout: self.main_checkout.as_deref(),
            env,
            command,
            read: read_settings,
        }
    }

    /// Where `path` is in the main checkout. All of a repository's worktrees share their trust by this.
    pub fn in_main_checkout(&self, path: &Path) -> PathBuf {
        let inside = self.repository.as_ref().and_then(|top| path.strip_prefix(top).ok());
        match (&self.main_checkout, inside) {
            (Some(main), Some(inside)) => main.components().chain(inside.components()).collect(),
            _ => path.into(),
        }
    }

    /// All that an agent with these rules would load. What is in the user's `home` itself is their own.
    pub fn code(&self, rules: &FolderRules, home: &Path) -> Result<Vec<Found>> {
        let home = home.canonicalize().unwrap_or_else(|_| home.into());
        let mut found = Vec::new();
        for folder in Path::new(&self.dir).ancestors().filter(|folder| *folder != home) {
            let is_above_repository = self.repository.as_ref().is_some_and(|top| !folder.starts_with(top));
            for source in rules.sources {
                if !is_above_repository || source.is_read_above_repository {
                    self.read_source(folder, source, &mut found)?;
                }
            }
        }
        // In a linked worktree, agents also load settings that only the main checkout has.
        if self.main_checkout != self.repository {
            let dir = self.in_main_checkout(self.dir.as_ref()).display().to_string();
            let top = self.main_checkout.clone();
            let main = Self { dir, repository: top.clone(), main_checkout: top };
            let digests: BTreeSet<String> = found.iter().map(|found| found.code.digest.clone()).collect();
            let theirs = main.code(rules, &home)?;
            found.extend(theirs.into_iter().filter(|found| !digests.contains(&found.code.digest)));
        }
        Ok(found)
    }

    fn read_source(&self, folder: &Path, source: &Source, found: &mut Vec<Found>) -> Result<()> {
        let start = folder.join(source.path);
        // Running a hook leaves caches beside it, which would make it look changed each time.
        let is_cache = |name: &std::ffi::OsStr| name == "__pycache__" || name == "node_modules";
        let entries = WalkDir::new(&start).follow_links(true).sort_by_file_name().into_iter();
        // What abide cannot read, the agent cannot either.
        for (count, entry) in entries.filter_entry(|entry| !is_cache(entry.file_name())).flatten().enumerate()
        {
            if count == MAX_CODE_FILES {
                let message =
                    format!("{} has over {MAX_CODE_FILES} files, too many to check", start.display());
                return Err(
                    Code::Setup.problem(message, "set `trusted = true` for the project in config.toml")
                );
            }
            let name = entry.file_name().to_string_lossy();
            if !entry.file_type().is_file() || !source.includes(&name) {
                continue;
            }
            let content = match read_code(entry.path()) {
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => continue,
                read => read.map_err(|error| {
                    let message = format!("cannot check {}: {error}", entry.path().display());
                    Code::Setup
                        .problem(message, "remove it, or set `trusted = true` for the project in config.toml")
                })?,
            };
            for finding in source.findings(&name, &content) {
                let made_by_session = finding.made_by_session.clone();
                let code = self.describe(entry.path(), finding);
                found.push(Found { code, owner: self.in_main_checkout(folder), made_by_session });
            }
        }
        Ok(())
    }

    fn describe(&self, file: &Path, Finding { summary, definition, .. }: Finding) -> FolderCode {
        let place = self.in_main_checkout(file);
        let digest = Sha256::new().chain_update(place.as_os_str().as_encoded_bytes()).chain_update([0]);
        let name = file.strip_prefix(&self.dir).unwrap_or(file).display();
        let description = if summary.is_empty() { name.to_string() } else { format!("{name}: {summary}") };
        FolderCode {
            // Each has one line, so that none can pass for two.
            description: description.replace('\n', "\\n"),
            digest: format!("{:.32x}", digest.chain_update(definition).finalize()),
        }
    }
}

fn read_code(path: &Path) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    File::open(path)?.take(MAX_SETTINGS_BYTES + 1).read_to_end(&mut content)?;
    if content.len() as u64 > MAX_SETTINGS_BYTES {
        return Err(io::Error::other(format!("it is over {} MiB", MAX_SETTINGS_BYTES >> 20)));
    }
    Ok(content)
}

/// `None` unless `top` is a linked worktree. Any folder can claim to be one, so the repository has to agree.
fn main_checkout_of(top: &Path) -> Option<PathBuf> {
    let named_in = |file: PathBuf| {
        let text = read_settings(&file)?;
        let path = text.trim_start_matches("gitdir:").trim();
        file.parent()?.join(path).canonicalize().ok()
    };
    let git_dir = named_in(top.join(".git"))?;
    let common_dir = named_in(git_dir.join("commondir"))?;
    let is_agreed = named_in(git_dir.join("gitdir"))? == top.join(".git")
        && git_dir.parent()? == common_dir.join("worktrees");
    if !is_agreed {
        return None;
    }
    let is_bare = !common_dir.ends_with(".git");
    Some(if is_bare { common_dir } else { common_dir.parent()?.into() })
}

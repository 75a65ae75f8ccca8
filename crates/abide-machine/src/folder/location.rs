//! Where a directory is in its repository. git is not asked, since nothing there may be trusted yet.

use std::fs;
use std::path::{Path, PathBuf};

use abide_agents::{Surroundings, Variables};

/// Claude Code's own state file grows to tens of megabytes.
pub const MAX_TEXT_BYTES: u64 = 64 << 20;

/// A repository can hold a link to a device, which would never end, so only a regular file is read.
pub fn read_text(path: &Path) -> Option<String> {
    let file = path.metadata().ok()?;
    if !file.is_file() || file.len() > MAX_TEXT_BYTES {
        return None;
    }
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}

pub struct Location {
    pub dir: String,
    /// The top of the working tree that the directory is in.
    pub repository: Option<PathBuf>,
    /// It differs from `repository` only in a linked worktree.
    pub main_checkout: Option<PathBuf>,
}

impl Location {
    pub fn of(dir: &str) -> Self {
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
            read: read_text,
            utc_offset_seconds,
        }
    }

    pub fn in_main_checkout(&self, path: &Path) -> PathBuf {
        let inside = self.repository.as_ref().and_then(|top| path.strip_prefix(top).ok());
        match (&self.main_checkout, inside) {
            (Some(main), Some(inside)) => main.components().chain(inside.components()).collect(),
            _ => path.into(),
        }
    }

    /// The same directory in the main checkout, if this is in a linked worktree.
    pub fn counterpart_in_main_checkout(&self) -> Option<Self> {
        if self.main_checkout == self.repository {
            return None;
        }
        let dir = self.in_main_checkout(self.dir.as_ref()).display().to_string();
        Some(Self { dir, repository: self.main_checkout.clone(), main_checkout: self.main_checkout.clone() })
    }
}

/// `None` unless `top` is a linked worktree. Any folder can claim to be one, so the repository has to agree.
fn main_checkout_of(top: &Path) -> Option<PathBuf> {
    let git_dir = path_named_in(&top.join(".git"))?;
    let common_dir = path_named_in(&git_dir.join("commondir"))?;
    let links_back = path_named_in(&git_dir.join("gitdir"))? == top.join(".git");
    if !links_back || git_dir.parent()? != common_dir.join("worktrees") {
        return None;
    }
    let is_bare = !common_dir.ends_with(".git");
    Some(if is_bare { common_dir } else { common_dir.parent()?.into() })
}

fn path_named_in(file: &Path) -> Option<PathBuf> {
    let text = read_text(file)?;
    let path = text.trim_start_matches("gitdir:").trim();
    file.parent()?.join(path).canonicalize().ok()
}

fn utc_offset_seconds(zone_name: Option<&str>) -> i32 {
    let named = zone_name.and_then(|name| jiff::tz::TimeZone::get(name.trim_start_matches(':')).ok());
    named.unwrap_or_else(jiff::tz::TimeZone::system).to_offset(jiff::Timestamp::now()).seconds()
}

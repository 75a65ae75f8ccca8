//! A machine's folders and files, for a client that is not on it.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use abide_core::problem::{Code, Result};
use serde::{Deserialize, Serialize};

use crate::serving::Serving;

/// A walk ends after this many files, so that a mention in a home directory is still quick.
const MAX_WALKED: usize = 100_000;
const MAX_FOUND: usize = 30;

/// Replaces a leading `~` with the user's home directory.
pub fn expand_home(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

fn real_dir(dir: &str) -> Result<String> {
    let unusable = |why: &dyn Display| {
        Code::Invalid.problem(format!("cannot work in {dir}: {why}"), "name a directory that exists")
    };
    let path = expand_home(dir);
    if !path.is_absolute() {
        return Err(unusable(&"the path is not absolute"));
    }
    let real = path.canonicalize().map_err(|error| unusable(&error))?;
    if !real.is_dir() {
        return Err(unusable(&"it is not a directory"));
    }
    real.into_os_string().into_string().map_err(|_| unusable(&"its real name is not valid UTF-8"))
}

/// Gives a directory's name with no link in it, or why nothing can work there.
#[derive(Serialize, Deserialize)]
pub struct FindRealDir(pub String);

impl FindRealDir {
    pub(crate) fn serve(self, _: &Serving) -> Result<String> {
        real_dir(&self.0)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ListFolders(pub String);

#[derive(Serialize, Deserialize)]
pub struct Folders {
    /// The real name of the directory that they are in.
    pub path: String,
    /// Hidden ones come last.
    pub names: Vec<String>,
}

impl ListFolders {
    pub(crate) fn serve(self, _: &Serving) -> Result<Folders> {
        let path = real_dir(&self.0)?;
        let entries = std::fs::read_dir(&path).map_err(|error| {
            Code::Invalid.problem(format!("cannot list {path}: {error}"), "choose another folder")
        })?;
        let folders = entries.flatten().filter(|entry| entry.path().is_dir());
        let mut names: Vec<String> =
            folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort_by_cached_key(|name| (name.starts_with('.'), name.to_lowercase()));
        Ok(Folders { path, names })
    }
}

/// Gives the files under `dir` that git would not ignore and whose paths hold `text`, best first.
#[derive(Serialize, Deserialize)]
pub struct FindFiles {
    pub dir: String,
    pub text: String,
}

/// Its order is that of how good a match is.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FileMatch {
    place: MatchPlace,
    length: usize,
    path: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum MatchPlace {
    StartOfName,
    InName,
    InFolder,
}

impl FindFiles {
    pub(crate) fn serve(self, _: &Serving) -> Result<Vec<String>> {
        let dir = real_dir(&self.dir)?;
        let text = self.text.to_lowercase();
        let mut walk = ignore::WalkBuilder::new(&dir);
        walk.hidden(false).require_git(false).filter_entry(|entry| entry.file_name() != ".git");
        let files =
            walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
        let matches = files
            .take(MAX_WALKED)
            .filter_map(|file| FileMatch::of(file.path().strip_prefix(&dir).ok()?, &text));
        let mut matches: Vec<FileMatch> = matches.collect();
        matches.sort();
        Ok(matches.into_iter().take(MAX_FOUND).map(|found| found.path).collect())
    }
}

impl FileMatch {
    fn of(file: &Path, text: &str) -> Option<Self> {
        let path = file.to_str().filter(|path| path.to_lowercase().contains(text))?;
        let place = match file.file_name()?.to_str()?.to_lowercase().find(text) {
            Some(0) => MatchPlace::StartOfName,
            Some(_) => MatchPlace::InName,
            None => MatchPlace::InFolder,
        };
        Some(Self { place, length: path.len(), path: path.into() })
    }
}

//! The host's folders and files, for a client that is not on its machine.

use std::path::Path;

/// A walk ends after this many files, so that a mention in a home directory is still quick.
const MAX_WALKED: usize = 100_000;
const MAX_FOUND: usize = 30;

/// The names of the folders in `dir`, hidden ones last.
pub fn folders(dir: &Path) -> std::io::Result<Vec<String>> {
    let entries = std::fs::read_dir(dir)?.flatten().filter(|entry| entry.path().is_dir());
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_by_cached_key(|name| (name.starts_with('.'), name.to_lowercase()));
    Ok(names)
}

/// The files under `dir` that git would not ignore and whose paths hold `text`, best first.
pub fn files(dir: &Path, text: &str) -> Vec<String> {
    let text = text.to_lowercase();
    let mut walk = ignore::WalkBuilder::new(dir);
    walk.hidden(false).require_git(false).filter_entry(|entry| entry.file_name() != ".git");
    let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    let ranked = files.take(MAX_WALKED).filter_map(|entry| {
        let (path, name) = (entry.path().strip_prefix(dir).ok()?.to_str()?, entry.file_name().to_str()?);
        let in_name = name.to_lowercase().find(&text).map_or(2, |at| at.min(1));
        path.to_lowercase().contains(&text).then(|| (in_name, path.len(), path.to_owned()))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort();
    ranked.into_iter().take(MAX_FOUND).map(|(.., path)| path).collect()
}

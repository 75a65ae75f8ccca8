//! A commit is made from a snapshot, as a diff is, and never from the files themselves. So it holds exactly
//! what a diff shows, whatever git's index says of a file and whatever is written to one meanwhile.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use abide_core::problem::{Code, Result};
use serde::{Deserialize, Serialize};

use crate::git::{Difference, Git, fields, path_list, path_of};
use crate::repository::Repository;
use crate::shown::Shown;

/// How many files an error names.
const NAMED_IN_AN_ERROR: usize = 10;
/// From this many objects on, git itself keeps what it fetches as a pack, which is far quicker to write.
const PACKED_FROM: usize = 100;

#[derive(Debug, Serialize, Deserialize)]
pub struct CommitRequest {
    pub message: String,
    /// They start at the top of the working tree. None means all.
    pub paths: Vec<String>,
    /// The version of each file that the user saw, where that may not be the last diff's.
    pub shown: Option<BTreeMap<String, String>>,
    /// What to tell a user who has not seen all the changes.
    pub how_to_look: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Committed {
    pub commit: String,
    pub changed_by_hooks: Vec<String>,
}

/// The paths that the user named.
struct NamedPaths(BTreeSet<PathBuf>);

/// What goes into a commit.
struct Contents {
    differences: Vec<Difference>,
    /// Untracked files that no diff has, for their size or as repositories, and that the user named.
    left_out: Vec<PathBuf>,
}

/// What the user's index had for the files of a commit.
struct Staged {
    /// As `git ls-files --stage -z` prints them.
    entries: Vec<u8>,
    /// Those that `git add --intent-to-add` has announced, which look like empty files in `entries`.
    announced: Vec<PathBuf>,
}

impl Repository {
    /// `users` is git with the user's identity and hooks. Whatever else they have staged stays so.
    /// Two commits that began from one parent would each take the other back, so the caller makes one at a time.
    pub fn commit(&self, users: &Git, request: CommitRequest) -> Result<Committed> {
        let users = users.in_dir(self.top());
        require_no_merge(&users)?;
        let parent = self.git.parent_commit()?;
        let uncommitted = self.git.differences(&parent, &self.take_snapshot()?)?;

        let named = NamedPaths::new(self.top(), &request.paths);
        let (differences, rest): (Vec<_>, Vec<_>) =
            uncommitted.into_iter().partition(|difference| named.covers(&difference.path));
        let mut contents = Contents { differences, left_out: Vec::new() };
        if !named.unmatched_by(&contents).is_empty() {
            contents.left_out = self.left_out()?;
            contents.left_out.retain(|path| named.0.contains(path));
        }
        // A mistyped path is an error, and not a commit without that file.
        for path in named.unmatched_by(&contents) {
            users.run(
                &[OsStr::new("ls-files"), "--error-unmatch".as_ref(), "--".as_ref(), path.as_ref()],
                &[],
            )?;
        }
        self.require_shown(&contents, &named, &request)?;

        let committed = self.make_commit(&users, &parent, &contents, &request.message)?;
        let rest = rest.iter().map(|difference| difference.path.display().to_string()).collect();
        Shown::keep_only(&self.store, &rest)?;
        Ok(committed)
    }

    fn require_shown(&self, contents: &Contents, named: &NamedPaths, request: &CommitRequest) -> Result<()> {
        let mut shown = Shown::load(&self.store)?;
        if let Some(versions) = &request.shown {
            shown.get_or_insert_default().versions.extend(versions.clone());
        }
        let Some(shown) = shown else { return Ok(()) };

        let mut unseen = Vec::new();
        for Difference { path, entry } in &contents.differences {
            let was_seen = match shown.versions.get(&*path.to_string_lossy()) {
                Some(version) => *version == entry.version(),
                // A file that no diff has shown can still be committed by its own name.
                None => named.0.contains(path),
            };
            if !was_seen {
                unseen.push(path.display().to_string());
            }
        }
        // A change that the user saw and chose may also have been taken back since.
        let paths: BTreeSet<&Path> = contents.paths().collect();
        for path in request.shown.iter().flat_map(BTreeMap::keys) {
            if !paths.is_empty() && named.0.contains(Path::new(path)) && !paths.contains(Path::new(path)) {
                unseen.push(path.clone());
            }
        }
        if unseen.is_empty() {
            return Ok(());
        }
        let mut names = unseen[..unseen.len().min(NAMED_IN_AN_ERROR)].join(", ");
        if unseen.len() > NAMED_IN_AN_ERROR {
            names += &format!(" and {} more", unseen.len() - NAMED_IN_AN_ERROR);
        }
        Err(Code::Conflict.problem(
            format!("nothing was committed, since the diff that was shown lacks changes to {names}"),
            format!("look again with `{}`, or name only the other files", request.how_to_look),
        ))
    }

    fn make_commit(
        &self,
        users: &Git,
        parent: &str,
        contents: &Contents,
        message: &str,
    ) -> Result<Committed> {
        copy_objects(&contents.differences, &self.git, users)?;
        let scratch = tempfile::tempdir_in(&self.store)?;
        let apart = users.with_variable("GIT_INDEX_FILE", &self.copy_index(scratch.path())?);
        apart.line(&["read-tree", "--reset", parent])?;
        contents.stage(&apart)?;
        let tree = apart.line(&["write-tree"])?;

        // The user's own index goes first. If the host died after the commit, it would otherwise take that back.
        let staged_before = Staged::read(users, contents)?;
        contents.stage(users)?;
        if let Err(refusal) = self.commit_on(parent, &apart, message) {
            staged_before.put_back(users, contents)?;
            return Err(refusal);
        }
        let commit = users.line(&["rev-parse", "HEAD"])?;
        let by_hooks = users.differences(&tree, &commit)?;
        stage(users, &by_hooks)?;
        let changed_by_hooks =
            by_hooks.iter().map(|difference| difference.path.display().to_string()).collect();
        Ok(Committed { commit, changed_by_hooks })
    }

    fn commit_on(&self, parent: &str, git: &Git, message: &str) -> Result<()> {
        if self.git.parent_commit()? != parent {
            return Err(
                Code::Conflict.problem("another commit was made meanwhile", "look again, and commit again")
            );
        }
        git.run(&["commit", "--file=-"], message.as_bytes())?;
        Ok(())
    }
}

/// git would take the commit for the merge's own, which would then lack whatever was not chosen.
fn require_no_merge(git: &Git) -> Result<()> {
    let answers = git.run(&["cat-file", "--batch-check"], b"MERGE_HEAD\nCHERRY_PICK_HEAD\n")?;
    for (answer, work) in String::from_utf8_lossy(&answers).lines().zip(["merge", "cherry-pick"]) {
        if !answer.ends_with("missing") {
            return Err(
                Code::Conflict.problem(format!("a {work} is under way"), "finish it with git, or abort it")
            );
        }
    }
    if !git.run(&["ls-files", "--unmerged"], &[])?.is_empty() {
        return Err(Code::Conflict.problem("some files have conflicts", "resolve them, and `git add` each"));
    }
    Ok(())
}

/// A snapshot's new files are in abide's store, and the commit needs them in the user's repository.
fn copy_objects(differences: &[Difference], from: &Git, to: &Git) -> Result<()> {
    let entries = differences.iter().map(|difference| &difference.entry);
    let objects: Vec<String> =
        entries.filter(|entry| entry.has_content()).map(|entry| format!("{}\n", entry.object)).collect();
    let pack =
        from.run(&["pack-objects", "--local", "--window=0", "--stdout", "-q"], objects.concat().as_bytes())?;
    let store =
        if objects.len() < PACKED_FROM { ["unpack-objects", "-q"] } else { ["index-pack", "--stdin"] };
    to.run(&store, &pack)?;
    Ok(())
}

fn stage(git: &Git, differences: &[Difference]) -> Result<()> {
    if differences.is_empty() {
        return Ok(());
    }
    let mut entries = Vec::new();
    for Difference { path, entry } in differences {
        entries.extend(format!("{} {}\t", entry.mode, entry.object).bytes());
        entries.extend(path_list([path]));
    }
    git.run(&["update-index", "-z", "--index-info"], &entries)?;
    Ok(())
}

impl NamedPaths {
    fn new(top: &str, paths: &[String]) -> Self {
        let from_top = |path: &String| {
            let path = Path::new(path).strip_prefix(top).unwrap_or(Path::new(path));
            path.components().filter(|part| *part != Component::CurDir).collect()
        };
        Self(paths.iter().map(from_top).collect())
    }

    fn covers(&self, file: &Path) -> bool {
        self.0.is_empty() || file.ancestors().any(|dir| self.0.contains(dir))
    }

    /// Those that name nothing in the commit. The top of the tree always counts as matched.
    fn unmatched_by(&self, contents: &Contents) -> Vec<&Path> {
        let matched: BTreeSet<&Path> = contents.paths().flat_map(Path::ancestors).collect();
        let named = self.0.iter().map(PathBuf::as_path);
        named.filter(|path| !matched.contains(path) && !path.as_os_str().is_empty()).collect()
    }
}

impl Contents {
    fn paths(&self) -> impl Iterator<Item = &Path> {
        let changed = self.differences.iter().map(|difference| &difference.path);
        changed.chain(&self.left_out).map(PathBuf::as_path)
    }

    fn stage(&self, git: &Git) -> Result<()> {
        stage(git, &self.differences)?;
        if !self.left_out.is_empty() {
            // git lists a nested repository with a slash at its end, and takes it only without.
            let paths = self.left_out.iter().map(|path| path.components().as_path());
            git.run(&["update-index", "--add", "-z", "--stdin"], &path_list(paths))?;
        }
        Ok(())
    }
}

impl Staged {
    fn read(git: &Git, contents: &Contents) -> Result<Self> {
        let paths: BTreeSet<&Path> = contents.paths().collect();
        let added = git.run(&["diff-files", "-z", "--name-only", "--diff-filter=A"], &[])?;
        let announced: BTreeSet<PathBuf> =
            fields(&added).map(path_of).filter(|path| paths.contains(&**path)).collect();

        let mut entries = Vec::new();
        for entry in fields(&git.run(&["ls-files", "--stage", "-z"], &[])?) {
            let name = entry.splitn(2, |&byte| byte == b'\t').nth(1).unwrap_or_default();
            let path = path_of(name);
            if paths.contains(&*path) && !announced.contains(&path) {
                entries.extend(entry);
                entries.push(0);
            }
        }
        Ok(Self { entries, announced: announced.into_iter().collect() })
    }

    fn put_back(&self, git: &Git, contents: &Contents) -> Result<()> {
        git.run(&["update-index", "--force-remove", "-z", "--stdin"], &path_list(contents.paths()))?;
        git.run(&["update-index", "-z", "--index-info"], &self.entries)?;
        if !self.announced.is_empty() {
            let add = ["add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"];
            git.run(&add, &path_list(&self.announced))?;
        }
        Ok(())
    }
}

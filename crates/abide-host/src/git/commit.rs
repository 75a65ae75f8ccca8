//! A commit is made from a snapshot, as a diff is, and never from the files themselves. So it holds exactly
//! what a diff shows, whatever git's index says of a file and whatever is written to one meanwhile.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use abide_core::Thread;
use abide_journal::ThreadNumber;

use super::Git;
use super::shown::{Entry, Shown};
use super::snapshot::{Repository, takes_new};
use crate::host::Host;
use abide_api::{Committed, NewCommit};
use abide_core::problem::{Code, Result};

const SUBMODULE_MODE: &str = "160000";
const NAMED_IN_AN_ERROR: usize = 10;

/// A file that differs between two trees, as the second has it.
pub(super) struct Change {
    pub path: PathBuf,
    pub entry: Entry,
}

/// The paths that the user named, from the top of the working tree. None means all.
struct Named(BTreeSet<PathBuf>);

/// What goes into a commit.
struct Contents {
    changes: Vec<Change>,
    /// Untracked files that no diff has, for their size or as repositories, and that the user named.
    left_out: Vec<PathBuf>,
}

impl Host {
    /// `users` is git with the user's identity and hooks. Whatever else they have staged stays so.
    pub async fn commit_files(
        &self,
        number: ThreadNumber,
        thread: &Thread,
        users: &Git,
        new: NewCommit,
    ) -> Result<Committed> {
        // Two commits that began from one parent would each take the other back.
        let _alone = self.committing.lock().await;
        let repository = Repository::open(self, number, thread).await?;
        users.require_no_merge().await?;
        let parent = repository.git.parent_commit().await?;
        let uncommitted = repository.git.changes_between(&parent, &repository.tree().await?).await?;

        let named = Named::new(&users.dir, &new.paths);
        let (changes, rest): (Vec<_>, Vec<_>) =
            uncommitted.into_iter().partition(|change| named.covers(&change.path));
        let mut left_out = repository.git.untracked().await?;
        left_out.retain(|path| named.0.contains(path) && !takes_new(&Path::new(&users.dir).join(path)));
        let contents = Contents { changes, left_out };
        named.require_known(&contents, users).await?;

        let mut shown = Shown::load(&repository.store)?;
        if let Some(versions) = new.shown {
            shown.get_or_insert_default().0.extend(versions);
        }
        if let Some(shown) = shown {
            require_shown(&contents.changes, &shown, &named, &thread.id)?;
        }

        let commit = make_commit(&repository, users, &parent, &contents, &new.message).await?;
        let rest: BTreeSet<String> = rest.iter().map(|change| change.path.display().to_string()).collect();
        Shown::keep_only(&repository.store, &rest)?;
        Ok(commit)
    }
}

impl Named {
    fn new(top: &str, paths: &[String]) -> Self {
        let plain = |path: &String| {
            let path = Path::new(path).strip_prefix(top).unwrap_or(Path::new(path));
            path.components().filter(|part| *part != Component::CurDir).collect()
        };
        Self(paths.iter().map(plain).collect())
    }

    fn covers(&self, file: &Path) -> bool {
        self.0.is_empty() || file.ancestors().any(|dir| self.0.contains(dir))
    }

    /// A mistyped path is an error, and not a commit without that file.
    async fn require_known(&self, contents: &Contents, git: &Git) -> Result<()> {
        let matched: BTreeSet<&Path> = contents.paths().flat_map(Path::ancestors).collect();
        for path in self.0.iter().filter(|path| !matched.contains(path.as_path()) && path.as_os_str() != "") {
            git.run(&["ls-files".as_ref(), "--error-unmatch".as_ref(), "--".as_ref(), path.as_os_str()], &[])
                .await?;
        }
        Ok(())
    }
}

impl Contents {
    fn paths(&self) -> impl Iterator<Item = &Path> {
        self.changes.iter().map(|change| &change.path).chain(&self.left_out).map(PathBuf::as_path)
    }

    async fn stage(&self, git: &Git) -> Result<()> {
        git.stage(&self.changes).await?;
        if !self.left_out.is_empty() {
            git.run(
                &["update-index", "--add", "-z", "--stdin"],
                &list(self.left_out.iter().map(AsRef::as_ref)),
            )
            .await?;
        }
        Ok(())
    }
}

/// A file that no diff has shown can still be committed by its own name.
fn require_shown(changes: &[Change], shown: &Shown, named: &Named, thread: &str) -> Result<()> {
    let is_unseen = |change: &&Change| match shown.0.get(&*change.path.to_string_lossy()) {
        Some(version) => *version != change.entry.version(),
        None => !named.0.contains(&change.path),
    };
    let unseen: Vec<String> =
        changes.iter().filter(is_unseen).map(|change| change.path.display().to_string()).collect();
    if unseen.is_empty() {
        return Ok(());
    }
    let mut names = unseen[..unseen.len().min(NAMED_IN_AN_ERROR)].join(", ");
    if unseen.len() > NAMED_IN_AN_ERROR {
        names += &format!(" and {} more", unseen.len() - NAMED_IN_AN_ERROR);
    }
    Err(Code::Conflict.problem(
        format!("nothing was committed, since the diff that was shown lacks changes to {names}"),
        format!("look again with `abide diff {thread:.8} --uncommitted`, or name only the other files"),
    ))
}

async fn make_commit(
    repository: &Repository,
    users: &Git,
    parent: &str,
    contents: &Contents,
    message: &str,
) -> Result<Committed> {
    copy_objects(&contents.changes, &repository.git, users).await?;
    let scratch = tempfile::tempdir_in(&repository.store)?;
    let apart = users.clone().with("GIT_INDEX_FILE", &repository.copy_index(scratch.path())?);
    apart.line(&["read-tree", "--reset", parent]).await?;
    contents.stage(&apart).await?;
    let tree = apart.line(&["write-tree"]).await?;

    // The user's own index goes first. If the host died after the commit, it would otherwise take that back.
    let staged_before = Staged::read(users, contents).await?;
    contents.stage(users).await?;
    let committed = async {
        if repository.git.parent_commit().await? != parent {
            return Err(
                Code::Conflict.problem("another commit was made meanwhile", "look again, and commit again")
            );
        }
        apart.run(&["commit", "--file=-"], message.as_bytes()).await
    };
    if let Err(refusal) = committed.await {
        staged_before.put_back(users, contents).await?;
        return Err(refusal);
    }
    let commit = users.line(&["rev-parse", "HEAD"]).await?;
    // A hook may have reformatted files on the way.
    let by_hooks = users.changes_between(&tree, &commit).await?;
    users.stage(&by_hooks).await?;
    let changed_by_hooks = by_hooks.iter().map(|change| change.path.display().to_string()).collect();
    Ok(Committed { commit, changed_by_hooks })
}

/// A snapshot's new files are in abide's store, and the commit needs them in the user's repository.
async fn copy_objects(changes: &[Change], from: &Git, to: &Git) -> Result<()> {
    let files = changes.iter().map(|change| &change.entry);
    let files = files.filter(|entry| !entry.is_deleted() && entry.mode != SUBMODULE_MODE);
    let objects: String = files.map(|entry| format!("{}\n", entry.object)).collect();
    let pack =
        from.run(&["pack-objects", "--local", "--window=0", "--stdout", "-q"], objects.as_bytes()).await?;
    to.run(&["unpack-objects", "-q"], &pack).await?;
    Ok(())
}

/// What the user's index had for the files of a commit.
struct Staged {
    /// As `git ls-files --stage -z` prints them.
    entries: Vec<u8>,
    /// Those that `git add --intent-to-add` has announced, which look like empty files in `entries`.
    announced: Vec<PathBuf>,
}

impl Staged {
    async fn read(git: &Git, contents: &Contents) -> Result<Self> {
        let mut paths: BTreeSet<&Path> = contents.paths().collect();
        let added = git.run(&["diff-files", "-z", "--name-only", "--diff-filter=A"], &[]).await?;
        let announced = fields(&added).map(path_of).filter(|path| paths.remove(path.as_path())).collect();

        let mut entries = Vec::new();
        for entry in git.run(&["ls-files", "--stage", "-z"], &[]).await?.split_inclusive(|&byte| byte == 0) {
            let name = entry[..entry.len() - 1].splitn(2, |&byte| byte == b'\t').nth(1).unwrap_or_default();
            if paths.contains(path_of(name).as_path()) {
                entries.extend(entry);
            }
        }
        Ok(Self { entries, announced })
    }

    async fn put_back(&self, git: &Git, contents: &Contents) -> Result<()> {
        git.run(&["update-index", "--force-remove", "-z", "--stdin"], &list(contents.paths())).await?;
        git.run(&["update-index", "-z", "--index-info"], &self.entries).await?;
        if !self.announced.is_empty() {
            let add = ["add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"];
            git.run(&add, &list(self.announced.iter().map(AsRef::as_ref))).await?;
        }
        Ok(())
    }
}

impl Git {
    pub(super) async fn changes_between(&self, before: &str, after: &str) -> Result<Vec<Change>> {
        let raw = self.run(&["diff-tree", "-r", "-z", "--raw", "--no-renames", before, after], &[]).await?;
        let mut fields = fields(&raw);
        let next = || {
            let entry = Entry::after(str::from_utf8(fields.next()?).ok()?)?;
            Some(Change { path: path_of(fields.next()?), entry })
        };
        Ok(std::iter::from_fn(next).collect())
    }

    async fn stage(&self, changes: &[Change]) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let mut entries = Vec::new();
        for Change { path, entry } in changes {
            entries.extend(format!("{} {}\t", entry.mode, entry.object).bytes());
            entries.extend(list([path.as_path()]));
        }
        self.run(&["update-index", "-z", "--index-info"], &entries).await.map(drop)
    }

    /// git would take the commit for the merge's own, which would then lack whatever was not chosen.
    async fn require_no_merge(&self) -> Result<()> {
        for (head, work) in [("MERGE_HEAD", "merge"), ("CHERRY_PICK_HEAD", "cherry-pick")] {
            if self.has(head).await? {
                return Err(Code::Conflict
                    .problem(format!("a {work} is under way"), "finish it with git, or abort it"));
            }
        }
        if !self.run(&["ls-files", "--unmerged"], &[]).await?.is_empty() {
            return Err(
                Code::Conflict.problem("some files have conflicts", "resolve them, and `git add` each")
            );
        }
        Ok(())
    }
}

fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

fn path_of(name: &[u8]) -> PathBuf {
    OsStr::from_bytes(name).into()
}

/// Paths as git takes them on its stdin.
fn list<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"]).collect::<Vec<_>>().concat()
}

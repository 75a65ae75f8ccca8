//! A snapshot is a git tree of the files as they are. It is made with an index and an object store of
//! abide's own, so the user's repository gains nothing and loses nothing.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use abide_core::Thread;
use abide_core::model::Id;
use abide_journal::{Snapshot, ThreadNumber};

use super::Git;
use crate::host::{Host, now};
use abide_core::problem::{Code, Result};

/// A message waits for its snapshot, and no longer than this.
const PATIENCE: Duration = Duration::from_secs(10);
/// A larger file that git does not track is data, and is not worth a copy for each response.
const MAX_NEW_FILE_BYTES: u64 = 10 << 20;

/// Whether a snapshot has this untracked file. A directory here is a repository of its own.
pub(super) fn takes_new(file: &Path) -> bool {
    file.symlink_metadata().is_ok_and(|file| !file.is_dir() && file.len() <= MAX_NEW_FILE_BYTES)
}

/// A working tree, with the objects of one thread's snapshots in reach.
pub(super) struct Repository {
    pub git: Git,
    index: PathBuf,
    pub store: PathBuf,
}

impl Repository {
    pub async fn open(host: &Host, number: ThreadNumber, thread: &Thread) -> Result<Self> {
        let mut git = Git::passive(&thread.dir, thread).at_top().await?;
        let knows_config = thread.environment.as_ref().is_some_and(|footprint| footprint.git.is_some());
        let environment = if knows_config {
            host.state().environment(number)?
        } else {
            host.environment_of(number, thread).await.ok()
        };
        if let Some(environment) = environment {
            git = git.with_config_from(environment.variables());
        }
        let store = host.home.snapshots(&thread.id);
        let paths = git
            .line(&["rev-parse", "--path-format=absolute", "--git-path", "index", "--git-path", "objects"])
            .await?;
        let (index, objects) = paths.split_once('\n').unwrap_or_default();
        fs::create_dir_all(store.join("info"))?;
        if fs::read_to_string(store.join("info/alternates")).ok().as_deref() != Some(objects) {
            abide_sys::write_private(&store.join("info/alternates"), objects)?;
        }
        Ok(Self { git: git.with("GIT_OBJECT_DIRECTORY", &store), index: index.into(), store })
    }

    pub async fn tree(&self) -> Result<String> {
        let slow = |_| {
            Code::Setup.problem(
                "git took over 10 s to read the files",
                "have it ignore what is no part of the project",
            )
        };
        tokio::time::timeout(PATIENCE, self.write_tree()).await.map_err(slow)?
    }

    /// Starting from the user's index spares git reading unchanged files.
    pub fn copy_index(&self, scratch: &Path) -> Result<PathBuf> {
        let index = scratch.join("index");
        // Its time is how git knows which files to doubt.
        if let Ok(written_at) = self.index.metadata().and_then(|index| index.modified()) {
            fs::copy(&self.index, &index)?;
            File::open(&index)?.set_modified(written_at)?;
        }
        Ok(index)
    }

    async fn write_tree(&self) -> Result<String> {
        let scratch = tempfile::tempdir_in(&self.store)?;
        let git = self.git.clone().with("GIT_INDEX_FILE", &self.copy_index(scratch.path())?);
        let changed =
            git.run(&["ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard"], &[]).await?;
        let is_wanted = |entry: &&[u8]| {
            !entry.starts_with(b"?")
                || takes_new(&Path::new(&git.dir).join(OsStr::from_bytes(&entry[2..entry.len() - 1])))
        };
        let paths: Vec<_> =
            changed.split_inclusive(|&byte| byte == 0).filter(is_wanted).map(|entry| &entry[2..]).collect();
        git.run(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &paths.concat())
            .await?;
        git.line(&["write-tree"]).await
    }
}

impl Host {
    /// Takes the snapshots that are owed: before the newest response's work, and once that is over.
    pub async fn mark_work(self: &Arc<Self>, number: ThreadNumber) -> Result<()> {
        let thread = self.state().engine.look(number, Thread::clone)?;
        let last = self.state().engine.journal.reader().snapshot_by(number, Id(u64::MAX))?;
        let Some((response, is_over)) = thread.newest_work() else { return Ok(()) };
        let (mut last, is_new) = (last.clone(), last.is_none_or(|last| last.response != response.id));
        let ends = last.as_ref().is_some_and(|last| last.after.is_none()) && (is_new || is_over);
        // Only a message is sure to wait for its snapshot. A turn that the agent begins goes on from the last.
        let begins = is_new && thread.process.is_some() && (!is_over || last.is_some());
        let mut snapshots = Vec::new();
        if ends || begins {
            let taken = async {
                let repository = Repository::open(self, number, &thread).await?;
                Result::Ok(((now(), repository.tree().await?), repository.git.dir))
            };
            // The work goes on without. Whoever asks for the diff is told why there is none.
            let Ok((state, top)) = taken.await else { return Ok(()) };
            let earlier = last
                .as_mut()
                .filter(|last| last.top == top)
                .map(|last| last.after.get_or_insert(state.clone()).1.clone());
            snapshots.extend(last.filter(|_| ends));
            let before = (
                state.0,
                earlier.filter(|_| response.prompt.is_none() || is_over).unwrap_or(state.1.clone()),
            );
            snapshots.extend(begins.then(|| Snapshot {
                response: response.id,
                top,
                before,
                after: is_over.then_some(state),
            }));
        } else if !is_new && !is_over {
            snapshots.extend(
                last.filter(|last| last.after.is_some()).map(|last| Snapshot { after: None, ..last }),
            );
        }
        self.commit(|engine| {
            snapshots
                .iter()
                .try_for_each(|snapshot| engine.store(|batch| batch.save_snapshot(number, snapshot)))
        })
    }
}

//! Reading how a checkout stands, and making another the same. The work is `abide-workspace`'s.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use abide_core::problem::Result;
use abide_workspace::{Work, WorktreePlace, forget_work, has_own_commits};
use serde::{Deserialize, Serialize};

use crate::folder::expand_home;
use crate::serving::{REPOSITORIES, Serving};
use crate::workspace::{GitDir, GitSettings, ThreadRepository};

#[derive(Serialize, Deserialize)]
pub struct ReadWork {
    pub repository: ThreadRepository,
    /// It has just been taken there.
    pub snapshot: String,
    pub branch: String,
    /// With this, it fails unless all that git is doing can go on elsewhere.
    pub is_for_move: bool,
}

impl ReadWork {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Work> {
        let repository = self.repository.open(serving)?;
        let work = repository.read_work(self.snapshot, &self.branch)?;
        if self.is_for_move {
            repository.require_movable(&work, &self.branch)?;
        }
        Ok(work)
    }
}

/// Gives false if the branch is somebody else's by now, and so has been left alone.
#[derive(Serialize, Deserialize)]
pub struct SetBranch {
    pub repository: GitDir,
    pub branch: String,
    pub work: Work,
    /// Whether a new worktree is about to check it out.
    pub is_for_move: bool,
}

impl SetBranch {
    pub(crate) fn serve(self, serving: &Serving) -> Result<bool> {
        let git = self.repository.passive_git(serving);
        if self.is_for_move {
            self.work.claim_branch(&git, &self.branch)
        } else {
            self.work.set_branch(&git, &self.branch)
        }
    }
}

/// Only for a worktree that has been made for a move, and that no agent has had yet.
#[derive(Serialize, Deserialize)]
pub struct TakeUpWork {
    pub repository: ThreadRepository,
    pub branch: String,
    pub work: Work,
}

impl TakeUpWork {
    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        let repository = self.repository.open(serving)?;
        let _turn = repository.lock()?;
        repository.take_up_work(&self.work, &self.branch)
    }
}

#[derive(Serialize, Deserialize)]
pub struct NoteWorkAsHome {
    pub thread: String,
    pub work: Work,
}

impl NoteWorkAsHome {
    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        self.work.note_as_home(&serving.home.snapshots(), &self.thread)
    }
}

/// Gives the last work of this thread that was noted as home.
#[derive(Serialize, Deserialize)]
pub struct FindWorkAtHome(pub String);

impl FindWorkAtHome {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Option<Work>> {
        Ok(Work::last_home(&serving.home.snapshots(), &self.0))
    }
}

#[derive(Serialize, Deserialize)]
pub struct ForgetWork {
    pub repository: GitDir,
    pub branch: String,
    /// The branch goes too if this commit has all of it.
    pub expendable: Option<String>,
}

impl ForgetWork {
    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        forget_work(&self.repository.passive_git(serving), &self.branch, self.expendable.as_deref());
        Ok(())
    }
}

/// Takes a worktree that its thread has left off the thread's branch, or removes one that was never used.
#[derive(Serialize, Deserialize)]
pub struct LeaveWorktree {
    pub place: WorktreePlace,
    pub is_unused: bool,
    pub git: GitSettings,
}

impl LeaveWorktree {
    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        let git = GitDir { dir: self.place.worktree.project.clone(), git: self.git }.passive_git(serving);
        self.place.give_up_branch(&git)?;
        if !serving.home.is_hosts_own {
            self.place.delete_branch(&git);
        }
        if self.is_unused {
            self.place.discard(&git)?;
        }
        Ok(())
    }
}

/// These are made in a home directory by the file system, and by Go for its cache.
const NO_WORK: [&str; 2] = ["lost+found", "go"];

/// Says what would be lost with a pod's volume.
#[derive(Serialize, Deserialize)]
pub struct FindAnyWork;

impl FindAnyWork {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Option<String>> {
        if let Some(checkout) = folders_in(&serving.home.worktrees()?)?.first() {
            return Ok(Some(format!("the checkout {}", checkout.display())));
        }
        // The volume is the agent's home too. Its programs keep their own things under names that start with a dot.
        for entry in expand_home("~").read_dir()? {
            let entry = entry?;
            let name = entry.file_name();
            if !name.as_encoded_bytes().starts_with(b".") && NO_WORK.iter().all(|known| name != *known) {
                return Ok(Some(entry.path().display().to_string()));
            }
        }
        for repository in folders_in(&serving.home.dir.join(REPOSITORIES))? {
            let dir = repository.display().to_string();
            let git = GitDir { dir: dir.clone(), git: GitSettings::default() }.passive_git(serving);
            if repository.join(".git/HEAD").exists() && has_own_commits(&git)? {
                return Ok(Some(format!("branches, tags or stashes of its own in {dir}")));
            }
        }
        Ok(None)
    }
}

fn folders_in(dir: &Path) -> Result<Vec<PathBuf>> {
    let entries = match dir.read_dir() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.is_dir());
    Ok(paths)
}

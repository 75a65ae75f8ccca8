//! The requests that are about git. The work is `abide-workspace`'s.

use std::fs;
use std::io::{self, BufWriter, ErrorKind, Seek, Write};
use std::time::Duration;

use abide_agents::Variables;
use abide_core::problem::{Code, Problem, Result};
use abide_keeper::Mask;
use abide_workspace::{
    CommitRequest, Committed, DiffStart, Expendable, Git, Making, Preparation, Removal, Repository,
    StartingPoint, WorktreePlace, branch_for, choose_worktree,
};
use serde::{Deserialize, Serialize};
use tempfile::SpooledData;

use crate::environment::{bare_environment, secrets_in};
use crate::ports::add_port;
use crate::serving::{FolderKind, LocalStream, Serving, ThreadFolder};

/// The variables that say where git finds the user's configuration, and with it what they ignore.
pub const GIT_CONFIG_PLACES: [&str; 6] = [
    "GIT_ATTR_NOSYSTEM",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
    "HOME",
    "XDG_CONFIG_HOME",
];

/// A longer diff waits in a file for its reader.
const DIFF_IN_MEMORY_BYTES: usize = 4 << 20;

/// The little of a thread's environment that git gets when it only looks.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct GitSettings {
    pub path: Option<String>,
    /// Those of its variables that configure git. If they are not known, the machine's own stand in.
    pub config: Option<Variables>,
}

impl GitSettings {
    pub fn configures_git(variable: &str) -> bool {
        GIT_CONFIG_PLACES.contains(&variable) || variable.starts_with("GIT_CONFIG_")
    }

    fn passive_git(self, dir: &str, serving: &Serving) -> Git {
        let mut env = bare_environment();
        if let Some(path) = self.path {
            env.insert("PATH".into(), path);
        }
        if let Some(config) = self.config {
            env.retain(|name, _| !Self::configures_git(name));
            env.extend(config);
        }
        Git::passive(dir, env, serving.cancellation)
    }
}

/// A directory in a repository.
#[derive(Clone, Serialize, Deserialize)]
pub struct GitDir {
    pub dir: String,
    pub git: GitSettings,
}

impl GitDir {
    pub(crate) fn passive_git(self, serving: &Serving) -> Git {
        self.git.passive_git(&self.dir, serving)
    }
}

/// A thread's directory. The thread owns the snapshots that are taken there.
#[derive(Clone, Serialize, Deserialize)]
pub struct ThreadRepository {
    pub thread: String,
    pub dir: String,
    pub git: GitSettings,
}

impl ThreadRepository {
    pub(crate) fn open(self, serving: &Serving) -> Result<Repository> {
        Repository::open(&self.git.passive_git(&self.dir, serving), &serving.home.snapshots(), &self.thread)
    }
}

/// Gives the top of the working tree, or else why there is none.
#[derive(Serialize, Deserialize)]
pub struct FindRepository(pub ThreadRepository);

impl FindRepository {
    pub(crate) fn serve(self, serving: &Serving) -> Result<String> {
        Ok(self.0.open(serving)?.top().into())
    }
}

#[derive(Serialize, Deserialize)]
pub struct TakeSnapshot(pub ThreadRepository);

#[derive(Serialize, Deserialize)]
pub struct TakenSnapshot {
    pub top: String,
    pub tree: String,
    /// The full name of the branch that is checked out.
    pub branch: Option<String>,
}

impl TakeSnapshot {
    /// A message waits for its snapshot, and no longer than this.
    pub(crate) fn time_limit(&self) -> (Duration, Problem) {
        let hint = "have it ignore what is no part of the project";
        (Duration::from_secs(10), Code::Setup.problem("git took over 10 s to read the files", hint))
    }

    pub(crate) fn serve(self, serving: &Serving) -> Result<TakenSnapshot> {
        let repository = self.0.open(serving)?;
        Ok(TakenSnapshot {
            tree: repository.take_snapshot()?,
            top: repository.top().into(),
            branch: repository.branch(),
        })
    }
}

/// The stream beside the reply holds the files, as a JSON array of `FileChange`.
#[derive(Serialize, Deserialize)]
pub struct ReadDiff {
    pub repository: ThreadRepository,
    pub start: DiffStart,
    /// The tree at which it ends. Without one, it ends at the files as they are.
    pub end: Option<String>,
    /// Whether a commit may hold what it shows.
    pub counts_as_shown: bool,
}

#[derive(Serialize, Deserialize)]
pub struct DiffSummary {
    pub top: String,
    pub is_empty: bool,
    pub left_out: Vec<String>,
}

impl ReadDiff {
    pub(crate) fn serve(self, serving: &Serving) -> Result<DiffSummary> {
        let repository = self.repository.open(serving)?;
        let diff = repository.diff(&self.start, self.end, self.counts_as_shown)?;
        let summary = DiffSummary {
            top: repository.top().into(),
            is_empty: diff.is_empty(),
            left_out: diff.left_out.clone(),
        };

        // All is read before any is sent, so that a failure is an error and not half a diff.
        let mut json = BufWriter::new(tempfile::spooled_tempfile_in(DIFF_IN_MEMORY_BYTES, &serving.home.dir));
        json.write_all(b"[")?;
        let mut separator: &[u8] = b"";
        diff.read_patches(|file| {
            json.write_all(separator)?;
            separator = b",";
            Ok(serde_json::to_writer(&mut json, &file)?)
        })?;
        json.write_all(b"]")?;
        let mut json = json.into_inner().map_err(io::IntoInnerError::into_error)?;
        json.rewind()?;
        serving.stream.set(Some(match json.into_inner() {
            SpooledData::InMemory(bytes) => LocalStream::Bytes(bytes.into_inner()),
            SpooledData::OnDisk(file) => LocalStream::File(file),
        }));
        Ok(summary)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Commit {
    pub repository: ThreadRepository,
    /// The user's whole environment, for their identity and hooks.
    pub env: Variables,
    pub request: CommitRequest,
}

impl Commit {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Committed> {
        let users = Git::users(&self.repository.dir, self.env, serving.cancellation);
        let repository = self.repository.open(serving)?;
        let _turn = repository.lock()?;
        repository.commit(&users, self.request)
    }
}

/// Chooses a worktree for a new thread that starts from `dir`. Nothing is made yet.
#[derive(Serialize, Deserialize)]
pub struct ChooseWorktree {
    pub thread: String,
    pub dir: String,
    pub project: String,
    pub env: Variables,
    /// With this, it starts from these files, and from the commit that was checked out then.
    pub snapshot: Option<SnapshotOf>,
    pub starting_point: StartingPoint,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SnapshotOf {
    pub thread: String,
    pub id: String,
}

impl ChooseWorktree {
    pub fn branch(&self) -> String {
        branch_for(self.short_id())
    }

    fn short_id(&self) -> &str {
        &self.thread[..8]
    }

    pub(crate) fn serve(self, serving: &Serving) -> Result<WorktreePlace> {
        let git = Git::users(&self.dir, self.env.clone(), serving.cancellation);
        let mut place = choose_worktree(&git, &self.project, &serving.home.worktrees()?, self.short_id())?;
        self.starting_point.apply_to(&mut place.worktree, &git)?;
        if let Some(snapshot) = self.snapshot {
            place.start_from(&git, &serving.home.snapshots(), snapshot.id)?;
        }
        Ok(place)
    }
}

/// Gives the paths that were to be copied and are not there.
#[derive(Serialize, Deserialize)]
pub struct MakeWorktree {
    pub place: WorktreePlace,
    pub preparation: Preparation,
    pub env: Variables,
    /// With this it stops before `copy` and `setup`, and is not ready yet.
    pub only_files: bool,
    /// A move that fails leaves nothing to continue, so the user is told another way to try again.
    pub is_for_move: bool,
}

impl MakeWorktree {
    pub(crate) fn serve(mut self, serving: &Serving) -> Result<Vec<String>> {
        // An earlier try may have got to the end, and its host died before it recorded that.
        if self.place.is_ready() {
            return Ok(Vec::new());
        }
        add_port(serving.home, &self.place.dir, &mut self.env)?;
        let secrets = secrets_in(&self.env);
        let git = Git::users(&self.place.worktree.project, self.env, serving.cancellation);
        let making = Making {
            git: &git,
            snapshots: &serving.home.snapshots(),
            preparation: if self.only_files { None } else { Some(&self.preparation) },
            mask: &|output| Mask::all(&secrets, output),
            how_to_retry: if self.is_for_move { "move again" } else { "run `abide continue`" },
        };
        self.place.make(&making)
    }
}

#[derive(Serialize, Deserialize)]
pub struct RemoveWorktree {
    pub place: WorktreePlace,
    pub preparation: Preparation,
    pub expendable: Expendable,
    pub git: GitSettings,
}

impl RemoveWorktree {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Removal> {
        let git = self.git.passive_git(&self.place.worktree.project, serving);
        self.place.remove(&git, &self.preparation, &self.expendable, || {
            (serving.home.crash_point)("worktree-moved-aside")
        })
    }
}

/// Ends a checkout or a set-up that is running, whichever host started it.
#[derive(Serialize, Deserialize)]
pub struct EndWorktreeCommands(pub WorktreePlace);

impl EndWorktreeCommands {
    pub(crate) fn serve(self, _: &Serving) -> Result<()> {
        self.0.end_commands()
    }
}

/// Connects a worktree to its project again, after that has moved to `project`.
#[derive(Serialize, Deserialize)]
pub struct RepairWorktree {
    pub place: WorktreePlace,
    pub project: String,
    pub git: GitSettings,
}

impl RepairWorktree {
    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        self.place.repair(&self.git.passive_git(&self.project, serving))
    }
}

/// Removes a thread's snapshots, its copies of history and all that was sent for it, and the notes beside its worktree.
#[derive(Serialize, Deserialize)]
pub struct RemoveThreadFiles {
    pub thread: String,
    pub worktree: Option<WorktreePlace>,
}

impl RemoveThreadFiles {
    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        if let Some(worktree) = self.worktree {
            worktree.forget();
        }
        serving.home.snapshots().forget(&self.thread)?;
        serving.home.agent_log(&self.thread).remove()?;
        let mut kinds = vec![FolderKind::Histories, FolderKind::Copies];
        // On its own machine, the host sees to a thread's attachments itself.
        if !serving.home.is_hosts_own {
            kinds.push(FolderKind::Attachments);
        }
        for kind in kinds {
            let folder = ThreadFolder { kind, thread: self.thread.clone() };
            match fs::remove_dir_all(folder.under(&serving.home.dir)) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
                _ => {}
            }
        }
        Ok(())
    }
}

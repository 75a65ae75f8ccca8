//! What the code that serves a request has to hand.

use std::cell::Cell;
use std::fs::File;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::{Mutex, PoisonError};

use abide_keeper::TextLog;
use abide_workspace::Snapshots;
use abide_workspace::process::Cancellation;
use serde::{Deserialize, Serialize};

/// The folder in a machine's home that has a repository for each project that has been sent there.
pub const REPOSITORIES: &str = "repositories";

/// Where abide keeps things on a machine, and how it runs itself there.
pub struct MachineHome {
    pub dir: PathBuf,
    /// Whether the host runs on this machine, and has this home.
    pub is_hosts_own: bool,
    /// It tells this home from any other, so that a copy of the home never claims this one's processes.
    pub tag: String,
    /// abide's own program, by the path that an upgrade replaces.
    pub program: PathBuf,
    /// The socket on which an agent's tools reach the host.
    pub host_socket: PathBuf,
    /// Is called with the name of each step at which a test may have the process killed.
    pub crash_point: fn(&str),
}

impl MachineHome {
    pub fn keepers(&self) -> PathBuf {
        self.dir.join("keepers")
    }

    /// The copies of a thread's agent's own history.
    pub(crate) fn histories(&self, thread: &str) -> PathBuf {
        ThreadFolder { kind: FolderKind::Histories, thread: thread.into() }.under(&self.dir)
    }

    /// What a thread's agents have printed on stderr.
    pub(crate) fn agent_log(&self, thread: &str) -> TextLog {
        TextLog(self.dir.join("logs").join(format!("{thread}.log")))
    }

    pub(crate) fn terminals(&self) -> PathBuf {
        self.dir.join("terminals")
    }

    pub(crate) fn parcels(&self) -> PathBuf {
        self.dir.join("parcels")
    }

    pub(crate) fn snapshots(&self) -> Snapshots {
        Snapshots::in_dir(self.dir.join("snapshots"))
    }

    /// It goes by its real name, as every thread's directory does.
    pub(crate) fn worktrees(&self) -> std::io::Result<PathBuf> {
        Ok(self.dir.canonicalize()?.join("worktrees"))
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum FolderKind {
    Attachments,
    /// The project's files that `copy` names.
    Copies,
    Histories,
}

/// A folder in which a machine keeps one kind of a thread's files.
#[derive(Clone, Serialize, Deserialize)]
pub struct ThreadFolder {
    pub kind: FolderKind,
    pub thread: String,
}

impl ThreadFolder {
    /// `home` is a machine's.
    pub fn under(&self, home: &Path) -> PathBuf {
        let name = match self.kind {
            FolderKind::Attachments => "attachments",
            FolderKind::Copies => "copies",
            FolderKind::Histories => "histories",
        };
        home.join(name).join(&self.thread)
    }

    /// They are named from the folder.
    pub(crate) fn files(&self, home: &MachineHome) -> Vec<PathBuf> {
        let dir = self.under(&home.dir);
        files_under(&dir, usize::MAX)
            .filter_map(|file| file.strip_prefix(&dir).map(PathBuf::from).ok())
            .collect()
    }
}

pub(crate) struct Serving<'a> {
    pub home: &'a MachineHome,
    /// It is cancelled once nobody waits for the reply.
    pub cancellation: &'a Cancellation,
    /// The processes that have outlived their requests, such as keepers, and are yet to be reaped.
    pub children: &'a Mutex<Vec<Child>>,
    /// A request sets this to send a stream beside its reply.
    pub stream: Cell<Option<LocalStream>>,
}

pub(crate) enum LocalStream {
    Socket(UnixStream),
    File(File),
    Bytes(Vec<u8>),
}

impl Serving<'_> {
    /// Takes a process that outlives the request.
    pub fn reap_later(&self, mut child: Child) {
        let mut children = self.children.lock().unwrap_or_else(PoisonError::into_inner);
        // One that has ended already would be missed by the reaping that its end has set off.
        if matches!(child.try_wait(), Ok(None)) {
            children.push(child);
        }
    }
}

/// Every file under `dir`, to this depth.
pub fn files_under(dir: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(dir).max_depth(depth).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

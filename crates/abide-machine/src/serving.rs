//! What the code that serves a request has to hand.

use std::cell::Cell;
use std::fs::File;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::{Mutex, PoisonError};

use abide_workspace::Snapshots;
use abide_workspace::process::Cancellation;

/// Where abide keeps things on a machine, and how it runs itself there.
pub struct MachineHome {
    pub dir: PathBuf,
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
        self.dir.join("histories").join(thread)
    }

    pub(crate) fn snapshots(&self) -> Snapshots {
        Snapshots::in_dir(self.dir.join("snapshots"))
    }

    /// It goes by its real name, as every thread's directory does.
    pub(crate) fn worktrees(&self) -> std::io::Result<PathBuf> {
        Ok(self.dir.canonicalize()?.join("worktrees"))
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

//! Where abide keeps things.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::PathBuf;

use abide_core::model::Id;
use abide_keeper::KeeperDir;
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

use abide_core::problem::{Code, Result};

#[derive(Clone, Debug)]
pub struct Home {
    pub dir: PathBuf,
    pub config: PathBuf,
}

/// The directories that go with the journal. Each has one for each thread.
pub(crate) const THREAD_DIRS: [&str; 3] = ["attachments", "histories", "snapshots"];

impl Home {
    /// `ABIDE_HOME`, or else the XDG directories.
    pub fn find() -> Result<Self> {
        let home = match std::env::var_os("ABIDE_HOME").filter(|dir| !dir.is_empty()) {
            Some(dir) => {
                let dir = std::path::absolute(dir)?;
                Self { config: dir.join("config.toml"), dir }
            }
            None => {
                let xdg = etcetera::choose_base_strategy()
                    .map_err(|error| Code::Setup.problem(error, "set ABIDE_HOME"))?;
                Self { dir: xdg.data_dir().join("abide"), config: xdg.config_dir().join("abide/config.toml") }
            }
        };
        if home.dir.to_str().and(home.config.to_str()).is_none() {
            let message = format!("the name of {} is not valid UTF-8", home.dir.display());
            return Err(Code::Setup.problem(message, "set ABIDE_HOME to another directory"));
        }
        Ok(home)
    }

    /// Makes the home, private to its owner.
    pub fn create(&self) -> Result<()> {
        let create = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.dir)?;
            fs::set_permissions(&self.dir, Permissions::from_mode(0o700))?;
            [self.keepers(), self.stops(), self.attachments()].iter().try_for_each(fs::create_dir_all)
        };
        create().map_err(|error| {
            let message = format!("cannot use {} as abide's home: {error}", self.dir.display());
            Code::Setup.problem(message, "set ABIDE_HOME to a directory of your own")
        })
    }

    pub fn journal(&self) -> PathBuf {
        self.dir.join("journal.sqlite")
    }

    pub fn socket(&self) -> PathBuf {
        self.dir.join("host.socket")
    }

    /// `None` if a host has it.
    pub(crate) fn take_lock(&self) -> io::Result<Option<fs::File>> {
        let lock = fs::File::options().create(true).append(true).open(self.dir.join("host.lock"))?;
        match lock.try_lock() {
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            locked => Ok(locked.map(|()| Some(lock))?),
        }
    }

    pub fn log(&self) -> PathBuf {
        self.dir.join("host.log")
    }

    pub fn token(&self) -> PathBuf {
        self.dir.join("token")
    }

    pub(crate) fn devices(&self) -> PathBuf {
        self.dir.join("devices.json")
    }

    pub(crate) fn port(&self) -> PathBuf {
        self.dir.join("port")
    }

    pub(crate) fn attachments(&self) -> PathBuf {
        self.dir.join("attachments")
    }

    /// The copies of a thread's agent's own history.
    pub(crate) fn histories(&self, thread: &str) -> PathBuf {
        self.dir.join("histories").join(thread)
    }

    /// The git objects of a thread's snapshots.
    pub(crate) fn snapshots(&self, thread: &str) -> PathBuf {
        self.dir.join("snapshots").join(thread)
    }

    /// By its real name, as every thread's directory is.
    pub(crate) fn worktrees(&self) -> io::Result<PathBuf> {
        Ok(self.dir.canonicalize()?.join("worktrees"))
    }

    pub fn keepers(&self) -> PathBuf {
        self.dir.join("keepers")
    }

    /// Stops that the journal had no room for.
    pub(crate) fn stops(&self) -> PathBuf {
        self.dir.join("stops")
    }

    pub(crate) fn keeper_dir(&self, thread: &str, process: Id) -> KeeperDir {
        KeeperDir::new(self.keepers().join(format!("{thread}.{process}")))
    }

    /// The value of [`MARKER`](crate::environment::MARKER) in one agent and all that it starts. It is
    /// particular to this home, so that a copy of the home never claims this one's processes.
    pub(crate) fn marker(&self, thread: &str, process: Id) -> String {
        format!("{thread}.{process}.{}", self.tag())
    }

    /// The thread whose agent has this marker, if it is one of this home's.
    pub fn marked_thread<'a>(&self, marker: &'a str) -> Option<&'a str> {
        Some(marker.strip_suffix(&self.tag())?.split_once('.')?.0)
    }

    /// Tells this home from any other.
    pub fn tag(&self) -> String {
        let dir = self.dir.canonicalize().unwrap_or_else(|_| self.dir.clone());
        format!("{:.12x}", Sha256::digest(dir.as_os_str().as_encoded_bytes()))
    }
}

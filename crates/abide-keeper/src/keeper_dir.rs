//! A keeper's directory, as the host sees it: how to start a keeper there, reach it, and read what it left.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::protocol::Launch;
use abide_sys::{self as sys, socket};

use crate::log;

#[derive(Clone, Debug)]
pub struct KeeperDir(PathBuf);

impl KeeperDir {
    pub fn new(dir: PathBuf) -> Self {
        Self(dir)
    }

    pub fn dir(&self) -> &Path {
        &self.0
    }

    pub(crate) fn stderr_file(&self) -> PathBuf {
        self.0.join("stderr")
    }

    pub(crate) fn commands_file(&self) -> PathBuf {
        self.0.join("commands")
    }

    /// The sessions of the commands that the agent was last seen to run, but for any whose id has been taken since.
    pub fn commands(&self) -> Vec<u32> {
        let session = |line: &str| {
            let (leader, birth) = line.split_once(' ')?;
            leader
                .parse()
                .ok()
                .filter(|&leader| sys::process(leader).is_none_or(|process| process.birth == birth))
        };
        fs::read_to_string(self.commands_file()).unwrap_or_default().lines().filter_map(session).collect()
    }

    /// Starts `keeper`, a command that calls [`run`](crate::run) on this berth.
    ///
    /// The lock and the listening socket are made here and inherited, as stderr and stdout. So there is
    /// no moment at which a keeper exists but looks dead or cannot be reached.
    pub fn start(&self, keeper: &mut Command, launch: &Launch) -> io::Result<Child> {
        fs::create_dir_all(&self.0)?;
        let lock = File::create_new(self.0.join("lock"))?;
        lock.try_lock()?;
        let listener = OwnedFd::from(socket::bind(&self.0.join("socket"))?);
        let spawned = sys::detach(keeper).stdin(Stdio::piped()).stdout(listener).stderr(lock).spawn();
        // The command would hold on to both, and keep a dead keeper looking alive.
        keeper.stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = spawned?;
        if let Some(mut stdin) = child.stdin.take() {
            // A keeper that does not get all of this exits, and is then found dead like any other.
            let _ = stdin.write_all(&serde_json::to_vec(launch)?);
        }
        Ok(child)
    }

    pub fn connect(&self) -> io::Result<UnixStream> {
        socket::connect(&self.0.join("socket"))
    }

    /// A keeper lives exactly as long as its lock is held.
    pub fn is_occupied(&self) -> io::Result<bool> {
        match File::open(self.0.join("lock")).map(|lock| lock.try_lock_shared()) {
            Ok(Ok(())) => Ok(false),
            Ok(Err(TryLockError::WouldBlock)) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            Ok(Err(TryLockError::Error(error))) | Err(error) => Err(error),
        }
    }

    /// A dead keeper's log from `position` on, one file's worth at a time. Empty at the end.
    pub fn read_log(&self, position: u64) -> io::Result<Vec<u8>> {
        let segments = match log::segments(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            other => other?,
        };
        let mut bytes = Vec::new();
        if let Some((start, path)) = segments.iter().rfind(|(start, _)| *start <= position) {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(position - start))?;
            file.read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }

    /// The tail of the agent's stderr, for when the keeper died before it could log an exit.
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.stderr_file()).unwrap_or_default()).into_owned()
    }

    pub fn remove(&self) -> io::Result<()> {
        fs::remove_dir_all(&self.0)
    }
}

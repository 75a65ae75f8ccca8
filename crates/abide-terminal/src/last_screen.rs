//! The one file in which a terminal's output reaches the disk. It is shown once the keeper is gone.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use abide_keeper::KeeperDir;
use serde::{Deserialize, Serialize};

use crate::protocol::Ending;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct LastScreen {
    /// The scrollback and the screen, as lines with colours. They set no mode, and fit a window of any size.
    pub lines: String,
    /// While the program runs this is `CutOff`, which is what has happened if nothing more is written.
    pub ending: Ending,
}

fn file_in(dir: &KeeperDir) -> PathBuf {
    dir.dir().join("screen.json")
}

impl LastScreen {
    /// It is `None` if there has been no terminal, or if a client has seen its end.
    pub fn read(dir: &KeeperDir) -> io::Result<Option<Self>> {
        match fs::read(file_in(dir)) {
            // A file that cannot be read must not keep the user from starting another terminal.
            Ok(json) => Ok(serde_json::from_slice(&json).ok()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(crate) fn write(&self, dir: &KeeperDir) -> io::Result<()> {
        abide_sys::write_private(&file_in(dir), &serde_json::to_string(self)?)
    }

    pub(crate) fn remove(dir: &KeeperDir) -> io::Result<()> {
        match fs::remove_file(file_in(dir)) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }
}

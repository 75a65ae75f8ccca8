//! How a running host reads its configuration.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use abide_core::problem::Result;

use super::Config;
use crate::blocking::blocking;

#[derive(Clone)]
pub struct ConfigFile {
    path: PathBuf,
    last_good: Arc<Mutex<LastGood>>,
}

#[derive(Default)]
struct LastGood {
    config: Arc<Config>,
    /// How the file stood when it was last read, well or not. It is `None` if there was no file.
    stamp: Option<FileStamp>,
}

#[derive(PartialEq)]
struct FileStamp {
    inode: u64,
    bytes: u64,
    modified: Option<SystemTime>,
}

impl ConfigFile {
    pub fn at(path: PathBuf) -> Self {
        Self { path, last_good: Arc::default() }
    }

    /// It fails if the file has a mistake.
    pub async fn load(&self) -> Result<Config> {
        let path = self.path.clone();
        blocking(move || Config::load(&path)).await
    }

    /// For work that has to go on while the file has a mistake.
    pub async fn last_good(&self) -> Result<Arc<Config>> {
        let file = self.clone();
        blocking(move || Ok(file.last_good_blocking())).await
    }

    /// The engine asks at most commits, so the file is read again only once it has changed.
    pub fn last_good_blocking(&self) -> Arc<Config> {
        let about = self.path.metadata().ok();
        let stamp = about.map(|file| FileStamp {
            inode: file.ino(),
            bytes: file.len(),
            modified: file.modified().ok(),
        });
        let mut last_good = self.last_good.lock().unwrap_or_else(PoisonError::into_inner);
        if stamp != last_good.stamp {
            last_good.stamp = stamp;
            match Config::load(&self.path) {
                Ok(config) => last_good.config = Arc::new(config),
                Err(problem) => tracing::warn!("{problem}"),
            }
        }
        Arc::clone(&last_good.config)
    }
}

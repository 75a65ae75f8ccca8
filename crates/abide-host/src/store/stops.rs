//! A stop has to work on a full disk too. There it is kept as an empty file, which takes no room, and whose
//! name is `THREAD.LAST_EVENT.TIME`.

use std::fs::{self, File};
use std::path::PathBuf;

use abide_core::model::{Id, Time};
use abide_core::problem::Result;
use abide_engine::{Engine, UnstoredStop};
use abide_journal::ThreadNumber;

pub struct StopFiles {
    pub dir: PathBuf,
}

impl StopFiles {
    /// Stops a thread and all below it, though the journal has refused the stop.
    pub fn stop(&self, engine: &mut Engine, now: Time, number: ThreadNumber) -> Result<()> {
        for UnstoredStop { thread, after, at } in engine.stop_unstored(now, number)? {
            File::create(self.dir.join(format!("{thread}.{after}.{}", at.0)))?;
        }
        Ok(File::open(&self.dir)?.sync_all()?)
    }

    /// Gives the engine the stops that earlier hosts left, and removes those that no longer count.
    pub fn recall(&self, engine: &mut Engine) -> Result<()> {
        for file in fs::read_dir(&self.dir)?.flatten() {
            let Some(stop) = parse_name(&file.file_name().to_string_lossy()) else { continue };
            if !engine.recall_stop(&stop) {
                fs::remove_file(file.path())?;
            }
        }
        Ok(())
    }
}

fn parse_name(name: &str) -> Option<UnstoredStop> {
    let parts: Vec<&str> = name.split('.').collect();
    let [thread, after, at] = parts[..] else { return None };
    Some(UnstoredStop { thread: thread.into(), after: Id(after.parse().ok()?), at: Time(at.parse().ok()?) })
}

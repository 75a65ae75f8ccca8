//! Backing a home up and restoring it. Neither needs a host, so that both work when none will start.

use std::fs;
use std::path::{Path, PathBuf};

use abide_core::UserCall;
use abide_core::model::StopScope;
use abide_journal::{Checked, Journal};
use abide_keeper::KeeperDir;
use futures_util::future::join_all;

use crate::Home;
use crate::engine::Engine;
use crate::history::files_under;
use crate::home::THREAD_DIRS;
use crate::host::now;
use crate::runner::dismiss;
use abide_api::DiskUse;
use abide_core::problem::{Code, Result};

fn require_sound(journal: &Journal, path: &Path) -> Result<Checked> {
    let checked = journal.check()?;
    match checked.problems.first() {
        Some(problem) => {
            Err(Code::Setup
                .problem(format!("{} is damaged: {problem}", path.display()), "use an earlier backup"))
        }
        None => Ok(checked),
    }
}

impl Home {
    /// The file appears only once it is whole and has been checked.
    pub fn back_up(&self, to: &Path) -> Result<Checked> {
        if to.symlink_metadata().is_ok() {
            return Err(Code::Conflict.problem(format!("{} exists already", to.display()), "name a new file"));
        }
        if !self.journal().exists() {
            return Err(Code::NotFound.problem(
                format!("there is no journal in {} yet", self.dir.display()),
                "start a thread first",
            ));
        }
        let scratch = tempfile::tempdir_in(to.parent().unwrap_or(to)).map_err(|error| {
            Code::Invalid.problem(
                format!("cannot write {}: {error}", to.display()),
                "name a file in a directory of yours",
            )
        })?;
        let (partial, files) = (scratch.path().join("backup"), || {
            THREAD_DIRS.iter().flat_map(|dir| files_under(&self.dir.join(dir), usize::MAX))
        });
        let places =
            || files().filter_map(|file| file.strip_prefix(&self.dir).ok().map(PathBuf::from)).collect();
        Journal::open_to_read(&self.journal())?.back_up(&partial, &self.dir, places)?;
        let checked = require_sound(&Journal::open_to_read(&partial)?, &self.journal())?;
        fs::rename(partial, to)?;
        fs::File::open(to.parent().unwrap_or(to))?.sync_all()?;
        Ok(checked)
    }

    /// Returns the directory that holds what was here before.
    pub fn restore(&self, from: &Path) -> Result<(Checked, PathBuf)> {
        self.create()?;
        let _lock = self
            .take_lock()?
            .ok_or_else(|| Code::Conflict.problem("a host is running", "run `abide host stop` first"))?;
        let unreadable = |error| {
            Code::Invalid.problem(
                format!("{} is no backup: {error}", from.display()),
                "name a file that `abide backup` wrote",
            )
        };
        let backup = Journal::open_to_read(from)
            .map_err(|error| if error.is_newer() { error.into() } else { unreadable(error) })?;
        let (checked, scratch) = (require_sound(&backup, from)?, tempfile::tempdir_in(&self.dir)?);
        let unpacked = Home { dir: scratch.path().into(), config: self.config.clone() };
        backup.unpack(&unpacked.dir, &unpacked.journal())?;
        // What was at work then has been done since, and must not be done again unasked.
        let mut engine = Engine::new(Journal::open(&unpacked.journal())?, unpacked.attachments());
        for number in engine.journal.reader().live()? {
            engine.call(now(), number, vec![UserCall::Stop(StopScope::Thread)], None)?;
        }
        drop(engine);
        // No thread of the backup knows them.
        let keeper_dirs = fs::read_dir(self.keepers())?
            .flatten()
            .map(|keeper_dir| dismiss(KeeperDir::new(keeper_dir.path())));
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(join_all(keeper_dirs));

        let aside = self.dir.join(format!("before-restore/{}", now().0));
        fs::create_dir_all(&aside)?;
        // The journal comes back last, so that no host starts on half a restore.
        let names =
            || ["journal.sqlite", "journal.sqlite-wal", "journal.sqlite-shm"].into_iter().chain(THREAD_DIRS);
        let moves = names()
            .map(|name| (&self.dir, &aside, name))
            .chain(names().rev().map(|name| (&unpacked.dir, &self.dir, name)));
        for (from, to, name) in moves.filter(|(from, _, name)| from.join(name).exists()) {
            fs::rename(from.join(name), to.join(name))?;
        }
        fs::File::open(&self.dir)?.sync_all()?;
        Ok((checked, aside))
    }

    /// The bytes under each of the things that take room.
    pub fn disk_use(&self) -> Vec<DiskUse> {
        let bytes = |files: &mut dyn Iterator<Item = PathBuf>| {
            files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
        };
        let dirs = THREAD_DIRS
            .into_iter()
            .chain(["worktrees", "before-restore"])
            .map(|dir| (dir, bytes(&mut files_under(&self.dir.join(dir), usize::MAX))));
        [("journal", bytes(&mut files_under(&self.dir, 1)))]
            .into_iter()
            .chain(dirs)
            .map(|(what, bytes)| DiskUse { what: what.into(), bytes })
            .collect()
    }
}

//! The directory that holds all snapshots.
//!
//! | Path | Holds |
//! | --- | --- |
//! | `projects/NAME/` | One project's store |
//! | `projects/salt` | A secret that goes into each `NAME` |
//! | `OWNER/` | The name of that owner's store, its notes, and the git objects of its snapshots from 0.1.0 |
//! | `scratch/` | Temporary files |
//!
//! An owner keeps the store that it began with, wherever its project moves.

use std::fs::{self, File};
use std::io::{self, BufRead, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use abide_core::problem::{Code, Problem, Result};
use tempfile::{NamedTempFile, TempDir};
use walkdir::WalkDir;

use crate::scratch;
use crate::store::{self, Id, Manifest, Store};

const PROJECTS: &str = "projects";
const SALT_FILE: &str = "projects/salt";
const SCRATCH: &str = "scratch";
const STORE_NAME_FILE: &str = "store";

#[derive(Clone)]
pub struct Snapshots {
    dir: PathBuf,
}

pub(crate) struct NamedStore {
    pub store: Store,
    name: String,
}

/// The id of a snapshot is `STORE-MANIFEST`. One from 0.1.0 is a git tree's, which has been through git's filters.
pub fn can_restore_from(snapshot: &str) -> bool {
    parse(snapshot).is_some()
}

fn parse(snapshot: &str) -> Option<(&str, Id)> {
    let (store, manifest) = snapshot.split_once('-')?;
    Some((store, Id::parse(manifest)?))
}

impl Snapshots {
    pub fn in_dir(dir: PathBuf) -> Self {
        Self { dir }
    }

    pub(crate) fn own_dir(&self, owner: &str) -> PathBuf {
        self.dir.join(owner)
    }

    pub(crate) fn scratch(&self) -> io::Result<TempDir> {
        scratch::new_in(&self.dir.join(SCRATCH))
    }

    /// An owner that has no store yet gets that of the repository whose worktrees share `common_dir`.
    pub(crate) fn store_of(&self, owner: &str, common_dir: &Path) -> io::Result<NamedStore> {
        if let Some(name) = self.store_name_of(owner)? {
            return self.open(&name);
        }
        let salted = [&self.salt()?, common_dir.as_os_str().as_bytes()].concat();
        let name = format!("{:.16}", store::id_of(&salted[..])?.to_string());
        let store = self.open(&name)?;
        self.assign_store(owner, &name)?;
        Ok(store)
    }

    /// Another machine that knows a store's name can ask for what is in it, so a name must not follow from a path.
    fn salt(&self) -> io::Result<Vec<u8>> {
        let path = self.dir.join(SALT_FILE);
        if !path.exists() {
            fs::create_dir_all(self.dir.join(PROJECTS))?;
            let mut new = NamedTempFile::new_in(self.dir.join(PROJECTS))?;
            new.write_all(uuid::Uuid::new_v4().as_bytes())?;
            new.as_file().sync_all()?;
            // If another thread was quicker, its salt is the one.
            let _ = new.persist_noclobber(&path);
        }
        fs::read(path)
    }

    /// Opens a snapshot of any owner.
    pub(crate) fn find(&self, snapshot: &str) -> Result<(NamedStore, Manifest)> {
        let (name, _) = parse(snapshot).ok_or_else(too_old)?;
        let store = self.open(name)?;
        let manifest = store.manifest(snapshot)?;
        Ok((store, manifest))
    }

    /// Keeps snapshots of `from_owner` for `owner` too. Returns those for which that could be done.
    pub fn share(&self, from_owner: &str, owner: &str, snapshots: Vec<String>) -> Result<Vec<String>> {
        let Some(name) = self.store_name_of(from_owner)? else { return Ok(Vec::new()) };
        match self.store_name_of(owner)? {
            Some(own) if own != name => return Ok(Vec::new()),
            Some(_) => {}
            None => self.assign_store(owner, &name)?,
        }
        let store = self.open(&name)?;
        let mut shared = Vec::new();
        let mut manifests = Vec::new();
        for snapshot in snapshots {
            if let Some((_, manifest)) = parse(&snapshot)
                && store.store.has(manifest)?
            {
                manifests.push(manifest);
                shared.push(snapshot);
            }
        }
        store.store.save(|connection| store::keep(connection, owner, &manifests))?;
        Ok(shared)
    }

    /// The snapshots in the store with this name, for [`Snapshots::pack`] on another machine.
    pub fn list(&self, store: &str) -> Result<Vec<String>> {
        if !self.store_dir(store).exists() {
            return Ok(Vec::new());
        }
        let named = self.open(store)?;
        Ok(named.store.all_manifests()?.into_iter().map(|manifest| named.snapshot_id(manifest)).collect())
    }

    /// Writes all of an owner's snapshots, less whatever they share with those that are `known`.
    pub fn pack(&self, owner: &str, store: &str, known: &[String], to: &mut dyn Write) -> Result<()> {
        let known: Vec<Id> = known.iter().filter_map(|snapshot| Some(parse(snapshot)?.1)).collect();
        Ok(self.open(store)?.store.pack(owner, &known, to)?)
    }

    /// A store has the same name on every machine, so a snapshot has the same id.
    pub fn unpack(&self, owner: &str, store: &str, pack: &mut dyn BufRead) -> Result<()> {
        let named = self.open(store)?;
        match self.store_name_of(owner)? {
            Some(own) if own != store => {
                return Err(io::Error::other("those are another project's snapshots").into());
            }
            Some(_) => {}
            None => self.assign_store(owner, store)?,
        }
        Ok(named.store.unpack(owner, pack)?)
    }

    /// Removes an owner's snapshots, and all that no other snapshot needs. It is safe to repeat.
    pub fn forget(&self, owner: &str) -> Result<()> {
        if let Some(name) = self.store_name_of(owner)?
            && self.store_dir(&name).exists()
        {
            store::forget(&self.store_dir(&name), owner)?;
        }
        scratch::remove_leftovers(&self.dir.join(SCRATCH));
        match fs::remove_dir_all(self.own_dir(owner)) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Each file that a backup needs, with the place to read it from. A store may be in use, so it is read from
    /// a copy, which is made in `copies`.
    pub fn files_to_back_up(&self, copies: &Path) -> io::Result<Vec<(PathBuf, PathBuf)>> {
        let mut files = Vec::new();
        let is_owners = |entry: &walkdir::DirEntry| {
            entry.depth() != 1 || (entry.file_name() != PROJECTS && entry.file_name() != SCRATCH)
        };
        for entry in WalkDir::new(&self.dir).into_iter().filter_entry(is_owners).flatten() {
            if entry.file_type().is_file() {
                files.push((entry.path().into(), entry.into_path()));
            }
        }
        let salt = self.dir.join(SALT_FILE);
        if salt.exists() {
            files.push((salt.clone(), salt));
        }
        for project in fs::read_dir(self.dir.join(PROJECTS)).into_iter().flatten() {
            let project = project?;
            if project.path().join(store::FILE_NAME).exists() {
                let copy = copies.join(project.file_name());
                Store::open(&project.path())?.copy_all(&copy)?;
                files.push((project.path().join(store::FILE_NAME), copy));
            }
        }
        Ok(files)
    }

    fn store_dir(&self, name: &str) -> PathBuf {
        self.dir.join(PROJECTS).join(name)
    }

    fn open(&self, name: &str) -> io::Result<NamedStore> {
        // The name may have come from another machine, and becomes a part of a path.
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(io::Error::other(format!("{name:?} is not the name of a store of snapshots")));
        }
        let dir = self.store_dir(name);
        if !dir.exists() {
            fs::create_dir_all(&dir)?;
            // These are `projects`, this directory and the one around it, any of which may be new too.
            for parent in dir.ancestors().skip(1).take(3) {
                File::open(parent)?.sync_all()?;
            }
        }
        Ok(NamedStore { store: Store::open(&dir)?, name: name.into() })
    }

    pub fn store_name_of(&self, owner: &str) -> io::Result<Option<String>> {
        match fs::read_to_string(self.own_dir(owner).join(STORE_NAME_FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            name => name.map(Some),
        }
    }

    fn assign_store(&self, owner: &str, name: &str) -> io::Result<()> {
        fs::create_dir_all(self.own_dir(owner))?;
        abide_sys::write_private(&self.own_dir(owner).join(STORE_NAME_FILE), name)?;
        File::open(&self.dir)?.sync_all()
    }
}

impl NamedStore {
    pub fn snapshot_id(&self, manifest: Id) -> String {
        format!("{}-{manifest}", self.name)
    }

    pub fn manifest(&self, snapshot: &str) -> Result<Manifest> {
        let (_, manifest) = parse(snapshot).ok_or_else(too_old)?;
        if !self.store.has(manifest)? {
            let hint = "restore a backup that has it, or go on without those files";
            return Err(Code::NotFound.problem("a snapshot of that work is gone from abide's home", hint));
        }
        Ok(self.store.manifest(manifest)?)
    }
}

fn too_old() -> Problem {
    Code::Conflict.problem(
        "that work's snapshots were taken by abide 0.1.0, and do not hold the files exactly",
        "choose a later response, or leave the files as they are",
    )
}

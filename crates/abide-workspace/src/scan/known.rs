//! What each file held when it was last read. A file whose stamp is still the same is not read again.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, params};
use rustix::fs::{AtFlags, OFlags, Stat};

use crate::store::{FilePath, Id, Node, Store};

const SECOND_NS: i64 = 1_000_000_000;
/// A file system's clock moves in steps, which are shorter than this unless it counts only whole seconds.
const CLOCK_STEP_NS: i64 = 25_000_000;

/// A file's size, inode and two times. Whatever writes to the file changes one of them.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp([i64; 4]);

pub struct KnownFile {
    pub name: Vec<u8>,
    pub node: Node,
    pub stamp: Stamp,
}

/// The encoded list of what a folder has beside its tree, and the folder's own stamp at that time.
pub struct KnownUnseen {
    pub stamp: Stamp,
    pub list: Vec<u8>,
}

#[derive(Default)]
pub struct KnownFolder {
    /// It is `None` if the folder was read only in part.
    pub tree: Option<Id>,
    /// They are sorted by name.
    pub files: Vec<KnownFile>,
    /// It is `None` if a name in the folder may have come or gone since it was listed.
    pub unseen: Option<KnownUnseen>,
    /// Whether it has been seen, during this scan, to be a folder and no link.
    pub is_folder: bool,
}

/// Each folder by its path, which ends in a slash unless it is the top.
pub type KnownFolders = HashMap<FilePath, KnownFolder>;

impl Stamp {
    pub fn of(stat: &Stat) -> Self {
        // These fields have other types on other systems, so the casts leave their types open.
        let nanoseconds = |seconds: i64, more: i64| seconds.wrapping_mul(SECOND_NS).wrapping_add(more);
        let modified = nanoseconds(stat.st_mtime as _, stat.st_mtime_nsec as _);
        let changed = nanoseconds(stat.st_ctime as _, stat.st_ctime_nsec as _);
        Self([stat.st_size as _, stat.st_ino as _, modified, changed])
    }

    fn encode(self, to: &mut Vec<u8>) {
        to.extend(self.0.iter().flat_map(|number| number.to_le_bytes()));
    }

    /// Returns the stamp at the front of `bytes`, and the rest of them.
    fn decode(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let (stamp, rest) = bytes.split_first_chunk::<32>()?;
        let numbers = stamp.as_chunks().0;
        Some((Self(std::array::from_fn(|index| i64::from_le_bytes(numbers[index]))), rest))
    }

    pub fn size(self) -> u64 {
        self.0[0] as u64
    }

    /// A second write within one step of the clock would leave the stamp as it is. Ask this before reading.
    pub fn is_settled(self) -> bool {
        let changed = self.0[3];
        let step = if changed % SECOND_NS == 0 { 2 * SECOND_NS } else { CLOCK_STEP_NS };
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64;
        changed < now - step
    }
}

impl KnownUnseen {
    fn decode(bytes: &[u8]) -> Option<Self> {
        let (stamp, list) = Stamp::decode(bytes)?;
        Some(Self { stamp, list: list.into() })
    }

    fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.stamp.encode(&mut bytes);
        bytes.extend(&self.list);
        bytes
    }
}

impl KnownFolder {
    pub fn file(&self, name: &[u8]) -> Option<&KnownFile> {
        let index = self.files.binary_search_by(|file| file.name[..].cmp(name)).ok()?;
        Some(&self.files[index])
    }

    fn decode(tree: Option<Id>, mut bytes: &[u8]) -> Self {
        let mut files = Vec::new();
        while let Some((stamp, mut rest)) = Stamp::decode(bytes) {
            let Some((name, node)) = Node::decode(&mut rest) else { break };
            files.push(KnownFile { name: name.into(), node, stamp });
            bytes = rest;
        }
        Self { tree, files, unseen: None, is_folder: false }
    }

    fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for file in &self.files {
            file.stamp.encode(&mut bytes);
            file.node.encode(&file.name, &mut bytes);
        }
        bytes
    }

    /// Asking by the folder's descriptor spares the system a walk down the whole path for each file.
    fn drop_what_has_changed(&mut self, place: &Path) {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let Ok(folder) = rustix::fs::open(place, flags, rustix::fs::Mode::empty()) else {
            self.unseen = None;
            return self.files.clear();
        };
        self.is_folder = true;
        let stamp = rustix::fs::fstat(&folder).ok().map(|stat| Stamp::of(&stat));
        self.unseen.take_if(|unseen| Some(unseen.stamp) != stamp);
        self.files.retain(|file| {
            let stat = rustix::fs::statat(&folder, &file.name[..], AtFlags::SYMLINK_NOFOLLOW);
            stat.is_ok_and(|stat| Stamp::of(&stat) == file.stamp)
        });
    }
}

/// What is known of the working tree `top`, and is still true.
pub fn load(store: &Store, top: &str) -> io::Result<KnownFolders> {
    store.ask(|connection| {
        let mut query =
            connection.prepare("SELECT path, tree, files, unseen FROM known_folders WHERE top = ?1")?;
        let mut rows = query.query([top])?;
        let mut folders = KnownFolders::new();
        while let Some(row) = rows.next()? {
            let path: FilePath = row.get(0)?;
            let mut folder =
                KnownFolder::decode(row.get::<_, Option<_>>(1)?.map(Id), row.get_ref(2)?.as_blob()?);
            folder.unseen = row.get_ref(3)?.as_blob_or_null()?.and_then(KnownUnseen::decode);
            // With a slash at its end, a link to a folder would be followed.
            let place = crate::disk::place(top, &path);
            folder.drop_what_has_changed(place.components().as_path());
            folders.insert(path, folder);
        }
        Ok(folders)
    })
}

pub fn save(connection: &Connection, top: &str, path: &[u8], folder: &KnownFolder) -> rusqlite::Result<()> {
    let mut insert =
        connection.prepare_cached("INSERT OR REPLACE INTO known_folders VALUES (?1, ?2, ?3, ?4, ?5)")?;
    let unseen = folder.unseen.as_ref().map(KnownUnseen::encode);
    insert.execute(params![top, path, folder.tree.map(|tree| tree.0), folder.encode(), unseen])?;
    Ok(())
}

pub fn remove(connection: &Connection, top: &str, path: &[u8]) -> rusqlite::Result<()> {
    let mut delete = connection.prepare_cached("DELETE FROM known_folders WHERE top = ?1 AND path = ?2")?;
    delete.execute(params![top, path])?;
    Ok(())
}

/// Forgets the working trees that are no longer there.
pub fn remove_gone_trees(connection: &Connection) -> rusqlite::Result<()> {
    let mut query = connection.prepare("SELECT DISTINCT top FROM known_folders")?;
    let tops: Vec<String> = query.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
    for top in tops.iter().filter(|top| !Path::new(top).exists()) {
        connection.execute("DELETE FROM known_folders WHERE top = ?1", [top])?;
    }
    Ok(())
}

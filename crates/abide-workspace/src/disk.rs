//! Looking at one path of a working tree, without following any link on the way.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Cursor, ErrorKind, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use crate::store::{FilePath, Mode, folders_above};

pub enum OnDisk {
    Nothing,
    /// A regular file or a link.
    File(Mode),
    Folder,
    /// Something like a socket.
    Other,
    /// This path above it is not a folder.
    Behind(FilePath),
}

pub fn place(top: &str, path: &[u8]) -> PathBuf {
    Path::new(top).join(OsStr::from_bytes(path))
}

pub fn look(top: &str, path: &[u8]) -> io::Result<OnDisk> {
    for folder in folders_above(path) {
        match look_at(&place(top, folder))? {
            OnDisk::Folder => {}
            OnDisk::Nothing => return Ok(OnDisk::Nothing),
            _ => return Ok(OnDisk::Behind(folder.into())),
        }
    }
    look_at(&place(top, path))
}

fn look_at(place: &Path) -> io::Result<OnDisk> {
    match place.symlink_metadata() {
        Ok(found) => Ok(match Mode::from_system(found.mode()) {
            Some(mode) if mode.is_folder() => OnDisk::Folder,
            Some(mode) => OnDisk::File(mode),
            None => OnDisk::Other,
        }),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(OnDisk::Nothing),
        Err(error) => Err(error),
    }
}

/// A link's content is its target.
pub fn open(place: &Path, mode: Mode) -> io::Result<Box<dyn Read>> {
    if mode.is_link() {
        return Ok(Box::new(Cursor::new(fs::read_link(place)?.into_os_string().into_vec())));
    }
    // It may have been replaced by a link or a pipe since it was looked at.
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(Box::new(File::from(rustix::fs::open(place, flags, rustix::fs::Mode::empty())?)))
}

pub fn shown(path: &[u8]) -> String {
    String::from_utf8_lossy(path).into_owned()
}

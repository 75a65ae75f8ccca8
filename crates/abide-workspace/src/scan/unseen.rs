//! Lists what a folder has that its snapshot does not. git could say so too, but only by a second walk of all the tree.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;

use super::known::{KnownUnseen, Stamp};
use crate::disk::place;
use crate::store::{Node, Unseen, encode_unseen};

pub struct Listing {
    pub unseen: KnownUnseen,
    /// Whether any later change is sure to give the folder another stamp.
    pub is_settled: bool,
}

/// `held` is what the snapshot has of the folder, sorted by name.
pub fn list(top: &str, folder: &[u8], held: &[(&[u8], Node)]) -> io::Result<Listing> {
    let place = place(top, folder);
    let stamp = Stamp::of(&rustix::fs::stat(&place)?);
    let is_settled = stamp.is_settled();

    let mut unseen = Unseen::new();
    for entry in fs::read_dir(place)? {
        let entry = entry?;
        let name = entry.file_name().into_vec();
        if name == b".git" || held.binary_search_by_key(&&name[..], |(name, _)| name).is_ok() {
            continue;
        }
        // It may have gone since the folder was read.
        let Ok(found) = entry.metadata() else { continue };
        if found.is_dir() {
            unseen.insert([folder, &name, b"/"].concat(), found.ino());
        } else if found.is_file() || found.is_symlink() {
            unseen.insert([folder, &name].concat(), found.ino());
        }
    }
    Ok(Listing { unseen: KnownUnseen { stamp, list: encode_unseen(&unseen) }, is_settled })
}

//! What lay in a snapshot's folders and is not in the snapshot. Only its name is kept, so that a restore can tell
//! what has come and gone there.

use std::collections::BTreeMap;
use std::io;

use super::database::Store;
use super::manifest::Manifest;
use super::tree::FilePath;

/// The inode of each, by its path. A folder's path ends in a slash, and nothing inside it is listed.
pub type Unseen = BTreeMap<FilePath, u64>;

/// Lists that are encoded so can be joined end to end.
pub fn encode_unseen(unseen: &Unseen) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (path, inode) in unseen {
        bytes.extend(inode.to_le_bytes());
        bytes.extend(path);
        bytes.push(0);
    }
    bytes
}

impl Store {
    pub fn unseen(&self, manifest: &Manifest) -> io::Result<Unseen> {
        let bytes = self.read(manifest.unseen)?;
        let mut rest = &bytes[..];
        let mut unseen = Unseen::new();
        while let Some((inode, after_inode)) = rest.split_first_chunk() {
            let length = after_inode.iter().position(|&byte| byte == 0).ok_or_else(|| self.damaged())?;
            unseen.insert(after_inode[..length].into(), u64::from_le_bytes(*inode));
            rest = &after_inode[length + 1..];
        }
        Ok(unseen)
    }
}

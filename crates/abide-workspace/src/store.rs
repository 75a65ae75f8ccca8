//! One project's snapshots. A store has every byte that they need, and depends on no repository.

mod database;
mod forgetting;
mod manifest;
mod needed;
mod packing;
mod piece;
mod tree;
mod unseen;

pub use self::database::{FILE_NAME, Store};
pub use self::forgetting::forget;
pub use self::manifest::{Head, Manifest, RestoreNotes, keep};
pub use self::piece::{Id, cut, id_of};
pub use self::tree::{Change, FilePath, Files, Mode, Node, encode_tree, folders_above};
pub use self::unseen::{Unseen, encode_unseen};

//! Finds all the pieces that some snapshots are made of.

use std::collections::HashSet;
use std::io;

use super::database::Store;
use super::piece::Id;

#[derive(Clone, Default)]
pub(super) struct Needed {
    pub pieces: HashSet<Id>,
    /// A file can have the very bytes of a tree, so a piece that is needed is not yet a tree that was looked into.
    pub trees: HashSet<Id>,
}

impl Needed {
    pub fn add_snapshot(&mut self, store: &Store, id: Id) -> io::Result<()> {
        let manifest = store.manifest(id)?;
        self.add_content(store, id)?;
        self.add_tree(store, manifest.tree)?;
        self.add_content(store, manifest.unseen)?;
        if let Some(commits) = manifest.commits {
            self.add_content(store, commits)?;
        }
        Ok(())
    }

    fn add_tree(&mut self, store: &Store, tree: Id) -> io::Result<()> {
        if !self.trees.insert(tree) {
            return Ok(());
        }
        self.add_content(store, tree)?;
        for node in store.entries(tree)?.into_values() {
            if node.mode.is_folder() {
                self.add_tree(store, node.content)?;
            } else {
                self.add_content(store, node.content)?;
            }
        }
        Ok(())
    }

    fn add_content(&mut self, store: &Store, content: Id) -> io::Result<()> {
        if self.pieces.insert(content) && content.is_list() {
            for id in Id::all_in(&store.piece(content)?) {
                self.add_content(store, id)?;
            }
        }
        Ok(())
    }
}

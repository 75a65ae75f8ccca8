//! The clients that follow threads, by the feed of commits and by catching up from a cursor.

use abide_engine::{Commit, ThreadChanges};

use crate::thread::Client;
use crate::world::World;

impl World {
    pub(super) fn tell_clients(&mut self, commit: &Commit) {
        for thread in &mut self.threads {
            let Some(client) = &mut thread.client else { continue };
            if client.is_connected
                && let Some(changes) = &commit.changes
            {
                for own_changes in changes.iter().filter(|changes| changes.number == thread.number) {
                    client.apply(own_changes.clone());
                }
                client.cursor = commit.cursor.clone();
            } else {
                client.is_connected = false;
            }
        }
    }

    /// The thread's client catches up from its cursor. It loads the thread afresh only if it is told to.
    pub fn reconnect_client(&mut self, index: usize) {
        if !self.is_host_up {
            return;
        }
        let cursor = self.engine.journal.cursor().clone();
        let number = self.threads[index].number;
        let page = if let Some(mut client) = self.threads[index].client.take()
            && let Some(missed) =
                self.engine.views(self.now).catch_up(&client.cursor, Some(number), false).unwrap()
        {
            for changes in missed {
                client.apply(changes);
            }
            client.page
        } else {
            self.page(index)
        };
        self.threads[index].client = Some(Client { page, cursor, is_connected: true });
    }
}

impl Client {
    fn apply(&mut self, changes: ThreadChanges) {
        for change in changes.changes {
            self.page.apply(change);
        }
    }
}

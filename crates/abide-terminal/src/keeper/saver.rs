//! Saves the screen on a thread of its own, so that no key waits for the disk.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use abide_keeper::KeeperDir;

use crate::last_screen::LastScreen;

pub struct Saver {
    screens: SyncSender<LastScreen>,
    thread: JoinHandle<()>,
}

impl Saver {
    pub fn start(dir: KeeperDir) -> Self {
        let (screens, to_save) = sync_channel::<LastScreen>(1);
        let thread = thread::spawn(move || {
            for screen in to_save {
                // A terminal has to work on a full disk, since that is where the user frees some room.
                let _ = screen.write(&dir);
            }
        });
        Self { screens, thread }
    }

    /// Returns false if the disk is still busy with earlier screens.
    pub fn offer(&self, screen: LastScreen) -> bool {
        self.screens.try_send(screen).is_ok()
    }

    /// Waits until nothing more is going to be written.
    pub fn finish(self) {
        drop(self.screens);
        let _ = self.thread.join();
    }
}

//! A home that is filled through the real engine, and hosts that start on it.

use std::path::{Path, PathBuf};
use std::process::Child;
use std::time::{Duration, Instant};

use abide_engine::Engine;
use abide_journal::Journal;
use simulator::{Scribe, new_engine};
use testkit::Sandbox;

use crate::client::Client;
use crate::prose::{ANSWER, PROMPT, Prose};

pub struct Home {
    pub sandbox: Sandbox,
    pub client: Client,
}

pub struct Host {
    /// From its spawn to the last byte of its first reply.
    pub start: Duration,
    child: Child,
}

impl Home {
    /// No host is left running.
    pub fn new(abide: &Path) -> Self {
        let sandbox = Sandbox::new(abide, testkit::Agent::Claude);
        sandbox.ok(&["host", "start"]);
        let client = Client::of(&sandbox);
        sandbox.ok(&["host", "stop"]);
        Self { sandbox, client }
    }

    pub fn journal(&self) -> PathBuf {
        self.sandbox.abide_home().join("journal.sqlite")
    }

    /// SQLite has checkpointed by the time that this returns.
    pub fn write<T>(&self, write: impl FnOnce(&mut Engine) -> T) -> T {
        let mut engine = new_engine(Journal::open(&self.journal()).unwrap());
        let written = write(&mut engine);
        // Otherwise the host that is being measured would have these to do.
        while engine.has_chores() {
            engine.do_chore(|| false).unwrap();
        }
        written
    }

    /// Starts a host, and waits for its reply to a GET of `path`.
    pub fn host(&self, path: &str) -> Host {
        let mut command = self.sandbox.command(&["host", "daemon", "look"]);
        let (began, child) = (Instant::now(), command.spawn().unwrap());
        while self.client.try_get(path).is_none() {
            std::thread::sleep(Duration::from_micros(100));
        }
        Host { start: began.elapsed(), child }
    }
}

impl Host {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

/// Writes a thread of this many messages, half of them the user's. Returns its path.
pub fn talk(engine: &mut Engine, serial: usize, messages: usize, prose: &mut Prose) -> String {
    let mut scribe = Scribe::begin(engine, serial, prose.take(PROMPT));
    scribe.say(prose.take(ANSWER)).end_turn();
    (1..messages / 2).for_each(|_| _ = scribe.prompt(prose.take(PROMPT)).say(prose.take(ANSWER)).end_turn());
    scribe.die();
    format!("/api/threads/{}", scribe.id)
}

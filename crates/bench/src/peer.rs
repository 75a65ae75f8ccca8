//! The real `opencode serve`, sealed as the tests have it.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use testkit::{Agent, Sandbox};

use crate::client::Client;

pub fn sandbox(abide: &Path) -> Sandbox {
    Sandbox::new(abide, Agent::OpenCode)
}

pub struct Peer {
    pub client: Client,
    /// The time from its spawn to the last byte of its first list of sessions.
    pub start: Duration,
    child: Child,
}

impl Peer {
    pub fn start(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.program("opencode", &["serve", "--hostname=127.0.0.1", "--port=0"]);
        let began = Instant::now();
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let url = lines.find_map(|line| Some(line[line.find("http://")?..].to_owned())).unwrap();
        let client = Client::new(&url);
        client.try_get("/session").unwrap();
        Self { client, start: began.elapsed(), child }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Makes a session, and returns its path. Its title spares the model a call to name it.
    pub fn session(&self) -> String {
        let session = self.client.post("/session", json!({"title": "bench"}));
        format!("/session/{}", session["id"].as_str().unwrap())
    }

    /// Returns once the turn has ended.
    pub fn prompt(&self, session: &str, text: &str) {
        self.client.post(&format!("{session}/message"), parts(text));
    }

    /// Begins a turn in a new session, and gives the text of each delta until it ends.
    pub fn turn(&self) -> impl Iterator<Item = String> + use<> {
        let session = self.session();
        let mut events = self.client.events("/event", None);
        events.next().expect("it greets a client");
        self.client.post(&format!("{session}/prompt_async"), parts("go"));
        let events = events.take_while(|event| event["type"] != "session.idle");
        events.filter_map(|event| Some(event["properties"]["delta"].as_str()?.to_owned()))
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

fn parts(text: &str) -> Value {
    json!({"parts": [{"type": "text", "text": text}]})
}

/// The size of the peer's database after a checkpoint. The peer must not be running.
pub fn database_bytes(sandbox: &Sandbox) -> u64 {
    let path = sandbox.home.join(".local/share/opencode/opencode.db");
    let database = rusqlite::Connection::open_with_flags(&path, rusqlite::OpenFlags::SQLITE_OPEN_READ_WRITE);
    database.unwrap().pragma_update(None, "wal_checkpoint", "TRUNCATE").unwrap();
    path.metadata().unwrap().len()
}

//! A scripted agent, for what a real one would blur or could not do a thousand times over.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use abide_core::agent::{Command, Observation, ToolCall, ToolResult};
use abide_core::model::{Action, Author, TextKind, ToolState};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use testkit::model::clock_micros;

use crate::client::Client;
use crate::home::Home;

/// Makes this program the agent.
pub const ARGUMENT: &str = "--agent";

/// One turn, which is sent as its prompt. Each delta says when it was printed.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Turn {
    pub deltas: usize,
    pub gap: Duration,
    pub calls: usize,
}

impl Turn {
    pub fn message(self) -> Value {
        json!({"prompt": json!(self).to_string()})
    }

    /// Returns the new thread's path.
    pub fn start(self, client: &Client) -> String {
        let body = json!({"prompt": json!(self).to_string(), "dir": "/", "env": {"HOME": "/"}});
        format!("/api/threads/{}", client.post("/api/threads", body)["id"].as_str().unwrap())
    }
}

/// Makes it the home's default agent.
pub fn install(home: &Home) {
    let (program, user) = (std::env::current_exe().unwrap(), &home.sandbox.home);
    home.sandbox.configure(&format!(
        "default_agent = 'paced'\n[agents.paced]\nprotocol = 'demo'\ncommand = [{program:?}, '{ARGUMENT}']\nenv.HOME = {user:?}"
    ));
}

/// While this file is locked, no turn gets under way.
pub fn gate(user: impl AsRef<Path>) -> PathBuf {
    user.as_ref().join("gate")
}

/// When each delta in this text was printed.
pub fn stamps(text: &str) -> impl Iterator<Item = u64> {
    text.split_whitespace().map(|micros| micros.parse().unwrap())
}

pub fn run() {
    let emit = |observation: Observation| println!("{}", json!(observation));
    emit(Observation::Ready);
    for line in std::io::stdin().lines() {
        let Ok(Command::Send { id, texts, .. }) = serde_json::from_str(&line.unwrap()) else { continue };
        let turn: Turn = serde_json::from_str(&texts[0]).unwrap();
        emit(Observation::InputTaken(id));
        let _ = File::open(gate(std::env::home_dir().unwrap())).map(|gate| gate.lock_shared());
        for number in 0..turn.calls {
            let (key, title) = (format!("{id}.{number}"), format!("seq {number} 500"));
            let output = (number..500).map(|line| format!("{line}\n")).collect();
            let call = ToolCall { name: "Bash".into(), action: Action::Run, input: title.clone(), title };
            emit(Observation::ToolBegan { key: key.clone(), by: Author::Agent, call });
            emit(Observation::ToolEnded {
                key,
                result: ToolResult { state: ToolState::Completed, output, diff: None },
            });
        }
        let (key, kind) = (id.to_string(), TextKind::Message);
        for _ in 0..turn.deltas {
            std::thread::sleep(turn.gap);
            emit(Observation::Text {
                key: key.clone(),
                by: Author::Agent,
                kind,
                text: format!("{} ", clock_micros()),
            });
        }
        emit(Observation::TextEnded { key, by: Author::Agent, kind, whole: None });
        emit(Observation::TurnCompleted);
    }
}

//! What the scripted agents, the demo's and the drill's, say to their keepers: the core's own terms, one to a line.

use std::io::Write;

use abide_core::agent::{Asking, Command, Observation, SubagentStart, ToolCall, ToolResult};
use abide_core::model::{Action, Author, DiffStat, RequestKind, TextKind, ToolState};

/// `None` once stdin has closed.
pub fn next_command() -> Option<Command> {
    std::io::stdin().lines().map_while(Result::ok).find_map(|line| serde_json::from_str(&line).ok())
}

pub fn emit(observation: Observation) {
    // With no keeper to read it, stdin is about to close too.
    let _ = serde_json::to_string(&observation).map(|line| writeln!(std::io::stdout(), "{line}"));
}

pub fn new_key() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..12].into()
}

/// Streams `text`, with a `pause` after each word.
pub fn say<E>(kind: TextKind, text: &str, mut pause: impl FnMut() -> Result<(), E>) -> Result<(), E> {
    let key = new_key();
    for word in text.split_inclusive(' ') {
        emit(Observation::Text { key: key.clone(), by: Author::Agent, kind, text: word.into() });
        pause()?;
    }
    emit(Observation::TextEnded { key, by: Author::Agent, kind, whole: None });
    Ok(())
}

/// Begins a tool call, and returns its key.
pub fn begin(by: &Author, action: Action, title: &str) -> String {
    let key = new_key();
    let call = ToolCall { name: format!("{action:?}"), action, title: title.into(), input: String::new() };
    emit(Observation::ToolBegan { key: key.clone(), by: by.clone(), call });
    key
}

pub fn ask_to_run(key: &str, command: &str) {
    emit(Observation::Asked(Asking {
        key: key.into(),
        by: Author::Agent,
        call: Some(key.into()),
        fingerprint: command.into(),
        kind: RequestKind::Approval,
        title: format!("Run {command}"),
        detail: command.into(),
        questions: Vec::new(),
        offers: Vec::new(),
    }));
}

pub fn end(key: String, state: ToolState, output: &str, diff: Option<DiffStat>) {
    emit(Observation::ToolEnded { key, result: ToolResult { state, output: output.into(), diff } });
}

pub fn start_subagent(id: &str, name: &str) {
    emit(Observation::SubagentStarted(SubagentStart {
        id: id.into(),
        run: new_key(),
        name: name.into(),
        parent: None,
        call: None,
        background: false,
        resumer: Default::default(),
    }));
}

//! The slash commands that Claude Code runs by itself, with no call to the model.

use abide_core::agent::Observation;
use abide_core::model::{Author, TextKind};
use serde_json::Value;

use crate::adapter::Output;
use crate::json::Lenient;

/// `/model` and `/effort` hold only for one process, so the thread has to remember them. Only the words of
/// the reply tell a change from a refusal or a question.
pub(super) fn follow_slash_command(reply: &Value, out: &mut Output) {
    let run = &reply["local_command_run"];
    let said = reply["message"]["content"][0]["text"].text();
    match run["command"].text() {
        "model" if said.starts_with("Set model to") => {
            out.observe(Observation::Model { name: run["args"].text().trim().into(), chosen: true });
        }
        "config" => {
            if let Some(name) = said.lines().find_map(|line| line.strip_prefix("Set Model to "))
                && run["args"].text().split_whitespace().any(|pair| pair.strip_prefix("model=") == Some(name))
            {
                out.observe(Observation::Model { name: name.into(), chosen: true });
            }
        }
        "effort" if said.starts_with("Effort level set to auto") => {
            out.observe(Observation::EffortChosen(None))
        }
        "effort" => {
            if let Some(rest) = said.strip_prefix("Set effort level to ") {
                let level = rest.chars().take_while(char::is_ascii_alphanumeric).collect();
                out.observe(Observation::EffortChosen(Some(level)));
            }
        }
        _ => {}
    }
}

pub(super) fn report_output(frame: &Value, out: &mut Output) {
    let key = frame["uuid"].text().into();
    let whole = frame["content"].string();
    out.observe(Observation::TextEnded { key, by: Author::Agent, kind: TextKind::Message, whole });
}

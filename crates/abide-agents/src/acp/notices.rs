//! What the agent tells its user beside the conversation, and the requests that abide declines.

use abide_core::agent::Observation;
use abide_core::model::Level;
use serde_json::Value;

use crate::adapter::Output;
use crate::json::Lenient;
use crate::rpc;

pub(super) fn report_notice(notice: &Value, out: &mut Output) {
    let level = match notice["severity"].text() {
        "error" => Level::Error,
        "warning" => Level::Warning,
        _ => Level::Info,
    };
    let title = notice["title"].text();
    let text = match notice["description"].as_str() {
        Some(description) => format!("{title}: {description}"),
        None => title.into(),
    };
    out.observe(Observation::Notice(level, text));
}

pub(super) fn report_compaction(compaction: &Value, out: &mut Output) {
    let status = compaction["status"].text();
    let activity = if status == "in_progress" { Some("Compacting the conversation".into()) } else { None };
    out.observe(Observation::Activity(activity));
    match status {
        "completed" => out.observe(Observation::Compacted("Conversation compacted".into())),
        "failed" => {
            let reason = compaction["error"].as_str().unwrap_or("it gave no reason");
            out.warn(format!("The agent could not compact the conversation: {reason}"));
        }
        _ => {}
    }
}

pub(super) fn report_sign_in_status(status: &Value, out: &mut Output) {
    if status["state"] == "unauthenticated" {
        out.warn("The agent says that it is not signed in.");
    }
}

/// Declines a request, and tells the user what was asked. An agent should send none of the known ones, since
/// abide does not declare that it can serve them.
pub(super) fn decline(key: &str, method: &str, params: &Value, out: &mut Output) {
    let asked = match method {
        "elicitation/create" => format!("{} {}", params["message"].text(), params["url"].text()),
        "fs/read_text_file" => format!("Read {}", params["path"].text()),
        "fs/write_text_file" => format!("Write {}", params["path"].text()),
        "terminal/create" => format!("Run {} {}", params["command"].text(), params["args"].joined(" ")),
        "terminal/output" | "terminal/wait_for_exit" | "terminal/kill" | "terminal/release" => method.into(),
        _ => {
            rpc::keep_unknown(method, params, out);
            method.into()
        }
    };
    rpc::decline(key, asked.trim(), out);
}

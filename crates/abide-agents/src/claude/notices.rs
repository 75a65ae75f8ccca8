//! What Claude Code's own terminal shows beside the conversation: warnings, notifications and the like.

use abide_core::agent::Observation;
use abide_core::model::{Level, clip};
use serde_json::{Value, json};

use super::Claude;
use super::tools::text_of;
use crate::adapter::Output;
use crate::json::Lenient;

const REMEMBERED_NOTICES: usize = 32;
const REMEMBERED_CHARS: usize = 200;

pub(super) fn notify(level: Level, text: &str, out: &mut Output) {
    let text = without_styles(text);
    if !text.trim().is_empty() {
        out.observe(Observation::Notice(level, text.trim().into()));
    }
}

/// Takes out the escapes that would colour a text in a terminal.
pub(super) fn without_styles(text: &str) -> String {
    let mut pieces = text.split("\u{1b}[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let after_parameters = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        plain += after_parameters.strip_prefix('m').unwrap_or(piece);
    }
    plain
}

impl Claude {
    /// This is for what a terminal shows in one place, however often it is said.
    fn notify_once(&mut self, level: Level, text: &str, out: &mut Output) {
        let start = clip(text, REMEMBERED_CHARS);
        if self.shown_notices.contains(&start) {
            return;
        }
        if self.shown_notices.len() >= REMEMBERED_NOTICES {
            self.shown_notices.remove(0);
        }
        self.shown_notices.push(start);
        notify(level, text, out);
    }

    pub(super) fn report_information(&self, frame: &Value, out: &mut Output) {
        let text = frame["content"].text();
        // A hook's refusal of a prompt is said again by the result.
        let ends_turn = frame["level"] == "warning" && frame["prompt_submit_outcome"].is_object();
        if ends_turn || self.hooks.has_shown(text) {
            return;
        }
        let is_prominent = matches!(frame["level"].text(), "warning" | "suggestion");
        notify(if is_prominent { Level::Warning } else { Level::Info }, text, out);
    }

    pub(super) fn report_notification(&mut self, frame: &Value, out: &mut Output) {
        // This one only names the key that shows the problem in a terminal.
        if frame["key"] == "stop-hook-error" && self.hooks.has_shown_problem {
            return;
        }
        let is_urgent = matches!(frame["priority"].text(), "high" | "immediate");
        self.notify_once(if is_urgent { Level::Warning } else { Level::Info }, frame["text"].text(), out);
    }

    /// Takes the `init` frame, which lists the same problems at the start of every turn.
    pub(super) fn report_start_up_problems(&mut self, frame: &Value, out: &mut Output) {
        for server in frame["mcp_servers"].list() {
            let name = server["name"].text().to_owned();
            if server["status"] == "needs-auth" {
                let text = format!(
                    "The MCP server {name} needs a sign-in, with /mcp in Claude Code's own terminal."
                );
                self.notify_once(Level::Info, &text, out);
            } else if server["status"] == "failed" && !self.mcp_failures.contains(&name) {
                out.warn(format!("The MCP server {name} failed to start."));
                self.mcp_failures.push(name);
            }
        }
        let describe =
            |error: &Value| format!("The plugin {}: {}", error["plugin"].text(), error["message"].text());
        let problems: Vec<String> = frame["plugin_errors"].list().iter().map(describe).collect();
        if !problems.is_empty() {
            self.notify_once(Level::Warning, &problems.join("\n"), out);
        }
    }

    pub(super) fn report_nearness_to_limit(&mut self, info: &Value, out: &mut Output) {
        if info["isUsingOverage"].is_true() {
            self.notify_once(
                Level::Warning,
                "Your usage limit is reached, and extra usage is being billed.",
                out,
            );
        } else if info["status"] == "allowed_warning" {
            let limit = info["rateLimitType"].as_str().unwrap_or("usage").replace('_', " ");
            self.notify_once(Level::Warning, &format!("You are close to your {limit} limit."), out);
        }
    }

    /// A cloud's sign-in command may print a link to open. Each frame has all that it has printed so far.
    pub(super) fn report_sign_in(&mut self, frame: &Value, out: &mut Output) {
        let lines = frame["output"].list();
        for line in &lines[lines.len().saturating_sub(REMEMBERED_NOTICES / 2)..] {
            self.notify_once(Level::Warning, &format!("Signing in: {}", line.text()), out);
        }
        if let Some(error) = frame["error"].as_str() {
            self.notify_once(Level::Warning, &format!("Signing in failed: {error}"), out);
        }
    }
}

pub(super) fn report_goal(goal: &Value, out: &mut Output) {
    if goal.is_null() {
        notify(Level::Info, "The goal is met or cleared.", out);
    } else if let Some(reason) = goal["last_reason"].as_str() {
        notify(Level::Info, &format!("The goal is not met yet: {reason}"), out);
    }
}

pub(super) fn report_refusal(frame: &Value, out: &mut Output) {
    let text = format!("{}\n{}", frame["content"].text(), frame["api_refusal_explanation"].text());
    notify(Level::Warning, &text, out);
}

pub(super) fn report_memories(memories: &[Value], out: &mut Output) {
    let paths: Vec<&str> = memories.iter().map(|memory| memory["path"].text()).collect();
    if !paths.is_empty() {
        notify(Level::Info, &format!("Recalled from memory: {}", paths.join(", ")), out);
    }
}

pub(super) fn report_plugin_install(frame: &Value, out: &mut Output) {
    let name = frame["name"].text();
    match frame["status"].text() {
        "installed" => notify(Level::Info, &format!("Installed the plugins of {name}."), out),
        "failed" => out.warn(format!("Could not install the plugins of {name}. {}", frame["error"].text())),
        _ => {}
    }
}

/// Takes a `user` frame. A subagent, another session or an MCP server's channel can write to the model too.
pub(super) fn report_outside_message(frame: &Value, out: &mut Output) {
    let origin = &frame["origin"];
    let sender = match origin["kind"].text() {
        "peer" => origin["name"].as_str().unwrap_or(origin["from"].text()),
        "channel" => origin["server"].text(),
        _ => return,
    };
    let text = origin["body"].string().unwrap_or_else(|| text_of(&frame["message"]["content"]));
    notify(Level::Info, &format!("Message from {sender}: {text}"), out);
}

pub(super) fn report_lost_writes(frame: &Value, out: &mut Output) {
    let is_only_settings = frame["lost"] == json!(["global_config"]);
    let lost = if is_only_settings { "its settings in .claude.json" } else { "its own history" };
    out.warn(format!("Claude Code could not save {lost}."));
}

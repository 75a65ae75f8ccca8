//! What Codex tells its user beside the conversation: warnings, hooks, reviews and goals.

use abide_core::agent::Observation;
use abide_core::model::{Author, Level};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Codex;
use super::tools::without_shell;
use crate::adapter::Output;
use crate::consent::fingerprint;
use crate::json::Lenient;
use crate::titles::as_title;

/// How many notices are remembered, so as not to be shown again.
const MAX_SHOWN: usize = 20;
/// The user hears of a usage limit as each of these shares of it is passed, in percent.
const LIMIT_STEPS: [u64; 3] = [95, 90, 75];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notices {
    /// Codex repeats some warnings for each subagent and each turn. These are the digests of those shown.
    shown: Vec<String>,
    /// What was last said of the conversation's goal. Codex sends it again whenever a count changes.
    goal: Option<String>,
}

impl Notices {
    fn show_once(&mut self, level: Level, text: String, out: &mut Output) {
        let digest = fingerprint(text.as_str().into());
        if self.shown.contains(&digest) {
            return;
        }
        if self.shown.len() >= MAX_SHOWN {
            self.shown.remove(0);
        }
        self.shown.push(digest);
        out.observe(Observation::Notice(level, text));
    }

    fn show_goal(&mut self, goal: &Value, out: &mut Output) {
        let state = match goal["status"].text() {
            "usageLimited" => "held by a usage limit",
            "budgetLimited" => "out of budget",
            state => state,
        };
        let text = format!("Codex's goal is {state}: {}", goal["objective"].text());
        if self.goal.as_ref() != Some(&text) {
            inform(text.clone(), out);
            self.goal = Some(text);
        }
    }

    /// Takes one window of the account's rate limits. One that is used up fails the turn, which says so.
    pub fn show_limit(&mut self, window: &Value, out: &mut Output) {
        let used = window["usedPercent"].count();
        let Some(step) = LIMIT_STEPS.into_iter().find(|&step| (step..100).contains(&used)) else { return };
        let limit = match window["windowDurationMins"].count() / 60 {
            0 => "usage limit".into(),
            hours @ 1..=24 => format!("{hours}-hour usage limit"),
            hours => format!("{}-day usage limit", hours / 24),
        };
        let level = if step >= 90 { Level::Warning } else { Level::Info };
        self.show_once(level, format!("At least {step}% of Codex's {limit} is used."), out);
    }

    /// Takes the reply to `hooks/list`. Codex's terminal asks about a new or changed hook when it starts, and
    /// the app server skips such a hook without a word.
    pub fn show_skipped_hooks(&mut self, folders: &[Value], out: &mut Output) {
        let mut files = Vec::new();
        for hook in folders.iter().flat_map(|folder| folder["hooks"].list()) {
            let file = hook["sourcePath"].text();
            let is_unreviewed = matches!(hook["trustStatus"].text(), "untrusted" | "modified");
            if is_unreviewed && hook["enabled"].is_true() && !files.contains(&file) {
                files.push(file);
            }
        }
        if !files.is_empty() {
            let text = format!(
                "Codex skips the new or changed hooks in {}. To review them, type /hooks in its own terminal.",
                files.join(", ")
            );
            self.show_once(Level::Warning, text, out);
        }
    }

    /// Takes the reply to `skills/list`, which is the only place where Codex says that it cannot load a skill.
    pub fn show_skipped_skills(&mut self, folders: &[Value], out: &mut Output) {
        let mut lines = Vec::new();
        for error in folders.iter().flat_map(|folder| folder["errors"].list()) {
            lines.push(format!(
                "Codex skips the skill {}: {}",
                error["path"].text(),
                error["message"].text()
            ));
        }
        if !lines.is_empty() {
            self.show_once(Level::Warning, lines.join("\n"), out);
        }
    }
}

impl Codex {
    /// Returns whether the notification is one of those that only tell the user something.
    pub(super) fn show_notification(
        &mut self,
        method: &str,
        params: &Value,
        by: &Author,
        out: &mut Output,
    ) -> bool {
        let message = params["message"].text();
        match method {
            "warning" => self.notices.show_once(Level::Warning, message.into(), out),
            // Codex says this as it starts, before abide has told it to trust those folders for the conversation.
            "configWarning" if is_about_untrusted_folder(params) && !self.trusted_folders.is_empty() => {}
            "configWarning" => {
                // This comes before a new conversation has its id. Whoever resumes one has been warned before.
                let level = if self.main_thread.is_none() { Level::Warning } else { Level::Info };
                self.notices.show_once(level, summary_with_details(params), out);
            }
            "deprecationNotice" => self.notices.show_once(Level::Info, summary_with_details(params), out),
            "guardianWarning" => out.warn(message),
            "mcpServer/startupStatus/updated" => {
                if params["status"] == "failed" {
                    let name = params["name"].text();
                    let text = format!("The MCP server {name} failed to start. {}", params["error"].text());
                    self.notices.show_once(Level::Warning, text.trim_end().into(), out);
                }
            }

            "model/rerouted" => {
                let reason = match params["reason"].text() {
                    "highRiskCyberActivity" => "it was flagged as a possible risk to cybersecurity",
                    reason => reason,
                };
                let from = params["fromModel"].text();
                out.warn(format!(
                    "The request went to {} and not to {from}: {reason}.",
                    params["toModel"].text()
                ));
            }
            "model/verification" => {
                let wanted = params["verifications"].joined(", ");
                if !wanted.is_empty() {
                    let text =
                        format!("The provider checks this conversation until your account has: {wanted}.");
                    self.notices.show_once(Level::Warning, text, out);
                }
            }
            "model/safetyBuffering/updated" => {
                if params["showBufferingUi"].is_true() && *by == Author::Agent {
                    let text = "The provider holds the reply back for a safety check, so it takes longer.";
                    inform(text.into(), out);
                }
            }
            "modelProvider/authRecoveryStarted" | "modelProvider/authRecoveryCompleted" => {
                inform(message.into(), out);
            }
            "account/gatewayOAuth/changed" => show_gateway_sign_in(params, out),

            "hook/started" => show_hook_activity(&params["run"], true, by, out),
            "hook/completed" => {
                show_hook_activity(&params["run"], false, by, out);
                show_hook_outcome(&params["run"], out);
            }
            "item/autoApprovalReview/completed" => show_review(&params["action"], &params["review"], out),
            "autoApprovalReview/strictReviewRequired" => {
                inform("Codex's reviewer checks each call of this turn, so they take longer.".into(), out);
            }

            // A subagent that is resumed reports its own goal, or its lack of one.
            "thread/goal/updated" | "thread/goal/cleared" if *by != Author::Agent => {}
            "thread/goal/updated" => {
                self.has_active_goal = params["goal"]["status"] == "active";
                self.notices.show_goal(&params["goal"], out);
            }
            // Codex also sends this on resuming a conversation that never had a goal.
            "thread/goal/cleared" => {
                self.has_active_goal = false;
                if self.notices.goal.take().is_some() {
                    inform("Codex's goal is cleared.".into(), out);
                }
            }
            _ => return false,
        }
        true
    }
}

pub(super) fn inform(text: String, out: &mut Output) {
    out.observe(Observation::Notice(Level::Info, text));
}

fn is_about_untrusted_folder(warning: &Value) -> bool {
    warning["summary"].text().contains("until the project is trusted")
}

fn summary_with_details(params: &Value) -> String {
    let mut text = params["summary"].text().to_owned();
    if let Some(details) = params["details"].as_str() {
        text.push_str(&format!("\n{details}"));
    }
    if let Some(path) = params["path"].as_str() {
        text.push_str(&format!("\n(in {path})"));
    }
    text
}

fn show_gateway_sign_in(params: &Value, out: &mut Output) {
    let provider = params["providerId"].text();
    match params["status"].text() {
        "started" => {
            let place = params["authUrl"].as_str().unwrap_or("the page that it has opened");
            out.warn(format!("Codex waits for you to sign in to {provider}, at {place}"));
        }
        "failed" => out.warn(format!("Codex could not sign in to {provider}. {}", params["error"].text())),
        _ => {}
    }
}

/// Most hooks are over in a moment, so only one that has words of its own for the wait is shown as it runs.
fn show_hook_activity(run: &Value, is_running: bool, by: &Author, out: &mut Output) {
    let Some(words) = run["statusMessage"].string() else { return };
    if *by == Author::Agent && run["executionMode"] != "async" {
        out.observe(Observation::Activity(if is_running { Some(words) } else { None }));
    }
}

fn show_hook_outcome(run: &Value, out: &mut Output) {
    // An entry of context is for the model alone.
    let entries = run["entries"].list().iter().filter(|entry| entry["kind"] != "context");
    let texts: Vec<&str> = entries.map(|entry| entry["text"].text()).collect();
    let outcome = match run["status"].text() {
        "failed" => "failed",
        "blocked" => "objected",
        "stopped" => "stopped the work",
        _ if texts.is_empty() => return,
        _ => "says",
    };
    let event = run["eventName"].text();
    if texts.is_empty() {
        out.warn(format!("A {event} hook {outcome}."));
    } else {
        out.warn(format!("A {event} hook {outcome}: {}", texts.join("\n")));
    }
}

/// With `approvals_reviewer`, a model of Codex's answers requests in the user's place.
fn show_review(action: &Value, review: &Value, out: &mut Output) {
    let subject = match action["type"].text() {
        "command" => without_shell(action["command"].text()),
        "execve" => action["argv"].joined(" "),
        "writeStdin" => format!("typing {}", action["stdin"]),
        "applyPatch" => format!("an edit of {}", action["files"].joined(", ")),
        "networkAccess" => format!("a connection to {}", action["target"].text()),
        "mcpToolCall" => format!("{}: {}", action["server"].text(), action["toolName"].text()),
        _ => format!("wider permissions, {}", action["permissions"]),
    };
    let (level, verdict) = match review["status"].text() {
        "approved" => (Level::Info, "allowed"),
        "denied" => (Level::Warning, "denied"),
        _ => (Level::Warning, "did not finish with"),
    };
    let text = format!("Codex's reviewer {verdict} {}\n{}", as_title(&subject), review["rationale"].text());
    out.observe(Observation::Notice(level, text.trim_end().into()));
}

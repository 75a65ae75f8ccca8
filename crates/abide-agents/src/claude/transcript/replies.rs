//! The model's replies in a transcript, and the results of their calls.

use std::path::{Path, PathBuf};

use abide_core::agent::ToolResult;
use abide_core::model::{Author, HistoryEntry, ToolState, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::claude::messages::TextBlock;
use crate::claude::tools::{describe_call, diff_in, text_of};
use crate::diff;
use crate::history::{OpenCalls, ParsedEntry, ParsedLine};
use crate::json::{Lenient, sum_of_counts};

/// How the result of a call starts that the user, or a rule of theirs, did not allow.
const REFUSALS: [&str; 5] = [
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action",
    "Permission to use ",
    "Permission for this tool use was denied",
    "Claude requested permissions to ",
];

/// The replies of one model: the session's own, or a subagent's.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Replies {
    pub calls: OpenCalls,
    /// The id of the last reply. Each of its blocks is a row, with the usage up to then.
    #[serde(rename = "counted")]
    last_reply: String,
    counted_usage: Usage,
}

impl Replies {
    pub fn read_assistant_row(&mut self, row: &Value, by: &Author, parsed: &mut ParsedLine) {
        let message = &row["message"];
        if row["isApiErrorMessage"].is_true() {
            return parsed.add(HistoryEntry::Failed(text_of(&message["content"])));
        }
        // Claude Code writes some things in the model's name, such as "No response requested."
        if message["model"] == "<synthetic>" {
            return;
        }
        for block in message["content"].list() {
            if let Some(TextBlock { kind, text }) = TextBlock::parse(block) {
                if !matches!(text.trim(), "" | "(no content)") {
                    parsed.add(HistoryEntry::Text(by.clone(), kind, text.into()));
                }
            } else if block["type"] == "tool_use" {
                let call = describe_call(row["cwd"].text(), block["name"].text(), &block["input"]);
                self.calls.begin(block["id"].text(), call);
            } else if block["type"] != "redacted_thinking" {
                parsed.skip_unknown(block["type"].text());
            }
        }
        if message["id"] != *self.last_reply {
            self.last_reply = message["id"].text().into();
            self.counted_usage = Usage::default();
            if let Some(model) = message["model"].string() {
                parsed.add(HistoryEntry::Model(model));
            }
        }
        self.count(&message["usage"], parsed);
    }

    /// Adds what the reply has used since its last row.
    fn count(&mut self, usage: &Value, parsed: &mut ParsedLine) {
        let input_tokens = sum_of_counts([
            &usage["input_tokens"],
            &usage["cache_read_input_tokens"],
            &usage["cache_creation_input_tokens"],
        ]);
        let counted = &mut self.counted_usage;
        let more = Usage {
            input_tokens: input_tokens.saturating_sub(counted.input_tokens),
            output_tokens: usage["output_tokens"].count().saturating_sub(counted.output_tokens),
            cost_usd: 0.0,
        };
        counted.input_tokens += more.input_tokens;
        counted.output_tokens += more.output_tokens;
        if more != Usage::default() {
            parsed.add(HistoryEntry::Used(more));
        }
    }

    pub fn read_tool_result(&mut self, block: &Value, details: &Value, by: &Author, parsed: &mut ParsedLine) {
        let Some(call) = self.calls.end(block["tool_use_id"].text()) else {
            return parsed.skip("with a result of no known call");
        };
        let output = text_of(&block["content"]);
        let state = if block["is_error"].is_true() { state_of_error(&output) } else { ToolState::Completed };
        let saved_output = saved_output(&output, details);
        let subagent = match details["agentId"].string() {
            Some(id) if matches!(call.name.as_str(), "Agent" | "Task") => {
                let input: Value = serde_json::from_str(&call.input).unwrap_or_default();
                Some((id, input["description"].text().to_owned()))
            }
            _ => None,
        };
        let result = match diff_in(details) {
            Some(diff) if state == ToolState::Completed => diff::result(diff),
            _ => ToolResult { state, output, diff: None },
        };

        let call = HistoryEntry::Tool(by.clone(), call, result);
        parsed.entries.push(match (subagent, saved_output) {
            (Some((id, name)), _) => ParsedEntry::Subagent { id, name, call: Some(call) },
            (None, Some(file)) => ParsedEntry::LongOutput { call, file },
            (None, None) => ParsedEntry::Conversation(call),
        });
    }
}

fn state_of_error(text: &str) -> ToolState {
    if REFUSALS.iter().any(|refusal| text.starts_with(refusal)) {
        ToolState::Denied
    } else if text.starts_with("[Request interrupted by user") {
        ToolState::Interrupted
    } else {
        ToolState::Failed
    }
}

/// Returns the file in the session's directory that holds an output of which this is a preview. Only the file's
/// name is taken from the row, since the home may have moved.
fn saved_output(preview: &str, details: &Value) -> Option<PathBuf> {
    let first_line = preview.strip_prefix("<persisted-output>\n")?.lines().next()?;
    let named_in_preview = first_line.split_once("saved to: ").map(|(_, path)| path);
    let path = details["persistedOutputPath"].as_str().or(named_in_preview)?;
    Some(Path::new("tool-results").join(Path::new(path).file_name()?))
}

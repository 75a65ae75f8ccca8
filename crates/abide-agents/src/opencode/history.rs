//! OpenCode keeps its sessions in a database. abide's copy of one is a transcript: a line for the session, and then
//! a line for each message with its parts, in the shapes that `opencode export` gives them.

use std::path::Path;

use abide_core::agent::ToolResult;
use abide_core::model::{Author, HistoryEntry, Mode, TextKind, Time, ToolState};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::bridge::error_text;
use super::parts::usage_of;
use super::tools::{describe_call, result_of};
use crate::history::{
    Database, HistoryFormat, Lines, OpenSessions, ParsedEntry, ParsedLine, TranscriptName, input_named,
};
use crate::json::{Lenient, parse_object};
use crate::surroundings::{AgentHome, Surroundings};

/// The kinds of part that are known, and hold nothing of the conversation.
const BOOKKEEPING: [&str; 6] = ["step-start", "snapshot", "patch", "retry", "agent", "subtask"];

const SESSIONS: &str = "
    SELECT id, title, directory, time_created, time_updated FROM session
    WHERE parent_id IS NULL AND (?1 IS NULL OR id = ?1) AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id)";

const SIZE: &str = "
    SELECT (SELECT total(octet_length(data)) FROM message WHERE session_id = ?1)
        + (SELECT total(octet_length(data)) FROM part WHERE session_id = ?1)
    FROM session WHERE id = ?1";

const FAMILY: &str = "
    WITH RECURSIVE family (id) AS (SELECT ?1 UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
    SELECT id FROM family";

/// A message is whole once it is a reply that has completed, or a later reply has begun.
const LINES: &str = "
    WITH last_reply AS (
        SELECT time_created, id, data ->> '$.time.completed' IS NOT NULL AS is_complete FROM message
        WHERE session_id = ?1 AND data ->> 'role' = 'assistant' ORDER BY time_created DESC, id DESC LIMIT 1
    )
    SELECT json_object('session', json_patch('{}', json_object(
        'id', id, 'slug', slug, 'projectID', project_id, 'parentID', parent_id, 'directory', directory,
        'title', title, 'version', version, 'agent', agent, 'model', json(model), 'permission', json(permission),
        'time', json_object('created', time_created, 'updated', time_updated)
    ))) AS line, 0 AS at, '' AS message_id
    FROM session WHERE id = ?1 AND ?2 IS NULL
    UNION ALL
    SELECT json_object(
        'at', message.time_created,
        'info', json_set(data, '$.id', message.id, '$.sessionID', ?1),
        'parts', json((
            SELECT '[' || coalesce(group_concat(
                json_set(part.data, '$.id', part.id, '$.messageID', message.id, '$.sessionID', ?1), ',' ORDER BY part.id
            ), '') || ']'
            FROM part WHERE part.message_id = message.id
        ))
    ), message.time_created, message.id
    FROM message, last_reply
    WHERE session_id = ?1
        AND (message.time_created, message.id) > (coalesce(?2 ->> 'at', 0), coalesce(?2 ->> '$.info.id', ''))
        AND ((message.time_created, message.id) < (last_reply.time_created, last_reply.id)
            OR message.id = last_reply.id AND last_reply.is_complete)
    ORDER BY at, message_id";

pub fn history_format<Reader>(new_reader: fn() -> Reader) -> HistoryFormat<Reader> {
    let home = AgentHome {
        variable: "XDG_DATA_HOME",
        name_under_variable: Some("opencode"),
        default_name: ".local/share/opencode",
    };
    let database = Database {
        file: "opencode.db",
        sessions: SESSIONS,
        size: SIZE,
        family: FAMILY,
        lines: LINES,
        restore_args: &["import"],
        restore_text,
    };
    HistoryFormat {
        home,
        transcript_dirs: &[],
        transcripts_depth: 0,
        name_of,
        id_chars_in_name: None,
        session_dir: |_| None,
        base_of: None,
        titles: None,
        database: Some(database),
        open_sessions: OpenSessions::Unknown,
        terminal: Some(terminal),
        wake_ups: None,
        clean_up: None,
        forking: Some(super::forking::FORKING),
        moving: super::forking::FORKING,
        new_reader: Some(new_reader),
    }
}

fn name_of(path: &Path) -> Option<TranscriptName<'_>> {
    path.file_name()?.to_str()?.strip_suffix(".jsonl").map(TranscriptName::of)
}

/// Whatever its rules say, OpenCode's terminal runs a line such as `> file` unasked. So it keeps no mode but `full`.
fn terminal(_: &Surroundings, session: &str, mode: Option<&Mode>) -> Option<Vec<String>> {
    if mode == Some(&Mode::Full) { Some(vec!["--session".into(), session.into()]) } else { None }
}

fn restore_text(lines: &mut Lines) -> String {
    let mut rows = lines.filter_map(|line| parse_object(&line).ok());
    let first_row = rows.next().unwrap_or_default();
    let messages: Vec<Value> = rows.map(|row| json!({"info": row["info"], "parts": row["parts"]})).collect();
    json!({"info": first_row["session"], "messages": messages}).to_string()
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MessageReader {
    dir: String,
}

impl MessageReader {
    pub(crate) fn read(&mut self, row: &Value, by: &Author, parsed: &mut ParsedLine) {
        if let Some(dir) = row["session"]["directory"].string() {
            self.dir = dir;
            return;
        }
        let message = &row["info"];
        parsed.at = message["time"]["completed"].as_i64().or(row["at"].as_i64()).map(Time);
        if message["role"] == "user" {
            parsed.input = input_named(message["id"].text(), "msg_abide");
            self.read_prompt(row["parts"].list(), parsed);
        } else {
            self.read_reply(message, row["parts"].list(), by, parsed);
        }
    }

    fn read_prompt(&self, parts: &[Value], parsed: &mut ParsedLine) {
        let mut texts = Vec::new();
        for part in parts {
            match part["type"].text() {
                "compaction" => return parsed.add(HistoryEntry::Divider("Conversation compacted".into())),
                "text" if !part["synthetic"].is_true() => texts.push(part["text"].text()),
                "file" if part["mime"].text().starts_with("image/") => parsed.add_image(part["url"].text()),
                _ => {}
            }
        }
        let has_images = !parsed.entries.is_empty();
        let prompt = if texts.is_empty() && !has_images { None } else { Some(texts.join("\n\n").into()) };
        parsed.add(HistoryEntry::Turn(prompt));
    }

    fn read_reply(&self, message: &Value, parts: &[Value], by: &Author, parsed: &mut ParsedLine) {
        if let Some(model) = message["modelID"].as_str() {
            parsed.add(HistoryEntry::Model(format!("{}/{model}", message["providerID"].text())));
        }
        // The summary of a compaction is for the model alone.
        let is_summary = message["summary"].is_true();
        for part in parts {
            let text = part["text"].text();
            match part["type"].text() {
                "text" | "reasoning" if is_summary || text.trim().is_empty() => {}
                "text" => parsed.add(HistoryEntry::Text(by.clone(), TextKind::Message, text.into())),
                "reasoning" => parsed.add(HistoryEntry::Text(by.clone(), TextKind::Reasoning, text.into())),
                "tool" => self.read_call(part, by, parsed),
                "step-finish" => parsed.add(HistoryEntry::Used(usage_of(part))),
                kind if BOOKKEEPING.contains(&kind) => {}
                kind => parsed.skip_unknown(kind),
            }
        }
        let error = &message["error"];
        if error["name"] == "MessageAbortedError" {
            parsed.add(HistoryEntry::Stopped);
        } else if error.is_object() {
            parsed.add(HistoryEntry::Failed(error_text(error)));
        }
    }

    fn read_call(&self, part: &Value, by: &Author, parsed: &mut ParsedLine) {
        let tool = part["tool"].text();
        let state = &part["state"];
        let cut_off = ToolResult { state: ToolState::Interrupted, output: String::new(), diff: None };
        let result = result_of(&self.dir, tool, state).unwrap_or(cut_off);
        let call = HistoryEntry::Tool(by.clone(), describe_call(&self.dir, tool, &state["input"]), result);
        match state["metadata"]["sessionId"].string() {
            Some(id) if tool == "task" => {
                let name = state["input"]["description"].text().into();
                parsed.entries.push(ParsedEntry::Subagent { id, name, call: Some(call) });
            }
            _ => parsed.add(call),
        }
    }
}

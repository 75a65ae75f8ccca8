//! The calls that a dead Codex had begun, and never announced.
//!
//! Codex saves a call in its history and starts the command, and only about 0.1 s later says so. A current model
//! makes its calls from a script, and nothing in the history links that script to the items that it leads to.
//! So the two are matched by their times, which are all Codex's own, and by their commands.

use std::path::Path;

use abide_core::agent::ToolCall;
use abide_core::model::{Action, Author};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Codex;
use super::tools::without_shell;
use crate::adapter::{HistoryPlace, OpenTurn};
use crate::json::{Lenient, parse_object};
use crate::titles::tool_call;

/// How many of a turn's calls are remembered. One that was missed is always among the newest.
const MAX_SEEN: usize = 16;
/// A history is in `sessions/YEAR/MONTH/DAY`.
const HISTORY_DEPTH: usize = 4;
/// How the names of the tools start that can change something. The others only read or wait.
const ACTING_TOOLS: [&str; 3] = ["exec_command", "apply_patch", "mcp__"];
const MASK: &str = "[masked]";

/// What abide has seen of a turn that is under way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct WatchedTurn {
    id: String,
    /// Its newest calls, oldest first.
    seen: Vec<SeenCall>,
    /// When the newest call began that is no longer in `seen`.
    forgotten_until_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SeenCall {
    key: String,
    title: String,
    began_ms: u64,
}

/// A call in the history that has no result there.
struct SavedCall {
    /// The id under which its result would be saved.
    id: String,
    name: String,
    input: String,
    saved_ms: u64,
    /// A script that takes long returns this name for itself, and goes on. The model then calls `wait` with it.
    cell: Option<String>,
}

impl SeenCall {
    /// abide saw the call with its secrets masked, so only what comes before the first of those can be compared.
    fn is_like(&self, call: &ToolCall) -> bool {
        match self.title.split_once(MASK) {
            Some((start, _)) => call.title.starts_with(start),
            None => call.title == self.title,
        }
    }
}

impl WatchedTurn {
    fn has_seen(&self, key: &str) -> bool {
        self.seen.iter().any(|seen| seen.key == key)
    }
}

impl Codex {
    /// Takes any notification that Codex has sent, once it has been handled.
    pub(super) fn watch_turns(&mut self, method: &str, params: &Value) {
        let thread = params["threadId"].text();
        match method {
            "turn/started" => {
                let turn = WatchedTurn { id: params["turn"]["id"].text().into(), ..WatchedTurn::default() };
                self.watched_turns.insert(thread.into(), turn);
            }
            "turn/completed" => {
                self.watched_turns.remove(thread);
            }
            "item/started" => {
                let key = params["item"]["id"].text();
                let Some(open) = self.calls.get(key) else { return };
                let Some(turn) = self.watched_turns.get_mut(thread) else { return };
                if turn.seen.len() >= MAX_SEEN {
                    turn.forgotten_until_ms = turn.seen.remove(0).began_ms;
                }
                let title = open.call.title.clone();
                turn.seen.push(SeenCall { key: key.into(), title, began_ms: params["startedAtMs"].count() });
            }
            _ => {}
        }
    }

    pub(super) fn list_open_turns(&self) -> Vec<OpenTurn> {
        let Some(rollout) = &self.rollout else { return Vec::new() };
        let mut turns = Vec::new();
        for thread in self.watched_turns.keys() {
            if Some(thread) == self.main_thread.as_ref() {
                turns.push(OpenTurn { by: Author::Agent, history: HistoryPlace::File(rollout.clone()) });
            } else if let Some(root) = rollout.ancestors().nth(HISTORY_DEPTH).map(Path::to_owned) {
                let ending = format!("-{thread}.jsonl");
                let history = HistoryPlace::Under { root, depth: HISTORY_DEPTH, ending };
                turns.push(OpenTurn { by: Author::Subagent(thread.clone()), history });
            }
        }
        turns
    }

    pub(super) fn find_unseen_calls(
        &self,
        by: &Author,
        lines: impl Iterator<Item = Vec<u8>>,
    ) -> Vec<ToolCall> {
        let thread = by.subagent().or(self.main_thread.as_deref()).unwrap_or_default();
        let Some(turn) = self.watched_turns.get(thread) else { return Vec::new() };
        let is_before_turn = |line: &Vec<u8>| memchr::memmem::find(line, turn.id.as_bytes()).is_none();

        let mut unseen = Vec::new();
        let mut unanswered = Vec::new();
        for line in lines.skip_while(is_before_turn) {
            let Ok(row) = parse_object(&line) else { continue };
            follow_calls(&row, &mut unanswered);
            unseen.extend(unseen_ended_command(&row["payload"], turn));
        }
        for saved in unanswered {
            if saved.saved_ms <= turn.forgotten_until_ms {
                continue;
            }
            let calls = match saved.name.as_str() {
                "exec" => self.unseen_in_script(&saved, turn),
                _ => unseen_direct_call(&saved, turn).into_iter().collect(),
            };
            for call in calls {
                if !unseen.contains(&call) {
                    unseen.push(call);
                }
            }
        }
        unseen
    }

    fn unseen_in_script(&self, saved: &SavedCall, turn: &WatchedTurn) -> Vec<ToolCall> {
        let script = &saved.input;
        let its_calls: Vec<&SeenCall> =
            turn.seen.iter().filter(|seen| seen.began_ms >= saved.saved_ms).collect();
        let has_open_call = its_calls.iter().any(|seen| self.calls.contains_key(&seen.key));
        // A script that makes one call at a time has got no further than the one that is open.
        if has_open_call && !script.contains("Promise.") {
            return Vec::new();
        }
        if let Some(commands) = commands_in(script) {
            let calls = commands.into_iter().map(command_call);
            return calls.filter(|call| !its_calls.iter().any(|seen| seen.is_like(call))).collect();
        }
        if !ACTING_TOOLS.iter().any(|tool| script.contains(tool)) {
            return Vec::new();
        }
        vec![tool_call("exec", Action::Other, "A script of tool calls", script.clone())]
    }
}

/// Keeps `unanswered` up to date with one row of the history.
fn follow_calls(row: &Value, unanswered: &mut Vec<SavedCall>) {
    let item = &row["payload"];
    let id = item["call_id"].text();
    match item["type"].text() {
        "function_call" if item["name"] == "wait" => {
            let arguments: Value = serde_json::from_str(item["arguments"].text()).unwrap_or_default();
            let cell = arguments["cell_id"].string();
            if let Some(script) =
                unanswered.iter_mut().find(|saved| saved.cell.is_some() && saved.cell == cell)
            {
                script.id = id.into();
            }
        }
        "function_call" | "custom_tool_call" => {
            let name = match item["namespace"].as_str() {
                Some(server) if server.starts_with("mcp__") => format!("{server}__{}", item["name"].text()),
                _ => item["name"].text().into(),
            };
            let input = item["arguments"].as_str().unwrap_or(item["input"].text()).into();
            let saved_at = row["timestamp"].text().parse::<jiff::Timestamp>().unwrap_or_default();
            let saved_ms = saved_at.as_millisecond().unsigned_abs();
            unanswered.push(SavedCall { id: id.into(), name, input, saved_ms, cell: None });
        }
        "function_call_output" | "custom_tool_call_output" => {
            let Some(index) = unanswered.iter().position(|saved| saved.id == id) else { return };
            let output = item["output"].as_str().unwrap_or(item["output"][0]["text"].text());
            // A Codex that is ended gently writes this for each call that it cuts off.
            let is_cut_off = output.lines().take(2).any(|line| line.starts_with("aborted by user"));
            if let Some(rest) = output.strip_prefix("Script running with cell ID ") {
                unanswered[index].cell = rest.lines().next().map(String::from);
            } else if !is_cut_off {
                unanswered.remove(index);
            }
        }
        _ => {}
    }
}

/// A short command may have ended too before any word of it was read.
fn unseen_ended_command(event: &Value, turn: &WatchedTurn) -> Option<ToolCall> {
    let item = &event["item"];
    let is_command_of_turn = item["type"] == "CommandExecution" && event["turn_id"] == turn.id;
    let is_recent = event["started_at_ms"].count() > turn.forgotten_until_ms;
    if !is_command_of_turn || !is_recent || turn.has_seen(item["id"].text()) {
        return None;
    }
    let words = item["command"].list().iter().map(Value::text);
    Some(command_call(without_shell(&shlex::try_join(words).ok()?)))
}

/// A call that is not made from a script has the same id in the history as its item has.
fn unseen_direct_call(saved: &SavedCall, turn: &WatchedTurn) -> Option<ToolCall> {
    let acts = ACTING_TOOLS.iter().any(|tool| saved.name.starts_with(tool));
    if !acts || turn.has_seen(&saved.id) {
        return None;
    }
    let arguments: Value = serde_json::from_str(&saved.input).unwrap_or_default();
    Some(match arguments["cmd"].string() {
        Some(command) if saved.name == "exec_command" => command_call(command),
        _ => tool_call(&saved.name, Action::Other, &saved.name, saved.input.clone()),
    })
}

fn command_call(command: String) -> ToolCall {
    tool_call("commandExecution", Action::Run, &command, command.clone())
}

/// Returns a script's commands, if it calls no other tool and spells each command out.
fn commands_in(script: &str) -> Option<Vec<String>> {
    script.split("tools.").skip(1).map(command_in_call).collect()
}

/// Reads a text that starts as `exec_command({cmd: "make", …` does.
fn command_in_call(call: &str) -> Option<String> {
    let arguments = call.strip_prefix("exec_command(")?;
    let (_, after_name) = arguments.split_once("cmd")?;
    let value = after_name.trim_start_matches('"').trim_start().strip_prefix(':')?;
    let mut strings = serde_json::Deserializer::from_str(value).into_iter::<String>();
    let command = strings.next()?.ok()?;
    let is_whole_value = value.get(strings.byte_offset()..)?.trim_start().starts_with([',', '}']);
    if is_whole_value { Some(command) } else { None }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::adapter::{Adapter, NoFiles, Output};

    /// Every row is saved at this time.
    const SAVED_MS: u64 = 1000;

    fn in_turn() -> Codex {
        let mut codex = Codex { main_thread: Some("main".into()), ..Codex::default() };
        notify(&mut codex, "turn/started", json!({"turn": {"id": "turn-1"}}));
        codex
    }

    fn notify(codex: &mut Codex, method: &str, mut params: Value) {
        params["threadId"] = json!("main");
        let line = json!({"method": method, "params": params}).to_string();
        codex.read(line.as_bytes(), &NoFiles, &mut Output::default());
    }

    fn announce(codex: &mut Codex, method: &str, command: &str, at_ms: u64) {
        let item = json!({"type": "commandExecution", "id": command, "command": command});
        notify(codex, method, json!({"item": item, "startedAtMs": at_ms}));
    }

    fn script(text: &str) -> Value {
        json!({"type": "custom_tool_call", "call_id": "1", "name": "exec", "input": text})
    }

    fn output(call: &str, text: &str) -> Value {
        json!({"type": "custom_tool_call_output", "call_id": call, "output": text})
    }

    fn unseen(codex: &Codex, items: &[Value]) -> Vec<String> {
        let start = [json!({"type": "task_started", "turn_id": "turn-1"})];
        let rows = start
            .iter()
            .chain(items)
            .map(|item| json!({"timestamp": "1970-01-01T00:00:01Z", "payload": item}));
        let calls = codex.find_unseen_calls(&Author::Agent, rows.map(|row| row.to_string().into_bytes()));
        calls.into_iter().map(|call| call.input).collect()
    }

    const A_THEN_B: &str = r#"await tools.exec_command({cmd: "a"}); await tools.exec_command({"cmd":"b"});"#;

    #[test]
    fn a_script_has_got_no_further_than_its_open_call_unless_it_makes_several_at_once() {
        let mut codex = in_turn();
        announce(&mut codex, "item/started", "a", SAVED_MS);
        assert!(unseen(&codex, &[script(A_THEN_B)]).is_empty());
        let both = r#"await Promise.all([tools.exec_command({cmd: "a"}), tools.exec_command({cmd: "b"})]);"#;
        assert_eq!(unseen(&codex, &[script(both)]), ["b"]);

        announce(&mut codex, "item/completed", "a", SAVED_MS);
        assert_eq!(unseen(&codex, &[script(A_THEN_B)]), ["b"]);
    }

    #[test]
    fn the_same_command_from_before_the_script_does_not_count_as_seen() {
        let mut codex = in_turn();
        announce(&mut codex, "item/started", "a", SAVED_MS - 1);
        assert_eq!(unseen(&codex, &[script(A_THEN_B)]), ["a", "b"]);
    }

    #[test]
    fn a_script_that_has_yielded_runs_until_a_wait_gets_its_result() {
        let mut items = vec![script(A_THEN_B), output("1", "Script running with cell ID g2:1\nWall time")];
        items.push(json!({"type": "function_call", "call_id": "2", "name": "wait", "arguments": r#"{"cell_id":"g2:1"}"#}));
        assert_eq!(unseen(&in_turn(), &items), ["a", "b"]);
        items.push(output("2", "Script completed"));
        assert!(unseen(&in_turn(), &items).is_empty());
    }

    #[test]
    fn a_script_that_computes_its_command_is_quoted_whole_and_one_that_only_waits_is_not() {
        let computed = r#"await tools.exec_command({cmd: "rm " + file});"#;
        assert_eq!(unseen(&in_turn(), &[script(computed)]), [computed]);
        assert!(unseen(&in_turn(), &[script("await tools.write_stdin({session_id: 1});")]).is_empty());
    }
}

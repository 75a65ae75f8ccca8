//! The scripted Claude Code's tool calls, and its requests for approval.

use serde_json::{Value, json};

use super::{Claude, Command};
use crate::agent::Session;

impl Claude {
    /// `author` has the fields that name a subagent, or none.
    pub(super) fn print_assistant(&mut self, author: &Value, block: Value) {
        let mut frame = author.clone();
        frame["type"] = json!("assistant");
        frame["message"] = json!({"content": [block]});
        self.stdout.push(frame);
    }

    /// Returns the id of the call.
    pub(super) fn call_tool(
        &mut self,
        name: &str,
        input: Value,
        author: &Value,
        session: &mut Session,
    ) -> String {
        let id = session.new_name("call");
        self.print_assistant(author, json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        id
    }

    pub(super) fn print_tool_result(&mut self, call_id: &str, is_error: bool) {
        let block =
            json!({"type": "tool_result", "tool_use_id": call_id, "is_error": is_error, "content": "output"});
        self.stdout.push(json!({"type": "user", "message": {"content": [block]}}));
    }

    pub(super) fn ask_to_run(&mut self, text: String, author: &Value, session: &mut Session) -> Command {
        let input = json!({"command": text});
        let call_id = self.call_tool("Bash", input.clone(), author, session);
        let request_id = self.requests_made.to_string();
        self.requests_made += 1;
        let request = json!({
            "subtype": "can_use_tool",
            "tool_name": "Bash",
            "input": input,
            "tool_use_id": call_id,
            "agent_id": author["agent_id"],
        });
        self.stdout.push(json!({"type": "control_request", "request_id": request_id, "request": request}));
        Command { call_id, text, request: Some(request_id) }
    }

    pub(super) fn take_answer(&mut self, response: &Value, session: &mut Session) {
        let request_id = response["request_id"].as_str();
        let is_answered = |slot: &Option<Command>| {
            slot.as_ref().is_some_and(|command| command.request.as_deref() == request_id)
        };
        let own_slot = self.turn.iter_mut().map(|turn| &mut turn.command);
        let subagents_slots = self.subagents.iter_mut().map(|subagent| &mut subagent.command);
        let Some(slot) = own_slot.chain(subagents_slots).find(|slot| is_answered(slot)) else { return };

        let mut command = slot.take().unwrap();
        if response["response"]["behavior"] == "allow" {
            *session.command_runs.entry(command.text.clone()).or_default() += 1;
            command.request = None;
            *slot = Some(command);
        } else {
            self.print_tool_result(&command.call_id, true);
        }
    }

    pub(super) fn abort_command(&mut self, command: Command) {
        if let Some(request) = command.request {
            self.stdout.push(json!({"type": "control_cancel_request", "request_id": request}));
        }
        self.print_tool_result(&command.call_id, true);
    }
}

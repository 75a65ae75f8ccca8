//! OpenCode's [deputy](crate::deputy), which is a second adapter that reads the same lines.

use serde::Deserialize;
use serde_json::{Value, json};

use super::OpenCode;
use super::bridge::ANSWER;
use super::rules::Rules;
use crate::adapter::{Files, Output};
use crate::deputy::{Deputy, DeputyAnswer, consent_in};
use crate::json::Lenient;

impl OpenCode {
    pub(super) fn update_deputy(&mut self, out: &mut Output) {
        if self.is_ready && self.deputy.needs_instructions(&self.consent) {
            let details = json!({"session": self.main_session, "rules": self.rules});
            // A subagent counts even when it has ended, since its report may be about to start a turn.
            let is_at_work = self.turn.is_some() || !self.inputs.is_empty() || !self.children.is_empty();
            self.deputy.instruct(&self.consent, details, is_at_work, out);
        }
        self.deputy.report_narrowing(out);
    }
}

#[derive(Default)]
pub struct OpenCodeDeputy {
    adapter: OpenCode,
    is_instructed: bool,
}

impl Deputy for OpenCodeDeputy {
    fn follow(&mut self, instructions: &Value) {
        let details = &instructions["details"];
        self.is_instructed = false;
        let Some(consent) = consent_in(instructions) else { return };
        let Ok(rules) = Rules::deserialize(&details["rules"]) else { return };
        self.adapter.consent = consent;
        self.adapter.rules = rules;
        self.adapter.main_session = details["session"].string();
        self.is_instructed = true;
    }

    fn read(&mut self, line: &[u8], files: &dyn Files) -> Vec<DeputyAnswer> {
        if !self.is_instructed {
            return Vec::new();
        }
        let mut out = Output::default();
        self.adapter.handle_line(line, files, &mut out);
        self.adapter.send_rejections(&mut out);
        out.lines.into_iter().filter_map(answer_in).collect()
    }
}

/// Returns `None` for any other call than the reply to a request for permission.
fn answer_in(line: String) -> Option<DeputyAnswer> {
    let call: Value = serde_json::from_str(&line).ok()?;
    if call["id"] != ANSWER {
        return None;
    }
    let key = call["path"].text().strip_prefix("/permission/")?.strip_suffix("/reply")?;
    Some(DeputyAnswer::new(key, line))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapter::{Adapter, NoFiles};

    /// The deputy sees no `task` call for a subagent that abide has resumed.
    #[test]
    fn a_resumed_subagent_keeps_the_rules_of_its_kind() {
        let rules = json!({"explore": [{"permission": "edit", "pattern": "*", "action": "deny"}]});
        let mut deputy = OpenCodeDeputy::default();
        deputy.follow(&json!({"consent": {"mode": "full"}, "details": {"session": "main", "rules": rules}}));
        let mut read = |kind: &str, mut properties: Value| {
            properties["sessionID"] = json!("child");
            let line = json!({"event": {"type": kind, "properties": properties}}).to_string();
            deputy.read(line.as_bytes(), &NoFiles)
        };

        let message = json!({"id": "1", "sessionID": "child", "role": "assistant", "agent": "explore"});
        read("message.updated", json!({"info": message}));
        let answers = read("permission.asked", json!({"id": "2", "permission": "edit", "patterns": ["a"]}));

        assert!(answers[0].for_agent.contains(r#""reply":"reject""#), "{}", answers[0].for_agent);
    }

    #[test]
    fn a_rejection_that_had_to_wait_is_sent_by_the_deputy_and_not_by_the_adapter() {
        let consent = json!({"mode": "plan"});
        let mut deputy = OpenCodeDeputy::default();
        deputy.follow(&json!({"consent": consent, "details": {"session": "main", "rules": {}}}));
        let mut adapter = OpenCode::deserialize(json!({"root": "main", "consent": consent})).unwrap();
        let mut rejections_after = |kind: &str, mut properties: Value| {
            properties["sessionID"] = json!("main");
            let line = json!({"event": {"type": kind, "properties": properties}}).to_string();
            let answers = deputy.read(line.as_bytes(), &NoFiles);
            let mut out = Output::default();
            for answer in &answers {
                adapter.read(answer.for_adapter.as_bytes(), &NoFiles, &mut out);
            }
            adapter.read(line.as_bytes(), &NoFiles, &mut out);
            assert!(!out.lines.iter().any(|line| line.contains("reject")));
            answers.iter().filter(|answer| answer.for_agent.contains("reject")).count()
        };
        let grep = |status: &str| {
            json!({"part": {"type": "tool", "tool": "grep", "sessionID": "main", "messageID": "m", "callID": "a",
                "state": {"status": status}}})
        };
        let edit = json!({"id": "1", "permission": "edit", "tool": {"messageID": "m", "callID": "b"}});

        rejections_after(
            "message.updated",
            json!({"info": {"id": "m", "sessionID": "main", "role": "assistant"}}),
        );
        rejections_after("message.part.updated", grep("running"));
        assert_eq!(rejections_after("permission.asked", edit), 0);
        assert_eq!(rejections_after("message.part.updated", grep("completed")), 1);
    }
}

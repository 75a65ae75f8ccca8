//! What a dead Claude Code leaves behind: its transcript, and its shells.

use abide_core::model::Id;
use serde::Deserialize;

use super::Claude;

#[derive(Deserialize)]
struct Row {
    #[serde(rename = "type")]
    kind: String,
    uuid: Option<String>,
    attachment: Option<Attached>,
}

#[derive(Deserialize)]
struct Attached {
    source_uuid: Option<String>,
}

impl Claude {
    /// A message is a row of its own. One that joined a running turn is an attachment.
    pub(super) fn saved_input(&self, line: &[u8]) -> Option<Id> {
        let row: Row = serde_json::from_slice(line).ok()?;
        let uuid = if row.kind == "user" { row.uuid } else { row.attachment?.source_uuid };
        self.input_of(&uuid?)
    }
}

/// Each command runs as `bash -c '… && eval QUOTED < /dev/null && pwd -P >| FILE'`.
pub(super) fn command_in(command_line: &str) -> Option<String> {
    let (script, _) = command_line.rsplit_once(" && pwd -P >| ")?;
    let (_, quoted) = script.split_once(" && eval ")?;
    shlex::Shlex::new(quoted).next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_read_from_its_shell() {
        let shell = r#"/bin/bash -c source /s.sh || true && eval 'echo '"'"'a b'"'"' && eval x' < /dev/null && pwd -P >| /tmp/c"#;
        assert_eq!(command_in(shell).as_deref(), Some("echo 'a b' && eval x"));
        assert_eq!(command_in("tmux new-session -d"), None);
    }
}

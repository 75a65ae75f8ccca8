//! The shells in which Claude Code runs commands.

/// Returns the command that a shell with this command line runs. Each command runs as
/// `bash -c '… && eval QUOTED < /dev/null && pwd -P >| FILE'`.
pub(super) fn command_in(command_line: &str) -> Option<String> {
    let (script, _) = command_line.rsplit_once(" && pwd -P >| ")?;
    let (_, quoted) = script.split_once(" && eval ")?;
    shlex::Shlex::new(quoted).next()
}

/// Whether a command may leave its shell in another directory. One that has been clipped may do anything.
pub(super) fn may_change_directory(command: &str) -> bool {
    let mut words = command.split(|c: char| c.is_whitespace() || ";&|(){}".contains(c));
    command.ends_with('…') || words.any(|word| matches!(word, "cd" | "pushd" | "popd" | "source" | "."))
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

//! Edits, as unified diffs with no file headers.

use std::time::{Duration, Instant};

use abide_core::agent::ToolResult;
use abide_core::model::{DiffStat, ToolState};
use similar::{Algorithm, DiffTag};

/// How many unchanged lines are shown on each side of a change.
const CONTEXT_LINES: usize = 3;
/// A diff that takes longer is still correct, but may show more lines as changed than it has to.
const TIME_LIMIT: Duration = Duration::from_millis(200);

/// Returns the changes from `old` to `new`. Each hunk starts with the line `header`.
pub fn between(old: &str, new: &str, header: &str) -> String {
    let old_lines: Vec<&str> = old.split_inclusive('\n').collect();
    let new_lines: Vec<&str> = new.split_inclusive('\n').collect();
    let deadline = Instant::now() + TIME_LIMIT;
    let operations =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old_lines, &new_lines, Some(deadline));

    let mut diff = header.to_owned();
    for (index, hunk) in similar::group_diff_ops(operations, CONTEXT_LINES).into_iter().enumerate() {
        if index > 0 {
            diff.push('\n');
            diff.push_str(header);
        }
        for operation in hunk {
            let before = old_lines.get(operation.old_range()).unwrap_or_default();
            let after = new_lines.get(operation.new_range()).unwrap_or_default();
            if operation.tag() == DiffTag::Equal {
                push_lines(&mut diff, ' ', before);
            } else {
                push_lines(&mut diff, '-', before);
                push_lines(&mut diff, '+', after);
            }
        }
    }
    diff
}

fn push_lines(diff: &mut String, sign: char, lines: &[&str]) {
    for line in lines {
        diff.push('\n');
        diff.push(sign);
        diff.push_str(line.trim_end_matches('\n'));
    }
}

/// Returns the changes between two versions of the file `name`.
pub fn of_file(old: &str, new: &str, name: &str) -> String {
    between(old, new, &format!("@@ {name} @@"))
}

/// Shows all of a file as added.
pub fn of_whole_file(content: &str) -> String {
    between("", content, "@@ the whole file @@")
}

/// Returns a patch from its first hunk on.
pub fn hunks(patch: &str) -> &str {
    let start = match patch.find("\n@@") {
        Some(newline) if !patch.starts_with("@@") => newline + 1,
        _ => 0,
    };
    patch[start..].trim_end_matches('\n')
}

/// Returns the result of an edit that was made.
pub fn result(diff: String) -> ToolResult {
    let count = |sign: char| diff.lines().filter(|line| line.starts_with(sign)).count() as u32;
    let stat = DiffStat { added: count('+'), removed: count('-') };
    ToolResult { state: ToolState::Completed, diff: Some(stat), output: diff }
}

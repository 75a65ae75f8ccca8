//! Edits, as unified diffs with no file headers.

use abide_core::agent::ToolResult;
use abide_core::model::{DiffStat, ToolState};

/// The lines that differ are those between what both texts start and end with.
pub fn between(old: &str, new: &str, header: &str) -> String {
    with_context(old, new, header, usize::MAX)
}

/// The same for two versions of a whole file, of which only a little that is unchanged is shown.
pub fn of_file(old: &str, new: &str, name: &str) -> String {
    with_context(old, new, &format!("@@ {name} @@"), 3)
}

fn with_context(old: &str, new: &str, header: &str, context: usize) -> String {
    let (old, new): (Vec<_>, Vec<_>) =
        (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let end =
        old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    let parts = [
        (' ', &old[start.saturating_sub(context)..start]),
        ('-', &old[start..old.len() - end]),
        ('+', &new[start..new.len() - end]),
        (' ', &old[old.len() - end..][..end.min(context)]),
    ];
    let lines = parts.into_iter().flat_map(|(sign, lines)| {
        lines.iter().map(move |line| format!("\n{sign}{}", line.trim_end_matches('\n')))
    });
    std::iter::once(header.to_owned()).chain(lines).collect()
}

/// A patch from its first hunk on.
pub fn hunks(patch: &str) -> &str {
    let start = if patch.starts_with("@@") { 0 } else { patch.find("\n@@").map_or(0, |at| at + 1) };
    patch[start..].trim_end_matches('\n')
}

/// The result of an edit that was made.
pub fn result(diff: String) -> ToolResult {
    let count = |sign: char| diff.lines().filter(|line| line.starts_with(sign)).count() as u32;
    ToolResult {
        state: ToolState::Completed,
        diff: Some(DiffStat { added: count('+'), removed: count('-') }),
        output: diff,
    }
}

//! Telling the user what will end with an agent, before a command ends it.

use abide_core::view::ThreadView;

use crate::failure::{Exit, Result};
use crate::terminal::text::fit;
use crate::terminal::{confirm, is_interactive};

const ENTRY_COLUMNS: usize = 100;

/// A heading, and a line for each piece of work that ends with the thread's agent. It is empty if there is none.
pub fn describe_ending_work(thread: &ThreadView) -> Vec<String> {
    let mut lines = Vec::new();
    for name in &thread.native_subagents {
        lines.push(format!("  the subagent {}", fit(name, ENTRY_COLUMNS)));
    }
    for entry in &thread.background {
        let what = if entry.is_wake_up { &entry.title } else { &entry.command };
        lines.push(format!("  {}", fit(what, ENTRY_COLUMNS)));
    }
    if !lines.is_empty() {
        let agent = fit(&thread.agent, ENTRY_COLUMNS);
        lines.insert(0, format!("This ends what {agent} has in the background:"));
    }
    lines
}

/// On a terminal it asks, unless the user `has_agreed` already. On a pipe it only tells.
pub fn confirm_end_of_work(thread: &ThreadView, has_agreed: bool) -> Result<()> {
    let lines = describe_ending_work(thread);
    if lines.is_empty() {
        return Ok(());
    }
    eprintln!("{}", lines.join("\n"));
    if !has_agreed && is_interactive() && !confirm("Go on")? {
        return Err(Exit::Failed.because("nothing was ended", ""));
    }
    Ok(())
}

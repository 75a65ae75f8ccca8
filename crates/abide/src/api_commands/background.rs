//! Telling the user what will end with an agent, before a command ends it.

use abide_core::view::BackgroundView;

use crate::failure::{Exit, Result};
use crate::terminal::text::fit;
use crate::terminal::{confirm, is_interactive};

const ENTRY_COLUMNS: usize = 100;

/// On a terminal it asks, unless the user `has_agreed` already. On a pipe it only tells.
pub fn confirm_end_of(background: &[BackgroundView], agent: &str, has_agreed: bool) -> Result<()> {
    if background.is_empty() {
        return Ok(());
    }
    eprintln!("This ends what {} has in the background:", fit(agent, ENTRY_COLUMNS));
    for entry in background {
        let what = if entry.is_wake_up { &entry.title } else { &entry.command };
        eprintln!("  {}", fit(what, ENTRY_COLUMNS));
    }
    if !has_agreed && is_interactive() && !confirm("Go on")? {
        return Err(Exit::Failed.because("nothing was ended", ""));
    }
    Ok(())
}

//! The parts of a page that the checks look at.

use abide_core::view::{Content, ItemView, Page, SubagentView};

pub fn items(page: &Page) -> impl Iterator<Item = &ItemView> {
    page.responses.iter().flat_map(|response| &response.items)
}

pub fn subagents(page: &Page) -> impl Iterator<Item = &SubagentView> {
    let rosters = items(page).filter_map(|item| match &item.content {
        Content::Roster(roster) => Some(roster),
        _ => None,
    });
    rosters.chain(&page.thread.roster).flat_map(|roster| &roster.subagents)
}

pub fn native_subagents(page: &Page) -> impl Iterator<Item = &SubagentView> {
    subagents(page).filter(|entry| entry.agent.is_none())
}

pub fn delegated_subagents(page: &Page) -> impl Iterator<Item = &SubagentView> {
    subagents(page).filter(|entry| entry.agent.is_some())
}

/// How long a subagent is shown to have worked, over all its runs.
pub fn worked_ms(entry: &SubagentView) -> u64 {
    entry.history.iter().filter_map(|run| run.worked_ms).sum()
}

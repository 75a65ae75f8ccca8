//! A thread's pull request, in a list and in a header.

use abide_core::model::{Checks, PullRequestState};
use abide_core::view::{PullRequestView, ThreadView};

use super::format::{count, short_id};
use super::style::{DIM, YELLOW, paint};
use super::text::clean;

/// Such as `#12 failing`. It is `None` for a branch that has got nowhere yet.
pub fn branch_label(thread: &ThreadView) -> Option<String> {
    match &thread.pull_request {
        Some(pull_request) => Some(format!("#{} {}", pull_request.number, standing(pull_request))),
        None => thread.merged.then(|| "merged".into()),
    }
}

fn standing(pull_request: &PullRequestView) -> &'static str {
    match (pull_request.state, pull_request.checks) {
        (PullRequestState::Merged, _) => "merged",
        (PullRequestState::Closed, _) => "closed",
        _ if pull_request.conflicts => "conflicts",
        (_, Some(Checks::Failed)) => "failing",
        (_, Some(Checks::Pending)) => "checking",
        (PullRequestState::Draft, _) => "draft",
        (_, Some(Checks::Passed)) => "passing",
        (_, None) => "open",
    }
}

pub fn header_lines(thread: &ThreadView) -> Vec<String> {
    let Some(pull_request) = &thread.pull_request else { return Vec::new() };
    let watched = if pull_request.watching { " · watched" } else { "" };
    let url = clean(&pull_request.url);
    let mut lines = vec![paint(DIM, &format!("Pull request: {url} · {}{watched}", standing(pull_request)))];
    if let Some(trouble) = &pull_request.trouble {
        lines.push(paint(YELLOW, &clean(&format!("That may be out of date: {trouble}"))));
    }
    if !pull_request.held_comments.is_empty() {
        let comments = count(pull_request.held_comments.len() as u64, "comment");
        let id = short_id(&thread.id);
        lines.push(paint(DIM, &format!("{comments} held back from the agent: `abide pr {id} --held`")));
    }
    lines
}

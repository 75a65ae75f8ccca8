//! Turning what a forge says into the core's words.

use abide_core::model::{Checks, FeedbackKind, ForgeComment, PullRequest, PullRequestState};
use abide_forge::{Check, CheckState, Comment, CommentKind};

pub fn in_cores_words(found: &abide_forge::PullRequest, checks: &[Check]) -> PullRequest {
    let has = |state| checks.iter().any(|check| check.state == state);
    let gravest_first = [
        (CheckState::Failed, Checks::Failed),
        (CheckState::Pending, Checks::Pending),
        (CheckState::Passed, Checks::Passed),
    ];
    PullRequest {
        number: found.number,
        url: found.url.clone(),
        state: match found.state {
            abide_forge::PullRequestState::Open => PullRequestState::Open,
            abide_forge::PullRequestState::Draft => PullRequestState::Draft,
            abide_forge::PullRequestState::Merged => PullRequestState::Merged,
            abide_forge::PullRequestState::Closed => PullRequestState::Closed,
        },
        head: found.head.clone(),
        checks: gravest_first.into_iter().find(|(state, _)| has(*state)).map(|(_, all)| all),
        has_conflict: found.has_conflict == Some(true),
    }
}

/// It is `None` for one that gives the agent nothing to act on, such as a bare approval.
pub fn comment_feedback(comment: &Comment) -> Option<FeedbackKind> {
    let asks_for_changes = comment.kind == CommentKind::ChangesRequested;
    if comment.text.trim().is_empty() && !asks_for_changes {
        return None;
    }
    Some(FeedbackKind::Comment(ForgeComment {
        author: comment.author.clone(),
        may_write: comment.may_write,
        asks_for_changes,
        place: comment.place.clone(),
        text: comment.text.clone(),
        url: comment.url.clone(),
    }))
}

//! What people have written on a pull request: comments, reviews, and the reviews' comments on lines.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Deserialize;

use crate::error::Result;
use crate::permissions::Permissions;
use crate::requests::{List, Requests};
use crate::types::{Comment, CommentKind, ForgeKind};

/// The members that all three kinds have.
#[derive(Deserialize)]
struct ApiPost {
    id: u64,
    /// This is missing if the account has been deleted.
    user: Option<ApiUser>,
    /// On Gitea, the name that the author had on the forge from which the repository was imported.
    original_author: Option<String>,
    body: Option<String>,
    html_url: Option<String>,
    /// A review calls this `submitted_at`.
    #[serde(alias = "submitted_at")]
    created_at: Option<String>,
}

#[derive(Deserialize)]
struct ApiUser {
    /// Gitea's made-up users, such as the one for Actions, have ids below 1.
    id: i64,
    login: String,
}

#[derive(Deserialize)]
struct ApiReview {
    #[serde(flatten)]
    post: ApiPost,
    state: String,
    /// Only Gitea has this. GitHub changes the state.
    #[serde(default)]
    dismissed: bool,
    /// Only Gitea has this.
    #[serde(default)]
    comments_count: u64,
}

#[derive(Deserialize)]
struct ApiLineComment {
    #[serde(flatten)]
    post: ApiPost,
    pull_request_review_id: Option<u64>,
    path: String,
    /// On GitHub, the line now. It is missing once a later commit has changed that line.
    line: Option<u64>,
    original_line: Option<u64>,
    /// On Gitea, the line in the new file, or 0. On GitHub it counts lines of the diff, which is of no use here.
    position: Option<u64>,
    /// On Gitea, the line in the old file, or 0.
    original_position: Option<u64>,
}

/// A comment whose author's permission has not been asked for yet.
struct Written {
    comment: Comment,
    /// When others could first see it.
    shown_at: Timestamp,
    /// Whether the author's name is that of an account on this forge.
    has_account: bool,
}

pub async fn list(requests: &Requests<'_>, number: u64, permissions: &Permissions) -> Result<Vec<Comment>> {
    let path = format!("issues/{number}/comments");
    let posts: Vec<ApiPost> = requests.list(List::new(&path, "the comments")).await?;
    let mut written: Vec<Written> = posts.iter().map(|post| post.written("comment")).collect();
    written.extend(reviews_with_line_comments(requests, number).await?);
    // The sort is stable, so a review stays before its own comments.
    written.sort_by_key(|written| written.shown_at);

    let mut comments = Vec::new();
    let mut ids = HashSet::new();
    for Written { mut comment, has_account, .. } in written {
        // One can come twice, if a list changes between two of its pages.
        if !ids.insert(comment.id.clone()) {
            continue;
        }
        comment.may_write = has_account && permissions.may_write(requests, &comment.author).await?;
        comments.push(comment);
    }
    Ok(comments)
}

async fn reviews_with_line_comments(requests: &Requests<'_>, number: u64) -> Result<Vec<Written>> {
    let path = format!("pulls/{number}/reviews");
    let mut reviews: Vec<ApiReview> = requests.list(List::new(&path, "the reviews")).await?;
    // Both forges show the user their own pending review. Gitea also lists each request for a review.
    reviews.retain(|review| !matches!(review.state.as_str(), "PENDING" | "REQUEST_REVIEW"));
    let line_comments = line_comments(requests, number, &reviews).await?;
    let forge_kind = requests.kind();

    let mut written = Vec::new();
    for review in &reviews {
        let mut summary = review.post.written("review");
        summary.comment.kind = review.kind();
        let submitted_at = summary.shown_at;
        let says_something =
            summary.comment.kind != CommentKind::Comment || !summary.comment.text.trim().is_empty();
        if says_something {
            written.push(summary);
        }
        for line_comment in &line_comments {
            if line_comment.pull_request_review_id == Some(review.post.id) {
                let mut on_line = line_comment.written(forge_kind);
                on_line.shown_at = on_line.shown_at.max(submitted_at);
                written.push(on_line);
            }
        }
    }
    for line_comment in &line_comments {
        if line_comment.pull_request_review_id.is_none() {
            written.push(line_comment.written(forge_kind));
        }
    }
    Ok(written)
}

/// GitHub has one list for the pull request, and Gitea one for each review.
async fn line_comments(
    requests: &Requests<'_>,
    number: u64,
    reviews: &[ApiReview],
) -> Result<Vec<ApiLineComment>> {
    let mut paths = Vec::new();
    match requests.kind() {
        ForgeKind::Github => paths.push(format!("pulls/{number}/comments")),
        ForgeKind::Gitea => {
            for review in reviews.iter().filter(|review| review.comments_count > 0) {
                paths.push(format!("pulls/{number}/reviews/{}/comments", review.post.id));
            }
        }
    }
    let mut line_comments: Vec<ApiLineComment> = Vec::new();
    for path in &paths {
        line_comments.extend(requests.list(List::new(path, "the comments on lines")).await?);
    }
    line_comments.sort_by_key(|line_comment| line_comment.post.id);
    Ok(line_comments)
}

impl ApiPost {
    fn written(&self, id_prefix: &str) -> Written {
        let imported_author = self.original_author.as_deref().filter(|name| !name.is_empty());
        let login = self.user.as_ref().map(|user| user.login.as_str());
        let has_account = imported_author.is_none() && self.user.as_ref().is_some_and(|user| user.id > 0);
        let comment = Comment {
            id: format!("{id_prefix}-{}", self.id),
            kind: CommentKind::Comment,
            author: imported_author.or(login).unwrap_or("ghost").into(),
            may_write: false,
            text: self.body.clone().unwrap_or_default(),
            place: None,
            url: self.html_url.clone().unwrap_or_default(),
        };
        let shown_at = self.created_at.as_ref().and_then(|time| time.parse().ok());
        Written { comment, shown_at: shown_at.unwrap_or(Timestamp::MAX), has_account }
    }
}

impl ApiReview {
    /// A review that was dismissed has lost its verdict, and keeps its text.
    fn kind(&self) -> CommentKind {
        match self.state.as_str() {
            _ if self.dismissed => CommentKind::Comment,
            "APPROVED" => CommentKind::Approval,
            "CHANGES_REQUESTED" | "REQUEST_CHANGES" => CommentKind::ChangesRequested,
            _ => CommentKind::Comment,
        }
    }
}

impl ApiLineComment {
    fn written(&self, forge_kind: ForgeKind) -> Written {
        let candidates = match forge_kind {
            ForgeKind::Github => [self.line, self.original_line],
            ForgeKind::Gitea => [self.position, self.original_position],
        };
        let place = match candidates.into_iter().flatten().find(|&line| line > 0) {
            Some(line) => format!("{}:{line}", self.path),
            None => self.path.clone(),
        };
        let mut written = self.post.written("review-comment");
        written.comment.place = Some(place);
        written
    }
}

//! What a thread has changed in its repository, and committing it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use abide_api::{Changes, Committed, NewCommit, Span, ThreadName};
use abide_core::Thread;
use abide_core::model::{Id, JobKind, Snapshot, Time};
use abide_core::problem::{Code, Result};
use abide_journal::{Reader, ThreadNumber};
use abide_machine::{ByteStream, Commit, CommitRequest, DiffStart, DiffSummary, FindRepository, ReadDiff};
use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{Path, Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::json;
use tokio::io::AsyncReadExt;
use utoipa::IntoParams;

use super::errors::ApiResult;
use super::params::ThreadPath;
use crate::clock::now;
use crate::host::Host;
use crate::repositories::{repository_of, require_dir};

/// A snapshot is given up on after 10 s.
const SNAPSHOT_PATIENCE: Duration = Duration::from_secs(11);
const CHUNK_BYTES: usize = 256 << 10;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ChangesQuery {
    #[serde(default)]
    #[param(inline)]
    of: Span,
    /// With `of=response`: its id. By default the newest.
    response: Option<Id>,
}

/// Where a diff begins and ends.
struct DiffRange {
    start: DiffStart,
    started_at: Time,
    /// Without one, it ends at the files as they are.
    end: Option<Snapshot>,
}

/// The diff of a response, the thread, its branch or what is uncommitted. An error says why there is none.
#[utoipa::path(
    get, path = "/api/threads/{id}/changes", params(ThreadPath, ChangesQuery),
    responses((status = OK, body = Changes))
)]
pub async fn changes(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    Query(ChangesQuery { of: span, response }): Query<ChangesQuery>,
) -> ApiResult<Response> {
    let (number, thread) = host.store.find(path.id).await?;
    require_dir(&host.machine, &thread).await?;
    let repository = repository_of(&host.environments, number, &thread).await?;
    let newest = thread.newest_response().map(|newest| newest.id);
    let range = match span {
        Span::Response | Span::Thread => {
            if is_taking_snapshot(&thread) {
                host.store
                    .wait_until_thread(number, SNAPSHOT_PATIENCE, |thread| !is_taking_snapshot(thread))
                    .await;
            }
            let top = host.machine.ask(FindRepository(repository.clone())).await?;
            let only = (span == Span::Response).then(|| response.or(newest).unwrap_or_default());
            host.store.read(move |views| range_of_snapshots(views.reader, number, &top, only)).await?
        }
        Span::Branch => range_from_commit(&thread, DiffStart::BranchPoint(trunks_of(&thread))),
        Span::Uncommitted => range_from_commit(&thread, DiffStart::LastCommit),
    };

    let DiffRange { start, started_at, end } = range;
    let ended_at = end.as_ref().map_or_else(now, |end| end.at);
    // An older response's diff says nothing of the files as they would be committed.
    let counts_as_shown = span != Span::Response || response.is_none() || response == newest;
    let request = ReadDiff { repository, start, end: end.map(|end| end.tree), counts_as_shown };
    let (summary, files) = host.machine.open(request).await?;
    let files = files.ok_or(io::Error::from(io::ErrorKind::NotConnected))?;

    let mut others = Vec::new();
    if !summary.is_empty {
        let top = summary.top.clone();
        others = host
            .store
            .read(move |views| other_writers(views.reader, number, &top, started_at, ended_at))
            .await?;
    }
    Ok(([(CONTENT_TYPE, "application/json")], changes_as_body(summary, &others, files)).into_response())
}

fn is_taking_snapshot(thread: &Thread) -> bool {
    thread.jobs.iter().any(|job| matches!(job.kind, JobKind::TakeSnapshot(_)))
}

/// The range of `only` one response, or else of all the thread's responses in the working tree `top`.
fn range_of_snapshots(
    reader: Reader,
    number: ThreadNumber,
    top: &str,
    only: Option<Id>,
) -> Result<DiffRange> {
    let last = reader.past(number, |past| past.snapshots_up_to(only.unwrap_or(Id::END)))?;
    let first = match only {
        Some(response) => last.clone().filter(|last| last.response == response),
        None => reader.first_snapshots(number, top)?,
    };
    if let (Some(first), Some(last)) = (first, last) {
        return Ok(DiffRange {
            started_at: first.before.at,
            start: DiffStart::Snapshot(first.before),
            end: last.after,
        });
    }
    let mut message =
        "no snapshot was taken for that work: it was imported, has not begun, or git could not read the files".to_owned();
    if let Some(problem) = reader.thread(number)?.snapshot_problem {
        message += &format!(" ({problem})");
    }
    Err(Code::NotFound.problem(message, "look at the uncommitted changes instead"))
}

fn range_from_commit(thread: &Thread, start: DiffStart) -> DiffRange {
    DiffRange { start, started_at: thread.created_at, end: None }
}

/// What the thread's branch may have left from, likeliest first.
fn trunks_of(thread: &Thread) -> Vec<String> {
    match &thread.worktree {
        Some(worktree) => worktree.base_branch.iter().chain([&worktree.base]).cloned().collect(),
        None => ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"].map(String::from).into(),
    }
}

fn other_writers(
    reader: Reader,
    number: ThreadNumber,
    top: &str,
    from: Time,
    to: Time,
) -> Result<Vec<ThreadName>> {
    let mut others = Vec::new();
    for writer in reader.writers(top, from, to)? {
        if writer != number {
            let Thread { id, title, .. } = reader.thread(writer)?;
            others.push(ThreadName { id, title });
        }
    }
    Ok(others)
}

/// The JSON of a [`Changes`]. Its files can be any size, so they are passed on from the machine as they come.
fn changes_as_body(summary: DiffSummary, others: &[ThreadName], files: Box<dyn ByteStream>) -> Body {
    let before = format!(r#"{{"top":{},"files":"#, json!(summary.top));
    let after = format!(r#","left_out":{},"others":{}}}"#, json!(summary.left_out), json!(others));
    let files = stream::try_unfold(files, async |mut files| {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        let length = files.read_buf(&mut chunk).await?;
        io::Result::Ok((length > 0).then(|| (Bytes::from(chunk), files)))
    });
    let just = |text: String| stream::iter([Ok(Bytes::from(text))]);
    Body::from_stream(just(before).chain(files).chain(just(after)))
}

/// Commits files with the user's identity and hooks. A repeat finds nothing to commit.
///
/// Once a diff has been fetched, a change that it did not show is a conflict, and nothing is committed.
#[utoipa::path(
    post, path = "/api/threads/{id}/commit", params(ThreadPath), request_body = NewCommit,
    responses((status = OK, body = Committed))
)]
pub async fn commit(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    Json(NewCommit { message, paths, shown, env }): Json<NewCommit>,
) -> ApiResult<Json<Committed>> {
    if message.trim().is_empty() {
        return Err(Code::Invalid.problem("the commit's message is empty", "say what it changes").into());
    }
    let (number, thread) = host.store.find(path.id).await?;
    let env = match env {
        Some(env) => env.0,
        None => host.environments.known_or_login_shell(number, &thread).await?.variables,
    };
    let repository = repository_of(&host.environments, number, &thread).await?;
    let how_to_look = format!("abide diff {:.8} --uncommitted", thread.id);
    let request = CommitRequest { message, paths, shown, how_to_look };
    let committed = host.machine.ask(Commit { repository, env, request }).await?;
    Ok(Json(Committed { commit: committed.commit, changed_by_hooks: committed.changed_by_hooks }))
}

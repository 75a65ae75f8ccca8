//! What a thread has changed in its repository, and committing it.

mod range;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use abide_api::{Changes, Committed, NewCommit, Span, ThreadName};
use abide_core::Thread;
use abide_core::model::{Id, JobKind, Snapshot, Time};
use abide_core::problem::{Code, Problem, Result};
use abide_journal::{Reader, ThreadNumber};
use abide_machine::{
    ByteStream, Commit, CommitRequest, DiffStart, DiffSummary, FindRepository, ReadDiff, TakeSnapshot,
    ThreadRepository, can_restore_from,
};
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

use self::range::{DiffRange, WhichResponse, closing_snapshot};
use super::errors::ApiResult;
use super::params::ThreadPath;
use crate::clock::now;
use crate::host::Host;
use crate::repositories::{in_main_checkout, inspect_folder, repository_of, require_dir};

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
    /// With `of=response`: its number, instead of its id.
    number: Option<u32>,
    /// Another thread of the same project. The diff then leads from that thread's files to this one's.
    against: Option<String>,
}

/// A thread, and the repository in which its diffs are made.
struct Source {
    number: ThreadNumber,
    thread: Thread,
    /// It is the project's if the thread's worktree is gone.
    repository: ThreadRepository,
    is_worktree_gone: bool,
}

/// The diff of a response, the thread, its branch or what is uncommitted. An error says why there is none.
#[utoipa::path(
    get, path = "/api/threads/{id}/changes", params(ThreadPath, ChangesQuery),
    responses((status = OK, body = Changes))
)]
pub async fn changes(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    Query(query): Query<ChangesQuery>,
) -> ApiResult<Response> {
    let source = Source::find(&host, path.id).await?;
    let is_comparison = query.against.is_some();
    let DiffRange { start, started_at, end, counts_as_shown, note } =
        range_for(&host, &source, query).await?;
    let Source { number, repository, is_worktree_gone, .. } = source;

    let ended_at = end.as_ref().map_or_else(now, |end| end.at);
    let counts_as_shown = counts_as_shown && !is_worktree_gone;
    let request = ReadDiff { repository, start, end: end.map(|end| end.tree), counts_as_shown };
    let (summary, files) = host.machine.open(request).await?;
    let files = files.ok_or(io::Error::from(io::ErrorKind::NotConnected))?;

    let mut others = Vec::new();
    if !summary.is_empty && !is_comparison && !is_worktree_gone {
        let top = summary.top.clone();
        others = host
            .store
            .read(move |views| other_writers(views.reader, number, &top, started_at, ended_at))
            .await?;
    }
    Ok(([(CONTENT_TYPE, "application/json")], changes_as_body(summary, &others, note, files)).into_response())
}

async fn range_for(host: &Host, source: &Source, query: ChangesQuery) -> Result<DiffRange> {
    let Source { number, ref thread, .. } = *source;
    let which = match (query.response, query.number) {
        (Some(id), None) => WhichResponse::Id(id),
        (None, Some(number)) => WhichResponse::Number(number),
        (None, None) => WhichResponse::Newest,
        (Some(_), Some(_)) => {
            return Err(
                Code::Invalid.problem("a response has been named twice", "give `response` or `number`")
            );
        }
    };
    match (query.of, query.against) {
        (Span::Thread, Some(other)) => range_between(host, &Source::find(host, other).await?, source).await,
        (_, Some(_)) => Err(Code::Invalid.problem("`against` compares whole threads", "leave `of` out")),
        (Span::Branch, None) => Ok(DiffRange::of_branch(thread, source.is_worktree_gone)),
        (Span::Uncommitted, None) => {
            require_dir(&host.machine, thread).await?;
            Ok(DiffRange::uncommitted(thread))
        }
        (Span::Response, None) => {
            source.wait_for_snapshot(host).await;
            // Outside git, this says why there are no snapshots.
            source.top(host).await?;
            let range = host.store.read(move |views| DiffRange::of_response(views.reader, number, which));
            source.require_end(range.await?)
        }
        (Span::Thread, None) => {
            source.wait_for_snapshot(host).await;
            let mut top = source.top(host).await?;
            if source.is_worktree_gone
                && let Some(worktree) = &thread.worktree
            {
                top = worktree.root.clone();
            }
            let range = host.store.read(move |views| DiffRange::of_thread(views.reader, number, &top));
            source.require_end(range.await?)
        }
    }
}

async fn range_between(host: &Host, from: &Source, to: &Source) -> Result<DiffRange> {
    let from_project = in_main_checkout(&host.machine, &from.top(host).await?).await?;
    let to_project = in_main_checkout(&host.machine, &to.top(host).await?).await?;
    if from_project != to_project {
        let hint = format!("name another thread of {}", to_project.display());
        return Err(Code::Invalid.problem("the two threads are not in the same project", hint));
    }
    let start = from.files(host).await?;
    let end = Some(to.files(host).await?);
    Ok(DiffRange {
        started_at: start.at,
        start: DiffStart::Snapshot(start),
        end,
        counts_as_shown: false,
        note: None,
    })
}

impl Source {
    async fn find(host: &Host, id: String) -> Result<Self> {
        let (number, thread) = host.store.find(id).await?;
        let folder = inspect_folder(&host.machine, &thread).await?;
        let is_worktree_gone = thread.archived && !folder.has_dir && folder.has_project;
        let mut repository = repository_of(&host.environments, number, &thread).await?;
        if is_worktree_gone {
            repository.dir = thread.project().into();
        } else if !folder.has_dir {
            require_dir(&host.machine, &thread).await?;
        }
        Ok(Self { number, thread, repository, is_worktree_gone })
    }

    async fn top(&self, host: &Host) -> Result<String> {
        host.machine.ask(FindRepository(self.repository.clone())).await
    }

    async fn wait_for_snapshot(&self, host: &Host) {
        if is_taking_snapshot(&self.thread) {
            host.store
                .wait_until_thread(self.number, SNAPSHOT_PATIENCE, |thread| !is_taking_snapshot(thread))
                .await;
        }
    }

    /// Once the worktree is gone, a diff cannot end at its files as they are.
    fn require_end(&self, range: DiffRange) -> Result<DiffRange> {
        if range.end.is_none() && self.is_worktree_gone {
            return Err(self.files_are_gone());
        }
        Ok(range)
    }

    /// A worktree's files are its thread's own. A checkout that others share counts as the thread left it.
    async fn files(&self, host: &Host) -> Result<Snapshot> {
        if self.thread.worktree.is_none() || self.is_worktree_gone {
            self.wait_for_snapshot(host).await;
            let number = self.number;
            let closing =
                host.store.read(move |views| Ok(views.reader.thread_with_past(number, closing_snapshot)?));
            if let Some(closing) = closing.await?.filter(|closing| can_restore_from(&closing.tree)) {
                return Ok(closing);
            }
        }
        if self.is_worktree_gone {
            return Err(self.files_are_gone());
        }
        let taken = host.machine.ask(TakeSnapshot(self.repository.clone())).await?;
        Ok(Snapshot { at: now(), tree: taken.tree })
    }

    fn files_are_gone(&self) -> Problem {
        let message =
            format!("the worktree of {:.8} is gone, and no snapshot has its last files", self.thread.id);
        Code::NotFound.problem(message, "look at its branch's changes instead")
    }
}

fn is_taking_snapshot(thread: &Thread) -> bool {
    thread.jobs.iter().any(|job| matches!(job.kind, JobKind::TakeSnapshot(_)))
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
fn changes_as_body(
    summary: DiffSummary,
    others: &[ThreadName],
    note: Option<String>,
    files: Box<dyn ByteStream>,
) -> Body {
    let before = format!(r#"{{"top":{},"files":"#, json!(summary.top));
    let after = format!(
        r#","left_out":{},"others":{},"note":{}}}"#,
        json!(summary.left_out),
        json!(others),
        json!(note)
    );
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

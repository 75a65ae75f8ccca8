//! Reading threads.

use std::str::FromStr;
use std::sync::Arc;

use abide_agents::Catalog;
use abide_core::model::Id;
use abide_core::view::{ItemView, Page, Place};
use abide_journal::{ListPlace, ThreadNumber};
use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::host::{Host, blocking, now};
use abide_api::{ThreadList, ThreadPage};
use abide_core::problem::{Code, Result};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 1000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct ThreadPath {
    /// A thread's id, or enough of its start.
    pub id: String,
}

impl Host {
    /// Finds a thread, once all that it and its children did while no host ran is in the journal.
    pub(super) async fn thread(&self, id: &str) -> Result<(ThreadNumber, String)> {
        let (number, id) = self.state().engine.find(id)?;
        let family = self.state().engine.at_work_from(number)?;
        for number in family {
            self.caught_up(Some(number)).await;
        }
        Ok((number, id))
    }
}

pub(super) fn limit(asked: Option<usize>) -> Result<usize> {
    let limit = Some(asked.unwrap_or(DEFAULT_LIMIT)).filter(|limit| (1..=MAX_LIMIT).contains(limit));
    limit.ok_or_else(|| {
        Code::Invalid.problem(format!("`limit` must be from 1 to {MAX_LIMIT}"), "ask for fewer")
    })
}

fn place<T: FromStr>(asked: Option<String>, otherwise: T) -> Result<T> {
    let unknown = |text| {
        Code::Invalid.problem(format!("{text:?} is no place to page from"), "pass what the last page gave")
    };
    asked.map_or(Ok(otherwise), |text| text.parse().map_err(|_| unknown(text)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ListQuery {
    /// 50 by default, and 1000 at most.
    limit: Option<usize>,
    /// The `next` of the page before.
    after: Option<String>,
    /// Lists the archived threads, and no others.
    archived: Option<bool>,
}

/// A page of threads: those that need the user first, and then the newest.
#[utoipa::path(get, path = "/api/threads", params(ListQuery), responses((status = OK, body = ThreadList)))]
pub async fn list(State(host): State<Arc<Host>>, Query(query): Query<ListQuery>) -> Result<Json<ThreadList>> {
    let (limit, after) = (limit(query.limit)?, place(query.after, ListPlace::START)?);
    host.caught_up(None).await;
    let engine = &host.state().engine;
    let listed = engine.journal.reader().list(query.archived.unwrap_or_default(), after, limit + 1)?;
    let next = listed.get(limit).map(|_| listed[limit - 1].1.to_string());
    let summary = |(number, _): &(ThreadNumber, ListPlace)| {
        let summary = engine.view(now(), *number, false, |viewer, thread| viewer.summary(thread));
        // One damaged thread must not hide the rest. `abide check` names it.
        summary.inspect_err(|error| tracing::error!("cannot list a thread: {error}")).ok()
    };
    let threads = listed.iter().take(limit).filter_map(summary).collect();
    Ok(Json(ThreadList { threads, next, cursor: engine.journal.cursor().to_string() }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PageQuery {
    /// How many items: 50 by default, and 1000 at most.
    limit: Option<usize>,
    /// The `older` of the page after.
    before: Option<String>,
    /// Leaves out the items that the folds of finished responses hide.
    folded: Option<bool>,
    /// Gives tool calls and queued messages whole, not just their start.
    whole: Option<bool>,
}

/// A thread with its newest items.
#[utoipa::path(
    get, path = "/api/threads/{id}", params(ThreadPath, PageQuery),
    responses((status = OK, body = ThreadPage))
)]
pub async fn page(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    Query(query): Query<PageQuery>,
) -> Result<Json<ThreadPage>> {
    let (limit, before) = (limit(query.limit)?, place(query.before, Place::END)?);
    let (whole, folded) = (query.whole.unwrap_or_default(), query.folded.unwrap_or_default());
    let (number, _) = host.thread(&path.id).await?;
    let engine = &host.state().engine;
    let page =
        engine.view(now(), number, whole, |viewer, thread| viewer.page(thread, before, limit, folded))?;
    Ok(Json(ThreadPage { page, cursor: engine.journal.cursor().to_string() }))
}

/// One item, with a tool call's whole input and output.
#[utoipa::path(
    get, path = "/api/threads/{id}/items/{item}", params(ThreadPath, ("item" = Id, Path)),
    responses((status = OK, body = ItemView))
)]
pub async fn item(
    State(host): State<Arc<Host>>,
    Path((id, item)): Path<(String, Id)>,
) -> Result<Json<ItemView>> {
    let (number, _) = host.thread(&id).await?;
    let view = host
        .state()
        .engine
        .view(now(), number, true, |viewer, _| Some(viewer.item(&viewer.past.item(item)?)))?;
    view.map(Json).ok_or_else(|| {
        Code::NotFound.problem(format!("the thread has no item {item}"), "fetch the thread to see its items")
    })
}

/// The models and slash commands that the thread's agent last offered in its directory.
#[utoipa::path(
    get, path = "/api/threads/{id}/catalog", params(ThreadPath),
    responses((status = OK, body = Catalog))
)]
pub async fn catalog(State(host): State<Arc<Host>>, Path(path): Path<ThreadPath>) -> Result<Json<Catalog>> {
    let (number, _) = host.thread(&path.id).await?;
    let engine = &host.state().engine;
    let catalog =
        engine.look(number, |thread| engine.journal.reader().catalog(&thread.agent, &thread.dir))??;
    Ok(Json(catalog.unwrap_or_default()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ExportQuery {
    /// The thread as a page that has every item whole, instead of Markdown.
    json: Option<bool>,
}

/// The whole transcript as one document.
#[utoipa::path(
    get, path = "/api/threads/{id}/export", params(ThreadPath, ExportQuery),
    responses((status = OK, content((String = "text/markdown"), (Page = "application/json"))))
)]
pub async fn export(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    Query(query): Query<ExportQuery>,
) -> Result<Response> {
    let (number, _) = host.thread(&path.id).await?;
    let page = |before| {
        host.state()
            .engine
            .view(now(), number, true, |viewer, thread| viewer.page(thread, before, MAX_LIMIT, false))
    };
    let mut whole = page(Place::END)?;
    while let Some(older) = whole.older.take() {
        // A long thread must not hold up the others.
        tokio::task::yield_now().await;
        whole.prepend(page(place(Some(older), Place::END)?)?);
    }
    blocking(move || {
        Ok(match query.json {
            Some(true) => Json(whole).into_response(),
            _ => ([(CONTENT_TYPE, "text/markdown; charset=utf-8")], whole.markdown()).into_response(),
        })
    })
    .await
}

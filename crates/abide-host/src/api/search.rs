//! Searching every thread.

use std::sync::Arc;
use std::time::Duration;

use abide_api::SearchHit;
use abide_core::problem::{Code, Result};
use abide_journal::{Hit, Reader, Snippet};
use axum::Json;
use axum::extract::{Query, State};
use serde::Deserialize;
use utoipa::IntoParams;

use super::errors::ApiResult;
use super::params::check_limit;
use crate::host::Host;

const MAX_QUERY_BYTES: usize = 4096;
/// A long text is indexed after its commit. A search waits this long for that, and then goes without.
const INDEX_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SearchQuery {
    /// Words that must all occur, in any case and with or without accents. Those in double quotes must follow each other.
    q: String,
    /// 50 by default, and 1000 at most.
    limit: Option<usize>,
}

/// The newest prompts, messages, tool calls and outputs that hold the words.
#[utoipa::path(
    get, path = "/api/search", params(SearchQuery),
    responses((status = OK, body = Vec<SearchHit>))
)]
pub async fn search(
    State(host): State<Arc<Host>>,
    Query(query): Query<SearchQuery>,
) -> ApiResult<Json<Vec<SearchHit>>> {
    if query.q.len() > MAX_QUERY_BYTES {
        let problem =
            Code::TooLarge.problem("the query is over the limit of 4 KiB", "search for a part of it");
        return Err(problem.into());
    }
    let limit = check_limit(query.limit)?;
    host.store.until_all_heard().await;
    if host.store.read(|views| Ok(views.reader.is_indexing()?)).await? {
        host.store
            .wait_until(INDEX_PATIENCE, |engine| !engine.journal.reader().is_indexing().unwrap_or(false))
            .await;
    }
    let hits = host.store.read(move |views| {
        let hits = views.reader.search(&query.q, limit)?;
        hits.into_iter().map(|hit| describe(views.reader, hit)).collect()
    });
    Ok(Json(hits.await?))
}

fn describe(reader: Reader, hit: Hit) -> Result<SearchHit> {
    let Hit { thread, response, item, at, snippet: Snippet { before, matched, after } } = hit;
    let thread = reader.thread(thread)?;
    Ok(SearchHit {
        project: thread.project().into(),
        thread: thread.id,
        title: thread.title,
        archived: thread.archived,
        snippet: format!("{before}{matched}{after}"),
        response,
        item,
        at,
        before,
        matched,
        after,
    })
}

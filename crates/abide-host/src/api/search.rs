//! Searching every thread.

use std::sync::Arc;
use std::time::Duration;

use abide_api::{INDEXING_HEADER, SearchHit};
use abide_core::problem::{Code, Result};
use abide_journal::{Hit, Reader, Snippet};
use axum::Json;
use axum::extract::{Query, State};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::IntoParams;

use super::errors::ApiResult;
use super::params::check_limit;
use crate::host::Host;

const MAX_QUERY_BYTES: usize = 4096;
/// Long and imported texts are indexed after their commit. A search waits this long for that, and then goes without.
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
///
/// If some text has yet to be indexed, the reply has the header `abide-indexing: true`.
#[utoipa::path(
    get, path = "/api/search", params(SearchQuery),
    responses((status = OK, body = Vec<SearchHit>))
)]
pub async fn search(State(host): State<Arc<Host>>, Query(query): Query<SearchQuery>) -> ApiResult<Response> {
    if query.q.len() > MAX_QUERY_BYTES {
        let problem =
            Code::TooLarge.problem("the query is over the limit of 4 KiB", "search for a part of it");
        return Err(problem.into());
    }
    let limit = check_limit(query.limit)?;
    host.store.until_all_heard().await;
    if host.store.read(|views| Ok(views.reader.is_indexing()?)).await? {
        // An import that was cut off has not set the indexing going.
        let started = host.store.change(|engine, _| {
            engine.retry_chores();
            Ok(())
        });
        started.await?;
        host.store
            .wait_until(INDEX_PATIENCE, |engine| !engine.journal.reader().is_indexing().unwrap_or(false))
            .await;
    }
    let found = host.store.read(move |views| {
        let mut hits = Vec::new();
        for hit in views.reader.search(&query.q, limit)? {
            hits.push(describe(views.reader, hit)?);
        }
        Ok((hits, views.reader.is_indexing()?))
    });
    let (hits, is_indexing) = found.await?;
    let header = is_indexing.then_some([(INDEXING_HEADER, "true")]);
    Ok((header, Json(hits)).into_response())
}

fn describe(reader: Reader, hit: Hit) -> Result<SearchHit> {
    let Hit { thread, response, item, at, snippet: Snippet { before, matched, after } } = hit;
    let thread = reader.thread(thread)?;
    Ok(SearchHit {
        rewound: thread.rewinds.rewound.contains(response),
        project: thread.project_name(),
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

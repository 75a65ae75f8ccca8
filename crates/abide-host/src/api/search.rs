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

struct Found {
    hits: Vec<SearchHit>,
    is_indexing: bool,
}

/// The newest prompts, messages, tool calls and outputs that hold the words, after the titles that do.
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
    let found = match find_if_indexed(&host, &query.q, limit).await? {
        Some(found) => found,
        None => {
            wait_for_index(&host).await?;
            host.store.read(move |views| find(views.reader, &query.q, limit)).await?
        }
    };
    let Found { hits, is_indexing } = found;
    let header = is_indexing.then_some([(INDEXING_HEADER, "true")]);
    Ok((header, Json(hits)).into_response())
}

/// The check and the search are one read, since handing a read to its thread costs as much as a small search.
async fn find_if_indexed(host: &Host, query: &str, limit: usize) -> Result<Option<Found>> {
    let query = query.to_owned();
    let found = host.store.read(move |views| {
        if views.reader.is_indexing()? { Ok(None) } else { find(views.reader, &query, limit).map(Some) }
    });
    found.await
}

async fn wait_for_index(host: &Host) -> Result<()> {
    // An import that was cut off has not set the indexing going.
    let started = host.store.change(|engine, _| {
        engine.retry_chores();
        Ok(())
    });
    started.await?;
    host.store
        .wait_until(INDEX_PATIENCE, |engine| !engine.journal.reader().is_indexing().unwrap_or(false))
        .await;
    Ok(())
}

fn find(reader: Reader, query: &str, limit: usize) -> Result<Found> {
    let hits = reader.search(query, limit)?.into_iter().map(describe).collect();
    Ok(Found { hits, is_indexing: reader.is_indexing()? })
}

fn describe(hit: Hit) -> SearchHit {
    let Hit {
        state: thread, response, item, in_title, at, snippet: Snippet { before, matched, after }, ..
    } = hit;
    SearchHit {
        rewound: thread.rewinds.rewound.contains(response),
        project: thread.project_name(),
        thread: thread.id.clone(),
        title: thread.title.clone(),
        archived: thread.archived,
        snippet: format!("{before}{matched}{after}"),
        response,
        item,
        in_title,
        at,
        before,
        matched,
        after,
    }
}

//! Searching every thread.

use std::sync::Arc;

use abide_journal::{Hit, Snippet};
use axum::Json;
use axum::extract::{Query, State};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::host::Host;
use abide_api::SearchHit;
use abide_core::problem::{Code, Result};

const MAX_QUERY_BYTES: usize = 4096;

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
) -> Result<Json<Vec<SearchHit>>> {
    if query.q.len() > MAX_QUERY_BYTES {
        return Err(Code::TooLarge.problem("the query is over the limit of 4 KiB", "search for a part of it"));
    }
    host.caught_up(None).await;
    let engine = &host.state().engine;
    let hits = engine.journal.reader().search(&query.q, super::threads::limit(query.limit)?)?;
    let described = |Hit { thread, response, item, at, snippet: Snippet { before, matched, after } }| {
        engine.look(thread, |thread| SearchHit {
            thread: thread.id.clone(),
            title: thread.title.clone(),
            project: thread.project().into(),
            archived: thread.archived,
            snippet: format!("{before}{matched}{after}"),
            response,
            item,
            at,
            before,
            matched,
            after,
        })
    };
    hits.into_iter().map(described).collect::<Result<_>>().map(Json)
}

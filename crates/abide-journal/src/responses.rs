//! The rows of responses. A prompt is most of a row, so a row names the event that holds its prompt instead.

use abide_core::Event;
use abide_core::model::{Id, Message, Response};
use rusqlite::{Connection, Row, params};

use crate::sql::{Json, Sql, body, id_in, int, unsigned};
use crate::{Result, ThreadNumber};

macro_rules! select {
    ($condition:literal) => {
        concat!(
            "SELECT responses.body, events.body, responses.id, version FROM responses
            LEFT JOIN events ON events.thread = responses.thread AND events.id = prompt_event
            WHERE responses.thread = ?1 AND ",
            $condition
        )
    };
}

const NEWEST_FIRST: &str = select!("responses.id < ?2 ORDER BY responses.id DESC");
const OLDEST_FIRST: &str = select!("responses.id > ?2 ORDER BY responses.id");

pub fn put(db: &Connection, thread: ThreadNumber, version: i64, response: &Response) -> Result<()> {
    let mut row = response.clone();
    let mut prompt_event = None;
    if let Some(prompt) = &response.prompt
        && is_in_its_event(db, thread, prompt)?
    {
        prompt_event = Some(int(prompt.id.0));
        row.prompt = None;
    }
    let sql = "INSERT OR REPLACE INTO responses VALUES (?1, ?2, ?3, ?4, ?5)";
    db.run(sql, params![thread, int(response.id.0), version, Json(row), prompt_event])
}

/// A message that was edited in the queue is no longer as its event has it.
fn is_in_its_event(db: &Connection, thread: ThreadNumber, prompt: &Message) -> Result<bool> {
    let sql = "SELECT body FROM events WHERE thread = ?1 AND id = ?2";
    let event = db.one(sql, params![thread, int(prompt.id.0)], body)?;
    Ok(matches!(event, Some(Event::MessageQueued(queued)) if queued == *prompt))
}

/// The newest response that comes before `before`.
pub fn before(db: &Connection, thread: ThreadNumber, before: Id) -> Result<Option<Response>> {
    db.one(NEWEST_FIRST, params![thread, int(before.0)], response_in)
}

/// The oldest response that comes after `after`.
pub fn after(db: &Connection, thread: ThreadNumber, after: Id) -> Result<Option<Response>> {
    db.one(OLDEST_FIRST, params![thread, int(after.0)], response_in)
}

/// Each comes with the id that it is stored under.
pub fn all(db: &Connection, thread: ThreadNumber) -> Result<Vec<(Id, Response)>> {
    db.all(NEWEST_FIRST, params![thread, i64::MAX], |row| Ok((id_in(row, 2)?, response_in(row)?)))
}

/// Up to `limit` of those that commits later than `version` have changed, oldest first. Only a thread's newest
/// response ever changes, so they are its last few.
pub fn changed(db: &Connection, thread: ThreadNumber, version: u64, limit: usize) -> Result<Vec<Response>> {
    let mut statement = db.prepare_cached(NEWEST_FIRST)?;
    let mut rows = statement.query(params![thread, i64::MAX])?;
    let mut responses = Vec::new();
    while let Some(row) = rows.next()?
        && unsigned(row, 3)? > version
        && responses.len() < limit
    {
        responses.push(response_in(row)?);
    }
    responses.reverse();
    Ok(responses)
}

fn response_in(row: &Row) -> rusqlite::Result<Response> {
    let mut response: Response = body(row)?;
    if let Some(Json(Event::MessageQueued(prompt))) = row.get(1)? {
        response.prompt = Some(prompt);
    }
    Ok(response)
}

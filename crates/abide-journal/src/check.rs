//! Verifies the database, and rebuilds every view from the events to compare.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use abide_core::model::{Body, Excerpt, Id, Item, Response, Subagent, TextState, Time};
use abide_core::{Memory, Thread};
use rusqlite::Connection;

use crate::sql::{Sql, body, unsigned};
use crate::{Journal, Reader, Result, ThreadNumber};

#[derive(Debug, Default)]
pub struct Checked {
    pub threads: usize,
    pub events: u64,
    /// Empty if all is well.
    pub problems: Vec<String>,
}

impl Journal {
    pub fn check(&self) -> Result<Checked> {
        // One snapshot, so that a host that goes on writing cannot make the parts disagree.
        let db = self.connection.unchecked_transaction()?;
        let mut checked = Checked {
            problems: db.all("PRAGMA integrity_check", [], |row| row.get(0))?,
            ..Checked::default()
        };
        checked.problems.retain(|problem| problem != "ok");
        for (number, id) in
            db.all("SELECT number, id FROM threads", [], |row| Ok((row.get(0)?, row.get::<_, String>(1)?)))?
        {
            checked.threads += 1;
            let problems = check_thread(&db, number, &mut checked.events)
                .unwrap_or_else(|error| vec![error.to_string()]);
            checked.problems.extend(problems.into_iter().map(|problem| format!("thread {id}: {problem}")));
        }
        let orphans = "SELECT DISTINCT thread FROM events WHERE thread NOT IN (SELECT number FROM threads)";
        let orphans = db.all(orphans, [], |row| row.get::<_, i64>(0))?;
        checked
            .problems
            .extend(orphans.iter().map(|number| format!("thread number {number} has events and no state")));
        Ok(checked)
    }
}

fn check_thread(db: &Connection, number: ThreadNumber, events: &mut u64) -> Result<Vec<String>> {
    let (mut thread, mut rebuilt, mut problems) = (Thread::default(), Memory::default(), Vec::new());
    let mut statement = db.prepare_cached("SELECT body, at, id FROM events WHERE thread = ?1 ORDER BY id")?;
    for row in
        statement.query_map([number], |row| Ok((body(row)?, Time(row.get(1)?), Id(unsigned(row, 2)?))))?
    {
        let ((event, at, id), mut rows) = (row?, Vec::new());
        thread.apply(at, &event, &mut rows);
        if thread.last_event != id {
            return Ok(vec![format!("event {} is missing", thread.last_event)]);
        }
        rows.into_iter().for_each(|row| rebuilt.put(row));
        *events += 1;
    }

    let listing = "SELECT id, needs_user, live, updated_at, parent, archived FROM threads WHERE number = ?1";
    let listing = db.one(listing, [number], |row| row.try_into())?;
    let parent = thread.parent.as_ref().map(|parent| parent.id.clone());
    let expected = (
        thread.id.clone(),
        thread.needs_user(),
        thread.is_live(),
        thread.updated_at.0,
        parent,
        thread.archived,
    );
    if Reader(db).thread(number)? != thread || listing != Some(expected) {
        problems.push("its state differs from what its events give".into());
    }
    // Keyed by the columns that lookups go by, so that those are checked too.
    let responses = db.all("SELECT body, id FROM responses WHERE thread = ?1", [number], |row| {
        Ok((Id(unsigned(row, 1)?), body::<Response>(row)?))
    })?;
    let items = db.all("SELECT body, id, response FROM items WHERE thread = ?1", [number], |row| {
        Ok((Id(unsigned(row, 1)?), Item { response: Id(unsigned(row, 2)?), ..body(row)? }))
    })?;
    let subagents =
        db.all("SELECT body, id, roster, call FROM subagents WHERE thread = ?1", [number], |row| {
            let roster = Some(Id(unsigned(row, 2)?)).filter(|roster| roster.0 != 0);
            Ok((row.get(1)?, Subagent { roster, call: row.get(3)?, ..body(row)? }))
        })?;
    problems.extend(differences("response", &rebuilt.responses, responses));
    problems.extend(differences("item", &rebuilt.items, items));
    problems.extend(differences("subagent", &rebuilt.subagents, subagents));

    let stored =
        db.all("SELECT id FROM texts WHERE thread = ?1", [number], |row| unsigned(row, 0).map(Id))?;
    let stored = BTreeSet::from_iter(stored);
    problems.extend(
        texts_named(&rebuilt).filter(|id| !stored.contains(id)).map(|id| format!("text {id} is missing")),
    );
    Ok(problems)
}

fn differences<K: Ord + Display, V: PartialEq>(
    what: &str,
    rebuilt: &BTreeMap<K, V>,
    stored: Vec<(K, V)>,
) -> Vec<String> {
    let stored = BTreeMap::from_iter(stored);
    let keys: BTreeSet<_> = rebuilt.keys().chain(stored.keys()).collect();
    let differing = keys.into_iter().filter(|key| rebuilt.get(key) != stored.get(key));
    differing.map(|key| format!("{what} {key} differs from what the events give")).collect()
}

fn texts_named(views: &Memory) -> impl Iterator<Item = Id> {
    let whole = |excerpt: &Excerpt| excerpt.whole;
    let prompts = views.responses.values().map(move |response| whole(&response.prompt.as_ref()?.text));
    let items = views.items.values().flat_map(move |item| match &item.body {
        Body::Text(_, state) => [(*state != TextState::Streaming).then_some(item.id), None],
        Body::Steer(message) => [whole(&message.text), None],
        Body::Tool(tool) => [whole(&tool.input), whole(&tool.output)],
        Body::Report(report) => [whole(&report.text), None],
        Body::Request(ask) => [whole(&ask.detail), None],
        _ => [None, None],
    });
    prompts.chain(items).flatten()
}

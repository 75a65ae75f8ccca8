//! Summing tokens and cost over all threads.

use std::collections::BTreeMap;
use std::sync::Arc;

use abide_api::{UsageGrouping, UsageReport, UsageSum};
use abide_core::model::{Time, Usage, UsageRow};
use abide_core::problem::Result;
use abide_core::view::{UsageView, own_usage};
use abide_journal::{Reader, ThreadNumber};
use axum::Json;
use axum::extract::{Query, State};
use serde::Deserialize;
use utoipa::IntoParams;

use super::errors::ApiResult;
use crate::calendar::Calendar;
use crate::clock::now;
use crate::host::Host;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UsageQuery {
    /// `day` by default.
    by: Option<UsageGrouping>,
    /// `today`, `yesterday`, a date such as `2027-01-31` with or without a time, or a length such as `12h` or `7d`.
    since: Option<String>,
    /// The zone in which days are counted, such as `Europe/Paris`. The default is the host's.
    time_zone: Option<String>,
}

/// The tokens and the cost of all threads, archived ones too. Each is counted once, on the day that it was used.
#[utoipa::path(get, path = "/api/usage", params(UsageQuery), responses((status = OK, body = UsageReport)))]
pub async fn usage(
    State(host): State<Arc<Host>>,
    Query(query): Query<UsageQuery>,
) -> ApiResult<Json<UsageReport>> {
    host.store.until_all_heard().await;
    let report = host.store.read(move |views| {
        // Finding a time zone reads the disk, so it too is kept off the async thread.
        let calendar = Calendar::in_zone(query.time_zone.as_deref())?;
        let since = query.since.map(|text| calendar.parse_past(&text, now())).transpose()?;
        let mut sums = Sums::new(views.reader, query.by.unwrap_or_default(), since, calendar);
        for root in views.reader.roots()? {
            // One damaged thread must not hide the rest. `abide check` names it.
            if let Err(problem) = sums.add_family(root) {
                tracing::error!("cannot count a thread's usage: {problem}");
            }
        }
        Ok(sums.into_report())
    });
    Ok(Json(report.await?))
}

struct Sums<'a> {
    reader: Reader<'a>,
    by: UsageGrouping,
    since: Option<Time>,
    calendar: Calendar,
    by_key: BTreeMap<String, Usage>,
    by_agent: BTreeMap<String, Usage>,
    /// The threads' titles, by their ids.
    titles: BTreeMap<String, String>,
    /// The names of those that have one, by their ids.
    names: BTreeMap<String, String>,
}

impl<'a> Sums<'a> {
    fn new(reader: Reader<'a>, by: UsageGrouping, since: Option<Time>, calendar: Calendar) -> Self {
        Self {
            reader,
            by,
            since,
            calendar,
            by_key: BTreeMap::new(),
            by_agent: BTreeMap::new(),
            titles: BTreeMap::new(),
            names: BTreeMap::new(),
        }
    }

    fn add_family(&mut self, root: ThreadNumber) -> Result<()> {
        let mut rows = Vec::new();
        self.collect_own_rows(root, &mut rows)?;
        if rows.is_empty() {
            return Ok(());
        }
        let family_key = match self.by {
            UsageGrouping::Thread => {
                let thread = self.reader.thread(root)?;
                self.titles.insert(thread.id.clone(), thread.title);
                if let Some(name) = thread.name {
                    self.names.insert(thread.id.clone(), name);
                }
                thread.id
            }
            UsageGrouping::Project => self.reader.thread(root)?.project_name(),
            UsageGrouping::Agent | UsageGrouping::Day => String::new(),
        };
        for UsageRow { at, agent, usage, .. } in rows {
            let key = match self.by {
                UsageGrouping::Thread | UsageGrouping::Project => family_key.clone(),
                UsageGrouping::Agent => agent.clone(),
                UsageGrouping::Day => self.calendar.day_of(at).to_string(),
            };
            *self.by_key.entry(key).or_default() += usage;
            *self.by_agent.entry(agent).or_default() += usage;
        }
        Ok(())
    }

    /// Adds to `own_rows` what the agents of this thread and of all below it reported themselves. Returns all the
    /// thread's rows, which are those that it has passed up to its parent.
    fn collect_own_rows(&self, thread: ThreadNumber, own_rows: &mut Vec<UsageRow>) -> Result<Vec<UsageRow>> {
        let mut rows_of_children = Vec::new();
        for child in self.reader.children(thread)? {
            rows_of_children.extend(self.collect_own_rows(child, own_rows)?);
        }
        let rows = self.reader.usage(thread, self.since.unwrap_or(Time(i64::MIN)))?;
        own_rows.extend(own_usage(&rows, &rows_of_children).into_iter().cloned());
        Ok(rows)
    }

    fn into_report(mut self) -> UsageReport {
        let mut total = Usage::default();
        let mut agents_without_cost = Vec::new();
        for (agent, usage) in self.by_agent {
            total += usage;
            if UsageView::from(usage).cost_usd.is_none() {
                agents_without_cost.push(agent);
            }
        }

        let mut sums = Vec::from_iter(self.by_key);
        if self.by != UsageGrouping::Day {
            sums.sort_by(|(_, a), (_, b)| {
                b.cost_usd.total_cmp(&a.cost_usd).then(b.input_tokens.cmp(&a.input_tokens))
            });
        }
        let mut rows = Vec::new();
        for (key, usage) in sums {
            let title = self.titles.remove(&key);
            let name = self.names.remove(&key);
            rows.push(UsageSum { key, title, name, usage: usage.into() });
        }
        UsageReport { by: self.by, since: self.since, rows, total: total.into(), agents_without_cost }
    }
}

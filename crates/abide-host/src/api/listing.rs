//! Finding threads: the list with its filters, and the thread that was used last.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use abide_api::{ThreadList, ThreadName};
use abide_core::Thread;
use abide_core::model::LOCAL;
use abide_core::problem::{Code, Result};
use abide_core::view::ThreadState;
use abide_journal::{ListPlace, Reader};
use abide_machine::{FindProjectDirs, FindRealDir};
use axum::Json;
use axum::extract::{Query, State};
use axum::response::Response;
use serde::Deserialize;
use utoipa::IntoParams;

use super::errors::ApiResult;
use super::params::{MAX_LIMIT, check_limit};
use super::reading::{json_response, parse_place};
use crate::host::Host;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ListQuery {
    /// 50 by default, and 1000 at most.
    limit: Option<usize>,
    /// The `next` of the page before.
    after: Option<String>,
    /// Lists the archived threads, and no others.
    archived: Option<bool>,
    /// Lists only the threads in this state.
    state: Option<ThreadState>,
    /// Lists only the threads of this agent.
    agent: Option<String>,
    /// Lists only the threads whose project or directory is in or under this absolute path, or this `MACHINE:PATH`.
    dir: Option<String>,
    /// Lists only the threads of the project that this absolute path is in. In a git repository, that is all of it.
    project: Option<String>,
}

/// The project that a directory on the host's machine is in.
#[derive(PartialEq)]
struct Project {
    dir: String,
    /// The tops of its git working trees, if it is in a repository.
    tops: Vec<PathBuf>,
}

impl Project {
    async fn around(host: &Host, dir: String) -> Result<Self> {
        let dir = host.machines.local.ask(FindRealDir(dir)).await?;
        let tops = host.machines.local.ask(FindProjectDirs(dir.clone())).await?;
        Ok(Self { dir, tops })
    }

    /// Whether a thread that is listed under `listed_under` belongs to it.
    fn has(&self, listed_under: &str) -> bool {
        listed_under == self.dir || self.tops.iter().any(|top| Path::new(listed_under).starts_with(top))
    }
}

#[derive(Default, PartialEq)]
struct Filter {
    state: Option<ThreadState>,
    agent: Option<String>,
    dir: Option<String>,
    project: Option<Project>,
}

impl Filter {
    fn admits(&self, thread: &Thread) -> bool {
        self.state.is_none_or(|state| thread.shown_state() == state)
            && self.agent.as_ref().is_none_or(|agent| thread.agent == *agent)
            && self.dir.as_ref().is_none_or(|dir| is_under(thread, dir))
            && self.project.as_ref().is_none_or(|project| project.has(&thread.project_name()))
    }

    /// The places of the next `limit` threads that it admits.
    fn places(
        &self,
        reader: Reader,
        archived: bool,
        mut after: ListPlace,
        limit: usize,
    ) -> Result<Vec<ListPlace>> {
        if *self == Self::default() {
            return Ok(reader.list(archived, after, limit)?);
        }
        let mut admitted = Vec::new();
        while admitted.len() < limit {
            let candidates = reader.list(archived, after, MAX_LIMIT)?;
            let Some(&last) = candidates.last() else { break };
            let is_admitted =
                |place: &ListPlace| reader.thread(place.thread).is_ok_and(|thread| self.admits(&thread));
            admitted.extend(candidates.into_iter().filter(is_admitted).take(limit - admitted.len()));
            after = last;
        }
        Ok(admitted)
    }
}

fn is_under(thread: &Thread, dir: &str) -> bool {
    let own_dir = match thread.machine() {
        LOCAL => thread.dir.clone(),
        machine => format!("{machine}:{}", thread.dir),
    };
    Path::new(&own_dir).starts_with(dir) || Path::new(&thread.project_name()).starts_with(dir)
}

/// A page of threads: those that need the user first, and then the newest.
#[utoipa::path(get, path = "/api/threads", params(ListQuery), responses((status = OK, body = ThreadList)))]
pub async fn list(State(host): State<Arc<Host>>, Query(query): Query<ListQuery>) -> ApiResult<Response> {
    let limit = check_limit(query.limit)?;
    let after = parse_place(query.after, ListPlace::START)?;
    let archived = query.archived.unwrap_or_default();
    let mut filter = Filter { state: query.state, agent: query.agent, dir: query.dir, project: None };
    if let Some(dir) = query.project {
        filter.project = Some(Project::around(&host, dir).await?);
    }
    // A directory that is gone, or is on another machine, may still have threads.
    if let Some(dir) = &mut filter.dir
        && let Ok(real) = host.machines.local.ask(FindRealDir(dir.clone())).await
    {
        *dir = real;
    }
    host.store.until_all_heard().await;
    let listed = host.store.read(move |views| {
        // The one place more than was asked for shows whether there is a next page.
        let places = filter.places(views.reader, archived, after, limit + 1)?;
        let next = (places.len() > limit).then(|| places[limit - 1].to_string());
        let mut threads = Vec::new();
        for place in places.iter().take(limit) {
            match views.view(place.thread, false, |viewer, thread| viewer.summary(thread)) {
                Ok(summary) => threads.push(summary),
                // One damaged thread must not hide the rest. `abide check` names it.
                Err(problem) => tracing::error!("cannot list a thread: {problem}"),
            }
        }
        Ok(json_response(&ThreadList { threads, next, cursor: views.reader.cursor()?.to_string() }))
    });
    Ok(listed.await?)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LastQuery {
    /// An absolute path. Its project is the git repository that it is in, or else just this directory.
    dir: String,
}

/// The thread that the user last used in a project. Archived threads and delegated subagents do not count.
#[utoipa::path(get, path = "/api/last-thread", params(LastQuery), responses((status = OK, body = ThreadName)))]
pub async fn last(
    State(host): State<Arc<Host>>,
    Query(query): Query<LastQuery>,
) -> ApiResult<Json<ThreadName>> {
    let project = Project::around(&host, query.dir).await?;
    let found = host.store.read(move |views| {
        let Some(number) = views.reader.last_used(|listed_under| project.has(listed_under))? else {
            let top = project.tops.last().map_or(Path::new(&project.dir), |top| top);
            return Err(Code::NotFound.problem(
                format!("there is no thread in {}, so there is no last one", top.display()),
                "`abide list` shows those of other projects, and `abide run` starts one",
            ));
        };
        let thread = views.reader.thread(number)?;
        Ok(ThreadName { id: thread.id, title: thread.title })
    });
    Ok(Json(found.await?))
}

//! Where a diff of a thread's work begins and ends.

use abide_core::model::{Body, Id, ResponseSnapshots, Snapshot, Time};
use abide_core::problem::{Code, Problem, Result};
use abide_core::{Past, Thread};
use abide_journal::{Reader, ThreadNumber};
use abide_machine::DiffStart;

use crate::repositories::worktree_of;

/// A response with more items than this has surely called a tool.
const ITEMS_LOOKED_AT: usize = 20;

pub struct DiffRange {
    pub start: DiffStart,
    pub started_at: Time,
    /// Without one, it ends at the files as they are.
    pub end: Option<Snapshot>,
    /// Whether a commit may hold what it shows.
    pub counts_as_shown: bool,
    /// How it differs from what was asked for, if it does.
    pub note: Option<String>,
}

/// How a caller names a response.
#[derive(Clone, Copy)]
pub enum WhichResponse {
    Id(Id),
    Number(u32),
    Newest,
}

impl DiffRange {
    pub fn uncommitted(thread: &Thread) -> Self {
        Self::up_to_now(DiffStart::LastCommit, thread.created_at)
    }

    pub fn of_branch(thread: &Thread, is_worktree_gone: bool) -> Self {
        let trunks = trunks_of(thread);
        let start = match worktree_of(thread) {
            Some(worktree) if is_worktree_gone => DiffStart::RemovedBranch { worktree, trunks },
            _ => DiffStart::BranchPoint(trunks),
        };
        Self::up_to_now(start, thread.created_at)
    }

    pub fn of_response(reader: Reader, number: ThreadNumber, which: WhichResponse) -> Result<Self> {
        reader.thread_with_past(number, |thread, past| {
            let response = match which {
                WhichResponse::Number(number) => thread.response_numbered(Some(number), past)?,
                WhichResponse::Newest => {
                    thread.response_numbered(None, past).map_err(|_| no_snapshot(thread))?
                }
                WhichResponse::Id(id) => {
                    let found = past.response_before(Id(id.0.saturating_add(1)));
                    let unknown = || {
                        Code::NotFound.problem(
                            format!("the thread has no response with the id {id}"),
                            "give its `number` instead",
                        )
                    };
                    found.filter(|response| response.id == id).ok_or_else(unknown)?
                }
            };
            let snapshots = past.snapshots_up_to(response.id).filter(|found| found.response == response.id);
            let ResponseSnapshots { before, after, .. } = snapshots.ok_or_else(|| no_snapshot(thread))?;
            // An older response's diff says nothing of the files as they would be committed.
            let counts_as_shown = past.response_after(response.id).is_none();
            Ok(Self { end: after, counts_as_shown, ..Self::from_snapshot(before) })
        })?
    }

    /// The range of all the thread's responses in one working tree, which has moved through `tops`.
    pub fn of_thread(reader: Reader, number: ThreadNumber, tops: &[String]) -> Result<Self> {
        let mut first = None;
        for top in tops {
            first = first.or(reader.first_snapshots(number, top)?);
        }
        reader.thread_with_past(number, |thread, past| {
            let first = first.ok_or_else(|| no_snapshot(thread))?;
            let has_earlier_snapshots = past.snapshots_up_to(Id(first.response.0 - 1)).is_some();
            let mut range = Self::from_snapshot(first.before);
            if !has_earlier_snapshots && let Some(began_at) = start_of_work(past, Id(0), first.response) {
                range = Self::up_to_now(DiffStart::CommitBefore(began_at), began_at);
                let note =
                    "Its first work has no snapshot, so this starts at the last commit before that work.";
                range.note = Some(note.into());
            }
            range.end = closing_snapshot(thread, past);
            Ok(range)
        })?
    }

    fn from_snapshot(snapshot: Snapshot) -> Self {
        let started_at = snapshot.at;
        Self::up_to_now(DiffStart::Snapshot(snapshot), started_at)
    }

    fn up_to_now(start: DiffStart, started_at: Time) -> Self {
        Self { start, started_at, end: None, counts_as_shown: true, note: None }
    }
}

/// The files as the thread left them. There is none while it works, or if it has changed them since its last
/// snapshot, as it has by a rewind or in the agent's own terminal.
pub fn closing_snapshot(thread: &Thread, past: &dyn Past) -> Option<Snapshot> {
    let last = past.snapshots_up_to(Id::END)?;
    if thread.rewinds.reverted.contains(last.response)
        || start_of_work(past, last.response, Id::END).is_some()
    {
        return None;
    }
    last.after
}

/// When the first response between these two began that may have changed files.
fn start_of_work(past: &dyn Past, after: Id, before: Id) -> Option<Time> {
    let responses =
        std::iter::successors(past.response_after(after), |response| past.response_after(response.id));
    let mut responses = responses.take_while(|response| response.id < before);
    let worked = responses.find(|response| {
        let items = past.items_after(response.id, Id(0), ITEMS_LOOKED_AT);
        items.len() == ITEMS_LOOKED_AT
            || items.iter().any(|item| matches!(item.body, Body::Tool(_) | Body::Roster))
    });
    worked.map(|response| response.began_at)
}

/// What the thread's branch may have left from.
fn trunks_of(thread: &Thread) -> Vec<String> {
    let Some(worktree) = &thread.worktree else {
        return ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"].map(String::from).into();
    };
    let mut trunks: Vec<String> = worktree.base_branch.iter().cloned().collect();
    // A fork's first commit may be one that its origin made, and those are its branch's too.
    if worktree.snapshot.is_none() || trunks.is_empty() {
        trunks.push(worktree.base.clone());
    }
    trunks
}

fn no_snapshot(thread: &Thread) -> Problem {
    let mut message =
        "no snapshot was taken for that work: it was imported, has not begun, or git could not read the files".to_owned();
    if let Some(problem) = &thread.snapshot_problem {
        message += &format!(" ({problem})");
    }
    Code::NotFound.problem(message, "look at the uncommitted changes instead")
}

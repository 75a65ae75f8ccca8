//! What a response, a thread or a branch has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use abide_core::Thread;
use abide_core::model::{Id, Time, clip};
use abide_journal::{Snapshot, ThreadNumber};

use super::shown::{Entry, Shown};
use super::snapshot::{Repository, takes_new};
use crate::host::{Host, now};
use abide_api::{Changes, FileChange, FileStatus, Span, ThreadName};
use abide_core::problem::{Code, Problem, Result};

const MAX_PATCH_CHARS: usize = 5 << 20;

impl Host {
    pub async fn changes(&self, number: ThreadNumber, span: Span, response: Option<Id>) -> Result<Changes> {
        let thread = self.state().engine.look(number, Thread::clone)?;
        let repository = Repository::open(self, number, &thread).await?;
        let (before, after) = match span {
            Span::Response | Span::Thread => {
                self.ends(number, &thread, &repository.git.dir, span, response)?
            }
            Span::Branch | Span::Uncommitted => {
                ((thread.created_at, repository.base(&thread, span).await?), None)
            }
        };
        let after = match after {
            Some(after) => after,
            None => (now(), repository.tree().await?),
        };
        let args =
            ["diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", &before.1, &after.1];
        let pruned = |problem: Problem| {
            Problem {
            hint: "git has probably pruned a commit that the work began from; the branch's changes can still be shown".into(),
            ..problem
        }
        };
        let names = repository.git.run(&[&args[..], &["-z", "--raw"]].concat(), &[]).await.map_err(pruned)?;
        let patch = repository.git.run(&[&args[..], &["--patch"]].concat(), &[]).await.map_err(pruned)?;
        let mut left_out = repository.git.untracked().await?;
        left_out.retain(|name| !takes_new(&Path::new(&repository.git.dir).join(name)));
        let left_out = left_out.iter().map(|name| name.display().to_string()).collect();
        let mut files = files(&String::from_utf8_lossy(&names), &String::from_utf8_lossy(&patch));
        if matches!(span, Span::Response | Span::Thread) {
            let unshown_starts = repository.uncommitted_in(&before.1, before.0).await?;
            Shown::load(&repository.store)?.unwrap_or_default().mark_partial(&mut files, &unshown_starts);
        }
        // An older response's diff says nothing of the files as they would be committed.
        let newest = thread.newest_work().map(|(newest, _)| newest.id);
        let is_current = span != Span::Response || response.is_none() || response == newest;
        if is_current && let Err(error) = Shown::record(&repository.store, &files) {
            tracing::warn!("cannot record which changes were shown: {error}");
        }

        let engine = &self.state().engine;
        let others = engine
            .journal
            .reader()
            .writers(&repository.git.dir, before.0, after.0)?
            .into_iter()
            .filter(|other| *other != number);
        let name = |other| {
            engine.look(other, |other| ThreadName { id: other.id.clone(), title: other.title.clone() })
        };
        let others = if files.is_empty() { Vec::new() } else { others.map(name).collect::<Result<_>>()? };
        Ok(Changes { top: repository.git.dir, files, left_out, others })
    }

    #[expect(clippy::type_complexity)]
    fn ends(
        &self,
        number: ThreadNumber,
        thread: &Thread,
        top: &str,
        span: Span,
        response: Option<Id>,
    ) -> Result<((Time, String), Option<(Time, String)>)> {
        let engine = &self.state().engine;
        let wanted = response.or(thread.newest_work().map(|(newest, _)| newest.id)).unwrap_or_default();
        let last = engine
            .journal
            .reader()
            .snapshot_by(number, if span == Span::Thread { Id(u64::MAX) } else { wanted })?;
        let last = last.filter(|last| span == Span::Thread || last.response == wanted);
        let first = if span == Span::Thread {
            engine.journal.reader().first_snapshot(number, top)?
        } else {
            last.clone()
        };
        let ends = first.zip(last).map(|(Snapshot { before, .. }, Snapshot { after, .. })| (before, after));
        ends.ok_or_else(|| {
            let why = "no snapshot was taken for that work: it was imported, has not begun, or git could not read the files";
            Code::NotFound.problem(why, "look at the uncommitted changes instead")
        })
    }
}

impl Repository {
    /// The version of each file of this snapshot that neither the last commit has, nor the last one then.
    async fn uncommitted_in(&self, tree: &str, taken_at: Time) -> Result<BTreeMap<String, String>> {
        let head = self.git.parent_commit().await?;
        let mut changes = self.git.changes_between(&head, tree).await?;
        if !changes.is_empty() {
            let cutoff = format!("--min-age={}", taken_at.0 / 1000);
            let head_then = self.git.line(&["rev-list", "-1", &cutoff, &head]).await?;
            if !head_then.is_empty() && head_then != head {
                let changes_then = self.git.changes_between(&head_then, tree).await?;
                let paths_then: BTreeSet<_> = changes_then.into_iter().map(|change| change.path).collect();
                changes.retain(|change| paths_then.contains(&change.path));
            }
        }
        let present = changes.into_iter().filter(|change| !change.entry.is_deleted());
        Ok(present.map(|change| (change.path.display().to_string(), change.entry.version())).collect())
    }

    /// The commit that a branch's changes count from, or the empty tree before any.
    async fn base(&self, thread: &Thread, span: Span) -> Result<String> {
        let trunks = match (&thread.worktree, span) {
            (_, Span::Uncommitted) => Vec::new(),
            (Some(worktree), _) => {
                worktree.base_branch.iter().chain([&worktree.base]).map(String::as_str).collect()
            }
            (None, _) => vec!["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"],
        };
        for trunk in trunks {
            if let Ok(base) = self.git.line(&["merge-base", "HEAD", trunk]).await {
                return Ok(base);
            }
        }
        self.git.parent_commit().await
    }
}

/// git lists the names and the patches in the same order. A file that changed its type has two patches.
fn files(names: &str, patch: &str) -> Vec<FileChange> {
    let starts: Vec<_> = patch
        .match_indices("diff --git ")
        .map(|(at, _)| at)
        .filter(|&at| at == 0 || patch[..at].ends_with('\n'))
        .collect();
    let ends = starts.iter().copied().skip(1).chain([patch.len()]);
    let mut patches = starts.iter().zip(ends).map(|(&start, end)| &patch[start..end]);
    let mut fields = names.split_terminator('\0');
    std::iter::from_fn(|| {
        let header = fields.next()?;
        let letter = header.rsplit(' ').next()?.chars().next()?;
        let status = match letter {
            'A' => FileStatus::Added,
            'D' => FileStatus::Deleted,
            'R' => FileStatus::Renamed,
            _ => FileStatus::Modified,
        };
        let old_path = if status == FileStatus::Renamed { fields.next().map(Into::into) } else { None };
        let patch: String = patches.by_ref().take(1 + usize::from(letter == 'T')).collect();
        let count = |sign| {
            patch
                .lines()
                .skip_while(|line| !line.starts_with("@@"))
                .filter(|line| line.starts_with(sign))
                .count()
        };
        let (added, removed, clipped) =
            (count('+'), count('-'), patch.chars().nth(MAX_PATCH_CHARS).is_some());
        let binary = patch.lines().any(|line| line.starts_with("Binary files "));
        Some(FileChange {
            path: fields.next()?.into(),
            old_path,
            version: Entry::after(header)?.version(),
            status,
            added,
            removed,
            binary,
            clipped,
            patch: clip(&patch, MAX_PATCH_CHARS),
        })
    })
    .collect()
}

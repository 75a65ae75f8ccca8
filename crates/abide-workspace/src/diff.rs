//! What has changed between two trees. Only one file's patch is ever held in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read};

use abide_core::model::{Snapshot, clip};
use abide_core::problem::{Problem, Result};
use abide_core::view::{FileChange, FileStatus};
use serde::{Deserialize, Serialize};

use crate::git::Entry;
use crate::repository::Repository;
use crate::shown::Shown;

const MAX_PATCH_CHARS: usize = 5 << 20;
/// This many bytes hold more than the most characters, even at four bytes each.
const MAX_PATCH_BYTES: usize = 4 * (MAX_PATCH_CHARS + 1);
const PATCH_HEADER: &[u8] = b"diff --git ";

#[derive(Debug, Serialize, Deserialize)]
pub enum DiffStart {
    Snapshot(Snapshot),
    /// Where the branch left the first of these that exists, or else the last commit.
    BranchPoint(Vec<String>),
}

/// The files that differ, before their patches are read.
pub struct Diff<'a> {
    repository: &'a Repository,
    before: String,
    after: String,
    files: Vec<ListedFile>,
    /// What is there now, untracked, and in no diff.
    pub left_out: Vec<String>,
}

struct ListedFile {
    change: FileChange,
    /// git prints a deletion and an addition for a file that has changed its type.
    patch_count: usize,
}

impl Repository {
    /// Without `after`, it is a diff to the files as they are. If `counts_as_shown`, a later commit may hold
    /// what it lists.
    pub fn diff(&self, start: &DiffStart, after: Option<String>, counts_as_shown: bool) -> Result<Diff<'_>> {
        let before = match start {
            DiffStart::Snapshot(snapshot) => snapshot.tree.clone(),
            DiffStart::BranchPoint(trunks) => self.branch_point(trunks)?,
        };
        let after = after.map_or_else(|| self.take_snapshot(), Ok)?;
        let listing =
            self.git.run(&diff_args(&before, &after, &["-z", "--raw"]), &[]).map_err(with_hint_of_pruning)?;
        let (mut changes, patch_counts): (Vec<_>, Vec<_>) =
            list_files(&String::from_utf8_lossy(&listing)).unzip();

        if let DiffStart::Snapshot(snapshot) = start {
            let shown = Shown::load(&self.store)?.unwrap_or_default();
            shown.mark_partial(&mut changes, &self.uncommitted_in(snapshot)?);
        }
        if counts_as_shown {
            // On a full disk the diff is still worth showing. A commit is then refused, or checked against less.
            let _ = Shown::record(&self.store, &changes);
        }
        let files = changes.into_iter().zip(patch_counts);
        Ok(Diff {
            repository: self,
            before,
            after,
            files: files.map(|(change, patch_count)| ListedFile { change, patch_count }).collect(),
            left_out: self.left_out()?.iter().map(|path| path.display().to_string()).collect(),
        })
    }

    fn branch_point(&self, trunks: &[String]) -> Result<String> {
        for trunk in trunks {
            if let Ok(base) = self.git.line(&["merge-base", "HEAD", trunk]) {
                return Ok(base);
            }
        }
        self.git.parent_commit()
    }

    /// The version of each file of this snapshot that neither the last commit has, nor the last one then.
    fn uncommitted_in(&self, snapshot: &Snapshot) -> Result<BTreeMap<String, String>> {
        let head = self.git.parent_commit()?;
        let mut differences = self.git.differences(&head, &snapshot.tree)?;
        if !differences.is_empty() {
            let cutoff = format!("--min-age={}", snapshot.at.0 / 1000);
            let head_then = self.git.line(&["rev-list", "-1", &cutoff, &head])?;
            if !head_then.is_empty() && head_then != head {
                let then = self.git.differences(&head_then, &snapshot.tree)?;
                let paths_then: BTreeSet<_> = then.into_iter().map(|difference| difference.path).collect();
                differences.retain(|difference| paths_then.contains(&difference.path));
            }
        }
        let present = differences.into_iter().filter(|difference| !difference.entry.is_deleted());
        Ok(present
            .map(|difference| (difference.path.display().to_string(), difference.entry.version()))
            .collect())
    }
}

impl Diff<'_> {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Calls `take` with each file and its patch. git prints the patches in the order of its list.
    pub fn read_patches(self, mut take: impl FnMut(FileChange) -> io::Result<()>) -> Result<()> {
        if self.files.is_empty() {
            return Ok(());
        }
        let args = diff_args(&self.before, &self.after, &["--patch"]);
        let read = self.repository.git.stream(&args, |output| {
            let mut patches = PatchReader::new(BufReader::new(output))?;
            for ListedFile { mut change, patch_count } in self.files {
                let mut text = Vec::new();
                for _ in 0..patch_count {
                    patches.read_one(&mut change, &mut text)?;
                }
                let text = String::from_utf8_lossy(&text);
                change.clipped = text.chars().nth(MAX_PATCH_CHARS).is_some();
                change.patch = clip(&text, MAX_PATCH_CHARS);
                take(change)?;
            }
            Ok(())
        });
        read.map_err(with_hint_of_pruning)
    }
}

fn diff_args<'a>(before: &'a str, after: &'a str, format: &[&'a str]) -> Vec<&'a str> {
    [&["diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", before, after], format].concat()
}

fn with_hint_of_pruning(problem: Problem) -> Problem {
    if problem.code != abide_core::Code::Setup {
        return problem;
    }
    let hint =
        "git has probably pruned a commit that the work began from; the branch's changes can still be shown";
    Problem { hint: hint.into(), ..problem }
}

/// Reads `git diff --raw -z`. It gives each file with no patch yet, and how many patches git prints for it.
fn list_files(listing: &str) -> impl Iterator<Item = (FileChange, usize)> {
    let mut fields = listing.split_terminator('\0');
    std::iter::from_fn(move || {
        let header = fields.next()?;
        let letter = header.rsplit(' ').next()?.chars().next()?;
        let status = match letter {
            'A' => FileStatus::Added,
            'D' => FileStatus::Deleted,
            'R' => FileStatus::Renamed,
            _ => FileStatus::Modified,
        };
        let old_path = if status == FileStatus::Renamed { fields.next().map(String::from) } else { None };
        let change = FileChange {
            path: fields.next()?.into(),
            old_path,
            version: Entry::after(header)?.version(),
            status,
            added: 0,
            removed: 0,
            binary: false,
            patch: String::new(),
            clipped: false,
        };
        Some((change, if letter == 'T' { 2 } else { 1 }))
    })
}

struct PatchReader<R> {
    output: R,
    /// The next line, which has been read and not yet taken. It is empty at the end.
    line: Vec<u8>,
}

impl<R: BufRead> PatchReader<R> {
    fn new(output: R) -> io::Result<Self> {
        let mut reader = Self { output, line: Vec::new() };
        reader.next_line()?;
        Ok(reader)
    }

    /// Of a line that is longer than any patch may be, only the start is kept.
    fn next_line(&mut self) -> io::Result<()> {
        self.line.clear();
        self.output.by_ref().take(MAX_PATCH_BYTES as u64).read_until(b'\n', &mut self.line)?;
        if !self.line.ends_with(b"\n") {
            self.output.skip_until(b'\n')?;
        }
        Ok(())
    }

    /// Counts one patch's lines into `change`, and adds as much of it to `text` as there is room for.
    fn read_one(&mut self, change: &mut FileChange, text: &mut Vec<u8>) -> io::Result<()> {
        let mut is_past_header = false;
        loop {
            match self.line.first() {
                Some(b'@') => is_past_header = true,
                Some(b'+') if is_past_header => change.added += 1,
                Some(b'-') if is_past_header => change.removed += 1,
                _ => change.binary |= self.line.starts_with(b"Binary files "),
            }
            if text.len() < MAX_PATCH_BYTES {
                text.extend(&self.line);
            }
            self.next_line()?;
            if self.line.is_empty() || self.line.starts_with(PATCH_HEADER) {
                return Ok(());
            }
        }
    }
}

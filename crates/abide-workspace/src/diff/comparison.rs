//! What differs between two of git's trees. Only one file's patch is ever held in memory.

use std::io::{self, BufRead, BufReader, Read};

use abide_core::model::clip;
use abide_core::problem::Result;
use abide_core::view::{FileChange, FileStatus};

use crate::git::Entry;
use crate::objects::ScratchObjects;

const MAX_PATCH_CHARS: usize = 5 << 20;
/// This many bytes hold more than the most characters, even at four bytes each.
const MAX_PATCH_BYTES: usize = 4 * (MAX_PATCH_CHARS + 1);
const PATCH_HEADER: &[u8] = b"diff --git ";

pub(super) struct Comparison {
    pub objects: ScratchObjects,
    pub before: String,
    after: String,
    /// The path of the submodule whose trees these are, with a slash. It is empty for the outermost repository.
    prefix: String,
    /// They have no patches yet.
    pub files: Vec<FileChange>,
    /// git prints a deletion and an addition for a file that has changed its type.
    patch_counts: Vec<usize>,
}

impl Comparison {
    pub fn new(objects: ScratchObjects, before: String, after: String, prefix: &str) -> Result<Self> {
        let mut comparison = Self {
            objects,
            before,
            after,
            prefix: prefix.into(),
            files: Vec::new(),
            patch_counts: Vec::new(),
        };
        let listing = comparison.objects.git.run(&comparison.args(&["-z", "--raw"]), &[])?;
        for (mut file, patch_count) in list_files(&String::from_utf8_lossy(&listing)) {
            file.path.insert_str(0, prefix);
            comparison.files.push(file);
            comparison.patch_counts.push(patch_count);
        }
        Ok(comparison)
    }

    /// Calls `take` with each file and its patch. git prints the patches in the order of its list.
    pub fn read_patches(mut self, take: &mut impl FnMut(FileChange) -> io::Result<()>) -> Result<()> {
        if self.files.is_empty() {
            return Ok(());
        }
        let files = std::mem::take(&mut self.files);
        let old_prefix = format!("--src-prefix=a/{}", self.prefix);
        let new_prefix = format!("--dst-prefix=b/{}", self.prefix);
        self.objects.git.stream(&self.args(&["--patch", &old_prefix, &new_prefix]), |output| {
            let mut patches = PatchReader::new(BufReader::new(output))?;
            for (mut change, &patch_count) in files.into_iter().zip(&self.patch_counts) {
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
        })
    }

    fn args<'a>(&'a self, format: &[&'a str]) -> Vec<&'a str> {
        // The lines that tell of a rename would lack the prefix.
        let renames = if self.prefix.is_empty() { "--find-renames" } else { "--no-renames" };
        let options =
            ["diff-tree", "-r", renames, "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];
        [&options, format, &[&self.before, &self.after, "--"]].concat()
    }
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

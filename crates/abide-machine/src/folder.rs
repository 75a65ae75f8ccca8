//! Folders and files: what is there, and what an agent would load from them.

mod browsing;
mod code;
mod location;

use std::path::{Path, PathBuf};

use abide_agents::FileQuestion;
use abide_core::problem::Result;
use abide_workspace::WorktreePlace;
use serde::{Deserialize, Serialize};

pub use self::browsing::{FindFiles, FindRealDir, Folders, ListFolders, expand_home};
pub use self::code::{CodeInFolder, FindFolderCode, FoundCode};
pub(crate) use self::location::{Location, read_text};
use crate::serving::Serving;

/// Whether a thread's directories are there.
#[derive(Serialize, Deserialize)]
pub struct InspectFolder {
    pub dir: String,
    pub worktree: Option<WorktreePlace>,
}

#[derive(Serialize, Deserialize)]
pub struct FolderState {
    pub has_dir: bool,
    /// For a thread with no worktree, this is the same as `has_dir`.
    pub has_project: bool,
    pub needs_worktree: bool,
    /// The directory's place in its repository's main checkout, by which all worktrees share their trust.
    pub in_main_checkout: PathBuf,
}

impl InspectFolder {
    pub(crate) fn serve(self, _: &Serving) -> Result<FolderState> {
        let project = self.worktree.as_ref().map_or(&self.dir, |place| &place.worktree.project);
        Ok(FolderState {
            has_dir: Path::new(&self.dir).is_dir(),
            has_project: Path::new(project).is_dir(),
            needs_worktree: self.worktree.as_ref().is_some_and(|place| !place.is_ready()),
            in_main_checkout: Location::of(&self.dir).in_main_checkout(self.dir.as_ref()),
        })
    }
}

/// Gives an answer to each question, in order.
#[derive(Serialize, Deserialize)]
pub struct AnswerFileQuestions(pub Vec<FileQuestion>);

impl AnswerFileQuestions {
    pub(crate) fn serve(self, _: &Serving) -> Result<Vec<Option<String>>> {
        let answer = |question: &FileQuestion| match question {
            FileQuestion::Resolve(path) => abide_sys::resolve(path)?.into_os_string().into_string().ok(),
            FileQuestion::ReadText(path) => read_text(path),
        };
        Ok(self.0.iter().map(answer).collect())
    }
}

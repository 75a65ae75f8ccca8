//! Folders and files: what is there, and what an agent would load from them.

mod browsing;
mod code;
mod location;
mod saved_output;

use std::path::{Path, PathBuf};

use abide_agents::FileQuestion;
use abide_core::problem::Result;
use abide_keeper::Mask;
use abide_workspace::WorktreePlace;
use serde::{Deserialize, Serialize};

pub use self::browsing::{FindFiles, FindRealDir, Folders, ListFolders, expand_home};
pub use self::code::{CodeInFolder, FindFolderCode, FoundCode};
pub(crate) use self::location::{Location, read_text};
use crate::environment::Secrets;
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
    /// Outside git there are no snapshots.
    pub is_in_git: bool,
    /// The directory's place in its repository's main checkout, by which all worktrees share their trust.
    pub in_main_checkout: PathBuf,
}

impl InspectFolder {
    pub(crate) fn serve(self, _: &Serving) -> Result<FolderState> {
        let project = self.worktree.as_ref().map_or(&self.dir, |place| &place.worktree.project);
        let location = Location::of(&self.dir);
        Ok(FolderState {
            has_dir: Path::new(&self.dir).is_dir(),
            has_project: Path::new(project).is_dir(),
            needs_worktree: self.worktree.as_ref().is_some_and(|place| !place.is_ready()),
            is_in_git: self.worktree.is_some() || location.repository.is_some(),
            in_main_checkout: location.in_main_checkout(self.dir.as_ref()),
        })
    }
}

/// Gives the top of the working tree that a directory is in, and that of its main checkout. Outside git it gives none.
#[derive(Serialize, Deserialize)]
pub struct FindProjectDirs(pub String);

impl FindProjectDirs {
    pub(crate) fn serve(self, _: &Serving) -> Result<Vec<PathBuf>> {
        let Location { repository, main_checkout, .. } = Location::of(&self.0);
        Ok(repository.into_iter().chain(main_checkout).collect())
    }
}

/// Gives an answer to each question, in order.
#[derive(Serialize, Deserialize)]
pub struct AnswerFileQuestions {
    pub questions: Vec<FileQuestion>,
    /// What the keeper masks in the agent's lines. If that is not known, no saved output is read.
    pub secrets: Option<Secrets>,
}

impl AnswerFileQuestions {
    pub(crate) fn serve(self, _: &Serving) -> Result<Vec<Option<String>>> {
        let secrets = self.secrets.as_ref().map(Secrets::values);
        let is_output = |question: &&FileQuestion| matches!(question, FileQuestion::ReadOutput(_));
        let output_bytes = saved_output::bytes_for_each(self.questions.iter().filter(is_output).count());
        let answer = |question: &FileQuestion| match question {
            FileQuestion::Resolve(path) => abide_sys::resolve(path)?.into_os_string().into_string().ok(),
            FileQuestion::ReadText(path) => {
                Some(Mask::all(secrets.as_deref().unwrap_or_default(), &read_text(path)?))
            }
            FileQuestion::ReadOutput(path) => saved_output::read(path, output_bytes, secrets.as_ref()?),
        };
        Ok(self.questions.iter().map(answer).collect())
    }
}

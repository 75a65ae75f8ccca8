//! What an adapter sees of the disk.
//!
//! A thread's files may be on another machine, and the engine waits for nobody. So it answers an adapter only
//! from what it was given. If that is not enough it commits nothing, and is given the same lines again with more.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use abide_agents::{FileQuestion, Files};
use abide_core::Thread;
use abide_core::model::Attachment;

use crate::HostSettings;

pub type FileAnswers = BTreeMap<FileQuestion, Option<String>>;

pub struct KnownFiles<'a> {
    pub settings: &'a dyn HostSettings,
    pub thread: &'a Thread,
    pub answers: &'a FileAnswers,
    pub unanswered: &'a RefCell<BTreeSet<FileQuestion>>,
}

impl KnownFiles<'_> {
    fn ask(&self, question: FileQuestion) -> Option<String> {
        if let Some(answer) = self.answers.get(&question) {
            return answer.clone();
        }
        self.unanswered.borrow_mut().insert(question);
        None
    }
}

impl Files for KnownFiles<'_> {
    fn path(&self, attachment: &Attachment) -> PathBuf {
        self.settings.attachment_path(self.thread, attachment)
    }

    fn read(&self, attachment: &Attachment) -> Option<Vec<u8>> {
        self.settings.read_attachment(&self.thread.id, attachment)
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.ask(FileQuestion::Resolve(path.into())).map(PathBuf::from)
    }

    fn read_text(&self, path: &Path) -> Option<String> {
        self.ask(FileQuestion::ReadText(path.into()))
    }

    fn read_output(&self, path: &Path) -> Option<String> {
        self.ask(FileQuestion::ReadOutput(path.into()))
    }
}

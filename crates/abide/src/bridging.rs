//! What the bridges share. A bridge runs between a keeper and its agent, and holds the adapter's deputy, which
//! answers the requests that need no user. So the agent works on while no host runs.

use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard};

use abide_agents::{Deputy, Files};
use abide_core::model::Attachment;

/// Lines are printed under the deputy's lock, so that the adapter reads them in the order in which it did.
#[derive(Clone)]
pub struct SharedDeputy(Arc<Mutex<dyn Deputy>>);

impl SharedDeputy {
    pub fn new(deputy: impl Deputy + 'static) -> Self {
        Self(Arc::new(Mutex::new(deputy)))
    }

    fn lock(&self) -> MutexGuard<'_, dyn Deputy + 'static> {
        self.0.lock().expect("nothing panics with the lock")
    }

    /// Returns whether this line from the adapter was for the deputy, and so is not for the agent.
    pub fn take_instructions(&self, line: &[u8]) -> bool {
        let mut deputy = self.lock();
        let Some(confirmation) = deputy.take_instructions(line) else { return false };
        // Printing fails only if the keeper is gone, and the bridge does not outlast that.
        let _ = writeln!(io::stdout(), "{confirmation}");
        true
    }

    /// Prints one of the agent's lines, which ends with its newline. Returns the deputy's answers for the agent,
    /// which are sent only afterwards, so that nothing runs that the keeper has not been told of.
    pub fn print(&self, line: &[u8]) -> io::Result<Vec<String>> {
        let mut deputy = self.lock();
        let answers = deputy.read(line, &LocalFiles);
        let mut stdout = io::stdout().lock();
        for answer in &answers {
            writeln!(stdout, "{}", answer.for_adapter)?;
        }
        stdout.write_all(line)?;
        Ok(answers.into_iter().map(|answer| answer.for_agent).collect())
    }
}

/// A deputy asks only where a path leads.
struct LocalFiles;

impl Files for LocalFiles {
    fn path(&self, attachment: &Attachment) -> PathBuf {
        PathBuf::from(&attachment.name)
    }

    fn read(&self, _: &Attachment) -> Option<Vec<u8>> {
        None
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        abide_sys::resolve(path)
    }

    fn read_text(&self, _: &Path) -> Option<String> {
        None
    }
}

/// The code that a shell would report.
pub fn exit_code(status: ExitStatus) -> i32 {
    match (status.code(), status.signal()) {
        (Some(code), _) => code,
        (None, Some(signal)) => 128 + signal,
        (None, None) => 1,
    }
}

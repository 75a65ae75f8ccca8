//! A shell command that lasts until the test lets it end.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::eventually;

/// A shell command that lasts until the test lets it end, and logs how far each run of it got.
pub struct Gate {
    name: String,
    fifo: File,
    log_path: PathBuf,
}

impl Gate {
    /// `fifo_path` is the named pipe `NAME.fifo`, in the directory where the command will run.
    pub(crate) fn new(name: &str, fifo_path: &Path) -> Self {
        // The pipe is held open for writing, so that a reader waits for a line instead of seeing the end.
        let fifo = File::options().read(true).write(true).open(fifo_path).unwrap();
        Self { name: name.into(), fifo, log_path: fifo_path.with_extension("log") }
    }

    pub fn command(&self) -> String {
        let name = &self.name;
        format!("echo began >> {name}.log; head -n 1 {name}.fifo; echo ended >> {name}.log")
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log_path).unwrap_or_default()
    }

    pub fn await_begun(&self) {
        eventually("the command runs", || self.log().contains("began"));
    }

    /// Lets one run of the command end.
    pub fn open(&self) {
        writeln!(&self.fifo, "through").unwrap();
    }
}

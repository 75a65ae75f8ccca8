//! This process's resource limits.

use rustix::process::{Resource, getrlimit, setrlimit};

const ENOUGH_FILES: u64 = 10_240;

/// Raises the limit on open files as far as a server with a socket for each of many peers needs.
/// A shell's usual limit is 1,024 files, or 256 on macOS.
pub fn allow_many_files() {
    let mut limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(ENOUGH_FILES).min(ENOUGH_FILES);
    if let Some(current) = limit.current {
        limit.current = Some(current.max(wanted));
    }
    // The process can still work under the old limit, so a refusal is no error.
    let _ = setrlimit(Resource::Nofile, limit);
}

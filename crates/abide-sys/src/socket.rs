//! Unix sockets at paths of any length.

use std::io;
use std::os::unix::fs::symlink;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::path::Path;

/// Replaces whatever is at `path`, so the caller must hold the lock that guards it.
pub fn bind(path: &Path) -> io::Result<UnixListener> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => by_short_path(path, UnixListener::bind_addr),
    }
}

pub fn connect(path: &Path) -> io::Result<UnixStream> {
    by_short_path(path, UnixStream::connect_addr)
}

/// An address holds about 100 bytes. A longer path is reached through a link that lasts for the call.
fn by_short_path<T>(path: &Path, call: fn(&SocketAddr) -> io::Result<T>) -> io::Result<T> {
    match (SocketAddr::from_pathname(path), path.parent(), path.file_name()) {
        (Err(_), Some(dir), Some(name)) => {
            let private = tempfile::tempdir_in("/tmp")?;
            let link = private.path().join("dir");
            symlink(dir, &link)?;
            call(&SocketAddr::from_pathname(link.join(name))?)
        }
        (address, ..) => call(&address?),
    }
}

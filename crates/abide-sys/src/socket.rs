//! Unix sockets at paths of any length.

use std::io;
use std::os::unix::fs::symlink;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::path::Path;

/// Listens at `path`. This replaces whatever is there, so the caller must hold the lock that guards it.
pub fn bind(path: &Path) -> io::Result<UnixListener> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => with_address(path, UnixListener::bind_addr),
    }
}

pub fn connect(path: &Path) -> io::Result<UnixStream> {
    with_address(path, UnixStream::connect_addr)
}

/// Calls `call` with an address for `path`. An address holds about 100 bytes, so a longer path is reached
/// through a symbolic link that lasts for the call.
fn with_address<T>(path: &Path, call: fn(&SocketAddr) -> io::Result<T>) -> io::Result<T> {
    let too_long = match SocketAddr::from_pathname(path) {
        Ok(address) => return call(&address),
        Err(error) => error,
    };
    let (Some(dir), Some(name)) = (path.parent(), path.file_name()) else { return Err(too_long) };
    let private_dir = tempfile::tempdir_in("/tmp")?;
    let link = private_dir.path().join("dir");
    symlink(dir, &link)?;
    call(&SocketAddr::from_pathname(link.join(name))?)
}

//! The signals that the keeper handles. Each arrives as a byte on a socket, which the loop can wait on.

use std::io;
use std::os::unix::net::UnixStream;

use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};

pub struct Signals {
    pub child_changed: UnixStream,
    pub exit_requested: UnixStream,
}

impl Signals {
    pub fn register() -> io::Result<Self> {
        Ok(Self {
            child_changed: socket_for(&[SIGCHLD])?,
            exit_requested: socket_for(&[SIGTERM, SIGINT, SIGHUP])?,
        })
    }
}

fn socket_for(signals: &[i32]) -> io::Result<UnixStream> {
    let (read_end, write_end) = UnixStream::pair()?;
    for &signal in signals {
        signal_hook::low_level::pipe::register(signal, write_end.try_clone()?)?;
    }
    Ok(read_end)
}

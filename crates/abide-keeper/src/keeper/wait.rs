//! Waiting until one of several pipes and sockets is ready.

use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

/// Something that wakes the keeper.
#[derive(Clone, Copy)]
pub enum Ready {
    AgentStdin,
    AgentStdout,
    AgentStderr,
    HostReadable,
    HostWritable,
    NewConnection,
    ChildSignal,
    ExitSignal,
}

#[derive(Default)]
pub struct WaitList<'fd> {
    fds: Vec<PollFd<'fd>>,
    /// What each of `fds` stands for.
    meanings: Vec<Ready>,
}

impl<'fd> WaitList<'fd> {
    pub fn add_reader(&mut self, fd: &'fd impl AsFd, meaning: Ready) {
        self.fds.push(PollFd::new(fd, PollFlags::IN));
        self.meanings.push(meaning);
    }

    pub fn add_writer(&mut self, fd: &'fd impl AsFd, meaning: Ready) {
        self.fds.push(PollFd::new(fd, PollFlags::OUT));
        self.meanings.push(meaning);
    }

    /// Returns all that is ready, in the order in which it was added. After a timeout or a signal, that
    /// may be nothing.
    pub fn wait(mut self, timeout: Option<Duration>) -> io::Result<Vec<Ready>> {
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        match poll(&mut self.fds, timeout.as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let mut ready = Vec::new();
        for (fd, meaning) in self.fds.iter().zip(self.meanings) {
            if !fd.revents().is_empty() {
                ready.push(meaning);
            }
        }
        Ok(ready)
    }
}

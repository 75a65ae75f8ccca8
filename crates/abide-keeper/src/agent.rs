//! The agent process, with its three pipes and its process group.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};

use rustix::io::ioctl_fionbio;

use crate::protocol::{EndBy, Launch};
use abide_sys::{self as sys, Signal};

pub struct Agent {
    child: Child,
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    /// Input that the agent has not read yet.
    pub unread: VecDeque<u8>,
}

impl Agent {
    pub fn spawn(launch: &Launch) -> io::Result<Self> {
        let (program, args) = launch.command.split_first().ok_or_else(|| io::Error::other("no command"))?;
        let mut command = Command::new(program);
        command.args(args).current_dir(&launch.dir).env_clear().envs(&launch.env).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        sys::die_with_parent(&mut command);
        let own_umask = sys::swap_umask(launch.umask);
        let spawned = command.spawn();
        sys::swap_umask(own_umask);
        let mut child = spawned?;
        Ok(Self {
            stdin: nonblocking(child.stdin.take())?,
            stdout: nonblocking(child.stdout.take())?,
            stderr: nonblocking(child.stderr.take())?,
            unread: VecDeque::new(),
            child,
        })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn write(&mut self) {
        let Some(stdin) = &mut self.stdin else { return self.unread.clear() };
        while !self.unread.is_empty() {
            match stdin.write(self.unread.as_slices().0) {
                Ok(written) => drop(self.unread.drain(..written)),
                Err(error) if is_transient(&error) => return,
                Err(_) => self.unread.clear(),
            }
        }
        self.unread.shrink_to(4096);
    }

    pub fn end(&mut self, by: EndBy, is_busy: bool) {
        match by {
            EndBy::KillingIfBusy if is_busy => self.signal(Signal::KILL),
            EndBy::Sigterm => self.signal(Signal::TERM),
            EndBy::ClosingStdin | EndBy::KillingIfBusy => self.stdin = None,
        }
    }

    pub fn signal(&self, signal: Signal) {
        sys::signal_group(self.pid(), signal);
    }

    /// How the process that was started ended. Others of its group may still be alive.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }
}

fn nonblocking<T: AsFd>(pipe: Option<T>) -> io::Result<Option<T>> {
    pipe.iter().try_for_each(|pipe| ioctl_fionbio(pipe, true))?;
    Ok(pipe)
}

pub fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}

/// What `source` has to give right now. It is dropped at its end.
pub fn read_ready<'a>(source: &mut Option<impl Read>, buffer: &'a mut [u8]) -> &'a [u8] {
    match source.as_mut().map(|source| source.read(buffer)) {
        Some(Ok(length @ 1..)) => return &buffer[..length],
        Some(Err(error)) if is_transient(&error) => {}
        _ => *source = None,
    }
    &[]
}

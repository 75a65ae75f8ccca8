//! The program in a terminal, which is usually a shell.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use abide_keeper::nonblocking::{is_transient, read_ready};
use abide_sys::{Signal, pty};
use rustix::event::{PollFd, PollFlags};

use crate::protocol::{Launch, Size};

/// Past this much input that the program has not read, the clients are not read either.
const MAX_UNREAD_BYTES: usize = 1 << 20;
/// How long a shell gets to save its history after a hang-up.
const GRACE: Duration = Duration::from_secs(2);
const EXIT_POLL: Duration = Duration::from_millis(10);

pub struct Program {
    child: Child,
    /// It is `None` once no process has the other side open.
    terminal: Option<File>,
    unread: VecDeque<u8>,
}

impl Program {
    pub fn spawn(launch: &Launch, size: Size) -> io::Result<Self> {
        let (program, args) = launch.command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(program);
        command.args(args).current_dir(&launch.dir).env_clear().envs(&launch.env);
        let (child, terminal) = pty::spawn(command, launch.umask, size.columns, size.rows)?;
        Ok(Self { child, terminal: Some(terminal), unread: VecDeque::new() })
    }

    pub fn poll_fd(&self) -> Option<PollFd<'_>> {
        let mut flags = PollFlags::IN;
        flags.set(PollFlags::OUT, !self.unread.is_empty());
        Some(PollFd::new(self.terminal.as_ref()?, flags))
    }

    pub fn read_output<'a>(&mut self, buffer: &'a mut [u8]) -> &'a [u8] {
        // A terminal gives a few kilobytes at a time. A shorter piece is no part of a flood, and is passed on at once.
        const FLOOD_PIECE_BYTES: usize = 64;
        let mut length = 0;
        while length < buffer.len() {
            let piece = read_ready(&mut self.terminal, &mut buffer[length..]).len();
            length += piece;
            if piece < FLOOD_PIECE_BYTES {
                break;
            }
        }
        &buffer[..length]
    }

    pub fn takes_input(&self) -> bool {
        self.unread.len() < MAX_UNREAD_BYTES
    }

    pub fn queue_input(&mut self, keys: &[u8]) {
        self.unread.extend(keys);
    }

    pub fn write_input(&mut self) {
        if self.unread.is_empty() {
            return;
        }
        let (first_part, _) = self.unread.as_slices();
        match self.terminal.as_mut().map(|terminal| terminal.write(first_part)) {
            Some(Ok(length)) => drop(self.unread.drain(..length)),
            Some(Err(error)) if is_transient(&error) => {}
            Some(Err(_)) | None => self.unread.clear(),
        }
    }

    pub fn resize(&self, size: Size) {
        if let Some(terminal) = &self.terminal {
            // It fails only if the program has gone, which the loop is about to hear.
            let _ = pty::resize(terminal, size.columns, size.rows);
        }
    }

    pub fn exit_status(&mut self) -> io::Result<Option<i32>> {
        Ok(self.child.try_wait()?.map(abide_sys::status_as_in_a_shell))
    }

    /// Does what closing a window does. So what the user has started with `nohup` goes on.
    pub fn hang_up(mut self) {
        let session = self.child.id();
        // Not every shell passes the signal on to its jobs.
        for process in abide_sys::processes().iter().filter(|process| process.session == session) {
            abide_sys::signal(process.pid, Signal::HUP);
            abide_sys::signal(process.pid, Signal::CONT);
        }
        self.terminal = None;
        let began = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) {
            if began.elapsed() > GRACE {
                abide_sys::signal_group(session, Signal::KILL);
                return;
            }
            std::thread::sleep(EXIT_POLL);
        }
    }
}

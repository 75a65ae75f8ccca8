//! The user's own terminal, while it shows a thread's. Keys and output pass through as they are.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;

use abide_api::TerminalSize;
use abide_terminal::RESET_MODES;
use tokio::io::Interest;
use tokio::net::unix::pipe::Receiver;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::terminal::window;

pub const DETACH_KEY_NAME: &str = "Ctrl-]";
/// A program may have asked for kitty's or xterm's way of sending keys, so the key has three forms.
const DETACH_KEYS: [&[u8]; 3] = [b"\x1d", b"\x1b[93;5u", b"\x1b[27;5;93~"];
const READ_BYTES: usize = 4096;

pub struct Console {
    pub keyboard: Keyboard,
    pub display: Display,
}

pub struct Keyboard {
    /// It is no pipe, but tokio waits on it as on one. A thread that read it would delay each key.
    stdin: Receiver,
    resizes: Signal,
    terminations: Signal,
}

pub struct Display {
    /// Rust's own stdout would split each write at its last line break.
    stdout: File,
    /// Whether the window shows a thread's terminal, whose modes it then has.
    is_covered: bool,
}

pub enum UserInput {
    Keys(Vec<u8>),
    Resized,
    /// The user has pressed the key for that, or has ended this process or its terminal.
    Detach,
}

impl Console {
    pub fn take() -> io::Result<Self> {
        let keyboard = Keyboard {
            stdin: Receiver::from_owned_fd_unchecked(io::stdin().as_fd().try_clone_to_owned()?)?,
            resizes: signal(SignalKind::window_change())?,
            terminations: signal(SignalKind::terminate())?,
        };
        let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        crossterm::terminal::enable_raw_mode()?;
        Ok(Self { keyboard, display: Display { stdout, is_covered: false } })
    }

    /// Prints lines under whatever is shown, as any command would.
    pub fn show_lines(&mut self, lines: &str) -> io::Result<()> {
        self.display.uncover()?;
        self.display.write(format!("{lines}\r\n").as_bytes())
    }

    /// Returns false if the user leaves instead.
    pub async fn wait_for_enter(&mut self) -> bool {
        const CONTROL_C: u8 = 3;
        loop {
            match self.keyboard.next().await {
                UserInput::Keys(keys) if keys.contains(&b'\r') => return true,
                UserInput::Keys(keys) if keys.contains(&CONTROL_C) => return false,
                UserInput::Detach => return false,
                UserInput::Keys(_) | UserInput::Resized => {}
            }
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        // A terminal that cannot be written to any more needs no tidying.
        let _ = self.display.uncover();
        let _ = crossterm::terminal::disable_raw_mode();
    }
}

impl Keyboard {
    /// No key is lost if the future is dropped.
    pub async fn next(&mut self) -> UserInput {
        tokio::select! {
            keys = read_keys(&self.stdin) => match keys {
                Ok(keys) if !has_detach_key(&keys) => UserInput::Keys(keys),
                _ => UserInput::Detach,
            },
            _ = self.resizes.recv() => UserInput::Resized,
            _ = self.terminations.recv() => UserInput::Detach,
        }
    }

    /// Drops all that is typed until the user detaches.
    pub async fn until_detach(&mut self) {
        while !matches!(self.next().await, UserInput::Detach) {}
    }
}

/// The user's shell shares stdin, which therefore has to stay blocking. So it is read only when it holds something.
async fn read_keys(stdin: &Receiver) -> io::Result<Vec<u8>> {
    let read_what_is_there = || {
        if rustix::io::ioctl_fionread(stdin)? == 0 {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        let mut keys = [0; READ_BYTES];
        let length = rustix::io::retry_on_intr(|| rustix::io::read(stdin, &mut keys))?;
        Ok(keys[..length].into())
    };
    loop {
        if stdin.ready(Interest::READABLE).await?.is_read_closed() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        match stdin.try_io(read_what_is_there) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            keys => return keys,
        }
    }
}

fn has_detach_key(keys: &[u8]) -> bool {
    DETACH_KEYS.iter().any(|key| keys.windows(key.len()).any(|window| window == *key))
}

impl Display {
    pub fn write(&mut self, output: &[u8]) -> io::Result<()> {
        self.stdout.write_all(output)
    }

    /// The thread's screen takes the whole window, so what the user had there is first moved into their scrollback.
    pub fn cover(&mut self) -> io::Result<()> {
        if !self.is_covered {
            self.is_covered = true;
            self.write("\n".repeat(window::size().rows - 1).as_bytes())?;
        }
        Ok(())
    }

    fn uncover(&mut self) -> io::Result<()> {
        if self.is_covered {
            self.is_covered = false;
            self.write(format!("{RESET_MODES}\r\n\x1b[J").as_bytes())?;
        }
        Ok(())
    }

    /// Writes over the window's last row, which the next drawing of the screen puts right.
    pub fn show_status(&mut self, text: &str) -> io::Result<()> {
        self.cover()?;
        let last_row = window::size().rows;
        self.write(
            format!("\x18\x1b7\x1b[{last_row};1H\x1b[?7l\x1b[0;7m {text} \x1b[0m\x1b[K\x1b8").as_bytes(),
        )
    }
}

pub fn window_size() -> TerminalSize {
    let size = window::size();
    TerminalSize { columns: size.columns as u16, rows: size.rows as u16 }
}

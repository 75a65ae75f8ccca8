//! Starting, reaching and ending the terminals of a thread. Each runs under a keeper of its own.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use abide_agents::{AGENT_MARKER, Variables};
use abide_core::problem::{Code, Result};
use abide_core::view::{TERMINAL_MARKER, TerminalKind};
use abide_keeper::KeeperDir;
use abide_terminal::LastScreen;
use abide_terminal::protocol::{Launch, Order, Size, ToKeeper};
use serde::{Deserialize, Serialize};

use crate::environment::bare_environment;
use crate::keeper::connect;
use crate::serving::{LocalStream, MachineHome, Serving};

/// A keeper that is told to end has done so long before this.
const END_PATIENCE: Duration = Duration::from_secs(15);
const EXIT_POLL: Duration = Duration::from_millis(10);

/// A variable that starts with one of these describes the terminal that the thread was started from.
const OTHER_TERMINALS_PREFIXES: [&str; 10] =
    ["TMUX", "ZELLIJ", "TERM_", "ITERM_", "KITTY_", "WEZTERM_", "GHOSTTY_", "ALACRITTY_", "KONSOLE_", "VTE_"];
const OTHER_TERMINALS_VARIABLES: [&str; 6] = ["STY", "WINDOWID", "LINES", "COLUMNS", "SSH_TTY", "GPG_TTY"];

#[derive(Clone, Serialize, Deserialize)]
pub struct TerminalId {
    pub thread: String,
    pub kind: TerminalKind,
}

impl TerminalId {
    fn dir(&self, home: &MachineHome) -> KeeperDir {
        let name = match self.kind {
            TerminalKind::Shell => "shell",
            TerminalKind::Agent => "agent",
        };
        KeeperDir::new(dir_of_thread(home, &self.thread).join(name))
    }
}

fn dir_of_thread(home: &MachineHome, thread: &str) -> PathBuf {
    home.terminals().join(thread)
}

/// If the terminal is running, the stream beside the reply speaks its keeper's protocol.
#[derive(Serialize, Deserialize)]
pub struct ConnectTerminal(pub TerminalId);

#[derive(Serialize, Deserialize)]
pub enum TerminalState {
    Absent,
    Running,
    Ended(LastScreen),
}

impl ConnectTerminal {
    pub(crate) fn serve(self, serving: &Serving) -> Result<TerminalState> {
        let dir = self.0.dir(serving.home);
        // A keeper that is being started has its lock a moment before its socket.
        let _turn = take_turn(serving.home)?;
        if let Some(socket) = connect(&dir)? {
            serving.stream.set(Some(LocalStream::Socket(socket)));
            return Ok(TerminalState::Running);
        }
        Ok(LastScreen::read(&dir)?.map_or(TerminalState::Absent, TerminalState::Ended))
    }
}

/// Does nothing if the terminal is running. One that has ended gives way.
#[derive(Serialize, Deserialize)]
pub struct StartTerminal {
    pub terminal: TerminalId,
    /// Without one, it runs the user's shell.
    pub command: Option<Vec<String>>,
    pub dir: String,
    pub env: Variables,
    pub umask: u32,
    pub size: Size,
}

impl StartTerminal {
    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        let keeper_dir = self.terminal.dir(serving.home);
        // Two clients may open the terminal at the same moment.
        let _turn = take_turn(serving.home)?;
        if keeper_dir.is_occupied()? {
            return Ok(());
        }
        unless_absent(keeper_dir.remove())?;
        DirBuilder::new().recursive(true).mode(0o700).create(keeper_dir.dir())?;

        // It is no login shell, since the thread's environment has been through one, and may have changed since.
        let shell = self.env.get("SHELL").filter(|shell| !shell.is_empty()).map_or("/bin/sh", String::as_str);
        let launch = Launch {
            command: self.command.unwrap_or_else(|| vec![shell.into()]),
            dir: self.dir.into(),
            env: for_terminal(self.env, &self.terminal.thread),
            umask: self.umask,
            size: self.size,
        };
        let mut command = Command::new(&serving.home.program);
        command.arg("terminal-keeper").arg(keeper_dir.dir());
        command.current_dir("/").env_clear().envs(bare_environment());
        serving.reap_later(keeper_dir.spawn(&mut command, &launch)?);
        Ok(())
    }
}

fn for_terminal(mut env: Variables, thread: &str) -> Variables {
    env.retain(|name, _| {
        let has_prefix = OTHER_TERMINALS_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        !has_prefix && !OTHER_TERMINALS_VARIABLES.contains(&name.as_str())
    });
    // What the user runs here must never be ended as a command that some agent has left behind.
    env.remove(AGENT_MARKER);
    env.insert(TERMINAL_MARKER.into(), thread.into());
    env.insert("TERM".into(), "xterm-256color".into());
    env.insert("COLORTERM".into(), "truecolor".into());
    env
}

/// Ends all of a thread's terminals, and removes their files.
#[derive(Serialize, Deserialize)]
pub struct EndTerminals {
    pub thread: String,
}

impl EndTerminals {
    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        let dir = dir_of_thread(serving.home, &self.thread);
        let began = Instant::now();
        while dir.exists() {
            let turn = take_turn(serving.home)?;
            let running = running_in(serving.home, &self.thread)?;
            if running.is_empty() {
                return Ok(unless_absent(fs::remove_dir_all(dir))?);
            }
            if began.elapsed() > END_PATIENCE {
                let hint = format!("end the process `abide terminal-keeper {}`", running[0].dir().display());
                return Err(Code::Conflict.problem("the thread's terminal does not end", hint));
            }
            drop(turn);
            for keeper_dir in running {
                // A keeper that cannot be told is on its way out, or is reported above.
                let _ = order_end(&keeper_dir);
            }
            std::thread::sleep(EXIT_POLL);
        }
        Ok(())
    }
}

/// It returns once the keeper has closed the connection, which is the last thing that it does.
fn order_end(keeper_dir: &KeeperDir) -> io::Result<()> {
    let mut socket = keeper_dir.connect()?;
    socket.set_read_timeout(Some(END_PATIENCE))?;
    socket.write_all(&ToKeeper::Order(Order::End).to_bytes())?;
    io::copy(&mut socket, &mut io::sink())?;
    Ok(())
}

#[derive(Serialize, Deserialize)]
pub struct HasRunningTerminal {
    pub thread: String,
}

impl HasRunningTerminal {
    pub(crate) fn serve(self, serving: &Serving) -> Result<bool> {
        Ok(!running_in(serving.home, &self.thread)?.is_empty())
    }
}

/// Gives each thread that has a terminal here, running or not.
#[derive(Serialize, Deserialize)]
pub struct ListThreadsWithTerminals;

impl ListThreadsWithTerminals {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Vec<String>> {
        let entries = fs::read_dir(serving.home.terminals()).into_iter().flatten().flatten();
        Ok(entries.filter_map(|entry| entry.file_name().into_string().ok()).collect())
    }
}

fn running_in(home: &MachineHome, thread: &str) -> io::Result<Vec<KeeperDir>> {
    let mut running = Vec::new();
    for entry in fs::read_dir(dir_of_thread(home, thread)).into_iter().flatten() {
        let keeper_dir = KeeperDir::new(entry?.path());
        if keeper_dir.is_occupied()? {
            running.push(keeper_dir);
        }
    }
    Ok(running)
}

/// While the file that this returns is open, nobody else makes or removes a terminal's directory.
fn take_turn(home: &MachineHome) -> io::Result<File> {
    DirBuilder::new().recursive(true).mode(0o700).create(home.terminals())?;
    let turn = File::open(home.terminals())?;
    turn.lock()?;
    Ok(turn)
}

fn unless_absent(removed: io::Result<()>) -> io::Result<()> {
    match removed {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

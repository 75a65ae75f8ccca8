//! Finding programs, and running the few that are not agents at work.

use std::io::{self, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use abide_agents::{AGENT_MARKER, Variables};
use abide_core::model::clip;
use abide_core::problem::{Code, Problem, Result};
use abide_keeper::Mask;
use abide_sys::{STAY_AWAKE, Signal};
use serde::{Deserialize, Serialize};

use crate::environment::{bare_environment, secrets_in};
use crate::folder::expand_home;
use crate::serving::{LocalStream, Serving};

const NOTIFY_PATIENCE: Duration = Duration::from_secs(60);

/// Gives each command with its program's whole path, or nothing if that is not installed.
#[derive(Serialize, Deserialize)]
pub struct FindPrograms {
    pub dir: String,
    pub wanted: Vec<WantedProgram>,
}

#[derive(Serialize, Deserialize)]
pub struct WantedProgram {
    /// `None` stands for the demo agent, which is abide itself.
    pub command: Option<Vec<String>>,
    /// The `PATH` that it will have.
    pub path: Option<String>,
}

impl FindPrograms {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Vec<Option<Vec<String>>>> {
        let find = |WantedProgram { command, path }| {
            let Some(mut command) = command else {
                return Some(vec![serving.home.program.display().to_string(), "demo-agent".into()]);
            };
            command[0] =
                which::which_in(expand_home(&command[0]), path, &self.dir).ok()?.display().to_string();
            Some(command)
        };
        Ok(self.wanted.into_iter().map(find).collect())
    }
}

/// Gives what a program prints, or nothing if it cannot be run or fails.
#[derive(Serialize, Deserialize)]
pub struct RunProgram {
    pub command: Vec<String>,
    pub env: Variables,
}

impl RunProgram {
    /// On a busy machine, Gemini CLI can take over 20 seconds to say its version.
    pub(crate) fn time_limit(&self) -> (Duration, Problem) {
        let message = format!("`{}` gave no answer in 60s", self.command.join(" "));
        (Duration::from_secs(60), Code::Setup.problem(message, "run it yourself to see what it waits for"))
    }

    pub(crate) fn serve(self, serving: &Serving) -> Result<Option<String>> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).env_clear().envs(&self.env);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let output = serving.cancellation.run(&mut command, Signal::KILL, Child::wait_with_output);
        let output = output.ok().filter(|output| output.status.success());
        Ok(output.map(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned()))
    }
}

/// Starts the user's `notify` command, and does not wait for it. A failure is only logged.
#[derive(Serialize, Deserialize)]
pub struct StartNotifyCommand {
    pub command: Vec<String>,
    /// Without one, it gets the bare environment.
    pub env: Option<Variables>,
    pub input: String,
    /// The thread that the log names.
    pub thread: String,
}

impl StartNotifyCommand {
    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        let env = self.env.unwrap_or_else(bare_environment);
        // Its input is a file, so that it has all of it even if the host is gone before it reads.
        let mut input = tempfile::tempfile_in(&serving.home.dir)?;
        input.write_all(self.input.as_bytes())?;
        input.rewind()?;
        let complaints = tempfile::tempfile_in(&serving.home.dir)?;

        let mut command = Command::new(&self.command[0]);
        abide_sys::detach(&mut command).args(&self.command[1..]).current_dir(&serving.home.dir);
        command.env_clear().envs(&env).env_remove(AGENT_MARKER);
        let child = command.stdin(input).stdout(Stdio::null()).stderr(complaints.try_clone()?).spawn()?;
        std::thread::spawn(move || {
            if let Err(error) = see_through(child, complaints, &secrets_in(&env)) {
                tracing::warn!("thread {}: the notify command failed: {error}", self.thread);
            }
        });
        Ok(())
    }
}

/// Waits for the notify command, and ends it if it takes too long.
fn see_through(mut child: Child, mut complaints: std::fs::File, secrets: &[String]) -> io::Result<()> {
    let group = child.id();
    let (has_ended, ending) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        if ending.recv_timeout(NOTIFY_PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout) {
            abide_sys::signal_group(group, Signal::KILL);
        }
    });
    let status = child.wait()?;
    drop(has_ended);
    if status.success() {
        return Ok(());
    }
    let mut said = Vec::new();
    complaints.rewind()?;
    complaints.read_to_end(&mut said)?;
    let said = Mask::all(secrets, &String::from_utf8_lossy(&said));
    Err(io::Error::other(format!("{status}: {:?}", clip(said.trim(), 1000))))
}

/// Keeps the machine from idle sleep until the stream beside the reply is closed.
#[derive(Serialize, Deserialize)]
pub struct StayAwake {
    /// Where to look for the program that does it, if not in the usual places.
    pub path: Option<String>,
}

impl StayAwake {
    /// That program reads the other end of the stream, and so never outlives whoever asked.
    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(STAY_AWAKE[0]);
        abide_sys::detach(&mut command).args(&STAY_AWAKE[1..]).env_clear().envs(bare_environment());
        if let Some(path) = self.path {
            command.env("PATH", path);
        }
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
        serving.reap_later(command.spawn()?);
        serving.stream.set(Some(LocalStream::Socket(ours)));
        Ok(())
    }
}

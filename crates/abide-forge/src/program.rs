//! Runs a program that can neither ask the user anything nor outlive its caller.

use std::collections::BTreeMap;
use std::io;
use std::process::Stdio;
use std::time::Duration;

use abide_sys::Signal;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

pub type Environment = BTreeMap<String, String>;

const TIME_LIMIT: Duration = Duration::from_secs(60);
const STDERR_KEPT_BYTES: usize = 4096;

pub struct Output {
    /// This is `None` if a signal ended the program.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    /// Returns the first line of stderr, where these programs give the cause of a failure.
    pub fn complaint(&self) -> &str {
        self.stderr.trim().lines().next().unwrap_or("it gave no reason")
    }
}

pub fn command(program: &str, env: &Environment) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(env).current_dir("/");
    // With no terminal, nothing that it starts can wait for a password there.
    abide_sys::detach(command.as_std_mut());
    abide_sys::die_with_parent(command.as_std_mut());
    command
}

/// Of a long stdout, it keeps the first and the last `kept_bytes`. A program that takes too long is an error of
/// the kind `TimedOut`.
pub async fn run(mut command: Command, input: &[u8], kept_bytes: usize) -> io::Result<Output> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let mut group = KillGroupOnDrop(child.id());
    let mut stdin = child.stdin.take().expect("stdin is piped");
    let stdout = child.stdout.take().expect("stdout is piped");
    let stderr = child.stderr.take().expect("stderr is piped");

    let write_input = async move {
        // A program that fails early stops reading, and its own complaint says more than a broken pipe does.
        let _ = stdin.write_all(input).await;
    };
    let finish = async {
        let ((), stdout, stderr) =
            tokio::join!(write_input, read_ends(stdout, kept_bytes), read_ends(stderr, STDERR_KEPT_BYTES));
        let status = child.wait().await?;
        // Its id is free now, and may go to some other group.
        group.0 = None;
        let stderr = String::from_utf8_lossy(&stderr?).into_owned();
        Ok(Output { code: status.code(), stdout: stdout?, stderr })
    };
    let too_slow = || io::Error::new(io::ErrorKind::TimedOut, format!("gave up after {TIME_LIMIT:?}"));
    tokio::time::timeout(TIME_LIMIT, finish).await.map_err(|_| too_slow())?
}

/// Reads all of a stream, and returns it without whatever lies between its first and its last `kept_bytes`.
async fn read_ends(mut stream: impl AsyncRead + Unpin, kept_bytes: usize) -> io::Result<Vec<u8>> {
    let mut kept = Vec::new();
    loop {
        let has_ended = stream.read_buf(&mut kept).await? == 0;
        // Letting it grow for a while between cuts saves moving the end after every read.
        let limit = if has_ended { 2 * kept_bytes } else { 3 * kept_bytes };
        if kept.len() > limit {
            kept.drain(kept_bytes..kept.len() - kept_bytes);
        }
        if has_ended {
            return Ok(kept);
        }
    }
}

/// Holds the id of a process group, so that a script's children end with the script.
struct KillGroupOnDrop(Option<u32>);

impl Drop for KillGroupOnDrop {
    fn drop(&mut self) {
        if let Some(group) = self.0 {
            abide_sys::signal_group(group, Signal::KILL);
        }
    }
}

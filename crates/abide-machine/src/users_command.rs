//! Running a command for the user in a thread's directory, with its input and output on a stream.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use abide_agents::Variables;
use abide_core::problem::{Code, Result};
use abide_core::view::{CommandInput, CommandOutput};
use abide_sys::Signal;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::process::{Child, ChildStdin, Command};
use tokio::sync::Mutex;

use crate::serving::{LocalStream, Serving};

const CHUNK_BYTES: usize = 32 << 10;
const ALIVE_INTERVAL: Duration = Duration::from_secs(5);

/// The stream beside the reply takes lines of [`CommandInput`], and gives lines of [`CommandOutput`]. If it is closed
/// early, the command's process group gets SIGHUP, as from a terminal that is closed.
#[derive(Serialize, Deserialize)]
pub struct RunUsersCommand {
    pub program: String,
    pub args: Vec<String>,
    pub dir: String,
    pub env: Variables,
    pub umask: u32,
}

impl RunUsersCommand {
    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let caller = UnixStream::from_std(ours)?;

        let mut command = Command::new(&self.program);
        command.args(&self.args).current_dir(&self.dir).env_clear().envs(&self.env);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        abide_sys::detach_with_umask(command.as_std_mut(), self.umask);
        let child = command.spawn().map_err(|error| {
            let hint = "see that it is a program on the thread's PATH";
            Code::Setup.problem(format!("cannot run {}: {error}", self.program), hint)
        })?;
        tokio::spawn(attend(child, caller));
        serving.stream.set(Some(LocalStream::Socket(theirs)));
        Ok(())
    }
}

async fn attend(mut child: Child, caller: UnixStream) {
    let group = child.id().expect("nobody has waited for it");
    let stdin = child.stdin.take();
    let (input, output) = caller.into_split();
    let output = Output(Mutex::new(output));
    let mut input = BufReader::new(input);
    let has_finished = tokio::select! {
        sent = pass_output(&mut child, &output) => sent.is_ok(),
        _ = pass_input(&mut input, stdin) => false,
        _ = say_alive(&output) => false,
    };
    if !has_finished {
        abide_sys::signal_group(group, Signal::HUP);
        return;
    }
    // If input that is still on its way were refused, the relays between would give up on the last output too.
    drop(output);
    let _ = tokio::io::copy_buf(&mut input, &mut tokio::io::sink()).await;
}

struct Output(Mutex<OwnedWriteHalf>);

impl Output {
    async fn send(&self, output: CommandOutput) -> io::Result<()> {
        let line = serde_json::to_string(&output)? + "\n";
        self.0.lock().await.write_all(line.as_bytes()).await
    }
}

/// It returns once the caller has gone.
async fn pass_input(input: &mut BufReader<OwnedReadHalf>, mut stdin: Option<ChildStdin>) -> io::Result<()> {
    let mut lines = input.lines();
    while let Some(line) = lines.next_line().await? {
        match serde_json::from_str(&line)? {
            CommandInput::Stdin(encoded) => {
                let bytes = BASE64_STANDARD.decode(encoded).map_err(io::Error::other)?;
                // A command is free to close its input, and to go on.
                if let Some(pipe) = &mut stdin
                    && pipe.write_all(&bytes).await.is_err()
                {
                    stdin = None;
                }
            }
            CommandInput::EndOfStdin => stdin = None,
        }
    }
    Ok(())
}

async fn pass_output(child: &mut Child, output: &Output) -> io::Result<()> {
    let stdout = child.stdout.take().expect("stdout is piped");
    let stderr = child.stderr.take().expect("stderr is piped");
    tokio::try_join!(
        pass_pipe(stdout, CommandOutput::Stdout, output),
        pass_pipe(stderr, CommandOutput::Stderr, output)
    )?;
    let status = child.wait().await?;
    output.send(CommandOutput::Exit(abide_sys::status_as_in_a_shell(status))).await
}

async fn pass_pipe(
    mut pipe: impl AsyncRead + Unpin,
    to_output: fn(String) -> CommandOutput,
    output: &Output,
) -> io::Result<()> {
    let mut chunk = vec![0; CHUNK_BYTES];
    loop {
        match pipe.read(&mut chunk).await? {
            0 => return Ok(()),
            length => output.send(to_output(BASE64_STANDARD.encode(&chunk[..length]))).await?,
        }
    }
}

async fn say_alive(output: &Output) -> io::Result<()> {
    loop {
        tokio::time::sleep(ALIVE_INTERVAL).await;
        output.send(CommandOutput::Alive).await?;
    }
}

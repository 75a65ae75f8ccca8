//! Starting a host in the background. Any number of commands may try at once: the home's lock lets one win.

use std::fs::File;
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use abide_host::{Bound, Home, Options, Problem, Start, environment};
use abide_keeper::{socket, sys};

use crate::failure::{Exit, Result};

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_LOG_BYTES: u64 = 4 << 20;
const STARTS: [(Start, &str); 3] = [(Start::Work, "work"), (Start::Look, "look"), (Start::Revive, "revive")];

pub struct Starter {
    pub home: Home,
    /// Taken at once, since an upgrade may replace the file while a command follows a thread.
    pub program: PathBuf,
}

impl Starter {
    pub fn new() -> Result<Self> {
        Ok(Self { home: Home::find()?, program: std::env::current_exe()? })
    }

    pub fn connect(&self) -> Option<UnixStream> {
        socket::connect(&self.home.socket()).ok()
    }

    /// Connects to the host, starting one if there is none.
    pub async fn connect_or_start(&self, options: &Options) -> Result<UnixStream> {
        let (began, mut pause) = (Instant::now(), Duration::ZERO);
        loop {
            if let Some(stream) = self.connect() {
                return Ok(stream);
            }
            if began.elapsed() > PATIENCE {
                let hint = format!("see {}", self.home.log().display());
                return Err(Exit::Failed.because("the host did not come up in 30 s", hint));
            }
            if pause.is_zero() {
                self.spawn(options)?;
            } else {
                // Another host has the lock, and is either about to listen or about to exit.
                tokio::time::sleep(pause).await;
                self.connect().map_or_else(|| self.spawn(options), |_| Ok(()))?;
            }
            pause = (pause * 2 + Duration::from_millis(5)).min(Duration::from_millis(250));
        }
    }

    /// Returns once the new process listens, or has found that it need not.
    fn spawn(&self, options: &Options) -> Result<()> {
        let mut command = Command::new(&self.program);
        let start = STARTS.iter().find(|(start, _)| *start == options.start).map(|(_, name)| name);
        command.args(["host", "daemon"]).args(start).args(options.port.map(|port| format!("--port={port}")));
        sys::detach(&mut command).current_dir("/").env_clear().envs(environment::bare());
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        let mut said = String::new();
        child.stderr.take().map(|mut stderr| stderr.read_to_string(&mut said)).transpose()?;
        // Unreaped, a host that is killed under this command would look alive.
        std::thread::spawn(move || child.wait());
        match serde_json::from_str::<Problem>(&said) {
            Ok(problem) => Err(problem.into()),
            Err(_) if said.is_empty() => Ok(()),
            Err(_) => Err(Exit::Failed
                .because(format!("the host did not start: {}", said.trim()), "run `abide doctor`")),
        }
    }
}

/// The other side of [`Starter::spawn`]. Closing stderr says that the host is up.
pub fn daemon(start: &str, port: Option<u16>) -> Result {
    let start = STARTS.iter().find(|(_, name)| *name == start).map_or(Start::Look, |(start, _)| *start);
    let home = Home::find()?;
    let bound = match Bound::new(home.clone(), &Options { start, port }) {
        Ok(Some(bound)) => bound,
        Ok(None) => return Ok(Exit::Completed),
        Err(problem) => {
            serde_json::to_writer(std::io::stderr(), &problem)?;
            return Ok(Exit::Failed);
        }
    };
    if std::fs::metadata(home.log()).is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
        std::fs::rename(home.log(), home.log().with_extension("log.old"))?;
    }
    rustix::stdio::dup2_stderr(File::options().create(true).append(true).open(home.log())?)
        .map_err(std::io::Error::from)?;
    serve(bound)
}

pub fn serve(bound: Bound) -> Result {
    // A log on a full disk must not take the host with it.
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_target(false)
        .log_internal_errors(false)
        .init();
    bound.serve()?;
    Ok(Exit::Completed)
}

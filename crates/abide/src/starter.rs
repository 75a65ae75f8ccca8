//! Starting a host in the background. Any number of commands may try at once: the home's lock lets one win.

use std::fs::File;
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use abide_core::Problem;
use abide_host::{Bound, Home, Options, Start, environment};
use abide_sys::write_private;
use abide_sys::{self as sys, socket};

use crate::failure::{Exit, Result};
use crate::service::Service;

const PATIENCE: Duration = Duration::from_secs(30);
const SERVICE_PATIENCE: Duration = Duration::from_secs(5);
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

    /// A service takes no arguments, so they go by way of a file, which the host removes, or replaces with its refusal.
    fn ask_service(&self, service: &Service, options: &Options) -> std::io::Result<Result<()>> {
        let (file, began) = (wish_file(&self.home), Instant::now());
        write_private(&file, &serde_json::to_string(&(name_of(options.start), options.port))?)?;
        let started = service.start();
        let mut reply = Ok(());
        while let Ok(text) = std::fs::read_to_string(&file)
            && started.is_ok()
            && began.elapsed() < SERVICE_PATIENCE
            && self.connect().is_none()
        {
            if let Ok(problem) = serde_json::from_str::<Problem>(&text) {
                reply = Err(problem.into());
                break;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        let _ = std::fs::remove_file(file);
        started.map(|()| reply)
    }

    /// Returns once the new process listens, or has found that it need not.
    fn spawn(&self, options: &Options) -> Result<()> {
        let service = Service::of(&self.home);
        if service.is_installed() {
            match self.ask_service(&service, options) {
                Ok(asked) => return asked,
                Err(error) => eprintln!("abide: starting the host outside its service, since {error}"),
            }
        }
        let mut command = Command::new(&self.program);

        command
            .args(["host", "daemon"])
            .arg(name_of(options.start))
            .args(options.port.map(|port| format!("--port={port}")));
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

fn name_of(start: Start) -> &'static str {
    STARTS.iter().find(|(known, _)| *known == start).map_or("look", |(_, name)| name)
}

fn start_named(name: &str) -> Start {
    STARTS.iter().find(|(_, known)| *known == name).map_or(Start::Look, |(start, _)| *start)
}

fn wish_file(home: &Home) -> PathBuf {
    home.dir.join("service.start")
}

/// The other side of [`Starter::ask_service`]. With no command behind it, as at boot, it lets all work go on.
pub fn as_service() -> Result {
    let (home, file) = Home::find().map(|home| (home.clone(), wish_file(&home)))?;
    let wish = std::fs::read(&file)
        .ok()
        .and_then(|json| serde_json::from_slice::<(String, Option<u16>)>(&json).ok());
    let (start, port) = wish.map_or((Start::Work, None), |(start, port)| (start_named(&start), port));
    match Bound::new(home.clone(), &Options { start, port }) {
        Ok(bound) => {
            let _ = std::fs::remove_file(file);
            bound.map_or(Ok(Exit::Completed), |bound| serve_to_log(&home, bound))
        }
        Err(problem) => {
            write_private(&file, &serde_json::to_string(&problem)?)?;
            Err(problem.into())
        }
    }
}

/// The other side of [`Starter::spawn`]. Closing stderr says that the host is up.
pub fn daemon(start: &str, port: Option<u16>) -> Result {
    let (home, start) = (Home::find()?, start_named(start));
    let bound = match Bound::new(home.clone(), &Options { start, port }) {
        Ok(Some(bound)) => bound,
        Ok(None) => return Ok(Exit::Completed),
        Err(problem) => {
            serde_json::to_writer(std::io::stderr(), &problem)?;
            return Ok(Exit::Failed);
        }
    };
    serve_to_log(&home, bound)
}

fn serve_to_log(home: &Home, bound: Bound) -> Result {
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

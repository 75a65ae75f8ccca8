//! Makes OpenCode ask before a redirection.
//!
//! OpenCode asks nothing about a line in which it finds no command, and yet `> file` empties a file. So its
//! shell is a script that holds each line with a redirection until the adapter has let it pass.
//!
//! The bridge prints `{"gate", "command"}`, and the adapter answers as it would answer any request of
//! OpenCode's. A plugin could do this too, but with one OpenCode takes over a minute to start when it is
//! offline.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use abide_sys::socket;
use serde_json::{Value, json};

use crate::failure::{Exit, Result};

/// The verdict that lets a command run. Any other text is the reason why it may not.
const PASS: &str = "pass";

/// The connections of the shells that wait for a verdict, by the path of the call that will give it.
type WaitingShells = Arc<Mutex<BTreeMap<String, UnixStream>>>;

#[derive(Clone)]
pub struct Gate {
    /// The script that OpenCode is to use as its shell.
    pub shell_script: PathBuf,
    waiting: WaitingShells,
}

impl Gate {
    /// `print` is given the line for each command that is held.
    pub fn open(scratch: &Path, print: impl Fn(&str) -> io::Result<()> + Send + 'static) -> io::Result<Self> {
        let socket_path = scratch.join("gate.socket");
        let listener = socket::bind(&socket_path)?;
        let waiting = WaitingShells::default();
        let shared = waiting.clone();
        std::thread::spawn(move || accept_shells(&listener, &shared, print));
        Ok(Self { shell_script: write_shell_script(scratch, &socket_path)?, waiting })
    }

    /// Returns whether the call was for a shell that waits here.
    pub fn answer(&self, path: &str, body: Option<&Value>) -> bool {
        let shell = self.waiting.lock().expect("nothing panics with the lock").remove(path);
        let (Some(mut shell), Some(body)) = (shell, body) else { return false };
        let verdict =
            if body["reply"] == "once" { PASS } else { body["message"].as_str().unwrap_or_default() };
        // A shell that has been killed meanwhile needs no verdict.
        let _ = shell.write_all(verdict.as_bytes());
        true
    }
}

fn accept_shells(listener: &UnixListener, waiting: &WaitingShells, print: impl Fn(&str) -> io::Result<()>) {
    for (mut shell, number) in listener.incoming().flatten().zip(1..) {
        let mut command = String::new();
        if shell.read_to_string(&mut command).is_err() {
            continue;
        }
        let key = format!("gate{number}");
        let reply_path = format!("/permission/{key}/reply");
        waiting.lock().expect("nothing panics with the lock").insert(reply_path, shell);
        let _ = print(&json!({"gate": key, "command": command}).to_string());
    }
}

/// The script has the real shell's name, by which OpenCode knows how to use it.
fn write_shell_script(scratch: &Path, socket: &Path) -> io::Result<PathBuf> {
    let real_shell = find_real_shell();
    let dir = scratch.join("shell");
    let path = dir.join(real_shell.file_name().unwrap_or_default());

    let abide = shell_quote(&std::env::current_exe()?)?;
    let socket = shell_quote(socket)?;
    let real_shell = shell_quote(&real_shell)?;
    let script = format!(
        "#!/bin/sh\n\
         case \"$1 $2\" in '-c '*'>'*) {abide} opencode-gate {socket} -- \"$2\" || exit 126 ;; esac\n\
         SHELL={real_shell} exec {real_shell} \"$@\"\n"
    );
    std::fs::create_dir_all(&dir)?;
    let mut file = File::options().write(true).create_new(true).mode(0o700).open(&path)?;
    file.write_all(script.as_bytes())?;
    Ok(path)
}

fn find_real_shell() -> PathBuf {
    if let Some(shell) = std::env::var_os("SHELL").map(PathBuf::from)
        && shell.is_file()
        && !shell.ends_with("fish")
        && !shell.ends_with("nu")
    {
        return shell;
    }
    which::which("bash").unwrap_or_else(|_| "/bin/sh".into())
}

fn shell_quote(path: &Path) -> io::Result<String> {
    let text = path.to_string_lossy();
    let quoted = shlex::try_quote(&text).map_err(io::Error::other)?;
    Ok(quoted.into_owned())
}

/// `opencode-gate`, which the script runs. It succeeds only if `command` may run.
pub fn ask_to_run(socket: &Path, command: &str) -> Result {
    let mut bridge = socket::connect(socket)?;
    bridge.write_all(command.as_bytes())?;
    bridge.shutdown(Shutdown::Write)?;
    let mut verdict = String::new();
    bridge.read_to_string(&mut verdict)?;
    if verdict == PASS {
        Ok(Exit::Completed)
    } else {
        Err(Exit::Failed.because(format!("This did not run. {verdict}"), ""))
    }
}

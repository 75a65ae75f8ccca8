//! OpenCode asks nothing about a line in which it finds no command, and `> file` empties a file. So its shell
//! is a script that holds each line with a redirection until the adapter has let it pass.
//!
//! Out goes `{"gate", "command"}`, and the answer comes as that to any request of OpenCode's would.
//! A plugin could do this too, but with one OpenCode takes over a minute to start when it is offline.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use abide_sys::socket;
use serde_json::{Value, json};

use crate::failure::{Exit, Result};

const PASS: &str = "pass";

/// The shells that wait, by the path of their answer.
#[derive(Clone, Default)]
pub struct Gate(Arc<Mutex<BTreeMap<String, UnixStream>>>);

impl Gate {
    /// Returns the shell to give OpenCode too.
    pub fn open(scratch: &Path) -> io::Result<(Self, PathBuf)> {
        let (gate, socket) = (Self::default(), scratch.join("gate.socket"));
        let (waiting, listener) = (gate.clone(), socket::bind(&socket)?);
        std::thread::spawn(move || {
            for (mut shell, number) in listener.incoming().flatten().zip(1..) {
                let (key, mut command) = (format!("gate{number}"), String::new());
                if shell.read_to_string(&mut command).is_ok() {
                    waiting
                        .0
                        .lock()
                        .expect("nothing panics with it")
                        .insert(format!("/permission/{key}/reply"), shell);
                    let _ = writeln!(io::stdout(), "{}", json!({"gate": key, "command": command}));
                }
            }
        });
        Ok((gate, write_shell(scratch, &socket)?))
    }

    /// Returns whether the call was for a shell that waits here.
    pub fn answer(&self, path: &str, body: Option<&Value>) -> bool {
        let shell = self.0.lock().expect("nothing panics with it").remove(path);
        let Some((mut shell, body)) = shell.zip(body) else { return false };
        let verdict =
            if body["reply"] == "once" { PASS } else { body["message"].as_str().unwrap_or_default() };
        let _ = shell.write_all(verdict.as_bytes());
        true
    }
}

/// It has the real shell's name, by which OpenCode knows how to use it.
fn write_shell(scratch: &Path, socket: &Path) -> io::Result<PathBuf> {
    let users = std::env::var_os("SHELL").map(PathBuf::from);
    let usable = users.filter(|shell| shell.is_file() && !shell.ends_with("fish") && !shell.ends_with("nu"));
    let real = usable.or_else(|| which::which("bash").ok()).unwrap_or("/bin/sh".into());
    let path = scratch.join("shell").join(real.file_name().unwrap_or_default());
    let quote =
        |path: &Path| shlex::try_quote(&path.to_string_lossy()).map(String::from).map_err(io::Error::other);
    let (abide, socket, real) = (quote(&std::env::current_exe()?)?, quote(socket)?, quote(&real)?);
    let script = format!(
        "#!/bin/sh\n\
         case \"$1 $2\" in '-c '*'>'*) {abide} opencode-gate {socket} -- \"$2\" || exit 126 ;; esac\n\
         SHELL={real} exec {real} \"$@\"\n"
    );
    std::fs::create_dir_all(scratch.join("shell"))?;
    File::options().write(true).create_new(true).mode(0o700).open(&path)?.write_all(script.as_bytes())?;
    Ok(path)
}

/// What that script runs.
pub fn pass(socket: &Path, command: &str) -> Result {
    let (mut bridge, mut verdict) = (socket::connect(socket)?, String::new());
    bridge.write_all(command.as_bytes())?;
    bridge.shutdown(Shutdown::Write)?;
    bridge.read_to_string(&mut verdict)?;
    if verdict == PASS {
        Ok(Exit::Completed)
    } else {
        Err(Exit::Failed.because(format!("This did not run. {verdict}"), ""))
    }
}

//! Asking the user's shell what environment a new terminal would have.

use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use abide_agents::Variables;
use abide_core::problem::{Code, Problem, Result};
use abide_sys::Signal;
use abide_workspace::process::{Outcome, despite_kills};
use serde::{Deserialize, Serialize};

use crate::environment::{SESSION_VARIABLES, bare_environment, own_environment, with_missing_dirs};
use crate::serving::Serving;

/// This line means the same in sh, fish, csh and nushell, none of which looks inside single quotes.
const RUN_SCRIPT: &str = r#"exec /bin/sh -c 'eval "$ABIDE_SCRIPT"'"#;

/// The marks part the answer from whatever the rc files print, and end it without waiting for any daemon that
/// those have started to close the pipe.
const PRINT_ENVIRONMENT: &str = r#"cd "$ABIDE_DIR" || exit; unset ABIDE_DIR ABIDE_SCRIPT; export ABIDE_UMASK=$(umask)
    printf '\0BEGIN\0'
    direnv exec . true
    case $? in 0) direnv exec . env -0;; 137|143) exit 137;; *) env -0;; esac && printf 'END\0'"#;

struct Attempt {
    options: &'static [&'static str],
    /// Whether the line is on the shell's input too, for another shell that a start-up file hands over to.
    types_line: bool,
}

/// The first is interactive, since that is where most people's start-up files export their keys. Nothing is typed
/// there, since a question in such a file would take it for an answer. The last two are for a start-up file that
/// hands over to something that is no shell, such as tmux.
const ATTEMPTS: [Attempt; 4] = [
    Attempt { options: &["-l", "-i"], types_line: false },
    Attempt { options: &["-l", "-i"], types_line: true },
    Attempt { options: &["-l"], types_line: false },
    Attempt { options: &[], types_line: false },
];

/// What the user's shell would have in `dir`.
#[derive(Serialize, Deserialize)]
pub struct LoginEnvironment {
    pub dir: String,
    /// The session's variables as a thread last had them. Each counts if what it names is still there.
    pub session: Variables,
}

impl LoginEnvironment {
    pub(crate) fn time_limit(&self) -> (Duration, Problem) {
        (Duration::from_secs(20), no_environment("it took over 20 s"))
    }

    pub(crate) fn serve(self, serving: &Serving) -> Result<Variables> {
        let mut first_failure = None;
        for attempt in &ATTEMPTS {
            match despite_kills(|| self.ask_shell(attempt, serving)) {
                Ok(Ok(variables)) if serving.home.is_hosts_own => return Ok(variables),
                Ok(Ok(variables)) => return Ok(with_own_path(variables)),
                Ok(Err(status)) => first_failure.get_or_insert(format!("it ended early ({status})")),
                Err(error) => return Err(no_environment(&error.to_string())),
            };
        }
        Err(no_environment(&first_failure.unwrap_or_default()))
    }

    fn ask_shell(&self, attempt: &Attempt, serving: &Serving) -> io::Result<Outcome<Variables>> {
        let mut command = Command::new(login_shell());
        command.args(attempt.options).args(["-c", RUN_SCRIPT]).current_dir(&self.dir);
        command.env_clear().envs(self.starting_variables(serving));
        command.env("ABIDE_DIR", &self.dir).env("ABIDE_SCRIPT", PRINT_ENVIRONMENT);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        if attempt.types_line {
            let mut typed = tempfile::tempfile_in(&serving.home.dir)?;
            writeln!(typed, "{RUN_SCRIPT}")?;
            typed.rewind()?;
            command.stdin(typed);
        }
        serving.cancellation.run(&mut command, Signal::KILL, wait_for_answer)
    }

    /// A host has the variables of whoever happened to start it. On another machine, this process has those that any
    /// login there gets, which in a container are those of its image and its Secrets.
    fn starting_variables(&self, serving: &Serving) -> Variables {
        let mut variables = bare_environment();
        if !serving.home.is_hosts_own {
            variables.extend(own_environment());
        }
        for name in SESSION_VARIABLES {
            let of_host = variables.remove(name);
            let mut candidates = self.session.get(name).into_iter().chain(&of_host);
            if let Some(path) = candidates.find(|path| Path::new(path).exists()) {
                variables.insert(name.into(), path.clone());
            }
        }
        variables
    }
}

/// Debian's profile sets a `PATH` of its own, which would hide the tools that an image has put on its one.
fn with_own_path(mut variables: Variables) -> Variables {
    let path = variables.entry("PATH".into()).or_default();
    *path = with_missing_dirs(path, &std::env::var("PATH").unwrap_or_default());
    variables
}

fn login_shell() -> String {
    std::env::var("SHELL").unwrap_or("/bin/sh".into())
}

fn no_environment(why: &str) -> Problem {
    let message = format!("the login shell, {}, did not give its environment: {why}", login_shell());
    Code::Setup.problem(message, "run `abide continue` in a terminal, which lends the thread its own")
}

/// The answer is read on a thread of its own, since a daemon may hold the pipe open after the shell has failed.
fn wait_for_answer(mut shell: Child) -> io::Result<Outcome<Variables>> {
    let output = shell.stdout.take().expect("stdout is piped");
    let (answer, answered) = std::sync::mpsc::channel();
    std::thread::spawn(move || answer.send(read_answer(output)));
    let status = shell.wait()?;
    if !status.success() {
        return Ok(Err(status));
    }
    // A shell that has ended well has written all that it is going to.
    match answered.recv_timeout(Duration::from_secs(20)) {
        Ok(answer) => Ok(answer?.ok_or(status)),
        Err(_) => Ok(Err(status)),
    }
}

/// `None` if the output ends before the answer does.
fn read_answer(output: ChildStdout) -> io::Result<Option<Variables>> {
    let mut variables = Variables::new();
    let mut has_begun = false;
    for word in BufReader::new(output).split(0) {
        let word = word?;
        if !has_begun {
            has_begun = word == b"BEGIN";
        } else if word == b"END" {
            return Ok(Some(variables));
        } else if let Some((name, value)) = str::from_utf8(&word).ok().and_then(|word| word.split_once('=')) {
            variables.insert(name.into(), value.into());
        }
    }
    Ok(None)
}

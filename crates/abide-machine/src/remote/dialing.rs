//! Getting abide to run on another machine, from a shell there.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use abide_core::model::{MachineId, clip};
use abide_core::problem::{Code, Problem, Result};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::process::Child;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::timeout;

use super::shell::Shell;
use super::wire::{GREETING_MARK, Greeting, VERSION};

/// No step may take longer: the login, any piece of the program's upload, or its start.
const STEP_PATIENCE: Duration = Duration::from_secs(20);
/// A command that has closed its output has this long to say why.
const LAST_WORDS_PATIENCE: Duration = Duration::from_secs(2);
/// A keeper's times go into the journal beside the host's own, and the core's timers compare the two.
const MAX_CLOCK_DIFFERENCE_MS: u64 = 10_000;
/// A login may print this much before abide's own first line.
const MAX_BANNER_BYTES: u64 = 1 << 20;
const KEPT_STDERR_BYTES: usize = 2000;
const UPLOAD_PIECE_BYTES: usize = 64 << 10;

/// The script prints this and `uname -sm` if the machine lacks the program. It is answered with the program's length
/// and the program, or with 0. The braces have the shell read all of the script before it runs any.
const WANTED_MARK: &str = "ABIDE-WANTED ";
/// The script prints this and ends if it has a terminal, which would echo and alter what is sent.
const TERMINAL_MARK: &str = "ABIDE-TERMINAL";
const SCRIPT: &str = r#"{
    if [ -t 0 ] || [ -t 1 ]; then printf '\nABIDE-TERMINAL\n'; exit 1; fi
    dir="${ABIDE_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/abide}/programs/BUILD"
    if [ ! -x "$dir/abide" ]; then
        printf '\nABIDE-WANTED %s\n' "$(uname -sm)"
        read -r bytes || exit
        [ "$bytes" = 0 ] && exec abide machine HOST
        part="$dir/abide.$$"
        trap 'rm -f "$part"' EXIT HUP PIPE
        (umask 077 && mkdir -p "$dir" && head -c "$bytes" > "$part") || exit
        [ $(wc -c < "$part") = "$bytes" ] || exit
        sync "$part" 2>/dev/null
        chmod 700 "$part" && mv "$part" "$dir/abide" || exit
    fi
    exec "$dir/abide" machine HOST
}
"#;

const DROP_TERMINAL: &str =
    "drop `-t`, or whatever else asks for a terminal, from its `command` in config.toml";

pub struct Dialing {
    pub machine: MachineId,
    /// A build of abide for that machine. Without one, it is sent this very program.
    pub binary: Option<PathBuf>,
    /// It tells this host's things there from any other's. It has only letters, digits and hyphens.
    pub host_id: String,
}

/// A shell from which abide has greeted the host. Dropping it hangs up.
pub struct Dialed {
    pub command: Option<Child>,
    pub input: Box<dyn AsyncWrite + Send + Unpin>,
    pub output: BufReader<Box<dyn AsyncRead + Send + Unpin>>,
    pub home: PathBuf,
}

enum Failure {
    /// The command has ended or gone silent, and may have said why.
    CutOff,
    Refused(Problem),
}

impl From<io::Error> for Failure {
    fn from(_: io::Error) -> Self {
        Failure::CutOff
    }
}

/// How a shell has ended before abide greeted the host.
struct EarlyEnd {
    /// The end of its error output, on one line.
    said: String,
    /// Whether it had ended by itself, and not only gone silent.
    has_ended: bool,
    status: Option<ExitStatus>,
}

impl EarlyEnd {
    /// Hangs up, if the command does not end by itself.
    async fn find(
        mut last_words: JoinHandle<String>,
        mut command: Option<Child>,
        input: Box<dyn AsyncWrite + Send + Unpin>,
    ) -> Self {
        let mut said = timeout(LAST_WORDS_PATIENCE, &mut last_words).await;
        let has_ended = said.is_ok();
        let mut status = None;
        if has_ended
            && let Some(command) = &mut command
            && let Ok(waited) = timeout(LAST_WORDS_PATIENCE, command.wait()).await
        {
            status = waited.ok();
        }
        drop(command);
        drop(input);
        if !has_ended {
            said = timeout(LAST_WORDS_PATIENCE, last_words).await;
        }
        let said = said.ok().and_then(|said| said.ok()).unwrap_or_default();
        let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
        Self { said, has_ended, status }
    }

    /// A shell that is given no input ends at once, and finds no fault in that.
    fn may_have_lacked_input(&self) -> bool {
        self.status.is_some_and(|status| status.success() || self.said.is_empty())
    }

    fn cause(&self) -> String {
        if !self.said.is_empty() {
            self.said.trim_end_matches('.').into()
        } else if let Some(status) = self.status {
            format!("the command that leads there ended without a word ({status})")
        } else if self.has_ended {
            "the connection was closed".into()
        } else {
            format!("it gave no answer in {} s", STEP_PATIENCE.as_secs())
        }
    }
}

struct Handshake<'a> {
    dialing: &'a Dialing,
    input: Box<dyn AsyncWrite + Send + Unpin>,
    output: BufReader<Box<dyn AsyncRead + Send + Unpin>>,
    /// What the machine is, if that is not what the program was built for.
    other_system: Option<String>,
}

impl Dialing {
    pub(super) async fn dial(&self, shell: Shell) -> Result<Dialed> {
        let Shell { input, output, errors, command, by_hand, is_users_command } = shell;
        let last_words = tokio::spawn(read_last_words(errors));
        let mut handshake =
            Handshake { dialing: self, input, output: BufReader::new(output), other_system: None };
        let greeted = handshake.run().await;
        let Handshake { input, output, other_system, .. } = handshake;
        match (greeted, other_system) {
            (Ok(home), _) => Ok(Dialed { command, input, output, home }),
            (Err(Failure::Refused(problem)), _) => Err(problem),
            (Err(Failure::CutOff), Some(system)) => Err(self
                .needs_other_build(format!("it is {system}, and this abide is built for {}", own_system()))),
            (Err(Failure::CutOff), None) => {
                let end = EarlyEnd::find(last_words, command, input).await;
                Err(self.explain(&end, &by_hand, is_users_command))
            }
        }
    }

    fn unreachable(&self, why: impl std::fmt::Display, hint: impl ToString) -> Problem {
        Code::Unreachable.problem(format!("cannot reach {}: {why}", self.machine.name), hint)
    }

    fn explain(&self, end: &EarlyEnd, by_hand: &str, is_users_command: bool) -> Problem {
        let said = &end.said;
        let hint = if said.contains("Host key verification failed") {
            format!("run `{by_hand}` once, and check its key")
        } else if said.contains("Permission denied (") {
            format!("set up a key with which `{by_hand}` asks for nothing")
        } else if said.contains("No space left") {
            "free some disk space there".into()
        } else if said.contains("/programs/") {
            return self.needs_other_build(format!("abide does not run there ({said})"));
        } else if is_users_command && said.contains("not a TTY") {
            DROP_TERMINAL.into()
        } else if is_users_command && end.may_have_lacked_input() {
            format!(
                "see that `{by_hand}` gives a shell that reads its input, for which `podman exec` and the like need `-i`"
            )
        } else {
            format!("see that it is on, and that `{by_hand}` works")
        };
        self.unreachable(end.cause(), hint)
    }

    fn needs_other_build(&self, why: String) -> Problem {
        let hint = format!(
            "install abide {VERSION} there, or name a build for it as `binary` under [machines.{}] in config.toml",
            self.machine.name
        );
        self.unreachable(why, hint)
    }

    fn open_program(&self) -> Result<File> {
        let Some(binary) = &self.binary else { return Ok(abide_sys::open_own_program()?) };
        File::open(binary).map_err(|error| {
            self.unreachable(
                format!("cannot read {}: {error}", binary.display()),
                "correct `binary` in config.toml",
            )
        })
    }
}

impl Handshake<'_> {
    /// Returns the machine's home.
    async fn run(&mut self) -> std::result::Result<PathBuf, Failure> {
        let program = self.dialing.open_program().map_err(Failure::Refused)?;
        let script = SCRIPT
            .replace("BUILD", &name_of_build(&program)?)
            .replace("machine HOST", &format!("machine {}", self.dialing.host_id));
        self.write(script.as_bytes()).await?;

        let mut line = self.read_marked_line().await?;
        if line == TERMINAL_MARK {
            let problem =
                self.dialing.unreachable("its shell has a terminal, which garbles data", DROP_TERMINAL);
            return Err(Failure::Refused(problem));
        }
        if let Some(system) = line.strip_prefix(WANTED_MARK) {
            if self.dialing.binary.is_some() || system.replace("arm64", "aarch64") == own_system() {
                self.upload(program).await?;
            } else {
                self.other_system = Some(clip(system, 100));
                self.write(b"0\n").await?;
            }
            line = self.read_marked_line().await?;
        }
        self.check_greeting(&line).map_err(Failure::Refused)
    }

    async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        timeout(STEP_PATIENCE, self.input.write_all(bytes)).await?
    }

    /// Passes over whatever a login prints.
    async fn read_marked_line(&mut self) -> io::Result<String> {
        let mut output = (&mut self.output).take(MAX_BANNER_BYTES);
        let marked = async {
            loop {
                let mut line = Vec::new();
                if output.read_until(b'\n', &mut line).await? == 0 {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                let line = String::from_utf8_lossy(&line);
                if [WANTED_MARK, TERMINAL_MARK, GREETING_MARK].iter().any(|mark| line.starts_with(mark)) {
                    return Ok(line.trim_end().to_owned());
                }
            }
        };
        timeout(STEP_PATIENCE, marked).await?
    }

    async fn upload(&mut self, mut program: File) -> io::Result<()> {
        let read = spawn_blocking(move || {
            let mut bytes = Vec::new();
            program.read_to_end(&mut bytes).map(|_| bytes)
        });
        let bytes = read.await??;
        self.write(format!("{}\n", bytes.len()).as_bytes()).await?;
        for piece in bytes.chunks(UPLOAD_PIECE_BYTES) {
            self.write(piece).await?;
        }
        Ok(())
    }

    fn check_greeting(&self, line: &str) -> Result<PathBuf> {
        let (version, json) = line.trim_start_matches(GREETING_MARK).split_once(' ').unwrap_or_default();
        let greeting = serde_json::from_str::<Greeting>(json).ok();
        let (VERSION, Some(Greeting { home, now_ms })) = (version, greeting) else {
            return Err(self
                .dialing
                .needs_other_build(format!("its abide is version {}", clip(version, 100))));
        };
        let difference_ms = now_ms.abs_diff(abide_sys::now_ms());
        if difference_ms > MAX_CLOCK_DIFFERENCE_MS {
            let why = format!("its clock is over {} s from this machine's", MAX_CLOCK_DIFFERENCE_MS / 1000);
            return Err(self.dialing.unreachable(why, "set both by a time server"));
        }
        Ok(home)
    }
}

/// As `uname -sm` has it, but that Apple calls its processors `arm64`.
fn own_system() -> String {
    let system = if cfg!(target_os = "macos") { "Darwin" } else { "Linux" };
    format!("{system} {}", std::env::consts::ARCH)
}

/// A rebuilt program gets another name, so a machine never runs one that the host has moved on from.
fn name_of_build(program: &File) -> io::Result<String> {
    let about = program.metadata()?;
    let stamp = format!("{} {:?}", about.len(), about.modified()?);
    Ok(format!("{VERSION}-{:.12x}", Sha256::digest(stamp)))
}

/// It goes on reading, so that the command never waits for room to complain.
async fn read_last_words(mut stderr: impl AsyncRead + Unpin) -> String {
    let mut said = Vec::new();
    while stderr.read_buf(&mut said).await.is_ok_and(|length| length > 0) {
        said.drain(..said.len().saturating_sub(KEPT_STDERR_BYTES));
    }
    String::from_utf8_lossy(&said).into_owned()
}

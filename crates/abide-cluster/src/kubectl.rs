//! Running the user's `kubectl`: to read their kubeconfig, and as the way to the cluster.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use abide_core::model::clip;
use abide_core::problem::{Code, Problem, Result};
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::Settings;

const START_PATIENCE: Duration = Duration::from_secs(20);
const MAX_COMPLAINT_BYTES: u64 = 2000;

/// It runs the proxy until that ends or its own input does, which is also when the host is killed. It has a process
/// group of its own, so `kill 0` ends nothing else.
const RUN_PROXY: &str = r#"dir=$1; shift
leave() { rm -rf "$dir"; kill 0; }
{ kubectl "$@"; leave; } &
read -r _; leave"#;

/// A namespace in one cluster.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Namespace {
    pub context: String,
    pub name: String,
}

/// How to run it.
#[derive(Clone)]
pub struct Kubectl {
    env: BTreeMap<String, String>,
}

/// Dropping it ends the process.
pub(crate) struct Proxy {
    pub socket: PathBuf,
    _shell: Child,
    _dir: TempDir,
}

impl Kubectl {
    pub fn new(settings: &Settings, mut env: BTreeMap<String, String>) -> Self {
        if let Some(kubeconfig) = &settings.kubeconfig {
            env.insert("KUBECONFIG".into(), kubeconfig.display().to_string());
        }
        Self { env }
    }

    /// The start of a command with which the user reaches the same cluster.
    pub(crate) fn by_hand(&self) -> String {
        match self.env.get("KUBECONFIG").and_then(|files| shlex::try_quote(files).ok()) {
            Some(files) => format!("KUBECONFIG={files} kubectl"),
            None => "kubectl".into(),
        }
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir("/");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // With no terminal, no sign-in can ask for anything.
        abide_sys::detach(command.as_std_mut());
        command
    }

    /// Where a new pod goes. What the settings leave open is as the kubeconfig has it now.
    pub async fn namespace_for(&self, settings: &Settings) -> Result<Namespace> {
        let mut view = self.command("kubectl");
        view.args(["config", "view", "--minify", "--output=json"]).kill_on_drop(true);
        view.args(settings.context.iter().map(|context| format!("--context={context}")));
        let output = timeout(START_PATIENCE, view.output())
            .await
            .map_err(|_| wrong_kubeconfig("it gave no answer"))?;
        let output = output.map_err(|error| {
            Code::Setup
                .problem(format!("cannot run kubectl: {error}"), "install it where your login shell finds it")
        })?;

        let config: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let context = &config["contexts"][0];
        let Some(context_name) = context["name"].as_str() else {
            return Err(wrong_kubeconfig(&String::from_utf8_lossy(&output.stderr)));
        };
        let name =
            settings.namespace.as_deref().or(context["context"]["namespace"].as_str()).unwrap_or("default");
        // It goes into the path of each request.
        if name.is_empty() || !name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-')) {
            let hint = "a namespace's name has only small letters, digits and `-`";
            return Err(Code::Setup.problem(format!("there can be no namespace named `{name}`"), hint));
        }
        Ok(Namespace { context: context_name.into(), name: name.into() })
    }

    pub(crate) async fn start_proxy(&self, context: &str) -> Result<Proxy> {
        // Whoever can reach the socket has the user's rights in the cluster.
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let dir = tempfile::Builder::new().prefix("abide-").permissions(private).tempdir_in("/tmp")?;
        let socket = dir.path().join("kubectl");

        let mut command = self.command("/bin/sh");
        command
            .args(["-c", RUN_PROXY, "sh"])
            .arg(dir.path())
            .arg("proxy")
            .arg(format!("--context={context}"));
        command.arg(format!("--unix-socket={}", socket.display()));
        // By default it refuses to open a shell in a pod.
        command.args(["--reject-paths=^$", "--append-server-path"]);
        let mut shell = command.stdin(Stdio::piped()).spawn()?;
        let mut output = BufReader::new(shell.stdout.take().expect("stdout is piped"));
        let mut errors = shell.stderr.take().expect("stderr is piped");

        let started = timeout(START_PATIENCE, async {
            // Its first line says that it listens.
            if output.read_line(&mut String::new()).await? > 0 {
                return Ok(());
            }
            let mut complaint = Vec::new();
            (&mut errors).take(MAX_COMPLAINT_BYTES).read_to_end(&mut complaint).await?;
            Err(wrong_kubeconfig(&String::from_utf8_lossy(&complaint)))
        });
        started.await.map_err(|_| wrong_kubeconfig("it gave no answer"))??;
        tokio::spawn(async move { tokio::io::copy(&mut errors, &mut tokio::io::sink()).await });
        Ok(Proxy { socket, _shell: shell, _dir: dir })
    }
}

fn wrong_kubeconfig(complaint: &str) -> Problem {
    let hint = "see that `kubectl get pods` works in a new terminal, or name a `kubeconfig` and a `context` for the \
                machine in config.toml";
    Code::Setup.problem(format!("kubectl cannot use your kubeconfig ({})", as_clause(complaint)), hint)
}

/// Makes another program's words fit into a sentence of abide's.
pub(crate) fn as_clause(text: &str) -> String {
    let one_line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    clip(one_line.trim_start_matches("error: ").trim_end_matches('.'), 1000)
}

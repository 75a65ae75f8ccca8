//! An `sh` on another machine, and the commands that lead to one.

use std::process::Stdio;

use abide_agents::Variables;
use abide_core::problem::{Code, Result};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::process::{Child, Command};

/// They come ahead of the user's configuration, and so win over it.
const SSH_OPTIONS: [&str; 7] = [
    "BatchMode=yes",
    "StrictHostKeyChecking=yes",
    "ConnectTimeout=10",
    "RequestTTY=no",
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
];

pub struct Shell {
    pub input: Box<dyn AsyncWrite + Send + Unpin>,
    pub output: Box<dyn AsyncRead + Send + Unpin>,
    pub errors: Box<dyn AsyncRead + Send + Unpin>,
    /// The command that leads there, if one does. Dropping it ends it.
    pub command: Option<Child>,
    /// What the user would run to get there.
    pub by_hand: String,
    /// Whether the user has written that command, and so has chosen its options.
    pub is_users_command: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    /// Anything that `ssh` takes for a destination.
    Ssh(String),
    /// A command that runs its arguments on the machine.
    Command(Vec<String>),
}

impl Address {
    /// `env` is the environment of the command, here.
    pub fn open_shell(&self, env: &Variables) -> Result<Shell> {
        let (mut words, by_hand) = match self {
            Address::Command(words) => (words.clone(), format!("{} sh", as_typed(words))),
            Address::Ssh(destination) => {
                let options = SSH_OPTIONS.into_iter().flat_map(|option| ["-o", option]);
                let words = ["ssh"].into_iter().chain(options).chain(["--", destination]);
                (words.map(String::from).collect(), format!("ssh {destination}"))
            }
        };
        words.push("sh".into());
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env_clear().envs(env).current_dir("/").kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // With no terminal, nothing can ask for a password.
        abide_sys::detach(command.as_std_mut());
        let mut command = command.spawn().map_err(|error| {
            let hint = "install it where your login shell finds it, or correct the machine in config.toml";
            Code::Unreachable.problem(format!("cannot run {}: {error}", words[0]), hint)
        })?;
        Ok(Shell {
            input: Box::new(command.stdin.take().expect("stdin is piped")),
            output: Box::new(command.stdout.take().expect("stdout is piped")),
            errors: Box::new(command.stderr.take().expect("stderr is piped")),
            command: Some(command),
            by_hand,
            is_users_command: matches!(self, Address::Command(_)),
        })
    }
}

/// Only a word with a zero byte cannot be quoted, and no command can be run with one either.
fn as_typed(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
}

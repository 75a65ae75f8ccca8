//! An agent's environment is its thread's, never that of whoever started the host. It is only ever held
//! in memory: the host's, and the keeper's, which hands it to the next host.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use abide_core::model::EnvironmentRecord;
use abide_sys as sys;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::ChildStdout;
use tokio::time::timeout;

use crate::Agent;
use crate::built_in::BUILT_IN;
use crate::config::Config;
use crate::helper::{Outcome, despite_kills};
use abide_core::problem::{Code, Result};

/// Set in every agent, and so in all that it runs.
pub const MARKER: &str = "ABIDE_AGENT";

/// What a bridge locks its agent's port with. The name has it masked.
pub const BRIDGE_PASSWORD: &str = "ABIDE_BRIDGE_PASSWORD";

/// Carries a umask along with the variables, in octal.
const UMASK: &str = "ABIDE_UMASK";

/// The variables that say where git finds the user's configuration, and with it what they ignore.
pub(crate) const GIT_CONFIG_PLACES: [&str; 6] = [
    "GIT_ATTR_NOSYSTEM",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
    "HOME",
    "XDG_CONFIG_HOME",
];

pub type Variables = BTreeMap<String, String>;

/// What a thread's environment starts from.
#[derive(Clone, Serialize, Deserialize)]
pub struct Environment {
    variables: Variables,
    /// Whether the user started the agent with it, and so chose any other account that it names.
    chosen: bool,
}

/// All that abide's own long-lived processes keep of their starter's environment.
pub fn bare() -> Variables {
    const KEPT: [&str; 9] = [
        "ABIDE_HOME",
        "HOME",
        "LANG",
        "LOGNAME",
        "SHELL",
        "TMPDIR",
        "USER",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
    ];
    let mut variables = own();
    variables.retain(|name, _| KEPT.contains(&name.as_str()));
    variables.insert("PATH".into(), "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin".into());
    // They run in the root directory, where a relative home would mean another.
    if let Some(home) = variables.get_mut("ABIDE_HOME")
        && let Ok(absolute) = std::path::absolute(&home)
    {
        *home = absolute.display().to_string();
    }
    variables
}

/// This process's variables, less any that are not text.
pub fn own() -> Variables {
    std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        .collect()
}

/// What a command lends a thread: its variables and its umask.
pub fn lent() -> Variables {
    let umask = sys::swap_umask(0o077);
    sys::swap_umask(umask);
    own().into_iter().chain([(UMASK.into(), format!("{umask:o}"))]).collect()
}

impl Environment {
    pub fn of_caller(variables: Variables, chosen: bool) -> Self {
        Self { variables, chosen }
    }

    pub(crate) fn variables(&self) -> Variables {
        self.variables.clone()
    }

    pub(crate) fn umask(&self) -> u32 {
        self.variables
            .get(UMASK)
            .and_then(|mask| u32::from_str_radix(mask, 8).ok())
            .unwrap_or(sys::USUAL_UMASK)
    }

    /// What the user's shell would have in `dir`, with the `PATH` and git configuration that the thread had before.
    pub(crate) async fn of_login_shell(dir: &str, before: Option<&EnvironmentRecord>) -> Result<Self> {
        let shell = bare().remove("SHELL").unwrap_or("/bin/sh".into());
        let asked = timeout(Duration::from_secs(20), despite_kills(|| ask_shell(&shell, dir))).await;
        let answer = match asked.unwrap_or_else(|late| Err(late.into())) {
            Ok(outcome) => outcome.map_err(|status| format!("it ended early ({status})")),
            Err(error) => Err(error.to_string()),
        };
        let mut variables = answer.map_err(|why| {
            let message = format!("the login shell, {shell}, did not give its environment: {why}");
            Code::Setup.problem(message, "run `abide continue` in a terminal, which lends the thread its own")
        })?;
        variables.extend(before.and_then(|footprint| Some(("PATH".into(), footprint.path.clone()?))));
        variables.extend(before.and_then(|footprint| footprint.git.clone()).unwrap_or_default());
        Ok(Self { variables, chosen: false })
    }

    /// The agent's variables, with its `env` table on top.
    pub fn for_agent(&self, agent: &Agent, dir: &str) -> Variables {
        let mut variables = self.variables.clone();
        variables.retain(|name, _| {
            !agent.protocol.sets_for_children(name) && !matches!(name.as_str(), "OLDPWD" | "_" | UMASK)
        });
        variables.insert("PWD".into(), dir.into());
        variables.extend(agent.env.clone());
        variables
    }

    /// What the thread is to remember of `variables`, if they take it where it went `before`.
    pub(crate) fn footprint(
        &self,
        agent: &Agent,
        variables: &Variables,
        before: Option<&EnvironmentRecord>,
    ) -> Result<EnvironmentRecord> {
        // Too few bits to tell anything about a key, and enough to notice that it is another.
        let digest = |value: &str| format!("{:.6x}", Sha256::digest(value));
        let routing = variables.iter().filter(|(name, _)| agent.protocol.routes_by(name));
        let mut git = self.variables.clone();
        git.retain(|name, _| GIT_CONFIG_PLACES.contains(&name.as_str()));
        let mut footprint = EnvironmentRecord {
            git: Some(git),
            path: self.variables.get("PATH").cloned(),
            agent_home: agent.protocol.history_format().map(|archive| {
                archive
                    .home
                    .path(variables, variables.get("PWD").map_or("/", String::as_str))
                    .display()
                    .to_string()
            }),
            variables: routing.map(|(name, value)| (name.clone(), digest(value))).collect(),
        };
        let chose = |name: &str| self.chosen || agent.env.contains_key(name);
        let strayed = before.map(|before| before.strayed(&footprint, chose).join(", ")).unwrap_or_default();
        if strayed.is_empty() {
            // Setting a variable to nothing is how the user lets go of it.
            footprint.variables.retain(|name, _| !variables[name].is_empty());
            return Ok(footprint);
        }
        Err(Code::Setup.problem(
            format!("the thread ran with {strayed} set, and would now go to another account or endpoint"),
            "run `abide continue` from a shell that has it set (to nothing, if it is no longer wanted), \
             or put it in the agent's `env` in config.toml",
        ))
    }
}

/// The shell is interactive too, since that is where most people's rc files export their keys.
async fn ask_shell(shell: &str, dir: &str) -> std::io::Result<Outcome<Variables>> {
    // The marks part the answer from whatever the rc files print, and end it without waiting for any
    // daemon that they started to close the pipe.
    const SCRIPT: &str = r#"cd "$ABIDE_DIR" || exit; unset ABIDE_DIR ABIDE_SCRIPT; export ABIDE_UMASK=$(umask)
        printf '\0BEGIN\0'
        direnv exec . true
        case $? in 0) direnv exec . env -0;; 137|143) exit 137;; *) env -0;; esac && printf 'END\0'"#;
    let mut command = std::process::Command::new(shell);
    sys::detach(&mut command).args(["-l", "-i", "-c", r#"exec /bin/sh -c "$ABIDE_SCRIPT""#]);
    command.env_clear().envs(bare()).env("ABIDE_DIR", dir).env("ABIDE_SCRIPT", SCRIPT).current_dir(dir);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;
    let answer = read_answer(child.stdout.take().expect("stdout is piped"));
    let failure = async { child.wait().await.ok().filter(|status| !status.success()) };
    let answer = tokio::select! {
        answer = answer => answer?,
        Some(_) = failure => None,
    };
    match answer {
        Some(variables) => Ok(Ok(variables)),
        None => child.wait().await.map(Err),
    }
}

async fn read_answer(output: ChildStdout) -> std::io::Result<Option<Variables>> {
    let mut words = BufReader::new(output).split(0);
    while words.next_segment().await?.is_some_and(|word| word != b"BEGIN") {}
    let mut variables = Variables::new();
    while let Some(word) = words.next_segment().await? {
        if word == b"END" {
            return Ok(Some(variables));
        }
        let variable = str::from_utf8(&word).ok().and_then(|word| word.split_once('='));
        variables.extend(variable.map(|(name, value)| (name.into(), value.into())));
    }
    Ok(None)
}

impl Config {
    /// The first built-in agent that is installed.
    pub fn installed(&self, environment: &Environment, dir: &str, abide: &Path) -> Result<Agent> {
        let is_installed = |agent: &Agent| agent.is_installed(environment, dir, abide);
        BUILT_IN.iter().filter_map(|kind| self.agent(kind.name).ok()).find(is_installed).ok_or_else(|| {
            let names = BUILT_IN.each_ref().map(|kind| kind.name).join(", ");
            let hint = format!(
                "install one, as with `npm install -g {}`, or try `abide run --agent demo`",
                BUILT_IN[0].package
            );
            Code::Setup.problem(format!("no agent is installed: none of {names} was found"), hint)
        })
    }
}

/// The values that look like keys or tokens, as they are and as JSON would print them.
pub(crate) fn secrets(variables: &Variables) -> Vec<String> {
    const WORDS: [&str; 7] = ["APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIALS", "HEADERS"];
    let is_named_so = |name: &str, value: &str| {
        let name = name.to_uppercase();
        // Many things have a key that is no secret, such as a project or a partition.
        let looks_random = value.len() >= 20 && value.contains(|c: char| c.is_ascii_digit());
        name.split('_').any(|word| WORDS.contains(&word) || word == "KEY" && looks_random)
            || ["API_KEY", "ACCESS_KEY", "PRIVATE_KEY"].iter().any(|words| name.contains(words))
    };
    // Masking a word, a number or a path would garble a transcript that has it for other reasons.
    let is_distinctive = |value: &str| {
        let is_word = value.len() < 16 && value.chars().all(char::is_alphabetic);
        value.len() >= 8 && !is_word && value.parse::<f64>().is_err() && !Path::new(value).exists()
    };
    let mut secrets = Vec::new();
    for (_, value) in
        variables.iter().filter(|(name, value)| is_named_so(name, value) && is_distinctive(value))
    {
        let json = serde_json::Value::from(value.as_str()).to_string();
        secrets.extend([value.clone(), json[1..json.len() - 1].to_owned()]);
    }
    secrets.dedup();
    secrets
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables(pairs: &[(&str, &str)]) -> Variables {
        pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
    }

    #[test]
    fn keys_are_secrets_and_words_numbers_and_paths_are_not() {
        let found = secrets(&variables(&[
            ("ANTHROPIC_API_KEY", "sk-ant-123456"),
            ("DB_PASSWORD", "a\"b-123456"),
            ("KEYBOARD", "us-international"),
            ("SONAR_PROJECT_KEY", "shop-backend-2"),
            ("STRIPE_KEY", "rk_0123456789abcdefgh"),
            ("POSTGRES_PASSWORD", "postgres"),
            ("TOKEN_LIMIT", "100000000"),
            ("TOKEN_FILE", "/dev/null"),
        ]));
        assert_eq!(found, ["sk-ant-123456", "a\"b-123456", "a\\\"b-123456", "rk_0123456789abcdefgh"]);
    }

    #[test]
    fn a_thread_goes_to_another_endpoint_only_by_the_users_choice() {
        let agent = Config::default().agent("claude").unwrap();
        let check = |chosen, pairs: &[(&str, &str)], before: Option<&EnvironmentRecord>| {
            let environment = Environment { variables: variables(pairs), chosen };
            environment.footprint(&agent, &environment.for_agent(&agent, "/"), before)
        };
        let before = check(true, &[("ANTHROPIC_BASE_URL", "a"), ("OTHER", "x")], None).unwrap();
        let allows = |chosen, pairs| check(chosen, pairs, Some(&before)).is_ok();

        assert!(allows(false, &[("ANTHROPIC_BASE_URL", "a")]));
        assert!(!allows(false, &[("ANTHROPIC_BASE_URL", "b")]));
        assert!(!allows(true, &[]));
        assert!(allows(true, &[("ANTHROPIC_BASE_URL", "b")]));
        assert!(check(true, &[("ANTHROPIC_BASE_URL", "")], Some(&before)).unwrap().variables.is_empty());
    }
}

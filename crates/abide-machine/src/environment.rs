//! The variables that a machine gives a program, and which of their values are secrets.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use abide_agents::Variables;
use abide_core::problem::{Code, Problem, Result};
use abide_sys::Signal;
use abide_workspace::process::{Outcome, despite_kills};
use serde::{Deserialize, Serialize};

use crate::serving::Serving;

const KEPT_BY_ABIDE_ITSELF: [&str; 9] =
    ["ABIDE_HOME", "HOME", "LANG", "LOGNAME", "SHELL", "TMPDIR", "USER", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];

/// The marks part the answer from whatever the rc files print, and end it without waiting for any daemon that
/// those have started to close the pipe.
const PRINT_ENVIRONMENT: &str = r#"cd "$ABIDE_DIR" || exit; unset ABIDE_DIR ABIDE_SCRIPT; export ABIDE_UMASK=$(umask)
    printf '\0BEGIN\0'
    direnv exec . true
    case $? in 0) direnv exec . env -0;; 137|143) exit 137;; *) env -0;; esac && printf 'END\0'"#;

/// This process's variables, less any that are not text.
pub fn own_environment() -> Variables {
    let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    std::env::vars_os().filter_map(as_text).collect()
}

/// All that abide's own long-lived processes keep of their starter's environment.
pub fn bare_environment() -> Variables {
    let mut variables = own_environment();
    variables.retain(|name, _| KEPT_BY_ABIDE_ITSELF.contains(&name.as_str()));
    variables.insert("PATH".into(), "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin".into());
    // They run in the root directory, where a relative home would mean another.
    if let Some(home) = variables.get_mut("ABIDE_HOME")
        && let Ok(absolute) = std::path::absolute(&home)
    {
        *home = absolute.display().to_string();
    }
    variables
}

/// What the user's shell would have in `dir`.
#[derive(Serialize, Deserialize)]
pub struct LoginEnvironment {
    pub dir: String,
}

impl LoginEnvironment {
    pub(crate) fn time_limit(&self) -> (Duration, Problem) {
        (Duration::from_secs(20), no_environment("it took over 20 s"))
    }

    pub(crate) fn serve(self, serving: &Serving) -> Result<Variables> {
        match despite_kills(|| self.ask_shell(serving)) {
            Ok(Ok(variables)) => Ok(variables),
            Ok(Err(status)) => Err(no_environment(&format!("it ended early ({status})"))),
            Err(error) => Err(no_environment(&error.to_string())),
        }
    }

    /// The shell is interactive too, since that is where most people's rc files export their keys.
    fn ask_shell(&self, serving: &Serving) -> io::Result<Outcome<Variables>> {
        let mut command = Command::new(login_shell());
        command.args(["-l", "-i", "-c", r#"exec /bin/sh -c "$ABIDE_SCRIPT""#]).current_dir(&self.dir);
        command.env_clear().envs(bare_environment());
        command.env("ABIDE_DIR", &self.dir).env("ABIDE_SCRIPT", PRINT_ENVIRONMENT);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        serving.cancellation.run(&mut command, Signal::KILL, wait_for_answer)
    }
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

/// What is to be masked. The machine works out the values, since a path on it is no secret.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Secrets {
    pub environments: Vec<Variables>,
    pub tokens: Vec<String>,
}

impl Secrets {
    pub(crate) fn values(&self) -> Vec<String> {
        let mut values: Vec<String> = self.environments.iter().flat_map(secrets_in).collect();
        values.extend(self.tokens.iter().cloned());
        values
    }
}

/// The values that look like keys or tokens, as they are and as JSON would print them.
pub(crate) fn secrets_in(variables: &Variables) -> Vec<String> {
    let mut secrets = Vec::new();
    for (name, value) in variables {
        if is_named_like_a_secret(name, value) && is_distinctive(value) {
            let json = serde_json::Value::from(value.as_str()).to_string();
            secrets.push(value.clone());
            secrets.push(json[1..json.len() - 1].to_owned());
        }
    }
    secrets.dedup();
    secrets
}

fn is_named_like_a_secret(name: &str, value: &str) -> bool {
    const WORDS: [&str; 7] = ["APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIALS", "HEADERS"];
    let name = name.to_uppercase();
    // Many things have a key that is no secret, such as a project or a partition.
    let looks_random = value.len() >= 20 && value.contains(|c: char| c.is_ascii_digit());
    name.split('_').any(|word| WORDS.contains(&word) || word == "KEY" && looks_random)
        || ["API_KEY", "ACCESS_KEY", "PRIVATE_KEY"].iter().any(|words| name.contains(words))
}

/// Masking a word, a number or a path would garble a transcript that has it for other reasons.
fn is_distinctive(value: &str) -> bool {
    let is_word = value.len() < 16 && value.chars().all(char::is_alphabetic);
    value.len() >= 8 && !is_word && value.parse::<f64>().is_err() && !Path::new(value).exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_secrets_and_words_numbers_and_paths_are_not() {
        let variables = [
            ("ANTHROPIC_API_KEY", "sk-ant-123456"),
            ("DB_PASSWORD", "a\"b-123456"),
            ("KEYBOARD", "us-international"),
            ("SONAR_PROJECT_KEY", "shop-backend-2"),
            ("STRIPE_KEY", "rk_0123456789abcdefgh"),
            ("POSTGRES_PASSWORD", "postgres"),
            ("TOKEN_LIMIT", "100000000"),
            ("TOKEN_FILE", "/dev/null"),
        ];
        let found = secrets_in(&variables.map(|(name, value)| (name.into(), value.into())).into());
        assert_eq!(found, ["sk-ant-123456", "a\"b-123456", "a\\\"b-123456", "rk_0123456789abcdefgh"]);
    }
}

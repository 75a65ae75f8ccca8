//! The token that the user's `token_command` prints.

use std::sync::Mutex;

use abide_core::problem::Code;

use crate::error::{ForgeError, Result, Retry};
use crate::program::{self, Environment};
use crate::repository::Repository;

const KEPT_BYTES: usize = 64 << 10;

/// The token is remembered until the forge refuses it, because a password manager may ask the user each time.
#[derive(Default)]
pub struct Token(Mutex<Option<String>>);

impl Token {
    /// Returns `None` if no command is configured.
    pub async fn get(&self, repository: &Repository, env: &Environment) -> Result<Option<String>> {
        let Some(command) = &repository.token_command else { return Ok(None) };
        let remembered = self.0.lock().unwrap().clone();
        if remembered.is_some() {
            return Ok(remembered);
        }
        let token = run_command(command, &repository.host, env).await?;
        *self.0.lock().unwrap() = Some(token.clone());
        Ok(Some(token))
    }

    pub fn forget(&self) {
        *self.0.lock().unwrap() = None;
    }
}

pub fn missing(repository: &Repository) -> ForgeError {
    let host = &repository.host;
    let hint = format!(
        "make one at {}/user/settings/applications, and set `token_command` under [forges.\"{host}\"] in config.toml",
        repository.forge_url
    );
    ForgeError::lasting(Code::Setup, format!("abide has no token for {host}"), hint)
}

/// The token is the first line, as it is for `pass`. No error quotes stdout, which may hold a secret.
async fn run_command(command: &str, host: &str, env: &Environment) -> Result<String> {
    let failure = |cause: &str| {
        let message = format!("the `token_command` for {host} {cause}");
        ForgeError::lasting(Code::Setup, message, "make it print the token without asking anything")
    };
    let mut shell = program::command("/bin/sh", env);
    shell.args(["-c", command]);
    let output = match program::run(shell, &[], KEPT_BYTES).await {
        Ok(output) => output,
        // A password manager that is locked waits for the user, who may be back later.
        Err(error) => {
            return Err(ForgeError { retry: Retry::Soon, ..failure(&format!("did not finish: {error}")) });
        }
    };
    if !output.succeeded() {
        return Err(failure(&format!("failed: {}", output.complaint())));
    }
    let stdout = String::from_utf8_lossy(&output.stdout);
    let token = stdout.lines().next().unwrap_or_default().trim();
    if token.is_empty() || !token.chars().all(|letter| letter.is_ascii_graphic()) {
        return Err(failure("printed no token"));
    }
    Ok(token.into())
}

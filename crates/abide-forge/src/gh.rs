//! Sends a request to GitHub through `gh`, which holds the user's sign-in.

use std::io;

use abide_core::problem::Code;
use tokio::process::Command;

use crate::error::{ForgeError, Result};
use crate::http::{Request, Response};
use crate::program::{self, Environment, Output};
use crate::repository::Repository;

const EXIT_NOT_SIGNED_IN: i32 = 4;
/// Without this option, a recent `gh` prints no log that has colours. An older one does not know it.
const ALLOW_ESCAPES: &str = "--allow-escape-sequences";

/// With no `token`, `gh` uses its own.
pub async fn send(
    repository: &Repository,
    env: &Environment,
    token: Option<&str>,
    request: &Request<'_>,
) -> Result<Response> {
    let run = async |options: &[&str]| {
        let mut gh = command(repository, env, token);
        gh.args(options);
        let input = add_request(&mut gh, request);
        program::run(gh, input.as_bytes(), request.kept_bytes()).await
    };
    let is_log = matches!(request, Request::GetLog { .. });
    let mut output = if is_log { run(&[ALLOW_ESCAPES]).await } else { run(&[]).await };
    if is_log && output.as_ref().is_ok_and(|output| output.stderr.contains("unknown flag")) {
        output = run(&[]).await;
    }
    match output {
        Ok(output) => read_response(repository, &output),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(ForgeError::lasting(
            Code::Setup,
            "`gh` is not installed, and abide reaches GitHub through it",
            "install it from https://cli.github.com, and run `gh auth login`",
        )),
        Err(error) => Err(ForgeError::unreachable(&repository.host, &format!("gh: {error}"))),
    }
}

pub fn how_to_sign_in(repository: &Repository) -> String {
    format!("run `gh auth login --hostname {}`", repository.web_host_name())
}

fn command(repository: &Repository, env: &Environment, token: Option<&str>) -> Command {
    let mut gh = program::command("gh", env);
    // The host is always named, since `GH_HOST` would otherwise choose it.
    gh.args(["api", "--include"]).arg(format!("--hostname={}", repository.web_host_name()));
    gh.arg("--header=Accept: application/vnd.github+json");
    gh.env("GH_PROMPT_DISABLED", "1").env("GH_NO_UPDATE_NOTIFIER", "1");
    // Each of these would put colours or traces into the output.
    for name in ["CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "DEBUG"] {
        gh.env_remove(name);
    }
    if let Some(token) = token {
        gh.env("GH_TOKEN", token).env("GH_ENTERPRISE_TOKEN", token);
    }
    gh
}

/// Returns what has to go to stdin. A body goes that way, because `gh` gives some values of fields a meaning.
fn add_request(gh: &mut Command, request: &Request) -> String {
    let mut input = String::new();
    match request {
        Request::Get { etag: Some(etag), .. } => {
            gh.arg(format!("--header=If-None-Match: {etag}"));
        }
        Request::Post { body, .. } => {
            gh.args(["--method=POST", "--input=-"]);
            input = body.to_string();
        }
        Request::Get { etag: None, .. } | Request::GetLog { .. } => {}
    }
    gh.args(["--", request.path()]);
    input
}

fn read_response(repository: &Repository, output: &Output) -> Result<Response> {
    if output.code == Some(EXIT_NOT_SIGNED_IN) {
        let message = format!("`gh` is not signed in to {}", repository.web_host_name());
        return Err(ForgeError::lasting(Code::Setup, message, how_to_sign_in(repository)));
    }
    // `gh` fails for every status from 300 up. If it fails with a lower one, the body was cut off.
    match Response::parse(&output.stdout) {
        Some(response) if output.succeeded() || !response.is_success() => Ok(response),
        _ => Err(ForgeError::unreachable(&repository.host, output.complaint())),
    }
}

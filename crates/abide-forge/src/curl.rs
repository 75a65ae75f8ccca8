//! Sends a request to Gitea or Forgejo through `curl`. It follows no redirect, so the token goes to one host only.

use std::io;

use abide_core::problem::Code;

use crate::error::{ForgeError, Result};
use crate::http::{Request, Response};
use crate::program::{self, Environment, Output};
use crate::repository::Repository;

pub async fn send(
    repository: &Repository,
    env: &Environment,
    token: &str,
    request: &Request<'_>,
) -> Result<Response> {
    let mut curl = program::command("curl", env);
    // `--disable` has to come first. It keeps out `~/.curlrc`, which could turn on redirects or change the output.
    curl.args(["--disable", "--silent", "--show-error", "--include", "--suppress-connect-headers"]);
    curl.args(["--globoff", "--proto", "=http,https", "--connect-timeout", "15"]);
    // The rest goes to stdin, since any user of this computer can read a program's arguments.
    curl.args(["--config", "-"]);
    let options = options(repository, token, request);

    match program::run(curl, options.as_bytes(), request.kept_bytes()).await {
        Ok(output) => read_response(repository, &output),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(ForgeError::lasting(
            Code::Setup,
            format!("`curl` is not installed, and abide reaches {} through it", repository.host),
            "install curl",
        )),
        Err(error) => Err(ForgeError::unreachable(&repository.host, &format!("curl: {error}"))),
    }
}

fn options(repository: &Repository, token: &str, request: &Request) -> String {
    let mut options = option("url", &format!("{}/api/v1/{}", repository.forge_url, request.path()));
    options += &option("header", &format!("Authorization: token {token}"));
    match request {
        Request::Get { etag: Some(etag), .. } => {
            options += &option("header", &format!("If-None-Match: {etag}"))
        }
        Request::Post { body, .. } => {
            options += &option("header", "Content-Type: application/json");
            options += &option("data-raw", &body.to_string());
        }
        Request::Get { etag: None, .. } | Request::GetLog { .. } => {}
    }
    options
}

/// Returns one line of a configuration file for curl.
fn option(name: &str, value: &str) -> String {
    let quoted = value.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n").replace('\r', r"\r");
    format!("{name} = \"{quoted}\"\n")
}

fn read_response(repository: &Repository, output: &Output) -> Result<Response> {
    const UNSUPPORTED_PROTOCOL: i32 = 1;
    const MALFORMED_URL: i32 = 3;
    const UNTRUSTED_CERTIFICATE: i32 = 60;

    let host = &repository.host;
    let needs_mending = |hint: &str| {
        let message = format!("{host} cannot be reached: {}", output.complaint());
        Err(ForgeError::lasting(Code::Setup, message, hint))
    };
    match output.code {
        Some(0) => {
            Response::parse(&output.stdout).ok_or_else(|| ForgeError::unreadable(host, "it is not HTTP"))
        }
        Some(UNSUPPORTED_PROTOCOL | MALFORMED_URL) => {
            needs_mending("correct the forge's `url` in config.toml")
        }
        Some(UNTRUSTED_CERTIFICATE) => needs_mending(
            "add the authority that signed its certificate to the system's, or to `CURL_CA_BUNDLE`",
        ),
        _ => Err(ForgeError::unreachable(host, output.complaint())),
    }
}

//! `run` and `send`.

use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use abide_core::Refusal;
use abide_core::model::{MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS, MAX_TEXT_BYTES};
use abide_host::Problem;
use abide_host::api::wire::{Accepted, NewMessage, NewThread, UploadId, Uploaded};

use super::set::permitted_mode;
use crate::args::Message;
use crate::client::{Call, Client, own_env, thread_path};
use crate::failure::{Exit, Failure, Result};
use crate::follow::{Purpose, follow};

pub async fn run(
    client: &Client,
    message: Message,
    agent: Option<String>,
    dir: Option<PathBuf>,
    worktree: bool,
) -> Result {
    let dir = absolute(&dir.unwrap_or(".".into()))?;
    let prompt = read_prompt(message.prompt.clone())?;
    let new = NewThread {
        prompt,
        dir,
        worktree,
        agent,
        model: message.settings.model.clone(),
        effort: message.settings.effort.clone(),
        mode: permitted_mode(client, message.settings.mode.clone(), true).await?,
        attachments: upload(client, &message.attach).await?,
        env: own_env(),
    };
    deliver(client, Call::post("/api/threads".into(), &new), &message).await
}

pub async fn send(client: &Client, thread: &str, message: Message, steer: bool) -> Result {
    let new = NewMessage {
        prompt: read_prompt(message.prompt.clone())?,
        steer,
        model: message.settings.model.clone(),
        effort: message.settings.effort.clone(),
        mode: permitted_mode(client, message.settings.mode.clone(), false).await?,
        attachments: upload(client, &message.attach).await?,
        env: own_env(),
    };
    deliver(client, Call::post(thread_path(thread, "/messages"), &new), &message).await
}

async fn deliver(client: &Client, call: Call, message: &Message) -> Result {
    client.give_up_after(message.waiting.timeout);
    let accepted: Accepted = client.call(&call.keyed(message.key.as_deref())).await?;
    match (message.detach, message.waiting.json) {
        (true, true) => super::print_json(&accepted)?,
        (true, false) => writeln!(std::io::stdout(), "{}", accepted.id)?,
        _ => {
            return follow(
                client,
                &accepted.id,
                accepted.message.map_or(Purpose::Wait, Purpose::Message),
                &message.waiting,
            )
            .await;
        }
    }
    Ok(Exit::Completed)
}

pub fn read_prompt(argument: Option<String>) -> Result<String> {
    match argument {
        // A prompt may start with a hyphen, but one word after two is a mistyped option.
        Some(word) if is_option(&word) && !std::env::args_os().any(|arg| arg == "--") => Err(Exit::Usage
            .because(
                format!("there is no option {word}"),
                "see --help; if it is the prompt, put `--` before it",
            )),
        Some(prompt) if prompt != "-" => Ok(prompt),
        _ => {
            if std::io::stdin().is_terminal() {
                eprintln!("Type the message, and end it with Ctrl-D on a line of its own.");
            }
            // CRLF and a byte-order mark do not count toward the limit, which the host applies exactly.
            let (limit, mut bytes) = (2 * MAX_TEXT_BYTES + 8, Vec::new());
            if std::io::stdin().take(limit as u64).read_to_end(&mut bytes)? == limit {
                return Err(refused(Refusal::TextTooLong));
            }
            String::from_utf8(bytes).map_err(|_| {
                Exit::Usage
                    .because("the message is not UTF-8 text", "convert it, or pass the file with --attach")
            })
        }
    }
}

fn is_option(word: &str) -> bool {
    word.strip_prefix("--").is_some_and(|name| {
        name.starts_with(|c: char| c.is_ascii_alphabetic()) && !name.contains(char::is_whitespace)
    })
}

fn refused(refusal: Refusal) -> Failure {
    Problem::from(refusal).into()
}

pub fn absolute(dir: &Path) -> Result<String> {
    let dir = std::path::absolute(dir).map_err(|error| {
        Exit::Usage.because(format!("cannot find the directory to work in: {error}"), "name one with --dir")
    })?;
    Ok(text_of(&dir)?.into())
}

fn text_of(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Exit::Usage.because(format!("the name of {} is not valid UTF-8", path.display()), "rename it")
    })
}

async fn upload(client: &Client, paths: &[PathBuf]) -> Result<Vec<Uploaded>> {
    if paths.len() > MAX_ATTACHMENTS {
        return Err(refused(Refusal::TooManyAttachments));
    }
    let mut uploads = Vec::new();
    for path in paths {
        let name = text_of(path.file_name().map_or(path, Path::new))?.to_owned();
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_ATTACHMENT_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| {
                Exit::Usage
                    .because(format!("cannot attach {}: {error}", path.display()), "name a readable file")
            })?;
        if bytes.len() as u64 > MAX_ATTACHMENT_BYTES {
            return Err(refused(Refusal::AttachmentTooLarge(name)));
        }
        let UploadId { id } = client.call(&Call::upload(bytes)).await?;
        uploads.push(Uploaded { id, name });
    }
    Ok(uploads)
}

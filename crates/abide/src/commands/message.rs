//! `run` and `send`.

use std::io::Write;
use std::path::{Path, PathBuf};

use abide_api::{Accepted, NewMessage, NewThread, UploadId, Uploaded};

use super::answer::is_run_by_agent;
use super::set::permitted_mode;
use crate::args::Message;
use crate::client::{ApiCall, Client, own_env, thread_path};
use crate::content::{AttachedFile, Content, text_of};
use crate::failure::{Exit, Result};
use crate::follow::{Purpose, follow};

/// What only a new thread can be given.
pub struct Start {
    pub agent: Option<String>,
    pub dir: Option<PathBuf>,
    pub worktree: bool,
    pub trust: bool,
}

pub async fn run(client: &Client, message: Message, Start { agent, dir, worktree, trust }: Start) -> Result {
    if trust && is_run_by_agent(&client.starter.home) {
        return Err(Exit::Failed.because("an agent may not trust a folder", "leave it to the user"));
    }
    let dir = absolute(&dir.unwrap_or(".".into()))?;
    let Content { prompt, files } = Content::read(&message)?;
    let new = NewThread {
        prompt,
        dir,
        worktree,
        trust,
        agent,
        model: message.settings.model.clone(),
        effort: message.settings.effort.clone(),
        mode: permitted_mode(client, message.settings.mode.clone(), true).await?,
        attachments: upload(client, files).await?,
        env: own_env(),
    };
    deliver(client, ApiCall::post("/api/threads".into(), &new), &message).await
}

pub async fn send(client: &Client, thread: &str, message: Message, steer: bool) -> Result {
    let Content { prompt, files } = Content::read(&message)?;
    let new = NewMessage {
        prompt,
        steer,
        model: message.settings.model.clone(),
        effort: message.settings.effort.clone(),
        mode: permitted_mode(client, message.settings.mode.clone(), false).await?,
        attachments: upload(client, files).await?,
        env: own_env(),
    };
    deliver(client, ApiCall::post(thread_path(thread, "/messages"), &new), &message).await
}

async fn deliver(client: &Client, call: ApiCall, message: &Message) -> Result {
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

pub fn absolute(dir: &Path) -> Result<String> {
    let dir = std::path::absolute(dir).map_err(|error| {
        Exit::Usage.because(format!("cannot find the directory to work in: {error}"), "name one with --dir")
    })?;
    Ok(text_of(&dir)?.into())
}

async fn upload(client: &Client, files: Vec<AttachedFile>) -> Result<Vec<Uploaded>> {
    let mut uploads = Vec::new();
    for AttachedFile { name, bytes } in files {
        let UploadId { id } = client.call(&ApiCall::upload(bytes)).await?;
        uploads.push(Uploaded { id, name });
    }
    Ok(uploads)
}

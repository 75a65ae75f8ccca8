//! `run`, `send` and `fork`.

use std::io::Write;
use std::path::Path;

use abide_api::client::{ApiCall, thread_path};
use abide_api::{Accepted, CallerEnv, NewFork, NewMessage, NewThread, UploadId, Uploaded};

use super::calling_agent::{check_mode, forbid_to_agents, mode_for_new_thread};
use super::follow::{self, Purpose};
use super::input::{AttachedFile, MessageInput, absolute_dir};
use super::print_notes;
use crate::args::{self, Message};
use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::print_json;

pub async fn start_thread(client: &Client, args: args::Run) -> Result {
    let args::Run { message, agent, dir, worktree, trust } = args;
    if trust {
        forbid_to_agents(client.home(), "trust a folder")?;
    }
    let dir = absolute_dir(dir.as_deref().unwrap_or(Path::new(".")))?;
    let MessageInput { prompt, files } = MessageInput::read(&message)?;
    let mode = mode_for_new_thread(client, message.settings.mode.clone()).await?;
    let attachments = upload(client, files).await?;
    let body = NewThread {
        prompt,
        dir,
        worktree,
        trust,
        agent,
        model: message.settings.model.clone(),
        effort: message.settings.effort.clone(),
        mode,
        attachments,
        env: Some(CallerEnv::of_this_process()),
    };
    send_and_follow(client, ApiCall::post("/api/threads", &body), &message).await
}

pub async fn send(client: &Client, thread: &str, message: Message, steer: bool) -> Result {
    let MessageInput { prompt, files } = MessageInput::read(&message)?;
    check_mode(client, message.settings.mode.as_ref()).await?;
    let attachments = upload(client, files).await?;
    let body = NewMessage {
        prompt,
        steer,
        model: message.settings.model.clone(),
        effort: message.settings.effort.clone(),
        mode: message.settings.mode.clone(),
        attachments,
        env: Some(CallerEnv::of_this_process()),
    };
    send_and_follow(client, ApiCall::post(thread_path(thread, "/messages"), &body), &message).await
}

pub async fn fork(client: &Client, args: args::Fork) -> Result {
    let args::Fork { thread, mut message, at, agent } = args;
    let mut body = NewFork {
        at,
        agent,
        model: message.settings.model.clone(),
        effort: message.settings.effort.clone(),
        mode: mode_for_new_thread(client, message.settings.mode.clone()).await?,
        env: Some(CallerEnv::of_this_process()),
        ..NewFork::default()
    };
    if message.prompt.is_some() {
        let MessageInput { prompt, files } = MessageInput::read(&message)?;
        body.prompt = Some(prompt);
        body.attachments = upload(client, files).await?;
    } else if message.attach.is_empty() {
        message.detach = true;
    } else {
        return Err(Exit::Usage.because("an attachment needs a message", "give a prompt too"));
    }
    send_and_follow(client, ApiCall::post(thread_path(&thread, "/fork"), &body), &message).await
}

/// With `--detach`, this prints what the host accepted in place of following the thread.
async fn send_and_follow(client: &Client, mut call: ApiCall, message: &Message) -> Result {
    if let Some(timeout) = message.waiting.timeout {
        client.give_up_after(timeout);
    }
    if let Some(key) = &message.key {
        call = call.with_key(key);
    }
    let accepted: Accepted = client.call(&call).await?;
    print_notes(&accepted.notes);

    if !message.detach {
        let purpose = accepted.message.map_or(Purpose::Wait, Purpose::Message);
        return follow::run(client, &accepted.id, purpose, &message.waiting).await;
    }
    if message.waiting.json {
        print_json(&accepted)?;
    } else {
        writeln!(std::io::stdout(), "{}", accepted.id)?;
    }
    Ok(Exit::Completed)
}

async fn upload(client: &Client, files: Vec<AttachedFile>) -> Result<Vec<Uploaded>> {
    let mut uploads = Vec::new();
    for AttachedFile { name, bytes } in files {
        let UploadId { id } = client.call(&ApiCall::upload(bytes)).await?;
        uploads.push(Uploaded { id, name });
    }
    Ok(uploads)
}

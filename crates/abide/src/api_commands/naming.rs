//! Turning what the user calls a thread into its id. This is done once, before a command begins, so the command
//! stays with that thread even if a name or `last` comes to mean another.

use std::path::Path;

use abide_api::ThreadName;
use abide_api::client::{ApiCall, escape};
use abide_core::names::{LAST_THREAD, looks_like_id};

use super::input::absolute_dir;
use crate::args::Command;
use crate::client::Client;
use crate::failure::Result;

pub async fn put_ids_for_names(command: &mut Command) -> Result<()> {
    // The command's own client starts its clock later, once it has read its input, and it gives any warning.
    let client = Client::new()?;
    client.silence_version_warning();
    if let Some(timeout) = command.timeout() {
        client.give_up_after(timeout);
    }
    for thread in command.threads_mut() {
        if thread == LAST_THREAD {
            *thread = last_in_this_project(&client).await?;
        } else if !looks_like_id(thread) {
            *thread = client.thread(thread).await?.id;
        }
    }
    Ok(())
}

async fn last_in_this_project(client: &Client) -> Result<String> {
    let dir = absolute_dir(Path::new("."))?;
    let last: ThreadName =
        client.call(&ApiCall::get(format!("/api/last-thread?dir={}", escape(&dir)))).await?;
    Ok(last.id)
}

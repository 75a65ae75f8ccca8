//! `export`.

use std::io::Write;

use abide_api::client::{ApiCall, CallError, thread_path};

use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::text::clean;

pub async fn run(client: &Client, thread: &str, json: bool) -> Result {
    let call = ApiCall::get(thread_path(thread, &format!("/export?json={json}")));
    let body = client.stream(&call).await?.ok_or(CallError::HostGone)?;
    let bytes = body.bytes().await?;
    let text = String::from_utf8_lossy(&bytes);
    let output = if json { format!("{text}\n") } else { clean(&text) };
    std::io::stdout().write_all(output.as_bytes())?;
    Ok(Exit::Completed)
}

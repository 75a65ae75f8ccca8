//! `export`, `delete`, `backup` and `restore`.

use std::io::{IsTerminal, Write};
use std::path::Path;

use abide_api::ThreadPage;
use abide_host::Home;
use http_body_util::BodyExt;
use hyper::Method;
use indicatif::DecimalBytes;

use crate::client::{ApiCall, Client, thread_path};
use crate::failure::{Exit, Result};
use crate::terminal::text::{clean, count, fit};
use crate::terminal::{confirm, print};

pub async fn export(client: &Client, thread: &str, json: bool) -> Result {
    let gone = || Exit::Failed.because("the host went away", "run it again");
    let body = client
        .stream(&ApiCall::get(thread_path(thread, &format!("/export?json={json}"))))
        .await?
        .ok_or_else(gone)?;
    let bytes = body.collect().await.map_err(|_| gone())?.to_bytes();
    let text = String::from_utf8_lossy(&bytes);
    std::io::stdout().write_all(if json { format!("{text}\n") } else { clean(&text) }.as_bytes())?;
    Ok(Exit::Completed)
}

pub async fn delete(client: &Client, thread: &str, yes: bool) -> Result {
    let ThreadPage { page, .. } = client.call(&ApiCall::get(thread_path(thread, "?limit=1"))).await?;
    let asks = !yes && std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    if asks && !confirm(&format!("Delete “{}” and its subagents for good", fit(&page.thread.title, 60)))?
    {
        return Err(Exit::Failed.because("not deleted", ""));
    }
    super::store(client, ApiCall::new(Method::DELETE, thread_path(&page.thread.id, ""), &())).await
}

pub fn back_up(file: &Path) -> Result {
    let checked = Home::find()?.back_up(&std::path::absolute(file)?)?;
    print(&[format!(
        "Wrote {} to {} ({}).",
        count(checked.threads as u64, "thread"),
        file.display(),
        DecimalBytes(file.metadata()?.len())
    )])?;
    Ok(Exit::Completed)
}

pub fn restore(file: &Path) -> Result {
    let (checked, aside) = Home::find()?.restore(file)?;
    print(&[
        format!("Restored {}. Those that were at work are stopped.", count(checked.threads as u64, "thread")),
        format!("What was here before is in {}.", aside.display()),
    ])?;
    Ok(Exit::Completed)
}

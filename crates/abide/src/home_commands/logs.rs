//! `logs`. The host's log is read from its file, since it is most wanted when no host will start.

use std::io::{self, Write};
use std::time::Duration;

use abide_api::LogPiece;
use abide_api::client::{ApiCall, thread_path};
use abide_keeper::{LogText, TextLog};

use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::text::clean;

/// Nothing tells of a write to a log, which may be on another machine. So it is looked at this often, as `tail` does.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(250);

pub async fn run(client: &Client, thread: Option<&str>, follow: bool) -> Result {
    let mut piece = read_all(client, thread).await?;
    if piece.text.is_empty() {
        let whose =
            if thread.is_some() { "No stderr of its agent has been recorded" } else { "The log is empty" };
        eprintln!("{whose} so far.");
    }
    loop {
        io::stdout().write_all(clean(&piece.text).as_bytes())?;
        io::stdout().flush()?;
        if !follow {
            return Ok(Exit::Completed);
        }
        tokio::time::sleep(FOLLOW_INTERVAL).await;
        if let Some(later) = read_on(client, thread, piece.next).await? {
            piece = later;
        } else {
            piece.text.clear();
        }
    }
}

async fn read_all(client: &Client, thread: Option<&str>) -> Result<LogPiece> {
    match thread {
        Some(thread) => client.call(&agent_log_call(thread, None)).await,
        None => read_host_log(client, None),
    }
}

/// It is `None` while no host runs. Following a log must not bring back a host that the user has stopped.
async fn read_on(client: &Client, thread: Option<&str>, from: u64) -> Result<Option<LogPiece>> {
    match thread {
        Some(thread) => client.call_if_running(&agent_log_call(thread, Some(from))).await,
        None => read_host_log(client, Some(from)).map(Some),
    }
}

fn agent_log_call(thread: &str, from: Option<u64>) -> ApiCall {
    let query = from.map(|from| format!("?from={from}")).unwrap_or_default();
    ApiCall::get(thread_path(thread, &format!("/log{query}")))
}

fn read_host_log(client: &Client, from: Option<u64>) -> Result<LogPiece> {
    let LogText { text, next } = TextLog(client.home().log()).read(from)?;
    Ok(LogPiece { text, next })
}

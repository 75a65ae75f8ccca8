//! `import`, and `open`, which takes a thread back to its agent's own terminal.

use std::io;

use abide_api::client::{ApiCall, thread_path};
use abide_api::{CallerEnv, Conversation, Handover, Imported, NewHandover, NewImport, WithEnv};
use abide_core::model::LOCAL;
use abide_core::view::{TerminalKind, ThreadState};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::signal::unix::{SignalKind, signal};

use super::background::confirm_end_of_work;
use super::calling_agent::forbid_to_agents;
use super::shell;
use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::format::{ago, count, home_relative, short_id};
use crate::terminal::style::{DIM, paint};
use crate::terminal::text::{clean, fit, pad};
use crate::terminal::window::line_width;
use crate::terminal::{print, print_json};

/// Codex's ids start with the time, so it takes this many characters to tell two apart.
const SHOWN_ID_LENGTH: usize = 18;

pub async fn run(client: &Client, id: Option<String>, all: bool, json: bool) -> Result {
    let mut conversations: Vec<Conversation> = client.call(&post_with_env("/api/conversations")).await?;
    if let Some(id) = id {
        let conversation = find_by_id(conversations, &id)?;
        import_all(client, vec![conversation], json).await
    } else if all {
        conversations.retain(|conversation| conversation.has_new);
        import_all(client, conversations, json).await
    } else {
        list(&conversations, json)
    }
}

pub async fn open_in_agent(client: &Client, thread: &str, has_agreed: bool) -> Result {
    let mut summary = client.thread(thread).await?;
    if summary.machine != LOCAL {
        forbid_to_agents(client.home(), "use a thread's terminal")?;
        shell::require_console(&summary.id)?;
    }
    // The agent's own terminal takes the wake-ups over.
    summary.background.retain(|entry| !entry.is_wake_up);
    let is_at_work = matches!(summary.state, ThreadState::Working | ThreadState::Waiting);
    if is_at_work {
        // The host is going to refuse, so there is nothing to agree to.
        summary.background.clear();
    } else {
        confirm_end_of_work(&summary, has_agreed)?;
    }
    let ends_background = summary.background.into_iter().map(|command| command.id).collect();
    let body = NewHandover { ends_background, env: Some(CallerEnv::of_this_process()) };
    let handover: Handover = client.call(&ApiCall::post(thread_path(thread, "/handover"), &body)).await?;
    if handover.is_in_terminal {
        return attach_to_agent(client, &summary.id, &handover.agent).await;
    }
    let Some(CallerEnv(variables)) = handover.env else {
        return Err(Exit::Failed.because("the host is older than this command", "run `abide host restart`"));
    };
    // The keys that send these signals are meant for the agent, so this process catches and ignores them.
    let _interrupts = signal(SignalKind::interrupt())?;
    let _quits = signal(SignalKind::quit())?;

    let mut agent = tokio::process::Command::new(&handover.command[0]);
    agent.args(&handover.command[1..]).current_dir(handover.dir).env_clear().envs(variables);
    let status = agent.status().await?;

    let call = post_with_env(&thread_path(thread, "/import"));
    let imported = import_in_pieces(client, &call, |_| {}).await?;
    print_result(&imported, &format!("Back from {}", handover.agent))?;
    Ok(if status.success() { Exit::Completed } else { Exit::Failed })
}

/// On another machine the agent's own terminal runs under a keeper, so the user can leave it and come back.
async fn attach_to_agent(client: &Client, thread: &str, agent: &str) -> Result {
    let Some(end) = shell::attach(client, thread, TerminalKind::Agent).await? else {
        eprintln!("Detached. {} runs on, and `abide open {thread:.8}` returns to it.", clean(agent));
        return Ok(Exit::Completed);
    };
    if end.status.is_none() {
        eprintln!("{}", clean(&end.text));
    }
    let call = ApiCall::post(thread_path(thread, "/import"), &WithEnv::default());
    let imported = import_in_pieces(client, &call, |_| {}).await?;
    print_result(&imported, &format!("Back from {agent}"))?;
    Ok(if end.status == Some(0) { Exit::Completed } else { Exit::Failed })
}

fn post_with_env(path: &str) -> ApiCall {
    ApiCall::post(path, &WithEnv { env: Some(CallerEnv::of_this_process()) })
}

fn find_by_id(mut conversations: Vec<Conversation>, prefix: &str) -> Result<Conversation> {
    conversations.retain(|conversation| conversation.id.to_lowercase().starts_with(&prefix.to_lowercase()));
    let message = match conversations.len() {
        1 => return Ok(conversations.remove(0)),
        0 => format!("no conversation's id starts with {prefix:?}"),
        _ => format!("several conversations' ids start with {prefix:?}"),
    };
    Err(Exit::Failed.because(message, "`abide import` lists them"))
}

async fn import_all(client: &Client, conversations: Vec<Conversation>, json: bool) -> Result {
    let total_bytes = conversations.iter().map(|conversation| conversation.bytes).sum();
    let style = ProgressStyle::with_template("{wide_bar} {decimal_bytes} of {decimal_total_bytes}")
        .expect("the template is sound");
    let bar = ProgressBar::new(total_bytes).with_style(style);

    let mut results = Vec::new();
    let mut exit = Exit::Completed;
    // The oldest is imported first, so that a search finds the newest first.
    for Conversation { agent, file, title, bytes, .. } in conversations.into_iter().rev() {
        let body = NewImport { agent, file, env: Some(CallerEnv::of_this_process()) };
        let call = ApiCall::post("/api/imports", &body);
        let bytes_before = bar.position();
        let show_progress = |fraction: f64| bar.set_position(bytes_before + (fraction * bytes as f64) as u64);
        match import_in_pieces(client, &call, show_progress).await {
            Ok(imported) if json => results.push(imported),
            Ok(imported) => bar.suspend(|| print_result(&imported, &title))?,
            // A conversation that cannot be read does not keep the rest out.
            Err(failure) => exit = bar.suspend(|| failure.report()),
        }
        show_progress(1.0);
    }
    bar.finish_and_clear();

    if json {
        print_json(&results)?;
    } else if total_bytes == 0 {
        eprintln!("There is nothing new to import.");
    }
    Ok(exit)
}

/// Makes `call` until the import is done, and adds its pieces up. `show_progress` is told what fraction of
/// the conversation has been read.
async fn import_in_pieces(client: &Client, call: &ApiCall, show_progress: impl Fn(f64)) -> Result<Imported> {
    let mut earlier = Imported::default();
    loop {
        let mut piece: Imported = client.call(call).await?;
        show_progress(piece.read_bytes as f64 / piece.total_bytes.max(1) as f64);
        piece.count_in(earlier);
        if piece.done {
            return Ok(piece);
        }
        earlier = piece;
    }
}

fn print_result(imported: &Imported, title: &str) -> io::Result<()> {
    let added = match imported.added {
        0 => "nothing new".into(),
        items => format!("{} added", count(items as u64, "item")),
    };
    let title = fit(title, line_width().saturating_sub(32));
    print(&[format!("{}  {title}  {}", short_id(&imported.thread), paint(DIM, &added))])?;
    for (reason, lines) in &imported.skipped {
        eprintln!("          skipped {}: {}", count(*lines, "line"), clean(reason));
    }
    Ok(())
}

fn list(conversations: &[Conversation], json: bool) -> Result {
    if json {
        print_json(&conversations)?;
    } else if conversations.is_empty() {
        eprintln!("Claude Code, Codex and OpenCode have no conversation on this machine.");
    } else {
        let lines: Vec<String> = conversations.iter().map(conversation_line).collect();
        print(&lines)?;
        eprintln!("Import one with `abide import ID`, or all with `abide import --all`.");
    }
    Ok(Exit::Completed)
}

fn conversation_line(conversation: &Conversation) -> String {
    let id: String = conversation.id.chars().take(SHOWN_ID_LENGTH).collect();
    let state = match &conversation.thread {
        Some(thread) if conversation.has_new => format!("grown {}", short_id(thread)),
        Some(thread) => format!("in {}", short_id(thread)),
        None if conversation.has_new => "new".into(),
        None => "deleted".into(),
    };
    let agent = pad(&conversation.agent, 8);
    let dir = pad(&fit(&home_relative(&conversation.dir), 24), 24);
    let facts = paint(DIM, &format!("{:>4}  {agent}  {dir}", ago(conversation.updated_at)));
    let title = fit(&conversation.title, line_width().saturating_sub(78).max(20));
    format!("{}  {}  {facts}  {title}", fit(&id, SHOWN_ID_LENGTH), pad(&state, 14))
}

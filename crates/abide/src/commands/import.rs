//! `import`, and `open`, which goes the other way.

use std::collections::BTreeMap;

use abide_api::{Conversation, Handover, Imported, NewImport, WithEnv};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::signal::unix::{SignalKind, signal};

use crate::client::{ApiCall, Client, own_env, thread_path};
use crate::failure::{Exit, Result};
use crate::terminal::print;
use crate::terminal::style::{DIM, paint};
use crate::terminal::text::{ago, clean, count, fit, home_relative, pad, short_id, width};

pub async fn run(client: &Client, id: Option<String>, all: bool, json: bool) -> Result {
    let mut found: Vec<Conversation> =
        client.call(&ApiCall::post("/api/conversations".into(), &WithEnv { env: own_env() })).await?;
    match id.map(|id| id.to_lowercase()) {
        Some(id) => {
            found.retain(|conversation| conversation.id.starts_with(&id));
            if found.len() != 1 {
                let why = if found.is_empty() {
                    "no conversation's id starts"
                } else {
                    "several conversations' ids start"
                };
                return Err(Exit::Failed.because(format!("{why} with {id:?}"), "`abide import` lists them"));
            }
        }
        None if all => found.retain(|conversation| conversation.has_new),
        None => return list(&found, json),
    }
    let style = ProgressStyle::with_template("{wide_bar} {decimal_bytes} of {decimal_total_bytes}")
        .expect("the template is sound");
    let bar = ProgressBar::new(found.iter().map(|conversation| conversation.bytes).sum()).with_style(style);
    let (mut results, mut exit) = (Vec::new(), Exit::Completed);
    // Oldest first, so that a search finds the newest first.
    for Conversation { agent, file, title, bytes, .. } in found.into_iter().rev() {
        let (call, start) = (
            ApiCall::post("/api/imports".into(), &NewImport { agent, file, env: own_env() }),
            bar.position(),
        );
        let advance = |part: f64| bar.set_position(start + (part * bytes as f64) as u64);
        match import(client, &call, advance).await {
            Ok(imported) if json => results.push(imported),
            Ok(imported) => bar.suspend(|| report(&imported, &title))?,
            // One that cannot be read does not keep the rest out.
            Err(failure) => exit = bar.suspend(|| failure.report()),
        }
        advance(1.0);
    }
    bar.finish_and_clear();
    if json {
        super::print_json(&results)?;
    } else if bar.length() == Some(0) {
        eprintln!("There is nothing new to import.");
    }
    Ok(exit)
}

/// Makes `call` until it is done, and adds its pieces up.
async fn import(client: &Client, call: &ApiCall, advance: impl Fn(f64)) -> Result<Imported> {
    let (mut added, mut skipped) = (0, BTreeMap::new());
    loop {
        let piece: Imported = client.call(call).await?;
        advance(piece.read_bytes as f64 / piece.total_bytes.max(1) as f64);
        added += piece.added;
        piece.skipped.iter().for_each(|(why, lines)| *skipped.entry(why.clone()).or_default() += lines);
        if piece.done {
            return Ok(Imported { added, skipped, ..piece });
        }
    }
}

fn report(Imported { thread, added, skipped, .. }: &Imported, title: &str) -> std::io::Result<()> {
    let added =
        if *added == 0 { "nothing new".into() } else { format!("{} added", count(*added as u64, "item")) };
    print(&[format!(
        "{}  {}  {}",
        short_id(thread),
        fit(title, width().saturating_sub(32)),
        paint(DIM, &added)
    )])?;
    skipped
        .iter()
        .for_each(|(why, lines)| eprintln!("          skipped {}: {}", count(*lines, "line"), clean(why)));
    Ok(())
}

fn list(found: &[Conversation], json: bool) -> Result {
    let row = |conversation: &Conversation| {
        let Conversation { id, agent, title, dir, updated_at, thread, has_new, .. } = conversation;
        let state = thread.as_ref().map_or(if *has_new { "new" } else { "deleted" }.into(), |thread| {
            format!("{} {}", if *has_new { "grown" } else { "in" }, short_id(thread))
        });
        let facts =
            format!("{:>4}  {}  {}", ago(*updated_at), pad(agent, 6), pad(&fit(&home_relative(dir), 24), 24));
        // Codex's ids start with the time, so it takes this much to tell two apart.
        format!(
            "{}  {}  {}  {}",
            fit(&id.chars().take(18).collect::<String>(), 18),
            pad(&state, 14),
            paint(DIM, &facts),
            fit(title, width().saturating_sub(76).max(20))
        )
    };
    if json {
        super::print_json(&found)?;
    } else if found.is_empty() {
        eprintln!("Claude Code and Codex have no conversation on this machine.");
    } else {
        print(&found.iter().map(row).collect::<Vec<_>>())?;
        eprintln!("Import one with `abide import ID`, or all with `abide import --all`.");
    }
    Ok(Exit::Completed)
}

pub async fn open(client: &Client, thread: &str) -> Result {
    let with_env = |route| ApiCall::post(thread_path(thread, route), &WithEnv { env: own_env() });
    let Handover { dir, agent, command, env } = client.call(&with_env("/handover")).await?;
    let restart = || Exit::Failed.because("the host is older than this command", "run `abide host restart`");
    let variables = env.ok_or_else(restart)?.0;
    // Ctrl-C is for the agent.
    let _ignored = (signal(SignalKind::interrupt())?, signal(SignalKind::quit())?);
    let mut terminal = tokio::process::Command::new(&command[0]);
    let status = terminal.args(&command[1..]).current_dir(dir).env_clear().envs(variables).status().await?;
    report(&import(client, &with_env("/import"), |_| {}).await?, &format!("Back from {agent}"))?;
    Ok(if status.success() { Exit::Completed } else { Exit::Failed })
}

//! `diff` and `commit`.

use std::io::{IsTerminal, Write};

use abide_api::{Changes, Committed, FileChange, NewCommit};

use crate::args::Diff;
use crate::client::{ApiCall, Client, own_env, thread_path};
use crate::failure::{Exit, Result};
use crate::terminal::print;
use crate::terminal::rows::diff_style;
use crate::terminal::style::{BOLD, GREEN, RED, paint};
use crate::terminal::text::{clean, reveal, short_id};

pub async fn run(
    client: &Client,
    Diff { thread, response, branch, uncommitted, stat, json }: Diff,
) -> Result {
    let query = match response {
        Some(Some(id)) => format!("response&response={id}"),
        Some(None) => "response".into(),
        None if branch => "branch".into(),
        None if uncommitted => "uncommitted".into(),
        None => "thread".into(),
    };
    let changes: Changes =
        client.call(&ApiCall::get(thread_path(&thread, &format!("/changes?of={query}")))).await?;
    if json {
        return super::print_json(&changes).map(|()| Exit::Completed);
    }
    for file in &changes.files {
        if stat {
            print(&[summary(file)])?;
        } else {
            write_patch(file)?;
        }
        if file.clipped && !stat {
            eprintln!("The rest of the changes to {} is left out.", clean(&file.path));
        }
    }
    if changes.files.is_empty() {
        eprintln!("Nothing has changed.");
    }
    for path in &changes.left_out {
        eprintln!("Left out, as untracked and over 10 MiB or a repository: {}", reveal(path));
    }
    for other in &changes.others {
        eprintln!(
            "Another thread worked here meanwhile, and some of this may be its work: {} {}",
            short_id(&other.id),
            clean(&other.title)
        );
    }
    Ok(Exit::Completed)
}

/// On a pipe, carriage returns stay, so that `git apply` takes it.
fn write_patch(FileChange { patch, path, .. }: &FileChange) -> std::io::Result<()> {
    if !std::io::stdout().is_terminal() {
        let line =
            |line: &str| line.strip_suffix("\r\n").map_or_else(|| reveal(line), |line| reveal(line) + "\r\n");
        let shown: String = patch.split_inclusive('\n').map(line).collect();
        if shown != *patch || patch.contains(char::REPLACEMENT_CHARACTER) {
            eprintln!(
                "Do not apply the patch of {}: it has control characters, or is not UTF-8.",
                reveal(path)
            );
        }
        return std::io::stdout().write_all(shown.as_bytes());
    }
    let head = patch.lines().take_while(|line| !line.starts_with("@@")).count();
    let line = |(index, line): (usize, &str)| {
        paint(if index < head { BOLD } else { diff_style(line) }, &reveal(line))
    };
    print(&patch.lines().enumerate().map(line).collect::<Vec<_>>())
}

fn summary(FileChange { path, old_path, added, removed, binary, .. }: &FileChange) -> String {
    let name = old_path.as_ref().map_or(path.clone(), |old| format!("{old} → {path}"));
    let counts = format!(
        "{} {}",
        paint(GREEN, &format!("{:>6}", format!("+{added}"))),
        paint(RED, &format!("{:>6}", format!("−{removed}")))
    );
    format!("{}  {}", if *binary { "       binary" } else { &counts }, reveal(&name))
}

pub async fn commit(client: &Client, thread: &str, message: String, paths: Vec<String>) -> Result {
    let Committed { commit, changed_by_hooks } = client
        .call(&ApiCall::post(
            thread_path(thread, "/commit"),
            &NewCommit { message, paths, shown: None, env: own_env() },
        ))
        .await?;
    if !changed_by_hooks.is_empty() {
        eprintln!("Your hooks added or changed: {}", reveal(&changed_by_hooks.join(", ")));
    }
    print(&[commit])?;
    Ok(Exit::Completed)
}

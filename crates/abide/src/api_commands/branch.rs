//! `sync`, `merge` and `pr`.

use std::io::{self, Write};

use abide_api::client::{ApiCall, Method, thread_path};
use abide_api::{BranchOutcome, BranchStatus, CallerEnv, NewMerge, NewPullRequest, NewSync, Watch};
use abide_core::model::PullRequestState;
use abide_core::view::HeldCommentView;

use super::agreeing::call_with_agreement;
use super::calling_agent::{forbid_to_agents, is_run_by_agent};
use super::{print_notes, submit};
use crate::args::{Merge, Pr, Sync};
use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::format::short_id;
use crate::terminal::text::clean;
use crate::terminal::{confirm, is_interactive};

pub async fn sync(client: &Client, Sync { thread, resolve }: Sync) -> Result {
    if resolve {
        // The message about the conflict counts as the user's.
        forbid_to_agents(client.home(), "hand a conflict to a thread's agent")?;
    }
    let conflicts = sync_once(client, &thread, resolve).await?;
    if resolve || conflicts.is_empty() {
        return Ok(Exit::Completed);
    }
    if is_interactive() && confirm("Hand that to the agent")? {
        sync_once(client, &thread, true).await?;
        return Ok(Exit::Completed);
    }
    let hint = format!("`abide sync {} --resolve` hands that to the agent", short_id(&thread));
    Err(Exit::Failed.because("the branch is not synced", hint))
}

/// Returns the files that conflict.
async fn sync_once(client: &Client, thread: &str, resolve: bool) -> Result<Vec<String>> {
    // The host pushes with the last environment that it was given, which must not be an agent's.
    let env = if is_run_by_agent(client.home()) { None } else { Some(CallerEnv::of_this_process()) };
    let body = NewSync { resolve, env };
    let outcome: BranchOutcome = client.call(&ApiCall::post(thread_path(thread, "/sync"), &body)).await?;
    print_notes(&outcome.notes);
    Ok(outcome.conflicts)
}

pub async fn merge(client: &Client, Merge { thread, squash, message }: Merge) -> Result {
    forbid_to_agents(client.home(), "merge a thread's branch")?;
    let body = NewMerge { squash, message, shown: None, env: Some(CallerEnv::of_this_process()) };
    let outcome: BranchOutcome = client.call(&ApiCall::post(thread_path(&thread, "/merge"), &body)).await?;
    print_notes(&outcome.notes);
    Ok(Exit::Completed)
}

pub async fn pull_request(client: &Client, args: Pr) -> Result {
    forbid_to_agents(client.home(), "push a thread's branch, or deal with its pull request")?;
    let path = thread_path(&args.thread, "/pull-request");
    if args.no_watch {
        return submit(client, ApiCall::new(Method::PATCH, path, &Watch { watching: false })).await;
    }
    if args.held {
        return show_held_comments(client, &args.thread).await;
    }
    if let Some(comment) = args.send {
        return send_held_comment(client, &args.thread, comment, args.yes).await;
    }
    let mut body = NewPullRequest {
        title: args.title,
        description: args.body,
        draft: args.draft,
        watch: args.watch,
        env: Some(CallerEnv::of_this_process()),
        ..NewPullRequest::default()
    };
    if !args.yes && is_interactive() {
        confirm_draft(client, &args.thread, &mut body).await?;
    }
    let call_with = |confirmed| ApiCall::post(&path, &NewPullRequest { confirmed, ..body.clone() });
    let outcome: BranchOutcome = call_with_agreement(client, args.yes, call_with).await?;
    print_notes(&outcome.notes);
    if let Some(url) = outcome.url {
        writeln!(io::stdout(), "{}", clean(&url))?;
    }
    Ok(Exit::Completed)
}

/// Others will read what was drafted from the thread, so the user sees it first. `body` then holds just that.
async fn confirm_draft(client: &Client, thread: &str, body: &mut NewPullRequest) -> Result<()> {
    let known = client.thread(thread).await?.pull_request;
    if known.is_some_and(|known| known.state != PullRequestState::Merged) {
        return Ok(());
    }
    let status: BranchStatus = client.call(&ApiCall::get(thread_path(thread, "/branch"))).await?;
    if !status.has_forge || status.commits_ahead == 0 {
        return Ok(());
    }
    let title = body.title.get_or_insert(status.title);
    let description = body.description.get_or_insert(status.description);
    eprintln!("{}\n\n{}\n", clean(title), clean(description));
    if !confirm(&format!("Push {}, and open this pull request", clean(&status.branch)))? {
        return Err(Exit::Failed.because("nothing was pushed", "`--title` and `--body` give other words"));
    }
    Ok(())
}

async fn held_comments(client: &Client, thread: &str) -> Result<Vec<HeldCommentView>> {
    client.call(&ApiCall::get(thread_path(thread, "/pull-request/comments"))).await
}

/// The text is set in, so that it cannot pass for another comment.
fn describe_comment(comment: &HeldCommentView) -> String {
    let place = comment.place.as_ref().map(|place| format!(" on {place}")).unwrap_or_default();
    let heading = format!("{}: {} wrote{place}", comment.id, comment.author);
    let text = clean(&comment.text).replace('\n', "\n    ");
    format!("{}\n    {text}\n", clean(&heading).replace('\n', " "))
}

async fn show_held_comments(client: &Client, thread: &str) -> Result {
    let held = held_comments(client, thread).await?;
    for comment in &held {
        writeln!(io::stdout(), "{}", describe_comment(comment))?;
    }
    if held.is_empty() {
        eprintln!("No comment is held back.");
    } else {
        eprintln!("`abide pr {} --send ID` gives the agent one.", short_id(thread));
    }
    Ok(Exit::Completed)
}

async fn send_held_comment(client: &Client, thread: &str, id: u64, has_agreed: bool) -> Result {
    if !has_agreed && is_interactive() {
        let held = held_comments(client, thread).await?;
        if let Some(comment) = held.iter().find(|comment| comment.id.0 == id) {
            eprintln!("{}", describe_comment(comment));
            if !confirm("Send that to the agent")? {
                return Err(Exit::Failed.because("nothing was sent", ""));
            }
        }
    }
    submit(client, ApiCall::post(thread_path(thread, &format!("/pull-request/comments/{id}/send")), &()))
        .await
}

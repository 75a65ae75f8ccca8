//! Following a thread until there is nothing more to wait for.

use std::io::{IsTerminal, Write};
use std::pin::pin;
use std::time::Duration;

use abide_api::{Accepted, NewAnswer, Stop};
use abide_core::model::RequestKind;
use abide_core::model::{Id, ResponseState};
use abide_core::view::{Content, Page, ResponseView, Settlement};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::sleep;

use crate::args::Waiting;
use crate::client::{ApiCall, Client, escape, own_env, thread_path};
use crate::commands::{answer, print_json};
use crate::failure::{Exit, Failure, Result};
use crate::subscription::{News, Subscription};
use crate::terminal::dialog::Intent;
use crate::terminal::live::Live;
use crate::terminal::text::{clean, short_id};

const FRAME: Duration = Duration::from_millis(120);

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// `run` and `send`: see this message answered.
    Message(Id),
    Wait,
    /// `show --follow`, which changes nothing unless the user answers a request.
    Watch,
}

pub async fn follow(client: &Client, thread: &str, purpose: Purpose, waiting: &Waiting) -> Result {
    let message = if let Purpose::Message(id) = purpose { Some(id) } else { None };
    client.give_up_after(waiting.timeout);
    let subscription =
        Subscription { client, thread, releases: purpose != Purpose::Watch, reaching: message };
    let (sender, mut news) = mpsc::channel(64);
    let mut subscribed = pin!(async {
        subscription.run(sender).await?;
        std::future::pending::<Result<()>>().await
    });
    let mut timeout = pin!(sleep(waiting.timeout.unwrap_or(Duration::MAX)));
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let leave = |exit: Exit| {
        Err(exit.because("detached; the work goes on", format!("`abide show {} --follow`", short_id(thread))))
    };

    let is_shown = !waiting.json && (std::io::stdout().is_terminal() || purpose == Purpose::Watch);
    let may_ask = purpose != Purpose::Wait && !answer::is_run_by_agent(&client.starter.home);
    let mut live = is_shown.then(|| Live::open(may_ask)).transpose()?;
    let mut page: Option<Page> = None;

    let ending = loop {
        let is_asking = live.as_ref().is_some_and(Live::asks);
        if let Some(ending) = page.as_ref().and_then(|page| ending(page, message, is_asking)) {
            break ending;
        }
        if let (Some(live), Some(page), true) = (&mut live, &page, news.is_empty()) {
            live.draw(page)?;
        }
        tokio::select! {
            failed = &mut subscribed => failed?,
            Some(news) = news.recv() => match (news, &mut page) {
                (News::Page(fresh), _) => {
                    live.iter_mut().for_each(|live| live.load(&fresh, message, page.is_none()));
                    page = Some(*fresh);
                }
                (News::Changes(changes), Some(page)) => {
                    live.iter_mut().for_each(|live| live.note(&changes));
                    changes.into_iter().for_each(|change| page.apply(change));
                }
                (News::HostStopped, _) => {
                    break Err(Exit::NeedsUser.because("the host was stopped", "`abide host start` continues the work"));
                }
                _ => live.iter_mut().for_each(Live::host_away),
            },
            // Not before the thread has been looked at once, so that a timeout of 0 asks how it stands.
            () = &mut timeout, if page.is_some() => {
                break Err(Exit::TimedOut.because("timed out; the work goes on", hint("wait", thread)));
            }
            _ = interrupt.recv() => break leave(Exit::Interrupted),
            _ = terminate.recv() => break leave(Exit::Terminated),
            () = sleep(FRAME), if live.as_ref().is_some_and(Live::is_animated) => {}
            Some(intent) = Live::intent(&mut live) => match intent {
                None => {}
                Some(Intent::Detach) => break leave(Exit::Completed),
                Some(intent) => {
                    // Someone else may have answered first, which the transcript is about to show.
                    if let Err(failure) = act(client, thread, intent).await {
                        live.iter_mut().for_each(|live| live.warn(&failure.message));
                    }
                }
            },
        }
    };

    match (live, &page) {
        (Some(live), Some(page)) => live.close(page)?,
        (None, Some(page)) if waiting.json => print_json(page)?,
        (None, Some(page)) if ending.is_ok() => {
            let answer =
                responses_to(page, message).iter().rev().find_map(|response| response.answer.as_ref());
            answer
                .iter()
                .try_for_each(|answer| writeln!(std::io::stdout(), "{}", clean(answer).trim_end()))?;
        }
        _ => {}
    }
    ending.map(|()| Exit::Completed)
}

async fn act(client: &Client, thread: &str, intent: Intent) -> Result<Accepted> {
    let call = match intent {
        Intent::Answer { request, answer } => ApiCall::post(
            thread_path(thread, &format!("/requests/{}", escape(&request))),
            &NewAnswer { answer, env: own_env() },
        ),
        _ => ApiCall::post(thread_path(thread, "/stop"), &Stop::default()),
    };
    client.call(&call).await
}

/// The response that holds `message`, or else the newest that a message opened, and those after it that
/// the agent began by itself.
pub fn responses_to(page: &Page, message: Option<Id>) -> &[ResponseView] {
    let holds = |response: &ResponseView| match message {
        Some(id) => {
            let is_steer =
                |content: &Content| matches!(content, Content::Steer { message } if message.id == id);
            response.message == Some(id)
                || response.id < id
                    && response
                        .items
                        .iter()
                        .rev()
                        .take_while(|item| item.id > id)
                        .any(|item| is_steer(&item.content))
        }
        None => response.prompt.is_some(),
    };
    let Some(first) = page.responses.iter().rposition(holds).or(message.is_none().then_some(0)) else {
        return &[];
    };
    let length =
        page.responses.iter().skip(first + 1).take_while(|response| response.prompt.is_none()).count();
    page.responses.get(first..=first + length).unwrap_or_default()
}

/// How following ends, or `None` while it goes on.
fn ending(page: &Page, message: Option<Id>, is_asking: bool) -> Option<Result<()>> {
    let (thread, ours) = (&page.thread, responses_to(page, message));
    let is_queued = thread.queue.iter().any(|queued| Some(queued.id) == message);
    let settlement = match (ours.last(), page.responses.last()) {
        // The thread has gone on to another message, so ours is done with.
        (Some(ours), Some(newest)) if ours.id != newest.id => match ours.state {
            ResponseState::Failed => Settlement::Failed,
            ResponseState::Stopped => Settlement::Stopped,
            _ => Settlement::Completed,
        },
        (None, _) if message.is_some() && !is_queued => {
            return Some(Err(Exit::Failed.because("the message was taken out of the queue", "")));
        }
        _ => thread.settled?,
    };
    let next = |command: &str| hint(command, &thread.id);
    let held = if is_queued { "; the message waits in the queue" } else { "" };
    Some(Err::<(), Failure>(match (settlement, thread.requests.first(), &thread.pause) {
        (Settlement::Completed, ..) => return Some(Ok(())),
        (Settlement::NeedsUser, Some(_), _) if is_asking => return None,
        (Settlement::NeedsUser, Some(request), _) if request.kind == RequestKind::Trust => Exit::NeedsUser
            .because(
                format!("{}:\n{}", request.title, request.detail),
                format!("{}; `abide run --trust` answers beforehand", answer::hint(&thread.id, request)),
            ),
        (Settlement::NeedsUser, Some(request), _) => Exit::NeedsUser.because(
            format!("the agent is waiting for you: {}", request.title),
            answer::hint(&thread.id, request),
        ),
        (Settlement::NeedsUser, None, pause) => {
            let why = pause.as_ref().map(|pause| pause.text.as_str()).unwrap_or_default();
            Exit::NeedsUser.because(format!("the thread is paused. {why}"), next("continue"))
        }
        (Settlement::Stopped, ..) if is_queued => {
            Exit::Failed.because(format!("the thread was stopped{held}"), next("continue"))
        }
        (Settlement::Stopped, ..) => Exit::Failed.because("the thread was stopped", ""),
        (Settlement::Failed, ..) => {
            let error = ours.last().or(page.responses.last()).and_then(|response| response.error.as_deref());
            Exit::Failed.because(
                format!("{}{held}", error.unwrap_or("the turn failed")),
                format!(
                    "{} tries it again; `abide send` and `abide set` try something else",
                    next("continue")
                ),
            )
        }
    }))
}

fn hint(command: &str, thread: &str) -> String {
    format!("`abide {command} {}`", short_id(thread))
}

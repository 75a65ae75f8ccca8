//! `chat`: a conversation in the terminal.
//!
//! [`state`] holds all that the chat knows. [`keys`] and [`commands`] change it, and [`footer`] draws it. None of
//! them waits for the host: they leave [`tasks`] and [`lookups`] behind, which the loop here carries out while the
//! user goes on typing.

mod commands;
mod completions;
mod composer;
mod footer;
mod keys;
mod lookups;
mod queue;
mod slash_command;
mod state;
mod tasks;

use std::future::pending;
use std::io;

use abide_api::client::ApiCall;
use abide_api::{Configure, HostStatus};
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::sleep;

use self::state::{Chat, Leaving, RESPONSES_SHOWN};
use super::calling_agent::forbid_to_agents;
use super::configure;
use super::message::new_thread;
use crate::args::{self, Settings, StartOptions};
use crate::client::Client;
use crate::client::subscription::{Loading, Subscription, ThreadEvent};
use crate::failure::{Exit, Result};
use crate::terminal::format::name_or_id;
use crate::terminal::input::{Input, is_control};
use crate::terminal::is_interactive;
use crate::terminal::screen::{Footer, Screen};
use crate::terminal::window::line_width;

pub async fn run(client: &Client, args: args::Chat) -> Result {
    check_user_is_present(client, "chat", "`abide run` and `abide send` work without one")?;
    let mut chat = Chat::new(new_thread(client, &args.start, &args.settings)?, args.start.yes);
    for path in &args.attach {
        chat.attach(path)?;
    }
    // The first call comes before the screen is taken, so that a mistake ends the command in the usual way.
    match &args.thread {
        Some(name) => {
            let thread = client.thread(name).await?;
            let Settings { model, effort, mode } = args.settings;
            if model.is_some() || effort.is_some() || mode.is_some() {
                configure(client, &thread.id, Configure { model, effort, mode, ..Configure::default() })
                    .await?;
            }
            chat.open(thread.id);
        }
        None => {
            client.call::<HostStatus>(&ApiCall::get("/api/host")).await?;
            chat.begin_new_thread();
        }
    }

    let mut screen = take_screen(client)?;
    let exit = converse(client, &mut screen, &mut chat).await?;
    let Some(page) = chat.page else { return Ok(exit) };
    let message = if page.thread.settled.is_none() { "the work goes on" } else { "" };
    Err(exit.because(message, format!("`abide chat {}` comes back to it", name_or_id(&page.thread))))
}

/// Has a conversation on a screen that another command owns. With no `thread`, it is a new one.
pub(super) async fn run_on(client: &Client, screen: &mut Screen, thread: Option<String>) -> Result {
    let mut chat = Chat::new(new_thread(client, &StartOptions::default(), &Settings::default())?, false);
    match thread {
        Some(thread) => chat.open(thread),
        None => chat.begin_new_thread(),
    }
    converse(client, screen, &mut chat).await
}

/// `chat` and `top` answer requests and widen modes, so they are for a user alone.
pub(super) fn check_user_is_present(client: &Client, command: &str, hint: &str) -> Result<()> {
    forbid_to_agents(client.home(), &format!("use `abide {command}`"))?;
    if !is_interactive() {
        return Err(Exit::Usage.because(format!("`abide {command}` needs a terminal"), hint));
    }
    Ok(())
}

pub(super) fn take_screen(client: &Client) -> Result<Screen> {
    // A warning on stderr would land in the middle of what is drawn.
    client.silence_version_warning();
    let screen = Screen::open()?;
    if !screen.reads_keys() {
        let hint = "run it in the foreground, with a TERM other than `dumb`";
        return Err(Exit::Usage.because("this terminal cannot be drawn on", hint));
    }
    Ok(screen)
}

async fn converse(client: &Client, screen: &mut Screen, chat: &mut Chat) -> Result {
    let outcome = take_turns(client, screen, chat).await;
    screen.draw(&chat.last_lines(), Footer::default())?;
    outcome
}

async fn take_turns(client: &Client, screen: &mut Screen, chat: &mut Chat) -> Result {
    let mut feed = Feed::of_no_thread();
    // There is at most one task under way, so that the host gets the user's calls in their order.
    let mut running_task = FuturesUnordered::new();
    let mut running_lookups = FuturesUnordered::new();
    let mut terminations = signal(SignalKind::terminate())?;
    loop {
        if std::mem::take(&mut chat.needs_new_feed) {
            feed = chat.thread.clone().map_or_else(Feed::of_no_thread, |thread| Feed::of(client, thread));
        }
        if let Some(task) = chat.begin_next_task() {
            running_task.push(task.carry_out(client));
        }
        match chat.leaving {
            Leaving::AtOnce => return Ok(Exit::Completed),
            Leaving::AfterTasks if running_task.is_empty() => return Ok(Exit::Completed),
            Leaving::AfterTasks | Leaving::No | Leaving::OnNextCtrlC => {}
        }
        // Drawing waits until what has already come is applied.
        if feed.events.is_empty() && !screen.has_input_waiting() {
            draw(screen, chat)?;
        }
        running_lookups.extend(chat.lookups.drain(..).map(|lookup| lookup.carry_out(client)));

        let refresh_interval = footer::refresh_interval(chat);
        tokio::select! {
            Err(failure) = &mut feed.subscription => return Err(failure),
            Some(event) = feed.events.recv() => chat.take_event(event),
            Some(outcome) = running_task.next() => chat.take_outcome(outcome),
            Some(found) = running_lookups.next() => chat.take_found(found),
            () = sleep(refresh_interval.unwrap_or_default()), if refresh_interval.is_some() => {}
            _ = terminations.recv() => return Ok(Exit::Terminated),
            input = screen.next_input() => match input {
                Some(Input::Key(key)) if is_control(key, 'z') => screen.suspend()?,
                Some(input) => keys::take(chat, input),
                None => return Ok(Exit::Completed),
            },
        }
    }
}

fn draw(screen: &mut Screen, chat: &mut Chat) -> io::Result<()> {
    let footer = footer::advance(chat, line_width(), screen.footer_height());
    screen.draw(&chat.pane.transcript.take_lines(), footer)?;
    if std::mem::take(&mut chat.rings_bell) {
        screen.ring_bell()?;
    }
    Ok(())
}

/// The events of the thread that is open.
struct Feed<'a> {
    /// It ends only if it fails.
    subscription: LocalBoxFuture<'a, Result<()>>,
    events: mpsc::Receiver<ThreadEvent>,
}

impl<'a> Feed<'a> {
    fn of(client: &'a Client, thread: String) -> Self {
        let (sender, events) = mpsc::channel(64);
        let subscription = async move {
            let thread = &thread;
            // The one more is for a response that is under way.
            let loading = Loading::Folded { first_responses: RESPONSES_SHOWN + 1 };
            Subscription { client, thread, releases_thread: false, back_to_message: None, loading }
                .run(sender)
                .await
        };
        Self { subscription: subscription.boxed_local(), events }
    }

    fn of_no_thread() -> Self {
        let (_, events) = mpsc::channel(1);
        Self { subscription: pending().boxed_local(), events }
    }
}

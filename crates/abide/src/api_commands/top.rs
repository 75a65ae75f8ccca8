//! `top`: all threads, live.

mod overview;
mod page;

use std::pin::pin;
use std::time::Duration;

use abide_api::client::ApiCall;
use abide_api::{Accepted, HostStatus};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::sleep;

use self::overview::{Overview, Wish};
use super::chat::{self, check_user_is_present, take_screen};
use crate::client::Client;
use crate::client::list_subscription::follow_list;
use crate::failure::{Exit, Result};
use crate::terminal::input::{Input, is_control};
use crate::terminal::screen::Screen;
use crate::terminal::window;

/// The threads' ages are in whole minutes.
const AGE_REFRESH_INTERVAL: Duration = Duration::from_secs(30);

/// Why the overview leaves the screen.
enum Departure {
    /// With no thread, the chat begins a new one.
    Chat(Option<String>),
    Exit(Exit),
}

pub async fn run(client: &Client) -> Result {
    check_user_is_present(client, "top", "`abide list` works without one")?;
    // The first call comes before the screen is taken, so that a mistake ends the command in the usual way.
    client.call::<HostStatus>(&ApiCall::get("/api/host")).await?;
    let mut screen = take_screen(client)?;
    let mut overview = Overview::default();
    loop {
        match watch(client, &mut screen, &mut overview).await? {
            Departure::Exit(exit) => return Ok(exit),
            Departure::Chat(thread) => match chat::run_on(client, &mut screen, thread).await {
                Ok(Exit::Completed) => {}
                Ok(exit) => return Ok(exit),
                Err(failure) => overview.notice = Some(failure.with_hint()),
            },
        }
    }
}

async fn watch(client: &Client, screen: &mut Screen, overview: &mut Overview) -> Result<Departure> {
    let (sender, mut events) = mpsc::channel(64);
    let mut subscription = pin!(follow_list(client, window::size().rows, sender));
    let mut calls = FuturesUnordered::new();
    let mut terminations = signal(SignalKind::terminate())?;
    let mut departure = None;
    loop {
        // What the user has chosen reaches the host before the overview goes.
        if calls.is_empty()
            && let Some(departure) = departure
        {
            return Ok(departure);
        }
        // Drawing waits until what has already come is applied.
        if events.is_empty() && !screen.has_input_waiting() {
            screen.cover(page::lines(overview, &window::size()))?;
        }
        tokio::select! {
            Err(failure) = &mut subscription => return Err(failure),
            Some(event) = events.recv() => overview.take_event(event),
            Some(outcome) = calls.next() => overview.take_outcome(outcome),
            () = sleep(AGE_REFRESH_INTERVAL) => {}
            _ = terminations.recv() => return Ok(Departure::Exit(Exit::Terminated)),
            input = screen.next_input() => match input {
                Some(Input::Key(key)) if is_control(key, 'z') => screen.suspend()?,
                Some(Input::Key(key)) if is_control(key, 'c') => return Ok(Departure::Exit(Exit::Completed)),
                Some(Input::Key(key)) => match overview.press(key, &window::size()) {
                    Some(Wish::Call(call)) => calls.push(async move { client.call::<Accepted>(&call).await }),
                    Some(Wish::Chat(thread)) => departure = Some(Departure::Chat(thread)),
                    Some(Wish::Quit) => departure = Some(Departure::Exit(Exit::Completed)),
                    None => {}
                },
                Some(Input::Paste(text)) => overview.paste(&text),
                Some(Input::Resized | Input::Focus { .. }) => {}
                None => return Ok(Departure::Exit(Exit::Completed)),
            },
        }
    }
}

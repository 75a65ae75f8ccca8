//! Following a thread until there is nothing more to wait for. This is all of `wait`, and the last part of
//! `run`, `send` and `show --follow`.

mod outcome;

use std::io::{self, IsTerminal, Write};
use std::pin::pin;
use std::time::Duration;

use abide_api::client::{ApiCall, thread_path};
use abide_api::{Accepted, Stop};
use abide_core::model::Id;
use abide_core::view::{Change, Page};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::sleep;

pub(super) use self::outcome::outcome_of;
use super::answer::answer_call;
use super::calling_agent::is_run_by_agent;
use crate::args::Waiting;
use crate::client::Client;
use crate::client::subscription::{Loading, Subscription, ThreadEvent};
use crate::failure::{Exit, Failure, Result};
use crate::responses::answer_to;
use crate::terminal::dialog::Intent;
use crate::terminal::format::short_id;
use crate::terminal::input::Input;
use crate::terminal::live::LiveView;
use crate::terminal::pane::FRAME_TIME;
use crate::terminal::print_json;
use crate::terminal::text::clean;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// `run` and `send` follow until this message is answered.
    Message(Id),
    Wait,
    /// `show --follow` starts and stops nothing, unless the user asks for that.
    Watch,
}

struct Follower<'a> {
    client: &'a Client,
    /// The message whose answer is awaited, if there is one.
    message: Option<Id>,
    /// The thread as it stands. It is `None` until the first load.
    page: Option<Page>,
    /// It is `None` if nothing is shown until the end, as on a pipe.
    view: Option<LiveView>,
}

pub async fn run(client: &Client, thread: &str, purpose: Purpose, waiting: &Waiting) -> Result {
    let message = match purpose {
        Purpose::Message(id) => Some(id),
        Purpose::Wait | Purpose::Watch => None,
    };
    if let Some(timeout) = waiting.timeout {
        client.give_up_after(timeout);
    }
    let subscription = Subscription {
        client,
        thread,
        releases_thread: purpose != Purpose::Watch,
        back_to_message: message,
        loading: Loading::Unfolded,
    };
    let (sender, mut events) = mpsc::channel(64);
    let mut subscribed = pin!(subscription.run(sender));
    let mut timeout = pin!(sleep(waiting.timeout.unwrap_or(Duration::MAX)));
    let mut interrupts = signal(SignalKind::interrupt())?;
    let mut terminations = signal(SignalKind::terminate())?;

    let mut follower = Follower { client, message, page: None, view: None };
    if !waiting.json && (io::stdout().is_terminal() || purpose == Purpose::Watch) {
        let may_ask = purpose != Purpose::Wait && !is_run_by_agent(client.home());
        follower.view = Some(LiveView::open(may_ask)?);
    }

    let outcome = loop {
        if let Some(outcome) = follower.outcome() {
            follower.mark_seen().await;
            break outcome;
        }
        // Drawing waits until the events that have already come are applied.
        if events.is_empty() {
            follower.draw()?;
        }
        let is_loaded = follower.page.is_some();
        let is_animated = follower.view.as_ref().is_some_and(LiveView::is_animated);
        tokio::select! {
            Err(failure) = &mut subscribed => return Err(failure),
            Some(event) = events.recv() => match event {
                ThreadEvent::Loaded(page) => follower.load(*page),
                ThreadEvent::Changed(changes) => follower.apply(changes),
                ThreadEvent::HostAway => follower.note_host_away(),
                ThreadEvent::HostStopped => break Err(host_stopped()),
            },
            // The thread is looked at once before any timeout, so that a timeout of 0 asks how it stands.
            () = &mut timeout, if is_loaded => break Err(timed_out(thread)),
            _ = interrupts.recv() => break Err(detached(Exit::Interrupted, thread)),
            _ = terminations.recv() => break Err(detached(Exit::Terminated, thread)),
            () = sleep(FRAME_TIME), if is_animated => {}
            Some(input) = follower.next_input() => match follower.take(input) {
                Some(Intent::Answer { request, answer }) => {
                    follower.submit(answer_call(thread, &request, answer)).await;
                }
                Some(Intent::Stop) => {
                    follower.submit(ApiCall::post(thread_path(thread, "/stop"), &Stop::default())).await;
                }
                Some(Intent::Detach) => break Err(detached(Exit::Completed, thread)),
                None => {}
            },
        }
    };

    if let Some(page) = &follower.page {
        match follower.view {
            Some(view) => view.close(page)?,
            None if waiting.json => print_json(page)?,
            None if outcome.is_ok() => print_answer(page, message)?,
            None => {}
        }
    }
    outcome
}

impl Follower<'_> {
    /// How following ends, or `None` while it goes on.
    fn outcome(&self) -> Option<Result> {
        let asks_in_place = self.view.as_ref().is_some_and(LiveView::asks_in_place);
        outcome_of(self.page.as_ref()?, self.message, asks_in_place)
    }

    /// A user who has watched the end on a terminal has read it. What went to a script or an agent stays unread.
    async fn mark_seen(&mut self) {
        let Some(page) = &self.page else { return };
        let is_watched = self.view.is_some() && io::stdout().is_terminal();
        if is_watched && page.thread.unread && !is_run_by_agent(self.client.home()) {
            self.submit(ApiCall::post(thread_path(&page.thread.id, "/seen"), &())).await;
        }
    }

    fn draw(&mut self) -> io::Result<()> {
        if let (Some(view), Some(page)) = (&mut self.view, &self.page) {
            view.draw(page)?;
        }
        Ok(())
    }

    fn load(&mut self, page: Page) {
        if let Some(view) = &mut self.view {
            if self.page.is_none() {
                view.start_at(&page, self.message);
            }
            view.note_page(&page);
        }
        self.page = Some(page);
    }

    fn apply(&mut self, changes: Vec<Change>) {
        if let Some(view) = &mut self.view {
            view.note_changes(&changes);
        }
        if let Some(page) = &mut self.page {
            for change in changes {
                page.apply(change);
            }
        }
    }

    fn note_host_away(&mut self) {
        if let Some(view) = &mut self.view {
            view.note_host_away();
        }
    }

    /// Returns `None` at once if no keys are read.
    async fn next_input(&mut self) -> Option<Input> {
        self.view.as_mut()?.next_input().await
    }

    fn take(&mut self, input: Input) -> Option<Intent> {
        self.view.as_mut()?.take(input)
    }

    /// A refusal is only a warning. Someone else may have answered first, which the transcript is about to
    /// show.
    async fn submit(&mut self, call: ApiCall) {
        let outcome = self.client.call::<Accepted>(&call).await;
        if let (Err(failure), Some(view)) = (outcome, &mut self.view) {
            view.warn(&failure.message);
        }
    }
}

fn print_answer(page: &Page, message: Option<Id>) -> io::Result<()> {
    if let Some(answer) = answer_to(page, message) {
        writeln!(io::stdout(), "{}", clean(answer).trim_end())?;
    }
    Ok(())
}

pub(super) fn host_stopped() -> Failure {
    Exit::NeedsUser.because("the host was stopped", "`abide host start` continues the work")
}

pub(super) fn timed_out(thread: &str) -> Failure {
    Exit::TimedOut.because("timed out; the work goes on", format!("`abide wait {}`", short_id(thread)))
}

fn detached(exit: Exit, thread: &str) -> Failure {
    exit.because("detached; the work goes on", format!("`abide show {} --follow`", short_id(thread)))
}

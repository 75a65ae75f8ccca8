//! A runner makes the world match what one thread has committed: it launches the agent that the thread
//! expects, carries lines both ways, proves the agent dead when it is, and wakes the thread on time.

mod aftermath;
mod connection;
mod launch;

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use abide_core::model::{Id, Time};
use abide_core::{Death, Exit, Input, Thread};
use abide_journal::ThreadNumber;
use abide_keeper::protocol::Note;
use abide_keeper::{Entry, KeeperDir, Reader, Record};
use futures_util::FutureExt;
use tokio::sync::{Notify, SemaphorePermit};
use tokio::time::{Instant, sleep, sleep_until};

use self::connection::Connection;
pub use self::connection::dismiss;
pub use self::launch::require_dir;
use crate::crash;
use crate::host::{Host, Phase, now};
use crate::startup::{Found, Start};
use abide_core::problem::{Code, Result};

/// After an error, such as a full disk, the runner starts over from what is committed.
const RETRY: Duration = Duration::from_secs(1);
/// Sleeping does not count the time that the machine is asleep, so no sleep is long.
const LONGEST_SLEEP_MS: u64 = 60_000;
/// An agent that is slow to start keeps others from starting for this long at most.
const TURN_TO_START: Duration = Duration::from_secs(10);

pub async fn run(host: Arc<Host>, number: ThreadNumber, wake: Arc<Notify>) {
    let runner = Runner { host: &host, number, wake: &wake, marked: Mutex::default() };
    let mut last_error = None;
    loop {
        let panicked =
            || Err(Code::Internal.problem("a bug in abide stopped this thread's work", "please report it"));
        match AssertUnwindSafe(runner.step()).catch_unwind().await.unwrap_or_else(|_| panicked()) {
            Ok(Step::Done) => return,
            Ok(Step::Again) => last_error = None,
            Err(error) => {
                host.state().engine.set_current(number, false);
                if last_error.as_ref() != Some(&error) {
                    tracing::warn!(
                        "thread {}: {error}",
                        runner.look(|thread| thread.id.clone()).unwrap_or_default()
                    );
                }
                let _ = host.commit(|engine| engine.report_trouble(now(), number, &error));
                last_error = Some(error);
                sleep(RETRY).await;
            }
        }
    }
}

enum Step {
    Again,
    Done,
}

struct Runner<'a> {
    host: &'a Arc<Host>,
    number: ThreadNumber,
    wake: &'a Notify,
    /// The newest response, and whether its work was over, when this runner last saw to its records.
    marked: Mutex<Option<(Id, bool)>>,
}

/// How a keeper's log ends.
#[derive(Default)]
struct End {
    exit: Option<Exit>,
    stderr: String,
}

impl<'a> Runner<'a> {
    async fn step(&self) -> Result<Step> {
        if matches!(*self.host.phase.borrow(), Phase::Leaving { .. }) {
            return Ok(self.leave());
        }
        self.host.remove_cancelled_wake_ups(self.number).await?;
        let (thread, process) =
            self.look(|thread| (thread.id.clone(), thread.process.as_ref().map(|p| p.id)))?;
        let Some(process) = process else { return self.rest().await };
        self.attend(&thread, process).await?;
        Ok(Step::Again)
    }

    fn look<T>(&self, look: impl FnOnce(&Thread) -> T) -> Result<T> {
        self.host.state().engine.look(self.number, look)
    }

    fn leave(&self) -> Step {
        self.host.state().runners.remove(&self.number);
        self.host.progress.send_replace(());
        Step::Done
    }

    /// Snapshots the files before an agent hears of a response, and after it. Neither is worth holding up a
    /// stop on a full disk for, so a failure is only logged.
    async fn mark_work(&self) -> Result<()> {
        loop {
            let (work, has_agent) = self.look(|thread| {
                (
                    thread.newest_work().map(|(response, is_over)| (response.id, is_over)),
                    thread.process.is_some(),
                )
            })?;
            if std::mem::replace(&mut *self.marked.lock().expect("nothing panics with it"), work) == work {
                return Ok(());
            }
            let mut marked = self.host.mark_work(self.number).await;
            if has_agent && work.is_some_and(|(_, is_over)| is_over) {
                marked = marked.and(self.host.keep_history(self.number).await);
            }
            if let Err(error) = marked {
                tracing::warn!("cannot keep a thread's snapshot or history: {error}");
            }
        }
    }

    /// With no agent, there is only time to wait for.
    async fn rest(&self) -> Result<Step> {
        // The policy may decide what happens next. A broken file leaves the last one standing.
        let _ = self.host.config();
        self.host.withdraw_answered_trust_request(self.number)?;
        self.host.commit(|engine| engine.advance(now(), self.number))?;
        if self.look(|thread| {
            thread.process.is_none() && thread.newest_work().is_some_and(|(_, is_over)| is_over)
        })? {
            self.mark_work().await?;
        }
        let (has_process, is_live) = self.look(|thread| (thread.process.is_some(), thread.is_live()))?;
        let has_cancellations = self.look(|thread| !thread.cancelled_wake_ups.is_empty())?;
        if has_process || has_cancellations || !is_live {
            return Ok(if is_live { Step::Again } else { self.leave() });
        }
        self.host.progress.send_replace(());
        tokio::select! {
            () = self.wake.notified() => {}
            () = self.timer()? => {}
        }
        Ok(Step::Again)
    }

    fn timer(&self) -> Result<impl Future<Output = ()>> {
        let wake_in_ms = self.host.state().engine.wake_in_ms(now(), self.number)?;
        Ok(async move {
            match wake_in_ms {
                Some(ms) => sleep(Duration::from_millis(ms.min(LONGEST_SLEEP_MS))).await,
                None => std::future::pending().await,
            }
        })
    }

    /// Sees one agent process through, from wherever it stands, to its proven death.
    async fn attend(&self, thread: &str, process: Id) -> Result<()> {
        let (host, keeper_dir) = (self.host, self.host.home.keeper_dir(thread, process));
        let (is_inherited, link) = {
            let state = host.state();
            (state.startup.is_unheard(self.number), state.engine.link(self.number)?)
        };
        // A launch that an earlier host left half made is undone, as an agent that died unborn.
        let mut turn = None;
        if link.is_none() && !is_inherited && !host.state().engine.draining {
            turn = self.take_turn().await?;
            if !launch::launch(host, self.number, &keeper_dir, process).await? {
                return Ok(());
            }
        }

        let mut end = None;
        while end.is_none() && keeper_dir.is_occupied()? {
            let Some(mut connection) = Connection::open(&keeper_dir).await? else { continue };
            end = self.follow(&mut connection, &mut turn).await?;
            if matches!(*host.phase.borrow(), Phase::Leaving { .. }) {
                return connection.part().await;
            }
        }
        drop(turn);
        host.state().engine.set_current(self.number, false);
        let is_keeper_gone = end.is_none();
        let End { exit, stderr } = match end {
            Some(end) => end,
            None => self.read_remains(&keeper_dir).await?,
        };

        let inquest = host.state().engine.inquest(self.number)?;
        let found =
            aftermath::clear_up(inquest, host.home.marker(thread, process), keeper_dir.clone()).await?;
        host.keep_history(self.number).await?;
        let _ = host.config();
        let (was_found_dead, hold) = {
            let state = host.state();
            let was_found_dead = state.startup.is_unheard(self.number);
            (was_found_dead, state.engine.draining || was_found_dead && state.startup.start == Start::Look)
        };
        let with_server =
            was_found_dead && is_keeper_gone || *host.phase.borrow() == Phase::Stopping && exit.is_none();
        let death = Death { exit, stderr, with_server, ..found };
        crash::point("agent-dead", String::new);
        host.commit(|engine| engine.died(now(), self.number, death, hold))?;
        self.report(Found::Dead);
        crash::point("death-recorded", String::new);
        dismiss(keeper_dir).await;
        host.progress.send_replace(());
        Ok(())
    }

    /// Many threads continue a few at a time. One that the user is waiting for does not queue.
    async fn take_turn(&self) -> Result<Option<(SemaphorePermit<'a>, Instant)>> {
        if !self.look(Thread::is_continuing)? {
            return Ok(None);
        }
        Ok(self.host.continuing.acquire().await.ok().map(|permit| (permit, Instant::now() + TURN_TO_START)))
    }

    fn report(&self, found: Found) {
        self.host.state().startup.learn(self.number, found);
        self.host.progress.send_replace(());
    }

    /// Carries the log one way and orders the other. Returns how the log ended, or `None` if the connection did.
    async fn follow(
        &self,
        keeper: &mut Connection,
        turn: &mut Option<(SemaphorePermit<'a>, Instant)>,
    ) -> Result<Option<End>> {
        let (host, number) = (self.host, self.number);
        if let Ok(environment) = serde_json::from_str(&keeper.hello.memo) {
            host.state().lend(number, environment, false);
        }
        let mut reader = keeper.follow(host.state().engine.link(number)?.unwrap_or_default().position);
        self.mark_work().await?;
        // First, so that an order to end the agent gets through even if nothing can be committed.
        keeper.obey(host, number)?;
        let (mut records, mut is_current) = (Vec::new(), false);
        loop {
            let has_caught_up = !is_current && reader.received() >= keeper.hello.end;
            if !records.is_empty() || has_caught_up {
                is_current |= has_caught_up;
                if let Some(end) = self.ingest(std::mem::take(&mut records), &reader, is_current)? {
                    return Ok(Some(end));
                }
                if has_caught_up {
                    host.commit(|engine| engine.input(now(), number, Input::Activity(None)))?;
                    self.report(Found::Alive);
                }
            }
            if matches!(*host.phase.borrow(), Phase::Leaving { .. }) {
                return Ok(None);
            }
            self.mark_work().await?;
            keeper.obey(host, number)?;
            if turn.is_some() && !self.look(Thread::is_continuing)? {
                *turn = None;
            }
            let turn_ends = turn.as_ref().map(|(_, until)| *until);
            tokio::select! {
                biased;
                is_open = keeper.exchange(&mut reader, &mut records) => if !is_open? { return Ok(None) },
                () = self.wake.notified() => {}
                () = self.timer()? => host.commit(|engine| engine.advance(now(), number))?,
                () = sleep_until(turn_ends.unwrap_or_else(Instant::now)), if turn_ends.is_some() => *turn = None,
            }
        }
    }

    fn ingest(&self, records: Vec<Record>, reader: &Reader, is_current: bool) -> Result<Option<End>> {
        let end = records.iter().find_map(|record| match &record.entry {
            Entry::Note(Note::Exited { code, signal, stderr }) => Some(End {
                exit: Some(Exit { at: Time(record.at_ms), code: *code, signal: *signal }),
                stderr: stderr.clone(),
            }),
            Entry::Note(Note::Failed { .. }) => Some(End::default()),
            _ => None,
        });
        let lines = crash::subject(|| lines_of(&records));
        crash::point("line-read", || lines.clone());
        self.host.commit(|engine| {
            engine.ingest(now(), self.number, records, reader.position(), is_current && end.is_none())?;
            crash::point("line-committed", || lines);
            Ok(())
        })?;
        Ok(end)
    }

    /// Reads a dead keeper's log to its end, or to where a power cut tore it.
    async fn read_remains(&self, keeper_dir: &KeeperDir) -> Result<End> {
        let Some(link) = self.host.state().engine.link(self.number)? else { return Ok(End::default()) };
        let mut reader = Reader::new(link.position);
        loop {
            let (bytes, mut records) = (keeper_dir.read_log(reader.received())?, Vec::new());
            let is_whole = reader.feed(&bytes, &mut records).is_ok();
            if bytes.is_empty() || !is_whole {
                records.extend(reader.finish());
            }
            if let Some(end) = self.ingest(records, &reader, false)? {
                return Ok(end);
            }
            if bytes.is_empty() || !is_whole {
                return Ok(End { exit: None, stderr: keeper_dir.stderr() });
            }
            tokio::task::yield_now().await;
        }
    }
}

fn lines_of(records: &[Record]) -> String {
    let line = |record: &Record| match &record.entry {
        Entry::Line(line) => String::from_utf8_lossy(line).into_owned(),
        other => format!("{other:?}"),
    };
    records.iter().map(line).collect()
}

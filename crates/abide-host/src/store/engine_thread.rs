//! The thread that owns the engine. It runs the steps that it is sent, tells everybody what came of each, flushes
//! within a second of any commit, and does the journal's chores in between.

use std::collections::BTreeSet;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use abide_core::Thread;
use abide_core::model::Time;
use abide_core::problem::{Code, Problem, Result};
use abide_engine::{Chore, Engine, Start};
use abide_journal::ThreadNumber;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::{broadcast, oneshot, watch};

use super::feed::Published;
use super::plans::{PlanWatch, Plans};
use crate::clock::now;

/// Any commit is on the disk within a second.
const FLUSH_DELAY: Duration = Duration::from_millis(900);
/// However busy the engine is, a step of a chore is done this often.
const CHORE_INTERVAL: Duration = Duration::from_millis(20);
/// A chore that cannot be cut into steps gives up once it has run this long and other work waits.
const CHORE_PATIENCE: Duration = Duration::from_millis(50);
/// Chores that have given up or failed are tried again after this, and then after twice as long each time.
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(200);
const LONGEST_RETRY_DELAY: Duration = Duration::from_secs(60);

type Work = Box<dyn FnOnce(&mut EngineThread) + Send>;
/// It returns true once it has what it waited for, or nobody wants that any more.
type Waiter = Box<dyn FnMut(&Engine) -> bool + Send>;

#[derive(Clone)]
pub struct EngineHandle {
    queue: mpsc::Sender<Work>,
    queue_length: Arc<AtomicUsize>,
}

/// Those who are told what the engine commits.
pub struct Audience {
    pub feed: broadcast::Sender<Arc<Published>>,
    pub unheard: watch::Sender<BTreeSet<ThreadNumber>>,
    pub new_threads: UnboundedSender<PlanWatch>,
}

struct EngineThread {
    engine: Engine,
    queue_length: Arc<AtomicUsize>,
    audience: Audience,
    plans: Plans,
    waiters: Vec<Waiter>,
    flush_at: Option<Instant>,
    last_chore_at: Instant,
    retry_chores_at: Option<Instant>,
    retry_delay: Duration,
}

fn bug() -> Problem {
    Code::Internal
        .problem("a bug in abide stopped this work", "please report it, with host.log from abide's home")
}

impl EngineHandle {
    pub fn spawn(engine: Engine, start: Start, audience: Audience) -> Result<Self> {
        let (queue, work) = mpsc::channel();
        let queue_length = Arc::<AtomicUsize>::default();
        let thread = EngineThread {
            engine,
            queue_length: Arc::clone(&queue_length),
            audience,
            plans: Plans::default(),
            waiters: Vec::new(),
            flush_at: None,
            last_chore_at: Instant::now(),
            retry_chores_at: None,
            retry_delay: FIRST_RETRY_DELAY,
        };
        std::thread::Builder::new().name("engine".into()).spawn(move || thread.run(start, &work))?;
        Ok(Self { queue, queue_length })
    }

    pub async fn run<T: Send + 'static>(
        &self,
        step: impl FnOnce(&mut Engine, Time) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, replied) = oneshot::channel();
        self.send(Box::new(move |thread| {
            let result = thread.step(step);
            // The caller may have stopped waiting.
            let _ = reply.send(result);
        }));
        replied.await.map_err(|_| bug())?
    }

    pub fn wait_for<T, Look>(&self, mut look: Look) -> impl Future<Output = T> + use<T, Look>
    where
        T: Send + 'static,
        Look: FnMut(&Engine) -> Option<T> + Send + 'static,
    {
        let (reply, mut replied) = tokio::sync::mpsc::channel(1);
        let mut waiter = move |engine: &Engine| {
            if let Some(found) = look(engine) {
                let _ = reply.try_send(found);
                return true;
            }
            reply.is_closed()
        };
        self.send(Box::new(move |thread| {
            if !waiter(&thread.engine) {
                thread.waiters.push(Box::new(waiter));
            }
        }));
        async move {
            match replied.recv().await {
                Some(found) => found,
                None => std::future::pending().await,
            }
        }
    }

    fn send(&self, work: Work) {
        self.queue_length.fetch_add(1, Ordering::Relaxed);
        // The thread lives as long as any handle does.
        let _ = self.queue.send(work);
    }
}

impl EngineThread {
    fn run(mut self, start: Start, queue: &mpsc::Receiver<Work>) {
        self.take_over(start);
        loop {
            let received = match self.idle_time() {
                Some(idle_time) => queue.recv_timeout(idle_time),
                None => queue.recv().map_err(RecvTimeoutError::from),
            };
            let work = match received {
                Ok(work) => Some(work),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            // A panic undoes its own transaction, and leaves its threads to be read from the journal again. So the
            // engine is still sound, and one thread's bug does not stop the others. The panic is in the log.
            let _ = catch_unwind(AssertUnwindSafe(|| self.take_turn(work)));
        }
    }

    fn take_over(&mut self, start: Start) {
        let problems = self.step(|engine, now| engine.take_over(now, start));
        for problem in problems.unwrap_or_else(|problem| vec![problem]) {
            tracing::error!("cannot take over a thread: {problem}");
        }
        // Nobody waits for another machine, which may not answer at all.
        let is_awaited =
            |number| self.engine.is_unheard(number) && self.engine.look(number, Thread::is_local) == Ok(true);
        self.audience.unheard.send_modify(|unheard| unheard.retain(|number| is_awaited(*number)));
    }

    /// How long the thread may sleep if it is sent nothing.
    fn idle_time(&self) -> Option<Duration> {
        if self.engine.has_chores() {
            return Some(Duration::ZERO);
        }
        let deadline = [self.flush_at, self.retry_chores_at].into_iter().flatten().min()?;
        Some(deadline.saturating_duration_since(Instant::now()))
    }

    fn take_turn(&mut self, work: Option<Work>) {
        let is_idle = work.is_none();
        if let Some(work) = work {
            self.queue_length.fetch_sub(1, Ordering::Relaxed);
            work(self);
        }
        let is_due = |at: &mut Instant| *at <= Instant::now();
        if self.flush_at.take_if(is_due).is_some() {
            self.flush();
        }
        if self.retry_chores_at.take_if(is_due).is_some() {
            self.engine.retry_chores();
        }
        if self.engine.has_chores() && (is_idle || self.last_chore_at.elapsed() > CHORE_INTERVAL) {
            self.do_chore();
        }
    }

    /// This is the last thing that a host does before it is idle, so it also gives back what the work took.
    fn flush(&mut self) {
        if let Err(problem) = self.step(|engine, _| engine.flush_and_release()) {
            tracing::warn!("cannot flush the journal: {problem}");
        }
        abide_sys::release_free_memory();
    }

    fn step<T>(&mut self, step: impl FnOnce(&mut Engine, Time) -> Result<T>) -> Result<T> {
        self.engine.is_followed = self.audience.feed.receiver_count() > 0;
        let result = catch_unwind(AssertUnwindSafe(|| step(&mut self.engine, now())));
        self.announce();
        result.unwrap_or_else(|_| Err(bug()))
    }

    fn do_chore(&mut self) {
        let began = Instant::now();
        let queue_length = Arc::clone(&self.queue_length);
        let should_give_way =
            move || queue_length.load(Ordering::Relaxed) > 0 && began.elapsed() > CHORE_PATIENCE;
        // Those who wait may be waiting for a chore.
        self.engine.news.has_state_changed = true;
        match self.step(|engine, _| engine.do_chore(should_give_way)) {
            Ok(Chore::MoreToDo) => {}
            Ok(Chore::NoneLeft) => self.retry_delay = FIRST_RETRY_DELAY,
            Ok(Chore::Postponed) => self.retry_chores_later(),
            Err(problem) => {
                tracing::warn!("cannot tidy the journal: {problem}");
                self.retry_chores_later();
            }
        }
        self.last_chore_at = Instant::now();
    }

    fn retry_chores_later(&mut self) {
        if self.retry_chores_at.is_none() {
            self.retry_chores_at = Some(Instant::now() + self.retry_delay);
            self.retry_delay = LONGEST_RETRY_DELAY.min(2 * self.retry_delay);
        }
    }

    /// Tells clients, runners and waiters what has happened since they were last told.
    fn announce(&mut self) {
        let news = mem::take(&mut self.engine.news);
        for commit in news.commits {
            // Sending fails only if no client follows the feed.
            let _ = self.audience.feed.send(Arc::new(Published::from(commit)));
        }
        for number in news.woken.into_keys() {
            if let Some(new_thread) = self.plans.update(&mut self.engine, number) {
                // Sending fails only while the host is leaving.
                let _ = self.audience.new_threads.send(new_thread);
            }
        }
        for number in news.heard {
            self.audience.unheard.send_if_modified(|unheard| unheard.remove(&number));
        }
        if news.has_state_changed {
            self.waiters.retain_mut(|is_done| !is_done(&self.engine));
        }
        if self.flush_at.is_none() && !self.engine.journal.is_flushed() {
            self.flush_at = Some(Instant::now() + FLUSH_DELAY);
        }
    }
}

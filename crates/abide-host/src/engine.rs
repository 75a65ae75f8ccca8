//! Feeds the core and commits what it decides. The engine has no sockets, processes or clock, so the
//! simulator drives the very code that the host does.
//!
//! Effects are not queued in memory. They are read off what is committed, by [`Engine::orders`], so
//! after a crash the next host finds the same ones.

mod family;
mod import;
mod inquest;
mod round;
mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use abide_agents::{AdapterRecord, Launch};
use abide_core::model::{EnvironmentRecord, Id, Time};
use abide_core::view::{Alert, ThreadState};
use abide_core::{Death, Input, NewThread, Policy, Thread, UserCall};
use abide_journal::{AgentLink, Batch, Changed, Journal, KeyedCall, Reader, ThreadNumber};
use sha2::{Digest, Sha256};

pub use self::inquest::{Evidence, Inquest};
use self::round::Round;
use self::work::Work;
use crate::attachments::Attachments;
use abide_core::problem::{Code, Problem, Result};

pub struct Engine {
    pub journal: Journal,
    pub policy: Policy,
    /// Set while the host is shutting down. What happens is still recorded, but nothing is begun.
    pub draining: bool,
    /// Commits that clients have yet to be told of.
    pub commits: Vec<Commit>,
    attachments: Attachments,
    /// A cache of the journal, for live threads.
    loaded: BTreeMap<ThreadNumber, Loaded>,
    /// Threads whose keeper's log has been read to its end, and whose agent is alive as far as it says.
    current: BTreeSet<ThreadNumber>,
    /// Stops that the journal has refused. Each goes ahead of whatever its thread commits next.
    pub unstored_stops: BTreeMap<ThreadNumber, Time>,
    /// What keeps a thread from going on, where the journal has refused even that. Views show it all the same.
    pub unstored_troubles: BTreeMap<ThreadNumber, String>,
}

pub struct Commit {
    pub cursor: abide_journal::Cursor,
    pub threads: Vec<(ThreadNumber, Changed)>,
    pub alerts: Vec<(ThreadNumber, Alert)>,
}

#[derive(Default)]
struct Loaded {
    thread: Thread,
    link: Option<(AgentLink, AdapterRecord)>,
    /// How much of the keeper's log is in the journal and on the disk.
    flushed_position: u64,
}

impl Loaded {
    /// Takes a thread out of the cache. If it is not put back, the journal's version is the one that counts.
    fn take(
        cache: &mut BTreeMap<ThreadNumber, Loaded>,
        reader: Reader,
        number: ThreadNumber,
    ) -> Result<Self> {
        if let Some(loaded) = cache.remove(&number) {
            return Ok(loaded);
        }
        let link = reader
            .link(number)?
            .map(|link| inquest::adapter_of(&link).map(|record| (link, record)))
            .transpose()?;
        Ok(Self { thread: reader.thread(number)?, link, flushed_position: 0 })
    }
}

/// What a thread's keeper should have been told by now.
#[derive(Debug, Default)]
pub struct Orders {
    pub lines: Vec<(u64, String)>,
    /// The number of the last line that it has, or has been sent with these.
    pub sent: u64,
    pub busy: bool,
    pub end: bool,
    pub release: u64,
}

/// A call's key, and what the call says. Both are kept as digests.
pub struct Key {
    key: [u8; 16],
    content: [u8; 8],
}

impl Key {
    pub fn new(key: &str, content: &[u8]) -> Self {
        let (key, content) = (Sha256::digest(key), Sha256::digest(content));
        Self { key: std::array::from_fn(|i| key[i]), content: std::array::from_fn(|i| content[i]) }
    }
}

/// What a call came to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stored {
    pub thread: ThreadNumber,
    /// The message that it sent.
    pub message: Option<Id>,
}

impl Engine {
    pub fn new(journal: Journal, attachments: PathBuf) -> Self {
        Self {
            journal,
            policy: Policy::default(),
            draining: false,
            commits: Vec::new(),
            attachments: Attachments(attachments),
            loaded: BTreeMap::new(),
            current: BTreeSet::new(),
            unstored_stops: BTreeMap::new(),
            unstored_troubles: BTreeMap::new(),
        }
    }

    /// The thread that `prefix` is the id of, or the start of the id of.
    pub fn find(&self, prefix: &str) -> Result<(ThreadNumber, String)> {
        let mut found = self.journal.reader().find(&prefix.to_lowercase())?;
        match (found.pop().filter(|_| !prefix.is_empty()), found.is_empty()) {
            (Some(only), true) => Ok(only),
            (Some(_), false) => Err(Code::Invalid
                .problem(format!("several threads start with {prefix:?}"), "give more of the id")),
            (None, _) => Err(Code::NotFound
                .problem(format!("there is no thread {prefix:?}"), "`abide list` shows the threads")),
        }
    }

    /// Lends `look` a thread's state.
    pub fn look<T>(&self, number: ThreadNumber, look: impl FnOnce(&Thread) -> T) -> Result<T> {
        Ok(match self.loaded.get(&number) {
            Some(loaded) => look(&loaded.thread),
            None => look(&self.journal.reader().thread(number)?),
        })
    }

    /// What became of the call that was made under this key, if one was.
    pub fn repeated(&mut self, key: Option<&Key>) -> Result<Option<Stored>> {
        let Some(key) = key else { return Ok(None) };
        match self.journal.reader().key(&key.key)? {
            Some(earlier) if earlier.content != key.content => Err(Code::Conflict.problem(
                "that key was already used for a call with other content",
                "use a new key for each call, and the same one only to repeat it",
            )),
            Some(earlier) => {
                self.flush().map(|()| Some(Stored { thread: earlier.thread, message: earlier.message }))
            }
            None => Ok(None),
        }
    }

    pub fn create(&mut self, now: Time, new: NewThread, key: Option<&Key>) -> Result<Stored> {
        self.store_call(now, None, key, |work| {
            work.begin_thread(Thread::create(now, &new))?;
            work.call(now, UserCall::Send(new.draft))
        })
    }

    /// Makes `calls` as one.
    pub fn call(
        &mut self,
        now: Time,
        number: ThreadNumber,
        calls: Vec<UserCall>,
        key: Option<&Key>,
    ) -> Result<Stored> {
        self.store_call(now, Some(number), key, |work| {
            calls.into_iter().try_fold(None, |message, call| Ok(work.call(now, call)?.or(message)))
        })
    }

    fn store_call(
        &mut self,
        now: Time,
        number: Option<ThreadNumber>,
        key: Option<&Key>,
        call: impl FnOnce(&mut Work) -> Result<Option<Id>>,
    ) -> Result<Stored> {
        if let Some(stored) = self.repeated(key)? {
            return Ok(stored);
        }
        let stored = self.transact(now, number, |work| {
            let (message, thread) = (call(work)?, work.number);
            if let Some(Key { key, content }) = key {
                work.batch.save_key(key, &KeyedCall { content: content.into(), thread, message })?;
            }
            Ok(Stored { thread, message })
        })?;
        self.flush()?;
        Ok(stored)
    }

    pub fn input(&mut self, now: Time, number: ThreadNumber, input: Input) -> Result<()> {
        self.transact(now, Some(number), |work| work.handle(now, input))
    }

    /// Says on the thread why its work cannot go on for now.
    pub fn report_trouble(&mut self, now: Time, number: ThreadNumber, problem: &Problem) -> Result<()> {
        let doing = if self.unstored_stops.contains_key(&number) {
            "Stopped, and waiting to record it"
        } else {
            "Waiting"
        };
        let text = format!("{doing}: {problem}. Next: {}.", problem.hint);
        self.input(now, number, Input::Activity(Some(text.clone()))).inspect_err(|_| {
            if self.unstored_troubles.insert(number, text.clone()) != Some(text) {
                let (cursor, changed) =
                    (self.journal.cursor().clone(), Changed { thread: true, ..Changed::default() });
                self.commits.push(Commit { cursor, threads: vec![(number, changed)], alerts: Vec::new() });
            }
        })
    }

    /// Lets the thread do whatever is due.
    pub fn advance(&mut self, now: Time, number: ThreadNumber) -> Result<()> {
        self.transact(now, Some(number), |_| Ok(()))
    }

    /// Records all that a later host needs to carry on with an agent. Its keeper may be started after this.
    pub fn prepare(
        &mut self,
        now: Time,
        number: ThreadNumber,
        footprint: EnvironmentRecord,
        launch: &mut Launch,
    ) -> Result<()> {
        self.transact(now, Some(number), |work| {
            work.handle(now, Input::Launching(footprint))?;
            work.open_link(now, launch.record.clone(), std::mem::take(&mut launch.handshake))
        })?;
        self.flush()
    }

    /// Takes the records of a keeper's log that end at `position`. `current` if the log has no more, and
    /// does not end in the agent's exit.
    pub fn ingest(
        &mut self,
        now: Time,
        number: ThreadNumber,
        records: Vec<abide_keeper::Record>,
        position: u64,
        current: bool,
    ) -> Result<()> {
        self.set_current(number, current);
        let ingested = self.transact(now, Some(number), |work| work.ingest(records, position));
        ingested.inspect_err(|_| self.set_current(number, false))
    }

    pub fn set_current(&mut self, number: ThreadNumber, current: bool) {
        let _ = if current { self.current.insert(number) } else { self.current.remove(&number) };
    }

    /// Where the conversation with the thread's agent stands. `None` until its launch is prepared.
    pub fn link(&self, number: ThreadNumber) -> Result<Option<AgentLink>> {
        Ok(self.journal.reader().link(number)?)
    }

    /// Whether the thread expects an agent that no keeper has been started for.
    pub fn awaits_launch(&self, number: ThreadNumber) -> bool {
        self.loaded
            .get(&number)
            .is_some_and(|loaded| loaded.thread.process.is_some() && loaded.link.is_none())
    }

    /// The thread's agent is proven dead. `hold` keeps its work from resuming by itself.
    pub fn died(&mut self, now: Time, number: ThreadNumber, death: Death, hold: bool) -> Result<()> {
        self.transact(now, Some(number), |work| {
            work.handle(now, Input::Died(death))?;
            if hold { work.handle(now, Input::Hold) } else { Ok(()) }
        })?;
        // The keeper's log is about to go.
        self.flush()
    }

    /// `sent` is the number of the last line that this connection to the keeper has carried.
    pub fn orders(&mut self, number: ThreadNumber, sent: u64) -> Result<Orders> {
        let loaded = Loaded::take(&mut self.loaded, self.journal.reader(), number)?;
        let written = loaded.link.as_ref().map_or(0, |(link, _)| link.written);
        let is_ending = loaded.thread.process.as_ref().is_some_and(|process| process.ending.is_some());
        let (busy, release) = (loaded.thread.has_work_in_hand(), loaded.flushed_position);
        self.loaded.insert(number, loaded);
        if self.unstored_stops.contains_key(&number) {
            return Ok(Orders { lines: Vec::new(), sent, busy, end: true, release });
        }
        let lines = if written > sent { self.journal.reader().outbox(number, sent)? } else { Vec::new() };
        if is_ending || !lines.is_empty() {
            self.flush()?;
        }
        Ok(Orders { lines, sent: written, busy, end: is_ending || self.draining, release })
    }

    /// How long until [`Engine::advance`] has something to do.
    pub fn wake_in_ms(&self, now: Time, number: ThreadNumber) -> Result<Option<u64>> {
        let (has_process, wake_in_ms) =
            self.look(number, |thread| (thread.process.is_some(), thread.wake_in_ms(now)))?;
        Ok(wake_in_ms.filter(|_| self.may_advance(number, has_process)))
    }

    fn may_advance(&self, number: ThreadNumber, has_process: bool) -> bool {
        !self.draining && (!has_process || self.current.contains(&number))
    }

    /// Commits something that is no part of any thread's events.
    pub fn store(&mut self, write: impl FnOnce(&mut Batch) -> abide_journal::Result<()>) -> Result<()> {
        let mut batch = self.journal.batch()?;
        write(&mut batch)?;
        Ok(batch.commit()?)
    }

    pub fn is_any_working(&self) -> bool {
        self.loaded.values().any(|loaded| loaded.thread.state() == ThreadState::Working)
    }

    pub fn flush(&mut self) -> Result<()> {
        if !self.journal.is_flushed() {
            self.journal.flush()?;
            for loaded in self.loaded.values_mut() {
                loaded.flushed_position = loaded.link.as_ref().map_or(0, |(link, _)| link.position);
            }
        }
        Ok(())
    }

    /// One commit: `change` on one thread (a new one, without a `number`), and all that the core then
    /// decides for that thread and its kin.
    fn transact<T>(
        &mut self,
        now: Time,
        number: Option<ThreadNumber>,
        change: impl FnOnce(&mut Work) -> Result<T>,
    ) -> Result<T> {
        let mut round =
            Round::new(self.journal.batch()?, &mut self.loaded, &self.unstored_stops, &self.attachments);
        let result = round.visit(number, change)?;
        round.settle(now, self.policy, |number, thread| {
            !self.draining && (thread.process.is_none() || self.current.contains(&number))
        })?;
        let (mut threads, mut alerts, mut must_flush) = (Vec::new(), Vec::new(), false);
        for (number, visit, changed) in round.commit()? {
            must_flush |= visit.must_flush | self.unstored_stops.remove(&number).is_some();
            if let Some(changed) = changed {
                self.unstored_troubles.remove(&number);
                alerts.extend(
                    visit.loaded.thread.alerts().new_since(&visit.alerts).map(|alert| (number, alert)),
                );
                threads.push((number, changed));
            }
            if visit.loaded.link.is_none() {
                self.current.remove(&number);
            }
            if visit.loaded.thread.is_live() {
                self.loaded.insert(number, visit.loaded);
            }
        }
        if !threads.is_empty() {
            self.commits.push(Commit { cursor: self.journal.cursor().clone(), threads, alerts });
        }
        if must_flush {
            self.flush()?;
        }
        Ok(result)
    }
}

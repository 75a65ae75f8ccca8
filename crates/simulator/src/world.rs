//! Everything in one history, and the choice of what happens next.

use std::collections::{BTreeMap, BTreeSet};

use abide_core::model::{Id, Time};
use abide_core::view::{Page, Place};
use abide_host::engine::Engine;
use abide_journal::{Cursor, Journal, ThreadNumber};
use fastrand::Rng;

use crate::agent::{Kind, Session};
use crate::keeper::Keeper;

/// How often each kind of thing happened, to show that the histories are not all quiet ones.
pub type Tally = BTreeMap<&'static str, u64>;

pub struct World {
    /// Of the threads that the user starts.
    pub kind: Kind,
    pub delegates: bool,
    /// Whether the agents' lines are damaged on their way, so that nothing can be said of what they meant.
    pub garbles: bool,
    pub rng: Rng,
    pub now: Time,
    pub tally: Tally,
    /// While the host is down, this is only its journal.
    pub engine: Engine,
    pub host: Option<Start>,
    /// The journal as it would be after a power cut.
    pub on_disk: Journal,
    pub is_disk_full: bool,
    pub seats: Vec<Seat>,
    /// Set once faults have ceased.
    pub is_calm: bool,
    pub is_tracing: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Work,
    Look,
}

/// One thread, with all that is true of it outside the journal.
#[derive(Default)]
pub struct Seat {
    pub number: ThreadNumber,
    pub kind: Kind,
    /// The seat that it works for.
    pub parent: Option<usize>,
    /// Whether anybody has asked for its work to end.
    pub was_stopped: bool,
    pub keeper: Option<Keeper>,
    /// Whether the running host has yet to hear from the keeper that it inherited.
    pub is_unheard: bool,
    pub session: Session,

    /// The messages that were acknowledged, and those among them that a stop may have cut short.
    pub sent: Vec<String>,
    pub excused: BTreeSet<String>,
    /// How each request that the user answered was settled, and how often each command was allowed.
    pub answered: BTreeMap<String, &'static str>,
    pub allowed: BTreeMap<String, u32>,
    /// The last event when the user stopped the thread, until they next act.
    pub stopped_after: Option<Id>,

    /// Whether a keeper's log may have lost lines.
    pub lost_output: bool,

    /// The time in which work could be done; what it read when the host last knew all; and what that
    /// was when each response began.
    pub up_ms: u64,
    pub known_up_ms: u64,
    pub began_up_ms: BTreeMap<Id, u64>,
    /// A client that has only ever applied changes.
    pub replica: Option<(Page, Cursor)>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let journal = Journal::in_memory(None).unwrap();
        let on_disk = Journal::in_memory(Some(&journal)).unwrap();
        Self {
            kind: Kind::ALL[seed as usize % Kind::ALL.len()],
            delegates: (seed as usize / Kind::ALL.len()) % 2 == 1,
            garbles: false,
            rng: Rng::with_seed(seed),
            now: Time(1_800_000_000_000),
            tally: Tally::new(),
            engine: Engine::new(journal, "/attachments".into()),
            host: Some(Start::Work),
            on_disk,
            is_disk_full: false,
            seats: Vec::new(),
            is_calm: false,
            is_tracing: std::env::var_os("SEED").is_some(),
        }
    }

    pub fn note(&mut self, what: &'static str, detail: impl std::fmt::Debug) {
        *self.tally.entry(what).or_default() += 1;
        if self.is_tracing {
            println!("{:>12} {what} {detail:?}", self.now.0 - 1_800_000_000_000);
        }
    }

    pub fn step(&mut self) {
        if self.seats.is_empty() || self.seats.len() < 2 && self.rng.u8(..100) == 0 {
            return self.create_thread();
        }
        let seat = self.rng.usize(..self.seats.len());
        match self.rng.u8(..100) {
            0..62 if self.rng.bool() && self.run_errand(seat) => {}
            0..30 => (0..self.rng.u8(1..6)).for_each(|_| _ = self.run_agent(seat)),
            30..62 if self.host.is_some() => _ = self.serve(seat),
            30..40 => {
                let start = if self.rng.bool() { Start::Work } else { Start::Look };
                self.start_host(start);
            }
            62..78 => self.act(seat),
            78..88 => {
                let longest = if self.rng.u8(..12) == 0 { 1_200_000 } else { 3000 };
                let ms = self.rng.u64(..longest);
                self.pass(ms);
            }
            88..91 => self.refresh_replica(seat),
            91..93 if self.host.is_some() => self.flush(),
            93..100 => self.fault(seat),
            _ => {}
        }
        self.check_invariants();
    }

    /// Lets time pass. A host is quick next to that, so it first does all that it can.
    pub fn pass(&mut self, ms: u64) {
        self.serve_all();
        self.note("time passes", ms);
        self.now = self.now.plus(ms);
        for seat in &mut self.seats {
            if let Some(keeper) = seat.keeper.as_mut().filter(|keeper| keeper.agent.is_some()) {
                seat.up_ms += ms;
                keeper.heartbeat(self.now);
            }
        }
    }

    /// Faults cease, and a patient user gives every thread what it asks for.
    pub fn settle(&mut self) {
        self.is_calm = true;
        self.set_disk_full(false);
        self.start_host(Start::Work);
        for _ in 0..5000 {
            self.serve_all();
            let seats = 0..self.seats.len();
            let mut is_busy = seats
                .clone()
                .fold(false, |is_busy, seat| self.run_errand(seat) | self.run_agent(seat) | is_busy);
            for seat in seats.clone().filter(|_| !is_busy && !self.garbles).collect::<Vec<_>>() {
                is_busy |= self.unblock(seat);
            }
            self.check_invariants();
            if !is_busy {
                if seats.clone().all(|seat| self.look(seat, |thread| thread.settled().is_some())) {
                    return;
                }
                let timers = seats
                    .filter_map(|seat| self.engine.wake_in_ms(self.now, self.seats[seat].number).unwrap());
                let Some(ms) = timers.min() else { break };
                self.pass(ms);
            }
        }
        let threads: Vec<_> = (0..self.seats.len()).map(|seat| self.look(seat, Clone::clone)).collect();
        panic!("once faults cease, every thread settles: {threads:?}");
    }

    pub fn look<T>(&self, seat: usize, look: impl FnOnce(&abide_core::Thread) -> T) -> T {
        self.engine.look(self.seats[seat].number, look).unwrap()
    }

    pub fn page(&self, seat: usize) -> Page {
        let number = self.seats[seat].number;
        self.engine
            .view(self.now, number, false, |viewer, thread| {
                viewer.page(thread, Place::END, usize::MAX, false)
            })
            .unwrap()
    }
}

//! All that can go wrong.

use abide_core::Input;
use abide_core::model::HOUR_MS;
use abide_journal::Journal;
use abide_keeper::protocol::{Cause, Note};

use crate::world::World;

impl World {
    pub fn fault(&mut self, index: usize) {
        let (now, seat) = (self.now, &mut self.seats[index]);
        let keeper = seat.keeper.as_mut().filter(|keeper| keeper.agent.is_some());
        match (self.rng.u8(..16), keeper) {
            (0..4, Some(keeper)) => {
                let signal = self.rng.choice([9, 9, 15, 2]).unwrap();
                keeper.signal(now, signal, &mut seat.session);
                self.note("agent is signalled", (index, signal));
            }
            (4, Some(keeper)) => {
                keeper.kill();
                self.note("keeper is killed", index);
            }
            (5, Some(keeper)) if self.rng.bool() => {
                keeper.end(now, Cause::Signal);
                self.note("keeper is told to exit", index);
            }
            (5, Some(keeper)) => {
                keeper.agent.iter_mut().for_each(|agent| agent.go_deaf());
                self.note("agent goes deaf", index);
            }
            (6..9, _) => self.crash_host(),
            (9, _) => self.stop_host(),
            (10, _) => self.cut_power(),
            (11, _) => self.sleep(),
            (12, _) => self.step_clock(),
            (13, _) => self.set_disk_full(true),
            _ => self.set_disk_full(false),
        }
    }

    pub fn crash_host(&mut self) {
        if self.host.take().is_some() {
            self.note("host is killed", ());
        }
    }

    fn stop_host(&mut self) {
        if self.host.is_none() || self.is_disk_full {
            return;
        }
        self.note("host is stopped", ());
        self.engine.draining = true;
        for seat in 0..self.seats.len() {
            while self.look(seat, |thread| thread.process.is_some()) {
                self.serve(seat);
                self.run_agent(seat);
            }
            self.commit(|engine, now, number| engine.input(now, number, Input::Hold), seat);
        }
        self.flush();
        self.host = None;
    }

    /// The journal goes back to its last flush, and each keeper's log loses some of what was never released.
    fn cut_power(&mut self) {
        self.note("power is cut", ());
        self.host = None;
        self.engine.journal = Journal::in_memory(Some(&self.on_disk)).unwrap();
        self.engine.journal.refuse_writes(self.is_disk_full).unwrap();
        self.reopen();
        for seat in &mut self.seats {
            (seat.lost_output, seat.known_up_ms) = (true, 0);
            if let Some(keeper) = &mut seat.keeper {
                keeper.kill();
                keeper.log.truncate(
                    self.rng.usize((keeper.released as usize).min(keeper.log.len())..=keeper.log.len()),
                );
            }
        }
        let longest = if self.rng.u8(..6) == 0 { 48 * HOUR_MS } else { 60_000 };
        self.now = self.now.plus(self.rng.u64(..longest));
    }

    fn sleep(&mut self) {
        self.serve_all();
        let ms = self.rng.u64(1000..8 * HOUR_MS);
        self.note("machine sleeps", ms);
        self.now = self.now.plus(ms);
        let keepers = self
            .seats
            .iter_mut()
            .filter_map(|seat| seat.keeper.as_mut())
            .filter(|keeper| keeper.agent.is_some());
        keepers.for_each(|keeper| keeper.note(self.now, Note::Slept { ms }));
    }

    fn step_clock(&mut self) {
        let ms = self.rng.i64(-600_000..600_000);
        self.note("clock steps", ms);
        self.now.0 += ms;
        // Nothing can tell a step from time that passed, so a duration may hold it.
        self.seats.iter_mut().for_each(|seat| seat.up_ms += ms.unsigned_abs());
    }

    pub fn set_disk_full(&mut self, is_full: bool) {
        if std::mem::replace(&mut self.is_disk_full, is_full) != is_full {
            self.engine.journal.refuse_writes(is_full).unwrap();
            self.note(if is_full { "disk is full" } else { "disk is freed" }, ());
        }
    }
}

//! What the real host's runners do, one step at a time and with no processes.

use abide_agents::{SavedInputs, Setup, Surroundings};
use abide_core::Problem;
use abide_core::model::{EnvironmentRecord, Id, Time};
use abide_core::{Death, Exit, Input};
use abide_host::engine::{Engine, Evidence};
use abide_keeper::Entry;
use abide_keeper::protocol::{Cause, Note};
use serde_json::json;

use crate::keeper::Keeper;
use crate::world::{Start, World};

impl World {
    /// Starts a host if none runs. `Work` also releases the threads of one that does.
    pub fn start_host(&mut self, start: Start) {
        if self.host.is_none() {
            self.note("host starts", start == Start::Work);
            self.reopen();
            for index in 0..self.seats.len() {
                self.seats[index].is_unheard = self.look(index, |thread| thread.process.is_some());
                self.seats[index].keeper.iter_mut().for_each(|keeper| keeper.sent = 0);
            }
        } else if start == Start::Look {
            return;
        }
        self.host = Some(start);
        for index in 0..self.seats.len() {
            let input = if start == Start::Work { Input::Release } else { Input::Hold };
            self.commit(|engine, now, number| engine.input(now, number, input), index);
        }
    }

    /// A new engine, which has only the journal and the stops that are kept beside it.
    pub fn reopen(&mut self) {
        let mut engine = Engine::new(self.engine.journal.reopen().unwrap(), "/attachments".into());
        engine.unstored_stops = std::mem::take(&mut self.engine.unstored_stops);
        self.engine = engine;
    }

    /// One call on the engine. It may only fail for want of a disk.
    pub fn commit<T>(
        &mut self,
        call: impl FnOnce(&mut Engine, Time, abide_journal::ThreadNumber) -> Result<T, Problem>,
        seat: usize,
    ) -> Option<T> {
        let result = call(&mut self.engine, self.now, self.seats[seat].number);
        self.committed();
        result.inspect_err(|problem| assert!(self.is_disk_full, "{problem}")).ok()
    }

    pub fn committed(&mut self) {
        if self.engine.journal.is_flushed() && self.on_disk.cursor() != self.engine.journal.cursor() {
            self.on_disk.overwrite(&self.engine.journal).unwrap();
        }
        for (number, changed) in
            std::mem::take(&mut self.engine.commits).into_iter().flat_map(|commit| commit.threads)
        {
            for response in changed.responses.iter().filter(|_| self.is_tracing) {
                println!(
                    "{:>12} {:?} response {} {:?} {:?}",
                    "", number, response.id, response.state, response.worked
                );
            }
            if let Some(seat) = self.seats.iter_mut().find(|seat| seat.number == number)
                && !changed.responses.is_empty()
            {
                // After a step back, a keeper's last sign of life can seem to come after a response began.
                let log = seat.keeper.iter().flat_map(|keeper| &keeper.log);
                let ahead_ms = log.map(|record| Time(record.at_ms).since(self.now)).max().unwrap_or(0);
                for response in &changed.responses {
                    seat.began_up_ms.entry(response.id).or_insert(seat.known_up_ms.saturating_sub(ahead_ms));
                }
            }
        }
    }

    pub fn flush(&mut self) {
        self.engine.flush().unwrap();
        self.committed();
    }

    pub fn serve_all(&mut self) {
        // What one thread does can give its kin something to do.
        let mut round = || {
            (0..self.seats.len())
                .fold(false, |is_busy, seat| (self.host.is_some() && self.serve(seat)) | is_busy)
        };
        assert!((0..200).any(|_| !round()), "the host never comes to rest");
    }

    /// Does the next thing that the thread's runner would. Returns whether there was one, and it worked.
    pub fn serve(&mut self, seat: usize) -> bool {
        let process = self.look(seat, |thread| thread.process.as_ref().map(|process| process.id));
        let (number, keeper) = (self.seats[seat].number, self.seats[seat].keeper.as_ref());
        let keeper = keeper.filter(|keeper| Some(keeper.process) == process);
        let link = self.engine.link(number).unwrap();
        let served = match (process, keeper, &link) {
            (None, ..) => self.ring(seat),
            (Some(process), None, None) if !self.seats[seat].is_unheard && !self.engine.draining => {
                self.launch(seat, process)
            }
            (Some(_), None, _) => self.bury(seat, None),
            (Some(_), Some(_), _) => self.follow(seat, link.unwrap().position as usize),
        };
        served.is_some()
    }

    fn ring(&mut self, seat: usize) -> Option<()> {
        let (number, before) = (self.seats[seat].number, self.look(seat, |thread| thread.last_event));
        let is_due = self.engine.wake_in_ms(self.now, number).unwrap() == Some(0);
        self.seats[seat].known_up_ms = self.seats[seat].up_ms;
        self.commit(Engine::advance, seat)?;
        let has_changed = self.look(seat, |thread| thread.last_event) != before;
        assert!(has_changed || !is_due, "a timer rings for nothing");
        has_changed.then_some(())
    }

    fn launch(&mut self, seat: usize, process: Id) -> Option<()> {
        let thread = self.look(seat, Clone::clone);
        let mut launch = self.seats[seat].kind.protocol().launch(&Setup {
            surroundings: Surroundings::bare(&thread.dir),
            session: thread.session.as_deref(),
            settings: &thread.settings,
            provider: None,
            seed: &format!("{:08x}-0000-4000-8000-000000000000", self.rng.u32(..)),
            scratch: "/scratch".as_ref(),
            tools: None,
            attachments: "/attachments".as_ref(),
        });
        self.commit(
            |engine, now, number| engine.prepare(now, number, EnvironmentRecord::default(), &mut launch),
            seat,
        )?;
        if !self.is_calm && self.rng.u8(..20) == 0 {
            self.crash_host();
            return None;
        }
        assert!(
            self.seats[seat].keeper.as_ref().is_none_or(|old| old.agent.is_none()),
            "no thread has two agents"
        );
        self.note("agent starts", seat);
        // A launch that was held up for only a moment counts as work.
        self.seats[seat].up_ms += self.now.since(thread.process.unwrap().launched_at).min(5000);
        let seat = &mut self.seats[seat];
        (seat.keeper, seat.session.errand) =
            (Some(Keeper::start(self.now, process, seat.kind.start(&launch.args))), None);
        Some(())
    }

    fn follow(&mut self, seat: usize, position: usize) -> Option<()> {
        let (now, mut has_sent) = (self.now, false);
        let sent = self.seats[seat].keeper.as_ref().unwrap().sent;
        let orders = self.commit(|engine, _, number| engine.orders(number, sent), seat)?;
        let keeper = self.seats[seat].keeper.as_mut().unwrap();
        if keeper.is_alive {
            has_sent = !orders.lines.is_empty() || orders.end && !keeper.is_ending && keeper.agent.is_some();
            orders.lines.iter().for_each(|(number, line)| keeper.input(now, *number, line));
            keeper.released = keeper.released.max(orders.release);
            if orders.end {
                keeper.end(now, Cause::Ordered);
            }
        }
        if self.is_tracing {
            orders.lines.iter().for_each(|(_, line)| println!("{:>12} {seat} <- {line}", ""));
        }

        let (log, is_alive) = (&keeper.log, keeper.is_alive);
        assert!(position as u64 >= keeper.released, "the keeper has dropped lines that the journal lacks");
        let exit = log.last().and_then(|record| match record.entry {
            Entry::Note(Note::Exited { code, signal, .. }) => {
                Some(Exit { at: Time(record.at_ms), code, signal })
            }
            _ => None,
        });
        let start = position.min(log.len());
        let end = if self.rng.u8(..4) == 0 { self.rng.usize(start..=log.len()) } else { log.len() };
        let (records, is_whole, is_unheard) =
            (log[start..end].to_vec(), end == log.len(), self.seats[seat].is_unheard);
        let is_current = is_whole && is_alive && exit.is_none();
        if records.is_empty() && is_current && !is_unheard {
            self.engine.set_current(self.seats[seat].number, true);
            return self.ring(seat).or(has_sent.then_some(()));
        }
        let position = position.max(end - usize::from(is_whole && exit.is_some())) as u64;
        self.commit(|engine, now, number| engine.ingest(now, number, records, position, is_current), seat)?;
        self.seats[seat].is_unheard &= !is_current;
        if is_whole && !is_current { self.bury(seat, exit) } else { Some(()) }
    }

    fn bury(&mut self, index: usize, exit: Option<Exit>) -> Option<()> {
        let (seat, mut inquest) =
            (&self.seats[index], self.engine.inquest(self.seats[index].number).unwrap());
        let is_readable = self.is_calm || self.rng.u8(..10) > 0;
        let fates = inquest.fates(|history| match &seat.session.id {
            _ if !is_readable => Evidence::Unreadable,
            Some(id)
                if matches!(history, SavedInputs::FileUnder { file, .. } if file.starts_with(id))
                    || *history == SavedInputs::File(id.into()) =>
            {
                Evidence::Found(seat.session.history.iter().map(|row| {
                    json!({"type": "user", "uuid": row.uuid, "words": row.text}).to_string().into_bytes()
                }))
            }
            _ => Evidence::Missing,
        });
        let with_server = seat.is_unheard && seat.keeper.as_ref().is_none_or(|keeper| !keeper.is_alive);
        let hold = self.engine.draining || seat.is_unheard && self.host == Some(Start::Look);
        let death = Death { exit, last_sign: inquest.last_sign, with_server, fates, ..Death::default() };
        self.commit(|engine, now, number| engine.died(now, number, death.clone(), hold), index)?;
        self.note("death is recorded", (index, death));
        self.seats[index].is_unheard = false;
        Some(())
    }

    /// Lets the thread's agent do one thing. Returns whether it had one to do.
    pub fn run_agent(&mut self, index: usize) -> bool {
        let (seat, now) = (&mut self.seats[index], self.now);
        let Some(keeper) = &mut seat.keeper else { return false };
        let Some(agent) = &mut keeper.agent else { return false };
        if agent.has_given_up() || keeper.is_ending && self.rng.bool() {
            keeper.signal(now, 15, &mut seat.session);
            return true;
        }
        let Some(frames) = agent.step(&mut self.rng, &mut seat.session, self.is_calm) else {
            return keeper.is_ending;
        };
        if self.is_tracing {
            frames.iter().for_each(|frame| println!("{:>12} {index} -> {frame}", ""));
        }
        let printed = keeper.log.len();
        keeper.print(now, frames);
        if self.garbles {
            crate::garble::records(&mut self.rng, &mut keeper.log, printed);
        }
        true
    }
}

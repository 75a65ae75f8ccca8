//! A user who does everything, at any moment, and remembers what was acknowledged.

use abide_agents::Feature;
use abide_core::Code;
use abide_core::model::{Answer, Draft, Scope, Settings, StopScope};
use abide_core::view::{Content, Settlement};
use abide_core::{Input, NewThread, UserCall};
use abide_host::engine::Key;
use abide_journal::ThreadNumber;
use abide_keeper::Entry;
use abide_keeper::protocol::Note;

use crate::agent::Kind;
use crate::world::{Seat, Start, World};

impl World {
    pub fn create_thread(&mut self) {
        self.start_host(Start::Look);
        let (id, text) = (format!("{:08}-thread", self.seats.len()), "message-0-".to_owned());
        let draft = Draft { text: text.clone(), ..Draft::default() };
        let new = NewThread {
            worktree: None,
            id: &id,
            agent: "claude",
            dir: "/project",
            settings: Settings::default(),
            is_trusted: false,
            draft,
        };
        if let Ok(stored) = self.engine.create(self.now, new, None) {
            self.seat(stored.thread, self.kind, None, text);
            self.committed();
        }
    }

    pub fn seat(&mut self, number: ThreadNumber, kind: Kind, parent: Option<usize>, prompt: String) {
        let mut seat = Seat { number, kind, parent, sent: vec![prompt], ..Seat::default() };
        seat.session.delegates = self.delegates;
        self.seats.push(seat);
    }

    pub fn act(&mut self, seat: usize) {
        self.start_host(Start::Look);
        // As in the real host, a call waits until the keeper's log has been read.
        self.catch_up(seat);
        if self.host.is_none() {
            return;
        }
        match self.rng.u8(..20) {
            0..9 if self.answer(seat) => {}
            0..3 | 9..12 => self.send(seat),
            12 => self.stop(seat, StopScope::Thread),
            13 if self.seats[seat].kind.protocol().can(Feature::StopTurn) && self.rng.bool() => {
                self.stop(seat, StopScope::Turn)
            }
            13..15 => self.stop_subagent(seat),
            15..17 => self.resume(seat),
            _ => _ = self.commit(|engine, now, number| engine.input(now, number, Input::Release), seat),
        }
    }

    /// Returns whether the thread was waiting for the user, who has now acted.
    pub fn unblock(&mut self, seat: usize) -> bool {
        let thread = self.page(seat).thread;
        let is_stuck = matches!(thread.settled, Some(Settlement::NeedsUser | Settlement::Failed))
            || thread.queue_held
            || thread.settled.is_some() && self.look(seat, |thread| !thread.results.is_empty());
        if is_stuck && !self.answer(seat) {
            self.resume(seat);
        }
        is_stuck
    }

    /// Returns whether it was acknowledged. Some replies are lost with their host, and the call is then made again.
    fn call(&mut self, seat: usize, call: UserCall) -> bool {
        self.note("user calls", (seat, &call));
        let key = Key::new(&self.rng.u64(..).to_string(), b"");
        loop {
            let result = self.engine.call(self.now, self.seats[seat].number, vec![call.clone()], Some(&key));
            self.committed();
            match result {
                Ok(_) if !self.is_calm && self.rng.u8(..15) == 0 => {
                    self.crash_host();
                    self.start_host(Start::Look);
                }
                Ok(_) => return true,
                Err(problem) => {
                    assert!(problem.code != Code::Internal || self.is_disk_full, "{problem}");
                    return false;
                }
            }
        }
    }

    fn send(&mut self, index: usize) {
        let text = format!("message-{}-", self.seats[index].sent.len());
        let draft = Draft {
            text: text.clone(),
            steer: self.seats[index].kind.protocol().can(Feature::Steer) && self.rng.u8(..3) == 0,
            ..Draft::default()
        };
        if self.call(index, UserCall::Send(draft)) {
            self.seats[index].sent.push(text);
            // It takes the place of work that is paused.
            self.seats[index].was_stopped = true;
            self.seats[index].stopped_after = None;
        }
    }

    fn resume(&mut self, seat: usize) {
        if self.call(seat, UserCall::Continue) {
            self.seats[seat].stopped_after = None;
        }
    }

    fn answer(&mut self, index: usize) -> bool {
        let thread = self.page(index).thread;
        let Some(request) = self.rng.choice(thread.requests) else { return false };
        let (asker, id) = self.engine.asker(self.seats[index].number, &request.id).unwrap().unwrap();
        let (index, allows) =
            (self.seats.iter().position(|seat| seat.number == asker).unwrap(), self.rng.u8(..4) > 0);
        let answer =
            if allows { Answer::Allow { scope: Scope::Once } } else { Answer::Deny { reason: None } };
        if self.call(index, UserCall::Answer { request: id, answer }) {
            let seat = &mut self.seats[index];
            seat.answered.insert(request.id, if allows { "allowed" } else { "denied" });
            *seat.allowed.entry(request.detail).or_default() += u32::from(allows);
        }
        true
    }

    /// Faults cease, and the user stops every thread.
    pub fn stop_all(&mut self) {
        self.is_calm = true;
        self.set_disk_full(false);
        self.start_host(Start::Work);
        self.serve_all();
        (0..self.seats.len()).for_each(|seat| self.stop(seat, StopScope::Thread));
    }

    fn stop(&mut self, index: usize, reach: StopScope) {
        let (number, has_work) =
            (self.seats[index].number, self.look(index, |thread| thread.settled().is_none()));
        let is_stored = self.call(index, UserCall::Stop(reach));
        if !is_stored && reach == StopScope::Thread {
            self.engine.stop_unstored(self.now, number).unwrap();
        } else if !is_stored {
            return;
        }
        let last_event = self.look(index, |thread| thread.last_event);
        self.excuse(index);
        let seat = &mut self.seats[index];
        if reach == StopScope::Thread && has_work {
            seat.stopped_after = Some(last_event);
        }
        self.hear_of_sleep();
    }

    /// A stop wakes the keeper, which at once reports a sleep that it has not yet.
    pub fn hear_of_sleep(&mut self) {
        let mut logs = self.seats.iter().flat_map(|seat| &seat.keeper).flat_map(|keeper| &keeper.log);
        if logs.any(|record| matches!(record.entry, Entry::Note(Note::Slept { .. }))) {
            self.serve_all();
        }
    }

    /// A stop may cut short all that the thread and those below it were sent, but for what is still queued.
    /// A steer shows in the queue also while it is on its way.
    pub fn excuse(&mut self, index: usize) {
        let (queue, seat) = (self.page(index).thread.queue, &mut self.seats[index]);
        seat.excused.extend(
            seat.sent
                .iter()
                .filter(|text| queue.iter().all(|queued| queued.steer || queued.text != **text))
                .cloned(),
        );
        seat.was_stopped = true;
        self.children_of(index).into_iter().for_each(|child| self.excuse(child));
    }

    fn stop_subagent(&mut self, seat: usize) {
        let items = self.page(seat).responses.into_iter().flat_map(|response| response.items);
        let entries = items.flat_map(|item| {
            if let Content::Roster(roster) = item.content { roster.subagents } else { Vec::new() }
        });
        let Some(entry) = self.rng.choice(entries.collect::<Vec<_>>()) else { return };
        if self.call(seat, UserCall::StopPart(entry.id.clone())) {
            self.seat_of(&entry.id).into_iter().for_each(|child| self.excuse(child));
            self.hear_of_sleep();
        }
    }
}

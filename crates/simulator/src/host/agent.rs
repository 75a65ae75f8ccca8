//! The host's dealings with an agent: launching it, following its keeper, and recording its death.

use std::path::Path;

use abide_agents::{Adapter, FileQuestion, HistoryEvidence, SavedInputs};
use abide_core::model::Id;
use abide_core::{Death, Exit, Input, Thread};
use abide_engine::{Ingested, LogPiece};
use abide_keeper::protocol::Cause;
use serde_json::json;

use crate::agent::{SIGTERM, Session};
use crate::garble;
use crate::keeper::Keeper;
use crate::machine::Link;
use crate::setup::{environment_for, launch_for};
use crate::thread::WorktreeState;
use crate::world::World;

/// A launch that was held up for no longer than this counts as work.
const SLOW_LAUNCH_MS: u64 = 5000;

impl World {
    pub(super) fn launch(&mut self, index: usize, process: Id) -> bool {
        if let Some(input) = self.missing_worktree(index) {
            self.note("worktree is missing", index);
            return self.give_input(index, input);
        }
        let kind = self.threads[index].kind;
        let state = self.look(index, Thread::clone);
        let launch = launch_for(&state, kind.protocol(), self.rng.u32(..));
        let environment = environment_for(kind.protocol());
        let prepared = self.commit(index, |engine, now, number| {
            engine.prepare_launch(now, number, environment, launch.record, launch.handshake)
        });
        if prepared != Some(true) {
            return false;
        }
        if self.has_fault_one_in(20) {
            self.kill_host();
            return false;
        }
        let machine = self.threads[index].machine.clone();
        if !machine.is_local() && self.has_fault_one_in(20) {
            self.cut_link(&machine);
            return true;
        }

        self.check_agent_may_start(index);
        self.note("agent starts", index);
        let thread = &mut self.threads[index];
        thread.ready_session(state.session.as_ref());
        thread.uptime.total_ms += self.now.since(state.process.unwrap().launched_at).min(SLOW_LAUNCH_MS);
        thread.keeper = Some(Keeper::start(self.now, machine, process, kind.start(&launch.args)));
        thread.files.may_hold_work = thread.files.worktree_owner == Some(index);
        thread.session.delegation_call = None;
        thread.runner.last_line_sent = 0;
        thread.runner.is_caught_up = false;
        true
    }

    /// What the core has to be told if the thread's directory is not there. Half a worktree counts as none.
    fn missing_worktree(&self, index: usize) -> Option<Input> {
        let owner = self.threads[index].files.worktree_owner?;
        match self.threads[owner].files.worktree {
            WorktreeState::Ready => None,
            // Only a worktree's own thread can make it, so nothing but the plan keeps this agent from starting.
            WorktreeState::MovedAside => None,
            _ if owner == index => Some(Input::WorktreeMissing),
            _ => Some(Input::CannotLaunch("its directory is gone".into())),
        }
    }

    /// Gives the keeper its orders, and reads on in its log.
    pub(super) fn follow(&mut self, index: usize, process: Id, position: u64) -> bool {
        if self.threads[index].keeper.as_ref().is_none_or(|keeper| keeper.process != process) {
            return self.record_death(index, None, true);
        }
        let has_given_orders = self.give_orders(index);

        let keeper = self.threads[index].keeper.as_ref().unwrap();
        assert!(position >= keeper.released, "the keeper has dropped lines that the journal lacks");
        let exit = keeper.exit();
        let is_keeper_gone = !keeper.is_alive;
        let start = keeper.log.len().min(position as usize);
        let mut end = keeper.log.len();
        if self.rng.u8(..4) == 0 {
            end = self.rng.usize(start..=end);
        }
        let is_at_end = end == keeper.log.len();
        let is_caught_up = is_at_end && !is_keeper_gone && exit.is_none();
        if start == end && is_caught_up && self.threads[index].runner.is_caught_up {
            return self.advance_if_due(index) || has_given_orders;
        }

        // An exit stays unread until the death is recorded, so that the next host finds it too.
        let read_to = if is_at_end && exit.is_some() { end - 1 } else { end };
        let piece = LogPiece {
            records: keeper.log[start..end].to_vec(),
            position: position.max(read_to as u64),
            is_caught_up,
            ..LogPiece::default()
        };
        let is_stored = self.ingest(index, piece);
        self.threads[index].runner.is_caught_up = is_stored && is_caught_up;
        if is_stored && is_at_end && !is_caught_up {
            return self.record_death(index, exit, is_keeper_gone);
        }
        is_stored
    }

    /// On a link that is half open, the host hears nothing. If it had caught up, it goes on giving orders and
    /// advancing the thread as though the agent were just quiet.
    pub(super) fn follow_in_silence(&mut self, index: usize) -> bool {
        if !self.threads[index].runner.is_caught_up {
            return false;
        }
        let has_given_orders = self.give_orders(index);
        self.advance_on_time(index) || has_given_orders
    }

    /// Returns whether the keeper was told anything new.
    fn give_orders(&mut self, index: usize) -> bool {
        let last_line_sent = self.threads[index].runner.last_line_sent;
        let Some(orders) = self.commit(index, |engine, _, number| engine.orders(number, last_line_sent))
        else {
            return false;
        };
        if let Link::HalfOpen { carries_orders: false, .. } = self.link_to(&self.threads[index].machine) {
            self.count("a line is lost in flight", orders.lines.len());
            self.threads[index].runner.last_line_sent = orders.last_line;
            return false;
        }
        let thread = &mut self.threads[index];
        let keeper = thread.keeper.as_mut().unwrap();
        if !keeper.is_alive {
            return false;
        }
        for (number, line) in &orders.lines {
            if self.is_tracing {
                println!("{:>12} {index} <- {line}", "");
            }
            keeper.input(self.now, *number, line);
        }
        thread.runner.last_line_sent = orders.last_line;
        keeper.released = keeper.released.max(orders.release);
        let has_begun_ending = orders.should_end && keeper.end(self.now, Cause::Ordered);
        has_begun_ending || !orders.lines.is_empty()
    }

    /// Returns whether the piece was stored. The simulated disk has no links, and no files that can be read.
    fn ingest(&mut self, index: usize, mut piece: LogPiece) -> bool {
        loop {
            let questions = match self.commit(index, |engine, now, number| engine.ingest(now, number, &piece))
            {
                None => return false,
                Some(Ingested::Committed) => return true,
                Some(Ingested::NeedsFiles(questions)) => questions,
            };
            for question in questions {
                let answer = match &question {
                    FileQuestion::Resolve(path) => Some(path.display().to_string()),
                    FileQuestion::ReadText(_) | FileQuestion::ReadOutput(_) => None,
                };
                let earlier = piece.files.insert(question, answer);
                assert!(earlier.is_none(), "the engine asks about a file only once");
            }
        }
    }

    pub(super) fn record_death(&mut self, index: usize, exit: Option<Exit>, is_keeper_gone: bool) -> bool {
        let mut investigation = self.engine.investigate_death(self.threads[index].number).unwrap();
        let is_readable = !self.has_fault_one_in(10);
        let marks = investigation.marks();
        let evidence = match (&mut investigation.record, marks) {
            (Some(record), Some(marks)) => {
                read_history(record.adapter(), &self.threads[index].session, &marks, is_readable)
            }
            _ => HistoryEvidence::Unreadable,
        };
        let thread = &self.threads[index];
        let was_on_other_machine = thread.runner.plan.may_have_keeper && !thread.machine.is_local();
        let death = Death {
            died_with_machine: is_keeper_gone && was_on_other_machine,
            exit,
            last_sign: investigation.last_sign,
            fates: investigation.fates(&evidence),
            ..Death::default()
        };
        let stored =
            self.commit(index, |engine, now, number| engine.died(now, number, death.clone(), is_keeper_gone));
        if stored.is_some() {
            self.note("death is recorded", (index, death));
        }
        stored.is_some()
    }

    /// Lets the thread's agent do one thing. Returns whether it had one to do.
    pub fn run_agent(&mut self, index: usize) -> bool {
        let thread = &mut self.threads[index];
        let Some(keeper) = &mut thread.keeper else { return false };
        let Some(agent) = &mut keeper.agent else { return false };
        if agent.has_given_up() || (keeper.is_ending && self.rng.bool()) {
            keeper.signal(self.now, SIGTERM, &mut thread.session);
            return true;
        }
        let Some(frames) = agent.step(&mut self.rng, &mut thread.session, self.is_calm) else {
            return keeper.is_ending;
        };
        if self.is_tracing {
            for frame in &frames {
                println!("{:>12} {index} -> {frame}", "");
            }
        }
        let first_new = keeper.log.len();
        keeper.print(self.now, frames);
        if self.scenario.garbles {
            garble::records(&mut self.rng, &mut keeper.log, first_new);
        }
        true
    }
}

fn read_history(
    adapter: &dyn Adapter,
    session: &Session,
    marks: &[String],
    is_readable: bool,
) -> HistoryEvidence {
    let is_found = match adapter.saved_inputs() {
        None => return HistoryEvidence::Unreadable,
        Some(SavedInputs::AllTaken) => return HistoryEvidence::SavedIfTaken,
        Some(_) if !is_readable => return HistoryEvidence::Unreadable,
        Some(SavedInputs::File(path)) => session.id.as_ref().is_some_and(|id| path == Path::new(id)),
        Some(SavedInputs::FileUnder { file, .. }) => {
            session.id.as_ref().is_some_and(|id| file.starts_with(id))
        }
    };
    if !is_found {
        return HistoryEvidence::Missing;
    }
    let rows = session.history.iter().map(|row| json!({"type": "user", "uuid": row.uuid, "words": row.text}));
    HistoryEvidence::read(adapter, rows.map(|row| row.to_string().into_bytes()), marks)
}

//! The agents that the user has given up. Each works on, and tries every way into its thread, until it is ended.

use abide_core::model::DelegationTask;
use abide_engine::{AgentPlan, LogPiece};

use crate::keeper::Keeper;
use crate::machine::Link;
use crate::thread::AbandonedAgent;
use crate::world::World;

impl World {
    /// Parts the thread from its agent, which knows nothing of that.
    pub fn abandon_agent(&mut self, index: usize) {
        let thread = &mut self.threads[index];
        thread.may_have_lost_output = true;
        if thread.has_living_agent() {
            let keeper = thread.keeper.take().unwrap();
            thread.abandoned.push(AbandonedAgent { keeper, session: thread.session.clone() });
            self.note("a living agent is abandoned", index);
        }
    }

    /// Lets each of the thread's abandoned agents do one thing.
    pub fn run_abandoned_agents(&mut self, index: usize) {
        for position in 0..self.threads[index].abandoned.len() {
            let AbandonedAgent { keeper, session } = &mut self.threads[index].abandoned[position];
            let agent = keeper.agent.as_mut().unwrap();
            if let Some(frames) = agent.step(&mut self.rng, session, self.is_calm) {
                keeper.print(self.now, frames);
                self.note("an abandoned agent prints", index);
            }
            self.call_tool_as_abandoned_agent(index, position);
        }
    }

    /// A link carries calls from the moment that it is made, which is before any keeper there is dismissed.
    fn call_tool_as_abandoned_agent(&mut self, index: usize, position: usize) {
        let thread = &self.threads[index];
        let Keeper { machine, process, .. } = &thread.abandoned[position].keeper;
        if !self.is_host_up || self.link_to(machine) == Link::Down && self.rng.bool() {
            return;
        }
        let call = "late-call".into();
        let result =
            self.engine.delegation_call(self.now, thread.number, *process, call, DelegationTask::List);
        self.take_news();
        assert!(result.is_err(), "an abandoned agent's call is refused: {result:?}");
    }

    /// The runner may have a piece of the old log on its way to the engine as the abandonment is committed.
    pub fn hand_in_late_lines(&mut self, index: usize) {
        let AgentPlan::Follow { process, position } = self.threads[index].runner.plan.agent else { return };
        for _ in 0..4 {
            self.run_abandoned_agents(index);
        }
        let mut keepers = self.threads[index].abandoned.iter().map(|abandoned| &abandoned.keeper);
        let Some(keeper) = keepers.find(|keeper| keeper.process == process) else { return };
        let piece = LogPiece {
            records: keeper.log[position as usize..].to_vec(),
            position: keeper.log.len() as u64,
            ..LogPiece::default()
        };
        self.count("an abandoned agent's lines come late", piece.records.len());
        let page_before = self.page(index);
        self.commit(index, |engine, now, number| engine.ingest(now, number, &piece));
        assert_eq!(self.page(index), page_before, "nothing that an abandoned agent prints enters the thread");
    }

    /// Ends those of the thread's keepers that are chosen, with their agents, and removes their logs.
    pub fn dismiss_keepers(&mut self, index: usize, is_chosen: impl Fn(&Keeper) -> bool) {
        let thread = &mut self.threads[index];
        if let Some(keeper) = thread.keeper.take_if(|keeper| is_chosen(keeper)) {
            assert!(keeper.agent.is_none(), "no living agent is dismissed unless the user abandoned it");
        }
        let ended = thread.abandoned.extract_if(.., |abandoned| is_chosen(&abandoned.keeper)).count();
        self.count("an abandoned agent is ended", ended);
    }
}

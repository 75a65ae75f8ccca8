//! What models ask of abide's tools.

use abide_core::Code;
use abide_core::model::{DelegationTask, SpawnRequest};

use crate::agent::{AgentKind, SentCall};
use crate::machine::Link;
use crate::thread::SimulatedThread;
use crate::user::FIRST_PROMPT;
use crate::world::World;

const MAX_THREADS: usize = 5;

impl World {
    /// Sends the call that the thread's agent is in, as `abide mcp` would. Returns whether anything came of it.
    pub fn send_delegation_call(&mut self, index: usize) -> bool {
        let thread = &self.threads[index];
        let Some(pending) = &thread.session.delegation_call else { return false };
        if !self.is_host_up || !thread.has_living_agent() || pending.reply.is_some() {
            return false;
        }
        if self.link_to(&thread.machine) != Link::Up {
            return false;
        }
        let number = thread.number;
        let process = thread.keeper.as_ref().unwrap().process;
        let call = pending.sent.clone().unwrap_or_else(|| self.choose_delegation_call(index));
        self.hear_from_keepers(index);
        if !self.is_host_up {
            return false;
        }

        self.note("model calls a tool", (index, &call));
        let cursor_before = self.engine.journal.cursor().clone();
        let result =
            self.engine.delegation_call(self.now, number, process, call.id.clone(), call.task.clone());
        if let Ok(reply) = &result {
            self.remember_delegation_call(index, &call, reply.is_some());
        }
        self.take_news();
        let mut reply = result.unwrap_or_else(|problem| {
            if problem.code == Code::Internal {
                self.assert_disk_is_full(&problem);
            }
            Some(problem.message)
        });
        if self.has_fault_one_in(10) {
            self.kill_host();
            reply = None;
        }

        let is_answered = reply.is_some();
        let is_stop = matches!(call.task, DelegationTask::Stop(_));
        let pending = self.threads[index].session.delegation_call.get_or_insert_default();
        pending.sent = Some(call);
        pending.reply = reply;
        if is_stop {
            self.hear_of_sleep();
        }
        is_answered || *self.engine.journal.cursor() != cursor_before
    }

    fn choose_delegation_call(&mut self, index: usize) -> SentCall {
        let id = format!("{:08x}-call", self.rng.u32(..));
        let children = self.children_of(index);
        let child = self.rng.choice(children).map(|child| self.look(child, |thread| thread.id.clone()));
        let has_room = self.existing_threads().len() < MAX_THREADS;
        let task = match (self.rng.u8(..10), child) {
            (0..3, _) | (_, None) if has_room => DelegationTask::Spawn(Box::new(self.choose_spawn(&id))),
            (3..5, Some(child)) => DelegationTask::Message { child, prompt: format!("task-{id}-") },
            (5, Some(child)) => DelegationTask::Stop(child),
            (6, Some(child)) => DelegationTask::Wait(vec![child]),
            _ => DelegationTask::Wait(Vec::new()),
        };
        SentCall { id, task }
    }

    fn choose_spawn(&mut self, call_id: &str) -> SpawnRequest {
        let worktree = if self.rng.bool() { self.maybe_choose_worktree(call_id) } else { None };
        SpawnRequest {
            name: "Child".into(),
            prompt: FIRST_PROMPT.into(),
            agent: "claude".into(),
            enforces_modes: true,
            reports_cost: true,
            fingerprint: call_id.into(),
            worktree: worktree.map(|worktree| (worktree.root.clone(), worktree)),
            ..SpawnRequest::default()
        }
    }

    /// Takes note of what a call has done that the engine did not refuse. The call may be a repeat.
    fn remember_delegation_call(&mut self, parent: usize, call: &SentCall, is_answered: bool) {
        match &call.task {
            DelegationTask::Spawn(request) if is_answered && self.index_of_id(&call.id).is_none() => {
                let number =
                    self.engine.journal.reader().number(&call.id).unwrap().expect("a spawn makes a child");
                assert!(!self.threads[parent].user.is_deleted, "a deleted thread gets no new child");
                let kind = self.rng.choice(AgentKind::ALL).unwrap();
                let child =
                    SimulatedThread { number, kind, parent: Some(parent), ..SimulatedThread::default() };
                self.add_thread(child, request.prompt.clone(), request.worktree.is_some());
            }
            DelegationTask::Message { child, prompt } if is_answered => {
                let child = self.index_of_id(child).unwrap();
                let record = &mut self.threads[child].user;
                if !record.sent.contains(prompt) {
                    record.sent.push(prompt.clone());
                    record.stopped_after = None;
                    record.was_stopped = true;
                }
            }
            DelegationTask::Stop(child) => self.remember_stop(self.index_of_id(child).unwrap(), false),
            _ => {}
        }
    }
}

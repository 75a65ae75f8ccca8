//! A thread and its children on one clock, with the messages between them delivered.

use abide_core::model::{DelegationCall, DelegationTask, SpawnRequest};
use abide_core::view::SubagentView;
use abide_core::{Input, Recipient, Refusal, ThreadMessage};

use crate::case::Case;

/// It is indexed by thread: 0 is the root, and the others follow in the order in which they were spawned.
pub struct Family {
    threads: Vec<Case>,
    calls_made: u32,
}

pub fn spawn_request(name: &str) -> SpawnRequest {
    SpawnRequest {
        fingerprint: name.into(),
        name: name.into(),
        prompt: "look".into(),
        agent: "other".into(),
        enforces_modes: true,
        reports_cost: true,
        ..SpawnRequest::default()
    }
}

pub fn spawn_task(name: &str) -> DelegationTask {
    DelegationTask::Spawn(Box::new(spawn_request(name)))
}

impl Family {
    /// A working parent with `children` at work.
    pub fn with(children: usize) -> Self {
        let mut family = Self { threads: vec![Case::working()], calls_made: 0 };
        for number in 1..=children {
            family.spawn(0, &format!("child{number}"));
        }
        family
    }

    /// A parent whose turn has ended, with `children` at work.
    pub fn idle(children: usize) -> Self {
        let mut family = Self::with(children);
        family.on(0, |parent| parent.complete());
        family
    }

    pub fn spawn(&mut self, parent: usize, id: &str) {
        self.call_with_id(parent, id, spawn_task(id)).unwrap();
        self.on(self.threads.len() - 1, |child| child.resume());
    }

    /// The model of the thread at `index` makes a new delegation call.
    pub fn call_tool(&mut self, index: usize, task: DelegationTask) -> Result<Option<String>, Refusal> {
        self.calls_made += 1;
        self.call_with_id(index, &format!("call{}", self.calls_made), task)
    }

    /// A call whose id was used before counts as resent.
    pub fn call_with_id(
        &mut self,
        index: usize,
        id: &str,
        task: DelegationTask,
    ) -> Result<Option<String>, Refusal> {
        let process = self[index].thread.process.as_ref().unwrap().id;
        let at_work = self[0].thread.children_at_work();
        let call = DelegationCall { process, call: id.into(), task, at_work };
        self[index].try_input(Input::DelegationCall(call))?;
        self.deliver_messages();
        Ok(self[index].reply.take())
    }

    /// Acts on one thread, and lets the others hear of it.
    pub fn on(&mut self, index: usize, act: impl FnOnce(&mut Case) -> &mut Case) -> &mut Self {
        act(&mut self[index]);
        self.deliver_messages();
        self
    }

    pub fn finish(&mut self, child: usize, report: &str) -> &mut Self {
        self.on(child, |child| child.say(report).complete())
    }

    pub fn wait(&mut self, seconds: u64) -> &mut Self {
        for _ in 0..seconds {
            for case in &mut self.threads {
                case.wait(1);
            }
            self.deliver_messages();
        }
        self
    }

    pub fn size(&self) -> usize {
        self.threads.len()
    }

    /// The first child's entry in the root's roster.
    pub fn first_entry(&self) -> SubagentView {
        self[0].roster().subagents.remove(0)
    }

    fn deliver_messages(&mut self) {
        while let Some(from) = self.threads.iter().position(|case| !case.thread_messages.is_empty()) {
            let (to, input) = self[from].thread_messages.remove(0);
            if matches!(input, Input::ThreadMessage(ThreadMessage::Born(_))) {
                let mut child = Case::without_events(self[from].now);
                child.input(input);
                self.threads.push(child);
                continue;
            }
            let sender = self[from].thread.id.clone();
            for case in &mut self.threads {
                let is_recipient = match &to {
                    Recipient::Thread(id) => case.thread.id == *id,
                    Recipient::Children => {
                        case.thread.parent.as_ref().is_some_and(|parent| parent.id == sender)
                    }
                };
                if is_recipient {
                    case.input(input.clone());
                }
            }
        }
    }
}

impl std::ops::Index<usize> for Family {
    type Output = Case;

    fn index(&self, index: usize) -> &Case {
        &self.threads[index]
    }
}

impl std::ops::IndexMut<usize> for Family {
    fn index_mut(&mut self, index: usize) -> &mut Case {
        &mut self.threads[index]
    }
}

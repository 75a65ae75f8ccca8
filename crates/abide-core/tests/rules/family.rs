//! A thread and its children on one clock, with the letters between them delivered.

use abide_core::model::*;
use abide_core::view::SubagentView;
use abide_core::{Input, Recipient, Refusal, ThreadMessage};

use crate::case::Case;

pub struct Family(Vec<Case>, u32);

pub fn job(name: &str) -> SpawnRequest {
    let (name, prompt, agent) = (name.to_owned(), "look".into(), "other".into());
    SpawnRequest {
        fingerprint: name.clone(),
        name,
        prompt,
        agent,
        enforces_modes: true,
        ..SpawnRequest::default()
    }
}

impl Family {
    /// A working parent, which is thread 0, with `children` at work.
    pub fn with(children: usize) -> Self {
        let mut family = Self(vec![Case::working()], 0);
        (1..=children).for_each(|number| family.spawn(0, &format!("child{number}")));
        family
    }

    /// The same, with the parent's turn ended.
    pub fn idle(children: usize) -> Self {
        let mut family = Self::with(children);
        family.on(0, |parent| parent.complete());
        family
    }

    pub fn spawn(&mut self, parent: usize, id: &str) {
        self.call(parent, id, DelegationTask::Spawn(job(id).into())).unwrap();
        self.on(self.0.len() - 1, |child| child.resume());
    }

    pub fn errand(&mut self, index: usize, task: DelegationTask) -> Result<Option<String>, Refusal> {
        self.1 += 1;
        self.call(index, &format!("call{}", self.1), task)
    }

    pub fn call(
        &mut self,
        index: usize,
        call: &str,
        task: DelegationTask,
    ) -> Result<Option<String>, Refusal> {
        let (process, at_work) =
            (self[index].thread.process.as_ref().unwrap().id, self[0].thread.children_at_work());
        self[index].try_input(Input::DelegationCall(DelegationCall {
            process,
            call: call.into(),
            task,
            at_work,
        }))?;
        self.deliver();
        Ok(self[index].reply.take())
    }

    pub fn on(&mut self, index: usize, act: impl FnOnce(&mut Case) -> &mut Case) -> &mut Self {
        act(&mut self[index]);
        self.deliver();
        self
    }

    pub fn finish(&mut self, child: usize, report: &str) -> &mut Self {
        self.on(child, |child| child.say(report).complete())
    }

    pub fn wait(&mut self, seconds: u64) -> &mut Self {
        for _ in 0..seconds {
            self.0.iter_mut().for_each(|case| _ = case.wait(1));
            self.deliver();
        }
        self
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn entry(&self) -> SubagentView {
        self[0].roster().subagents.remove(0)
    }

    fn deliver(&mut self) {
        while let Some(from) = self.0.iter().position(|case| !case.thread_messages.is_empty()) {
            let ((to, input), sender) = (self[from].thread_messages.remove(0), self[from].thread.id.clone());
            if matches!(input, Input::ThreadMessage(ThreadMessage::Born(_))) {
                let mut child = Case::unborn(self[from].now);
                child.input(input);
                self.0.push(child);
                continue;
            }
            let is_for = |case: &&mut Case| match &to {
                Recipient::Thread(id) => case.thread.id == *id,
                Recipient::Children => case.thread.parent.as_ref().is_some_and(|parent| parent.id == sender),
            };
            self.0.iter_mut().filter(is_for).for_each(|case| _ = case.input(input.clone()));
        }
    }
}

impl std::ops::Index<usize> for Family {
    type Output = Case;

    fn index(&self, index: usize) -> &Case {
        &self.0[index]
    }
}

impl std::ops::IndexMut<usize> for Family {
    fn index_mut(&mut self, index: usize) -> &mut Case {
        &mut self.0[index]
    }
}

//! Rewinds, undos and forks: the user's calls, and the jobs that follow from them.

use abide_core::model::{Conversation, FileRestore, Fork, Id, JobOutcome, Rewind, StopScope};
use abide_core::view::{Content, ResponseView};
use abide_core::{Code, NewThread, UserCall};

use crate::agent::HistoryRow;
use crate::thread::SimulatedThread;
use crate::world::World;

const MAX_THREADS: usize = 6;

/// The messages of the user's that a response holds.
pub fn messages_in(response: &ResponseView) -> Vec<String> {
    let mut messages = Vec::from_iter(response.prompt.clone());
    for item in &response.items {
        if let Content::Steer { message } = &item.content {
            messages.push(message.text.clone());
        }
    }
    messages
}

impl World {
    pub fn go_back(&mut self, index: usize) {
        let responses = self.page(index).responses.iter().filter(|response| !response.rewound).count();
        let number = self.rng.choice(1..responses as u32 + 1);
        if self.one_in(3) {
            self.fork(index, number);
            return;
        }
        // A thread is seldom at rest by itself.
        self.stop(index, StopScope::Thread);
        for _ in 0..10 {
            self.run_agent(index);
            self.serve_all();
        }
        if self.is_host_up && !self.threads[index].is_gone {
            self.rewind(index, number);
        }
    }

    fn rewind(&mut self, index: usize, response: Option<u32>) {
        let number = self.threads[index].number;
        let is_undo = self.one_in(3);
        let views = self.engine.views(self.now);
        let planned = if is_undo { views.plan_undo(number) } else { views.plan_rewind(number, response) };
        let Ok(plan) = planned else { return };

        let mut rewind = Rewind { direction: plan.direction, conversation: plan.conversation, files: None };
        if let Some(changes) = plan.changes {
            let top = self.look(index, |thread| thread.dir.clone());
            rewind.files =
                Some(FileRestore { top, from: "from".into(), to: "to".into(), reverted: changes.reverted });
        }
        match self.rng.u8(..6) {
            0 if !is_undo => rewind.files = None,
            1 if !is_undo => rewind.conversation = None,
            _ => {}
        }
        let as_of = self.look(index, |thread| thread.last_event);
        if self.call(index, UserCall::Rewind { rewind: Box::new(rewind), as_of }) {
            self.count(if is_undo { "a rewind is undone" } else { "a thread is rewound" }, 1);
        }
    }

    fn fork(&mut self, origin: usize, response: Option<u32>) {
        let planned = self.engine.views(self.now).plan_fork(self.threads[origin].number, response, None);
        let Ok(plan) = planned else { return };
        if self.existing_threads().len() >= MAX_THREADS {
            return;
        }
        let mut inherited = self.page(origin).responses;
        inherited.retain(|response| !response.rewound && response.number <= plan.fork.origin.responses);

        let id = format!("{:08}-fork", self.threads.len());
        let new = NewThread {
            id: &id,
            agent: "claude",
            dir: "/fork",
            settings: plan.settings,
            ..NewThread::default()
        };
        match self.engine.create_fork(self.now, &new, plan.fork, None, None) {
            Ok(stored) => {
                self.note("a thread is forked", (origin, response));
                let mut fork = SimulatedThread {
                    number: stored.thread,
                    kind: self.threads[origin].kind,
                    ..Default::default()
                };
                fork.user.sent = self.threads[origin].user.sent.clone();
                fork.inherited_prompts = inherited.into_iter().map(|response| response.prompt).collect();
                fork.session.delegates = self.scenario.delegates;
                self.threads.push(fork);
                self.take_news();
            }
            Err(problem) if problem.code == Code::Conflict => {}
            Err(problem) => self.assert_disk_is_full(&problem),
        }
    }

    /// Takes one step of the job with this id. Returns its outcome once it has one.
    pub fn step_rewind(&mut self, index: usize, job: Id, rewind: &Rewind) -> Option<JobOutcome> {
        assert!(!self.threads[index].has_living_agent(), "a rewind waits for its agent to end");
        if rewind.files.is_some() && !self.threads[index].files.restores_done.contains(&job) {
            if self.threads[index].files.half_restored.take() == Some(job) {
                self.threads[index].files.restores_done.insert(job);
            } else if self.has_fault_one_in(8) {
                return Some(JobOutcome::Failed("the files have changed".into()));
            } else {
                self.threads[index].files.half_restored = Some(job);
            }
            return None;
        }
        let mut forked_session = None;
        if let Some(conversation) = &rewind.conversation {
            let is_left_out = |response: &ResponseView| conversation.rewound.contains(response.id);
            forked_session = self.fork_session(index, index, job, conversation, is_left_out);
        }
        Some(JobOutcome::ConversationReady { forked_session, left_alone: Vec::new() })
    }

    /// The same for a fork. The error says that the journal had no room.
    pub fn step_fork(&mut self, index: usize, job: Id, fork: &Fork) -> Result<Option<JobOutcome>, ()> {
        let origin = self.index_of_id(&fork.origin.thread).expect("an origin outlasts the copying");
        assert!(!self.threads[origin].files.are_deleted, "an origin's files outlast the copying");
        let piece = self.engine.views(self.now).next_piece_for(self.threads[index].number, fork).unwrap();
        if !piece.is_empty() {
            self.commit(index, |engine, now, number| engine.take_copied(now, number, piece)).ok_or(())?;
            return Ok(None);
        }
        let is_left_out = |response: &ResponseView| response.id > fork.origin.last_event;
        let forked_session = self.fork_session(origin, index, job, &fork.conversation, is_left_out);
        Ok(Some(JobOutcome::ConversationReady { forked_session, left_alone: Vec::new() }))
    }

    /// Simulated turns often take no time, so this cuts a history at the first message that is left out.
    fn fork_session(
        &mut self,
        source: usize,
        target: usize,
        job: Id,
        conversation: &Conversation,
        is_left_out: impl Fn(&ResponseView) -> bool,
    ) -> Option<String> {
        conversation.cut.as_ref()?;
        let responses = self.page(source).responses;
        let left_out: Vec<String> =
            responses.iter().filter(|response| is_left_out(response)).flat_map(messages_in).collect();
        let history = self.threads[source].history_of(conversation.session.as_ref()?)?;
        let is_kept = |row: &&HistoryRow| !left_out.iter().any(|message| row.text.contains(message));
        let kept: Vec<HistoryRow> = history.iter().take_while(is_kept).cloned().collect();
        if kept.is_empty() || self.one_in(5) {
            return None;
        }
        let id = format!("fork-{target}-{job}-");
        self.threads[target].other_sessions.insert(id.clone(), kept);
        Some(id)
    }
}

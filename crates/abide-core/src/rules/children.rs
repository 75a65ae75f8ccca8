//! A delegated subagent is a thread of its own, and an entry in its parent's roster that follows that thread.

use super::Step;
use crate::model::{
    ChildProgress, Choices, Context, Draft, Mode, NewChild, Pause, PauseReason, Response, ResponseState, Run,
    StopScope, StoppedBy, Subagent, SubagentState, Time, Usage,
};
use crate::view::{Settlement, ThreadState};
use crate::{Event, Input, Recipient, Refusal, Thread, ThreadMessage, UserCall};

impl Thread {
    /// `None` for a thread with no parent.
    pub(super) fn progress(&self) -> Option<ChildProgress> {
        self.parent.as_ref()?;
        let state = match self.state() {
            ThreadState::Working => SubagentState::Working,
            ThreadState::Waiting => SubagentState::Waiting,
            ThreadState::Paused if self.last_attempt().is_none() => SubagentState::Paused,
            ThreadState::Paused if !self.children.is_empty() => SubagentState::Working,
            ThreadState::Paused | ThreadState::Failed => SubagentState::Failed,
            ThreadState::Idle if self.settled() == Some(Settlement::Stopped) => SubagentState::Stopped,
            ThreadState::Idle => SubagentState::Completed,
        };

        Some(ChildProgress {
            agent: self.agent.clone(),
            apart: self.worktree.as_ref().map(|worktree| (self.dir.clone(), worktree.branch.clone())),
            state,
            requests: self.request_ids(),
            pause: self.shown_pause().filter(|_| state == SubagentState::Paused),
            out_since: self.out_since(),
            at_work: self.children_at_work(),
        })
    }

    /// Since when none of its work has gone on.
    fn out_since(&self) -> Option<Time> {
        let stopped = self.response.as_ref().filter(|response| response.state == ResponseState::Stopped);
        let is_stopping = self.stopped == Some(StopScope::Thread) || self.winding_down.is_some();
        let stopped_at = stopped
            .and_then(|response| response.worked.stopped_at())
            .or(self.winding_down.map(|timer| timer.set_at));
        match &self.continuation {
            Some(continuation) => Some(continuation.cut_at),
            None if is_stopping && stopped_at.is_some() => stopped_at,
            None if self.agent_is_working() => None,
            // Its agent may be slow to start, on a full disk say.
            None if self.open_response().is_some() => {
                let has_agent = self.process.as_ref().is_some_and(|process| process.started.is_some());
                self.open_response().filter(|_| !has_agent).map(|response| response.began_at)
            }
            None if self.children.is_empty() => Some(self.updated_at),
            // It only waits, for results that are there or for children that may be out themselves.
            None => {
                let children: Option<Vec<_>> =
                    self.children.iter().map(|entry| entry.latest().out_since()).collect();
                children?.into_iter().chain(self.kept_results().map(|result| result.at)).max()
            }
        }
    }

    /// The pause of a thread that has run out of attempts, which a child reports as its failure.
    fn last_attempt(&self) -> Option<&Pause> {
        self.pause.as_ref().filter(|pause| pause.reason == PauseReason::TooManyAttempts)
    }
}

impl Step<'_> {
    pub(super) fn read_letter(&mut self, letter: ThreadMessage) -> Result<(), Refusal> {
        match letter {
            ThreadMessage::Born(birth) => self.be_born(*birth)?,
            ThreadMessage::Narrow(mode) => self.narrow(&mode),
            // One that was stopped stays so. It is paused only for the sake of a child of its own.
            ThreadMessage::Continue if self.thread.stopped.is_some() => {
                self.prod_children(&Input::ThreadMessage(letter))
            }
            ThreadMessage::Continue => self.continue_on_order()?,
            ThreadMessage::Prompt { text, mode } => {
                if self.is_loose_under(&mode) {
                    return Err(Refusal::ModeUnenforced { agent: self.thread.agent.clone(), mode });
                }
                self.narrow(&mode);
                self.send(Draft { text, ..Draft::default() })?;
            }
            ThreadMessage::Progressed { child, progress, report } => {
                self.follow_child(&child, *progress, report)
            }
            ThreadMessage::Delete => self.begin_deletion(),
            ThreadMessage::Used(usage) => self.used(usage, None),
            ThreadMessage::Slept { child, ms } => {
                if let Some(mut entry) = self.child(&child)
                    && entry.leave_out(self.now.minus(ms), self.now)
                {
                    self.emit(Event::SubagentChanged(entry));
                    self.tell_parent(ThreadMessage::Slept { child: self.thread.id.clone(), ms });
                }
            }
        }
        Ok(())
    }

    fn be_born(
        &mut self,
        NewChild { id, parent, dir, worktree, settings, job }: NewChild,
    ) -> Result<(), Refusal> {
        self.emit(Event::Created { id, title: job.name, agent: job.agent, dir });
        self.emit(Event::Delegated(parent));
        worktree.into_iter().for_each(|worktree| self.emit(Event::WorktreeChosen(worktree)));
        self.emit(Event::SettingsChanged(settings));
        self.launching(job.environment);
        self.send(Draft { text: job.prompt, ..Draft::default() })
    }

    fn is_loose_under(&self, mode: &Mode) -> bool {
        *mode != Mode::Full && self.thread.parent.as_ref().is_some_and(|parent| parent.is_loose)
    }

    fn narrow(&mut self, limit: &Mode) {
        if self.is_loose_under(limit) {
            self.stop(StopScope::Thread);
        }
        let is_narrow = |mode: &Mode| mode.is_within(limit) || mode.is_within(&limit.for_another_agent());
        if !self.thread.settings.mode.as_ref().is_some_and(is_narrow) {
            self.configure(Choices { mode: Some(limit.for_another_agent()), ..Choices::default() });
        }
    }

    pub(super) fn tell_parent(&mut self, letter: ThreadMessage) {
        if let Some(parent) = &self.thread.parent {
            self.post(Recipient::Thread(parent.id.clone()), Input::ThreadMessage(letter));
        }
    }

    /// A death may be found long after the agent's `last_sign`, and then its work ended there.
    pub(super) fn tell_parent_since(&mut self, before: Option<ChildProgress>, last_sign: Option<Time>) {
        let Some(mut progress) = self.thread.progress().filter(|now| before.as_ref() != Some(now)) else {
            return;
        };
        if self.thread.children.is_empty() {
            progress.out_since = progress.out_since.into_iter().chain(last_sign).min();
        }
        let is_end = !progress.state.is_at_work() && before.is_some_and(|before| before.state.is_at_work());
        let report = if is_end { self.report() } else { String::new() };
        if is_end {
            self.emit(Event::RunEnded);
        }
        self.tell_parent(ThreadMessage::Progressed {
            child: self.thread.id.clone(),
            progress: progress.into(),
            report,
        });
    }

    /// A run has several responses if the child was woken or spoken to. The last word comes first, where no
    /// cutting short can lose it.
    fn report(&self) -> String {
        let (thread, newest) = (&*self.thread, self.thread.response.clone());
        let earlier = |response: &Response| {
            self.past.response_before(response.id).filter(|earlier| earlier.id > thread.reported)
        };
        let words = |response: Response| {
            let answer: Vec<_> = response.answer().iter().map(|id| self.past.text(*id)).collect();
            response.error.unwrap_or_else(|| answer.join("\n\n"))
        };
        let all = thread
            .last_attempt()
            .map(|pause| pause.text.clone())
            .into_iter()
            .chain(std::iter::successors(newest, earlier).map(words));
        all.filter(|words| !words.is_empty()).collect::<Vec<_>>().join("\n\n(Earlier in the same run:)\n\n")
    }

    pub(super) fn used(&mut self, usage: Usage, context: Option<Context>) {
        self.emit(Event::Used { usage, context });
        self.tell_parent(ThreadMessage::Used(usage));
    }

    pub(super) fn child(&self, id: &str) -> Option<Subagent> {
        let live = self.thread.children.iter().find(|live| live.id == id).cloned();
        live.or_else(|| self.past.subagent(id)).filter(|entry| entry.child.is_some())
    }

    /// Whoever sets a child to work again, that is a new run, and it ends in a result.
    fn follow_child(&mut self, id: &str, progress: ChildProgress, report: String) {
        let is_at_work = progress.state.is_at_work();
        let Some(mut entry) = self.child(id).filter(|entry| entry.is_at_work() || is_at_work) else { return };
        if !entry.is_at_work() {
            begin_run(&mut entry, Run::new(String::new(), self.now));
        }
        let paused_at = (progress.state == SubagentState::Paused).then_some(self.now);
        match progress.out_since.or(paused_at) {
            Some(since) => entry.latest_mut().go_out(since),
            None if is_at_work => entry.latest_mut().come_back(self.now),
            None => {}
        }
        (entry.state, entry.child) = (progress.state, Some(progress));
        if is_at_work { self.emit(Event::SubagentChanged(entry)) } else { self.end_run(entry, report) }
    }

    pub(super) fn stop_child(&mut self, entry: Subagent, by: StoppedBy) {
        self.post(Recipient::Thread(entry.id.clone()), Input::User(UserCall::Stop(StopScope::Thread)));
        if entry.is_at_work() && !entry.is_stopped_by_user() {
            self.emit(Event::SubagentChanged(Subagent { stopped_by: Some(by), ..entry }));
        } else if by == StoppedBy::User && !entry.barred {
            // It has just ended by itself, and the model is not to start it again.
            self.emit(Event::SubagentChanged(Subagent { barred: true, ..entry }));
        }
    }

    /// Gives `input` to each child that is paused.
    pub(super) fn prod_children(&mut self, input: &Input) {
        let paused = self.thread.children.iter().filter(|entry| entry.state == SubagentState::Paused);
        self.out
            .thread_messages
            .extend(paused.map(|entry| (Recipient::Thread(entry.id.clone()), input.clone())));
    }
}

pub(super) fn begin_run(entry: &mut Subagent, run: Run) {
    entry.runs.push(run);
    (entry.state, entry.stopped_by, entry.barred) = (SubagentState::Working, None, false);
}

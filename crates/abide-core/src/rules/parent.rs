//! A child's side of delegation: what it takes from its parent, and what it reports back.

use super::Step;
use crate::input::{Choices, Draft, Input, Recipient, ThreadMessage};
use crate::refusal::Refusal;
use crate::state::Thread;
use crate::status::{Settlement, ThreadState};
use crate::stored::{
    ChildProgress, Context, Event, Mode, Pause, PauseReason, ResponseState, StopScope, SubagentState, Time,
    Usage,
};

impl Thread {
    /// How the thread stands, for its parent. It is `None` for a thread with no parent.
    pub(super) fn progress(&self) -> Option<ChildProgress> {
        self.parent.as_ref()?;
        let state = match self.state() {
            ThreadState::Working | ThreadState::Unreachable => SubagentState::Working,
            ThreadState::Waiting => SubagentState::Waiting,
            ThreadState::Paused if self.out_of_attempts().is_none() => SubagentState::Paused,
            ThreadState::Paused if !self.children.is_empty() => SubagentState::Working,
            ThreadState::Paused | ThreadState::Failed => SubagentState::Failed,
            ThreadState::Idle if self.settled() == Some(Settlement::Stopped) => SubagentState::Stopped,
            ThreadState::Idle => SubagentState::Completed,
        };
        let pause = if state == SubagentState::Paused { self.shown_pause() } else { None };
        Some(ChildProgress {
            agent: self.agent.clone(),
            apart: self.worktree.as_ref().map(|worktree| (self.dir.clone(), worktree.branch.clone())),
            state,
            requests: self.request_ids(),
            pause,
            out_since: self.no_work_since(),
            at_work: self.children_at_work(),
        })
    }

    /// Since when none of its work has gone on. It is `None` while some does.
    fn no_work_since(&self) -> Option<Time> {
        if let Some(continuation) = &self.recovery.continuation {
            return Some(self.earlier_if_all_had_died(continuation.cut_at));
        }
        if let Some(stopped_at) = self.stopped_by_user_at() {
            return Some(stopped_at);
        }
        if self.is_agent_working() {
            return None;
        }
        if let Some(response) = self.open_response() {
            // Its agent may be slow to start, on a full disk say.
            if self.has_started_agent() {
                return None;
            }
            return Some(self.earlier_if_all_had_died(response.began_at));
        }
        if self.children.is_empty() {
            return Some(self.changed_at);
        }
        self.children_worked_until()
    }

    /// A response can begin on output that is read long after its agent and all its children have died.
    fn earlier_if_all_had_died(&self, since: Time) -> Time {
        match (self.recovery.last_sign, self.children_worked_until()) {
            (Some(last_sign), Some(children_until)) if !self.has_started_agent() => {
                since.min(last_sign.max(children_until))
            }
            _ => since,
        }
    }

    /// When its last result came or its last child went into an outage. It is `None` while a child works.
    fn children_worked_until(&self) -> Option<Time> {
        let mut ends: Vec<Time> = self.kept_results().map(|result| result.at).collect();
        for child in &self.children {
            ends.push(child.latest().in_outage_since()?);
        }
        ends.into_iter().max()
    }

    /// When the user stopped its work, if the whole thread is stopped or a stop is under way.
    fn stopped_by_user_at(&self) -> Option<Time> {
        if !self.stop.covers_thread() && !self.stop.is_under_way() {
            return None;
        }
        if let Some(response) = &self.response
            && response.state == ResponseState::Stopped
            && let Some(stopped_at) = response.worked.stopped_at()
        {
            return Some(stopped_at);
        }
        self.stop.deadline.map(|deadline| deadline.set_at)
    }

    /// The pause of a thread that has run out of attempts, which a child reports as its failure.
    fn out_of_attempts(&self) -> Option<&Pause> {
        self.recovery.pause.as_ref().filter(|pause| pause.reason == PauseReason::TooManyAttempts)
    }

    /// Whether its parent's mode sets limits that its own agent cannot enforce.
    fn cannot_be_held_to(&self, parent_mode: &Mode) -> bool {
        *parent_mode != Mode::Full && self.parent.as_ref().is_some_and(|parent| parent.is_loose)
    }
}

impl Step<'_> {
    pub(super) fn continue_for_parent(&mut self) -> Result<(), Refusal> {
        if self.thread.stop.is_in_force() {
            // A child that was stopped stays so. It is paused only for the sake of a child of its own.
            self.post_to_paused_children(&Input::ThreadMessage(ThreadMessage::Continue));
            return Ok(());
        }
        self.continue_for_user()
    }

    pub(super) fn prompt_from_parent(&mut self, text: String, mode: Mode) -> Result<(), Refusal> {
        if self.thread.cannot_be_held_to(&mode) {
            return Err(Refusal::ModeUnenforced { agent: self.thread.agent.clone(), mode });
        }
        self.narrow_mode(&mode);
        self.send(Draft { text, ..Draft::default() })
    }

    /// A child never has a wider mode than its parent's, which is `limit`.
    pub(super) fn narrow_mode(&mut self, limit: &Mode) {
        if self.thread.cannot_be_held_to(limit) {
            self.stop(StopScope::Thread);
        }
        let common_limit = limit.for_another_agent();
        let mode = self.thread.settings.mode.as_ref();
        let is_within_limit = mode.is_some_and(|mode| mode.is_within(limit) || mode.is_within(&common_limit));
        if !is_within_limit {
            self.configure(Choices { mode: Some(common_limit), ..Choices::default() });
        }
    }

    /// What a child uses counts for its parent too.
    pub(super) fn add_usage(&mut self, usage: Usage, context: Option<Context>) {
        self.emit(Event::Used { usage, context });
        self.tell_parent(ThreadMessage::Used(usage));
    }

    pub(super) fn report_sleep_to_parent(&mut self, ms: u64) {
        self.tell_parent(ThreadMessage::Slept { child: self.thread.id.clone(), ms });
    }

    /// Tells the parent how the thread stands, if that differs from `before`.
    pub(super) fn report_progress_to_parent(
        &mut self,
        before: Option<ChildProgress>,
        last_sign: Option<Time>,
    ) {
        let Some(mut progress) = self.thread.progress() else { return };
        if before.as_ref() == Some(&progress) {
            return;
        }
        // A death may be found long after the agent's last sign, and then its work ended there.
        if let Some(last_sign) = last_sign
            && self.thread.children.is_empty()
        {
            let out_since = progress.out_since.unwrap_or(last_sign);
            progress.out_since = Some(out_since.min(last_sign));
        }
        let was_at_work = before.is_some_and(|before| before.state.is_at_work());
        let mut report = String::new();
        if was_at_work && !progress.state.is_at_work() {
            report = self.report_of_run();
            self.emit(Event::RunEnded);
        }
        let child = self.thread.id.clone();
        self.tell_parent(ThreadMessage::Progressed { child, progress: Box::new(progress), report });
    }

    /// A run has several responses if the child was woken or spoken to. The newest comes first, where no
    /// cutting short can lose it.
    fn report_of_run(&self) -> String {
        let mut parts = Vec::new();
        if let Some(pause) = self.thread.out_of_attempts() {
            parts.push(pause.text.clone());
        }
        let mut next = self.thread.response.clone();
        while let Some(response) = next {
            let answer: Vec<String> = response.answer().iter().map(|id| self.past.text(*id)).collect();
            parts.push(response.error.unwrap_or_else(|| answer.join("\n\n")));
            let earlier = self.past.response_before(response.id);
            next = earlier.filter(|earlier| earlier.id > self.thread.last_run_end);
        }
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n(Earlier in the same run:)\n\n")
    }

    fn tell_parent(&mut self, message: ThreadMessage) {
        if let Some(parent) = &self.thread.parent {
            self.post(Recipient::Thread(parent.id.clone()), Input::ThreadMessage(message));
        }
    }
}

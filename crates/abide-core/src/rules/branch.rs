//! The user's tasks for a thread's branch: a sync, a merge and a push. Each is a job, and one runs at a time.

use super::Step;
use crate::input::{BranchNews, Draft};
use crate::refusal::Refusal;
use crate::state::Thread;
use crate::stored::{BranchEvent, BranchResult, BranchTask, Event, JobKind, Level, Worktree};
use crate::wording::conflict_message;

impl Thread {
    pub fn branch_task(&self) -> Option<&BranchTask> {
        self.jobs.iter().find_map(|job| match &job.kind {
            JobKind::Branch(task) => Some(&**task),
            _ => None,
        })
    }

    /// Whether abide is changing the files, so that the agent must be given nothing.
    pub(crate) fn is_syncing(&self) -> bool {
        matches!(self.branch_task(), Some(BranchTask::Sync { .. }))
    }

    /// Whether its branch has been merged, and no response or pull request has come since.
    pub fn is_merged(&self) -> bool {
        let merged = self.branch.merged.as_ref();
        merged.is_some_and(|merged| merged.response == self.newest_response_id())
            && self.open_pull_request().is_none()
    }

    /// The last commit of its branch that has been merged, whatever has come since.
    pub fn merged_commit(&self) -> Option<String> {
        self.branch.merged.as_ref().map(|merged| merged.commit.clone())
    }

    /// Once the user has had its branch pushed, that keeps the name that it has there.
    pub fn name_on_remote(&self) -> Option<&str> {
        match &self.branch.on_remote {
            Some(on_remote) if self.branch.is_published => Some(&on_remote.branch),
            _ => Some(&self.worktree.as_ref()?.branch),
        }
    }

    /// Whether its branch has been renamed, and the user has not had it pushed.
    pub fn has_unpublished_name(&self) -> bool {
        let is_renamed = self.worktree.as_ref().is_some_and(|worktree| worktree.is_branch_renamed);
        is_renamed && !self.branch.is_published
    }

    pub fn require_own_branch(&self) -> Result<&Worktree, Refusal> {
        self.worktree.as_ref().ok_or(Refusal::NoOwnBranch)
    }
}

impl Step<'_> {
    pub(super) fn emit_branch(&mut self, event: BranchEvent) {
        self.emit(Event::Branch(Box::new(event)));
    }

    pub(super) fn begin_branch_task(&mut self, task: BranchTask) -> Result<(), Refusal> {
        self.thread.require_own_branch()?;
        self.refuse_if_moving()?;
        if self.thread.branch_task().is_some() {
            return Err(Refusal::BranchBusy);
        }
        if self.thread.is_changing_conversation() {
            return Err(Refusal::ChangingConversation);
        }
        // A push only reads a commit, so it is safe beside the agent's work.
        let needs_rest = !matches!(task, BranchTask::Publish(_));
        if needs_rest && (self.thread.has_open_response() || self.thread.is_agent_working()) {
            return Err(Refusal::AgentAtWork);
        }
        if needs_rest && !self.thread.children.is_empty() {
            return Err(Refusal::AgentAtWork);
        }
        self.emit(Event::JobAdded(JobKind::Branch(Box::new(task))));
        Ok(())
    }

    pub(super) fn branch_task_ended(&mut self, task: &BranchTask, result: BranchResult) {
        self.emit_branch(BranchEvent::TaskEnded(result.clone()));
        match result {
            BranchResult::Synced { is_up_to_date: true, .. } => {}
            BranchResult::Synced { from, .. } => self.notice(Level::Info, &format!("Synced with {from}.")),
            BranchResult::Conflicted { with, files, is_handed_over: true } => {
                // The user has asked for this message, so it counts as theirs. It goes first, since git is waiting.
                let message = self.thread.next_id();
                let draft = Draft { text: conflict_message(&with, &files), ..Draft::default() };
                match self.send(draft) {
                    Ok(()) => self.emit(Event::MessageMoved { id: message, to: 0 }),
                    Err(refusal) => {
                        let text = format!("The merge of {with} is left unfinished, since {refusal}.");
                        self.notice(Level::Warning, &text);
                    }
                }
            }
            BranchResult::Merged { .. } => {
                let worktree = self.thread.worktree.as_ref();
                let base = worktree.and_then(Worktree::base_name).unwrap_or("its base");
                self.notice(Level::Info, &format!("Merged into {base}."));
            }
            BranchResult::Published { .. } => self.published(),
            // The user may have left it to go on, and would otherwise take it for pushed and watched.
            BranchResult::Failed { message, hint } if matches!(task, BranchTask::Publish(_)) => {
                self.notice(Level::Warning, &format!("`abide pr` failed: {message}; {hint}."));
                self.stop_watching_nothing();
            }
            BranchResult::Conflicted { .. } | BranchResult::Failed { .. } => self.stop_watching_nothing(),
        }
    }

    pub(super) fn take_branch_news(&mut self, news: BranchNews) {
        match news {
            BranchNews::Renamed(branch) => self.branch_renamed(branch),
            BranchNews::Pushed(on_remote) => self.emit_branch(BranchEvent::Pushed(on_remote)),
            BranchNews::FoundOnRemote(on_remote) => self.found_on_remote(on_remote),
            BranchNews::PushRefused(why) => self.push_refused(&why),
            BranchNews::PushNeedsAgreement { commit, files } => self.ask_before_push(commit, &files),
            BranchNews::PullRequest(pull_request) => self.pull_request_seen(pull_request),
            BranchNews::Feedback { rest, feedback } => self.take_feedback(rest, feedback),
            BranchNews::ForgeTrouble(why) => self.set_forge_trouble(why),
            BranchNews::OthersPushed(commit) => self.others_pushed(&commit),
            BranchNews::DiscardedFilesKept(snapshot) => {
                self.emit_branch(BranchEvent::DiscardedFilesKept(snapshot));
            }
        }
    }

    /// A move that is under way has the old name, and makes that branch again on the new machine.
    fn branch_renamed(&mut self, branch: String) {
        if let Some(worktree) = self.thread.worktree.clone()
            && worktree.branch != branch
            && self.thread.move_under_way().is_none()
        {
            self.emit(Event::WorktreeChosen(Worktree { branch, is_branch_renamed: true, ..worktree }));
        }
    }
}

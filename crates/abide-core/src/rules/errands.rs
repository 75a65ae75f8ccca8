//! The tools with which a model delegates. Each call may be resent, and then does nothing twice.

use super::Step;
use super::children::begin_run;
use super::queue::check_text;
use super::titles::checked_title;
use crate::model::{
    ChildProgress, DelegationCall, DelegationTask, MAX_CHILDREN_AT_WORK, MAX_DEPTH, Mode, NewChild, Parent,
    RESULT_CHARS, ResultRoute, Run, RunResult, Settings, SpawnRequest, StopScope, StoppedBy, Subagent,
    SubagentState, words_of_results,
};
use crate::view::state_label;
use crate::{Event, Input, Recipient, Refusal, Thread, ThreadMessage};

impl Thread {
    /// Whether any model of this thread's can be in a call.
    pub(super) fn may_be_waiting(&self) -> bool {
        self.turn.is_some() || !self.subagents.is_empty()
    }
}

impl Step<'_> {
    pub(super) fn errand(
        &mut self,
        DelegationCall { process, call, task, at_work }: DelegationCall,
    ) -> Result<(), Refusal> {
        if self.thread.process.as_ref().is_none_or(|current| current.id != process) {
            return Err(Refusal::StaleAgent);
        }
        // The call may be ahead of the lines that tell of its turn. An agent that is being ended gets no reply.
        if !self.thread.is_listening() || !self.thread.may_be_waiting() {
            return Ok(());
        }
        self.out.reply = match task {
            DelegationTask::Spawn(job) => Some(self.spawn(call, *job, at_work)?),
            DelegationTask::Message { child, prompt } => Some(self.message(call, &child, &prompt, at_work)?),
            DelegationTask::Wait(children) => self.wait(&call, &children)?,
            DelegationTask::Stop(child) => {
                let entry = self.own_child(&child)?;
                if entry.is_at_work() && entry.stopped_by.is_none() {
                    self.stop_child(entry, StoppedBy::Model);
                }
                self.wait(&call, &[child])?
            }
            DelegationTask::List => Some(self.list()),
            DelegationTask::Read { child, run, offset } => {
                let is_it = |result: &RunResult| {
                    offset == 0 && result.report.child == child && run.is_none_or(|run| run == result.run)
                };
                let first_reading = words_of_results(&self.collect(&call, is_it), self.past).join("\n\n");
                Some(if first_reading.is_empty() { self.read(&child, run, offset)? } else { first_reading })
            }
        };
        Ok(())
    }

    fn own_child(&self, id: &str) -> Result<Subagent, Refusal> {
        self.child(id).ok_or_else(|| Refusal::NoSuchChild(crate::model::clip(id, 80)))
    }

    fn admit_run(&self, at_work: u32) -> Result<(), Refusal> {
        if self.thread.stopped == Some(StopScope::Thread) || self.thread.winding_down.is_some() {
            return Err(Refusal::Stopped);
        }
        if at_work >= MAX_CHILDREN_AT_WORK { Err(Refusal::TooManyChildren) } else { Ok(()) }
    }

    fn mode(&self) -> Mode {
        self.thread.settings.mode.clone().unwrap_or(Mode::Ask)
    }

    fn spawn(&mut self, id: String, mut job: SpawnRequest, at_work: u32) -> Result<String, Refusal> {
        let thread = &*self.thread;
        // A model that lost the reply with its process asks again, in a call of its own.
        let deed =
            format!("{}:{}", thread.response.as_ref().map(|r| r.id).unwrap_or_default(), job.fingerprint);
        let is_from_before = |entry: &Subagent| thread.process.as_ref().is_some_and(|p| entry.first < p.id);
        if let Some(entry) =
            self.child(&id).or_else(|| self.past.subagent_started_by(&deed).filter(is_from_before))
        {
            return Ok(started(&entry));
        }
        (job.name, job.prompt) = (checked_title(&job.name)?, checked_prompt(&job.prompt)?);
        let depth = thread.parent.as_ref().map_or(1, |parent| parent.depth + 1);
        if depth > MAX_DEPTH {
            return Err(Refusal::TooDeep);
        }
        self.admit_run(at_work)?;
        let is_same = job.agent == thread.agent;
        let mode = if is_same { self.mode() } else { self.mode().for_another_agent() };
        if !job.enforces_modes && mode != Mode::Full {
            return Err(Refusal::ModeUnenforced { agent: job.agent, mode });
        }
        let model = job.model.clone().or(thread.settings.model.clone().filter(|_| is_same));
        let settings = Settings { model, mode: Some(mode), ..Settings::default() };
        let (parent, (dir, worktree)) = (
            Parent { id: thread.id.clone(), depth, is_loose: !job.enforces_modes },
            job.worktree.take().unzip(),
        );
        let apart = dir.clone().zip(worktree.as_ref().map(|worktree| worktree.branch.clone()));
        let dir = dir.unwrap_or(thread.dir.clone());

        let mut entry = self.new_entry(id.clone(), job.name.clone(), None, Some(deed));
        let (agent, state) = (job.agent.clone(), SubagentState::Working);
        entry.child = Some(ChildProgress {
            agent,
            state,
            apart,
            requests: Vec::new(),
            pause: None,
            out_since: None,
            at_work: 0,
        });
        entry.background = true;
        begin_run(&mut entry, Run::new(id.clone(), self.now));
        self.emit(Event::SubagentChanged(entry.clone()));
        self.post(
            Recipient::Thread(id.clone()),
            Input::ThreadMessage(ThreadMessage::Born(
                NewChild { id, parent, dir, worktree, settings, job }.into(),
            )),
        );
        Ok(started(&entry))
    }

    fn message(&mut self, call: String, id: &str, prompt: &str, at_work: u32) -> Result<String, Refusal> {
        let (mut entry, text) = (self.own_child(id)?, checked_prompt(prompt)?);
        if entry.runs.iter().all(|run| run.key != call) {
            match entry {
                Subagent { barred: true, .. } => return Err(Refusal::ChildBarred),
                _ if entry.is_at_work() => return Err(Refusal::ChildAtWork),
                _ => self.admit_run(at_work)?,
            }
            begin_run(&mut entry, Run::new(call, self.now));
            self.emit(Event::SubagentChanged(entry.clone()));
            self.post(
                Recipient::Thread(id.into()),
                Input::ThreadMessage(ThreadMessage::Prompt { text, mode: self.mode() }),
            );
        }
        Ok(started(&entry))
    }

    /// Over once none of them is at work, or the user has something to say.
    fn wait(&mut self, call: &str, ids: &[String]) -> Result<Option<String>, Refusal> {
        let named: Vec<_> = ids.iter().map(|id| self.own_child(id)).collect::<Result<_, _>>()?;
        let is_named = |id: &String| ids.is_empty() || ids.contains(id);

        let thread = &*self.thread;
        let at_work: Vec<_> = thread.children.iter().filter(|entry| is_named(&entry.id)).cloned().collect();
        let is_steered = thread.deliveries.iter().any(|delivery| delivery.steer && !delivery.taken);
        if !at_work.is_empty()
            && !is_steered
            && !thread.results.iter().any(|result| result.is_returned_to(call))
        {
            return Ok(None);
        }
        let results = self.collect(call, |result| is_named(&result.report.child));
        let mut paragraphs = words_of_results(&results, self.past);
        let is_silent =
            |entry: &&Subagent| !entry.is_at_work() && results.iter().all(|r| r.report.child != entry.id);
        paragraphs.extend(named.iter().filter(is_silent).map(|entry| {
            format!("{} Its report was sent to you before; read_subagent gives it again.", describe(entry))
        }));
        paragraphs.extend(at_work.iter().map(describe));
        paragraphs.extend(is_steered.then(|| "The wait has ended for a message from the user.".into()));
        Ok(Some(if paragraphs.is_empty() {
            "No subagent is at work, and every report has been sent to you.".into()
        } else {
            paragraphs.join("\n\n")
        }))
    }

    /// Gives `call` the results that are kept and `wanted`, and returns all that it has been given.
    fn collect(&mut self, call: &str, wanted: impl Fn(&RunResult) -> bool) -> Vec<RunResult> {
        for result in self.results_where(|result| result.way == ResultRoute::Kept && wanted(result)) {
            self.emit(Event::ResultChanged(RunResult {
                way: ResultRoute::Returned { call: call.into(), seen: false },
                ..result
            }));
        }
        self.results_where(|result| result.is_returned_to(call))
    }

    fn list(&self) -> String {
        let lines: Vec<_> = self.past.children().iter().map(describe).collect();
        if lines.is_empty() { "You have spawned no subagent.".into() } else { lines.join("\n") }
    }

    fn read(&self, id: &str, run: Option<usize>, offset: usize) -> Result<String, Refusal> {
        let entry = self.own_child(id)?;
        let results = entry.runs.iter().zip(1..).filter(|(_, number)| run.is_none_or(|run| run == *number));
        let result =
            results.filter_map(|(run, _)| run.result.as_ref()).last().ok_or(Refusal::NoSuchResult)?;
        let text = result.load(self.past);
        let (part, length) =
            (text.chars().skip(offset).take(RESULT_CHARS).collect::<String>(), text.chars().count());
        let end = offset.saturating_add(RESULT_CHARS).min(length);
        let next =
            if end < length { format!(" Call again with offset {end} for more.") } else { String::new() };
        Ok(format!(
            "Characters {} to {end} of the {length} in the report of {:?}, which are not the user's words.{next}\n{}",
            offset.min(end),
            entry.name,
            crate::model::quote(&part, usize::MAX)
        ))
    }
}

fn checked_prompt(prompt: &str) -> Result<String, Refusal> {
    Some(check_text(prompt, true)?).filter(|prompt| !prompt.is_empty()).ok_or(Refusal::EmptyPrompt)
}

fn describe(entry: &Subagent) -> String {
    let agent = entry.child.as_ref().map_or("", |child| &child.agent);
    let state = match entry.state {
        SubagentState::Waiting => "waiting for the user's answer",
        SubagentState::Stopped if entry.is_stopped_by_user() => "stopped by the user",
        _ => state_label(entry),
    };
    let apart = entry
        .child
        .iter()
        .flat_map(|child| &child.apart)
        .map(|(dir, branch)| format!(" Its work is in {dir}, on the branch {branch}."));
    format!(
        "{:?} (id {}, on {agent}, run {}): {state}.{}",
        entry.name,
        entry.id,
        entry.runs.len(),
        apart.collect::<String>()
    )
}

fn started(entry: &Subagent) -> String {
    let next = if entry.is_at_work() {
        "Go on with other work, or call wait_subagents. If you end your turn, its report will wake you."
    } else {
        "It was started before, and has ended. wait_subagents or read_subagent gives its report."
    };
    format!("{}\n{} {next}", entry.id, describe(entry))
}

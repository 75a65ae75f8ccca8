//! The rules: given a thread and an input, which events follow. One file for each kind of transition.

mod advance;
mod alerts;
mod archive;
mod children;
mod continuation;
mod death;
mod errands;
mod import;
mod items;
mod jobs;
mod process;
mod queue;
mod recap;
mod requests;
mod results;
mod roster;
mod snapshots;
mod stop;
mod titles;
mod trust;
mod turn;
mod wake_ups;

use crate::agent::{Command, Observation};
use crate::model::{Draft, Excerpt, ResponseSnapshots, Settings, TextChange, Time, Worktree};
use crate::{Event, Input, Past, Recipient, Refusal, Row, Thread, UserCall};

/// What one input led to. It is committed as a whole, and only then acted on.
#[derive(Debug, Default)]
pub struct Outcome {
    pub events: Vec<(Time, Event)>,
    pub rows: Vec<Row>,
    pub texts: Vec<TextChange>,
    pub snapshots: Vec<ResponseSnapshots>,
    /// For the thread's current agent process.
    pub commands: Vec<Command>,
    /// For other threads, in the same commit.
    pub thread_messages: Vec<(Recipient, Input)>,
    /// The answer to an errand. `None` if it has to wait, and be given again once the thread has changed.
    pub reply: Option<String>,
}

#[derive(Clone, Default)]
pub struct NewThread<'a> {
    pub id: &'a str,
    pub agent: &'a str,
    pub dir: &'a str,
    pub worktree: Option<Worktree>,
    pub settings: Settings,
    /// Whether the user trusts its folder's code without being shown it.
    pub is_trusted: bool,
    /// It gives the title, and is then sent like any message.
    pub draft: Draft,
}

impl Thread {
    pub fn create(now: Time, new: &NewThread) -> (Self, Outcome) {
        let NewThread { id, agent, dir, worktree, settings, is_trusted, draft } = new.clone();
        let title = match (titles::title_of(&draft.text), draft.attachments.first()) {
            (title, Some(attachment)) if title.is_empty() => attachment.name.clone(),
            (title, _) => title,
        };
        let mut thread = Thread::default();
        let mut step =
            Step { thread: &mut thread, past: &crate::Memory::default(), now, out: Outcome::default() };
        step.emit(Event::Created { id: id.into(), title, agent: agent.into(), dir: dir.into() });
        worktree.into_iter().for_each(|worktree| step.emit(Event::WorktreeChosen(worktree)));
        step.change_settings(|changed| *changed = settings);
        if is_trusted {
            step.emit(Event::TrustedInAdvance(true));
        }
        let outcome = step.out;
        (thread, outcome)
    }

    /// Takes one input. `past` must hold the outcomes of all earlier ones. A refusal changes nothing.
    pub fn handle(&mut self, now: Time, input: Input, past: &dyn Past) -> Result<Outcome, Refusal> {
        let before = self.progress();
        let was_work_over = self.is_work_over();
        let is_import = matches!(input, Input::Imported(_));
        let last_sign = if let Input::Died(death) = &input { death.last_sign } else { None };
        let mut step = Step { thread: self, past, now, out: Outcome::default() };
        match input {
            Input::User(call) => step.call(call)?,
            Input::Agent(observation) => step.observe(observation),
            Input::Advance(policy) => step.advance(policy),
            Input::Launching(environment) => step.launching(environment),
            Input::CannotLaunch(why) => step.cannot_launch(why),
            Input::Untrusted(code) => step.untrusted(code),
            Input::TrustedElsewhere => step.withdraw_trust_request(),
            Input::WorktreeMissing => step.worktree_missing(),
            Input::JobStarted(id) => step.job_started(id),
            Input::JobDone { id, outcome } => step.job_done(id, outcome),
            Input::Alert { alert, has_notify_command } => step.alert(alert, has_notify_command),
            Input::AdapterFailed(why) => step.adapter_failed(why),
            Input::Started { pid, birth } => step.started(pid, birth),
            Input::Slept { ms } => step.slept(ms),
            Input::Ending(ending) => step.end_agent(ending),
            Input::Died(death) => step.died(death),
            Input::Activity(why) => step.set_activity(why),
            Input::Hold => step.hold(),
            Input::Release => step.release(),
            Input::SessionImported(session) => step.session_seen(session),
            Input::Imported(told) => step.take_in(told),
            Input::DelegationCall(errand) => step.errand(errand)?,
            Input::ThreadMessage(letter) => step.read_letter(letter)?,
        }
        if !is_import {
            step.update_jobs(was_work_over);
        }
        step.tell_parent_since(before, last_sign);
        Ok(step.out)
    }
}

/// One input being handled. Each event is applied as it is emitted, so a rule sees what it has done.
struct Step<'a> {
    thread: &'a mut Thread,
    past: &'a dyn Past,
    now: Time,
    out: Outcome,
}

impl Step<'_> {
    fn emit(&mut self, event: Event) {
        self.emit_at(self.now, event);
    }

    fn emit_at(&mut self, at: Time, event: Event) {
        self.thread.apply(at, &event, &mut self.out.rows);
        self.out.events.push((at, event));
    }

    /// Stores `text` under the number of the next event, which must be the one that holds the excerpt.
    fn excerpt(&mut self, text: String) -> Excerpt {
        let (excerpt, rest) = Excerpt::of(text, self.thread.next_id());
        self.out.texts.extend(rest);
        excerpt
    }

    fn tell(&mut self, command: Command) {
        if self.thread.is_listening() {
            self.out.commands.push(command);
        }
    }

    fn post(&mut self, to: Recipient, input: Input) {
        self.out.thread_messages.push((to, input));
    }

    fn call(&mut self, call: UserCall) -> Result<(), Refusal> {
        self.refuse_if_being_deleted(&call)?;
        match call {
            UserCall::Send(draft) => self.send(draft)?,
            UserCall::Edit { message, text } => self.edit(message, &text)?,
            UserCall::Withdraw { message } => self.rearrange(message, Event::MessageWithdrawn(message))?,
            UserCall::Move { message, to } => {
                self.rearrange(message, Event::MessageMoved { id: message, to })?
            }
            UserCall::Answer { request, answer } => self.answer(request, answer)?,
            UserCall::Stop(reach) => self.stop(reach),
            UserCall::StopPart(id) => self.stop_part(&id)?,
            UserCall::Continue => self.continue_on_order()?,
            UserCall::Configure(choices) => self.configure(choices),
            UserCall::ChangeAgent(agent) => self.change_agent(agent)?,
            UserCall::Rename(title) => self.rename(&title)?,
            UserCall::Archive(true) => self.archive(),
            UserCall::Archive(false) => self.unarchive(),
            UserCall::Delete => self.delete()?,
            UserCall::Relocate(dir) => self.relocate(dir)?,
            UserCall::RelocateProject(project) => self.relocate_project(project),
            UserCall::HandOver => self.hand_over()?,
            UserCall::See => self.see(),
        }
        Ok(())
    }

    fn observe(&mut self, observation: Observation) {
        match observation {
            Observation::Ready => self.emit(Event::AgentReady),
            Observation::StartRefused(why) => self.start_refused(why),
            Observation::Session(session) => self.session_seen(session),
            Observation::SessionMissing => self.session_missing(),
            Observation::CannotResume => self.cannot_resume(),
            Observation::Model { name, chosen } => self.model_seen(name, chosen),
            Observation::Mode(mode) => self.mode_seen(mode),
            Observation::Provider(provider) => self.provider_seen(provider),
            Observation::OtherProvider { held_with, configured } => {
                self.other_provider(&held_with, configured)
            }
            Observation::RuleAdded(rule) => self.rule_added(rule),
            Observation::Outdated => self.emit(Event::AgentOutdated),

            Observation::InputTaken(id) => self.input_taken(id),
            Observation::InputDropped(id) => self.input_dropped(id),
            Observation::TurnBegan => self.turn_began(),
            Observation::TurnCompleted => self.turn_completed(),
            Observation::TurnFailed(failure) => self.turn_failed(failure),
            Observation::Activity(activity) => self.set_activity(activity),
            Observation::Used { usage, context } => self.used(usage, context),

            Observation::Text { key, by, kind, text } => self.text(key, by, kind, text),
            Observation::TextEnded { key, by, kind, whole } => self.text_ended(key, by, kind, whole),
            Observation::TextAbandoned { key } => self.interrupt_items(|open| open.key == key),
            Observation::ToolBegan { key, by, call } => self.tool_began(key, by, call),
            Observation::ToolEnded { key, result } => self.tool_ended(&key, result),
            Observation::Asked(asking) => self.asked(asking),
            Observation::AskWithdrawn { key } => self.ask_withdrawn(&key),
            Observation::Todos(todos) => self.change_todos(|old| *old = todos),
            Observation::TodoChanged { id, title, state } => self.todo_changed(id, title, state),
            Observation::TodoRemoved { id } => self.change_todos(|todos| todos.retain(|todo| todo.id != id)),
            Observation::Compacted(text) => self.compacted(text),
            Observation::Notice(level, text) => self.notice(level, &text),

            Observation::SubagentStarted(start) => self.subagent_started(start),
            Observation::SubagentEnded { id, verdict } => self.subagent_ended(&id, verdict),
            Observation::SubagentUnfinished { id } => self.subagent_unfinished(&id),
            Observation::ReportRead { id } => self.report_read(id),
            Observation::ReportParked { id } => self.report_parked(id),
            Observation::BackgroundStarted { id, title, command } => {
                self.background_started(id, title, &command)
            }
            Observation::BackgroundEnded { id, completed } => self.background_ended(id, completed),
            Observation::WakeUps(listed) => self.wake_ups_listed(listed),

            Observation::Unknown(line) => self.keep_line(&line),
            Observation::Garbled(why) => self.garbled(&why),
        }
    }
}

//! How each event changes a thread's state and views. Nothing is decided here.

mod inputs;
mod items;
mod jobs;
mod loss;

use crate::model::{
    Answer, Attempts, Author, Body, BriefingPoint, Interruption, Note, PauseReason, Process, Response,
    ResponseState, SECOND_MS, Started, StopScope, Stopwatch, TextState, Time, Timer, ToolState, Turn,
};
use crate::thread::DOUBT_MS;
use crate::{Event, Row, Thread};

/// The version of all that is derived from events: a thread's state, and its responses, items and subagents.
/// Raise it whenever the same events would give something else, and each stored thread is then rebuilt.
pub const VIEWS_VERSION: u32 = 2;

/// How long an agent has to obey a stop before it is ended.
const WIND_DOWN_MS: u64 = 5 * SECOND_MS;

/// Keeps the last few. An agent's own history lags no further behind than that.
fn push_recent<T>(recent: &mut Vec<T>, newest: T) {
    recent.push(newest);
    recent.drain(..recent.len().saturating_sub(5));
}

/// Tidying up and abide's own chores are no activity, and must not move the thread in a list.
fn is_activity(event: &Event) -> bool {
    let is_tidying = matches!(
        event,
        Event::Renamed(_) | Event::Archived(_) | Event::DeletionBegan | Event::Seen | Event::Moved(_)
    );
    let is_chore = matches!(
        event,
        Event::JobAdded(_) | Event::JobStarted(_) | Event::JobFinished { .. } | Event::Alerted(_)
    );
    !is_tidying && !is_chore
}

impl Thread {
    /// Applies the thread's next event, and adds the view rows that it changes to `rows`.
    pub fn apply(&mut self, at: Time, event: &Event, rows: &mut Vec<Row>) {
        let before = self.response.clone();
        self.last_event = self.next_id();
        if is_activity(event) {
            self.updated_at = at;
        }
        self.change(at, event.clone(), rows);
        if self.response != before {
            rows.extend(self.response.clone().map(Row::Response));
        }
    }

    fn change(&mut self, at: Time, event: Event, rows: &mut Vec<Row>) {
        match event {
            Event::Created { id, title, agent, dir } => {
                (self.id, self.title, self.agent, self.dir, self.created_at) = (id, title, agent, dir, at);
            }
            Event::Delegated(parent) => self.parent = Some(parent),
            Event::RunEnded => self.reported = self.last_event,
            Event::Renamed(title) => self.title = title,
            Event::Archived(archived) => {
                self.archived = archived;
                self.worktree_kept_because = None;
            }
            Event::DeletionBegan => self.is_being_deleted = true,
            Event::Alerted(_) => self.last_alert = Some(self.last_event),
            Event::Seen => self.unread = false,
            Event::Moved(dir) => (self.dir, self.worktree) = (dir, None),
            Event::WorktreeChosen(worktree) => self.worktree = Some(worktree),
            Event::ResponseImported { prompt } => {
                self.begin_response(at, None);
                self.respond(|response| response.prompt = prompt);
                self.turn = Some(Turn::default());
            }
            Event::ImportResumed => {
                self.respond(|response| (response.state, response.error) = (ResponseState::Working, None));
                self.turn = Some(Turn::default());
            }
            Event::ImportRested { state, error } => {
                self.respond(|response| {
                    (response.state, response.error, response.worked) =
                        (state, error, Stopwatch::between(response.began_at, at))
                });
                (self.turn, self.has_history) = (None, true);
            }
            Event::AgentChanged(agent) => {
                (self.agent, self.environment, self.model_seen, self.context) = (agent, None, None, None);
                self.provider = None;
            }
            Event::SettingsChanged(settings) => {
                if settings.mode != self.settings.mode {
                    self.standing.retain(|standing| !matches!(standing.answer, Answer::Allow { .. }));
                }
                if settings.model != self.settings.model {
                    self.model_seen = None;
                }
                self.settings = settings;
            }
            Event::ModelSeen(name) => self.model_seen = Some(name),
            Event::ProviderAccepted(provider) => {
                self.provider = Some(provider);
                self.proposed_provider = None;
            }
            Event::ProviderProposed(provider) => self.proposed_provider = Some(provider),
            Event::TrustedInAdvance(is_trusted) => self.is_trusted_in_advance = is_trusted,
            // Trust belongs to no one thread, so the journal keeps it in a table of its own.
            Event::Trusted(_) => {}

            Event::MessageQueued(message) => self.queue.push(message),
            Event::MessageEdited { id, text } => {
                self.queue.iter_mut().filter(|message| message.id == id).for_each(|m| m.text = text.clone());
            }
            Event::MessageMoved { id, to } => {
                if let Some(message) = self.dequeue(id) {
                    self.queue.insert(to.min(self.queue.len()), message);
                }
            }
            Event::MessageWithdrawn(id) => drop(self.dequeue(id)),
            Event::QueueReleased => (self.queue_held, self.stopped) = (false, None),

            Event::ResponseBegan { prompt } => self.begin_response(at, prompt),
            Event::ResponseEnded { state, error, worked_until } => {
                (self.continuation, self.pause) = (None, None);
                self.queue_held |= state == ResponseState::Failed;
                self.unread = state != ResponseState::Stopped && self.parent.is_none();
                self.respond(|response| {
                    response.worked.stop(worked_until);
                    (response.state, response.error) = (state, error);
                });
            }
            Event::ResponseReopened => self.respond(|r| (r.state, r.error) = (ResponseState::Working, None)),
            Event::InputWritten { steer, note } => self.write_input(at, steer, note),
            Event::InputTaken(id) => self.take_input(id),
            Event::InputReturned(id) => self.return_input(id),
            Event::TurnBegan => {
                self.turn = Some(Turn::default());
                self.answer_is_still_to_come();
            }
            Event::TurnFaltered(failure) => self.turn.get_or_insert_default().faltered = Some((at, failure)),
            Event::TurnEnded => {
                (self.turn, self.activity) = (None, None);
                (self.has_history, self.needs_recap) = (true, false);
                self.deliveries.retain(|delivery| !delivery.taken);
                // A resumed subagent outlives the turn that resumed it, and so does an answer to it.
                if self.continuation.is_none() {
                    self.standing.retain(|standing| {
                        self.subagents.iter().any(|live| standing.by.subagent() == Some(&live.id))
                    });
                }
            }
            Event::ActivityChanged(activity) => self.activity = activity,
            Event::Used { usage, context } => {
                self.usage += usage;
                self.context = context.or(self.context);
                self.respond(|response| response.usage += usage);
            }

            Event::ItemAdded(item) => self.add_item(item, rows),
            Event::ItemOpened(open) => {
                self.add_item(open.item.clone(), rows);
                self.open.push(open);
            }
            Event::ItemRevised(item) => self.revise_item(item, rows),
            Event::TextClosed { id, state } => {
                self.close_item(id, rows, |body| {
                    if let Body::Text(_, old) = body {
                        *old = state;
                    }
                });
                if state == TextState::Interrupted {
                    self.respond(|response| response.fold.disown(id));
                }
            }
            Event::ToolClosed { id, state, output, diff } => {
                let ran = matches!(state, ToolState::Completed | ToolState::Failed);
                let own = self.open.iter().any(|open| open.item.id == id && open.item.by == Author::Agent);
                if let Some(turn) = self.turn.as_mut().filter(|_| ran && own) {
                    push_recent(&mut turn.recent_calls, id);
                }
                self.close_item(id, rows, |body| {
                    if let Body::Tool(tool) = body {
                        (tool.state, tool.output, tool.diff) = (state, output, diff);
                    }
                });
            }
            Event::TodosChanged(todos) => {
                self.todos = todos;
                self.answer_is_still_to_come();
            }
            Event::LineKept(_) => {}
            Event::LineGarbled => self.run(|process| process.garbled += 1),

            Event::RequestOpened(request) => {
                self.add_item(request.item.clone(), rows);
                self.set_call_state(request.call.as_deref(), ToolState::Waiting, rows);
                self.requests.push(request);
            }
            Event::RequestSettled { id, settled } => self.settle_request(id, settled, rows),
            Event::AnswerSent(id) => {
                if let Some(request) = self.requests.iter_mut().find(|request| request.item.id == id) {
                    request.sent = true;
                    if let (Some(Answer::Allow { .. }), call) = (request.answer(), request.call.clone()) {
                        self.set_call_state(call.as_deref(), ToolState::Running, rows);
                    }
                }
            }
            Event::RequestClosed(id) => self.requests.retain(|request| request.item.id != id),
            Event::AnswerStands(standing) => self.standing.push(standing),
            Event::StandingAnswerUsed { index } => drop(self.standing.remove(index)),
            Event::ApprovalSpent { fingerprint } => self.spent.push(fingerprint),

            Event::SubagentChanged(subagent) => self.change_subagent(subagent, rows),
            Event::Reported(report) => self.reports.push(report),
            Event::ReportRead { subagent } => {
                self.reports.retain(|report| report.subagent != subagent);
                self.parked.retain(|report| report.subagent != subagent);
            }
            Event::ReportParked { subagent } => {
                self.parked.extend(self.reports.extract_if(.., |report| report.subagent == subagent))
            }
            Event::ResultChanged(changed) => {
                match self.results.iter_mut().find(|result| result.id == changed.id) {
                    Some(result) => *result = changed,
                    None => self.results.push(changed),
                }
            }
            Event::ResultSaved(id) => self.results.retain(|result| result.id != id),
            Event::BackgroundChanged(changed) => {
                match self.background.iter_mut().find(|b| b.id == changed.id) {
                    Some(background) => *background = changed,
                    None => self.background.push(changed),
                }
            }
            Event::BackgroundEnded { id } => {
                let ended = self.background.extract_if(.., |background| background.id == id).next();
                if let Some((turn, ended)) = self.turn.as_mut().zip(ended.filter(|ended| !ended.stopping)) {
                    push_recent(&mut turn.ended_background, ended);
                }
            }
            Event::WakeUpsChanged(wake_ups) => self.wake_ups = wake_ups,

            Event::JobAdded(kind) => self.add_job(kind),
            Event::JobStarted(id) => self.start_job(id),
            Event::JobFinished { id, problem } => self.finish_job(id, problem),

            Event::Stopped(reach) => {
                self.stopped =
                    if self.stopped == Some(StopScope::Thread) { self.stopped } else { Some(reach) };
                (self.queue_held, self.held, self.continuation, self.pause) = (true, false, None, None);
                self.unsent.clear();
                self.doubts.clear();
                self.standing.clear();
                let is_void = |point: &BriefingPoint| {
                    point.revives() || matches!(point, BriefingPoint::Answered { allowed: true, .. })
                };
                self.briefing.retain(|point| !is_void(point));
                for delivery in self.deliveries.iter_mut().filter(|delivery| !delivery.steer) {
                    delivery.briefing.retain(|point| !is_void(point));
                    delivery.messages.clear();
                }
            }
            Event::WindingDown => self.winding_down = Some(Timer::after(at, WIND_DOWN_MS)),
            Event::WoundDown => self.winding_down = None,

            Event::LaunchBegan => {
                let id = self.last_event;
                self.process = Some(Process {
                    id,
                    launched_at: at,
                    started: None,
                    ready: false,
                    outdated: false,
                    running_mode: None,
                    ending: None,
                    garbled: 0,
                });
            }
            Event::EnvironmentSeen(environment) => self.environment = Some(environment),
            Event::AgentStarted { pid, birth } => {
                self.run(|process| process.started = Some(Started { at, pid, birth }))
            }
            Event::AgentReady => self.run(|process| process.ready = true),
            Event::AgentOutdated => self.run(|process| process.outdated = true),
            Event::RunningModeSeen(mode) => self.run(|process| process.running_mode = Some(mode)),
            Event::AgentEnding(ending) => self.run(|process| process.ending = Some(ending)),
            Event::AgentGone { last_sign } => self.lose_agent(last_sign),
            Event::SessionSeen(session) => self.session = Some(session),
            Event::SessionDropped { recap } => self.drop_session(recap),
            Event::OutageEnded { ms } => self.respond(|response| response.worked.leave_out(at.minus(ms), at)),

            Event::Doubted(doubt) => {
                self.doubts.retain(|(doubted_at, _)| at.since(*doubted_at) <= DOUBT_MS);
                self.doubts.push((at, doubt));
            }
            Event::DoubtsUpheld => self.uphold_doubts(at, rows),
            Event::Briefed(point) => self.briefing.push(point),
            Event::Unbriefed { subagent } => {
                self.briefing
                    .retain(|point| !matches!(point, BriefingPoint::Subagent { id, .. } if *id == subagent));
            }
            Event::ContinuationDue(continuation) => {
                // A launch that never got as far as the message was an attempt too.
                if continuation.unbegun && self.continuation.is_none() {
                    self.attempts.in_a_row += 1;
                }
                // Background work lives through any number of server restarts, but not of crashes.
                let Note { background, cause, .. } = continuation.note;
                if background && cause == Interruption::ServerRestart && self.continuation.is_none() {
                    self.attempts.total = 0;
                }
                self.continuation = Some(continuation);
            }
            Event::ContinuationOrdered => {
                let waits_out_limit =
                    self.pause.as_ref().is_some_and(|p| p.reason == PauseReason::UsageLimit);
                self.attempts = Attempts { waits_out_limit, ..Attempts::default() };
                self.continuation.iter_mut().for_each(|continuation| continuation.ordered = true);
            }
            Event::ContinuationAttempted => self.count_attempt(),
            Event::ContinuationDropped => (self.continuation, self.pause, self.held) = (None, None, false),
            Event::Paused { pause, worked_until } => {
                self.pause = Some(pause);
                self.respond(|response| response.worked.stop(worked_until));
            }
            Event::Unpaused => self.pause = None,
            Event::Held => self.held = true,
            Event::Released => self.held = false,
        }
    }

    fn respond(&mut self, change: impl FnOnce(&mut Response)) {
        self.response.as_mut().map(change);
    }

    fn run(&mut self, change: impl FnOnce(&mut Process)) {
        self.process.as_mut().map(change);
    }

    fn answer_is_still_to_come(&mut self) {
        self.response
            .iter_mut()
            .filter(|response| response.is_open())
            .for_each(|response| response.fold.go_on());
    }
}

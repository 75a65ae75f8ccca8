//! The agent is dead: close what was open, and work out what its model has to be told.

use super::Step;
use crate::model::{
    Background, Body, BriefingPoint, Continuation, Ending, Id, Interruption, Item, Level, Note, Quote,
    ResponseState, StopScope, StoppedBy, Subagent, SubagentState, Time, ToolState, clip, headline,
    holds_results,
};
use crate::{Death, Event, Exit, InputFate, ThreadMessage};

const SIGKILL: i32 = 9;

impl Step<'_> {
    pub(super) fn died(&mut self, death: Death) {
        let Some(process) = self.thread.process.clone() else { return };
        let last_sign = death.last_sign.unwrap_or(process.launched_at).min(self.now);
        self.weigh_last_words(death.exit, last_sign);

        let had_begun = self.thread.turn.is_some() || !self.thread.deliveries.is_empty();
        let briefed = self.thread.briefing.len();
        self.trace_inputs(&death.fates);
        self.close_calls();
        self.salvage_answers();
        self.close_background(death.exit.map(|exit| exit.at));
        let was_cut_off = had_begun || self.thread.briefing.len() > briefed;
        self.thread.parked.clone().into_iter().for_each(|report| self.brief(BriefingPoint::Report(report)));
        self.brief_stop();

        if death.with_server {
            self.correct_run_stopped_after(last_sign);
        }
        self.emit(Event::AgentGone { last_sign });
        if process.started.is_some() {
            self.copy_history();
        }
        if !death.strays.is_empty() {
            let commands: Vec<_> = death.strays.iter().map(|command| headline(command, 200)).collect();
            self.notice(
                Level::Info,
                &format!("Ended what the agent had left running: {}", commands.join("; ")),
            );
        }
        if was_cut_off || process.ending != Some(Ending::Retired) {
            let is_servers = process.ending == Some(Ending::Shutdown) || death.with_server;
            let cause = if is_servers { Interruption::ServerRestart } else { Interruption::AgentRestart };
            let note = Note {
                cause,
                background: false,
                also_restarted: false,
                detail: detail(&death, process.ending),
            };
            self.plan_continuation(note, last_sign, had_begun);
        }
    }

    /// A stop can be stored after the agent's last sign of life, when the machine slept and a power cut then
    /// lost the news of that. The parent has already closed the run, with the outage in it.
    fn correct_run_stopped_after(&mut self, last_sign: Time) {
        let Some(response) = &self.thread.response else { return };
        let was_stopped_later = response.worked.stopped_at().is_some_and(|at| at > last_sign);
        if response.state == ResponseState::Stopped && was_stopped_later {
            self.tell_parent(ThreadMessage::Slept {
                child: self.thread.id.clone(),
                ms: self.now.since(last_sign),
            });
        }
    }

    /// Just before an exit, only a real completion counts. One that was killed outright had no last words.
    fn weigh_last_words(&mut self, exit: Option<Exit>, last_sign: Time) {
        match exit.filter(|exit| exit.signal != Some(SIGKILL)) {
            Some(exit) if !self.thread.doubts.is_empty() => {
                self.believe_failure_by(exit.at);
                self.emit_at(exit.at, Event::DoubtsUpheld);
            }
            _ => self.believe_failure_by(last_sign),
        }
    }

    /// The model never misses an input, and never gets an unlabelled repeat.
    fn trace_inputs(&mut self, fates: &[(Id, InputFate)]) {
        let fate =
            |id: Id| fates.iter().find(|(of, _)| *of == id).map_or(InputFate::Unknown, |(_, fate)| *fate);
        for delivery in self.thread.deliveries.clone() {
            if delivery.steer && fate(delivery.id) != InputFate::Absent {
                self.show_taken(delivery.id);
            }
            if fate(delivery.id) == InputFate::Unknown {
                let messages = delivery.messages.into_iter().map(BriefingPoint::PossiblySeen);
                messages.chain(delivery.briefing).for_each(|point| self.brief(point));
            }
        }
        self.trace_results(fate);
        // Newest first, since each goes back to the front.
        for id in self.thread.deliveries.iter().rev().map(|delivery| delivery.id).collect::<Vec<_>>() {
            if fate(id) == InputFate::Absent {
                self.emit(Event::InputReturned(id));
            }
        }
    }

    fn close_calls(&mut self) {
        let thread = &*self.thread;
        let quote = |item: &Item| match &item.body {
            Body::Tool(tool) => {
                let subagent = item.by.subagent().map(Into::into);
                Some((Quote { title: tool.title.clone(), input: tool.input.clone(), subagent }, tool.clone()))
            }
            _ => None,
        };
        let recent =
            thread.turn.iter().flat_map(|turn| &turn.recent_calls).filter_map(|id| self.past.item(*id));
        // A result is traced by itself, and must not come a second time as an output.
        let finished = recent
            .filter_map(|item| quote(&item))
            .filter(|(_, tool)| !holds_results(&tool.output.start))
            .map(|(call, tool)| BriefingPoint::Finished {
                call,
                state: tool.state,
                output: tool.output.start,
            });
        let cut_off = (thread.open.iter().filter_map(|open| quote(&open.item))).map(|(call, tool)| {
            BriefingPoint::CutOff { call, may_have_run: tool.state == ToolState::Running }
        });
        let points: Vec<_> = finished.chain(cut_off).collect();
        points.into_iter().for_each(|point| self.brief(point));
        self.interrupt_items(|_| true);
    }

    /// Native subagents and background commands die with their agent.
    fn close_background(&mut self, exited_at: Option<Time>) {
        let is_wanted = self.thread.stopped != Some(StopScope::Thread);
        for entry in self.thread.subagents.clone() {
            let is_known = exited_at.is_some() || entry.is_stopped_by_user();
            let Subagent { id, name, resumer, parent, .. } = entry.clone();
            self.brief(if entry.is_stopped_by_user() || !is_wanted {
                BriefingPoint::SubagentStopped { id, name }
            } else {
                BriefingPoint::Subagent { id, name, resumer, parent }
            });
            let state = if is_known { SubagentState::Stopped } else { SubagentState::Unverifiable };
            self.settle(entry, state, StoppedBy::CutOff, exited_at);
        }
        for background in self.thread.background.clone() {
            if !background.stopping && is_wanted {
                self.brief(BriefingPoint::Background { command: background.command });
            }
        }
        let ended = self.thread.turn.iter().flat_map(|turn| turn.ended_background.clone());
        for Background { command, .. } in ended.collect::<Vec<_>>() {
            self.brief(BriefingPoint::BackgroundEnded { command });
        }
        self.thread.reports.clone().into_iter().for_each(|report| self.brief(BriefingPoint::Report(report)));
    }

    pub(super) fn brief(&mut self, point: BriefingPoint) {
        if !self.thread.briefing.contains(&point) {
            self.emit(Event::Briefed(point));
        }
    }

    fn plan_continuation(&mut self, note: Note, cut_at: Time, had_begun: bool) {
        let (thread, found_at) = (&*self.thread, self.now);
        let is_open = thread.open_response().is_some();
        let continuation = match thread.continuation.clone() {
            // It is paused or waiting for its time, and goes on waiting.
            Some(earlier) if !earlier.attempted => {
                let also_restarted = !earlier.note.cause.is_restart();
                Continuation { note: Note { also_restarted, ..earlier.note }, ..earlier }
            }
            // The attempt failed before the agent took it up, so it is still the same continuation.
            Some(earlier) => {
                let cause = if earlier.note.cause.is_restart() { earlier.note.cause } else { note.cause };
                let note = Note {
                    cause,
                    detail: note.detail.or(earlier.note.detail),
                    also_restarted: false,
                    ..earlier.note
                };
                Continuation {
                    note,
                    found_at,
                    attempted: false,
                    unbegun: earlier.unbegun && !had_begun,
                    ..earlier
                }
            }
            // A new response would hide the failure. The briefing waits for the user's Continue.
            None if thread.has_failed() && thread.requests.is_empty() => return,
            None if is_open || self.is_background_cut_off() => {
                let unbegun = is_open && !had_begun;
                let note = Note { background: !is_open, ..note };
                Continuation { note, cut_at, found_at, unbegun, ordered: false, attempted: false }
            }
            None => return,
        };
        self.emit(Event::ContinuationDue(continuation));
    }

    /// Whether a thread whose turn had ended has a reason of its own to go on.
    pub(super) fn is_background_cut_off(&self) -> bool {
        let thread = &*self.thread;
        let is_outstanding = |point: &BriefingPoint| match point {
            BriefingPoint::Answered { call, .. } => call.subagent.is_some() || thread.stopped.is_none(),
            point => point.revives() || matches!(point, BriefingPoint::Report(_)),
        };
        thread.stopped != Some(StopScope::Thread)
            && (thread.briefing.iter().any(is_outstanding) || !thread.requests.is_empty())
    }
}

/// How the agent ended, for whoever expands the note.
fn detail(death: &Death, ending: Option<Ending>) -> Option<String> {
    let how = match (ending, death.exit) {
        (Some(Ending::Shutdown), _) => return None,
        (Some(Ending::Silent), _) => "The agent did not answer its handshake within a minute.".into(),
        (Some(Ending::AdapterFailed), _) => "The agent was ended because abide could not follow it.".into(),
        (Some(Ending::DiskFull), _) => "The agent was ended because the disk was full.".into(),
        (Some(Ending::Keeper), _) => "The agent was ended because its keeper was told to exit.".into(),
        (_, Some(Exit { signal: Some(signal), .. })) => format!("The agent was killed by signal {signal}."),
        (_, Some(Exit { code: Some(code), .. })) => format!("The agent exited with status {code}."),
        _ if death.with_server => return None,
        _ => "The agent's keeper died.".into(),
    };
    let stderr = death.stderr.trim();
    let last_lines = stderr.rmatch_indices('\n').nth(9).map_or(stderr, |(at, _)| &stderr[at + 1..]);
    Some(format!("{how}\n{}", clip(last_lines, 2000)).trim_end().to_owned())
}

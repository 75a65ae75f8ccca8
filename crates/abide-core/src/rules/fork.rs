//! Forking a thread. The fork gets copies of all that it needs, so either thread can be deleted without the other.
//!
//! The copying is a job of the fork's, and goes a piece to a commit. It only reads the origin, which may work on.

use super::rewind::whole_snapshots_of;
use super::{NewThread, Outcome, Step};
use crate::input::{CopiedPart, CopiedPiece};
use crate::past::{Past, TextChange};
use crate::refusal::Refusal;
use crate::state::{Response, Thread};
use crate::stored::{
    Body, BriefingPoint, Conversation, CopiedResponse, Event, Fork, ForkOrigin, Id, Item, JobKind, Mode,
    ResponseState, Settings, Settled, StoppedBy, Subagent, SubagentState, TextState, Time, ToolState,
};

/// A piece holds up the engine for no more than a moment.
const PIECE_PARTS: usize = 1000;
const PIECE_BYTES: usize = 2 << 20;

const TITLE_MARK: &str = "Fork: ";

/// The end of one response.
pub struct ForkPoint {
    pub response: Response,
    /// The response that follows it in the conversation.
    next: Option<Response>,
}

pub struct ForkPlan {
    pub fork: Fork,
    /// The response at whose end it begins.
    pub response: Id,
    pub settings: Settings,
    /// The snapshot of the files at the fork's point, if there is one.
    pub snapshot: Option<String>,
}

impl Thread {
    /// The end of the response with this number, or else of the last one that has finished.
    pub fn fork_point(&self, number: Option<u32>, past: &dyn Past) -> Result<ForkPoint, Refusal> {
        if self.is_being_deleted {
            return Err(Refusal::BeingDeleted);
        }
        if self.is_paused_for_move() {
            return Err(Refusal::Moving);
        }
        if self.is_changing_conversation() {
            return Err(Refusal::ChangingConversation);
        }
        let mut response = self.response_numbered(number, past)?;
        if response.is_open() && number.is_some() {
            return Err(Refusal::UnfinishedResponse(response.number));
        }
        if response.is_open() {
            let previous = self.rewinds.rewound.others_before(response.id, past).next();
            response = previous.ok_or(Refusal::NoFinishedResponse)?;
        }
        Ok(ForkPoint { next: self.rewinds.rewound.other_after(response.id, past), response })
    }

    /// [`Thread::plan_fork`] needs the state that the events before this one give. With `None` it is the present one.
    pub fn replay_end_for_fork(&self, point: &ForkPoint) -> Option<Id> {
        point.next.as_ref().map(|next| self.replay_end_for(next.id))
    }

    /// `agent` is the fork's, if the user has chosen one.
    pub fn plan_fork(
        &self,
        now: Time,
        point: &ForkPoint,
        agent: Option<&str>,
        earlier: &Thread,
        past: &dyn Past,
    ) -> ForkPlan {
        let (mut conversation, last_event, at) = match &point.next {
            Some(next) => (self.conversation_before(next, earlier, past), Id(next.id.0 - 1), next.began_at),
            None => {
                // The session may have later turns, from the agent's own program, that are not imported yet.
                let known_until = point.response.ended_at().max(self.recovery.own_turns.until);
                (self.conversation_until(known_until.plus(1)), self.last_event, now)
            }
        };
        if let Some(agent) = agent.filter(|agent| *agent != conversation.agent) {
            let Conversation { length, todos, .. } = conversation;
            conversation = Conversation { agent: agent.into(), length, todos, ..Conversation::default() };
        }
        conversation.rewound = Default::default();
        // Children, and the work that a restart cut off, stay the origin's.
        conversation.results.clear();
        conversation.briefing.clear();

        let mut settings = self.settings.clone();
        if conversation.agent != self.agent {
            let mode = self.settings.mode.as_ref().map(Mode::for_another_agent);
            let Conversation { model, effort, .. } = conversation.clone();
            settings = Settings { model, effort, mode, rules: Vec::new() };
        }

        let snapshots = past.snapshots_up_to(point.response.id);
        let snapshots = snapshots.filter(|last| last.response == point.response.id && !last.has_borrowed_end);
        let origin = ForkOrigin { thread: self.id.clone(), responses: point.response.number, last_event };
        ForkPlan {
            fork: Fork {
                origin,
                origin_dir: self.dir.clone(),
                left_out: self.rewinds.rewound.clone(),
                at,
                conversation,
            },
            response: point.response.id,
            settings,
            snapshot: snapshots.and_then(|snapshots| snapshots.after).map(|after| after.tree),
        }
    }

    /// A fork's first events. It is then given [`Input::Fork`](crate::Input::Fork).
    pub fn create_fork(
        now: Time,
        new: &NewThread,
        origin_title: &str,
        origin: ForkOrigin,
    ) -> (Self, Outcome) {
        // The mark comes first, since lists cut a long title short.
        let title = format!("{TITLE_MARK}{}", origin_title.trim_start_matches(TITLE_MARK));
        Self::create_with(now, new, title, |step| step.emit(Event::ForkBegan(origin)))
    }

    /// What the user is told of a fork whose worktree could not be made along with it.
    pub fn fork_warning(&self) -> Option<String> {
        let why = self.inheritance.as_ref()?.files_problem.as_ref()?;
        Some(format!("The fork does not have its files yet, and its next message tries again: {why}"))
    }

    fn copied_so_far(&self) -> (Id, Id) {
        let last_item = self.inheritance.as_ref().map_or(Id(0), |inheritance| inheritance.last_item);
        (self.newest_response_id(), last_item)
    }

    /// The next piece that this fork lacks of its origin's transcript. It is empty once there is none.
    pub fn next_piece_of(&self, fork: &Fork, origin: &dyn Past) -> CopiedPiece {
        let piece = CopiedPiece { follows: self.copied_so_far(), ..CopiedPiece::default() };
        let mut copying = Copying { fork, origin, piece, bytes: 0 };
        let (mut response, mut last_item) = self.copied_so_far();
        while copying.add_items(response, last_item) {
            let next = fork.left_out.other_after(response, origin);
            let Some(next) = next.filter(|next| next.id <= fork.origin.last_event) else { break };
            response = next.id;
            last_item = Id(0);
            copying.add_response(next);
        }
        copying.piece
    }
}

struct Copying<'a> {
    fork: &'a Fork,
    origin: &'a dyn Past,
    piece: CopiedPiece,
    bytes: usize,
}

impl Copying<'_> {
    fn is_full(&self) -> bool {
        self.piece.parts.len() >= PIECE_PARTS || self.bytes >= PIECE_BYTES
    }

    fn add_texts(&mut self, ids: impl IntoIterator<Item = Id>) {
        for id in ids {
            let text = self.origin.text(id);
            self.bytes += text.len();
            self.piece.texts.push((id, text));
        }
    }

    fn add_response(&mut self, response: Response) {
        self.add_texts(response.prompt.as_ref().and_then(|prompt| prompt.text.whole));
        self.piece.snapshots.extend(whole_snapshots_of(&response, self.origin));
        let ended_at = response.ended_at().min(self.fork.at);
        // The user may have continued it since the fork began.
        let state = if response.is_open() { ResponseState::Stopped } else { response.state };
        self.piece.parts.push(CopiedPart::Response(CopiedResponse {
            id: response.id,
            began_at: response.began_at,
            ended_at,
            worked_ms: response.worked.read(ended_at),
            prompt: response.prompt,
            state,
            error: response.error,
            usage: response.usage,
        }));
    }

    /// Returns whether the response has no more, and the piece has room for the next.
    fn add_items(&mut self, response: Id, after: Id) -> bool {
        // What was filed before the first response belongs to none.
        if response == Id(0) {
            return true;
        }
        let items = self.origin.items_after(response, after, PIECE_PARTS);
        for item in items.into_iter().filter(|item| item.id <= self.fork.origin.last_event) {
            self.add_item(closed(item, self.fork.origin.last_event));
            if self.is_full() {
                return false;
            }
        }
        !self.is_full()
    }

    fn add_item(&mut self, item: Item) {
        self.add_texts(item.texts());
        let entries = if item.body == Body::Roster { self.origin.roster(Some(item.id)) } else { Vec::new() };
        self.piece.parts.push(CopiedPart::Item(item));
        for entry in entries.into_iter().filter(|entry| entry.first <= self.fork.origin.last_event) {
            let entry = ended_by(entry, self.fork.at);
            self.add_texts(entry.runs.iter().filter_map(|run| run.result.as_ref()?.whole));
            self.piece.parts.push(CopiedPart::Subagent(entry));
        }
    }
}

/// What was still open at the fork's point goes on in the origin alone.
fn closed(mut item: Item, last_event: Id) -> Item {
    match &mut item.body {
        Body::Text(_, state @ TextState::Streaming) => *state = TextState::Interrupted,
        Body::Tool(tool) => {
            let has_ended_later = tool.output.whole > Some(last_event);
            if has_ended_later || matches!(tool.state, ToolState::Running | ToolState::Waiting) {
                tool.state = ToolState::Interrupted;
                tool.output = Default::default();
                tool.diff = None;
            }
        }
        Body::Request(ask) if ask.settled.is_none() => ask.settled = Some(Settled::Withdrawn),
        _ => {}
    }
    item
}

/// The entry as it was at that time. A run that was going on then ends there.
fn ended_by(mut entry: Subagent, at: Time) -> Subagent {
    let runs_begun = entry.runs.iter().filter(|run| run.started_at <= at).count().max(1);
    if runs_begun < entry.runs.len() {
        entry.runs.truncate(runs_begun);
        entry.state = SubagentState::Completed;
        entry.stopped_by = None;
    }
    if entry.is_at_work() || entry.latest().stopped_at > Some(at) {
        entry.state = SubagentState::Stopped;
        entry.stopped_by = Some(StoppedBy::CutOff);
        let run = entry.latest_mut();
        run.stopped_at = Some(at);
        run.result = None;
    }
    if let Some(child) = &mut entry.child {
        child.state = entry.state;
        child.requests.clear();
    }
    entry
}

impl Step<'_> {
    pub(super) fn begin_copying(&mut self, fork: Box<Fork>) {
        self.emit(Event::JobAdded(JobKind::Fork(fork)));
    }

    /// A piece that has been taken already changes nothing.
    pub(super) fn take_copied(&mut self, piece: CopiedPiece) {
        let is_copying = self.thread.jobs.iter().any(|job| matches!(job.kind, JobKind::Fork(_)));
        if !is_copying || piece.follows != self.thread.copied_so_far() {
            return;
        }
        for (id, text) in piece.texts {
            // A child's report is both its run's result and an item.
            let is_sealed =
                |change: &TextChange| matches!(change, TextChange::Seal { id: sealed, .. } if *sealed == id);
            if !self.out.texts.iter().any(is_sealed) && self.past.text(id).is_empty() {
                self.out.texts.push(TextChange::Seal { id, whole: Some(text) });
            }
        }
        if let Some(worktree) = &self.thread.worktree {
            for mut snapshots in piece.snapshots {
                snapshots.top = worktree.root.clone();
                self.out.snapshots.push(snapshots);
            }
        }
        for part in piece.parts {
            self.emit(match part {
                CopiedPart::Response(response) => Event::ResponseCopied(response),
                CopiedPart::Item(item) => Event::ItemCopied(item),
                CopiedPart::Subagent(entry) => Event::SubagentChanged(entry),
            });
        }
    }

    pub(super) fn forked(&mut self, fork: Fork, forked_session: Option<String>) {
        let mut conversation = fork.conversation.with_forked_session(forked_session);
        // The point is a part of the event, so that a rewind into the inherited responses gets it again.
        if fork.origin_dir != self.thread.dir {
            conversation.briefing.push(BriefingPoint::ForkedFrom { dir: fork.origin_dir });
        }
        self.emit(Event::Forked(Box::new(conversation)));
    }
}

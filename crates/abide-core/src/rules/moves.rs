//! A thread's machine: losing contact with it, and moving to another.
//!
//! A move is one job. Until its start is recorded, the agent works on and nothing of the thread has changed. From
//! then on the thread is paused. The job's end is the one commit that puts the thread on the other machine, with
//! the children that share its directory.

use super::Step;
use crate::input::{Death, Input, Moved, Recipient, ThreadMessage};
use crate::refusal::Refusal;
use crate::state::Thread;
use crate::stored::{
    Arrival, Body, BriefingPoint, Ending, Event, Id, JobKind, LeftBehind, LeftPlace, Level, LostContact,
    MachineId, Move, Place, ResponseState, SECOND_MS, Timer, ToolState,
};

/// How long a move waits for a running command to finish.
const COMMAND_PATIENCE_MS: u64 = 10 * SECOND_MS;
/// A recap reaches less far back than this.
const ITEMS_SEARCHED_FOR_STEER: usize = 100;

impl Thread {
    /// Why the thread cannot begin a move to this machine, if it cannot.
    pub fn require_movable(&self, machine: &MachineId, abandons: bool) -> Result<(), Refusal> {
        // Abandoning is the only way out of what waits for a machine that is gone. A fork that is not made yet has
        // nothing to go on from, and can only be deleted.
        let is_unmade_fork = self.jobs.iter().any(|job| matches!(job.kind, JobKind::Fork(_)));
        let may_cut_short = abandons && (!is_unmade_fork || self.is_being_deleted);
        let is_for_new_pod = abandons && self.machine_id() != *machine;
        if let (Some(parent), None) = (&self.parent, &self.worktree) {
            Err(Refusal::MovesWithParent(parent.id.clone()))
        } else if self.move_under_way().is_some() {
            Err(Refusal::Moving)
        } else if self.machine() == machine.name && !is_for_new_pod {
            Err(Refusal::AlreadyThere(machine.name.clone()))
        } else if self.archived && !may_cut_short {
            Err(Refusal::Archived)
        } else if self.is_changing_conversation() && !may_cut_short {
            Err(Refusal::ChangingConversation)
        } else if self.is_syncing() && !may_cut_short {
            Err(Refusal::BranchBusy)
        } else if self.machines_being_left().any(|left| left == *machine) {
            Err(Refusal::StillLeaving(machine.name.clone()))
        } else {
            Ok(())
        }
    }

    /// The machines on which something of the thread's has yet to be cleared up.
    pub fn machines_being_left(&self) -> impl Iterator<Item = MachineId> {
        self.jobs.iter().filter_map(|job| job.kind.machine_being_left())
    }

    /// Whether a stopped response's snapshot has yet to come from another machine. The link may be silent and the
    /// agent long dead, and only the newest response's duration can be corrected for that. So no other begins.
    pub(super) fn awaits_machine_after_stop(&self) -> bool {
        let was_stopped = self.response_state() == Some(ResponseState::Stopped);
        was_stopped && !self.is_local() && self.process.is_some() && self.is_taking_snapshot()
    }

    /// When the agent is to be ended for a move.
    pub(super) fn move_timer(&self) -> Option<Timer> {
        let paused_at = self.moves.paused_at?;
        if self.process.is_none() || self.is_agent_ending() {
            return None;
        }
        let is_running = |body: &Body| matches!(body, Body::Tool(tool) if tool.state == ToolState::Running);
        let has_running_call = self.work.items.iter().any(|open| is_running(&open.item.body));
        Some(Timer::after(paused_at, if has_running_call { COMMAND_PATIENCE_MS } else { 0 }))
    }
}

impl Step<'_> {
    pub(super) fn contact_changed(&mut self, lost: Option<LostContact>) {
        match (lost, &self.thread.lost_contact) {
            (Some(lost), Some(known)) if lost.why == known.why => {}
            (Some(lost), known) => {
                // A host that has just started has had no contact of its own.
                let last_contact = lost.last_contact.or(known.as_ref().and_then(|known| known.last_contact));
                self.emit(Event::ContactLost(LostContact { last_contact, ..lost }));
            }
            (None, Some(_)) => self.emit(Event::ContactRegained),
            (None, None) => {}
        }
    }

    pub(super) fn order_move(&mut self, wanted: Box<Move>) -> Result<(), Refusal> {
        self.thread.require_movable(&wanted.to.machine_id(), wanted.abandons)?;
        self.emit(Event::JobAdded(JobKind::Move(wanted)));
        Ok(())
    }

    /// Some calls need the directory and the agent to stay as they are.
    pub(super) fn refuse_if_moving(&self) -> Result<(), Refusal> {
        let is_moving = self.thread.move_under_way().is_some() || self.thread.is_paused_for_move();
        if is_moving { Err(Refusal::Moving) } else { Ok(()) }
    }

    /// A move that has not paused the agent yet is dropped. A later one goes on to its end.
    pub(super) fn call_off_move(&mut self) {
        let Some((job, wanted)) = self.thread.move_under_way() else { return };
        if !job.has_started {
            let id = job.id;
            let wanted = wanted.clone();
            self.finish_job(id, Some("the thread was archived".into()));
            self.leave(LeftPlace { place: wanted.to, is_unused: true });
        }
    }

    pub(super) fn set_paused_for_move(&mut self, is_paused: bool) {
        if self.thread.is_paused_for_move() != is_paused {
            self.emit(Event::PausedForMove(is_paused));
            let message = ThreadMessage::PauseForMove { dir: self.thread.dir.clone(), is_paused };
            self.post(Recipient::Children, Input::ThreadMessage(message));
        }
    }

    /// A child that has a directory of its own stays where it is.
    pub(super) fn pause_with_parent(&mut self, dir: &str, is_paused: bool) {
        if self.thread.dir == dir && self.thread.worktree.is_none() {
            self.set_paused_for_move(is_paused);
        }
    }

    /// The thread goes on where it was.
    pub(super) fn move_failed(&mut self, why: &str, next_step: Option<String>, target: LeftPlace) {
        let mut text = format!("Did not move to {}: {why}", target.place.machine());
        if let Some(next_step) = next_step {
            // The cause may end in a command's output, so this has a line of its own.
            text += &format!("\nNext: {next_step}");
            self.emit(Event::MoveFailed { next_step });
        }
        self.notice(Level::Warning, &format!("{text}."));
        self.set_paused_for_move(false);
        self.leave(target);
    }

    fn leave(&mut self, left: LeftPlace) {
        self.emit(Event::JobAdded(JobKind::Leave(Box::new(left))));
    }

    pub(super) fn moved(&mut self, wanted: Move, moved: Moved) {
        let left = self.thread.place();
        let mut notice = None;
        if wanted.abandons {
            let text = self.describe_abandonment(&left, &moved);
            self.notice(Level::Warning, &text);
            notice = Some(text);
        } else if moved.left_behind != LeftBehind::default() {
            let text =
                format!("Left {} on {}.{}", moved.old_top, left.machine_id(), name_left_behind(&moved));
            self.notice(Level::Info, &text);
            notice = Some(text);
        }
        let place = wanted.to.clone();
        self.arrive(place, wanted, moved, notice);
        self.leave(LeftPlace { place: left, is_unused: false });
        if self.thread.archived && self.thread.job_of_kind(&JobKind::RemoveWorktree).is_none() {
            self.emit(Event::JobAdded(JobKind::RemoveWorktree));
        }
    }

    pub(super) fn arrive_with_parent(&mut self, wanted: Move, moved: Moved) {
        if self.thread.is_paused_for_move() && self.thread.move_under_way().is_none() {
            let place = Place { worktree: None, ..wanted.to.clone() };
            self.arrive(place, wanted, moved, None);
        }
    }

    fn arrive(&mut self, place: Place, wanted: Move, moved: Moved, notice: Option<String>) {
        let mut own = moved.threads.get(&self.thread.id).cloned().unwrap_or_default();
        if wanted.abandons {
            // The model must not go on without a response that the copy at home lacks.
            if self.thread.moves.has_copy_failed || self.thread.job_of_kind(&JobKind::CopyHistory).is_some() {
                own.session = None;
            }
            self.give_up_machine(Death { last_sign: own.last_sign, ..Death::default() });
        }
        self.withdraw_trust_request();

        let dir = self.thread.dir.clone();
        let arrival = Arrival { place, environment: own.environment, old_top: moved.old_top.clone(), notice };
        self.emit(Event::Arrived(Box::new(arrival)));
        match own.session {
            Some(session) => self.emit(Event::SessionSeen(session)),
            None if self.thread.session.is_some() => self.go_on_without_session(),
            None => {}
        }
        self.brief(BriefingPoint::MovedFrom { dir, left_behind: moved.left_behind.clone() });

        let message = ThreadMessage::Arrive { wanted: Box::new(wanted), moved: Box::new(moved) };
        self.post(Recipient::Children, Input::ThreadMessage(message));
    }

    fn has_taken_steer(&self) -> bool {
        let items = self.past.items(self.thread.newest_response_id(), Id::END, ITEMS_SEARCHED_FOR_STEER);
        items.iter().any(|item| matches!(item.body, Body::Steer(_)))
    }

    fn go_on_without_session(&mut self) {
        // Without a recap, only the prompt is sent again.
        let has_history = self.thread.recovery.has_history || self.has_taken_steer();
        if has_history {
            let agent = &self.thread.agent;
            self.add_divider(format!(
                "{agent}'s own history could not be brought along, so it goes on from a recap"
            ));
        }
        self.emit(Event::SessionDropped { recap: has_history });
    }

    /// Otherwise a thread whose machine is gone for good could never be deleted. Any other waits for it to be put back.
    pub(super) fn machine_removed(&mut self) {
        if self.thread.is_being_deleted && !self.thread.is_local() {
            self.give_up_machine(Death::default());
        }
    }

    /// This is the one death that is not proven. Nothing more is read from that agent's keeper.
    fn give_up_machine(&mut self, death: Death) {
        if let Some(response) = self.first_response_not_home() {
            let prompt = self.past.response_before(Id(response.0 + 1)).and_then(|response| response.prompt);
            self.brief(BriefingPoint::WorkLost { prompt });
        } else if let Some(response) = self.newest_response_number() {
            self.brief(BriefingPoint::FilesAsOf { response });
        }
        self.agent_died(death);
        for job in self.thread.jobs.clone() {
            if !job.kind.runs_beside_others() && job.kind != JobKind::Delete {
                self.finish_job(job.id, Some("its machine was abandoned".into()));
            }
        }
    }

    /// Each snapshot comes home before it is recorded, so the work after the last one is what did not.
    fn first_response_not_home(&self) -> Option<Id> {
        match self.past.snapshots_up_to(Id::END) {
            Some(last) if last.after.is_none() => Some(last.response),
            Some(last) => self.past.response_after(last.response).map(|response| response.id),
            None => self.past.response_after(Id(0)).map(|response| response.id),
        }
    }

    fn newest_response_number(&self) -> Option<u32> {
        self.past.response_before(Id::END).map(|response| response.number)
    }

    fn describe_abandonment(&self, left: &Place, moved: &Moved) -> String {
        let machine = left.machine_id();
        let mut text = format!("Abandoned {machine}.");
        let first_lost =
            self.first_response_not_home().and_then(|id| self.past.response_before(Id(id.0 + 1)));
        if let Some(response) = first_lost {
            text += &format!(" The files lack what was changed from response {} on.", response.number);
        } else if let Some(number) = self.newest_response_number() {
            text += &format!(
                " The files are as of the end of response {number}, and may lack later changes, as by `abide exec`."
            );
        }
        if self.thread.process.is_some() {
            text += " The old agent may still be acting there, and is ended when that machine answers again.";
        }
        format!("{text} Its files stay in {}.{}", left.dir, name_left_behind(moved))
    }

    pub(super) fn end_agent_for_move_if_due(&mut self) {
        if self.is_due(self.thread.move_timer()) {
            self.end_agent(Ending::Move);
        }
    }
}

/// Each sentence starts with a space, so that they can follow another.
fn name_left_behind(moved: &Moved) -> String {
    let sentences = moved.left_behind.sentences(|paths| format!(" {paths}."));
    sentences.iter().flat_map(|sentence| [" ", sentence]).collect()
}

//! A snapshot is taken before an agent hears of a response, and once all of that response's work is over.

use super::Step;
use crate::state::Thread;
use crate::stored::{Body, Event, Id, JobKind, Level, ResponseSnapshots, Snapshot, SnapshotPoint};

impl Thread {
    /// Whether there is a response, and all the work that the newest one began is over.
    pub(super) fn is_work_over(&self) -> bool {
        self.response.is_some()
            && !self.has_open_response()
            && !self.is_agent_working()
            && self.children.is_empty()
    }

    fn snapshot_point(&self) -> Option<SnapshotPoint> {
        // If the next response begins at once, one snapshot serves as the end of this one and its start.
        let goes_on_at_once = self.has_work_waiting() && !self.held && self.recovery.pause.is_none();
        let is_over = self.is_work_over();
        if is_over && goes_on_at_once {
            return None;
        }
        Some(SnapshotPoint { response: self.response.as_ref()?.id, is_over })
    }

    /// Whether the newest response has said already that its first snapshot failed.
    fn lacks_snapshot_before(&self, point: SnapshotPoint) -> bool {
        point.is_over && self.response.as_ref().is_some_and(|response| response.lacks_first_snapshot)
    }

    /// An agent starts only once its worktree is made, so by now there are files to take.
    fn has_running_agent(&self) -> bool {
        self.process.as_ref().is_some_and(|process| process.started.is_some() || process.ready)
    }
}

impl Step<'_> {
    pub(super) fn snapshot_if_due(&mut self) {
        let Some(point) = self.thread.snapshot_point() else { return };
        if self.thread.last_snapshot_point == Some(point) || self.thread.is_taking_snapshot() {
            return;
        }
        let last = self.last_snapshots();
        let is_new_response = last.as_ref().is_none_or(|last| last.response != point.response);
        let is_last_open = last.as_ref().is_some_and(|last| last.after.is_none());

        let is_due = if !is_new_response {
            // Work that goes on after its closing snapshot opens that snapshot again.
            is_last_open == point.is_over
        } else if self.thread.work.turn.is_some()
            && last.is_none()
            && self.thread.last_snapshot_point.is_none()
        {
            // An earlier version began this turn with no snapshot, and one from its middle would hide some of its work.
            false
        } else if self.thread.has_running_agent() {
            !point.is_over || last.is_some()
        } else {
            // Without an agent, only a response that never reached one can end here.
            is_last_open && point.is_over
        };
        if is_due {
            self.emit(Event::JobAdded(JobKind::TakeSnapshot(point)));
        }
    }

    fn last_snapshots(&self) -> Option<ResponseSnapshots> {
        self.out.snapshots.last().cloned().or_else(|| self.past.snapshots_up_to(Id::END))
    }

    /// A response with many items has surely called one, so only its first few are looked at.
    fn has_called_a_tool(&self, response: Id) -> bool {
        const LOOKED_AT: usize = 20;
        let items = self.past.items_after(response, Id(0), LOOKED_AT);
        items.len() == LOOKED_AT || items.iter().any(|item| matches!(item.body, Body::Tool(_) | Body::Roster))
    }

    pub(super) fn snapshot_failed(&mut self, point: SnapshotPoint, why: &str) {
        if point.response == self.thread.newest_response_id() && !self.thread.lacks_snapshot_before(point) {
            let text = format!("This response's changes to files cannot be rewound: {why}.");
            self.notice(Level::Warning, &text);
        }
        // This one was to end the last response that has snapshots, so a later one will have to.
        if let Some(last) = self.last_snapshots()
            && last.after.is_none()
        {
            self.out.snapshots.push(ResponseSnapshots { has_borrowed_end: true, ..last });
        }
    }

    pub(super) fn snapshot_taken(&mut self, point: SnapshotPoint, top: String, tree: String) {
        let taken = Snapshot { at: self.now, tree };
        let after = if point.is_over { Some(taken.clone()) } else { None };
        let last = self.last_snapshots();
        if let Some(own) = last.clone().filter(|last| last.response == point.response) {
            self.out.snapshots.push(ResponseSnapshots { after, has_borrowed_end: false, ..own });
            return;
        }

        // Only a message waits for its snapshot. Other work that may have changed files by now
        // counts from the end of the response before.
        let response = self.past.response_before(Id(point.response.0 + 1));
        let has_prompt = response.is_some_and(|response| response.prompt.is_some());
        let has_waited = !point.is_over && (has_prompt || !self.has_called_a_tool(point.response));
        let mut before = taken.clone();
        let mut has_borrowed_start = !has_waited;
        match last {
            Some(last) if last.after.is_none() => {
                // The work has gone on without a break, so there was no time between for the user's edits.
                has_borrowed_start = point.is_over;
                let holds_later_work = point.is_over && self.has_called_a_tool(point.response);
                let has_borrowed_end = last.has_borrowed_end || holds_later_work;
                self.out.snapshots.push(ResponseSnapshots { after: Some(taken), has_borrowed_end, ..last });
            }
            Some(ResponseSnapshots { after: Some(earlier), top: earlier_top, .. })
                if earlier_top == top && !has_waited =>
            {
                before.tree = earlier.tree;
            }
            _ => {}
        }
        self.out.snapshots.push(ResponseSnapshots {
            response: point.response,
            top,
            before,
            after,
            has_borrowed_start,
            has_borrowed_end: false,
        });
    }
}

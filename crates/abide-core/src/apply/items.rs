//! Items, requests and roster entries, each of which is a row of a view.

use crate::model::{
    Author, Body, Id, Item, Settled, StoppedBy, Subagent, SubagentState, TextState, Tool, ToolState,
};
use crate::{Row, Thread};

impl Thread {
    pub(super) fn add_item(&mut self, item: Item, rows: &mut Vec<Row>) {
        if let Some(response) = self.response.as_mut().filter(|response| response.id == item.response) {
            response.fold.add(&item);
        }
        match (&item.body, &mut self.turn) {
            (Body::Roster, Some(turn)) => turn.roster = Some(item.id),
            (Body::Todos(_), Some(turn)) => turn.todos = Some(item.id),
            // The model has gone on, so it had those verdicts from an agent that was not dying.
            (Body::Text(..) | Body::Tool(_), _) if item.by == Author::Agent => self.doubts.clear(),
            _ => {}
        }
        if matches!(item.by, Author::StartedBy(_)) {
            self.unfiled.push(item.id);
        }
        self.note_progress(&item);
        rows.push(Row::Item(item));
    }

    pub(super) fn revise_item(&mut self, item: Item, rows: &mut Vec<Row>) {
        self.unfiled.retain(|id| *id != item.id);
        let live = self
            .open
            .iter_mut()
            .map(|open| &mut open.item)
            .chain(self.requests.iter_mut().map(|r| &mut r.item));
        live.filter(|live| live.id == item.id).for_each(|live| *live = item.clone());
        rows.push(Row::Item(item));
    }

    pub(super) fn close_item(&mut self, id: Id, rows: &mut Vec<Row>, close: impl FnOnce(&mut Body)) {
        let Some(mut open) = self.open.extract_if(.., |open| open.item.id == id).next() else { return };
        close(&mut open.item.body);
        self.note_progress(&open.item);
        rows.push(Row::Item(open.item));
    }

    /// A finished item shows that an attempt has got somewhere.
    fn note_progress(&mut self, item: &Item) {
        if let Body::Text(_, TextState::Completed) | Body::Tool(Tool { state: ToolState::Completed, .. }) =
            item.body
        {
            (self.attempts.in_a_row, self.attempts.outage) = (0, None);
        }
    }

    pub(super) fn set_call_state(&mut self, call: Option<&str>, state: ToolState, rows: &mut Vec<Row>) {
        if let Some(open) = self.open.iter_mut().find(|open| Some(open.key.as_str()) == call)
            && let Body::Tool(tool) = &mut open.item.body
        {
            tool.state = state;
            rows.push(Row::Item(open.item.clone()));
        }
    }

    pub(super) fn settle_request(&mut self, id: Id, settled: Settled, rows: &mut Vec<Row>) {
        if let Some(request) = self.requests.iter_mut().find(|request| request.item.id == id)
            && let Body::Request(ask) = &mut request.item.body
        {
            ask.settled = Some(settled);
            rows.push(Row::Item(request.item.clone()));
        }
        self.requests.retain(|request| request.ask().settled != Some(Settled::Withdrawn));
    }

    pub(super) fn change_subagent(&mut self, subagent: Subagent, rows: &mut Vec<Row>) {
        if subagent.child.is_some() {
            self.children.retain(|live| live.id != subagent.id);
            self.children.extend(subagent.is_at_work().then(|| subagent.clone()));
            self.children.sort_by_key(|live| live.first);
            return rows.push(Row::Subagent(subagent));
        }
        let was_at_work = self.subagents.extract_if(.., |live| live.id == subagent.id).next().is_some();
        if subagent.is_at_work() {
            self.subagents.push(subagent.clone());
            if !was_at_work && subagent.parent.is_none() {
                self.answer_is_still_to_come();
            }
        }
        let is_cut_off =
            subagent.state == SubagentState::Unverifiable || subagent.stopped_by == Some(StoppedBy::CutOff);
        if !subagent.is_at_work() && !is_cut_off {
            self.standing.retain(|standing| standing.by.subagent() != Some(&subagent.id));
        }
        rows.push(Row::Subagent(subagent));
    }
}

//! Items and requests, each of which is a row of a view.

use crate::state::{Row, Thread};
use crate::stored::{
    Answer, Author, Body, DiffStat, Excerpt, Id, Item, Request, Settled, TextState, ToolState,
};

impl Thread {
    pub(super) fn add_item(&mut self, item: Item, rows: &mut Vec<Row>) {
        if let Some(response) = &mut self.response
            && response.id == item.response
        {
            response.fold.add(&item);
        }
        if let Some(turn) = &mut self.work.turn {
            match item.body {
                Body::Roster => turn.roster = Some(item.id),
                Body::Todos(_) => turn.todos = Some(item.id),
                _ => {}
            }
        }
        if item.by == Author::Agent && matches!(item.body, Body::Text(..) | Body::Tool(_)) {
            // The model has gone on, so it had those failures from an agent that was not dying.
            self.recovery.forget_tentative_failures();
        }
        if matches!(item.by, Author::StartedBy(_)) {
            self.work.unfiled_items.push(item.id);
        }
        self.recovery.note_progress(&item);
        rows.push(Row::Item(item));
    }

    pub(super) fn close_text(&mut self, id: Id, state: TextState, rows: &mut Vec<Row>) {
        if let Some(mut item) = self.work.close_item(id) {
            if let Body::Text(kind, _) = item.body {
                item.body = Body::Text(kind, state);
            }
            self.recovery.note_progress(&item);
            rows.push(Row::Item(item));
        }
        if state == TextState::Interrupted {
            self.change_response(|response| response.fold.hide_interrupted_text(id));
        }
    }

    pub(super) fn close_tool(
        &mut self,
        id: Id,
        state: ToolState,
        output: Excerpt,
        diff: Option<DiffStat>,
        rows: &mut Vec<Row>,
    ) {
        let has_run = matches!(state, ToolState::Completed | ToolState::Failed);
        let is_agents_own =
            self.work.items.iter().any(|open| open.item.id == id && open.item.by == Author::Agent);
        if has_run && is_agents_own {
            self.work.note_finished_call(id);
        }
        let Some(mut item) = self.work.close_item(id) else { return };
        if let Body::Tool(tool) = &mut item.body {
            tool.state = state;
            tool.output = output;
            tool.diff = diff;
        }
        self.recovery.note_progress(&item);
        rows.push(Row::Item(item));
    }

    pub(super) fn open_request(&mut self, request: Request, rows: &mut Vec<Row>) {
        self.add_item(request.item.clone(), rows);
        if let Some(call) = &request.call {
            self.set_call_state(call, ToolState::Waiting, rows);
        }
        self.work.requests.push(request);
    }

    pub(super) fn settle_request(&mut self, id: Id, settled: Settled, rows: &mut Vec<Row>) {
        if let Some(request) = self.work.request_mut(id)
            && let Body::Request(ask) = &mut request.item.body
        {
            let is_approved = matches!(&settled, Settled::Answered(answer) if answer.is_approval());
            if is_approved {
                // The user has seen the warning, and has chosen to run the action again.
                self.recovery.actions_that_may_have_run.retain(|action| *action != request.fingerprint);
            }
            ask.settled = Some(settled);
            rows.push(Row::Item(request.item.clone()));
        }
        // A withdrawn request has no answer whose effect could be waited for.
        self.work.requests.retain(|request| request.ask().settled != Some(Settled::Withdrawn));
    }

    pub(super) fn send_answer(&mut self, id: Id, rows: &mut Vec<Row>) {
        let Some(request) = self.work.request_mut(id) else { return };
        request.sent = true;
        if request.answer().is_some_and(Answer::is_approval)
            && let Some(call) = request.call.clone()
        {
            self.set_call_state(&call, ToolState::Running, rows);
        }
    }

    fn set_call_state(&mut self, key: &str, state: ToolState, rows: &mut Vec<Row>) {
        if let Some(open) = self.work.items.iter_mut().find(|open| open.key == key)
            && let Body::Tool(tool) = &mut open.item.body
        {
            tool.state = state;
            rows.push(Row::Item(open.item.clone()));
        }
    }
}

//! Rewinds and forks, each of which gives the thread another conversation.

use crate::state::{Fold, Inheritance, OwnTurns, Recovery, Response, Row, Stopwatch, Thread, UserStop};
use crate::stored::{
    Body, Conversation, CopiedResponse, Direction, DoneRewind, ForkOrigin, Id, Item, Mode, Rewind, Settings,
    TextState, Time,
};

impl Thread {
    pub(super) fn begin_rewind(&mut self) {
        // A result that comes back with the conversation must not set the thread to work by itself.
        self.inbox.is_queue_held = true;
        self.unread = false;
        self.rewinds.problem = None;
        self.rewinds.left_alone.clear();
    }

    pub(super) fn finish_rewind(&mut self, at: Time, began: Id, rewind: Rewind, left_alone: Vec<String>) {
        let Rewind { direction, conversation, files } = rewind;
        if let Some(files) = &files {
            self.rewinds.reverted = files.reverted.clone();
        }
        self.rewinds.left_alone = left_alone;
        self.rewinds.last = match direction {
            Direction::Back { response } => {
                Some(DoneRewind { began, response, has_conversation: conversation.is_some(), files })
            }
            Direction::Undo { earlier } => earlier,
        };
        if let Some(conversation) = conversation {
            self.take_conversation(at, conversation);
        }
    }

    fn take_conversation(&mut self, at: Time, conversation: Conversation) {
        if conversation.agent != self.agent {
            self.change_agent(conversation.agent);
            let mode = self.settings.mode.as_ref().map(Mode::for_another_agent);
            self.settings =
                Settings { model: conversation.model, effort: conversation.effort, mode, rules: Vec::new() };
        }
        if self.environment.is_none() {
            self.environment = conversation.environment;
        }

        let needs_recap = conversation.session.is_none() && conversation.length > 0;
        // Every turn of a session that has just been forked is in the transcript already.
        let until = conversation.known_until.unwrap_or(at.max(self.recovery.own_turns.until));
        let own_turns = OwnTurns { until, ..self.recovery.own_turns };
        self.recovery = Recovery::default();
        self.recovery.briefing = conversation.briefing;
        self.recovery.has_history = conversation.session.is_some();
        self.recovery.needs_recap = needs_recap;
        self.recovery.is_recap_unannounced = needs_recap;
        self.recovery.own_turns = own_turns;

        self.session = conversation.session;
        self.provider = conversation.provider;
        self.todos = conversation.todos;
        self.context = conversation.context;
        self.results = conversation.results;
        self.rewinds.rewound = conversation.rewound;
        self.response_count = conversation.length;
        self.response = None;
        self.stop = UserStop::default();
        self.inbox.unsent.clear();
        self.wake_ups.clear();
    }

    pub(super) fn begin_fork(&mut self, origin: ForkOrigin) {
        self.last_event = self.last_event.max(origin.last_event);
        self.inheritance =
            Some(Inheritance { origin, last_item: Id(0), finished: None, files_problem: None });
    }

    pub(super) fn add_copied_response(&mut self, copied: CopiedResponse) {
        self.response_count += 1;
        self.response = Some(Response {
            id: copied.id,
            number: self.response_count,
            began_at: copied.began_at,
            prompt: copied.prompt,
            state: copied.state,
            worked: Stopwatch::stopped_after(copied.worked_ms, copied.ended_at),
            fold: Fold::default(),
            error: copied.error,
            usage: copied.usage,
            lacks_first_snapshot: false,
        });
        self.set_last_copied_item(Id(0));
    }

    pub(super) fn add_copied_item(&mut self, item: Item, rows: &mut Vec<Row>) {
        self.change_response(|response| {
            response.fold.add(&item);
            if matches!(item.body, Body::Text(_, TextState::Interrupted)) {
                response.fold.hide_interrupted_text(item.id);
            }
        });
        self.set_last_copied_item(item.id);
        rows.push(Row::Item(item));
    }

    fn set_last_copied_item(&mut self, id: Id) {
        if let Some(inheritance) = &mut self.inheritance {
            inheritance.last_item = id;
        }
    }

    pub(super) fn finish_fork(&mut self, at: Time, conversation: Conversation) {
        if let Some(inheritance) = &mut self.inheritance {
            inheritance.finished = Some(self.last_event);
        }
        self.take_conversation(at, conversation);
    }
}

//! The conversation as it was at an earlier point.
//!
//! The live state holds no history. So the caller replays the thread's events up to that point, and the state that
//! this gives says what the model knew then.

use crate::past::Past;
use crate::refusal::Refusal;
use crate::state::{Response, Thread};
use crate::stored::{BriefingPoint, Conversation, Id, LeftBehind, SessionCut, Time};

/// An agent may note the start of its own turn this long before abide has read the end of the last one.
const OVERLAP_MS: u64 = 20;

impl Thread {
    /// The response that has this number in the conversation, or else the last one.
    pub fn response_numbered(&self, number: Option<u32>, past: &dyn Past) -> Result<Response, Refusal> {
        let count = self.response_count;
        let Some(number) = number else {
            return self
                .rewinds
                .rewound
                .others_before(Id::END, past)
                .next()
                .ok_or(Refusal::NoFinishedResponse);
        };
        let mut newest_first = self.rewinds.rewound.others_before(Id::END, past);
        let found = newest_first.find(|response| response.number <= number);
        found.filter(|response| response.number == number).ok_or(Refusal::NoSuchResponse { number, count })
    }

    /// The first event that a replay leaves out, to give the state from which `response` began. A fork has no
    /// events for what it has inherited, and all that is in the session that it started with.
    pub(super) fn replay_end_for(&self, response: Id) -> Id {
        let fork_finished = self.inheritance.as_ref().and_then(|inheritance| inheritance.finished);
        fork_finished.map_or(response, |finished| response.max(Id(finished.0 + 1)))
    }

    /// The conversation that it has now.
    pub(super) fn conversation(&self) -> Conversation {
        Conversation {
            agent: self.agent.clone(),
            length: self.response_count,
            rewound: self.rewinds.rewound.clone(),
            session: self.session.clone(),
            cut: None,
            known_until: None,
            environment: self.environment.clone(),
            model: self.settings.model.clone(),
            effort: self.settings.effort.clone(),
            provider: self.provider.clone(),
            todos: self.todos.clone(),
            context: self.context,
            briefing: self.recovery.briefing.clone(),
            results: self.kept_results().cloned().collect(),
        }
    }

    /// The same, with a session that is to be forked before the first turn that began `at` or later.
    pub(super) fn conversation_until(&self, at: Time) -> Conversation {
        let wake_ups = self.wake_ups.iter().map(|wake_up| wake_up.id.clone()).collect();
        let cut = self.session.is_some().then_some(SessionCut { at, wake_ups });
        Conversation { cut, ..self.conversation() }
    }

    /// The conversation just before `response`. `earlier` is the replayed state.
    pub(super) fn conversation_before(
        &self,
        response: &Response,
        earlier: &Thread,
        past: &dyn Past,
    ) -> Conversation {
        let previous = self.rewinds.rewound.others_before(response.id, past).next();
        let mut conversation = match previous.and_then(|previous| boundary_between(&previous, response)) {
            Some(at) => earlier.conversation_until(at),
            None => Conversation { session: None, ..earlier.conversation() },
        };
        conversation.length = response.number - 1;
        let has_moved_since = earlier.moves.earlier_tops.len() < self.moves.earlier_tops.len();
        if has_moved_since {
            // The earlier environment is of another machine, and the present one fits only the present agent.
            let has_same_agent = self.agent == earlier.agent;
            conversation.environment = if has_same_agent { self.environment.clone() } else { None };
            conversation.briefing.push(BriefingPoint::MovedFrom {
                dir: earlier.dir.clone(),
                left_behind: LeftBehind::default(),
            });
        }
        let is_inherited = earlier.response_count >= response.number;
        if is_inherited {
            conversation.todos.clear();
            conversation.context = None;
            conversation.results.clear();
            conversation.briefing.retain(|point| !point.is_about_restart());
        }
        conversation
    }
}

/// A time after the start of the last turn of `previous`, and no later than anything of `next` in the agent's
/// history. It is `None` if the history's times cannot tell the two apart.
fn boundary_between(previous: &Response, next: &Response) -> Option<Time> {
    if next.began_at <= previous.began_at {
        return None;
    }
    let end_of_previous = match &next.prompt {
        // It was imported, and began with its prompt. Agents write other lines of a turn ahead of that.
        Some(prompt) if prompt.id == next.id => previous.ended_at().plus(1),
        // abide began it, and wrote to the agent only afterwards.
        Some(prompt) if !prompt.steer => next.began_at,
        _ => previous.ended_at().minus(OVERLAP_MS),
    };
    Some(end_of_previous.clamp(previous.began_at.plus(1), next.began_at))
}

impl Conversation {
    /// Returns it with the fork of its session, or with none if that could not be made.
    pub(super) fn with_forked_session(mut self, forked: Option<String>) -> Self {
        if self.cut.take().is_some() {
            self.session = forked;
        }
        self
    }
}

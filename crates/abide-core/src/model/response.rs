//! What the user sees for one message: one turn, or several joined over restarts.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Author, Body, Drawn, Id, Item, Message, Stopwatch, TextKind, Time, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Response {
    pub id: Id,
    pub began_at: Time,
    pub prompt: Option<Message>,
    pub state: ResponseState,
    pub worked: Stopwatch,
    pub fold: Fold,
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ResponseState {
    Working,
    Completed,
    Stopped,
    Failed,
}

/// Which items stay visible when the response is folded. Kept up item by item, so that folding never
/// reads a whole response.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fold {
    /// The agent's messages since it last did anything else.
    #[serde(skip_serializing_if = "is_default")]
    last_words: Vec<Id>,
    #[serde(skip_serializing_if = "is_default")]
    outside: Vec<Id>,
    #[serde(skip_serializing_if = "is_default")]
    notes: Vec<Id>,
    #[serde(skip_serializing_if = "is_default")]
    hides_work: bool,
}

impl Fold {
    pub(crate) fn add(&mut self, item: &Item) {
        match (&item.body, &item.by) {
            (Body::Text(TextKind::Message, _), Author::Agent) => return self.last_words.push(item.id),
            (Body::Tool(_) | Body::Request(_) | Body::Steer(_) | Body::Restart(_), Author::Agent) => {
                self.go_on()
            }
            _ => {}
        }
        match item.body.drawn() {
            Drawn::Work => self.hides_work = true,
            Drawn::Note => self.notes.push(item.id),
            Drawn::Apart | Drawn::Divider => self.outside.push(item.id),
        }
    }

    /// The work goes on, so what was said so far was a remark and no answer.
    pub(crate) fn go_on(&mut self) {
        self.hides_work |= !self.last_words.is_empty();
        self.last_words.clear();
    }

    pub(crate) fn disown(&mut self, message: Id) {
        self.hides_work = true;
        self.last_words.retain(|id| *id != message);
    }
}

impl Response {
    pub fn is_open(&self) -> bool {
        self.state == ResponseState::Working
    }

    /// The messages that make up the final answer.
    pub fn answer(&self) -> &[Id] {
        if self.state == ResponseState::Completed { &self.fold.last_words } else { &[] }
    }

    /// The items that folding leaves visible, in order.
    pub fn unfolded(&self) -> Vec<Id> {
        let fold = &self.fold;
        let hides_work = fold.hides_work || self.answer().len() < fold.last_words.len();
        let notes = if hides_work { &[][..] } else { &fold.notes };
        let mut ids = [self.answer(), &fold.outside, notes].concat();
        ids.sort();
        ids
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Usage {
    /// Cached ones included.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// As the agent reckons it.
    pub cost_usd: f64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Usage) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cost_usd += more.cost_usd;
    }
}

/// How full the model's context is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Context {
    pub used_tokens: u64,
    pub window_tokens: u64,
}

/// One unbroken stretch of the agent's work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub roster: Option<Id>,
    pub todos: Option<Id>,
    /// The last few tool calls to finish. An agent that dies may not have saved their results.
    pub recent_calls: Vec<Id>,
    /// The last background commands that ended during it, which its model may not have heard.
    pub ended_background: Vec<super::Background>,
    /// A bad end that is not believed yet, since an agent that is about to exit reports one too.
    pub faltered: Option<(Time, Failure)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// Sleep, a lost network or an overloaded API: trying again may well work.
    Passing,
    UsageLimit {
        resets_at: Option<Time>,
    },
    Other,
}

/// How much of a thread's work the user stops.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopScope {
    Turn,
    Thread,
}

//! A thread's deadline, budget and token limit, as its summary has them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::state::Thread;
use crate::stored::Time;

/// A delegated subagent has its parent's deadline here. What it uses counts towards its parent's other limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LimitsView {
    pub deadline: Option<Time>,
    pub budget_usd: Option<f64>,
    pub max_tokens: Option<u64>,
}

impl LimitsView {
    /// It is `None` if neither the thread nor any above it has a limit.
    pub(super) fn of(thread: &Thread) -> Option<Self> {
        let is_limited = thread.deadline().is_some() || thread.has_budget() || thread.has_token_limit();
        is_limited.then(|| Self {
            deadline: thread.deadline(),
            budget_usd: thread.limits.budget_usd.map(|budget| budget.total),
            max_tokens: thread.limits.tokens.map(|tokens| tokens.total),
        })
    }
}

//! Tokens and cost, summed over threads.

use abide_core::model::Time;
use abide_core::view::UsageView;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What each row of a report stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum UsageGrouping {
    /// A thread, with all its delegated subagents.
    Thread,
    Project,
    Agent,
    #[default]
    Day,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct UsageReport {
    pub by: UsageGrouping,
    /// The time from which usage is counted. Null if all of it is.
    pub since: Option<Time>,
    /// Days come in their order, and those without usage are left out. Other rows come with the costliest first.
    pub rows: Vec<UsageSum>,
    pub total: UsageView,
    /// The agents that used tokens and reported no cost. A sum that has their tokens lacks what those cost.
    pub agents_without_cost: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct UsageSum {
    /// A thread's id, a project's directory, an agent's name, or a day such as `2027-01-31`.
    pub key: String,
    /// Set for a thread.
    pub title: Option<String>,
    /// Set for a thread that the user has named.
    #[serde(default)]
    pub name: Option<String>,
    #[serde(flatten)]
    pub usage: UsageView,
}

//! Tokens and cost.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::state::UsageRow;
use crate::stored::Usage;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Usage)]
pub struct UsageView {
    /// Cached ones included.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// As the agent reckons it. Null if the agent has reported no cost.
    #[schema(required)]
    pub cost_usd: Option<f64>,
}

impl From<Usage> for UsageView {
    /// An agent that knows no price for its model reports 0, which says no more than reporting nothing.
    fn from(Usage { input_tokens, output_tokens, cost_usd }: Usage) -> Self {
        let cost_usd = if cost_usd > 0.0 { Some(cost_usd) } else { None };
        Self { input_tokens, output_tokens, cost_usd }
    }
}

/// Those of a thread's rows that its own agent reported.
///
/// A child passes each of its reports up in the same commit. So for each row of a child, its parent has one with
/// the same time and the same figures, which is left out here.
pub fn own_usage<'a>(rows: &'a [UsageRow], rows_of_children: &[UsageRow]) -> Vec<&'a UsageRow> {
    let likeness = |row: &UsageRow| {
        let Usage { input_tokens, output_tokens, cost_usd } = row.usage;
        (row.at.0, input_tokens, output_tokens, cost_usd.to_bits())
    };
    let mut passed_up: HashMap<_, usize> = HashMap::new();
    for row in rows_of_children {
        *passed_up.entry(likeness(row)).or_default() += 1;
    }

    let mut own = Vec::new();
    for row in rows {
        match passed_up.get_mut(&likeness(row)) {
            Some(unmatched) if *unmatched > 0 => *unmatched -= 1,
            _ => own.push(row),
        }
    }
    own
}

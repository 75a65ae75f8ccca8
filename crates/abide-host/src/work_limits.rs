//! Reading a thread's limits as users write them, and checking them against its agent.

use abide_agents::Feature;
use abide_core::model::LimitChoices;
use abide_core::problem::{Code, Result};
use jiff::{Span, SpanRelativeTo};

use crate::agent::Agent;

/// Returns whole seconds, rounded up.
pub fn parse_duration(text: &str) -> std::result::Result<u64, &'static str> {
    const EXPECTED: &str = "expected a duration, such as 45m, 2h or 1h30m";
    if text == "0" {
        return Ok(0);
    }
    let span: Span = text.parse().map_err(|_| EXPECTED)?;
    let duration = span.to_duration(SpanRelativeTo::days_are_24_hours()).map_err(|_| EXPECTED)?;
    let ms = u64::try_from(duration.as_millis()).map_err(|_| EXPECTED)?;
    Ok(ms.div_ceil(1000))
}

/// Gives the limits back if the agent can be held to them.
pub(crate) fn check_limits(limits: LimitChoices, agent: &Agent) -> Result<LimitChoices> {
    if limits.budget_usd.is_some_and(|budget| budget < 0.0) {
        return Err(Code::Invalid.problem("a budget cannot be negative", "give it in dollars, such as 2.50"));
    }
    if limits.has_budget() {
        agent.require(Feature::Cost)?;
    }
    Ok(limits)
}

/// Fills in a project's defaults. Its token limit stands in for its budget on an agent that reports no cost.
pub(crate) fn with_defaults(chosen: LimitChoices, defaults: LimitChoices, agent: &Agent) -> LimitChoices {
    let max_tokens = chosen.max_tokens.or(defaults.max_tokens);
    let do_tokens_stand_in =
        !agent.protocol.can(Feature::Cost) && max_tokens.is_some_and(|tokens| tokens > 0);
    let default_budget = if do_tokens_stand_in { None } else { defaults.budget_usd };
    LimitChoices {
        deadline_seconds: chosen.deadline_seconds.or(defaults.deadline_seconds),
        budget_usd: chosen.budget_usd.or(default_budget),
        max_tokens,
    }
}

#[test]
fn a_duration_needs_a_unit_and_may_not_be_negative() {
    assert_eq!(
        ["0", "90s", "1h30m", "2 hours", "1d"].map(parse_duration),
        [0, 90, 5400, 7200, 86_400].map(Ok)
    );
    for wrong in ["", "30", "-5m", "soon", "1mo"] {
        assert!(parse_duration(wrong).is_err(), "{wrong}");
    }
}

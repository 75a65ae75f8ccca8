//! Tokens and cost.

use abide_core::UserCall;
use abide_core::agent::Observation;
use abide_core::model::{Usage, UsageRow};
use abide_core::view::own_usage;

use crate::case::Case;

fn used(output_tokens: u64, cost_usd: f64) -> Observation {
    Observation::Used { usage: Usage { input_tokens: 100, output_tokens, cost_usd }, context: None }
}

fn rows(case: &Case) -> Vec<UsageRow> {
    case.past.usage.values().cloned().collect()
}

#[test]
fn a_cost_is_null_until_the_agent_reports_one() {
    let mut case = Case::working();
    case.observe(used(1, 0.0));
    assert_eq!(case.view().usage.cost_usd, None);
    assert_eq!(case.response(0).usage.cost_usd, None);

    case.observe(used(1, 0.25));
    assert_eq!(case.view().usage.cost_usd, Some(0.25));
    assert_eq!(case.response(0).usage.cost_usd, Some(0.25));
}

#[test]
fn usage_stays_with_the_agent_that_the_thread_had_at_the_time() {
    let mut case = Case::working();
    case.observe(used(1, 0.0)).complete().call(UserCall::ChangeAgent("other".into())).exit();
    case.send("more").resume().observe(used(2, 0.0));
    let agents: Vec<String> = rows(&case).into_iter().map(|row| row.agent).collect();
    assert_eq!(agents, ["agent", "other"]);
}

#[test]
fn a_parents_own_report_is_kept_even_if_a_child_made_the_same_at_that_moment() {
    let mut child = Case::working();
    child.observe(used(1, 0.5));
    let mut parent = Case::working();
    parent.observe(used(1, 0.5)).observe(used(1, 0.5)).observe(used(2, 0.5));

    let parents_rows = rows(&parent);
    let own = own_usage(&parents_rows, &rows(&child));
    assert_eq!(own.iter().map(|row| row.usage.output_tokens).collect::<Vec<_>>(), [1, 2]);
}

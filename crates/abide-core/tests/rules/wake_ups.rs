use abide_core::agent::{Observation, Scheduled};

use crate::case::Case;

fn wake_ups(ids: &[&str]) -> Observation {
    let scheduled = |id: &&str| Scheduled {
        id: (*id).into(),
        schedule: "hourly".into(),
        prompt: "look".into(),
        is_foreign: false,
    };
    Observation::WakeUps(ids.iter().map(scheduled).collect())
}

fn idle_with_a_wake_up() -> Case {
    let mut case = Case::working();
    case.observe(wake_ups(&["first"])).complete();
    case
}

#[test]
fn an_idle_agent_is_kept_for_as_long_as_it_has_a_wake_up() {
    let mut case = idle_with_a_wake_up();
    assert_eq!(case.view().background.len(), 1);
    case.wait(100_000);
    assert_eq!(case.ending(), None);
    case.observe(wake_ups(&[])).wait(100_000);
    assert!(case.ending().is_some());
}

#[test]
fn a_stop_ends_the_agent_and_leaves_its_wake_ups_to_be_removed() {
    let mut case = idle_with_a_wake_up();
    case.stop();
    assert!(case.ending().is_some());
    assert!(case.view().background.is_empty());
    assert_eq!(case.thread.cancelled_wake_ups(), ["first"]);
}

#[test]
fn one_that_is_reported_after_the_stop_is_cancelled_too() {
    let mut case = idle_with_a_wake_up();
    case.stop().observe(wake_ups(&["first", "late"]));
    assert!(case.view().background.is_empty());
    assert_eq!(case.thread.cancelled_wake_ups(), ["first", "late"]);
}

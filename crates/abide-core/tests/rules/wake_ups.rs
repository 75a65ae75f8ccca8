use abide_core::agent::{Observation, Scheduled};
use abide_core::model::{PauseReason, Time};
use abide_core::view::ThreadState;
use abide_core::{Input, UserCall};

use crate::case::Case;

fn wake_ups(ids: &[&str]) -> Observation {
    let scheduled = |id: &&str| Scheduled {
        id: (*id).into(),
        schedule: "hourly".into(),
        prompt: "look".into(),
        is_foreign: false,
        due_at: None,
        catches_up: false,
        dies_with_agent: false,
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

fn one_due_at(due_at: Time, dies_with_agent: bool) -> Observation {
    Observation::WakeUps(vec![Scheduled {
        id: "first".into(),
        schedule: "hourly".into(),
        prompt: "look".into(),
        is_foreign: false,
        due_at: Some(due_at),
        catches_up: false,
        dies_with_agent,
    }])
}

#[test]
fn an_agent_is_resumed_for_them_after_a_death_and_is_told_nothing() {
    let mut case = idle_with_a_wake_up();
    assert!(case.kill().is_launching());
    assert!(case.start().take_commands().is_empty());
    assert_eq!(case.state(), ThreadState::Idle);
}

#[test]
fn an_outdated_agent_is_replaced_for_them() {
    let mut case = idle_with_a_wake_up();
    assert!(case.observe(Observation::Outdated).exit().is_launching());
}

#[test]
fn an_agent_that_keeps_dying_is_tried_ever_later_and_then_left_to_the_user() {
    let mut case = idle_with_a_wake_up();
    case.kill();
    for seconds in [5, 10, 20, 40, 80] {
        assert!(!case.start().kill().wait(seconds - 1).is_launching());
        assert!(case.wait(1).is_launching());
    }
    assert!(!case.start().kill().wait(100_000).is_launching());
    assert!(case.outline().contains("died each time"), "{}", case.outline());
    assert!(!case.thread.is_live());
    assert!(case.call(UserCall::Continue).is_launching());
}

#[test]
fn deaths_that_are_far_apart_do_not_add_up() {
    let mut case = idle_with_a_wake_up();
    for _ in 0..20 {
        assert!(case.kill().is_launching());
        case.start().wait(600);
    }
}

#[test]
fn a_hold_keeps_the_agent_from_being_resumed_until_it_is_released() {
    let mut case = idle_with_a_wake_up();
    case.advancing = false;
    case.kill().input(Input::Hold);
    case.advancing = true;
    assert!(!case.wait(100).is_launching());
    assert_eq!(case.view().pause.unwrap().reason, PauseReason::Held);
    assert!(case.thread.is_live());
    assert!(case.input(Input::Release).is_launching());
}

#[test]
fn no_agent_is_resumed_after_a_stop_or_for_an_archived_thread() {
    for call in [None, Some(UserCall::Archive(true))] {
        let mut case = idle_with_a_wake_up();
        case.kill().start();
        match call {
            Some(call) => case.call(call),
            None => case.stop(),
        };
        assert!(!case.exit().wait(100_000).is_launching());
        assert!(!case.thread.is_live());
    }
}

#[test]
fn no_agent_is_resumed_beside_the_agents_own_terminal() {
    let mut case = idle_with_a_wake_up();
    assert!(
        !case.call(UserCall::HandOver { ends_background: Vec::new() }).exit().wait(100_000).is_launching()
    );
    assert!(case.outline().contains("Its own terminal has the conversation"));
    assert!(case.send("back").resume().complete().kill().is_launching());
}

#[test]
fn a_configuration_that_says_to_ask_after_a_restart_is_obeyed() {
    let mut case = idle_with_a_wake_up();
    case.policy.continue_after_restart = false;
    assert!(!case.reboot(60).is_launching());
    assert!(case.outline().contains("says to ask"));
    assert!(case.call(UserCall::Continue).is_launching());
}

#[test]
fn an_agent_that_cannot_start_for_them_is_reported_and_not_tried_again() {
    let mut case = idle_with_a_wake_up();
    case.kill().input(Input::CannotLaunch("It is not installed.".into()));
    assert!(!case.wait(100_000).is_launching());
    assert!(case.outline().contains("It is not installed."));
}

#[test]
fn one_that_came_due_with_no_agent_is_reported_as_missed() {
    for (seconds_down, is_missed) in [(30, false), (90, true)] {
        let mut case = Case::working();
        let due_at = case.now.plus(60_000);
        case.observe(one_due_at(due_at, false)).complete().reboot(seconds_down);
        let next_due_at = if is_missed { due_at.plus(3_600_000) } else { due_at };
        case.observe(one_due_at(next_due_at, false)).start();
        assert_eq!(case.outline().contains("Missed while no agent was running"), is_missed);
    }
}

#[test]
fn one_that_came_due_with_no_agent_and_is_still_to_fire_is_reported_as_late() {
    let mut case = Case::working();
    let due_at = case.now.plus(60_000);
    case.observe(one_due_at(due_at, false)).complete().reboot(90);
    case.observe(one_due_at(due_at, false)).start();
    assert!(case.outline().contains("Came due while no agent was running, and is late"));
    assert!(!case.outline().contains("Missed"));
}

#[test]
fn one_that_catches_up_and_whose_time_has_moved_on_was_not_missed() {
    let mut case = Case::working();
    let due_at = case.now.plus(60_000);
    case.observe(one_due_at(due_at, false)).complete().reboot(90);
    let Observation::WakeUps(mut restored) = one_due_at(due_at.plus(3_600_000), false) else {
        unreachable!()
    };
    restored[0].catches_up = true;
    case.observe(Observation::WakeUps(restored)).start();
    assert!(!case.outline().contains("no agent was running"));
}

#[test]
fn one_that_a_resumed_agent_lacks_is_reported() {
    let mut case = idle_with_a_wake_up();
    case.kill().observe(wake_ups(&[])).start();
    assert!(case.outline().contains("no longer has this: Wake-up (hourly): look"));
}

#[test]
fn the_model_is_asked_to_bring_back_one_that_died_with_its_agent() {
    for (seconds_down, words) in [(20, "It was due in 40s"), (90, "It is overdue")] {
        let mut case = Case::working();
        let due_at = case.now.plus(60_000);
        case.observe(one_due_at(due_at, true)).complete().reboot(seconds_down);
        case.start().expect_briefing(&["will not fire", words, "> look"]);
        assert!(case.view().background.is_empty());
    }
}

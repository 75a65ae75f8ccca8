//! Failures of the model's API, which leave the agent alive.

use abide_core::agent::{Observation, Verdict};
use abide_core::model::{Alert, FailureKind, PauseReason};
use abide_core::view::{Settlement, ThreadState};
use abide_core::{Refusal, UserCall};

use crate::case::{Case, Written};

/// Lets time pass until the next input is written, and returns how many seconds that took.
fn until_retry(case: &mut Case) -> u64 {
    let ms = case.thread.wake_in_ms(case.now).unwrap();
    case.wait_ms(ms).written();
    ms.div_ceil(1000)
}

#[test]
fn any_other_error_shows_and_continuing_folds_into_the_same_response() {
    let mut case = Case::working();
    case.wait(5).fail(FailureKind::Other).wait(600);
    assert_eq!(case.thread.settled(), Some(Settlement::Failed));
    case.call(UserCall::Continue).expect_briefing(&["ended with an error"]);
    case.take().wait(2).say("done").complete();
    assert_eq!(case.outline(), ">go | !boom | (Continued after an error) | done | =Completed");
    assert_eq!(case.response(0).label.unwrap(), "Worked for 7s");
}

#[test]
fn an_outage_is_retried_with_back_off_for_an_hour_and_counts_toward_no_limit() {
    let mut case = Case::working();
    let mut waits = Vec::new();
    while case.fail(FailureKind::Passing).state() == ThreadState::Paused {
        assert_eq!(case.thread.settled(), None, "there is still something to wait for");
        waits.push(until_retry(&mut case) + 1);
        case.take();
    }
    assert_eq!(waits[..8], [5, 10, 20, 40, 80, 160, 300, 300]);
    assert!((3600..3900).contains(&waits.iter().sum::<u64>()));
    assert!(case.state() == ThreadState::Failed);
    assert_eq!(case.response(0).worked_ms, 0);
}

#[test]
fn progress_between_outages_starts_the_back_off_anew() {
    let mut case = Case::working();
    until_retry(case.fail(FailureKind::Passing));
    assert_eq!(until_retry(case.take().say("progress").fail(FailureKind::Passing)), 4);
}

#[test]
fn a_usage_limit_pauses_and_on_the_users_word_continues_at_the_reset() {
    let mut case = Case::working();
    let resets_at = Some(case.now.plus(600_000));
    let pause = case.fail(FailureKind::UsageLimit { resets_at }).view().pause.unwrap();
    assert_eq!(pause.reason, PauseReason::UsageLimit);
    assert_eq!(pause.resets_at, resets_at);
    assert_eq!(pause.continues_at, None);

    case.call(UserCall::Continue);
    assert_eq!(case.view().pause.unwrap().continues_at, resets_at);
    assert_eq!(until_retry(&mut case), 599);
    case.take();
    assert!(case.outline().contains("(Continued after a usage limit)"));
}

#[test]
fn with_no_reset_time_a_limit_is_tried_every_15_minutes_for_as_long_as_it_lasts() {
    let mut case = Case::working();
    case.policy.continue_after_limit = true;
    for _ in 0..20 {
        case.fail(FailureKind::UsageLimit { resets_at: None }).wait(899).take_commands();
        assert_eq!(case.view().pause.unwrap().continues_at, Some(case.now.plus(1000)));
        case.kill();
        assert!(!case.is_launching());
        case.wait(1).resume();
    }
}

#[test]
fn a_stop_cancels_the_timer() {
    let mut case = Case::working();
    case.fail(FailureKind::Passing).stop().wait(600);
    assert_eq!(case.take_commands(), vec![]);
    assert_eq!(case.thread.settled(), Some(Settlement::Stopped));
}

#[test]
fn a_clock_that_steps_far_back_does_not_put_a_timer_off() {
    let mut case = Case::working();
    let a_day_earlier = case.now.minus(86_400_000);
    case.fail(FailureKind::Passing);
    case.now = a_day_earlier;
    assert_eq!(until_retry(&mut case), 0);
}

#[test]
fn no_alert_says_finished_while_the_last_failure_may_be_a_dying_agents() {
    let with_failed_subagent = || {
        let mut case = Case::working();
        case.spawn("a", true).say("It is on its way.").complete();
        case.end_subagent("a", Verdict::Stopped);
        case.observe(Observation::ReportRead { id: "a".into() });
        assert_eq!(case.state(), ThreadState::Idle);
        assert_eq!(case.thread.alerts(), []);
        case
    };

    let mut dying = with_failed_subagent();
    dying.wait_ms(500).exit();
    assert_eq!(dying.state(), ThreadState::Working);
    assert_eq!(dying.thread.alerts(), []);

    let mut living = with_failed_subagent();
    living.wait_ms(1001);
    assert!(matches!(living.thread.alerts()[..], [Alert::Finished(_)]));
}

#[test]
fn stopping_what_a_failed_response_left_running_is_no_news() {
    let mut case = Case::working();
    case.background("serve").fail(FailureKind::Other);
    assert!(matches!(case.thread.alerts()[..], [Alert::Failed(_)]));

    case.stop().exit();
    assert_eq!(case.state(), ThreadState::Failed);
    assert_eq!(case.thread.alerts(), []);
}

#[test]
fn send_now_sends_that_message_and_does_not_retry_the_old_turn() {
    let limit = FailureKind::UsageLimit { resets_at: None };
    for failure in [FailureKind::Passing, limit, FailureKind::Other] {
        let mut case = Case::working();
        case.send("later").send("urgent").fail(failure);
        let message = case.view().queue[1].id;

        assert_eq!(case.call(UserCall::SendNow { message }).written(), Written::without_briefing("urgent"));
        assert_eq!(case.take().complete().written(), Written::without_briefing("later"));
        assert!(case.take().complete().wait(600).take_commands().is_empty());
    }
}

#[test]
fn send_now_does_not_agree_to_a_recap_in_the_users_place() {
    let mut case = Case::working();
    case.complete().kill().send("second").send("third").observe(Observation::SessionMissing);
    let message = case.view().queue[0].id;

    assert_eq!(case.refusal(UserCall::SendNow { message }), Refusal::NeedsContinue);
}

use abide_core::agent::{Command, Observation};
use abide_core::model::{Ending, FailureKind, PauseReason, SubagentState};
use abide_core::view::ThreadState;
use abide_core::{Input, Refusal, UserCall};

use crate::case::{Case, Written, set_mode};

#[test]
fn no_second_agent_is_launched_until_the_first_is_proven_dead() {
    let mut case = Case::working();
    case.complete()
        .input(Input::Ending(Ending::Retired))
        .send("next")
        .input(Input::Activity(Some("It is still there".into())));
    case.wait(3600);
    assert!(!case.is_launching());
    assert_eq!(case.view().activity.unwrap(), "It is still there");
    case.exit().start();
    assert_eq!(case.written().texts, ["next"]);
}

#[test]
fn an_agent_with_nothing_to_do_for_15_minutes_is_ended_and_resumed_on_demand() {
    let mut case = Case::working();
    case.complete().wait(899);
    assert_eq!(case.ending(), None);
    case.wait(1);
    assert_eq!(case.ending(), Some(Ending::Retired));
    case.exit().send("next").resume();
    assert_eq!(case.outline(), ">go | =Completed | >next | =Working");
}

#[test]
fn a_turn_a_request_or_background_work_keeps_an_agent() {
    assert_eq!(Case::working().wait(3600).ending(), None);
    assert_eq!(Case::working().ask("x").wait(3600).ending(), None);
    assert_eq!(Case::working().spawn("a", true).complete().wait(3600).ending(), None);
    assert_eq!(Case::working().background("serve").complete().wait(3600).ending(), None);
}

#[test]
fn an_agent_that_dies_while_idle_leaves_no_trace() {
    let mut case = Case::working();
    case.complete().kill().wait(60);
    assert_eq!(case.state(), ThreadState::Idle);
    assert!(!case.is_launching());
    case.send("next").start();
    assert_eq!(case.written(), Written::without_briefing("next"));
}

#[test]
fn an_agent_that_never_answers_its_handshake_is_ended_like_one_that_crashed() {
    let mut case = Case::new();
    for _ in 0..3 {
        case.input(Input::Started { pid: 7, birth: "b".into() }).wait(60);
        assert_eq!(case.ending(), Some(Ending::Silent));
        case.exit().wait(5);
    }
    assert!(case.view().pause.unwrap().text.contains("did not answer its handshake"));
}

#[test]
fn a_message_that_a_refusing_agent_never_got_goes_with_the_next() {
    let mut case = Case::new();
    case.observe(Observation::StartRefused("no".into())).exit().wait(60);
    assert_eq!(case.state(), ThreadState::Failed);
    case.send("again").start();
    assert_eq!(case.written().texts, ["go", "again"]);
}

#[test]
fn a_thread_that_cannot_launch_pauses_until_a_caller_releases_it() {
    let mut case = Case::new();
    case.input(Input::CannotLaunch("no key".into())).wait(60);
    assert_eq!(case.paused(), Some(PauseReason::CannotStart));
    case.input(Input::Release).resume().wait(2);
    assert_eq!(case.response(0).worked_ms, 2000);
}

#[test]
fn a_setting_that_needs_a_new_process_gets_one_before_the_next_message() {
    let mut case = Case::working();
    case.call(set_mode("full"));
    assert_eq!(case.take_commands(), [Command::SetMode("full".into())]);
    case.observe(Observation::Outdated).observe(Observation::Mode("ask".into())).send("next");
    assert_eq!(case.ending(), None);
    case.complete();
    assert_eq!(case.take_commands(), vec![]);
    assert_eq!(case.ending(), Some(Ending::Retired));
    case.exit().start();
    assert_eq!(case.written().texts, ["next"]);
    assert_eq!(case.thread.settings.mode, Some("full".into()));
}

#[test]
fn only_the_first_few_garbled_lines_are_reported() {
    let mut case = Case::working();
    for _ in 0..100 {
        case.observe(Observation::Garbled("noise".into()));
    }
    assert_eq!(case.response(0).items.len(), 5);
}

#[test]
fn a_line_that_was_torn_by_ending_the_agent_is_not_reported() {
    let mut case = Case::working();
    case.input(Input::Ending(Ending::DiskFull)).observe(Observation::Garbled("torn".into()));
    assert_eq!(case.response(0).items, []);
}

#[test]
fn another_agent_takes_over_at_once_from_a_recap_and_the_transcript_shows_the_change() {
    let mut case = Case::working();
    let resets_at = Some(case.now.plus(600_000));
    case.say("so far")
        .fail(FailureKind::UsageLimit { resets_at })
        .call(UserCall::ChangeAgent("other".into()));
    case.observe(Observation::Session("stale".into()))
        .exit()
        .start()
        .expect_briefing(&["<recap>\nUser: go\nYou: so far", "Continue from"]);
    let change = "(Changed agent from agent to other, which goes on from a recap)";
    case.take();
    assert_eq!(
        case.outline(),
        format!(">go | so far | !boom | {change} | (Continued after a usage limit) | =Working")
    );
    assert_eq!(case.refusal(UserCall::ChangeAgent("third".into())), Refusal::AgentAtWork);
}

#[test]
fn an_agent_that_cannot_go_on_is_replaced_though_its_subagent_works_and_that_ends_with_it() {
    for failure in [FailureKind::Other, FailureKind::UsageLimit { resets_at: None }] {
        let mut case = Case::working();
        case.spawn("scout", true).fail(failure);
        assert_eq!(case.view().native_subagents, ["SCOUT"]);

        let briefing =
            case.call(UserCall::ChangeAgent("other".into())).exit().start().expect_briefing(&["<recap>"]);
        assert!(!briefing.contains("resume"), "{briefing}");
        assert_eq!(case.take().complete().state(), ThreadState::Idle);
        assert_eq!(case.roster().subagents[0].state, SubagentState::Stopped);
    }
}

#[test]
fn an_agent_whose_turn_has_ended_well_is_not_replaced_while_its_subagent_works() {
    let mut case = Case::working();
    case.spawn("scout", true).complete();
    assert_eq!(case.refusal(UserCall::ChangeAgent("other".into())), Refusal::AgentAtWork);
}

#[test]
fn an_agent_that_resumes_nothing_gets_the_recap_unasked_and_the_transcript_says_so() {
    let mut case = Case::working();
    case.say("first")
        .complete()
        .kill()
        .send("next")
        .observe(Observation::CannotResume)
        .start()
        .expect_briefing(&["You: first"]);
    assert!(case.outline().contains("cannot resume a session"));
}

#[test]
fn an_archived_threads_agent_is_ended_at_once_though_the_clock_has_stepped_back() {
    let mut case = Case::working();
    case.complete();
    case.now = case.now.minus(30_000);
    case.call(UserCall::Archive(true));
    assert_eq!(case.ending(), Some(Ending::Retired));
}

use abide_core::UserCall;
use abide_core::agent::{Command, Observation, Verdict};
use abide_core::model::{Ending, FailureKind, StopScope, StoppedBy, ToolState};
use abide_core::view::{Settlement, ThreadState};

use crate::case::{Case, by};

fn refusal() -> Command {
    Command::Answer {
        key: "0".into(),
        answer: abide_core::model::Answer::Deny { reason: Some("Stop this work.".into()) },
    }
}

#[test]
fn a_stop_reaches_the_turn_its_subagents_its_commands_and_its_requests() {
    let mut case = Case::working();
    let told = case.spawn("s", true).background("serve").ask("x").stop().take_commands();
    assert_eq!(
        told,
        [
            Command::Interrupt,
            Command::StopSubagent { id: "s".into() },
            Command::StopBackground { id: "serve".into() }
        ]
    );
    case.report_failure(FailureKind::Other)
        .end_subagent("s", Verdict::Stopped)
        .observe(Observation::BackgroundEnded { id: "serve".into(), completed: false });

    case.wait(60);
    assert_eq!(case.outline(), ">go | [S Stopped x1] | $x Interrupted | ?withdrawn | =Stopped");
    assert_eq!(case.thread.settled(), Some(Settlement::Stopped));
    assert_eq!(case.ending(), None);
    assert_eq!(case.roster().subagents[0].stopped_by, Some(StoppedBy::User));
}

#[test]
fn the_agent_is_ended_if_anything_remains_after_five_seconds() {
    let mut case = Case::working();
    case.background("serve").stop().report_failure(FailureKind::Other).wait(4);
    assert_eq!(case.ending(), None);
    case.wait(1);
    assert_eq!(case.ending(), Some(Ending::Stop));
    case.exit().wait(60);
    assert_eq!(case.state(), ThreadState::Idle);
    assert!(!case.is_launching());
}

#[test]
fn it_stays_stopped_even_if_the_agent_starts_a_turn_by_itself() {
    let mut case = Case::working();
    case.stop().report_failure(FailureKind::Other).wait(60).take_commands();
    case.observe(Observation::TurnBegan).ask("x");
    assert_eq!(case.take_commands(), [Command::Interrupt, refusal()]);
    assert_eq!(case.outline(), ">go | $x Running | =Stopped");
    case.wait(5);
    assert_eq!(case.ending(), Some(Ending::Stop));
}

#[test]
fn a_stop_holds_the_queue_until_the_user_next_acts() {
    for act in [
        UserCall::Continue,
        UserCall::Send(abide_core::model::Draft { text: "three".into(), ..Default::default() }),
    ] {
        let mut case = Case::working();
        case.send("two").stop().report_failure(FailureKind::Other).take_commands();
        case.wait(60);
        assert_eq!(case.take_commands(), vec![]);
        assert!(case.view().queue_held);
        case.call(act);
        assert_eq!(case.written().texts, ["two"]);
    }
}

#[test]
fn a_steer_that_a_stop_dropped_is_back_in_the_queue() {
    let mut case = Case::working();
    let id = case.steer("now").stop().thread.deliveries()[1].id;
    case.observe(Observation::InputDropped(id)).report_failure(FailureKind::Other);
    assert_eq!(case.view().queue[0].text, "now");
}

#[test]
fn a_stop_works_with_no_process_and_nothing_it_stopped_is_asked_for_again() {
    let mut case = Case::working();
    case.run("a").spawn("s", true).background("serve").reboot(48 * 3600).stop();
    assert_eq!(case.thread.settled(), Some(Settlement::Stopped));
    assert_eq!(case.roster().subagents[0].stopped_by, Some(StoppedBy::User));
    let briefing = case.send("next").start().expect_briefing(&["> a"]);
    assert!(!briefing.contains("its id"));
    assert!(!briefing.contains("serve"));
}

#[test]
fn a_stop_that_was_stored_before_a_crash_still_wins() {
    let mut case = Case::working();
    case.spawn("s", true).stop().reboot(1).wait(3600);
    assert_eq!(case.outline(), ">go | [S Stopped x1] | =Stopped");
    assert!(!case.is_launching());
}

#[test]
fn a_message_that_was_stopped_before_any_agent_had_it_is_never_sent() {
    let mut case = Case::new();
    case.stop().start().send("next");
    assert_eq!(case.written().texts, ["next"]);
}

#[test]
fn stopping_the_turn_leaves_background_work_and_its_requests() {
    let mut case = Case::working();
    case.spawn("back", true).spawn("fore", false).background("serve").ask_by(by("back"), "x");
    case.call(UserCall::Stop(StopScope::Turn));
    assert_eq!(case.take_commands(), [Command::Interrupt]);
    case.end_subagent("fore", Verdict::Stopped).report_failure(FailureKind::Other).wait(60);
    assert_eq!(
        case.outline(),
        ">go | [BACK Waiting x1, FORE Stopped x1] | back:$x Waiting | back:?open | =Stopped"
    );
    assert_eq!(case.ending(), None);
}

#[test]
fn stopping_one_subagent_leaves_the_rest() {
    let mut case = Case::working();
    case.spawn("a", true).spawn("b", true).ask_by(by("a"), "x");
    case.call(UserCall::StopPart("a".into()));
    assert_eq!(case.take_commands(), [Command::StopSubagent { id: "a".into() }, refusal()]);
    let briefing = case.kill().start().expect_briefing(&["its id, b"]);
    assert!(!briefing.contains("its id, a"));
}

#[test]
fn stopping_the_last_thing_that_was_cut_off_leaves_nothing_to_continue() {
    let mut case = Case::working();
    case.spawn("a", true).complete().reboot(48 * 3600).call(UserCall::StopPart("a".into()));
    assert_eq!(case.state(), ThreadState::Idle);
    assert!(!case.is_launching());
}

#[test]
fn stopping_a_thread_with_nothing_to_stop_changes_nothing() {
    assert_eq!(Case::working().complete().stop().thread.settled(), Some(Settlement::Completed));
}

#[test]
fn a_subagent_that_the_user_stopped_is_stopped_again_if_the_model_resumes_it() {
    let mut case = Case::working();
    case.spawn("s", true).kill().resume().call(UserCall::StopPart("s".into())).take_commands();
    case.spawn("s", true);
    assert_eq!(case.take_commands(), [Command::StopSubagent { id: "s".into() }]);
}

#[test]
fn a_subagent_that_was_only_stopped_with_its_turn_may_be_resumed() {
    let mut case = Case::working();
    case.spawn("s", false)
        .call(UserCall::Stop(StopScope::Turn))
        .end_subagent("s", Verdict::Stopped)
        .complete();
    case.send("resume it").take().take_commands();
    case.spawn("s", true);
    assert_eq!(case.take_commands(), []);
}

#[test]
fn after_a_stop_the_model_is_not_told_that_nobody_stopped_it() {
    let mut case = Case::working();
    case.policy.continue_after_restart = false;
    case.spawn("s", true).run("make").kill().stop().send("next").resume();
    let briefing = case.expect_briefing(&["The user stopped your last turn", "(s). Do not resume it"]);
    assert!(!briefing.contains("no refusal"), "{briefing}");
}

#[test]
fn background_work_that_a_stop_of_the_turn_spared_is_continued() {
    let mut case = Case::working();
    case.spawn("s", true).call(UserCall::Stop(StopScope::Turn)).complete().take_commands();
    case.reboot(5).resume().expect_briefing(&["resume it by its id, s,"]);
}

#[test]
fn a_command_that_fails_under_a_stop_was_interrupted() {
    let mut case = Case::working();
    case.run("make").stop().ran("make", ToolState::Failed);
    assert_eq!(case.outline(), ">go | $make Interrupted | =Stopped");
}

#[test]
fn a_stop_of_an_idle_thread_also_stops_what_a_later_death_would_bring_back() {
    let mut case = Case::working();
    case.spawn("s", true)
        .end_subagent("s", Verdict::Completed("report".into()))
        .call(UserCall::Stop(StopScope::Turn));
    case.observe(Observation::ReportParked { id: "s".into() }).complete();
    assert_eq!(case.state(), ThreadState::Idle);

    case.stop().kill().wait(60);
    assert!(!case.is_launching());
}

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
    let told = case.spawn("s", true).background("serve").ask("x").stop().told();
    assert_eq!(
        told,
        [
            Command::Interrupt,
            Command::StopSubagent { id: "s".into() },
            Command::StopBackground { id: "serve".into() }
        ]
    );
    case.falter(FailureKind::Other)
        .settle("s", Verdict::Stopped)
        .see(Observation::BackgroundEnded { id: "serve".into(), completed: false });

    assert_eq!(case.wait(60).outline(), ">go | [S Stopped x1] | $x Interrupted | ?withdrawn | =Stopped");
    assert_eq!((case.thread.settled(), case.ending()), (Some(Settlement::Stopped), None));
    assert_eq!(case.roster().subagents[0].stopped_by, Some(StoppedBy::User));
}

#[test]
fn the_agent_is_ended_if_anything_remains_after_five_seconds() {
    let mut case = Case::working();
    assert_eq!(case.background("serve").stop().falter(FailureKind::Other).wait(4).ending(), None);
    assert_eq!(case.wait(1).ending(), Some(Ending::Stop));
    assert_eq!((case.exit().wait(60).state(), case.is_launching()), (ThreadState::Idle, false));
}

#[test]
fn it_stays_stopped_even_if_the_agent_starts_a_turn_by_itself() {
    let mut case = Case::working();
    case.stop().falter(FailureKind::Other).wait(60).told();
    assert_eq!(case.see(Observation::TurnBegan).ask("x").told(), [Command::Interrupt, refusal()]);
    assert_eq!(
        (case.outline().as_str(), case.wait(5).ending()),
        (">go | $x Running | =Stopped", Some(Ending::Stop))
    );
}

#[test]
fn a_stop_holds_the_queue_until_the_user_next_acts() {
    for act in [
        UserCall::Continue,
        UserCall::Send(abide_core::model::Draft { text: "three".into(), ..Default::default() }),
    ] {
        let mut case = Case::working();
        case.send("two").stop().falter(FailureKind::Other).told();
        assert_eq!((case.wait(60).told(), case.view().queue_held), (vec![], true));
        assert_eq!(case.call(act).written().1, ["two"]);
    }
}

#[test]
fn a_steer_that_a_stop_dropped_is_back_in_the_queue() {
    let mut case = Case::working();
    let id = case.steer("now").stop().thread.deliveries()[1].id;
    assert_eq!(
        case.see(Observation::InputDropped(id)).falter(FailureKind::Other).view().queue[0].text,
        "now"
    );
}

#[test]
fn a_stop_works_with_no_process_and_nothing_it_stopped_is_asked_for_again() {
    let mut case = Case::working();
    case.run("a").spawn("s", true).background("serve").reboot(48 * 3600).stop();
    assert_eq!(
        (case.thread.settled(), case.roster().subagents[0].stopped_by),
        (Some(Settlement::Stopped), Some(StoppedBy::User))
    );
    let briefing = case.send("next").start().is_briefed(&["> a"]);
    assert!(!briefing.contains("its id") && !briefing.contains("serve"));
}

#[test]
fn a_stop_that_was_stored_before_a_crash_still_wins() {
    let mut case = Case::working();
    case.spawn("s", true).stop().reboot(1).wait(3600);
    assert_eq!((case.outline().as_str(), case.is_launching()), (">go | [S Stopped x1] | =Stopped", false));
}

#[test]
fn a_message_that_was_stopped_before_any_agent_had_it_is_never_sent() {
    let mut case = Case::new();
    assert_eq!(case.stop().start().send("next").written().1, ["next"]);
}

#[test]
fn stopping_the_turn_leaves_background_work_and_its_requests() {
    let mut case = Case::working();
    case.spawn("back", true).spawn("fore", false).background("serve").ask_by(by("back"), "x");
    assert_eq!(case.call(UserCall::Stop(StopScope::Turn)).told(), [Command::Interrupt]);
    case.settle("fore", Verdict::Stopped).falter(FailureKind::Other).wait(60);
    assert_eq!(
        (case.outline().as_str(), case.ending()),
        (">go | [BACK Waiting x1, FORE Stopped x1] | back:$x Waiting | back:?open | =Stopped", None)
    );
}

#[test]
fn stopping_one_subagent_leaves_the_rest() {
    let mut case = Case::working();
    case.spawn("a", true).spawn("b", true).ask_by(by("a"), "x");
    assert_eq!(
        case.call(UserCall::StopPart("a".into())).told(),
        [Command::StopSubagent { id: "a".into() }, refusal()]
    );
    let briefing = case.kill().start().is_briefed(&["its id, b"]);
    assert!(!briefing.contains("its id, a"));
}

#[test]
fn stopping_the_last_thing_that_was_cut_off_leaves_nothing_to_continue() {
    let mut case = Case::working();
    case.spawn("a", true).complete().reboot(48 * 3600).call(UserCall::StopPart("a".into()));
    assert_eq!((case.state(), case.is_launching()), (ThreadState::Idle, false));
}

#[test]
fn stopping_a_thread_with_nothing_to_stop_changes_nothing() {
    assert_eq!(Case::working().complete().stop().thread.settled(), Some(Settlement::Completed));
}

#[test]
fn a_subagent_that_the_user_stopped_is_stopped_again_if_the_model_resumes_it() {
    let mut case = Case::working();
    case.spawn("s", true).kill().resume().call(UserCall::StopPart("s".into())).told();
    assert_eq!(case.spawn("s", true).told(), [Command::StopSubagent { id: "s".into() }]);
}

#[test]
fn a_subagent_that_was_only_stopped_with_its_turn_may_be_resumed() {
    let mut case = Case::working();
    case.spawn("s", false).call(UserCall::Stop(StopScope::Turn)).settle("s", Verdict::Stopped).complete();
    case.send("resume it").take().told();
    assert_eq!(case.spawn("s", true).told(), []);
}

#[test]
fn after_a_stop_the_model_is_not_told_that_nobody_stopped_it() {
    let mut case = Case::working();
    case.policy.continue_after_restart = false;
    case.spawn("s", true).run("make").kill().stop().send("next").resume();
    let briefing = case.is_briefed(&["The user stopped your last turn", "(s). Do not resume it"]);
    assert!(!briefing.contains("no refusal"), "{briefing}");
}

#[test]
fn background_work_that_a_stop_of_the_turn_spared_is_continued() {
    let mut case = Case::working();
    case.spawn("s", true).call(UserCall::Stop(StopScope::Turn)).complete().told();
    case.reboot(5).resume().is_briefed(&["resume it by its id, s,"]);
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
        .settle("s", Verdict::Completed("report".into()))
        .call(UserCall::Stop(StopScope::Turn));
    case.see(Observation::ReportParked { id: "s".into() }).complete();
    assert_eq!(case.state(), ThreadState::Idle);

    case.stop().kill().wait(60);
    assert!(!case.is_launching());
}

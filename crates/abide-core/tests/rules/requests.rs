use abide_core::agent::{Asking, Command, Observation};
use abide_core::model::{Answer, Id, Offer, Question, RequestKind, Scope, ToolState};
use abide_core::view::ThreadState;
use abide_core::{Refusal, UserCall};

use crate::case::{ALLOW, Case, DENY, asking, by, set_mode};

/// An approval of "x" that was given after its agent died, and a new agent that has taken up the turn.
fn approved_after_death() -> Case {
    let mut case = Case::working();
    case.ask("x").kill().answer(ALLOW).resume().take_commands();
    case
}

#[test]
fn a_request_is_settled_once_and_a_second_answer_is_told_so() {
    let mut case = Case::working();
    let request = case.ask("x").request();
    assert_eq!(case.state(), ThreadState::Waiting);
    assert_eq!(case.outline(), ">go | $x Waiting | ?open | =Working");
    case.answer(ALLOW);
    assert_eq!(case.take_commands(), [Command::Answer { key: "0".into(), answer: ALLOW }]);
    assert_eq!(
        case.refusal(UserCall::Answer { request, answer: DENY }),
        Refusal::AlreadySettled("allowed".into())
    );
    case.ran("x", ToolState::Completed).complete();
    assert_eq!(
        case.refusal(UserCall::Answer { request, answer: DENY }),
        Refusal::AlreadySettled("allowed".into())
    );
    assert_eq!(case.refusal(UserCall::Answer { request: Id(1), answer: DENY }), Refusal::NoSuchRequest);
}

#[test]
fn an_answer_has_to_fit_its_request() {
    let mut case = Case::working();
    let request = case.ask("x").request();
    assert!(matches!(
        case.refusal(UserCall::Answer { request, answer: Answer::Allow { scope: Scope::Project } }),
        Refusal::WrongAnswer(_)
    ));
    case.answer(Answer::Reply { texts: vec!["why".into()] });
    assert!(case.outline().contains("?denied: why"));
}

#[test]
fn an_unanswered_request_outlives_its_agent_and_the_thread_waits_however_long() {
    let mut case = Case::working();
    let request = case.ask("x").request();
    case.reboot(72 * 3600);
    assert_eq!(case.state(), ThreadState::Waiting);
    assert!(!case.is_launching());
    assert_eq!(case.request(), request);
    case.answer(ALLOW).start().expect_briefing(&["has since approved this. Make the same call again:\n> x"]);
}

#[test]
fn its_approval_allows_the_same_call_once() {
    let mut case = approved_after_death();
    case.ask("x");
    assert_eq!(case.take_commands(), [Command::Answer { key: "0".into(), answer: ALLOW }]);
    case.ran("x", ToolState::Completed).ask("x");
    assert_eq!(case.state(), ThreadState::Waiting);
}

#[test]
fn it_never_reaches_another_request_with_the_same_key_or_another_subagents() {
    assert_eq!(approved_after_death().ask("y").take_commands(), []);
    assert_eq!(approved_after_death().spawn("s", false).ask_by(by("s"), "x").take_commands(), []);
}

#[test]
fn it_lapses_at_the_end_of_the_turn_on_a_stop_and_on_a_change_of_mode() {
    assert_eq!(approved_after_death().complete().send("next").take().ask("x").state(), ThreadState::Waiting);
    assert_eq!(
        approved_after_death().stop().kill().send("next").resume().ask("x").state(),
        ThreadState::Waiting
    );
    assert_eq!(approved_after_death().call(set_mode("plan")).ask("x").state(), ThreadState::Waiting);
}

#[test]
fn an_approval_that_may_have_reached_the_agent_is_spent_and_the_next_request_says_so() {
    let mut case = Case::working();
    case.ask("x").answer(ALLOW).kill().start().expect_briefing(&["It may have run"]);
    case.take().ask("x");
    assert!(case.view().requests[0].may_have_run);
}

#[test]
fn an_action_stops_counting_as_one_that_may_have_run_once_it_is_approved_again_or_the_work_is_complete() {
    let cut_off = || {
        let mut case = Case::working();
        case.ask("x").answer(ALLOW).kill().resume();
        case
    };
    let is_warned_of = |case: &mut Case| case.ask("x").view().requests[0].may_have_run;
    assert!(!is_warned_of(cut_off().ask("x").answer(ALLOW).ran("x", ToolState::Completed)));
    assert!(!is_warned_of(cut_off().complete().send("next").take()));
    assert!(is_warned_of(cut_off().stop().complete().send("next").take()));
}

#[test]
fn an_approval_that_was_never_sent_is_not_spent() {
    let mut case = Case::working();
    case.ask("x");
    case.advancing = false;
    case.answer(ALLOW);
    case.advancing = true;
    case.kill().start().expect_briefing(&["It did not run", "has since approved"]);
    case.take().ask("x");
    assert_eq!(case.state(), ThreadState::Working);
}

#[test]
fn a_refusal_stays_refused_and_the_model_is_not_told_that_the_call_may_have_run() {
    let mut case = Case::working();
    case.ask("x").answer(DENY).kill().start();
    assert!(!case.expect_briefing(&["The user denied"]).contains("may have run"));
    case.take().ask("x");
    assert_eq!(case.take_commands(), [Command::Answer { key: "0".into(), answer: DENY }]);
}

#[test]
fn the_answer_to_a_question_that_outlived_its_agent_is_told_to_the_model() {
    let mut case = Case::working();
    let questions = vec![Question { text: "Colour?".into(), choices: vec![], multiple: false }];
    case.observe(Observation::Asked(Asking { kind: RequestKind::Question, questions, ..asking("Colour?") }))
        .kill();
    case.answer(Answer::Reply { texts: vec!["blue".into()] })
        .start()
        .expect_briefing(&["> Colour?\nThe user answered: blue"]);
}

#[test]
fn a_background_subagents_request_outlives_the_turn_and_the_agent() {
    let mut case = Case::working();
    case.spawn("s", true).ask_by(by("s"), "x").complete().kill().wait(60);
    assert_eq!(case.state(), ThreadState::Waiting);
    case.answer(ALLOW).resume().spawn("s", true).take_commands();
    case.ask_by(by("s"), "x");
    assert_eq!(case.take_commands(), [Command::Answer { key: "0".into(), answer: ALLOW }]);
}

#[test]
fn a_request_names_the_subagent_that_was_known_when_it_was_asked() {
    let mut case = Case::working();
    case.ask_by(by("late"), "x").spawn("late", true).ask_by(by("late"), "y");
    let is_named: Vec<_> = case.view().requests.iter().map(|request| request.asker.is_some()).collect();
    assert_eq!(is_named, [false, true]);
}

#[test]
fn an_answer_to_a_subagent_lasts_as_long_as_its_resumed_run() {
    for is_same_run in [true, false] {
        let mut case = Case::working();
        case.spawn("s", true).ask_by(by("s"), "rm").kill().answer(ALLOW).resume();
        case.expect_briefing(&["approved this for the subagent s alone"]);
        case.spawn("s", true).complete();
        if !is_same_run {
            case.finish("s").spawn("s", true);
        }
        case.ask_by(by("s"), "rm");
        assert_eq!(case.view().requests.is_empty(), is_same_run);
    }
}

#[test]
fn a_rule_with_a_masked_secret_in_it_is_not_offered() {
    let offers = vec![Offer { scope: Scope::Project, covers: "Bash(curl -u [masked] *)".into() }];
    let mut case = Case::working();
    case.observe(Observation::Asked(Asking { offers, ..asking("curl") }));
    assert_eq!(case.view().requests[0].offers, []);
}

#[test]
fn a_dying_agents_own_denial_is_no_refusal() {
    let mut case = Case::working();
    case.ask("rm").ran("rm", ToolState::Denied).exit();
    assert_eq!(case.outline(), ">go | $rm Interrupted | ?open | =Working");
}

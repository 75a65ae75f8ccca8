use abide_core::UserCall;
use abide_core::agent::{Asking, Command, Observation};
use abide_core::model::{Answer, Scope, StopScope};
use abide_core::view::ThreadState;

use crate::case::{Case, asking};

const ALLOW: Answer = Answer::Allow { scope: Scope::Once };

fn question() -> Observation {
    Observation::AskedStandalone(Asking { call: None, ..asking("Deliver it") })
}

fn asked_in_mid_turn() -> Case {
    let mut case = Case::working();
    case.observe(question()).take_commands();
    case
}

fn is_denial(command: &Command) -> bool {
    matches!(command, Command::Answer { answer: Answer::Deny { .. }, .. })
}

#[test]
fn it_outlives_the_turn_and_keeps_its_idle_agent_until_it_is_answered() {
    let mut case = asked_in_mid_turn();
    case.complete().wait(3600);
    assert_eq!(case.state(), ThreadState::Waiting);
    assert_eq!(case.answer(ALLOW).take_commands(), [Command::Answer { key: "0".into(), answer: ALLOW }]);
    assert_eq!(case.state(), ThreadState::Idle);
}

#[test]
fn it_ends_with_its_agent_and_continues_nothing() {
    let mut case = asked_in_mid_turn();
    case.complete().kill().wait(60);
    assert!(case.outline().contains("?withdrawn"), "{}", case.outline());
    assert!(!case.is_launching());
    assert_eq!(case.state(), ThreadState::Idle);
}

#[test]
fn it_does_not_hold_up_a_continuation() {
    let mut case = asked_in_mid_turn();
    case.kill().resume().say("Done.").complete();
    assert_eq!(case.state(), ThreadState::Idle);
}

#[test]
fn a_stop_of_the_thread_denies_it_and_any_that_comes_later() {
    let mut case = asked_in_mid_turn();
    assert!(case.complete().stop().take_commands().iter().any(is_denial));
    assert!(case.observe(question()).take_commands().iter().any(is_denial));
    assert_eq!(case.state(), ThreadState::Idle);
}

#[test]
fn a_stop_of_the_turn_spares_it() {
    let mut case = asked_in_mid_turn();
    assert_eq!(case.call(UserCall::Stop(StopScope::Turn)).take_commands(), [Command::Interrupt]);
    assert_eq!(case.complete().state(), ThreadState::Waiting);
}

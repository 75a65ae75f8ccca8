use abide_core::agent::{Asking, Command, Observation};
use abide_core::model::{Answer, Question, RequestKind};
use abide_core::view::ThreadState;

use crate::case::{Case, asking};

/// A turn in which the agent has asked a question, and works on.
fn asked() -> Case {
    let question = Question { text: "Walls?".into(), choices: Vec::new(), multiple: false };
    let asking =
        Asking { kind: RequestKind::Question, call: None, questions: vec![question], ..asking("Walls?") };
    let mut case = Case::working();
    case.observe(Observation::AskedWithoutWaiting(asking)).take_commands();
    case
}

fn blue() -> Answer {
    Answer::Reply { texts: vec!["Blue".into()] }
}

#[test]
fn the_answer_steers_the_turn_that_asked() {
    let commands = asked().answer(blue()).take_commands();
    let [Command::Send { texts, steer: true, .. }] = &commands[..] else { panic!("{commands:?}") };
    assert_eq!(texts, &["> Walls?\n\nBlue"]);
}

#[test]
fn an_open_question_does_not_hold_up_a_continuation() {
    let mut case = asked();
    case.kill().resume().say("Done.").complete();
    assert!(case.outline().ends_with("=Completed"), "{}", case.outline());
    assert_eq!(case.state(), ThreadState::Waiting);
}

#[test]
fn an_idle_agents_death_continues_nothing_and_the_answer_is_the_next_message() {
    let mut case = asked();
    case.complete().kill().wait(60);
    assert!(!case.is_launching());
    assert_eq!(case.answer(blue()).start().written().texts, ["> Walls?\n\nBlue"]);
}

#[test]
fn a_message_or_a_stop_withdraws_the_question_and_a_denial_sends_nothing() {
    assert!(asked().complete().send("never mind").outline().contains("?withdrawn"));
    assert!(asked().complete().stop().outline().contains("?withdrawn"));

    let mut case = asked();
    assert_eq!(case.complete().answer(Answer::Deny { reason: None }).take_commands(), []);
    assert_eq!(case.state(), ThreadState::Idle);
}

use abide_core::agent::{Command, Observation};
use abide_core::model::{Draft, FailureKind, MAX_QUEUED, MAX_TEXT_BYTES};
use abide_core::view::ThreadState;
use abide_core::{InputFate, Refusal, UserCall};

use crate::case::{Case, Written};

#[test]
fn a_message_is_written_once_the_agent_is_ready() {
    let mut case = Case::new();
    assert!(case.is_launching());
    assert!(case.take_commands().is_empty());
    case.start();
    assert_eq!(case.written(), Written::without_briefing("go"));
}

#[test]
fn a_message_sent_during_a_turn_waits_and_gets_its_own() {
    let mut case = Case::working();
    case.send("two").send("three");
    assert_eq!(case.take_commands(), []);
    case.complete();
    assert_eq!(case.written().texts, ["two"]);
    case.take().complete();
    assert_eq!(case.outline(), ">go | =Completed | >two | =Completed | >three | =Working");
}

#[test]
fn a_queued_message_can_be_edited_moved_and_withdrawn_until_it_is_taken_up() {
    let mut case = Case::working();
    let queue = case.send("a").send("b").send("c").view().queue;
    case.call(UserCall::Edit { message: queue[2].id, text: "c".repeat(500) })
        .call(UserCall::Move { message: queue[2].id, to: 0 });
    case.call(UserCall::Withdraw { message: queue[0].id });

    case.complete();
    assert_eq!(case.written().texts, ["c".repeat(500)]);
    assert_eq!(case.view().queue, [queue[1].clone()]);
    assert_eq!(case.refusal(UserCall::Withdraw { message: queue[2].id }), Refusal::NotQueued(queue[2].id));
}

#[test]
fn past_a_limit_a_message_is_refused() {
    let mut case = Case::working();
    let draft = |text: String| UserCall::Send(Draft { text, ..Draft::default() });
    assert_eq!(case.refusal(draft(" \r\n".into())), Refusal::EmptyMessage);
    assert_eq!(case.refusal(draft("x".repeat(MAX_TEXT_BYTES + 1))), Refusal::TextTooLong);
    for _ in 0..MAX_QUEUED {
        case.send("x");
    }
    assert_eq!(case.refusal(draft("x".into())), Refusal::QueueFull);
}

#[test]
fn a_steer_joins_the_turn_ahead_of_the_queue() {
    let mut case = Case::working();
    assert!(matches!(
        case.send("later").steer("now").take_commands()[..],
        [Command::Send { steer: true, .. }]
    ));
    case.say("a").take().say("b");
    assert_eq!(case.outline(), ">go | a | +now | b | =Working");
}

#[test]
fn a_steer_that_the_turn_ends_before_gets_a_response_of_its_own() {
    let mut case = Case::working();
    case.steer("now").say("a").complete();
    assert_eq!(case.state(), ThreadState::Working);
    case.take().say("b").complete();
    assert_eq!(case.outline(), ">go | a | =Completed | >now | b | =Completed");
}

#[test]
fn a_turn_that_the_agent_starts_is_a_response_with_no_prompt() {
    let mut case = Case::working();
    case.complete().observe(Observation::TurnBegan).send("next").say("news");
    assert_eq!(case.take_commands(), []);
    case.complete();
    assert_eq!(case.outline(), ">go | =Completed | > | news | =Completed | >next | =Working");
}

#[test]
fn a_turn_that_the_agent_starts_while_a_message_is_on_its_way_does_not_answer_it() {
    let mut case = Case::working();
    case.complete().send("next").observe(Observation::TurnBegan).say("news").complete();
    assert_eq!(case.state(), ThreadState::Working);
    case.take().say("answer").complete();
    assert_eq!(case.response(1).answer.unwrap(), "answer");
}

#[test]
fn a_failure_holds_the_queue_until_the_user_acts() {
    let mut case = Case::working();
    case.send("two").fail(FailureKind::Other).wait(60);
    assert_eq!(case.state(), ThreadState::Failed);
    assert_eq!(case.take_commands(), vec![]);
    case.send("three");
    assert_eq!(case.written().texts, ["two"]);
}

#[test]
fn an_input_that_a_dead_agent_had_not_saved_is_sent_again_as_it_was() {
    assert_eq!(
        Case::working().kill_with(InputFate::Absent).start().written(),
        Written::without_briefing("go")
    );
}

#[test]
fn an_input_that_it_had_saved_is_continued_and_not_sent_again() {
    let Written { briefing, texts } = Case::working().kill_with(InputFate::Saved).start().written();
    assert!(texts.is_empty());
    assert!(briefing.contains("You were working on this message from the user:\n> go"));
}

#[test]
fn an_input_of_unknown_fate_is_quoted_once_as_possibly_seen() {
    let Written { briefing, texts } = Case::working().kill_with(InputFate::Unknown).start().written();
    assert!(texts.is_empty());
    assert!(briefing.contains("may have seen already:\n> go"));
    assert_eq!(briefing.matches("> go").count(), 1);
}

#[test]
fn a_steer_that_a_dead_agent_never_took_joins_the_continued_turn() {
    let mut case = Case::working();
    case.steer("now").kill().take_commands();
    case.start();
    assert!(!case.expect_briefing(&[]).contains("now"));
    case.take();
    assert_eq!(case.written().texts, ["now"]);
}

#[test]
fn a_steer_that_it_took_and_lost_is_sent_again_and_shown_once() {
    let mut case = Case::working();
    case.steer("now").take().take_commands();
    case.kill_with(InputFate::Absent).start();
    assert_eq!(case.written().texts, ["go", "now"]);
    case.take();
    assert_eq!(case.outline(), ">go | +now | (Continued after agent restart) | =Working");
}

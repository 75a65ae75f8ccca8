use abide_core::model::{Answer, FolderCode, RequestKind, Scope};
use abide_core::view::Settlement;
use abide_core::{Event, Input};

use crate::case::{Case, Written};

fn hook() -> Input {
    Input::Untrusted(vec![FolderCode { description: "a hook".into(), digest: "digest".into() }])
}

fn asking() -> Case {
    let mut case = Case::new();
    case.input(hook());
    case
}

fn has_trusted(case: &Case) -> bool {
    case.events.iter().any(|(_, event)| *event == Event::Trusted(vec!["digest".into()]))
}

#[test]
fn no_agent_starts_while_the_request_is_open_however_long_that_is() {
    let mut case = asking();
    assert_eq!(case.view().requests[0].kind, RequestKind::Trust);
    case.send("more").wait(100_000);
    assert!(!case.is_launching());
    assert!(!has_trusted(&case));
}

#[test]
fn allowing_trusts_what_was_shown_and_sends_the_message_without_a_briefing() {
    let mut case = asking();
    case.wait(100_000).answer(Answer::Allow { scope: Scope::Once });
    assert!(case.is_launching());
    assert!(has_trusted(&case));
    case.start();
    assert_eq!(case.written(), Written::without_briefing("go"));
}

#[test]
fn denying_stops_the_turn_and_trusts_nothing() {
    let mut case = asking();
    case.answer(Answer::Deny { reason: None }).wait(60);
    assert_eq!(case.thread.settled(), Some(Settlement::Stopped));
    assert!(!case.is_launching());
    assert!(!has_trusted(&case));
}

#[test]
fn a_stop_withdraws_the_request() {
    let mut case = asking();
    case.stop().wait(60);
    assert!(case.view().requests.is_empty());
    assert!(!case.is_launching());
    assert!(!has_trusted(&case));
}

#[test]
fn an_answer_on_another_thread_lets_the_agent_start() {
    let mut case = asking();
    case.input(Input::TrustedElsewhere);
    assert!(case.is_launching());
    assert!(case.view().requests.is_empty());
}

//! How a thread shows in a list.

use abide_core::model::Ending;
use abide_core::{Input, Refusal, UserCall};

use crate::case::{ALLOW, Case};

#[test]
fn a_threads_time_stays_as_it_is_over_any_restart() {
    let restarts: [fn(&mut Case) -> &mut Case; 3] = [
        |case| case.input(Input::Ending(Ending::Shutdown)).exit().input(Input::Hold).input(Input::Release),
        |case| case.reboot(60),
        |case| case.kill(),
    ];
    let situations: [fn(&mut Case) -> &mut Case; 2] =
        [|case| case.say("done").complete(), |case| case.ask("touch it")];
    for restart in restarts {
        for situation in situations {
            let mut case = Case::working();
            let before = situation(&mut case).view().updated_at;

            assert_eq!(restart(case.wait(300)).view().updated_at, before);
        }
    }
}

#[test]
fn a_threads_time_is_that_of_its_conversation_and_not_of_its_idle_agents_end() {
    let mut case = Case::working();
    case.wait(5).say("done").complete();
    let answered_at = case.now;

    assert_eq!(case.wait(3600).ending(), Some(Ending::Retired));
    assert_eq!(case.exit().view().updated_at, answered_at);
    assert_eq!(case.send("more").view().updated_at, case.now);
}

#[test]
fn only_the_user_makes_a_thread_the_one_that_was_last_used() {
    let mut case = Case::working();
    let started_at = case.now;

    assert_eq!(case.wait(5).say("working").ask("touch it").thread.used_at, started_at);
    case.wait(5).answer(ALLOW);
    assert_eq!(case.thread.used_at, case.now);
}

#[test]
fn a_name_cannot_be_taken_for_an_option_an_id_or_last() {
    let name = |text: &str| UserCall::Name(Some(text.into()));
    let mut case = Case::working();

    for text in ["", "-x", "two words", "a/b", "\u{1b}[m", &"x".repeat(65)] {
        assert_eq!(case.refusal(name(text)), Refusal::InvalidName, "{text}");
    }
    for text in ["last", "7e8377c2", "7E8377C2-31"] {
        assert_eq!(case.refusal(name(text)), Refusal::ReservedName(text.into()));
    }
    for text in ["db", "v1.2_fix-cart", "数据库"] {
        assert_eq!(case.call(name(text)).view().name.unwrap(), text);
    }
}

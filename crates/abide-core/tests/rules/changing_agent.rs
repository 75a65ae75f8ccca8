//! What goes with an agent that is replaced, and what the next one is told.

use abide_core::agent::Observation;
use abide_core::model::FailureKind;
use abide_core::{Refusal, UserCall};

use crate::case::Case;

fn change_agent(case: &mut Case) -> &mut Case {
    case.call(UserCall::ChangeAgent("other".into())).exit()
}

fn clear(case: &mut Case) -> &mut Case {
    case.observe(Observation::Cleared)
}

#[test]
fn the_transcript_says_that_a_background_command_ended_with_the_change_of_agent() {
    let mut case = Case::working();
    case.policy.continue_after_restart = false;
    case.background("serve").complete();

    let briefing = change_agent(&mut case).start().expect_briefing(&["another agent", "> serve"]);

    assert!(!briefing.contains("by a restart"), "{briefing}");
    assert_eq!(
        case.take().outline(),
        ">go | (Changed agent from agent to other, which goes on from a recap) | !Ended with agent: serve | =Completed \
         | > | (Asked to restart background work after the change of agent) | =Working"
    );
}

#[test]
fn work_that_another_agent_takes_up_is_not_said_to_follow_a_restart() {
    for failure in [FailureKind::Other, FailureKind::UsageLimit { resets_at: None }] {
        let mut case = Case::working();
        case.background("serve").fail(failure);

        let outline = change_agent(&mut case).resume().outline();

        assert!(outline.ends_with("(Continued after the change of agent) | =Working"), "{outline}");
    }
}

#[test]
fn a_recap_leaves_out_what_was_cleared() {
    let mut case = Case::working();
    clear(case.say("pelican").complete().send("/clear").take()).complete();
    case.send("walrus").take().say("noted").complete().take_commands();

    change_agent(&mut case)
        .send("next")
        .start()
        .expect_briefing(&["<recap>\nUser: walrus\nYou: noted\n</recap>"]);
}

#[test]
fn a_recap_has_what_followed_a_clearing_in_the_same_response() {
    let mut case = Case::working();
    clear(case.say("pelican")).say("walrus").complete();

    change_agent(&mut case).send("next").start().expect_briefing(&["<recap>\nYou: walrus\n</recap>"]);
}

#[test]
fn the_agents_own_terminal_ends_only_the_background_commands_that_the_user_agreed_to() {
    let hand_over =
        |ids: &[&str]| UserCall::HandOver { ends_background: ids.iter().map(|&id| id.into()).collect() };
    let mut case = Case::working();
    case.background("serve").background("watch").complete();

    assert_eq!(case.refusal(hand_over(&["serve"])), Refusal::EndsBackground("serve, watch".into()));
    assert!(!case.call(hand_over(&["serve", "watch"])).exit().wait(60).thread.is_live());
    assert_eq!(case.outline(), ">go | !Ended with agent: serve, watch | =Completed");
}

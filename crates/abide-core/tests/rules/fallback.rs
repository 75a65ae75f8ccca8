use abide_core::Input;
use abide_core::model::{FailureKind, Mode, PauseReason};

use crate::case::{Case, set_mode};

const OUT_OF_QUOTA: FailureKind = FailureKind::UsageLimit { resets_at: None };

fn fall_back_to(agent: &str) -> Input {
    Input::FallBack(agent.into())
}

#[test]
fn a_fallback_takes_over_only_at_a_usage_limit_and_in_no_wider_mode() {
    let mut case = Case::working();
    case.input(fall_back_to("other"));
    assert_eq!(case.thread.agent, "agent");

    let used_at = case.thread.used_at;
    case.wait(1).fail(OUT_OF_QUOTA).input(fall_back_to("other")).exit().take_commands();
    assert_eq!((&*case.thread.agent, &case.thread.settings.mode), ("other", &Some(Mode::Ask)));
    assert_eq!(case.thread.used_at, used_at);
    case.start().expect_briefing(&["usage limit", "User: go"]);
}

#[test]
fn two_agents_that_are_both_out_of_quota_do_not_pass_one_message_back_and_forth() {
    let mut case = Case::working();
    case.call(set_mode("edits")).fail(OUT_OF_QUOTA).input(fall_back_to("other")).exit().start().take();
    assert_eq!(case.thread.settings.mode, Some(Mode::Edits));
    case.fail(OUT_OF_QUOTA).input(fall_back_to("agent"));
    assert_eq!(case.paused(), Some(PauseReason::UsageLimit));

    case.send("next").take().fail(OUT_OF_QUOTA).input(fall_back_to("agent"));
    assert_eq!(case.thread.agent, "agent");
}

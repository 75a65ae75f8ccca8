//! The note, the fold and the duration.

use abide_core::Input;
use abide_core::agent::Observation;
use abide_core::model::{Drawn, Ending, ResponseState, ToolState};
use abide_core::view::ThreadState;

use crate::case::Case;

#[test]
fn a_note_is_recorded_at_the_agents_first_sign_and_carries_the_time_it_was_written() {
    let mut case = Case::working();
    let written_at = case.kill().wait(3).start().now;
    case.wait(2);
    assert_eq!(case.outline(), ">go | =Working");
    case.take().say("a");
    assert_eq!(case.response(0).items.iter().map(|item| item.at).collect::<Vec<_>>(), [written_at, case.now]);
}

#[test]
fn with_no_sign_there_is_no_note_and_the_error_shows() {
    assert_eq!(
        Case::working().kill().observe(Observation::StartRefused("no".into())).outline(),
        ">go | !no | =Failed"
    );
}

#[test]
fn a_shutdown_or_a_reboot_is_the_servers_restart_and_a_crash_the_agents() {
    let note = |case: &mut Case| case.resume().outline();
    assert!(
        note(Case::working().input(Input::Ending(Ending::Shutdown)).exit()).contains("after server restart")
    );
    assert!(note(Case::working().reboot(1)).contains("after server restart"));
    assert!(
        note(Case::working().input(Input::Ending(Ending::Keeper)).exit()).contains("after agent restart")
    );
}

#[test]
fn a_continued_turn_folds_into_one_response_with_one_answer_over_any_number_of_restarts() {
    let mut case = Case::working();
    case.say("on it").kill().resume().say("still on it").reboot(5).resume().say("done").complete();
    assert_eq!(case.folded(), ">go | done | =Completed");
    assert_eq!(case.response(0).answer.unwrap().as_str(), "done");
}

#[test]
fn a_cut_off_turns_last_message_never_poses_as_the_answer() {
    assert_eq!(Case::working().say("on it").kill().resume().complete().response(0).answer, None);
    assert_eq!(
        Case::working().say("on it").run("a").ran("a", ToolState::Completed).complete().response(0).answer,
        None
    );
}

#[test]
fn a_note_stays_visible_when_it_is_all_that_the_fold_would_hide() {
    assert_eq!(
        Case::working().kill().resume().say("done").complete().folded(),
        ">go | (Continued after agent restart) | done | =Completed"
    );
}

#[test]
fn compaction_is_a_divider_and_a_restart_is_a_row_of_its_own() {
    let mut case = Case::working();
    case.run("a").observe(Observation::Compacted("compacted".into())).kill().resume().complete();
    assert_eq!(
        case.response(0).items.iter().map(|item| item.drawn).collect::<Vec<_>>(),
        [Drawn::Work, Drawn::Divider, Drawn::Note]
    );
    assert_eq!(case.folded(), ">go | (compacted) | =Completed");
}

#[test]
fn the_duration_leaves_out_the_outage_from_the_last_sign_to_the_note() {
    let mut case = Case::working();
    case.wait(100).reboot(15).wait(3).start().wait(1).take().wait(89).complete();
    assert_eq!(case.response(0).label.unwrap(), "Worked for 3m 10s");
}

#[test]
fn the_duration_runs_from_the_message_being_taken_up_not_sent() {
    let mut case = Case::working();
    case.send("two").wait(50).complete().wait(1).take().wait(2).complete();
    assert_eq!(case.response(1).worked_ms, 3000);
}

#[test]
fn the_duration_leaves_out_sleep() {
    assert_eq!(
        Case::working()
            .wait(3605)
            .input(Input::Slept { ms: 3_600_000 })
            .wait(2)
            .complete()
            .response(0)
            .worked_ms,
        7000
    );
}

#[test]
fn no_duration_is_negative_when_the_clock_steps_back() {
    let mut case = Case::working();
    case.spawn("s", false);
    case.now = case.now.minus(5000);
    case.finish("s").complete();
    assert_eq!(case.response(0).worked_ms, 0);
    assert_eq!(case.roster().clock_ms, Some(0));
}

#[test]
fn a_response_is_completed_when_its_turn_ends_while_the_thread_stays_working() {
    let mut case = Case::working();
    case.spawn("s", true).complete();
    assert_eq!(case.response(0).state, ResponseState::Completed);
    assert_eq!(case.state(), ThreadState::Working);
}

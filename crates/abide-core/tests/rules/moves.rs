use abide_core::model::{
    BranchChange, Ending, EnvironmentRecord, Id, JobKind, JobOutcome, LeftBehind, LostContact, Move, Moved,
    MovedThread, PauseReason, Place, Placement, Time, ToolState,
};
use abide_core::view::ThreadState;
use abide_core::{Input, InputFate, Refusal, UserCall};

use crate::case::Case;

fn move_to(machine: &str, abandons: bool) -> UserCall {
    let placement =
        Placement { machine: machine.into(), pod: None, home: "/far".into(), project: Some("/dir".into()) };
    let to = Place { placement: Some(placement), dir: format!("/{machine}"), worktree: None };
    UserCall::MoveToMachine(Box::new(Move { to, abandons }))
}

fn arrived() -> JobOutcome {
    let own = MovedThread { session: Some("moved".into()), ..MovedThread::default() };
    JobOutcome::Moved(Box::new(Moved { threads: [("thread-id".into(), own)].into(), ..Moved::default() }))
}

/// Orders a move, and has its target be ready. Returns the job's id.
fn pause_for(case: &mut Case, call: UserCall) -> Id {
    case.call(call);
    let id = case.thread.move_under_way().unwrap().0.id;
    case.input(Input::JobStarted(id));
    id
}

fn lost(why: &str, last_contact: Option<Time>) -> Input {
    Input::Contact(Some(LostContact { why: why.into(), hint: String::new(), last_contact }))
}

#[test]
fn the_agent_works_on_until_the_target_is_ready() {
    let mut case = Case::working();
    case.call(move_to("big", false)).wait(60);
    assert_eq!(case.ending(), None);
    assert_eq!(case.refusal(move_to("small", false)), Refusal::Moving);
    assert_eq!(case.refusal(UserCall::Relocate("/other".into())), Refusal::Moving);
}

#[test]
fn a_running_command_gets_ten_seconds_to_finish() {
    let mut case = Case::working();
    pause_for(case.run("make"), move_to("big", false));
    assert_eq!(case.wait(9).ending(), None);
    assert_eq!(case.wait(1).ending(), Some(Ending::Move));

    let mut case = Case::working();
    pause_for(case.run("make"), move_to("big", false));
    assert_eq!(case.wait(2).ran("make", ToolState::Completed).ending(), Some(Ending::Move));
}

#[test]
fn no_agent_starts_between_the_pause_and_the_arrival() {
    let mut case = Case::working();
    case.policy.continue_after_restart = false;
    let id = pause_for(&mut case, move_to("big", false));
    case.exit().send("more").wait(3600);
    assert!(!case.is_launching());

    case.input(Input::JobDone { id, outcome: arrived() }).start();
    case.expect_briefing(&["You now work in /big", "Earlier messages name /dir"]);
    assert!(case.take().outline().contains("Continued on big"), "{}", case.outline());
    assert_eq!(case.view().queue_length, 1);
}

#[test]
fn moves_do_not_count_as_failed_attempts() {
    let mut case = Case::working();
    for number in 0..12 {
        let id = pause_for(&mut case, move_to(&format!("machine-{number}"), false));
        case.exit().input(Input::JobDone { id, outcome: arrived() }).resume();
    }
    assert_eq!(case.state(), ThreadState::Working);
}

#[test]
fn after_a_failed_move_the_work_goes_on_where_it_was_and_claims_no_move() {
    let mut case = Case::working();
    let id = pause_for(&mut case, move_to("big", false));
    case.exit().input(Input::JobDone { id, outcome: JobOutcome::Failed("it is off".into()) }).resume();

    assert_eq!(case.view().machine, "local");
    assert!(case.outline().contains("Continued after agent restart"), "{}", case.outline());
    assert_eq!(case.refusal(move_to("big", false)), Refusal::StillLeaving("big".into()));
}

#[test]
fn a_move_does_not_continue_work_that_is_held_or_stopped() {
    let mut case = Case::working();
    let id = pause_for(&mut case, move_to("big", false));
    case.exit().input(Input::Hold).input(Input::JobDone { id, outcome: arrived() });
    assert_eq!(case.paused(), Some(PauseReason::Held));

    let mut case = Case::working();
    let id = pause_for(&mut case, move_to("big", false));
    case.exit().stop().input(Input::JobDone { id, outcome: arrived() }).wait(60);
    assert!(!case.is_launching());
    assert_eq!(case.view().machine, "big");
}

#[test]
fn archiving_calls_off_a_move_that_has_not_paused_the_agent() {
    let mut case = Case::working();
    case.call(move_to("big", false)).call(UserCall::Archive(true));
    assert_eq!(case.view().moving, None);
    assert!(case.thread.jobs.iter().any(|job| matches!(&job.kind, JobKind::Leave(left) if left.is_unused)));
}

#[test]
fn a_thread_that_cannot_be_reached_is_never_taken_for_dead() {
    let mut case = Case::working();
    case.input(lost("silent", Some(Time(7)))).wait(100_000).input(lost("refused", None));

    let view = case.view();
    assert_eq!((view.state, view.settled, view.agent_pid), (ThreadState::Unreachable, None, Some(7)));
    assert_eq!(view.unreachable.unwrap().last_contact, Some(Time(7)));
    let events = case.events.len();
    case.input(lost("refused", None));
    assert_eq!(case.events.len(), events, "each try is not an event");
    assert_eq!(case.input(Input::Contact(None)).view().state, ThreadState::Working);
}

#[test]
fn a_response_that_is_stopped_over_a_silent_link_counts_no_time_after_its_agents_death() {
    let mut case = Case::working();
    let id = pause_for(&mut case, move_to("big", false));
    case.exit().input(Input::JobDone { id, outcome: arrived() }).resume().complete();
    let death = case.death(9);

    case.does_jobs = false;
    case.send("more").wait(15).stop().send("again").input(Input::Died(death));
    assert_eq!(case.response(1).worked_ms, 0);
}

#[test]
fn a_steer_is_not_lost_with_a_session_that_cannot_be_brought_along() {
    let mut case = Case::working();
    let id = pause_for(case.steer("and the tests").take(), move_to("big", false));
    case.kill_with(InputFate::Saved).take_commands();
    case.input(Input::JobDone { id, outcome: JobOutcome::Moved(Box::default()) }).start();
    case.expect_briefing(&["User: and the tests"]);
}

#[test]
fn a_finished_turn_comes_home_while_a_subagent_works_on() {
    let mut case = Case::working();
    let id = pause_for(&mut case, move_to("big", false));
    case.exit().input(Input::JobDone { id, outcome: arrived() });
    let environment = EnvironmentRecord { agent_home: Some("/agent".into()), ..EnvironmentRecord::default() };
    case.input(Input::Launching(environment)).resume().spawn("helper", true);

    case.does_jobs = false;
    case.complete();
    assert!(case.thread.jobs.iter().any(|job| job.kind == JobKind::CopyHistory));
}

#[test]
fn an_abandoned_agents_work_is_cut_off_and_the_model_is_told_what_is_missing() {
    let mut case = Case::working();
    case.run("deploy").input(lost("silent", None));
    let id = pause_for(&mut case, move_to("big", true));
    case.input(Input::JobDone { id, outcome: arrived() }).start();

    case.expect_briefing(&[
        "The files lack all that you changed from this message on",
        "It may have run",
        "deploy",
    ]);
    assert_eq!(case.view().unreachable, None);
    assert!(case.thread.moves.notice.as_ref().unwrap().contains("may still be acting"));
}

#[test]
fn the_target_of_a_move_in_a_restored_backup_is_not_taken_for_unused() {
    let mut case = Case::working();
    let id = pause_for(&mut case, move_to("big", false));
    case.input(Input::JobDone { id, outcome: JobOutcome::MoveOutdated });

    assert!(!case.thread.is_paused_for_move());
    assert!(case.thread.jobs.iter().any(|job| matches!(&job.kind, JobKind::Leave(left) if !left.is_unused)));
}

#[test]
fn the_user_and_the_model_are_told_of_all_that_stayed_behind() {
    let left_behind = LeftBehind {
        nested_repositories: vec!["inner/".into()],
        has_stashes: true,
        branch_change: Some(BranchChange { from: Some("feat".into()), to: "abide/1".into() }),
        ..LeftBehind::default()
    };
    let moved = Moved { old_top: "/top".into(), left_behind, ..Moved::default() };
    let mut case = Case::working();
    let id = pause_for(&mut case, move_to("big", false));
    case.exit().input(Input::JobDone { id, outcome: JobOutcome::Moved(Box::new(moved)) }).start();

    let phrases =
        ["nested git repositories", "inner/", "now on the branch abide/1", "on the branch feat", "stashes"];
    case.expect_briefing(&phrases);
    let notice = case.thread.moves.notice.clone().unwrap();
    assert!(phrases.iter().all(|phrase| notice.contains(phrase)), "{notice}");
    assert!(notice.starts_with("Left /top on local.") && !notice.contains("ignored"), "{notice}");
}

#[test]
fn abandoning_an_idle_thread_says_how_old_its_files_are() {
    let mut case = Case::working();
    case.does_jobs = false;
    let taken = || JobOutcome::SnapshotTaken { top: "/dir".into(), tree: "tree".into() };
    case.complete().send("more").finish_job(taken()).take().complete().finish_job(taken());
    case.does_jobs = true;
    case.take_commands();
    let id = pause_for(&mut case, move_to("big", true));
    case.input(Input::JobDone { id, outcome: arrived() }).send("again").start();

    let as_of = "The files are as of the end of response 2";
    let briefing = case.expect_briefing(&[as_of]);
    assert!(!briefing.contains("with its files"), "{briefing}");
    assert!(case.thread.moves.notice.clone().unwrap().contains(as_of));
}

use abide_core::agent::Observation;
use abide_core::model::{Ending, JobKind, JobOutcome, PauseReason, Worktree};
use abide_core::view::ThreadState;
use abide_core::{Event, Input, Refusal, UserCall};

use crate::case::Case;

fn tree(name: &str) -> JobOutcome {
    JobOutcome::SnapshotTaken { top: "/dir".into(), tree: name.into() }
}

/// Each response's snapshots, as "before..after".
fn snapshots(case: &Case) -> Vec<String> {
    let rows = case.past.snapshots.values();
    rows.map(|row| format!("{}..{}", row.before.tree, row.after.as_ref().map_or("", |after| &after.tree)))
        .collect()
}

fn next_kind(case: &Case) -> Option<JobKind> {
    case.next_job().map(|job| job.kind)
}

fn working_from(name: &str) -> Case {
    let mut case = Case::new();
    case.does_jobs = false;
    case.start().finish_job(tree(name)).take();
    case
}

fn with_worktree(mut case: Case) -> Case {
    let worktree = Worktree {
        project: String::new(),
        root: String::new(),
        branch: String::new(),
        base: String::new(),
        is_branch_renamed: false,
        base_branch: None,
        snapshot: None,
    };
    case.record(Event::WorktreeChosen(worktree));
    case.does_jobs = false;
    case
}

#[test]
fn a_message_waits_for_its_snapshot_and_goes_without_if_that_fails() {
    let mut case = Case::new();
    case.does_jobs = false;
    case.start();
    assert_eq!(case.take_commands(), []);
    case.finish_job(JobOutcome::Failed("no repository".into()));
    assert_eq!(case.written().texts, ["go"]);
    assert!(case.outline().contains("cannot be rewound: no repository"));
    case.take().complete();
    assert_eq!(case.next_job(), None);
}

#[test]
fn one_snapshot_ends_a_response_and_begins_the_next_in_the_queue() {
    let mut case = working_from("a");
    case.send("next").complete().finish_job(tree("b")).take().complete().finish_job(tree("c"));
    assert_eq!(snapshots(&case), ["a..b", "b..c"]);
    assert_eq!(case.next_job(), None);
}

#[test]
fn what_the_user_changes_between_responses_belongs_to_neither() {
    let mut case = working_from("a");
    case.complete().finish_job(tree("b")).send("next").finish_job(tree("edited"));
    assert_eq!(snapshots(&case), ["a..b", "edited.."]);
}

#[test]
fn a_turn_that_the_agent_begins_counts_from_the_end_of_the_last_once_it_has_called_a_tool() {
    let mut case = working_from("a");
    case.complete()
        .finish_job(tree("b"))
        .observe(Observation::TurnBegan)
        .run("touch")
        .finish_job(tree("late"));
    assert_eq!(snapshots(&case), ["a..b", "b.."]);
}

#[test]
fn what_the_user_changed_before_a_turn_that_the_agent_begins_is_no_part_of_it() {
    let mut case = working_from("a");
    case.complete()
        .finish_job(tree("b"))
        .observe(Observation::TurnBegan)
        .say("More.")
        .finish_job(tree("edited"));
    assert_eq!(snapshots(&case), ["a..b", "edited.."]);
}

#[test]
fn a_thread_settles_only_once_its_closing_snapshot_is_taken() {
    let mut case = working_from("a");
    assert_eq!(case.complete().view().settled, None);
    assert!(case.finish_job(tree("b")).view().settled.is_some());
}

#[test]
fn a_stop_calls_off_the_making_of_a_worktree_and_its_launch() {
    let mut case = with_worktree(Case::new());
    case.input(Input::WorktreeMissing);
    assert!(case.thread.has_job_before_launch());
    case.stop();
    assert!(!case.thread.is_live());
}

#[test]
fn a_worktree_is_removed_only_once_its_agent_is_gone() {
    let mut case = with_worktree(Case::working());
    case.complete().call(UserCall::Archive(true));
    assert_eq!(next_kind(&case), None);
    assert_eq!(next_kind(case.exit()), Some(JobKind::RemoveWorktree));
    case.finish_job(JobOutcome::Failed("it has work".into()));
    assert_eq!(case.view().worktree_kept_because.unwrap(), "it has work");
}

#[test]
fn a_message_calls_off_a_removal_that_has_not_begun_and_waits_for_one_that_has() {
    for has_begun in [false, true] {
        let mut case = with_worktree(Case::working());
        case.complete().call(UserCall::Archive(true)).exit();
        if has_begun {
            let removal = case.next_job().unwrap().id;
            case.input(Input::JobStarted(removal));
        }
        case.send("again");
        assert_eq!(case.thread.has_job_before_launch(), has_begun);
    }
}

#[test]
fn nothing_brings_back_a_thread_that_is_being_deleted() {
    let mut case = with_worktree(Case::working());
    case.complete().call(UserCall::Delete).exit();
    assert_eq!(case.refusal(UserCall::Archive(false)), Refusal::BeingDeleted);
    assert_eq!(next_kind(case.finish_job(JobOutcome::Done)), Some(JobKind::Delete));
}

#[test]
fn a_failed_adapter_pauses_the_thread_until_the_user_continues_it() {
    let mut case = Case::working();
    case.input(Input::AdapterFailed("a bug".into()));
    assert_eq!(case.ending(), Some(Ending::AdapterFailed));
    case.exit().wait(3600);
    assert_eq!(case.paused(), Some(PauseReason::InternalError));
    case.call(UserCall::Continue);
    assert!(case.is_launching());
    case.resume();
    assert_eq!(case.state(), ThreadState::Working);
}

#[test]
fn archiving_ends_a_terminal_before_the_worktree_goes_and_no_other_starts_until_then() {
    let mut case = Case::working();
    case.complete().exit();
    let mut case = with_worktree(case);
    case.input(Input::TerminalOpening).call(UserCall::Archive(true));
    assert_eq!(case.try_input(Input::TerminalOpening), Err(Refusal::Archived));
    assert_eq!(next_kind(&case), Some(JobKind::EndTerminals));

    case.call(UserCall::Archive(false));
    assert_eq!(case.try_input(Input::TerminalOpening), Err(Refusal::TerminalEnding));

    case.finish_job(JobOutcome::Done).call(UserCall::Archive(true));
    assert_eq!(next_kind(&case), Some(JobKind::RemoveWorktree));
}

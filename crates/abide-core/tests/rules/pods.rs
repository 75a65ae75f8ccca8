use abide_core::model::{JobKind, JobOutcome, Move, Moved, Place, Placement, Pod, Worktree};
use abide_core::{Input, Refusal, UserCall, may_make_volume};

use crate::case::Case;

fn pod(name: &str) -> Pod {
    Pod { context: "work".into(), namespace: "agents".into(), name: name.into() }
}

fn move_to(name: &str, abandons: bool) -> UserCall {
    let placement = Placement {
        machine: "cluster".into(),
        pod: Some(pod(name)),
        home: "/far".into(),
        project: Some("/dir".into()),
    };
    let worktree = Worktree {
        project: "/repository".into(),
        root: "/checkout".into(),
        branch: "abide/thread".into(),
        base: "commit".into(),
        is_branch_renamed: false,
        base_branch: None,
        snapshot: None,
    };
    let to = Place { placement: Some(placement), dir: "/checkout".into(), worktree: Some(worktree) };
    UserCall::MoveToMachine(Box::new(Move { to, abandons }))
}

/// Starts the first job of such a kind, and gives it this outcome.
fn finish(case: &mut Case, is_it: impl Fn(&JobKind) -> bool, outcome: JobOutcome) {
    let id = case.thread.jobs.iter().find(|job| is_it(&job.kind)).unwrap().id;
    case.input(Input::JobStarted(id));
    case.input(Input::JobDone { id, outcome });
}

fn arrive(case: &mut Case) {
    finish(case, |kind| matches!(kind, JobKind::Move(_)), JobOutcome::Moved(Box::<Moved>::default()));
}

fn leave(case: &mut Case, outcome: JobOutcome) {
    finish(case, |kind| matches!(kind, JobKind::Leave(_)), outcome);
}

/// A thread with no agent, which has moved into the pod `first`.
fn in_pod() -> Case {
    let mut case = Case::working();
    case.call(UserCall::Stop(abide_core::model::StopScope::Thread)).exit();
    arrive(case.call(move_to("first", false)));
    leave(&mut case, JobOutcome::Done);
    case.does_jobs = false;
    case
}

fn may_make(case: &Case, name: &str) -> bool {
    may_make_volume(&pod(name), [&case.thread].into_iter())
}

fn pods_being_removed(case: &Case) -> Vec<String> {
    let pod_of =
        |kind: &JobKind| if let JobKind::RemovePod(machine) = kind { machine.pod.clone() } else { None };
    case.thread.jobs.iter().filter_map(|job| Some(pod_of(&job.kind)?.name)).collect()
}

#[test]
fn a_volume_is_made_only_where_the_journal_knows_of_no_files() {
    let mut case = Case::working();
    case.call(move_to("first", false));
    assert!(may_make(&case, "first"));
    assert!(!may_make(&case, "other"));

    let mut case = in_pod();
    assert!(!may_make(case.send("more"), "first"), "a volume that is out of sight is not replaced");

    let mut case = in_pod();
    finish(case.call(UserCall::Archive(true)), |kind| *kind == JobKind::RemoveWorktree, JobOutcome::Done);
    assert!(!may_make(&case, "first"), "looking at an archived thread makes nothing");
    assert!(may_make(case.send("more"), "first"));
}

#[test]
fn a_pod_is_removed_after_its_checkout_and_not_if_that_is_kept() {
    let is_removal = |kind: &JobKind| *kind == JobKind::RemoveWorktree;
    let mut case = in_pod();
    finish(case.call(UserCall::Archive(true)), is_removal, JobOutcome::Failed("it has work".into()));
    assert_eq!(pods_being_removed(&case), [""; 0]);

    finish(case.call(UserCall::Archive(true)), is_removal, JobOutcome::Done);
    assert_eq!(pods_being_removed(&case), ["first"]);
    assert!(!case.thread.has_work_in(&pod("first")));
    assert!(case.send("more").thread.has_work_in(&pod("first")), "the removal then leaves it alone");
}

#[test]
fn only_a_thread_that_abandons_its_pod_gets_another_in_the_same_cluster() {
    let mut case = in_pod();
    assert_eq!(case.refusal(move_to("second", false)), Refusal::AlreadyThere("cluster".into()));
    arrive(case.call(move_to("second", true)));
    assert_eq!(case.thread.machine_id().pod, Some(pod("second")));
    leave(&mut case, JobOutcome::Done);
    assert_eq!(pods_being_removed(&case), ["first"]);
}

//! What the journal knows of the files in a pod, and so whether a missing volume is made anew.

use abide_core::model::{
    EnvironmentRecord, JobKind, JobOutcome, Move, Place, Placement, Pod, StopScope, Worktree,
};
use abide_core::{Event, Input, UserCall, may_make_volume};

use crate::case::Case;
use crate::family::Family;

fn pod() -> Pod {
    Pod { context: "work".into(), namespace: "agents".into(), name: "pod".into() }
}

fn placement() -> Placement {
    Placement {
        machine: "cluster".into(),
        pod: Some(pod()),
        home: "/far".into(),
        project: Some("/dir".into()),
    }
}

fn checkout() -> Worktree {
    Worktree {
        project: "/repository".into(),
        root: "/checkout".into(),
        branch: "abide/thread".into(),
        base: "commit".into(),
        is_branch_renamed: false,
        base_branch: None,
        snapshot: None,
    }
}

fn may_make(cases: &[&Case]) -> bool {
    may_make_volume(&pod(), cases.iter().map(|case| &case.thread))
}

/// A thread that is about to launch an agent in a pod, where it has no checkout yet.
fn new_in_pod() -> Case {
    let mut case = Case::new();
    // A launch that finds the same environment as the last one has no other reason for an event.
    case.record(Event::EnvironmentSeen(EnvironmentRecord::default()));
    case.record(Event::WorktreeChosen(checkout()));
    case.record(Event::Placed(placement()));
    case
}

/// A parent and a child that have moved into the pod together, and have no agents.
fn family_in_pod() -> Family {
    let mut family = Family::with(1);
    family.on(0, |parent| parent.call(UserCall::Stop(StopScope::Thread)));
    family.on(1, Case::exit).on(0, Case::exit);

    let to = Place { placement: Some(placement()), dir: "/checkout".into(), worktree: Some(checkout()) };
    family.on(0, |parent| parent.call(UserCall::MoveToMachine(Box::new(Move { to, abandons: false }))));
    let id = family[0].thread.move_under_way().unwrap().0.id;
    family.on(0, |parent| parent.input(Input::JobStarted(id)));
    family.on(0, |parent| parent.input(Input::JobDone { id, outcome: JobOutcome::Moved(Box::default()) }));
    family
}

fn archive_and_remove_checkout(family: &mut Family) {
    family[0].does_jobs = false;
    family.on(0, |parent| parent.call(UserCall::Archive(true)));
    let id = family[0].thread.jobs.iter().find(|job| job.kind == JobKind::RemoveWorktree).unwrap().id;
    family.on(0, |parent| parent.input(Input::JobStarted(id)).finish_job(JobOutcome::Done));
}

#[test]
fn a_checkout_that_was_called_off_does_not_keep_a_volume_from_being_made() {
    let mut case = new_in_pod();
    case.does_jobs = false;
    case.input(Input::WorktreeMissing).stop().send("again");
    assert!(may_make(&[&case]));
}

/// A power cut can undo the job that made the checkout, and the next launch then finds that ready.
#[test]
fn a_volume_is_not_replaced_once_an_agent_has_been_launched_on_it() {
    let mut case = new_in_pod();
    case.input(Input::Launching(EnvironmentRecord::default()));
    assert!(!may_make(&[&case]));
}

#[test]
fn a_child_that_moved_with_its_parent_does_not_claim_the_files_that_were_removed() {
    let mut family = family_in_pod();
    archive_and_remove_checkout(&mut family);
    family.on(0, |parent| parent.send("more")).on(1, |child| child.send("more"));
    assert!(may_make(&[&family[0], &family[1]]));
}

#[test]
fn a_child_gets_a_volume_only_if_its_parent_knows_of_no_files() {
    let mut family = family_in_pod();
    family.on(1, |child| child.send("more"));
    assert!(!may_make(&[&family[0], &family[1]]));
    assert!(!may_make(&[&family[1]]));

    let mut family = family_in_pod();
    archive_and_remove_checkout(&mut family);
    family.on(1, |child| child.send("more"));
    assert!(!family[0].thread.has_work_in(&pod()));
    assert!(may_make(&[&family[0], &family[1]]));
}

//! Which jobs and launches the engine hands out, and when.

use abide_agents::Protocol;
use abide_core::model::{EnvironmentRecord, Id, JobKind, JobOutcome, StopScope, Worktree};
use abide_core::{Death, Input, NewThread, UserCall};
use abide_engine::{AgentPlan, Engine, Start};
use abide_journal::{Journal, ThreadNumber};
use simulator::{Scribe, launch_for, new_engine, prepare_launch, whole_page};

use crate::support::{NOW, call, draft, engine_in_memory, new_thread};

const WORKTREE: &str = "/worktree";

fn create_with_worktree(engine: &mut Engine) -> ThreadNumber {
    let worktree = Worktree {
        project: "/project".into(),
        root: WORKTREE.into(),
        branch: "branch".into(),
        base: "commit".into(),
        is_branch_renamed: false,
        base_branch: None,
        snapshot: None,
    };
    let new = NewThread { dir: WORKTREE, worktree: Some(worktree), ..new_thread("owner") };
    engine.create(NOW, new, None).unwrap().thread
}

/// Makes a thread that works in the other's worktree, and is no child of it.
fn create_guest(engine: &mut Engine) -> ThreadNumber {
    engine.create(NOW, NewThread { dir: WORKTREE, ..new_thread("guest") }, None).unwrap().thread
}

fn agent_plan(engine: &mut Engine, number: ThreadNumber) -> AgentPlan {
    engine.plan(NOW, number).unwrap().agent
}

fn planned_job(engine: &mut Engine, number: ThreadNumber, kind: JobKind) -> Option<Id> {
    let jobs = engine.plan(NOW, number).unwrap().jobs;
    jobs.iter().find(|job| job.kind == kind).map(|job| job.id)
}

fn record_death(engine: &mut Engine, number: ThreadNumber) {
    engine.died(NOW, number, Death::default(), true).unwrap();
}

/// The launch waited for the removal, and the removal for the end of an agent that had not been launched.
#[test]
fn a_thread_that_is_put_away_before_its_launch_gets_no_agent_and_its_removal_goes_on() {
    for put_away in [UserCall::Archive(true), UserCall::Delete] {
        let mut engine = engine_in_memory();
        let number = create_with_worktree(&mut engine);
        call(&mut engine, number, put_away);

        assert!(matches!(agent_plan(&mut engine, number), AgentPlan::Follow { .. }));
        record_death(&mut engine, number);
        assert!(planned_job(&mut engine, number, JobKind::RemoveWorktree).is_some());
    }
}

/// A call that failed dropped its thread from the cache, where the engine looks for work on worktrees.
#[test]
fn a_refused_call_does_not_hide_that_a_worktree_is_being_made() {
    let mut engine = engine_in_memory();
    let owner = create_with_worktree(&mut engine);
    engine.input(NOW, owner, Input::WorktreeMissing).unwrap();
    let guest = create_guest(&mut engine);
    assert_eq!(agent_plan(&mut engine, guest), AgentPlan::Wait);

    engine.call(NOW, owner, vec![UserCall::Send(draft(""))], None).unwrap_err();
    assert_eq!(agent_plan(&mut engine, guest), AgentPlan::Wait);

    engine.call(NOW, guest, vec![UserCall::Send(draft(""))], None).unwrap_err();
    let job = planned_job(&mut engine, owner, JobKind::MakeWorktree).unwrap();
    engine.finish_job(NOW, owner, job, JobOutcome::WorktreeMade { missing: Vec::new() }).unwrap();
    assert!(engine.news.woken.contains_key(&guest));
}

/// Only threads that were not archived counted, and an archived one's agent takes a moment to end.
#[test]
fn a_removal_waits_for_the_agent_of_an_archived_thread_in_the_worktree() {
    let mut engine = engine_in_memory();
    let owner = create_with_worktree(&mut engine);
    let guest = create_guest(&mut engine);
    prepare_launch(&mut engine, NOW, owner, Protocol::Demo, 0);
    prepare_launch(&mut engine, NOW, guest, Protocol::Demo, 1);
    call(&mut engine, owner, UserCall::Archive(true));
    record_death(&mut engine, owner);
    let removal = planned_job(&mut engine, owner, JobKind::RemoveWorktree).unwrap();

    call(&mut engine, guest, UserCall::Archive(true));
    assert!(!engine.start_worktree_removal(NOW, owner, removal).unwrap());
    assert_eq!(planned_job(&mut engine, owner, JobKind::RemoveWorktree), None);

    record_death(&mut engine, guest);
    assert!(engine.news.woken.contains_key(&owner));
    assert_eq!(planned_job(&mut engine, owner, JobKind::RemoveWorktree), Some(removal));
    assert!(engine.start_worktree_removal(NOW, owner, removal).unwrap());
}

/// A host can die between the commit of a deletion and its flush. A power cut would then bring the thread
/// back, without the files that the next host had deleted.
#[test]
fn a_deletion_is_on_the_disk_before_it_is_handed_out() {
    let mut engine = engine_in_memory();
    let mut scribe = Scribe::begin(&mut engine, 0, "go");
    scribe.end_turn().die();
    let number = scribe.number;
    engine.input(NOW, number, Input::User(UserCall::Delete)).unwrap();

    assert!(planned_job(&mut engine, number, JobKind::Delete).is_some());
    assert!(engine.journal.is_flushed());
}

/// The stop is known by the thread's last event, and was void once a power cut had taken that event away.
#[test]
fn a_stop_that_the_journal_had_no_room_for_outlasts_a_power_cut() {
    let mut engine = engine_in_memory();
    let mut scribe = Scribe::begin(&mut engine, 0, "go");
    scribe.say("unflushed").commit();
    let number = scribe.number;
    engine.journal.refuse_writes(true).unwrap();
    let stops = engine.stop_unstored(NOW, number).unwrap();

    assert!(engine.journal.is_flushed());
    let mut next_engine = new_engine(Journal::in_memory(Some(&engine.journal)).unwrap());
    assert!(next_engine.recall_stop(&stops[0]));
}

/// Nothing is begun while a host drains, and a revived host left such a thread as it found it.
#[test]
fn a_revived_host_takes_up_a_message_that_came_while_the_last_one_drained() {
    let mut engine = engine_in_memory();
    engine.drain();
    let number = engine.create(NOW, new_thread("thread"), None).unwrap().thread;

    let mut engine = new_engine(engine.journal.reopen().unwrap());
    assert_eq!(engine.take_over(NOW, Start::Revive).unwrap(), []);
    assert!(matches!(agent_plan(&mut engine, number), AgentPlan::Launch { .. }));
}

/// The host takes a moment from reading the plan to preparing the launch.
#[test]
fn a_launch_is_not_prepared_once_its_thread_has_been_deleted() {
    let mut engine = engine_in_memory();
    let number = engine.create(NOW, new_thread("thread"), None).unwrap().thread;
    let launch = engine.look(number, |thread| launch_for(thread, Protocol::Demo, 0)).unwrap();
    call(&mut engine, number, UserCall::Delete);

    let environment = EnvironmentRecord::default();
    assert!(!engine.prepare_launch(NOW, number, environment, launch.record, launch.handshake).unwrap());
}

/// The stop keeps the worktree from being made, so nothing else would ever commit for this thread.
#[test]
fn a_stop_that_the_journal_had_no_room_for_is_due_until_it_is_stored() {
    let mut engine = engine_in_memory();
    let number = create_with_worktree(&mut engine);
    engine.input(NOW, number, Input::WorktreeMissing).unwrap();
    engine.stop_unstored(NOW, number).unwrap();
    assert_eq!(engine.plan(NOW, number).unwrap().wake_in_ms, Some(0));

    engine.advance(NOW, number).unwrap();
    let plan = engine.plan(NOW, number).unwrap();
    assert_eq!(plan.wake_in_ms, None);
    assert!(!plan.is_live);
}

#[test]
fn the_wait_for_a_worktree_that_no_agent_gets_to_use_is_not_counted_as_work() {
    let later = NOW.plus(60_000);
    for is_stopped in [false, true] {
        let mut engine = engine_in_memory();
        let number = create_with_worktree(&mut engine);
        engine.input(NOW, number, Input::WorktreeMissing).unwrap();
        if is_stopped {
            engine.call(later, number, vec![UserCall::Stop(StopScope::Thread)], None).unwrap();
        } else {
            let job = planned_job(&mut engine, number, JobKind::MakeWorktree).unwrap();
            engine.finish_job(later, number, job, JobOutcome::Failed("no room".into())).unwrap();
        }
        assert_eq!(whole_page(&engine, later, number, false).responses[0].worked_ms, 0);
    }
}

/// The deletion may be about to finish, and would leave a new removal half done.
#[test]
fn archiving_a_thread_that_is_being_deleted_adds_no_removal() {
    let mut engine = engine_in_memory();
    let number = create_with_worktree(&mut engine);
    call(&mut engine, number, UserCall::Delete);
    record_death(&mut engine, number);
    let removal = planned_job(&mut engine, number, JobKind::RemoveWorktree).unwrap();
    engine.finish_job(NOW, number, removal, JobOutcome::Done).unwrap();

    call(&mut engine, number, UserCall::Archive(true));
    assert_eq!(planned_job(&mut engine, number, JobKind::RemoveWorktree), None);
}

/// Only the end of an agent woke a removal that waited, and this agent goes on.
#[test]
fn a_waiting_removal_is_woken_when_the_thread_that_it_waits_for_is_brought_back() {
    let mut engine = engine_in_memory();
    let owner = create_with_worktree(&mut engine);
    let guest = create_guest(&mut engine);
    prepare_launch(&mut engine, NOW, guest, Protocol::Demo, 0);
    call(&mut engine, guest, UserCall::Archive(true));
    call(&mut engine, owner, UserCall::Archive(true));
    record_death(&mut engine, owner);
    assert_eq!(planned_job(&mut engine, owner, JobKind::RemoveWorktree), None);

    call(&mut engine, guest, UserCall::Archive(false));
    assert!(engine.news.woken.contains_key(&owner));
}

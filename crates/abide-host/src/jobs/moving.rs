//! Moving a thread to another machine. Everything goes by way of the host's own, which so has all of it too.
//!
//! Until the last commit, the thread is where it was and nothing there has changed. So a failure at any step only
//! has it go on there, and a crash has the next host take the steps again.

use std::sync::Arc;
use std::time::Instant;

use abide_cluster::LONG_PATIENCE;
use abide_core::Thread;
use abide_core::model::{
    EnvironmentRecord, JobKind, JobOutcome, LeftBehind, MachineId, Move, Moved, MovedThread, Worktree,
};
use abide_core::problem::{Code, Problem, Result};
use abide_engine::Engine;
use abide_journal::ThreadNumber;
use abide_machine::{
    AdoptHistory, DigestCopies, FindUncopied, FindWorkAtHome, FolderKind, GitDir, GitSettings, InspectFolder,
    Machine, MakeWorktree, Preparation, ReadWork, SetBranch, TakeSnapshot, TakeUpWork, ThreadRepository,
    Work, WorktreePlace,
};

use super::JobRun;
use super::worktree::send_copies;
use crate::carrying::Route;
use crate::checkouts::{bring_work_home, preparing, send_repository};
use crate::contact::Redialing;
use crate::crash;
use crate::environment::Environment;
use crate::environments::login_dir;
use crate::histories::uuid_for;
use crate::host::Host;
use crate::installed::InstalledAgents;
use crate::repositories::repository_of;

struct Moving<'a> {
    job: &'a JobRun<'a>,
    host: &'a Host,
    wanted: &'a Move,
    worktree: &'a Worktree,
    /// It is `None` if that machine is being abandoned.
    source: Option<Arc<dyn Machine>>,
    target: Arc<dyn Machine>,
    /// The target's.
    environment: Environment,
}

/// The thread's files, as they are to be on the target.
struct Files {
    /// It is `None` if the machine that is being abandoned has sent nothing home.
    work: Option<Work>,
    old_top: String,
}

pub async fn carry_out(job: &JobRun<'_>, wanted: &Move) -> Result<()> {
    let JobRun { host, number, id } = *job;
    let (moved, environment) = match try_to_move(job, wanted).await {
        Ok(Some(arrived)) => arrived,
        Ok(None) => return Ok(()),
        Err(Problem { message, hint, .. }) => {
            return job.finish(JobOutcome::MoveFailed { why: message, next_step: hint }).await;
        }
    };
    crash::point("move-sent");

    let environments = host.environments.clone();
    let finished = host.store.change(move |engine, now| {
        let members = engine.threads_moving_with(number)?;
        engine.finish_move(now, number, id, moved)?;
        crash::point("move-committed");
        for (member, _) in members {
            environments.set(engine, member, environment.clone());
        }
        Ok(())
    });
    finished.await
}

/// It gives `None` if the move has been called off.
async fn try_to_move(job: &JobRun<'_>, wanted: &Move) -> Result<Option<(Moved, Environment)>> {
    let JobRun { host, number, id } = *job;
    let thread = host.store.thread(number).await?;
    let no_worktree = || Code::Internal.problem("the move has no worktree", "please report it");
    let target = reach_target(host, &wanted.to.machine_id(), !thread.is_paused_for_move()).await?;
    let moving = Moving {
        job,
        host,
        wanted,
        worktree: wanted.to.worktree.as_ref().ok_or_else(no_worktree)?,
        source: if wanted.abandons { None } else { Some(host.machines.of(&thread).await?) },
        environment: Environment::of_login_shell(&target, login_dir(&wanted.to)).await?,
        target,
    };

    if !thread.is_paused_for_move() {
        moving.make_target_ready(&thread).await?;
        crash::point("move-prepared");
        if !host.store.change(move |engine, now| engine.start_move(now, number, id)).await? {
            return Ok(None);
        }
        crash::point("move-paused");
    }
    let members = moving.wait_until_at_rest().await?;
    let moved = moving.send_the_rest(&members).await?;
    Ok(Some((moved, moving.environment)))
}

/// A cluster may have to add a node for a new pod. That is waited for, if the agent works on meanwhile.
async fn reach_target(host: &Host, id: &MachineId, may_wait: bool) -> Result<Arc<dyn Machine>> {
    let began = Instant::now();
    let mut redialing = Redialing::default();
    loop {
        match host.machines.reach(id).await {
            Err(_) if may_wait && id.pod.is_some() && began.elapsed() < LONG_PATIENCE => {
                redialing.wait().await
            }
            // The usual hint is for a pod that stays.
            Err(problem) if id.pod.is_some() => {
                return Err(Problem { hint: "move it again later".into(), ..problem });
            }
            reached => return reached,
        }
    }
}

impl Moving<'_> {
    /// All that can be done while the agent still works. The set-up runs on the files as they are by now.
    async fn make_target_ready(&self, thread: &Thread) -> Result<()> {
        let Self { host, target, wanted, .. } = self;
        let files = self.send_files(thread).await?;
        self.carry_history(&thread.id).await?;

        let place = WorktreePlace { worktree: self.worktree.clone(), dir: wanted.to.dir.clone() };
        let folder =
            target.ask(InspectFolder { dir: place.dir.clone(), worktree: Some(place.clone()) }).await?;
        if !folder.needs_worktree {
            return Ok(());
        }
        let has_checkout =
            target.ask(InspectFolder { dir: self.worktree.root.clone(), worktree: None }).await?.has_dir;
        if let Some(work) = &files.work
            && !has_checkout
        {
            self.set_branch(work).await?;
        }
        let config = host.config.load().await?;
        let env = self.environment.for_agent(&config.agent(&thread.agent)?, &place.dir);
        let checkout = MakeWorktree {
            place: place.clone(),
            preparation: Preparation::default(),
            env: env.clone(),
            only_files: true,
            is_for_move: true,
        };
        target.ask(checkout).await?;
        self.take_up(thread, &files).await?;

        let preparation = send_copies(self.job, target, &config, &wanted.to, &thread.id).await?;
        let set_up = MakeWorktree { place, preparation, env, only_files: false, is_for_move: true };
        for path in target.ask(set_up).await? {
            self.job.warn(format!("Did not copy {path}: the project has no such file.")).await?;
        }
        Ok(())
    }

    async fn set_branch(&self, work: &Work) -> Result<()> {
        let branch = self.worktree.branch.clone();
        let repository = GitDir { dir: self.worktree.project.clone(), git: GitSettings::default() };
        let request = SetBranch { repository, branch: branch.clone(), work: work.clone(), is_for_move: true };
        if self.target.ask(request).await? {
            return Ok(());
        }
        let message = format!(
            "on {}, the branch {branch} is checked out, or has commits of its own",
            self.target.name()
        );
        Err(Code::Conflict.problem(message, "switch away from it or rename it, and move again"))
    }

    /// Returns the threads that move, once none has an agent or a job on the old machine. The first is the job's own.
    async fn wait_until_at_rest(&self) -> Result<Vec<(ThreadNumber, Thread)>> {
        let number = self.job.number;
        let abandons = self.wanted.abandons;
        let at_rest = self.host.store.wait_for(move |engine: &Engine| {
            let members = match engine.threads_moving_with(number) {
                Ok(members) => members,
                Err(problem) => return Some(Err(problem)),
            };
            let is_at_rest = |thread: &Thread| thread.process.is_none() && thread.next_job(false).is_none();
            let may_go = abandons || members.iter().all(|(_, thread)| is_at_rest(thread));
            may_go.then_some(Ok(members))
        });
        let Some(source) = &self.source else { return at_rest.await };
        tokio::select! {
            members = at_rest => members,
            problem = source.until_lost() => Err(problem),
            // Failing now spares the command that is still running.
            problem = self.target.until_lost() => Err(problem),
        }
    }

    async fn send_the_rest(&self, members: &[(ThreadNumber, Thread)]) -> Result<Moved> {
        let thread = self.host.store.thread(self.job.number).await?;
        let files = self.send_files(&thread).await?;
        crash::point("move-half-sent");
        self.take_up(&thread, &files).await?;

        let left_behind = self.left_behind(&thread, &files).await?;
        let mut moved = Moved { old_top: files.old_top, left_behind, ..Moved::default() };
        for (number, member) in members {
            if *number != self.job.number {
                self.carry_snapshots(&member.id).await?;
            }
            moved.threads.insert(member.id.clone(), self.send_conversation(*number, member).await?);
        }
        Ok(moved)
    }

    /// A file that `copy` has put in place on the target is not missing there, unless the two differ.
    async fn left_behind(&self, thread: &Thread, files: &Files) -> Result<LeftBehind> {
        let Some(work) = &files.work else { return Ok(LeftBehind::default()) };
        let mut left = work.left_behind.clone();
        let config = self.host.config.load().await?;
        let preparation = preparing(self.host, &config, &self.wanted.to, &thread.id).await?.there;
        if left.files.is_empty() || preparation.copy.is_empty() {
            return Ok(left);
        }

        let place = WorktreePlace { worktree: self.worktree.clone(), dir: self.wanted.to.dir.clone() };
        let copies = self.target.ask(DigestCopies { place, preparation }).await?;
        match &self.source {
            Some(source) => {
                let top = files.old_top.clone();
                left.files = source.ask(FindUncopied { top, paths: left.files, copies }).await?;
            }
            // An abandoned machine's files cannot be compared.
            None => left.files.retain(|path| !copies.contains_key(path)),
        }
        Ok(left)
    }

    /// Gives the target the thread's commits and snapshots, up to its files as they are now.
    async fn send_files(&self, thread: &Thread) -> Result<Files> {
        let host = self.host;
        let files = match &self.source {
            Some(source) => {
                let repository = repository_of(&host.environments, self.job.number, thread).await?;
                let taken = source.ask(TakeSnapshot(repository.clone())).await?;
                let branch = self.worktree.branch.clone();
                let work = source
                    .ask(ReadWork { repository, snapshot: taken.tree, branch, is_for_move: true })
                    .await?;
                bring_work_home(host, source, thread, &work).await?;
                Files { work: Some(work), old_top: taken.top }
            }
            None => Files {
                work: host.machines.local.ask(FindWorkAtHome(thread.id.clone())).await?,
                old_top: thread.worktree.as_ref().map_or(&thread.dir, |worktree| &worktree.root).clone(),
            },
        };
        let commits: Vec<&str> = files.work.iter().map(|work| work.staged.as_str()).collect();
        send_repository(host, &self.target, &self.wanted.to, &commits).await?;
        self.outward().carry_snapshots(&thread.id).await?;
        Ok(files)
    }

    async fn take_up(&self, thread: &Thread, files: &Files) -> Result<()> {
        let Some(work) = files.work.clone() else { return Ok(()) };
        let mut config = self.environment.variables.clone();
        let path = config.get("PATH").cloned();
        config.retain(|name, _| GitSettings::configures_git(name));
        let git = GitSettings { path, config: Some(config) };
        let repository = ThreadRepository { thread: thread.id.clone(), dir: self.worktree.root.clone(), git };
        self.target.ask(TakeUpWork { repository, branch: self.worktree.branch.clone(), work }).await
    }

    async fn send_conversation(&self, number: ThreadNumber, thread: &Thread) -> Result<MovedThread> {
        let host = self.host;
        let dir = &self.wanted.to.dir;
        let config = host.config.load().await?;
        let agent = config.agent(&thread.agent)?;
        if thread.has_work_in_hand() {
            InstalledAgents::find(&self.target, &config, &self.environment, dir).await?.command_of(&agent)?;
        }
        if self.source.is_some() {
            host.histories.import_all(number, thread, &agent, None).await?;
        }
        let _alone = host.histories.locks.lock(number).await;
        self.carry_history(&thread.id).await?;

        let environment: EnvironmentRecord = self.environment.record(&self.target, &agent, dir, None).await?;
        let mut session = None;
        // The old machine may return and send its newest history only after the older one has gone to the target.
        let is_outdated =
            self.wanted.abandons && thread.jobs.iter().any(|job| job.kind == JobKind::CopyHistory);
        if !is_outdated
            && let Some(mut source) = host.histories.session_of(number, thread, &agent).await?
            && let Some(agent_home) = &environment.agent_home
        {
            source.histories.home = agent_home.into();
            let uuid = uuid_for(&thread.id, self.job.id, thread.moves.paused_at.unwrap_or_default());
            let adoption = || AdoptHistory { source: source.clone(), dir: dir.clone(), uuid: uuid.clone() };
            session = self.target.ask(adoption()).await?;
            // It is quicker to make the same session at home too, than to bring it there.
            if !self.target.is_local() {
                host.machines.local.ask(adoption()).await?;
            }
        }
        Ok(MovedThread { environment, session, last_sign: None })
    }

    async fn carry_history(&self, thread: &str) -> Result<()> {
        if let Some(homeward) = self.homeward() {
            homeward.carry_files(FolderKind::Histories, thread).await?;
        }
        self.outward().carry_files(FolderKind::Histories, thread).await
    }

    async fn carry_snapshots(&self, thread: &str) -> Result<()> {
        if let Some(homeward) = self.homeward() {
            homeward.carry_snapshots(thread).await?;
        }
        self.outward().carry_snapshots(thread).await
    }

    fn homeward(&self) -> Option<Route<'_>> {
        Some(Route { from: self.source.as_ref()?, to: &self.host.machines.local })
    }

    fn outward(&self) -> Route<'_> {
        Route { from: &self.host.machines.local, to: &self.target }
    }
}

//! A thread's branch as the host's own machine has it. That has the user's repository and their credentials, so
//! merging and pushing are done there, wherever the thread is.

use abide_agents::Variables;
use abide_core::model::{BranchNews, RemoteBranch, Worktree};
use abide_core::problem::{Code, Result};
use abide_core::view::BranchFacts;
use abide_core::{Input, Thread};
use abide_forge::Forge;
use abide_journal::ThreadNumber;
use abide_machine::{
    BranchState, CompareBranch, Comparison, Fetch, FindBranchTip, FindRemote, FindTrackedCommit,
    FindWorkAtHome, FindWorkflowChanges, GitDir, ReadBranch, Remote, TakeSnapshot, UsersGit,
};

use crate::checkouts::{bring_home, git_at_home};
use crate::environment::Environment;
use crate::host::Host;
use crate::repositories::{recorded_git_settings, repository_of, require_dir, worktree_of};

pub struct ThreadBranch<'a> {
    pub host: &'a Host,
    pub number: ThreadNumber,
    pub thread: Thread,
    pub worktree: Worktree,
    project: String,
}

/// All that git says of a branch.
pub struct BranchLook {
    pub state: BranchState,
    pub remote: Option<Remote>,
    pub has_forge: bool,
    pub comparison: Comparison,
}

impl BranchLook {
    pub fn facts(&self) -> BranchFacts<'_> {
        BranchFacts {
            commit: &self.state.commit,
            has_uncommitted: self.state.has_uncommitted,
            commits_ahead: self.comparison.commits_ahead,
            commits_behind: self.comparison.commits_behind,
            is_merged_work: self.comparison.is_merged_work,
            has_forge: self.has_forge,
        }
    }
}

impl<'a> ThreadBranch<'a> {
    pub async fn of(host: &'a Host, number: ThreadNumber) -> Result<Self> {
        let thread = host.store.thread(number).await?;
        let worktree = thread.require_own_branch()?.clone();
        let Some(project) = thread.project_at_home().map(String::from) else {
            let message = format!("its repository is only on {}", thread.machine());
            return Err(Code::Conflict.problem(message, "run git there, with `abide exec`"));
        };
        Ok(Self { host, number, thread, worktree, project })
    }

    pub fn base(&self) -> Result<&str> {
        self.worktree.base_name().ok_or_else(|| {
            let hint = "use git in its worktree, or start a thread with `--base BRANCH`";
            Code::Conflict.problem("the thread started from a commit that is on no branch", hint)
        })
    }

    pub fn project(&self) -> GitDir {
        if self.thread.is_local() {
            GitDir { dir: self.project.clone(), git: recorded_git_settings(&self.thread) }
        } else {
            git_at_home(&self.project)
        }
    }

    pub async fn users_git(&self) -> Result<UsersGit> {
        Ok(UsersGit { dir: self.project.clone(), env: self.environment().await? })
    }

    async fn environment(&self) -> Result<Variables> {
        if let Some(callers) = self.host.forges.environment(self.number) {
            return Ok(callers);
        }
        let environment = if self.thread.is_local() {
            self.host.environments.known_or_login_shell(self.number, &self.thread).await?
        } else {
            Environment::of_login_shell(&self.host.machines.local, &self.project).await?
        };
        Ok(environment.variables)
    }

    /// Asks the worktree, follows a renamed branch, and brings its commits home.
    pub async fn read(&mut self) -> Result<BranchState> {
        let host = self.host;
        let machine = host.machines.of(&self.thread).await?;
        require_dir(&machine, &self.thread).await?;
        let place = worktree_of(&self.thread).expect("it has a branch of its own");
        let state = machine.ask(ReadBranch { place, git: recorded_git_settings(&self.thread) }).await?;
        self.follow_rename(&state.branch).await?;
        if self.thread.is_local() || self.commit_at_home().await? == Some(state.commit.clone()) {
            return Ok(state);
        }
        let repository = repository_of(&host.environments, self.number, &self.thread).await?;
        let taken = machine.ask(TakeSnapshot(repository)).await?;
        bring_home(host, self.number, &self.thread, &taken.tree).await?;
        Ok(state)
    }

    /// The same, but it starts no pod and asks no machine that is known to be out of reach.
    pub async fn read_if_at_hand(&mut self) -> Result<BranchState> {
        let is_at_hand =
            self.thread.is_local() || self.host.machines.linked(&self.thread.machine_id()).is_some();
        if is_at_hand {
            return self.read().await;
        }
        let commit = self.commit_at_home().await?.unwrap_or(self.worktree.base.clone());
        Ok(BranchState { branch: self.worktree.branch.clone(), commit, has_uncommitted: false })
    }

    /// The branch's tip. For a thread on another machine, that is the last which has come home.
    pub async fn commit_at_home(&self) -> Result<Option<String>> {
        let local = &self.host.machines.local;
        if self.thread.is_local() {
            let branch = format!("refs/heads/{}", self.worktree.branch);
            return local.ask(FindBranchTip { repository: self.project(), branch }).await;
        }
        Ok(local.ask(FindWorkAtHome(self.thread.id.clone())).await?.and_then(|work| work.own_tip))
    }

    pub async fn follow_rename(&mut self, name: &str) -> Result<()> {
        if name == self.worktree.branch {
            return Ok(());
        }
        // Otherwise another machine could have abide move any branch of the user's.
        let namesake = FindBranchTip { repository: self.project(), branch: format!("refs/heads/{name}") };
        if !self.thread.is_local() && self.host.machines.local.ask(namesake).await?.is_some() {
            let message = format!("its branch has been renamed to {name}, which is another branch here");
            return Err(Code::Conflict.problem(message, "rename it again there"));
        }
        self.report(BranchNews::Renamed(name.into())).await?;
        *self = Self::of(self.host, self.number).await?;
        Ok(())
    }

    pub async fn look_at(&self, state: BranchState) -> Result<BranchLook> {
        let remote = self.remote().await?;
        let has_forge = self.has_forge(remote.as_ref()).await?;
        let request = CompareBranch {
            project: self.project(),
            worktree: self.worktree.clone(),
            commit: state.commit.clone(),
            remote: remote.as_ref().map(|remote| remote.name.clone()),
            has_pull_request: self.thread.open_pull_request().is_some(),
            merged: self.thread.merged_commit(),
        };
        let comparison = self.host.machines.local.ask(request).await?;
        Ok(BranchLook { state, remote, has_forge, comparison })
    }

    pub async fn remote(&self) -> Result<Option<Remote>> {
        let name = self.thread.branch.on_remote.as_ref().map(|on_remote| on_remote.remote.clone());
        let base = self.worktree.base_name().map(String::from);
        self.host.machines.local.ask(FindRemote { project: self.project(), name, base }).await
    }

    pub async fn has_forge(&self, remote: Option<&Remote>) -> Result<bool> {
        let config = self.host.config.last_good().await?;
        Ok(remote
            .is_some_and(|remote| Forge::of_remote(&remote.url, &config.forges, Variables::new()).is_some()))
    }

    /// It is `None` if the remote is on no forge that abide knows.
    pub async fn forge(&self) -> Result<Option<Forge>> {
        let Some(remote) = self.remote().await? else { return Ok(None) };
        let config = self.host.config.last_good().await?;
        Ok(Forge::of_remote(&remote.url, &config.forges, self.environment().await?))
    }

    /// Where a branch on the remote was when it was last fetched or pushed.
    pub async fn tracked_commit(&self, remote: &str, branch: &str) -> Result<Option<String>> {
        let request =
            FindTrackedCommit { project: self.project(), remote: remote.into(), branch: branch.into() };
        self.host.machines.local.ask(request).await
    }

    pub async fn fetch(&self, remote: &str, reference: String) -> Result<()> {
        let request = Fetch { project: self.users_git().await?, remote: remote.into(), reference };
        self.host.machines.local.ask(request).await
    }

    /// The files of CI's own that a push of `commit` would change, and that the user has not agreed to.
    pub async fn workflow_changes(&self, remote: &str, commit: &str) -> Result<Vec<String>> {
        let pushed = self.thread.branch.on_remote.as_ref().map(|on_remote| on_remote.commit.clone());
        let accepted = pushed.into_iter().chain(self.thread.branch.agreed_commit.clone()).collect();
        let request = FindWorkflowChanges {
            project: self.project(),
            worktree: self.worktree.clone(),
            commit: commit.into(),
            remote: remote.into(),
            accepted,
        };
        self.host.machines.local.ask(request).await
    }

    /// If the branch has been pushed to a forge by anybody, this has its pull request looked for.
    pub async fn notice_push_by_others(&self) -> Result<()> {
        if self.thread.open_pull_request().is_some() {
            return Ok(());
        }
        let Some(remote) = self.remote().await? else { return Ok(()) };
        let name = self.thread.name_on_remote().unwrap_or_default().to_owned();
        if self.has_forge(Some(&remote)).await?
            && let Some(commit) = self.tracked_commit(&remote.name, &name).await?
        {
            let on_remote = RemoteBranch { remote: remote.name, branch: name, commit, is_shared: true };
            self.report(BranchNews::FoundOnRemote(on_remote)).await?;
        }
        Ok(())
    }

    pub async fn report(&self, news: BranchNews) -> Result<()> {
        self.host.store.input(self.number, Input::Branch(news)).await
    }
}

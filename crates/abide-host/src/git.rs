//! The `git` program: snapshots of what threads change, diffs between them, and worktrees.

mod changes;
mod commit;
mod shown;
mod snapshot;
pub mod worktree;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use abide_core::Thread;
use abide_sys as sys;
use tokio::io::AsyncWriteExt;

use crate::environment::{self, GIT_CONFIG_PLACES, Variables};
use crate::helper::{self, despite_kills};
use abide_core::problem::{Code, Result};

#[derive(Clone)]
pub struct Git {
    dir: String,
    env: Variables,
    is_passive: bool,
}

impl Git {
    /// For looking. It runs no hook, and takes no lock that the user's own git could meet.
    pub fn passive(dir: &str, thread: &Thread) -> Self {
        let mut env = environment::bare();
        env.extend(
            thread.environment.iter().filter_map(|footprint| Some(("PATH".into(), footprint.path.clone()?))),
        );
        if let Some(places) = thread.environment.as_ref().and_then(|footprint| footprint.git.clone()) {
            env.retain(|name, _| !GIT_CONFIG_PLACES.contains(&name.as_str()));
            env.extend(places);
        }
        env.insert("GIT_OPTIONAL_LOCKS".into(), "0".into());
        Self { dir: dir.into(), env, is_passive: true }
    }

    /// For what the user asked for, with their hooks and identity. Nothing points it at another repository.
    pub fn users(dir: &str, mut env: Variables) -> Self {
        env.retain(|name, _| {
            !matches!(name.as_str(), "GIT_DIR" | "GIT_WORK_TREE" | "GIT_INDEX_FILE" | "GIT_COMMON_DIR")
        });
        Self { dir: dir.into(), env, is_passive: false }
    }

    /// Settings that are given in variables may hold secrets, so only an environment in memory has them.
    fn with_config_from(mut self, variables: Variables) -> Self {
        let is_config = |name: &str| GIT_CONFIG_PLACES.contains(&name) || name.starts_with("GIT_CONFIG_");
        self.env.retain(|name, _| !is_config(name));
        self.env.extend(variables.into_iter().filter(|(name, _)| is_config(name)));
        self
    }

    fn with(mut self, name: &str, path: &Path) -> Self {
        self.env.insert(name.into(), path.display().to_string());
        self
    }

    /// The same, at the top of its working tree.
    pub async fn at_top(self) -> Result<Self> {
        if !Path::new(&self.dir).ancestors().any(|dir| dir.join(".git").exists()) {
            return Err(Code::Setup
                .problem(format!("{} is not in a git repository", self.dir), "run `git init` there"));
        }
        Ok(Self { dir: self.line(&["rev-parse", "--show-toplevel"]).await?, ..self })
    }

    pub async fn line(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(args, &[]).await?).trim_end_matches('\n').into())
    }

    async fn has(&self, commit: &str) -> Result<bool> {
        let args = ["rev-parse", "--verify", "--end-of-options", &format!("{commit}^{{commit}}")];
        let ask = || async { self.output(&args, &[]).await.map(|output| helper::outcome(output.status)) };
        Ok(despite_kills(ask).await?.is_ok())
    }

    /// The commit that the next one would follow, or the empty tree before any.
    async fn parent_commit(&self) -> Result<String> {
        if self.has("HEAD").await? {
            self.line(&["rev-parse", "HEAD"]).await
        } else {
            self.line(&["mktree"]).await
        }
    }

    async fn output(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Output> {
        let mut command = std::process::Command::new("git");
        sys::detach(&mut command).current_dir(&self.dir).env_clear().envs(&self.env);
        if self.is_passive {
            command.args(
                [
                    "core.hooksPath=/dev/null",
                    "core.fsmonitor=false",
                    "core.splitIndex=false",
                    "core.safecrlf=false",
                ]
                .map(|set| ["-c", set])
                .as_flattened(),
            );
        }
        command.args(["-c", "core.quotePath=false", "--literal-pathspecs"]).args(args);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut git = tokio::process::Command::from(command).kill_on_drop(true).spawn().map_err(|error| {
            Code::Setup.problem(
                format!("cannot run git in {}: {error}", self.dir),
                "see that git is installed, and the directory is there",
            )
        })?;
        let mut stdin = git.stdin.take().expect("stdin is piped");
        // One that fails early reads nothing, and says why itself.
        let (_, output) = tokio::join!(async move { stdin.write_all(input).await }, git.wait_with_output());
        Ok(output?)
    }

    async fn run(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.output(args, input).await?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said =
            String::from_utf8_lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
        let message = format!(
            "git {} failed: {}",
            args[0].as_ref().display(),
            abide_core::model::clip(said.trim(), 2000)
        );
        Err(Code::Setup.problem(message, "mend what git names, and try again"))
    }

    /// The files that git neither tracks nor ignores.
    async fn untracked(&self) -> Result<Vec<PathBuf>> {
        let names = self.run(&["ls-files", "-z", "--others", "--exclude-standard"], &[]).await?;
        let names = names.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
    }
}

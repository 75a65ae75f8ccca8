//! Makes a worktree ready to work in. Any step may be cut off, and is then done again.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use abide_core::Thread;
use abide_core::model::{Worktree, clip};
use abide_keeper::Mask;
use abide_keeper::sys::{self, Signal};

use super::{copies, place, ready_file, tip_file};
use crate::config::Preparation;
use crate::environment::{self, Variables};
use crate::git::Git;
use crate::helper::{self, Outcome, despite_kills};
use crate::host::blocking;
use crate::problem::{Code, Result};

/// `$0` is the [`unfinished_file`]. The shell removes it, since the host may be gone by then. A git that
/// fails by itself leaves nothing half made.
const CHECK_OUT: &str =
    r#"git worktree add --force "$@"; status=$?; [ $status -gt 128 ] || rm -f "$0"; exit $status"#;

/// Returns what was to be copied and is not there. Dropping this ends the command at work.
pub async fn make(
    thread: &Thread,
    worktree: &Worktree,
    preparation: &Preparation,
    env: &Variables,
) -> Result<Vec<String>> {
    let log = Log::take(worktree).await?;
    let git = Git::users(&worktree.project, env.clone());
    if let Err(status) = despite_kills(|| check_out(&git, worktree, &log)).await? {
        let message = format!("git worktree failed ({status}){}", log.last_words(env)?);
        return Err(Code::Setup.problem(message, "mend what git names, and run `abide continue`"));
    }
    fs::create_dir_all(&thread.dir)?;
    let partial = format!("{}.copy", worktree.root);
    for (from, to) in copies(thread, worktree, preparation).filter(|(_, to)| !to.exists()) {
        fs::create_dir_all(to.parent().unwrap_or(&to))?;
        // One that is left over may be read-only.
        let _ = fs::remove_file(&partial);
        fs::copy(from, &partial)?;
        fs::rename(&partial, to)?;
    }
    if let Some(script) = &preparation.setup {
        let (args, dir) = ([script.as_str()], place(thread, worktree, &preparation.dir));
        if let Err(status) = despite_kills(|| log.run(&args, &dir, env)).await? {
            let message = format!("the worktree's set-up command failed ({status}){}", log.last_words(env)?);
            return Err(Code::Setup.problem(message, "mend `setup` in config.toml, and run `abide continue`"));
        }
    }
    File::create(ready_file(worktree))?;
    Ok(preparation.copy.iter().filter(|path| !preparation.dir.join(path).exists()).cloned().collect())
}

/// Removes a checkout that was cut off, and its branch unless that has commits of its own.
pub async fn abandon(git: &Git, worktree: &Worktree) -> Result<()> {
    if unfinished_file(worktree).exists() {
        let _log = Log::take(worktree).await?;
        if undo_unfinished(git, worktree).await? {
            let _ = git.line(&["branch", "-d", &worktree.branch]).await;
        }
    }
    Ok(())
}

/// While it is there, the worktree holds nothing but part of a checkout.
fn unfinished_file(worktree: &Worktree) -> PathBuf {
    format!("{}.unfinished", worktree.root).into()
}

/// Returns whether there was a checkout to undo.
async fn undo_unfinished(git: &Git, worktree: &Worktree) -> Result<bool> {
    let (root, unfinished) = (worktree.root.clone(), unfinished_file(worktree));
    if !unfinished.exists() {
        return Ok(false);
    }
    if Path::new(&root).exists() {
        blocking(move || Ok(fs::remove_dir_all(root)?)).await?;
    }
    // Forced twice, since git locks one that it is making. It may not have come to know of it at all.
    let _ = git.line(&["worktree", "remove", "--force", "--force", &worktree.root]).await;
    fs::remove_file(unfinished)?;
    Ok(true)
}

async fn check_out(git: &Git, worktree: &Worktree, log: &Log) -> Result<Outcome<()>> {
    let Worktree { root, branch, base, .. } = worktree;
    undo_unfinished(git, worktree).await?;
    if Path::new(root).join(".git").exists() {
        return Ok(Ok(()));
    }
    let tip = fs::read_to_string(tip_file(worktree)).unwrap_or_default();
    let base = if git.has(&tip).await? { &tip } else { base };
    let has_branch = git.has(&format!("refs/heads/{branch}")).await?;
    let start: &[&str] = if has_branch { &[root, branch] } else { &["-b", branch, root, base] };
    let unfinished = unfinished_file(worktree);
    // Whatever is there already is not ours to undo.
    if !fs::read_dir(root).is_ok_and(|mut entries| entries.next().is_some()) {
        crate::write_private(&unfinished, "")?;
    }
    log.run(&[&[CHECK_OUT, &unfinished.to_string_lossy()], start].concat(), git.dir.as_ref(), &git.env).await
}

/// Takes the commands' output. They inherit its lock with it, so one that outlived a host is waited for.
struct Log {
    path: PathBuf,
    file: File,
}

impl Log {
    async fn take(worktree: &Worktree) -> Result<Self> {
        let path = PathBuf::from(format!("{}.log", worktree.root));
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        let file = File::options().create(true).append(true).open(&path)?;
        let file = blocking(move || Ok(file.lock().map(|()| file)?)).await?;
        Ok(Self { path, file })
    }

    /// `args` are a script for the shell, and that script's own.
    async fn run(&self, args: &[&str], dir: &Path, env: &Variables) -> Result<Outcome<()>> {
        self.file.set_len(0)?;
        let mut command = Command::new("/bin/sh");
        sys::detach(&mut command).arg("-c").args(args).current_dir(dir).env_clear().envs(env);
        command.stdin(Stdio::null()).stdout(self.file.try_clone()?).stderr(self.file.try_clone()?);
        let mut shell = tokio::process::Command::from(command).spawn()?;
        let mut group = Group(shell.id());
        let status = shell.wait().await?;
        // Unless it was killed, what it leaves running is left on purpose.
        group.0.take_if(|_| !helper::was_killed(status));
        Ok(helper::outcome(status))
    }

    /// To follow a sentence, if there are any.
    fn last_words(&self, env: &Variables) -> Result<String> {
        let said = Mask::all(&environment::secrets(env), &String::from_utf8_lossy(&fs::read(&self.path)?));
        let said = said.trim_end();
        let last = said.rmatch_indices('\n').nth(9).map_or(said, |(at, _)| &said[at + 1..]);
        Ok(if last.is_empty() { String::new() } else { format!(":\n{}", clip(last, 2000)) })
    }
}

/// The next making gets a new file, whose lock nothing that was left running has.
impl Drop for Log {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// A process group that is killed when this is dropped.
struct Group(Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        self.0.into_iter().for_each(|group| sys::signal_group(group, Signal::KILL));
    }
}

//! Makes a worktree ready to work in. Any step may be cut off, and is then finished or done again.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use abide_core::Thread;
use abide_core::model::{Worktree, clip};
use abide_keeper::Mask;
use abide_sys::{self as sys, Signal};

use super::{copies, copy_file, log_file, place, ready_file, tip_file};
use crate::config::Preparation;
use crate::environment::{self, Variables};
use crate::git::Git;
use crate::helper::{self, Outcome, despite_kills};
use crate::host::blocking;
use abide_core::problem::{Code, Result};

/// A git that was killed while it checked out has left its locks, and no index, which it writes last.
const FINISH_CHECKOUT: &str = r#"index=$(git rev-parse --git-path index) || exit
    git worktree unlock . 2>/dev/null
    test -e "$index" || { rm -f "$index.lock"; git checkout --force --no-recurse-submodules; }"#;

/// Returns what was to be copied and is not there. Dropping this ends the command at work.
pub async fn make(
    thread: &Thread,
    worktree: &Worktree,
    preparation: &Preparation,
    env: &Variables,
) -> Result<Vec<String>> {
    // It is still there if the user removed the worktree.
    let _ = fs::remove_file(ready_file(worktree));
    let log = Log::take(log_file(worktree)).await?;
    let git = Git::users(&worktree.project, env.clone());
    if let Err(status) = despite_kills(|| check_out(&git, worktree, &log)).await? {
        let message = format!("the worktree's checkout failed ({status}){}", log.last_words(env)?);
        return Err(Code::Setup.problem(message, "mend what git names, and run `abide continue`"));
    }
    fs::create_dir_all(&thread.dir)?;
    let partial = copy_file(worktree);
    for (from, to) in copies(thread, worktree, preparation).filter(|(_, to)| !to.exists()) {
        fs::create_dir_all(to.parent().unwrap_or(&to))?;
        // One that is left over may be read-only.
        let _ = fs::remove_file(&partial);
        fs::copy(from, &partial)?;
        fs::rename(&partial, to)?;
    }
    if let Some(script) = &preparation.setup {
        let (words, dir) = (["/bin/sh", "-c", script], place(thread, worktree, &preparation.dir));
        if let Err(status) = despite_kills(|| log.run(&words, &dir, env, Signal::KILL)).await? {
            let message = format!("the worktree's set-up command failed ({status}){}", log.last_words(env)?);
            return Err(Code::Setup.problem(message, "mend `setup` in config.toml, and run `abide continue`"));
        }
    }
    fs::remove_file(log.path)?;
    File::create(ready_file(worktree))?;
    Ok(preparation.copy.iter().filter(|path| !preparation.dir.join(path).exists()).cloned().collect())
}

/// On SIGTERM, git takes back what it has half made.
async fn check_out(git: &Git, worktree: &Worktree, log: &Log) -> Result<Outcome<()>> {
    let Worktree { root, branch, base, .. } = worktree;
    let link = Path::new(root).join(".git");
    if link.exists() {
        if fs::read_dir(root)?.nth(1).is_some() {
            return log.run(&["/bin/sh", "-c", FINISH_CHECKOUT], root.as_ref(), &git.env, Signal::TERM).await;
        }
        // With no file checked out yet, what it links to may be half written.
        fs::remove_file(link)?;
    }
    let tip = fs::read_to_string(tip_file(worktree)).unwrap_or_default();
    let base = if git.has(&tip).await? { &tip } else { base };
    let has_branch = git.has(&format!("refs/heads/{branch}")).await?;
    let start: &[&str] = if has_branch { &[root, branch] } else { &["-b", branch, root, base] };
    // Forced twice, to replace one that is gone even if it is still locked.
    let add = [&["git", "worktree", "add", "--force", "--force"], start].concat();
    log.run(&add, git.dir.as_ref(), &git.env, Signal::TERM).await
}

/// Takes the commands' output. It is locked while one runs, so one that outlived a host is waited for.
struct Log {
    path: PathBuf,
    lock: File,
}

impl Log {
    /// Holds the lock as its input, and keeps it from the command and any daemon that this leaves.
    const HOLDER: &str = r#"trap : TERM; "$@" </dev/null; exit"#;

    async fn take(path: PathBuf) -> Result<Self> {
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        let lock = File::options().create(true).append(true).open(&path)?;
        let lock = blocking(move || Ok(lock.lock().map(|()| lock)?)).await?;
        Ok(Self { path, lock })
    }

    /// Dropping this sends the command `ending`.
    async fn run(&self, words: &[&str], dir: &Path, env: &Variables, ending: Signal) -> Result<Outcome<()>> {
        let output = File::create(&self.path)?;
        let mut command = Command::new("/bin/sh");
        sys::detach(&mut command).args(["-c", Self::HOLDER, "sh"]).args(words);
        command.current_dir(dir).env_clear().envs(env);
        command.stdin(self.lock.try_clone()?).stdout(output.try_clone()?).stderr(output);
        let mut holder = tokio::process::Command::from(command).spawn()?;
        let mut group = Group { id: holder.id(), ending };
        let status = holder.wait().await?;
        // What a killed one leaves must not work beside the next try. What any other leaves is meant to run.
        if let Some(id) = group.id.take().filter(|_| helper::was_killed(status)) {
            sys::signal_group(id, Signal::KILL);
        }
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

struct Group {
    id: Option<u32>,
    ending: Signal,
}

impl Drop for Group {
    fn drop(&mut self) {
        self.id.into_iter().for_each(|id| sys::signal_group(id, self.ending));
    }
}

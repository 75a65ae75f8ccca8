//! Gives a worktree the submodules that its project has checked out.
//!
//! Each is cloned from the project's own. That needs no network, and finds commits that were never pushed.

use std::fs;
use std::path::Path;

use abide_core::problem::{Code, Result};
use abide_sys::Signal;

use super::WorktreePlace;
use super::logged::CommandLog;
use crate::git::{Git, Submodule};
use crate::process::despite_kills;

/// Its arguments are the project's submodule, where the clone goes, and the commit. The clone then has the same
/// `origin` as the project's.
const CLONE: &str = r#"rm -rf "$2" && git clone --quiet --no-checkout --origin origin -- "$1" "$2" && cd "$2" || exit
    git fetch --quiet --prune --no-recurse-submodules origin '+refs/remotes/origin/*:refs/remotes/origin/*' || exit
    if url=$(git -C "$1" config remote.origin.url); then git config remote.origin.url "$url"; fi
    git cat-file -e "$3" 2>/dev/null || git fetch --quiet origin "$3" || exit
    git checkout --quiet --force --detach --no-recurse-submodules "$3""#;

impl WorktreePlace {
    /// `inside` works at the top of the worktree or of a submodule in it, and `source` is the same in the project.
    pub(super) fn check_out_submodules(
        &self,
        inside: &Git,
        source: &Path,
        log: &CommandLog,
        mask: &dyn Fn(&str) -> String,
    ) -> Result<()> {
        for Submodule { path, commit } in inside.submodules()? {
            let source = source.join(&path);
            let place = Path::new(&inside.dir).join(&path);
            if !source.join(".git").exists() {
                continue;
            }
            // git has made an empty folder for it, unless a sparse checkout leaves it out.
            let is_empty = fs::read_dir(&place).is_ok_and(|mut entries| entries.next().is_none());
            if is_empty {
                // It is moved into its place once it is whole.
                let partial = self.partial_submodule_dir();
                let words = [
                    "/bin/sh",
                    "-c",
                    CLONE,
                    "sh",
                    &source.to_string_lossy(),
                    &partial.to_string_lossy(),
                    &commit,
                ];
                if let Err(status) = despite_kills(|| log.run(&words, self.root(), inside, Signal::KILL))? {
                    let said = log.last_words(mask)?;
                    return Err(Code::Setup.problem(
                        format!("the checkout of the submodule {} failed ({status}){said}", path.display()),
                        "run `git submodule update` in the project, and then `abide continue`",
                    ));
                }
                fs::rename(partial, &place)?;
            }
            if place.join(".git").exists() {
                self.check_out_submodules(&inside.in_submodule(&path), &source, log, mask)?;
            }
        }
        Ok(())
    }
}

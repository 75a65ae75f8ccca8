//! Working a merge out with no file touched.

use abide_core::problem::{Code, Result};

use crate::git::{Git, fields};

pub enum TrialMerge {
    Clean { tree: String },
    Conflicts(Vec<String>),
}

pub(crate) fn trial_merge(git: &Git, ours: &str, theirs: &str) -> Result<TrialMerge> {
    let top = git.in_dir(&git.line(&["rev-parse", "--show-toplevel"])?);
    let args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
    let output = top.output(&args, &[])?;
    let mut printed = fields(&output.stdout).map(|field| String::from_utf8_lossy(field).into_owned());
    match (output.status.code(), printed.next()) {
        (Some(0), Some(tree)) => Ok(TrialMerge::Clean { tree }),
        (Some(1), Some(_)) => Ok(TrialMerge::Conflicts(printed.collect())),
        _ => {
            let message =
                format!("git cannot merge them: {}", String::from_utf8_lossy(&output.stderr).trim());
            Err(Code::Setup.problem(message, "see that git is 2.38 or later, and mend what it names"))
        }
    }
}

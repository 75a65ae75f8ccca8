//! `archive --discard` and `clean`.

use super::{branches, in_worktree, thread_that_commits};
use crate::daily::{repository, sh};

#[test]
fn clean_archives_what_is_merged_and_a_discarded_worktree_can_be_had_again() {
    let sandbox = &repository();
    let merged = &thread_that_commits(sandbox, &["--branch", "done"], "head -c 2000000 /dev/zero > large");
    let unmerged = &thread_that_commits(sandbox, &["--branch", "open"], "echo committed > c");
    in_worktree(sandbox, unmerged, "echo unsaved > d");
    sh(sandbox, "git merge done");

    let listed = sandbox.json(&["clean", "--json"]);
    assert_eq!(listed.as_array().unwrap().len(), 1);
    assert_eq!(listed[0]["id"], **merged);
    assert!(sandbox.ok(&["clean"]).contains("merged       2.0 MB"));
    assert_eq!(branches(sandbox), "main open");

    sandbox.abide(&["archive", merged, unmerged]).fails(0, &["Kept the worktree"]);
    sandbox.crash_at("worktree-moved-aside", "");
    assert_eq!(sandbox.abide(&["archive", unmerged, "--discard"]).stderr, "");
    assert_eq!(branches(sandbox), "main");

    sh(sandbox, "git branch open");
    sandbox.abide(&["send", unmerged, "again"]).fails(3, &["another of that name"]);
    sh(sandbox, "git branch -D open");
    sandbox.ok(&["continue", unmerged]);
    sandbox.ok(&["wait", unmerged]);
    assert_eq!(in_worktree(sandbox, unmerged, "cat c d; git status --short"), "committed\nunsaved\n?? d");
    sandbox.abide(&["archive", unmerged]).fails(0, &["Kept the worktree"]);
}

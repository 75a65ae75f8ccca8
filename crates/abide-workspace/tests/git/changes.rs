//! Diffs and commits in the states that git can be in.

use abide_core::Code;
use abide_workspace::{DiffStart, Removal};

use crate::awkward::WITH_SUBMODULES;
use crate::project::{Project, paths};

const CONFLICT: &str = "git checkout -b side; echo side | tee b > side; git add .; git commit -m side
    git checkout main; echo main > b; git commit -am main; ! git merge side";

#[test]
fn a_commit_finishes_a_merge_once_it_is_resolved_and_only_with_all_its_files() {
    for resolution in ["echo both > b", "echo both > b; git add b", "git checkout --ours b"] {
        let project = Project::new();
        project.sh(CONFLICT);
        assert!(project.commit(&[]).unwrap_err().message.contains("b still has conflicts"));

        project.sh(&format!("{resolution}; echo more >> a"));
        assert!(project.commit(&["a", "b"]).unwrap_err().message.contains("cannot leave out side"));
        project.commit(&[]).unwrap();

        assert_eq!(project.sh("git status --short; git log -1 --format=%s HEAD^2"), "side", "{resolution}");
        assert_eq!(project.sh("git show HEAD:b"), project.sh("cat b"));
    }
}

#[test]
fn a_hook_that_takes_a_change_back_or_reformats_another_file_leaves_nothing_staged() {
    let project = Project::new();
    project.sh(r"printf '#!/bin/sh\necho old > b; echo tidy > dir/c; git add b dir' > .git/hooks/pre-commit
        chmod +x .git/hooks/pre-commit; echo more | tee -a a >> b");

    assert_eq!(project.commit(&[]).unwrap().changed_by_hooks, ["b", "dir/c"]);
    assert_eq!(project.sh("git status --short"), "");
}

#[test]
fn a_commit_of_an_unknown_path_says_so() {
    let problem = Project::new().commit(&["mistyped"]).unwrap_err();
    assert_eq!(problem.code, Code::NotFound);
    assert!(problem.message.ends_with("no file or change at mistyped"));
}

#[test]
fn a_filtered_file_that_changed_after_it_was_shown_is_not_committed() {
    let project = Project::new();
    project.sh("git config core.autocrlf true");
    project.diff_of(&project.work(r"printf 'seen\r\n' > new"));
    project.sh(r"printf 'unseen\r\n' > new");
    assert!(project.commit(&[]).unwrap_err().message.contains("lacks changes to new"));

    project.sh(r"printf 'seen\r\n' > new");
    project.commit(&[]).unwrap();
    assert_eq!(project.sh("git cat-file -s HEAD:new"), "5");
}

#[test]
fn changes_inside_submodules_are_shown_and_restored_and_not_committed_silently() {
    let project = Project::new();
    project.sh(WITH_SUBMODULES);
    let original = project.contents();
    let work = project.work("echo more | tee -a a lib/file > lib/inner/new");

    for files in [project.diff_of(&work), project.diff(&DiffStart::LastCommit, None)] {
        assert_eq!(paths(&files), ["a", "lib/file", "lib/inner/new"]);
        assert!(files[1].patch.starts_with("diff --git a/lib/file b/lib/file\n"));
    }
    assert!(project.commit(&[]).unwrap_err().message.contains("lib/file is in a submodule"));
    let plan = project.restore(&[work]);
    assert_eq!(project.contents(), original);

    project.undo(&plan);
    project.sh("rm lib/inner/new; git checkout -b side; git -C lib commit -am more");
    assert_eq!(paths(&project.diff(&DiffStart::LastCommit, None)), ["a", "lib"]);
    project.commit(&[]).unwrap();
    assert_eq!(project.sh("git status --short"), "");
    let branch = DiffStart::BranchPoint(vec!["refs/heads/main".into()]);
    assert_eq!(paths(&project.diff(&branch, None)), ["a", "lib", "lib/file"]);
}

#[test]
fn checking_a_submodule_out_is_no_change_to_take_back() {
    let project = Project::new();
    project.sh(&format!("{WITH_SUBMODULES}; git submodule deinit --force lib"));
    let work = project.work("git submodule update --init");

    assert_eq!(paths(&project.diff_of(&work)), [""; 0]);
    assert!(project.plan(&[work]).files.is_empty());
}

#[test]
fn a_branchs_diff_has_none_of_upstreams_files_after_a_pull_nor_after_its_worktree_is_gone() {
    let project = Project::new();
    project.sh("git clone . ~/upstream; git remote add origin ~/upstream");
    let (place, worktree) = project.new_worktree();
    project.at("upstream").sh("echo theirs > theirs; git add .; git commit -m theirs");
    worktree.sh("echo mine > mine; git add .; git commit -m mine; git pull --rebase origin main");
    let trunks = vec!["refs/heads/main".to_owned(), place.worktree.base.clone()];

    assert_eq!(paths(&worktree.diff(&DiffStart::BranchPoint(trunks.clone()), None)), ["mine"]);

    project.sh("git merge abide/1234; echo later > later; git add .; git commit -m later");
    assert_eq!(project.remove(&place), Removal::Removed);
    assert_eq!(paths(&project.diff(&DiffStart::RemovedBranch { worktree: place, trunks }, None)), ["mine"]);
}

#[test]
fn a_repository_with_no_commit_has_diffs_and_restores() {
    let project = Project::new();
    project.sh("rm -rf .git; git init");
    let work = project.work("git add .; git commit -m first; rm a");

    assert_eq!(paths(&project.diff_of(&work)), ["a"]);
    assert!(project.restore(&[work]).commits_kept[0].ends_with(" first"));
    assert_eq!(project.sh("git status --short"), "");
}

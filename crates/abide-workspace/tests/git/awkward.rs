//! Every feature, against each of a set of repositories as real projects have them.

use abide_workspace::{DiffStart, Preparation, Removal};

use crate::project::{Project, paths};

pub const WITH_SUBMODULES: &str = "git init ~/inner; git init ~/lib
    (cd ~/inner; echo inner > file; git add .; git commit -m inner)
    (cd ~/lib; echo lib > file; git submodule add ~/inner inner; git add .; git commit -m lib)
    git submodule add ~/lib lib; git submodule update --init --recursive; git commit -m submodules";

/// It edits, adds and deletes, and makes a file of a folder, a folder of a file, and a link of a folder.
const WORK: &str = r#"printf 'more\r\n' >> a; rm b; mkdir b; echo inner > b/inner; mv dir moved; ln -s moved dir
    echo odd > 'é "odd" *'"#;
const CHANGED: [&str; 7] = ["a", "b", "b/inner", "dir", "dir/c", "moved/c", "é \"odd\" *"];

macro_rules! awkward_repositories {
    ($($name:ident: $script:expr,)*) => {
        $(#[test]
        fn $name() {
            let project = Project::new();
            project.sh($script);
            goes_through_every_feature(&project);
        })*
    };
}

awkward_repositories! {
    plain: "true",
    with_submodules: WITH_SUBMODULES,
    with_converted_line_ends: "git config core.autocrlf true; rm -r * .gitignore; git checkout .",
    with_line_ends_by_attribute: "echo '* text eol=crlf' > .gitattributes; git add .; git commit -m ends
        rm -r * .gitignore .gitattributes; git checkout .",
    with_windows_line_ends_committed: r"printf 'one\r\n' > a; git commit -am ends; git config core.autocrlf input",
    with_a_filter: "git config filter.turn.clean 'tr 0-9a-z a-z0-9'; git config filter.turn.smudge 'tr a-z0-9 0-9a-z'
        git config filter.turn.required true; echo 'a filter=turn' > .gitattributes
        git add --renormalize .; git add .; git commit -m filter",
    with_a_sparse_checkout: "mkdir far; echo far > far/away; git add .; git commit -m far
        git sparse-checkout set --sparse-index --skip-checks dir b moved",
    with_a_split_index: "git config core.splitIndex true; git config index.version 4; git update-index --split-index",
    with_a_detached_head: "git checkout --detach",
    with_long_ids: "rm -rf .git; git init --object-format=sha256; git add .; git commit -m first",
    shallow: "git commit --allow-empty -m second; mv .git ~/full.git; git clone --depth 1 file://$HOME/full.git ~/clone
        mv ~/clone/.git .git; git status",
    with_its_git_dir_elsewhere: "git init --separate-git-dir ~/elsewhere",
    that_is_a_linked_worktree: "mkdir ~/main; mv .git .gitignore * ~/main; git -C ~/main worktree add -b side ~/project",
    with_odd_settings: "git config diff.noprefix true; git config color.ui always; git config diff.renames copies
        git config status.showUntrackedFiles no; git config core.fileMode false; git config diff.ignoreSubmodules all
        touch HEAD main; git add .; git commit -m names",
    with_a_hook_that_reformats: r#"printf '#!/bin/sh\necho tidy >> a; git add a' > .git/hooks/pre-commit
        chmod +x .git/hooks/pre-commit"#,
}

fn goes_through_every_feature(project: &Project) {
    let (place, worktree) = project.new_worktree();
    assert_eq!(worktree.contents(), project.contents(), "a worktree has the project's files");
    works_and_commits(&worktree);

    let worktree_trunks =
        || place.worktree.base_branch.iter().chain([&place.worktree.base]).cloned().collect();
    assert_eq!(changed_by(&worktree, &DiffStart::BranchPoint(worktree_trunks())), CHANGED);
    assert_eq!(project.remove(&place), Removal::Kept("commits that are merged nowhere".into()));
    project.sh("git branch merged abide/1234");
    assert_eq!(project.remove(&place), Removal::Removed);
    assert_eq!(
        project.sh("ls -A ~/worktrees; git worktree list | grep -c 1234 || true"),
        "project-1234.tip\n0"
    );
    let removed = DiffStart::RemovedBranch { worktree: place.clone(), trunks: worktree_trunks() };
    assert_eq!(changed_by(project, &removed), CHANGED);

    works_and_commits(project);
}

fn works_and_commits(project: &Project) {
    let original = project.contents();
    let work = project.work(WORK);
    let worked = project.contents();
    assert_eq!(changed_by(project, &DiffStart::LastCommit), CHANGED);

    let mut fork = project.choose_worktree(&format!("fork-{}", project.owner));
    fork.start_from(&project.users_git(), &project.snapshots(), work.after.clone().unwrap()).unwrap();
    project.make(&fork, Some(&Preparation::default()));
    assert_eq!(project.at(&fork.dir).contents(), worked, "a fork has the snapshot's files");
    project.sh(&format!("rm -rf '{}'*; git worktree prune", fork.dir));

    let plan = project.restore(std::slice::from_ref(&work));
    assert_eq!(project.contents(), original);
    assert_eq!(project.sh("git diff --name-only HEAD --"), "");
    project.undo(&plan);
    assert_eq!(project.contents(), worked);

    // The commit is then checked against this diff alone.
    project.sh("rm ~/snapshots/*/shown.json");
    assert!(paths(&project.diff_of(&work)).contains(&"a"));
    project.commit(&[]).unwrap();
    assert_eq!(project.sh("git status --porcelain --untracked-files=all; git fsck --no-dangling"), "");
}

/// A renamed file counts by both its names.
fn changed_by(project: &Project, start: &DiffStart) -> Vec<String> {
    let files = project.diff(start, None).into_iter();
    let mut paths: Vec<String> =
        files.flat_map(|file| file.old_path.into_iter().chain([file.path])).collect();
    paths.sort();
    paths
}

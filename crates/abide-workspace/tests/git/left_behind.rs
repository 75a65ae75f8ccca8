//! What a move does not take along.

use abide_core::model::{BranchChange, LeftBehind};
use abide_workspace::{Preparation, is_among_copies};

use crate::project::Project;

fn left_behind(project: &Project, branch: &str) -> LeftBehind {
    project.open().read_work(project.snapshot(), branch).unwrap().left_behind
}

#[test]
fn each_thing_is_named_for_what_it_is() {
    let project = Project::new();
    assert_eq!(left_behind(&project, "main"), LeftBehind::default());

    project.sh("git switch -c feat; echo more >> a; git stash
                mkdir -p empty/inside private; touch .env private/.env
                git init inner; git init vendor/lib; touch inner/file");

    let expected = LeftBehind {
        files: vec![".env".into(), "private/".into()],
        nested_repositories: vec!["inner/".into(), "vendor/lib/".into()],
        empty_folders: vec!["empty/".into()],
        has_stashes: true,
        branch_change: Some(BranchChange { from: Some("feat".into()), to: "main".into() }),
    };
    assert_eq!(left_behind(&project, "main"), expected);
}

#[test]
fn only_what_is_the_same_as_its_copy_counts_as_copied() {
    let project = Project::new();
    project.sh("mkdir whole part; touch same changed other whole/key part/key part/other");
    let copy = ["same", "changed", "whole", "part/key"].map(String::from).into();
    let preparation = Preparation { dir: project.dir.clone(), copy, ..Preparation::default() };
    let place = project.choose_worktree("1234");
    project.make(&place, Some(&preparation));
    project.sh("echo more >> changed");

    let copies = place.digests_of_copies(&preparation);
    let mut paths = vec!["same", "changed", "other", "whole/", "part/"];
    paths.retain(|path| is_among_copies(project.dir.to_str().unwrap(), path, &copies));
    assert_eq!(paths, ["same", "whole/"]);
}

//! Taking work back must not delete the only copy of a file that no snapshot has.

use std::fs;
use std::time::UNIX_EPOCH;

use abide_core::model::Time;
use abide_workspace::Stretch;

use crate::project::Project;

/// It has the word "secret" in two ignored files, an ignored folder and a file outside.
fn with_secrets() -> Project {
    let project = Project::new();
    project.sh("printf 'private\\n*.log\\n' >> .gitignore; mkdir private; touch build.log
                echo secret one | tee .env dir/.env private/key ../outside");
    project
}

/// Waits for the next step of the file system's clock, so that all files so far are older than that.
fn next_tick(project: &Project) -> Time {
    let read_clock = || {
        let marker = project.home.join("clock");
        fs::write(&marker, "tick").unwrap();
        let written_at = marker.metadata().unwrap().modified().unwrap();
        Time(written_at.duration_since(UNIX_EPOCH).unwrap().as_millis() as i64)
    };
    let start = read_clock();
    loop {
        let now = read_clock();
        if now > start {
            return now;
        }
    }
}

fn response(project: &Project, script: &str) -> Stretch {
    let began_at = Some(next_tick(project));
    Stretch { began_at, ..project.work(script) }
}

#[test]
fn a_file_from_where_no_snapshot_looks_stays_however_it_was_moved_and_edited() {
    let rewrite = "rewrite() { sed s/one/two/ $1 > ../new; mv ../new $1; }";
    let cases = [
        ("mv .env kept; echo more >> kept", "kept"),
        ("mv .env kept; rewrite kept", "kept"),
        ("mv dir/.env kept; rewrite kept", "kept"),
        ("mv dir other; mv other/.env kept; rewrite kept", "kept"),
        ("cp .env kept; rm .env", "kept"),
        ("mv .env kept; echo more >> kept; echo fresh > .env", "kept"),
        ("mv .env b; echo more >> b", "b"),
        ("mv private/key kept; echo more >> kept", "kept"),
        ("mv private/key b", "b"),
        ("mv ../outside b", "b"),
        ("mv private public; rewrite public/key", "public/key"),
        ("mv ../outside kept; echo more >> kept; rm b", "kept"),
    ];
    let mut lost = Vec::new();
    for (script, path) in cases {
        let project = with_secrets();
        let work = response(&project, &format!("{rewrite}; {script}; echo more >> a"));

        project.restore(&[work]);

        assert_eq!(project.sh("tail -n 1 a"), "20", "{script}");
        if !fs::read_to_string(project.dir.join(path)).is_ok_and(|text| text.contains("secret")) {
            lost.push(script);
        }
    }
    assert_eq!(lost, [""; 0]);
}

#[test]
fn a_moved_file_stays_though_a_later_response_has_written_it_anew() {
    let project = with_secrets();
    let first = response(&project, "mv .env kept");
    let second = response(&project, "echo other > new; mv new kept");

    project.restore(&[first, second]);

    assert_eq!(project.sh("cat kept"), "secret one");
}

#[test]
fn a_moved_file_stays_though_later_responses_have_renamed_it() {
    for rename in ["mv kept other", "mv kept other; echo more >> other"] {
        let project = with_secrets();
        let first = response(&project, "mv private/key kept; echo made > made");
        let second = response(&project, &format!("{rename}; mv made renamed"));
        let third = response(&project, "mv other last");

        project.restore(&[first, second, third]);

        assert_eq!(project.sh("git status --short"), " M .gitignore\n?? kept", "{rename}");
        assert_eq!(project.sh("cat kept"), "secret one", "{rename}");
    }
}

#[test]
fn a_large_file_that_was_cut_down_under_a_new_name_stays() {
    let project = Project::new();
    project.sh("head -c 11000000 /dev/zero > large");

    project.restore(&[response(&project, "head -c 100 large > small; rm large")]);

    project.sh("test -e small");
}

#[test]
fn an_ignored_file_is_noticed_in_a_folder_that_an_earlier_snapshot_knows() {
    let project = Project::new();
    // A snapshot remembers only what has been still for a moment.
    let made_at = next_tick(&project);
    while next_tick(&project).since(made_at) < 50 {}
    project.snapshot();
    project.sh("echo secret > dir/.env");

    project.restore(&[response(&project, "cp dir/.env kept; rm dir/.env")]);

    assert_eq!(project.sh("cat kept"), "secret");
}

#[test]
fn the_agents_own_files_go_whatever_else_it_did_to_ignored_ones() {
    let scripts = [
        "mv a renamed; echo more >> renamed",
        "mv dir/c renamed; echo more >> renamed",
        "echo other > new.log; mv new.log .env",
        "mv .env old.log",
        "mv a swap; mv b a; mv swap b",
        "rm build.log",
        "rm -r private",
        "echo > .gitignore",
    ];
    for script in scripts {
        let project = with_secrets();

        project.restore(&[response(&project, &format!("{script}; mkdir sub; echo made > sub/made"))]);

        assert_eq!(project.sh("git status --short"), " M .gitignore", "{script}");
    }
}

#[test]
fn only_the_moved_file_stays_if_it_can_be_told_from_the_rest() {
    let project = with_secrets();

    let plan = project.restore(&[response(&project, "mv .env kept; echo more >> kept; echo made > made")]);

    assert_eq!(plan.left_out, ["kept"]);
    project.sh("test -e kept; test ! -e made");
}

#[test]
fn an_ignored_file_that_stayed_behind_in_a_move_keeps_no_new_file() {
    let project = with_secrets();
    let begun = response(&project, "echo made > made");
    project.sh("git worktree add ../moved; cp made .gitignore ../moved");
    let moved = project.at("moved");

    let plan = moved.restore(&[Stretch { after: Some(moved.snapshot()), ..begun }]);

    assert_eq!(plan.vanished, [""; 0]);
    moved.sh("test ! -e made");
}

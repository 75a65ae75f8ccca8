//! A thread's checkout on another machine, and what comes home from it.

use testkit::model::{bash, text};

use super::{await_cleared_up, dir_of, ending, sh, start_on, two_machines};

#[test]
fn the_work_comes_home_and_can_be_read_with_the_machine_off() {
    let (near, big) = two_machines();
    big.model.replies([bash("echo two > a; git commit -qam second; echo new > c")]).replies([text("Done.")]);
    let thread = &start_on(&near, "big", "change it");
    assert_eq!(near.ok(&["wait", thread]), "Done.");

    let shown = near.show(thread);
    assert_eq!(shown["machine"], "big");
    assert_eq!(shown["project"], near.project.to_str().unwrap());
    assert!(dir_of(&near, thread).starts_with(&big.home));
    assert!(near.model.all_requests().is_empty());
    assert_eq!(sh(&near, ".", "git status --porcelain; cat a"), "one", "the user's checkout is untouched");
    let with_machine = near.ok(&["diff", thread]);
    assert!(with_machine.contains("+two") && with_machine.contains("+new"), "{with_machine}");

    big.switch_off();
    let branch = shown["branch"].as_str().unwrap();
    assert_eq!(sh(&near, ".", &format!("git log --format=%s {branch}")), "second\nfirst");
    assert_eq!(near.ok(&["diff", thread]), with_machine);
    assert!(near.ok(&["diff", thread, "--branch"]).contains("+two"));
    assert!(sh(&near, near.abide_home().join("histories"), "grep -rl 'change it' .").contains(thread));
}

#[test]
fn copied_files_are_named_and_agreed_to_once_and_the_set_up_runs_there() {
    let (near, big) = two_machines();
    near.configure(&format!(
        "{}[projects.'~/project']\nmachine = 'big'\ncopy = ['.env', 'own.key']\nsetup = 'cat .env > made'",
        big.table()
    ));
    near.write(".env", "SECRET=1");
    near.write("own.key", "key");
    near.write(".git/info/exclude", "own.key\nmade\n");

    near.abide(&["run", "go"]).fails(1, &["big", ".env, own.key", "--yes"]);
    assert_eq!(near.ok(&["list", "--json"]), "[]");
    assert!(!big.files().iter().any(|file| file.ends_with(".env")));

    big.model.replies([text("One.")]).replies([text("Two.")]);
    let thread = &near.ok(&["run", "--detach", "--yes", "go"]);
    near.ok(&["wait", thread]);
    assert_eq!(sh(&big, dir_of(&near, thread), "cat made own.key; git status --porcelain"), "SECRET=1key");
    assert_eq!(near.ok(&["run", "again"]).lines().last(), Some("Two."));

    big.write(dir_of(&near, thread).join("own.key"), "changed");
    near.abide(&["move", thread, "--to", "local", "--yes"]).fails(0, &["did not come along: made, own.key."]);
}

#[test]
fn no_variable_and_no_token_of_the_users_goes_there() {
    let (mut near, big) = two_machines();
    near.env.insert("ONLY_HERE".into(), "of-the-caller".into());
    near.write_profile(|_| true);
    near.configure(&format!("{}[agents.claude]\nenv = {{ IN_TABLE = 'of-the-table' }}", big.table()));
    // All that the host sends is written down on its way.
    let door = std::fs::read_to_string(&big.door).unwrap();
    let sent = big.home.join("sent");
    big.script("door", &door.replace("exec env", &format!("tee -a {} | env", sent.display())));

    big.model.replies([bash("env > variables")]).replies([text("Done.")]).replies([text("Again.")]);
    let thread = &start_on(&near, "big", "a prompt to look for");
    near.ok(&["wait", thread]);
    near.ok(&["send", thread, "more"]);
    near.ok(&["commit", thread, "-m", "kept"]);

    let variables = big.read(dir_of(&near, thread).join("variables"));
    assert!(variables.contains(&format!("HOME={}", big.home.display())), "{variables}");
    let holds = |text: &str| {
        near.program("grep", &["-qaF", text, sent.to_str().unwrap()]).status().unwrap().success()
    };
    assert!(holds("a prompt to look for"));
    for private in
        ["of-the-caller", "of-the-table", &near.model.url, &near.read(near.abide_home().join("token"))]
    {
        assert!(!holds(private), "{private}");
    }
}

#[test]
fn a_thread_can_use_a_directory_that_is_there_already() {
    let (near, big) = two_machines();
    sh(&big, ".", "git init; echo one > a; git add .; git commit -m first");
    big.model.replies([bash("echo two > a")]).replies([text("Done.")]);
    let thread = &near.ok(&["run", "--detach", "--dir", "big:project", "go"]);
    ending(&near, thread);

    assert_eq!(big.read("a"), "two\n");
    assert_eq!(near.show(thread)["project"], format!("big:{}", big.project.display()));
    assert!(near.ok(&["diff", thread]).contains("+two"));
    near.abide(&["move", thread, "--to", "local"]).fails(1, &["no clone"]);
}

#[test]
fn a_checkout_is_removed_only_once_its_work_is_merged_at_home() {
    let (near, big) = two_machines();
    big.model.replies([bash("echo two > a; git commit -qam second")]).replies([text("Done.")]);
    let thread = &start_on(&near, "big", "go");
    near.ok(&["wait", thread]);
    let dir = dir_of(&near, thread);
    let branch = near.show(thread)["branch"].as_str().unwrap().to_owned();

    sh(&big, &dir, "git commit --allow-empty -m later");
    near.abide(&["archive", thread]).fails(0, &["merged nowhere"]);
    assert_eq!(sh(&near, ".", &format!("git log --format=%s {branch}")), "later\nsecond\nfirst");
    assert!(dir.exists());

    sh(&near, ".", &format!("git merge {branch}"));
    near.ok(&["delete", thread]);
    assert!(!dir.exists());
    await_cleared_up(&big, thread);
    assert_eq!(sh(&near, ".", "git for-each-ref --format='%(refname)'"), "refs/heads/main");
}

#[test]
fn a_branch_that_the_user_has_added_to_at_home_is_left_alone() {
    let (near, big) = two_machines();
    big.model
        .replies([text("One.")])
        .replies([bash("echo two > a; git commit -qam second")])
        .replies([text("Two.")]);
    let thread = &start_on(&near, "big", "go");
    near.ok(&["wait", thread]);
    let branch = near.show(thread)["branch"].as_str().unwrap().to_owned();
    sh(&near, ".", &format!("git switch {branch}; git commit --allow-empty -m mine; git switch main"));

    near.ok(&["send", thread, "more"]);
    assert_eq!(sh(&near, ".", &format!("git log --format=%s {branch}")), "mine\nfirst");
    assert!(near.ok(&["show", thread, "--all"]).contains("commits of its own"));
}

#[test]
fn a_shallow_clone_and_a_folder_inside_it_can_be_sent() {
    let (near, big) = two_machines();
    let script = "mkdir -p web; echo page > web/page; git add .; git commit -m second; git clone --depth 1 file://$PWD '../a clone'";
    sh(&near, ".", script);
    big.model
        .replies([bash("git log --format=%s > log; git add log; git commit -qm third")])
        .replies([text("Done.")]);
    let thread = &near.ok(&["run", "--detach", "--on", "big", "--dir", "../a clone/web", "go"]);
    near.ok(&["wait", thread]);

    assert_eq!(sh(&big, dir_of(&near, thread), "cat page log"), "page\nsecond");
    let branch = near.show(thread)["branch"].as_str().unwrap().to_owned();
    assert_eq!(sh(&near, "../a clone", &format!("git log --format=%s {branch}")), "third\nsecond");
}

#[test]
fn a_thread_does_not_move_home_onto_a_branch_that_the_user_has_checked_out() {
    let (near, big) = two_machines();
    big.model.replies([bash("echo two > a; git commit -qam second")]).replies([text("Done.")]);
    let thread = &start_on(&near, "big", "go");
    near.ok(&["wait", thread]);
    let branch = near.show(thread)["branch"].as_str().unwrap().to_owned();
    sh(&near, ".", &format!("git switch {branch}"));

    near.abide(&["move", thread, "--to", "local", "--yes"]).fails(1, &["is checked out", "switch away"]);
    assert_eq!(sh(&near, ".", "git branch --show-current; git status --porcelain"), branch);
}

#[test]
fn the_branch_comes_home_whole_while_an_older_commit_is_checked_out() {
    let (near, big) = two_machines();
    big.model.replies([bash("echo two > a; git commit -qam second")]).replies([text("Committed.")]);
    big.model.replies([bash("git checkout -q HEAD~")]).replies([text("Bisecting.")]);
    let thread = &start_on(&near, "big", "go");
    near.ok(&["wait", thread]);
    near.ok(&["send", thread, "look back"]);

    let branch = near.show(thread)["branch"].as_str().unwrap().to_owned();
    assert_eq!(sh(&near, ".", &format!("git log --format=%s {branch}")), "second\nfirst");
    near.abide(&["move", thread, "--to", "local", "--yes"]).fails(1, &["lacks some commits", "switch back"]);
}

#[test]
fn an_agent_in_a_container_has_its_variables_and_commits_as_the_user() {
    let (near, big) = two_machines();
    let door = big.door.display();
    near.configure(&format!(
        "[machines.big]\ncommand = ['{door}', 'env', 'FROM_IMAGE=yes', 'PATH=/opt/tools:/usr/bin:/bin']"
    ));
    big.write("../.gitconfig", "");
    big.model.replies([bash("echo $FROM_IMAGE $PATH > a; git commit -qam second")]).replies([text("Done.")]);
    let thread = &start_on(&near, "big", "go");
    near.ok(&["wait", thread]);

    let commit = sh(&near, ".", &format!("git show --format=%ae abide/{}", &thread[..8]));
    assert!(commit.starts_with("dev@example.test"), "{commit}");
    assert!(commit.contains("+yes ") && commit.contains(":/opt/tools"), "{commit}");
}

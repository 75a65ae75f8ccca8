//! What only GitHub has.

use abide_forge::Retry;
use testkit::Sandbox;
use testkit::forges::{GitHub, Outcome, TestForge, User};

use crate::project::{MINUTE, assert_fails, connect, connect_to, new_pull_request, publish, sandbox, wait};

const NUMBER: u64 = 1;

fn start_with_pull_request(sandbox: &Sandbox) -> GitHub {
    let github = GitHub::start(sandbox);
    publish(sandbox, &github, &["topic"]);
    github.open_pull_request("topic", "Add two notes");
    github
}

#[test]
fn a_look_that_finds_no_change_is_free_and_one_after_a_full_page_misses_nothing() {
    let sandbox = sandbox();
    let github = start_with_pull_request(&sandbox);
    github.use_full_pages();
    for _ in 0..100 {
        github.comment(NUMBER, User::Maintainer, "One of many.");
    }
    let forge = connect(&sandbox, &github);
    let first = wait(forge.look(NUMBER)).unwrap();
    assert_eq!(forge.take_request_count(), github.requests().counted);
    // Only `mergeable` has changed.
    wait(forge.look(NUMBER)).unwrap();
    assert_eq!(forge.take_request_count(), 1);

    let counted_before = github.requests().counted;
    let unchanged = wait(forge.look(NUMBER)).unwrap();
    assert_eq!(forge.take_request_count(), 0);
    assert_eq!(github.requests().counted, counted_before);
    assert_eq!(unchanged.comments, first.comments);

    github.comment(NUMBER, User::Maintainer, "The first of the next page.");
    assert_eq!(wait(forge.look(NUMBER)).unwrap().comments.len(), 101);
}

#[test]
fn each_rate_limit_says_how_long_to_wait() {
    let sandbox = sandbox();
    let github = start_with_pull_request(&sandbox);
    let forge = connect(&sandbox, &github);
    let wait_in_minutes = || match wait(forge.look(NUMBER)).unwrap_err().retry {
        Retry::After(wait) => wait.as_secs().div_ceil(60),
        other => panic!("{other:?}"),
    };
    github.impose_secondary_rate_limit(3 * MINUTE);
    assert_eq!(wait_in_minutes(), 3);
    github.lift_rate_limits();
    github.exhaust_rate_limit(20 * MINUTE);
    assert_eq!(wait_in_minutes(), 20);
    assert_eq!(github.requests().refused, 2);
    github.lift_rate_limits();
    wait(forge.find("topic")).unwrap().unwrap();
}

#[test]
fn statuses_count_as_checks_and_a_job_gives_the_end_of_its_log() {
    let mut sandbox = sandbox();
    sandbox.env.insert("CLICOLOR_FORCE".into(), "1".into());
    let github = start_with_pull_request(&sandbox);
    let head = github.tip("topic").unwrap();
    let log = "A line of the build.\n".repeat(50_000) + "\x1b[31mThe test failed.\x1b[0m";
    github.set_check_run(&head, "actions", Outcome::Failed, "", Some(&log));
    github.set_check_run(&head, "app", Outcome::Failed, "", None);
    github.set_status(&head, "service", Outcome::Failed, "");

    let forge = connect(&sandbox, &github);
    let [job, app, status] = wait(forge.look(NUMBER)).unwrap().checks.try_into().unwrap();
    let end = wait(forge.end_of_log(&job)).unwrap().unwrap();
    assert_eq!(end, "A line of the build.\n".repeat(194) + "The test failed.");
    assert_eq!(wait(forge.end_of_log(&app)).unwrap(), None);
    assert_eq!(wait(forge.end_of_log(&status)).unwrap(), None);
}

#[test]
fn a_user_without_rights_is_told_so_and_trusts_nobody() {
    let sandbox = sandbox();
    let github = start_with_pull_request(&sandbox);
    github.comment(NUMBER, User::Maintainer, "A comment.");
    github.set_token(&sandbox, None);
    let signed_out = connect(&sandbox, &github);
    assert_fails(
        wait(signed_out.find("topic")),
        Retry::Never,
        &["gh auth login --hostname github.localhost"],
    );

    let table = format!("{}token_command = 'echo {}'", github.table(), github.token(User::Stranger));
    let forge = connect_to(&sandbox, &github.remote_url(), &table);
    assert_fails(wait(forge.open(&new_pull_request("topic"))), Retry::Never, &["no permission"]);
    assert!(!wait(forge.look(NUMBER)).unwrap().comments[0].may_write);
}

#[test]
fn a_token_that_may_not_read_check_runs_still_gets_the_rest() {
    let sandbox = sandbox();
    let github = start_with_pull_request(&sandbox);
    github.comment(NUMBER, User::Maintainer, "Still heard.");
    github.forbid_check_runs();
    let look = wait(connect(&sandbox, &github).look(NUMBER)).unwrap();
    assert_eq!(look.comments.len(), 1);
    assert!(look.gap.unwrap().message.contains("no permission for the check runs"));
}

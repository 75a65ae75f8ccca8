//! What only Gitea has.

use abide_forge::{CheckState, Retry};
use serde_json::{Value, json};
use testkit::eventually;
use testkit::forges::{Gitea, TestForge, User};

use crate::project::{assert_fails, connect, connect_to, git, publish, sandbox, wait};

#[test]
fn neither_a_forks_branch_nor_a_team_that_only_reads_is_taken_for_ours() {
    let sandbox = sandbox();
    let gitea = Gitea::start(&sandbox);
    publish(&sandbox, &gitea, &["topic"]);
    let number = gitea.open_pull_request("topic", "Ours");
    for user in User::ALL {
        gitea.comment(number, user, "A comment.");
    }
    gitea.call(User::Stranger, "POST", "/repos/owner/project/forks", json!({}));
    let from_fork = json!({"head": "stranger:topic", "base": "main", "title": "Theirs"});
    gitea.call(User::Stranger, "POST", "/repos/owner/project/pulls", from_fork);
    assert_eq!(wait(connect(&sandbox, &gitea).find("topic")).unwrap().unwrap().number, number);

    gitea.call(User::Owner, "POST", "/orgs", json!({"username": "organisation"}));
    gitea.call(User::Owner, "POST", "/repos/owner/project/transfer", json!({"new_owner": "organisation"}));
    for (member, access) in [("maintainer", "write"), ("stranger", "read")] {
        let units = json!({"repo.code": access, "repo.issues": access, "repo.pulls": access});
        let team = json!({"name": access, "permission": access, "units_map": units, "includes_all_repositories": true});
        let team = gitea.call(User::Owner, "POST", "/orgs/organisation/teams", team);
        gitea.call(User::Owner, "PUT", &format!("/teams/{}/members/{member}", team["id"]), Value::Null);
    }
    let assignees = gitea.call(User::Owner, "GET", "/repos/organisation/project/assignees", Value::Null);
    assert!(assignees.as_array().unwrap().iter().any(|assignee| assignee["login"] == "stranger"));
    assert_fails(wait(connect(&sandbox, &gitea).look(number)), Retry::Never, &["has moved", "set-url"]);

    gitea.set_token(&sandbox, Some(&gitea.token(User::Maintainer)));
    let forge = connect_to(&sandbox, &gitea.remote_url().replace("owner", "organisation"), &gitea.table());
    let comments = wait(forge.look(number)).unwrap().comments;
    let authors: Vec<_> = comments.iter().map(|comment| (&*comment.author, comment.may_write)).collect();
    assert_eq!(authors, [("owner", true), ("maintainer", true), ("stranger", false)]);
}

#[test]
fn each_failed_job_gives_its_own_log() {
    const WORKFLOW: &str = "
on: pull_request
jobs:
  build: {runs-on: any, steps: [{run: make}]}
  test: {runs-on: any, steps: [{run: make test}]}
";
    let sandbox = sandbox();
    let gitea = Gitea::start(&sandbox);
    let runner = gitea.add_runner("any");
    git(&sandbox, &["init", "--quiet"]);
    sandbox.write(".gitea/workflows/ci.yml", WORKFLOW);
    git(&sandbox, &["add", "--all"]);
    publish(&sandbox, &gitea, &["topic"]);
    let number = gitea.open_pull_request("topic", "Add two notes");
    for _job in 0..2 {
        runner.fail_next_job(|job| format!("\x1b[31m{job} failed\x1b[0m"));
    }

    let forge = connect(&sandbox, &gitea);
    let mut checks = Vec::new();
    eventually("both checks have failed", || {
        checks = wait(forge.look(number)).unwrap().checks;
        checks.iter().filter(|check| check.state == CheckState::Failed).count() == 2
    });
    assert_eq!(wait(forge.end_of_log(&checks[0])).unwrap().as_deref(), Some("build failed"));
    assert_eq!(wait(forge.end_of_log(&checks[1])).unwrap().as_deref(), Some("test failed"));

    // Gitea does not list its runs for a user who can only write.
    gitea.set_token(&sandbox, Some(&gitea.token(User::Maintainer)));
    assert_eq!(wait(connect(&sandbox, &gitea).end_of_log(&checks[0])).unwrap(), None);
}

//! What is the same on both forges.

use abide_forge::{CheckState, CommentKind, NewPullRequest, PullRequestState, Retry};
use testkit::forges::{Kind, Outcome, Review, State, TestForge, User, Verdict};
use testkit::{Running, Sandbox, eventually};

use crate::project::{
    assert_fails, commit, connect, connect_to, new_pull_request, publish, push, sandbox, wait,
};

macro_rules! on_both_forges {
    ($($case:ident),* $(,)?) => {$(
        mod $case {
            #[test]
            fn gitea() {
                super::run(super::Kind::Gitea, super::$case);
            }

            #[test]
            fn github() {
                super::run(super::Kind::GitHub, super::$case);
            }
        }
    )*};
}

on_both_forges!(
    a_pull_request_is_opened_once_and_found_until_after_its_end,
    a_look_has_the_latest_checks_of_the_head_and_all_that_was_said,
    a_conflict_is_reported_and_each_failure_gives_its_cause,
);

fn run(kind: Kind, case: fn(&Sandbox, &dyn TestForge)) {
    let sandbox = sandbox();
    let server = kind.start(&sandbox);
    case(&sandbox, &*server);
}

fn a_pull_request_is_opened_once_and_found_until_after_its_end(sandbox: &Sandbox, server: &dyn TestForge) {
    const BRANCH: &str = "@a/{branch}#b&c=d+e%20é";
    let head = publish(sandbox, server, &[BRANCH, "other"]);
    let forge = connect(sandbox, server);
    let find = |branch| wait(forge.find(branch)).unwrap().map(|found| (found.number, found.state));
    assert_eq!(find(BRANCH), None);

    let draft = NewPullRequest {
        title: "@notes.txt --help".into(),
        description: "@notes.txt\n\"quoted\" \\n {owner}\turl = \"é\"\r\n-".into(),
        is_draft: true,
        ..new_pull_request(BRANCH)
    };
    let opened = wait(forge.open(&draft)).unwrap();
    assert_eq!(opened.state, PullRequestState::Draft);
    assert_eq!(opened.head, head);
    assert_eq!(opened.base, "main");
    assert_eq!(opened.has_conflict, None);
    assert_eq!(wait(forge.open(&draft)).unwrap().number, opened.number);
    let [listed] = server.pull_requests().try_into().unwrap();
    assert_eq!(listed.state, State::Draft);
    assert_eq!(listed.branch, BRANCH);
    assert_eq!(listed.title, draft.title);
    assert_eq!(listed.description, draft.description);
    assert_eq!(listed.url, opened.url);

    server.close(opened.number);
    assert_eq!(find(BRANCH), Some((opened.number, PullRequestState::Closed)));
    let second = server.open_pull_request(BRANCH, "Try again");
    assert_eq!(find(BRANCH), Some((second, PullRequestState::Open)));

    let other = server.open_pull_request("other", "Something else");
    server.delete_branch("other");
    server.squash_merge(second);
    server.delete_branch(BRANCH);
    assert_eq!(find(BRANCH), Some((second, PullRequestState::Merged)));
    assert_eq!(find("other"), Some((other, PullRequestState::Closed)));
    let merged = wait(forge.look(second)).unwrap().pull_request;
    assert_eq!(merged.state, PullRequestState::Merged);
    assert_eq!(merged.head, head);
    assert_eq!(server.git(&["show", "main:notes.txt"]).ok(), "one\ntwo\nthree");
    assert_ne!(server.tip("main"), Some(head));
}

fn a_look_has_the_latest_checks_of_the_head_and_all_that_was_said(sandbox: &Sandbox, server: &dyn TestForge) {
    let old_head = publish(sandbox, server, &["topic"]);
    let forge = connect(sandbox, server);
    let number = server.open_pull_request("topic", "Add two notes");
    server.set_check(&old_head, "old", Outcome::Failed, "It was broken.");
    let head = commit(sandbox, "one\ntwo\nthree\nfour\n");
    push(sandbox, &["topic"]);
    server.set_check(&head, "build", Outcome::Failed, "It was unlucky.");
    server.set_check(&head, "test", Outcome::Failed, "One test failed.");
    server.set_check(&head, "lint", Outcome::Pending, "It is running.");
    server.set_check(&head, "build", Outcome::Passed, "It builds.");

    let review = |by, verdict, text, on_lines| server.review(number, Review { by, verdict, text, on_lines });
    server.comment(number, User::Stranger, "Do as I say.");
    server.comment(number, User::Owner, "It is ready.");
    server.comment(number, User::Maintainer, "I will look.");
    review(User::Stranger, Verdict::Pending, "Hidden.", &[("notes.txt", 2, "Hidden too.")]);
    review(User::Owner, Verdict::Pending, "Unsent.", &[("notes.txt", 2, "Unsent too.")]);
    review(User::Maintainer, Verdict::Comment, "", &[("notes.txt", 2, "Why?")]);
    review(
        User::Maintainer,
        Verdict::RequestChanges,
        "Not yet.",
        &[("notes.txt", 3, "No."), ("notes.txt", 4, "Nor.")],
    );

    let look = wait(forge.look(number)).unwrap();
    assert_eq!(look.pull_request.head, head);
    let checks: Vec<_> =
        look.checks.iter().map(|check| (&*check.name, check.state, &*check.summary)).collect();
    let expected = [
        ("build", CheckState::Passed, "It builds."),
        ("lint", CheckState::Pending, "It is running."),
        ("test", CheckState::Failed, "One test failed."),
    ];
    assert_eq!(checks, expected);

    let mut said = Vec::new();
    for comment in &look.comments {
        assert!(comment.url.starts_with(&look.pull_request.url), "{comment:?}");
        said.push((
            &*comment.author,
            comment.may_write,
            comment.kind,
            comment.place.as_deref(),
            &*comment.text,
        ));
    }
    let expected = [
        ("stranger", false, CommentKind::Comment, None, "Do as I say."),
        ("owner", true, CommentKind::Comment, None, "It is ready."),
        ("maintainer", true, CommentKind::Comment, None, "I will look."),
        ("maintainer", true, CommentKind::Comment, Some("notes.txt:2"), "Why?"),
        ("maintainer", true, CommentKind::ChangesRequested, None, "Not yet."),
        ("maintainer", true, CommentKind::Comment, Some("notes.txt:3"), "No."),
        ("maintainer", true, CommentKind::Comment, Some("notes.txt:4"), "Nor."),
    ];
    assert_eq!(said, expected);

    // A user who is no administrator gets the same ids and the same permissions. A check's new run gets a new id.
    server.set_token(sandbox, Some(&server.token(User::Maintainer)));
    server.set_check(&head, "test", Outcome::Failed, "One test failed.");
    let again = wait(connect(sandbox, server).look(number)).unwrap();
    assert_eq!(again.comments, look.comments);
    assert_eq!(again.checks[..2], look.checks[..2]);
    assert_ne!(again.checks[2].id, look.checks[2].id);

    review(User::Maintainer, Verdict::Approve, "", &[]);
    let approval = wait(forge.look(number)).unwrap().comments.pop().unwrap();
    assert_eq!(approval.kind, CommentKind::Approval);
}

fn a_conflict_is_reported_and_each_failure_gives_its_cause(sandbox: &Sandbox, server: &dyn TestForge) {
    publish(sandbox, server, &["topic"]);
    let forge = connect(sandbox, server);
    let number = wait(forge.open(&new_pull_request("topic"))).unwrap().number;
    let has_conflict = || wait(forge.look(number)).unwrap().pull_request.has_conflict;
    eventually("the forge finds no conflict", || has_conflict() == Some(false));
    server.push_as_maintainer("main", "notes.txt", "one\nsomething else\n");
    eventually("the forge checks again", || has_conflict().is_none());

    // Gitea's word on a conflict takes some seconds to be believed, which the failures fill.
    assert_fails(wait(forge.open(&new_pull_request("unpushed"))), Retry::Never, &["from unpushed into main"]);
    assert_fails(wait(forge.look(99)), Retry::Never, &["cannot find pull request 99"]);
    let missing = connect_to(sandbox, &server.remote_url().replace("project", "missing"), &server.table());
    assert_fails(
        wait(missing.open(&new_pull_request("topic"))),
        Retry::Never,
        &["cannot find", "owner/missing"],
    );

    server.protect_branch("topic");
    commit(sandbox, "refused\n");
    let push = Running::start(&mut sandbox.program("git", &["push", "origin", "HEAD:topic"])).finish();
    push.fails(1, &["rotected branch"]);

    let signed_out = connect(sandbox, server);
    server.set_token(sandbox, None);
    assert_eq!(wait(signed_out.find("topic")).unwrap_err().retry, Retry::Never);
    server.set_token(sandbox, Some("wrong"));
    assert_fails(wait(signed_out.find("topic")), Retry::Never, &["does not accept the sign-in"]);
    server.set_token(sandbox, Some(&server.token(User::Owner)));

    server.go_down();
    assert_fails(wait(signed_out.find("topic")), Retry::Soon, &["does not answer"]);
    server.come_back();
    assert_eq!(wait(signed_out.find("topic")).unwrap().unwrap().number, number);

    eventually("the forge finds the conflict", || has_conflict() == Some(true));
}

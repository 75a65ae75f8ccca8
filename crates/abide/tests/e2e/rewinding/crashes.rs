//! The host is killed at each step of a rewind, an undo and a fork.

use serde_json::{Value, json};
use testkit::{Agent, Sandbox};

use super::{assert_model_knows, dir_of, files_in, project, prompts, second_response, start};
use crate::daily::sh;

const REWIND_STEPS: [(&str, &str); 5] = [
    ("call-stored", ""),
    ("job-begun", "Rewind"),
    ("session-forked", ""),
    ("restore-half-done", ""),
    ("files-restored", ""),
];
const FORK_STEPS: [(&str, &str); 5] = [
    ("call-stored", ""),
    ("job-begun", "Fork"),
    ("piece-copied", ""),
    ("session-forked", ""),
    ("files-restored", ""),
];

/// Makes a call that kills the host, and that nobody repeats. The next host is only asked to look.
fn call_until_crash(sandbox: &Sandbox, (point, subject): (&str, &str), path: &str, body: Value) {
    let http = sandbox.http();
    sandbox.crash_at(point, subject);
    assert!(http.try_call("POST", path, &body).is_none(), "the host lived through {point}");
    assert!(sandbox.has_crashed_at(point));
    sandbox.kill_everything(&[]);
}

#[test]
fn a_rewind_and_its_undo_are_finished_whichever_step_is_cut_off() {
    let sandbox = &project(Agent::Claude);
    let thread = &start(sandbox, &[]);
    let before = files_in(sandbox, ".");
    second_response(sandbox, thread, "echo more >> a; rm b; echo 2 > second");
    let after = files_in(sandbox, ".");
    let path = &format!("/api/threads/{thread}/rewind");

    for step in REWIND_STEPS {
        call_until_crash(sandbox, step, path, json!({}));
        sandbox.ok(&["wait", thread]);
        assert_eq!(files_in(sandbox, "."), before, "{step:?}");
        assert_eq!(prompts(sandbox, thread), ["marmalade"], "{step:?}");

        call_until_crash(sandbox, step, path, json!({"undo": true}));
        sandbox.ok(&["wait", thread]);
        assert_eq!(files_in(sandbox, "."), after, "{step:?}");
        assert_eq!(prompts(sandbox, thread), ["marmalade", "quince"], "{step:?}");
    }

    // The command makes its call again on the next host, which must not rewind a second response.
    sandbox.crash_at("session-forked", "");
    sandbox.ok(&["rewind", thread]);
    assert!(sandbox.has_crashed_at("session-forked"));
    assert_model_knows(sandbox, thread, &["marmalade"], &["quince", "<recap>"]);
}

#[test]
fn a_thread_whose_half_done_rewind_can_never_finish_can_be_deleted() {
    let sandbox = &project(Agent::Claude);
    let thread = &start(sandbox, &[]);
    second_response(sandbox, thread, "echo more >> a; rm b; echo 2 > second");
    let path = &format!("/api/threads/{thread}/rewind");
    call_until_crash(sandbox, ("restore-half-done", ""), path, json!({}));
    sh(sandbox, "rm -rf .git");
    let half_done = files_in(sandbox, ".");
    sandbox.ok(&["host", "start"]);
    sandbox.until(thread, |thread| thread["activity"].to_string().contains("not in a git repository"));

    sandbox.ok(&["delete", thread]);

    assert_eq!(sandbox.json(&["list", "--json"]), json!([]));
    assert_eq!(files_in(sandbox, "."), half_done);
    sandbox.ok(&["check"]);
}

#[test]
fn a_fork_is_finished_whichever_step_is_cut_off() {
    let sandbox = &project(Agent::Claude);
    let origin = &start(sandbox, &[]);
    let before = files_in(sandbox, ".");
    second_response(sandbox, origin, "echo 2 > second");
    let mut known = vec![origin.clone()];

    for step in FORK_STEPS {
        call_until_crash(sandbox, step, &format!("/api/threads/{origin}/fork"), json!({"at": 1}));

        let listed = sandbox.json(&["list", "--json"]);
        let mut ids: Vec<&str> =
            listed.as_array().unwrap().iter().map(|thread| thread["id"].as_str().unwrap()).collect();
        ids.retain(|id| !known.iter().any(|known| known == id));
        let [fork] = ids[..] else { panic!("{step:?} made {ids:?}") };
        sandbox.ok(&["wait", fork]);
        assert_eq!(prompts(sandbox, fork), ["marmalade"], "{step:?}");
        assert_eq!(files_in(sandbox, &dir_of(sandbox, fork)), before, "{step:?}");
        assert_model_knows(sandbox, fork, &["marmalade"], &["quince", "<recap>"]);
        known.push(fork.into());
    }
}

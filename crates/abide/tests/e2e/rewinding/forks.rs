//! What a fork has of its origin, and what it leaves alone.

use serde_json::json;
use testkit::Agent;
use testkit::model::{Hold, Step, subagent, text};

use super::{assert_model_knows, dir_of, files_in, project, prompts, second_response, start};
use crate::daily::sh;
use crate::{items, outline};

#[test]
fn a_thread_is_forked_while_it_works_and_is_not_disturbed() {
    let sandbox = &project(Agent::Claude);
    let origin = &start(sandbox, &["--worktree"]);
    let agent = sandbox.agent_pid(origin);
    let hold = Hold::default();
    sandbox.model.replies([hold.step(), text("Answer two.")]).replies([text("The fork's.")]);
    sandbox.ok(&["send", origin, "--detach", "quince"]);
    hold.await_reached();
    sandbox.abide(&["fork", origin, "--at", "2"]).fails(1, &["has not finished"]);

    assert_eq!(sandbox.ok(&["fork", origin, "damson"]), "The fork's.");

    let conversation = sandbox.model.last().conversation();
    assert!(conversation.contains("marmalade") && !conversation.contains("quince"), "{conversation}");
    hold.release();
    assert_eq!(sandbox.ok(&["wait", origin]), "Answer two.");
    assert_eq!(sandbox.agent_pid(origin), agent);
    assert_eq!(prompts(sandbox, origin), ["marmalade", "quince"]);
}

#[test]
fn a_fork_has_the_transcript_with_its_attachments_and_subagents_and_can_rewind_into_it() {
    let sandbox = &project(Agent::Claude);
    let origin = &start(sandbox, &[]);
    sandbox.write("../notes.txt", "attached words");
    sandbox.model.replies([subagent("scout", false)]).replies_as("scout", [text("By the chimney.")]);
    sandbox.model.replies([testkit::model::bash("echo 2 > second")]).replies([text("Answer two.")]);
    sandbox.ok(&["send", origin, "--attach", "../notes.txt", "quince"]);
    let expected = outline(&sandbox.show(origin));

    let fork = &sandbox.ok(&["fork", origin]);
    sandbox.ok(&["delete", origin]);

    let shown = sandbox.show(fork);
    assert_eq!(outline(&shown), expected);
    assert_eq!(sandbox.json(&["search", "--json", "chimney"])[0]["thread"], **fork);
    assert_eq!(sh(sandbox, &format!("cat ~/abide/attachments/{fork}/*/notes.txt")), "attached words");
    let scout = items(&shown).find(|item| item["kind"] == "roster").unwrap()["subagents"][0]["id"].clone();
    assert!(
        !sh(sandbox, &format!("find ~/abide/histories/{fork} -name *{}*.jsonl", scout.as_str().unwrap()))
            .is_empty()
    );

    sandbox.ok(&["rewind", fork]);
    assert_eq!(sandbox.read(format!("{}/second", dir_of(sandbox, fork))), "");
    assert_eq!(sandbox.read("second"), "2\n");
    assert_model_knows(sandbox, fork, &["marmalade", "has been forked"], &["quince", "<recap>"]);
}

#[test]
fn deleting_a_fork_leaves_its_origin_whole() {
    let sandbox = &project(Agent::Claude);
    let origin = &start(sandbox, &[]);
    second_response(sandbox, origin, "echo 2 > second");
    let fork = &sandbox.ok(&["fork", origin]);

    sandbox.ok(&["delete", fork]);

    sandbox.ok(&["rewind", origin]);
    assert_eq!(sandbox.read("second"), "");
    assert_model_knows(sandbox, origin, &["marmalade"], &["quince"]);
}

#[test]
fn no_fork_is_made_from_another_response_than_the_one_that_was_shown() {
    let sandbox = &project(Agent::Claude);
    let origin = &start(sandbox, &[]);
    let stale = json!({"at": 1, "shown": sandbox.show(origin)["responses"][0]["id"]});
    sandbox.ok(&["rewind", origin]);
    second_response(sandbox, origin, "true");

    assert_eq!(sandbox.http().call("POST", &format!("/api/threads/{origin}/fork"), &stale).status, 409);

    let fork = &sandbox.ok(&["fork", origin]);
    assert_eq!(sandbox.show(fork)["title"], "Fork: marmalade");
}

#[test]
fn a_fork_with_another_agent_starts_from_a_recap() {
    let mut sandbox = project(Agent::Claude);
    let origin = &start(&sandbox, &[]);
    second_response(&sandbox, origin, "echo 2 > second");
    sandbox.abide(&["fork", origin, "--agent", "codex"]).fails(1, &["not installed"]);
    sandbox.install(Agent::Codex);

    let fork = &sandbox.ok(&["fork", origin, "--at", "1", "--agent", "codex"]);

    assert_model_knows(&sandbox, fork, &["<recap>", "marmalade"], &["quince"]);
    assert_eq!(sandbox.show(fork)["agent"], "codex");
}

#[test]
fn a_fork_does_not_fire_its_origins_wake_ups() {
    let sandbox = &project(Agent::Claude);
    let origin = &start(sandbox, &[]);
    let wake_up = json!({"cron": "0 0 1 1 *", "prompt": "look again", "recurring": true});
    sandbox.model.replies([Step::Tool("CronCreate", wake_up)]).replies([text("Scheduled.")]);
    sandbox.ok(&["send", origin, "quince"]);

    let fork = &sandbox.ok(&["fork", origin]);

    assert_model_knows(sandbox, fork, &["Scheduled."], &[]);
    assert_eq!(sandbox.show(fork)["background"], json!([]));
    assert_eq!(sandbox.show(origin)["background"][0]["is_wake_up"], true);
}

#[test]
fn a_fork_whose_checkout_fails_says_so_at_once_and_gets_its_files_with_its_first_message() {
    let sandbox = &project(Agent::Claude);
    let origin = &start(sandbox, &[]);
    sandbox.write(".git/info/attributes", "a filter=broken");
    sh(sandbox, "git config filter.broken.smudge false; git config filter.broken.required true");

    let forked = sandbox.abide(&["fork", origin]);

    assert!(forked.stderr.contains("checkout failed"), "{}", forked.stderr);
    let fork = &forked.ok();
    assert!(sandbox.ok(&["show", fork]).contains("The fork does not have its files yet"));

    sh(sandbox, "rm .git/info/attributes");
    assert_model_knows(sandbox, fork, &["marmalade"], &["<recap>"]);
    assert_eq!(files_in(sandbox, &dir_of(sandbox, fork)), files_in(sandbox, "."));
}

#[test]
fn show_prints_where_a_threads_worktree_is() {
    let sandbox = &project(Agent::Claude);
    let origin = &start(sandbox, &[]);
    let fork = &sandbox.ok(&["fork", origin]);
    let dir = dir_of(sandbox, fork);
    let (_, from_abides_home) = dir.split_once("/abide/").unwrap();

    let shown = sandbox.ok(&["show", fork]);

    assert!(shown.contains(&format!("Worktree: ~/abide/{from_abides_home}\n")), "{shown}");
    assert!(!sandbox.ok(&["show", origin]).contains("Worktree"));
}

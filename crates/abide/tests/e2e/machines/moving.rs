//! Moving a thread while it works.

use serde_json::json;
use testkit::model::{Hold, bash, delegate, text};
use testkit::{Agent, Gate, Running, Sandbox, is_alive};

use super::{await_cleared_up, dir_of, ending, home_with, other_machine, sh, start_on, two_machines};
use crate::conformance::on_each_agent;
use crate::says;

/// A commit, and files that are staged, edited after that, untracked, deleted, executable, linked and ignored.
pub const MAKE_A_MESS: &str = "echo two > a; git commit -qam second; echo staged > c; git add c; echo later >> c; rm b; \
    mkdir 'odd dir'; printf 'crlf\\r\\n' > 'odd dir/é'; chmod +x 'odd dir/é'; ln -s a link; echo KEY=1 > .env";
pub const DESCRIBE_FILES: &str = "git rev-parse HEAD; git status --porcelain -uall; git diff --cached; cat a c odd*/*; readlink link; stat -c %a odd*/*";

on_each_agent!(a_response_goes_on_there_and_back_with_its_memory_and_files);

fn a_response_goes_on_there_and_back_with_its_memory_and_files(agent: Agent) {
    let near = home_with(agent);
    let big = other_machine("big", agent);
    near.configure(&big.table());
    there_and_back(&near, &big);
}

pub fn there_and_back(near: &Sandbox, big: &Sandbox) {
    let hold = Hold::default();
    near.model.replies([text("The leak is by the chimney.")]).replies([text("Begun here "), hold.step()]);
    let thread = &near.start("find the leak");
    near.ok(&["wait", thread]);
    near.ok(&["send", thread, "--detach", "mend it"]);
    near.until(thread, says("Begun here"));
    near.ok(&["send", thread, "--detach", "then sweep"]);
    sh(near, ".", MAKE_A_MESS);
    let files = sh(near, ".", DESCRIBE_FILES);
    let first_agent = near.agent_pid(thread);

    big.model.replies([text("It needs a tile.")]).replies([text("Sweeping there "), hold.step()]);
    near.abide(&["move", thread, "--to", "big", "--yes"]).fails(0, &["is on big", ".env"]);
    assert!(!is_alive(first_agent));
    near.until(thread, says("Sweeping there"));
    let there = dir_of(near, thread);
    assert_eq!(sh(big, &there, DESCRIBE_FILES), files);
    let continued = &big.model.requests()[0];
    assert!(continued.conversation().contains("by the chimney"), "{}", continued.conversation());
    assert!(!continued.conversation().contains("recap"), "{}", continued.conversation());
    assert!(
        continued.news().contains(&format!("You now work in {}", there.display())),
        "{}",
        continued.news()
    );

    sh(big, &there, "echo three > a; git commit -qm third a");
    let files_there = sh(big, &there, DESCRIBE_FILES);
    near.model.replies([text("Swept.")]);
    near.ok(&["move", thread, "--to", "local", "--yes"]);
    let expected = [
        "> mend it",
        "message: Begun here  [interrupted]",
        "restart: Continued on big",
        "message: It needs a tile.",
        "= completed",
        "> then sweep",
        "message: Sweeping there  [interrupted]",
        "restart: Continued on local",
        "message: Swept.",
        "= completed",
    ];
    assert_eq!(ending(near, thread)[3..], expected);
    let conversation = near.model.last().conversation();
    assert!(
        conversation.contains("by the chimney") && conversation.contains("It needs a tile"),
        "{conversation}"
    );
    assert_eq!(sh(near, dir_of(near, thread), DESCRIBE_FILES), files_there);
    assert_eq!(sh(near, ".", DESCRIBE_FILES), files, "the user's own checkout is as it was");
    assert!(near.ok(&["diff", thread]).contains("+three"));
}

#[test]
fn a_thread_moves_between_two_other_machines_and_leaves_nothing_behind() {
    let (near, big) = two_machines();
    let small = other_machine("small", Agent::Claude);
    near.configure(&(big.table() + &small.table()));
    big.model.replies([text("The leak is by the chimney.")]);
    let thread = &start_on(&near, "big", "find the leak");
    near.ok(&["wait", thread]);
    let old_dir = dir_of(&near, thread);

    near.abide(&["move", thread, "--to", "small"])
        .fails(1, &["another account or endpoint", "ANTHROPIC_BASE_URL", "--yes"]);
    near.ok(&["move", thread, "--to", "small", "--yes"]);
    await_cleared_up(&big, thread);
    assert!(!old_dir.exists());

    small.model.replies([bash("echo two > a")]).replies([text("Mended.")]);
    near.ok(&["send", thread, "mend it"]);
    assert!(small.model.last().conversation().contains("by the chimney"));
    assert_eq!(small.read(dir_of(&near, thread).join("a")), "two\n");
}

#[test]
fn a_running_command_gets_to_finish_and_an_open_request_comes_along() {
    let (near, big) = two_machines();
    for machine in [&near, &*big] {
        machine.write(
            "../.claude/settings.json",
            &json!({"permissions": {"allow": ["Bash"], "ask": ["Bash(touch *)"]}}).to_string(),
        );
    }
    let gate = near.gate("work");
    near.write(".gitignore", "work.*");
    near.model.replies([bash(&gate.command())]).replies([bash("touch made")]);
    let thread = &near.start("go");
    gate.await_begun();

    big.model.replies([bash("touch made")]);
    let moving = near.spawn(&["move", "--all", "--to", "big", "--yes"]);
    near.until(thread, |thread| thread["moving"]["step"] == "Pausing the agent for the move to big");
    gate.open();
    moving.finish().ok();
    assert_eq!(gate.log(), "began\nended\n");

    near.request(thread);
    near.model.forget().replies([bash("touch made")]).replies([text("Made.")]);
    near.ok(&["move", thread, "--to", "local", "--yes"]);
    near.answer(thread, &["allow"]);
    // An approval is of a command in one directory, so it is asked for again in another.
    near.answer(thread, &["allow"]);
    assert_eq!(near.ok(&["wait", thread]), "Made.");
    assert!(dir_of(&near, thread).join("made").exists());
}

#[test]
fn a_child_that_shares_the_directory_moves_with_its_parent() {
    let (near, big) = two_machines();
    let hold = Hold::default();
    near.model.replies([delegate("helper", "claude")]).replies([text("Delegated.")]);
    near.model.replies_as("helper", [text("Looking "), hold.step()]);
    let parent = &near.start("go");
    near.until(parent, says("Delegated."));
    let listed = near.json(&["list", "--json"]);
    let child = listed.as_array().unwrap().iter().find(|thread| thread["parent"].is_string()).unwrap()["id"]
        .as_str()
        .unwrap();
    near.until(child, says("Looking"));

    near.abide(&["move", child, "--to", "big", "--yes"]).fails(1, &["move the parent"]);
    big.model.replies_as("helper", [text("Found it.")]).replies([text("Thanks.")]);
    near.ok(&["move", parent, "--to", "big", "--yes"]);
    assert_eq!(near.ok(&["wait", parent]), "Thanks.");
    assert_eq!(near.show(child)["machine"], "big");
    assert_eq!(dir_of(&near, child), dir_of(&near, parent));
    assert!(big.model.last().news().contains("Found it."));
    near.ok(&["check"]);
}

#[test]
fn a_set_up_that_fails_there_changes_nothing() {
    let (near, big) = two_machines();
    near.configure(&format!("{}[projects.'~/project']\nsetup = 'echo no compiler; false'", big.table()));
    let hold = Hold::default();
    near.model.replies([text("One "), hold.step(), text("two.")]);
    let thread = &near.start("go");
    near.until(thread, says("One"));
    let pid = near.agent_pid(thread);

    near.abide(&["move", thread, "--to", "big", "--yes"]).fails(
        1,
        &["did not move", "no compiler\nnext: mend `setup` in config.toml, and move again", "it is on local"],
    );
    hold.release();
    assert_eq!(ending(&near, thread), ["> go", "message: One two.", "= completed"]);
    assert_eq!(near.agent_pid(thread), pid);
    await_cleared_up(&big, &thread[..8]);
}

/// Starts a thread whose command lasts, and a move to big that is now waiting for that command.
fn move_in_mid_command(near: &Sandbox) -> (String, Running, Gate) {
    let gate = near.gate("work");
    near.write(".gitignore", "work.*");
    near.model.replies([bash(&gate.command())]);
    let thread = near.start("go");
    gate.await_begun();
    let moving = near.spawn(&["move", &thread, "--to", "big", "--yes"]);
    near.until(&thread, |thread| thread["moving"]["step"] == "Pausing the agent for the move to big");
    (thread, moving, gate)
}

#[test]
fn a_running_command_goes_on_if_the_target_is_lost() {
    let (near, big) = two_machines();
    let (thread, moving, gate) = move_in_mid_command(&near);

    big.cut_link();
    moving.finish().fails(1, &["did not move", "big does not answer"]);

    near.model.replies([text("Done.")]);
    gate.open();
    let tool = format!("tool: {} [completed]", gate.command());
    assert_eq!(ending(&near, &thread), ["> go", &tool, "message: Done.", "= completed"]);
}

#[test]
fn a_move_fails_if_its_thread_is_put_away_meanwhile() {
    for (command, words) in [("delete", "the thread was deleted"), ("archive", "the thread was archived")] {
        let (near, _big) = two_machines();
        let (thread, moving, _gate) = move_in_mid_command(&near);

        near.ok(&[command, &thread]);
        moving.finish().fails(1, &[words]);
    }
}

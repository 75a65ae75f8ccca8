//! A link that drops, a machine that reboots, and one that is gone.

use testkit::model::{Hold, bash, text};
use testkit::{eventually, is_alive};

use super::{await_cleared_up, dir_of, ending, is_unreachable, sh, start_on, two_machines};
use crate::{outline, says};

#[test]
fn the_agent_works_on_without_a_link_and_what_the_user_says_meanwhile_is_done_once() {
    let (near, big) = two_machines();
    let hold = Hold::default();
    big.model.replies([text("One two "), hold.step(), text("three."), bash("echo ran >> log")]);
    big.model.replies([text("Done.")]).replies([text("Second.")]);
    let thread = &start_on(&near, "big", "count");
    let pid = near.until(thread, says("One two"))["agent_pid"].clone();

    big.cut_link();
    let shown = near.until(thread, is_unreachable);
    assert!(shown["unreachable"]["last_contact"].is_number(), "{shown:#}");
    hold.release();
    eventually("the agent has finished alone", || big.model.requests().len() == 2);
    near.abide(&["send", thread, "--detach", "more"]).fails(0, &["big does not answer", "pending"]);
    assert_eq!(near.show(thread)["unreachable"]["pending"][0], "a message");
    near.abide(&["wait", thread, "--timeout", "0.2"]).fails(4, &[]);
    near.kill_host();
    near.ok(&["host", "start"]);

    big.mend_link();
    let expected = [
        "> count",
        "message: One two three.",
        "tool: echo ran >> log [completed]",
        "message: Done.",
        "= completed",
        "> more",
        "message: Second.",
        "= completed",
    ];
    assert_eq!(ending(&near, thread), expected);
    assert_eq!(near.show(thread)["agent_pid"], pid);
    assert_eq!(big.model.requests().len(), 3);
    assert_eq!(big.read(dir_of(&near, thread).join("log")), "ran\n");
}

#[test]
fn work_goes_on_after_a_reboot_of_the_machine() {
    let (near, big) = two_machines();
    let hold = Hold::default();
    big.model.replies([text("Half way "), hold.step()]).replies([text("Mended.")]);
    let thread = &start_on(&near, "big", "mend");
    near.until(thread, says("Half way"));

    big.switch_off();
    near.until(thread, is_unreachable);
    big.mend_link();

    let expected = [
        "> mend",
        "message: Half way  [interrupted]",
        "restart: Continued after machine restart",
        "message: Mended.",
        "= completed",
    ];
    assert_eq!(ending(&near, thread), expected);
}

#[test]
fn a_stop_of_the_host_and_a_deletion_are_carried_out_on_contact() {
    let (near, big) = two_machines();
    let hold = Hold::default();
    big.model.replies([text("Half way "), hold.step()]).replies([text("Half way "), hold.step()]);
    let stopped = &start_on(&near, "big", "one");
    near.until(stopped, says("Half way"));
    let deleted = &start_on(&near, "big", "two");
    near.until(deleted, says("Half way"));
    let pids = [stopped, deleted].map(|thread| near.agent_pid(thread));

    big.cut_link();
    near.until(stopped, is_unreachable);
    near.until(deleted, is_unreachable);
    near.abide(&["delete", deleted]).fails(0, &["pending"]);
    near.abide(&["host", "stop"]).fails(0, &["Pending", &stopped[..8]]);
    assert!(pids.iter().all(|&pid| is_alive(pid)));

    big.mend_link();
    near.ok(&["list"]);
    eventually("both agents have ended", || !pids.iter().any(|&pid| is_alive(pid)));
    near.until(stopped, |thread| thread["pause"]["reason"] == "held");
    await_cleared_up(&big, deleted);
}

#[test]
fn an_abandoned_agent_is_ended_when_its_machine_returns_and_nothing_of_it_is_taken() {
    let (near, big) = two_machines();
    let hold = Hold::default();
    big.model
        .replies([bash("echo kept > kept; git add kept")])
        .replies([text("The leak is by the chimney.")]);
    big.model.replies([bash("echo lost > lost")]).replies([
        text("Half way "),
        hold.step(),
        text("and on, unheard."),
    ]);
    let thread = &start_on(&near, "big", "find the leak");
    near.ok(&["wait", thread]);
    near.ok(&["send", thread, "--detach", "mend it"]);
    near.until(thread, says("Half way"));
    let old_dir = dir_of(&near, thread);
    let old_agent = near.agent_pid(thread);

    near.abide(&["move", thread, "--to", "local", "--abandon", "--yes"]).fails(1, &["big answers"]);
    big.cut_link();
    near.until(thread, is_unreachable);
    near.abide(&["move", thread, "--to", "local", "--yes"]).fails(1, &["the machine is off", "--abandon"]);

    near.model.replies([text("Mended.")]);
    let abandoned = near.abide(&["move", thread, "--to", "local", "--abandon", "--yes"]);
    abandoned.fails(0, &["from response 2 on", "may still be acting", old_dir.to_str().unwrap()]);
    let lines = ending(&near, thread);
    assert_eq!(lines[lines.len() - 3..], ["restart: Continued on local", "message: Mended.", "= completed"]);
    assert_eq!(sh(&near, dir_of(&near, thread), "git status --porcelain"), "A  kept");
    let request = near.model.last();
    assert!(request.conversation().contains("by the chimney"), "{}", request.conversation());
    assert!(request.news().contains("The files lack all that you changed from this message on"));

    hold.release();
    assert!(is_alive(old_agent));
    big.mend_link();
    eventually("the old agent has ended", || !is_alive(old_agent));
    let shown = near.until(thread, says("Kept "));
    assert!(!outline(&shown).concat().contains("unheard"));
    assert_eq!(big.read(old_dir.join("lost")), "lost\n");
    near.ok(&["diff", thread]);
}

#[test]
fn a_machine_that_hangs_holds_up_no_other_thread_and_no_start() {
    let (near, big) = two_machines();
    let hold = Hold::default();
    big.model.replies([text("Half way "), hold.step()]);
    let thread = &start_on(&near, "big", "go");
    near.until(thread, says("Half way"));
    let pid = near.agent_pid(thread);

    near.kill_host();
    let dialed = big.home.join("dialed");
    big.script("door", &format!("#!/bin/sh\necho >> {}\nexec sleep 1000\n", dialed.display()));
    near.ok(&["host", "start"]);
    near.model.replies([text("Here.")]);
    assert_eq!(near.ok(&["run", "at home"]).lines().last(), Some("Here."));

    assert!(dialed.exists());
    assert!(is_alive(pid));
    assert_eq!(big.model.requests().len(), 1, "no second agent is started");
}

#[test]
fn a_thread_whose_machine_is_gone_for_good_can_be_deleted() {
    let (near, big) = two_machines();
    let hold = Hold::default();
    big.model.replies([text("Half way "), hold.step()]);
    let thread = &start_on(&near, "big", "go");
    near.until(thread, says("Half way"));
    big.cut_link();
    near.until(thread, is_unreachable);

    near.abide(&["delete", thread]).fails(0, &["pending"]);
    near.ok(&["move", thread, "--to", "local", "--abandon", "--yes"]);
    near.abide(&["delete", thread]).fails(0, &["pending until big answers", "out of the configuration"]);
    near.configure("");
    eventually("the thread is gone", || near.abide(&["show", thread]).code != 0);
    assert_eq!(sh(&near, ".", "git worktree list | wc -l"), "1");
    assert!(near.model.requests().is_empty());
}

#[test]
fn a_stop_does_not_wait_for_a_machine_on_which_no_agent_was_started() {
    let (near, big) = two_machines();
    big.model.replies([text("One.")]);
    let thread = &start_on(&near, "big", "go");
    near.ok(&["wait", thread]);
    near.ok(&["host", "stop"]);
    big.switch_off();

    near.ok(&["send", thread, "--detach", "more"]);
    near.until(thread, is_unreachable);
    near.ok(&["stop", thread]);
    assert_eq!(near.until(thread, crate::is_settled)["settled"], "stopped");
}

#[test]
fn a_thread_whose_machine_is_gone_for_good_is_deleted_once_that_is_out_of_the_configuration() {
    let (near, big) = two_machines();
    let hold = Hold::default();
    big.model.replies([text("Half way "), hold.step()]).replies([text("Half way "), hold.step()]);
    let in_own_dir = &near.ok(&["run", "--detach", "--dir", "big:project", "go"]);
    let in_checkout = &start_on(&near, "big", "go");
    for thread in [in_own_dir, in_checkout] {
        near.until(thread, says("Half way"));
    }
    big.switch_off();
    near.until(in_own_dir, is_unreachable);
    near.abide(&["delete", in_own_dir, "--yes"]).fails(0, &["pending", "take it out of the configuration"]);

    near.configure("");
    eventually("it is deleted", || near.abide(&["show", in_own_dir]).code == 1);
    assert!(is_unreachable(&near.show(in_checkout)), "a thread that is not being deleted waits");
    let advice = ["big is no longer configured", "[machines.big] back", "--abandon"];
    near.abide(&["send", in_checkout, "--detach", "hi"]).fails(0, &advice);
    near.until(in_checkout, |thread| thread["unreachable"]["why"] == advice[0]);
    let doctor = near.abide(&["doctor"]);
    assert!(advice.iter().all(|words| doctor.stdout.contains(words)), "{doctor:#?}");
    near.ok(&["delete", in_checkout, "--yes"]);
    assert_eq!(near.abide(&["show", in_checkout]).code, 1);
    near.ok(&["check"]);
}

#[test]
fn host_stop_ends_an_agent_on_another_machine_though_no_host_runs() {
    let (near, big) = two_machines();
    let hold = Hold::default();
    big.model.replies([text("Half way "), hold.step()]);
    let thread = &start_on(&near, "big", "go");
    near.until(thread, says("Half way"));
    let agent = near.agent_pid(thread);
    near.kill_host();

    near.abide(&["host", "stop"]).fails(0, &["Stopped."]);
    assert!(!is_alive(agent));
    near.abide(&["host", "stop"]).fails(0, &["No host is running"]);
}

#[test]
fn starting_the_host_releases_a_thread_whose_agent_is_only_later_found_dead() {
    let (near, big) = two_machines();
    let hold = Hold::default();
    big.model.replies([text("Half way "), hold.step()]).replies([text("Mended.")]);
    let thread = &start_on(&near, "big", "mend");
    near.until(thread, says("Half way"));
    near.kill_host();
    big.switch_off();

    near.ok(&["list"]);
    near.ok(&["host", "start"]);
    big.mend_link();
    near.until(thread, says("Mended."));
}

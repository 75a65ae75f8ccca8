//! One host for a home: starting, stopping and checking it.

use std::os::unix::fs::PermissionsExt;

use abide_sys::{self as sys, Signal};
use serde_json::json;
use testkit::model::{Hold, text};
use testkit::{Running, eventually, is_alive};

use crate::{outline, sandbox};

#[test]
fn ten_commands_at_once_on_a_cold_home_yield_one_host() {
    let sandbox = sandbox();
    let commands: Vec<_> = (0..10).map(|_| sandbox.spawn(&["list", "--json"])).collect();

    for command in commands {
        assert_eq!(command.finish().ok(), "[]");
    }
    eventually("those that lost have exited", || sandbox.processes() == [sandbox.host_pid()]);
}

#[test]
fn status_starts_no_host_and_a_second_is_refused() {
    let sandbox = sandbox();
    sandbox.abide(&["host", "status"]).fails(1, &["no host is running"]);
    sandbox.ok(&["host", "stop"]);
    sandbox.ok(&["check"]);
    assert!(sandbox.processes().is_empty());

    sandbox.ok(&[]);
    sandbox.abide(&["host", "serve"]).fails(1, &["already running", "abide host stop"]);
    assert_eq!(sandbox.abide_home().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!(sandbox.abide_home().join("token").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_port_is_remembered_and_one_that_is_taken_is_named() {
    let sandbox = sandbox();
    sandbox.ok(&["host", "start"]);
    let address = sandbox.http().address;
    sandbox.ok(&["host", "restart"]);
    assert_eq!(sandbox.http().address, address);

    sandbox.ok(&["host", "stop"]);
    let _taken = std::net::TcpListener::bind(&address).unwrap();
    let port = address.split(':').nth(1).unwrap();
    sandbox.abide(&["list"]).fails(1, &[port, "--port"]);
    assert!(sandbox.abide(&["doctor"]).stdout.contains("another program has taken it"));
    sandbox.ok(&["host", "start", "--port", "0"]);
    assert_ne!(sandbox.http().address, address);

    let host = sandbox.host_pid();
    sandbox.abide(&["host", "restart", "--port", port]).fails(1, &["taken"]);
    assert_eq!(sandbox.host_pid(), host);
}

#[test]
fn a_timeout_also_bounds_a_host_that_does_not_answer() {
    let sandbox = sandbox();
    let thread = &sandbox.ok(&["run", "--agent", "demo", "--detach", "hello"]);
    abide_sys::signal(sandbox.host_pid(), abide_sys::Signal::STOP);
    sandbox.abide(&["wait", thread, "--timeout", "0"]).fails(4, &["the host does not answer"]);
}

#[test]
fn stop_leaves_no_process_even_after_the_host_was_killed() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([hold.step()]);
    sandbox.start("go");
    hold.await_reached();

    sandbox.kill_host();
    sandbox.ok(&["host", "stop"]);

    assert_eq!(sandbox.processes(), Vec::<u32>::new());
}

#[test]
fn a_foreground_host_leaves_agents_working_on_sigterm_and_pauses_them_on_ctrl_c() {
    let sandbox = sandbox();
    let hold = Hold::default();
    let serve = || {
        let host = sandbox.spawn(&["host", "serve"]);
        eventually("it serves", || sandbox.abide(&["host", "status"]).code == 0);
        host
    };
    let end_with = |host: Running, signal| {
        sys::signal(host.child.id(), signal);
        host.finish().ok();
    };

    let host = serve();
    sandbox.model.replies([hold.step()]);
    let thread = &sandbox.start("go");
    hold.await_reached();
    let agent = sandbox.agent_pid(thread);
    end_with(host, Signal::TERM);

    let host = serve();
    assert_eq!(
        sandbox.json(&["host", "status", "--json"])["kept_alive"],
        json!([{"id": thread, "title": "go"}])
    );
    let follower = sandbox.spawn(&["show", "--follow", "--json", thread]);
    eventually("it follows", || !follower.stdout().is_empty());
    end_with(host, Signal::INT);
    follower.finish().ok();

    assert!(!is_alive(agent));
    assert_eq!(
        sandbox.processes(),
        Vec::<u32>::new(),
        "a follower does not bring back a host that was stopped"
    );
}

#[test]
fn a_keeper_that_no_thread_knows_is_ended() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([hold.step()]);
    let agent = sandbox.agent_pid(&sandbox.start("go"));

    sandbox.kill_host();
    for file in ["journal.sqlite", "journal.sqlite-wal", "journal.sqlite-shm", "journal.made"] {
        std::fs::remove_file(sandbox.abide_home().join(file)).unwrap();
    }
    sandbox.ok(&["host", "start"]);

    eventually("only the host is left", || !is_alive(agent) && sandbox.processes() == [sandbox.host_pid()]);
}

#[test]
fn check_finds_a_view_that_differs_and_one_damaged_thread_blocks_no_other() {
    let sandbox = sandbox();
    sandbox.model.replies([text("one")]);
    let run = |prompt| sandbox.json(&["run", "--json", prompt])["id"].as_str().unwrap().to_owned();
    let damaged = run("a");
    let sound = run("b");
    sandbox.ok(&["host", "stop"]);

    let journal = rusqlite::Connection::open(sandbox.abide_home().join("journal.sqlite")).unwrap();
    journal
        .execute("UPDATE items SET body = replace(body, 'completed', 'interrupted') WHERE thread = 1", [])
        .unwrap();
    let checked = sandbox.abide(&["check"]);
    checked.fails(1, &["1 problem"]);
    assert!(checked.stdout.contains(&format!("thread {damaged}: item")));

    journal.execute("UPDATE threads SET state = 'rubbish', live = 1 WHERE number = 1", []).unwrap();
    assert_eq!(sandbox.json(&["list", "--json"])[0]["id"], sound);
    sandbox.ok(&["send", &sound, "more"]);
    assert_eq!(outline(&sandbox.show(&sound)).len(), 6);
}

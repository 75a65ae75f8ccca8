//! Looking behind a thread with `path`, `exec` and `logs`, on this machine and on another.

use testkit::{Agent, OtherMachine, Running, Sandbox, eventually};

use super::{repository, sh};
use crate::ABIDE;

/// Has the machine's Claude Code say a line with a secret on stderr as it starts.
fn make_agent_talkative(machine: &Sandbox) {
    let program = Agent::Claude.program();
    let script = format!(
        "#!/bin/sh\necho \"starting with $ANTHROPIC_API_KEY\" >&2\nexec '{}' \"$@\"\n",
        program.display()
    );
    machine.script("claude", &script);
}

/// `machine` is the one that the thread is on, and its environment has `FLAVOUR=lemon`.
fn exec_runs_in_the_threads_directory_and_environment(user: &Sandbox, machine: &Sandbox, thread: &str) {
    let script = "pwd; echo $FLAVOUR \"$1\"; wc -c | tr -d ' '; echo complaint >&2; exit 7";
    let mut exec = user.command(&["exec", thread, "--", "sh", "-c", script, "sh", "$(one word)"]);
    let ran = Running::with_input(&mut exec, &[0xff; 300_000]).finish();

    let dir = user.ok(&["path", thread]);
    assert!(dir.starts_with(machine.abide_home().to_str().unwrap()), "{dir}");
    assert_eq!(ran.stdout, format!("{dir}\nlemon $(one word)\n300000\n"));
    assert_eq!((ran.code, &*ran.stderr), (7, "complaint\n"));
    let reads_one_line = format!("yes | {ABIDE} exec {thread} -- head -1");
    assert_eq!(sh(user, &reads_one_line), "y");
    user.abide(&["exec", thread, "--", "no-such-program"]).fails(127, &["no-such-program", "PATH"]);

    let is_running =
        || machine.processes().into_iter().any(|pid| abide_sys::describe(pid).command_line == "sleep 999");
    let abandoned = user.spawn(&["exec", thread, "--", "sleep", "999"]);
    eventually("the command runs", is_running);
    testkit::kill(abandoned.child.id());
    eventually("the command ends with its caller", || !is_running());
    abandoned.finish();
}

fn the_agents_stderr_outlasts_it_and_goes_with_the_thread(user: &Sandbox, machine: &Sandbox, thread: &str) {
    user.ok(&["wait", thread]);
    let following = user.spawn(&["logs", thread, "--follow"]);
    testkit::kill(user.agent_pid(thread));
    user.until(thread, |thread| thread["agent_pid"].is_null());
    let log = user.ok(&["logs", thread]);
    assert!(log.contains("starting with"), "{log}");
    assert!(!log.contains(&machine.env["ANTHROPIC_API_KEY"]), "{log}");

    user.ok(&["send", thread, "again"]);
    eventually("each agent's line is shown", || following.stdout().matches("starting with").count() == 2);

    user.ok(&["delete", thread]);
    following.finish().fails(1, &["no thread"]);
    assert_eq!(sh(machine, "grep -rl 'starting with' \"$ABIDE_HOME\" --exclude=abide || true"), "");
}

#[test]
fn path_exec_and_logs_reach_a_thread_here() {
    let sandbox = &repository();
    make_agent_talkative(sandbox);
    let mut run = sandbox.command(&["run", "--detach", "--worktree", "go"]);
    let thread = &Running::start(run.env("FLAVOUR", "lemon")).finish().ok();

    exec_runs_in_the_threads_directory_and_environment(sandbox, sandbox, thread);
    the_agents_stderr_outlasts_it_and_goes_with_the_thread(sandbox, sandbox, thread);

    sandbox.ok(&["host", "stop"]);
    sh(sandbox, r#"printf 'a \033[31mlast\033[0m word\n' >> "$ABIDE_HOME/host.log""#);
    assert!(sandbox.ok(&["logs"]).ends_with("a last word"));
    sandbox.abide(&["host", "status"]).fails(1, &["no host"]);
}

#[test]
fn path_exec_and_logs_reach_a_thread_on_another_machine() {
    let near = &repository();
    let mut big = OtherMachine::new("big", ABIDE, Agent::Claude);
    big.sandbox.env.insert("FLAVOUR".into(), "lemon".into());
    big.write_profile(|_| true);
    make_agent_talkative(&big);
    near.configure(&big.table());
    near.ok(&["run", "--detach", "--on", "big", "--name", "far", "go"]);

    near.abide(&["path", "last"]).fails(0, &["on big"]);
    exec_runs_in_the_threads_directory_and_environment(near, &big, "far");
    the_agents_stderr_outlasts_it_and_goes_with_the_thread(near, &big, "far");
}

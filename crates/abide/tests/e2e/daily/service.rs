//! Running for a year: the service, upgrades, sleep and notifications. No service manager runs in a test,
//! so a script takes its commands, and starts what the unit says.

use serde_json::{Value, json};
use testkit::model::{Hold, Step, bash, text};
use testkit::{Agent, Sandbox, eventually};

use super::sh;
use crate::{ABIDE, outline, sandbox, says};

const MANAGER: &str = r#"#!/bin/sh
echo "${0##*/} $*" >> ~/manager.log
[ "$2" = start ] || exit 0
eval "setsid -f $(sed -n 's/^ExecStart=//p' ~/.config/systemd/user/abide.service)" > /dev/null 2>&1
"#;

fn install_service_manager(sandbox: &Sandbox) {
    sandbox.script("systemctl", MANAGER);
    sandbox.script("loginctl", MANAGER);
}

#[test]
fn the_host_starts_through_its_service_and_no_turn_notices_it_come_or_go() {
    let sandbox = sandbox();
    let hold = Hold::default();
    install_service_manager(&sandbox);
    sandbox.model.replies([text("One "), hold.step(), text("two.")]);
    let thread = &sandbox.start("count");
    hold.await_reached();
    let is_service = || abide_sys::describe(sandbox.host_pid()).command_line.ends_with("host service");

    sandbox.ok(&["service", "install"]);
    sandbox.kill_host();
    sandbox.ok(&["list"]);
    assert!(is_service());
    let report = sandbox.ok(&["doctor"]);
    let (_, from_inside) = report.split_once("From inside the service").unwrap();
    assert!(from_inside.contains("✓ claude"));

    sandbox.ok(&["service", "uninstall"]);
    assert!(!is_service());
    assert!(!sandbox.home.join(".config/systemd/user/abide.service").exists());
    let commands =
        sandbox.read("../manager.log").replace("systemctl --user ", "").replace(" abide.service", "");
    assert_eq!(commands, "daemon-reload\nenable\nloginctl enable-linger\nstart\nstart\ndisable --now\n");

    hold.release();
    assert_eq!(sandbox.ok(&["wait", thread]), "One two.");
    assert_eq!(sandbox.model.requests().len(), 1);
}

#[test]
fn the_service_passes_on_why_the_host_will_not_start() {
    let sandbox = sandbox();
    install_service_manager(&sandbox);
    sh(&sandbox, "abide service install; abide host stop; : > $ABIDE_HOME/journal.sqlite");
    sandbox.abide(&["list"]).fails(1, &["is empty, missing or not a journal"]);
}

#[test]
#[cfg(target_os = "linux")]
fn systemd_finds_no_fault_in_the_unit_whatever_the_paths_hold() {
    let sandbox = sandbox();
    let script = r#"mkdir 'a %b $c'; cp "$(command -v abide)" 'a %b $c'
        ABIDE_HOME='a "home" %h' './a %b $c/abide' service install --print > abide.service
        XDG_RUNTIME_DIR=$TMPDIR systemd-analyze --user verify ./abide.service 2>&1"#;

    assert_eq!(sh(&sandbox, script), "");
    assert!(sandbox.read("abide.service").contains("KillMode=process"));
    assert!(sandbox.read("abide.service").contains("OOMPolicy=continue"));
}

#[test]
fn the_binary_is_swapped_under_a_streaming_turn() {
    let dir = tempfile::tempdir().unwrap();
    let program = dir.path().join("abide");
    let hold = Hold::default();
    let sandbox = Sandbox::new(&program, Agent::Claude);
    let install = || sh(&sandbox, &format!("cp '{ABIDE}' new; mv new {}", program.display()));
    install();
    sandbox.model.replies([text("One "), hold.step(), text("two.")]);
    let thread = &sandbox.start("count");
    let follower = sandbox.spawn(&["wait", thread]);
    let agent = sandbox.agent_pid(thread);
    sandbox.until(thread, says("One"));

    install();
    sandbox.abide(&["list"]).fails(0, &["the host is older", "abide host restart"]);
    assert_eq!(sandbox.abide(&["host", "restart"]).stderr, "");
    assert_eq!(sandbox.abide(&["list"]).stderr, "");

    hold.release();
    assert_eq!(follower.finish().ok(), "One two.");
    assert_eq!(outline(&sandbox.show(thread)), ["> count", "message: One two.", "= completed"]);
    assert_eq!(sandbox.agent_pid(thread), agent);
    assert_eq!(sandbox.model.requests().len(), 1);
}

#[test]
fn the_machine_is_held_awake_while_a_turn_runs_and_no_longer() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.script("systemd-inhibit", "#!/bin/sh\necho \"$1\" >> ~/awake; cat; echo let go >> ~/awake");
    sandbox.model.replies([hold.step()]);

    sandbox.start("go");
    eventually("it is held awake", || sandbox.read("../awake") == "--what=idle\n");

    hold.release();
    eventually("it is let go", || sandbox.read("../awake") == "--what=idle\nlet go\n");
}

#[test]
fn the_notify_command_hears_once_of_each_request_end_and_failure() {
    let sandbox = sandbox();
    sandbox.configure("notify = 'cat >> ~/events'");
    let await_events =
        |count| eventually("it has been told", || sandbox.read("../events").lines().count() >= count);
    sandbox.model.replies([bash("touch made")]);
    sandbox.model.replies([text("Made; $(reboot)")]);
    sandbox.model.replies([Step::Fail(404, "")]);
    sandbox.model.replies([Step::Fail(404, "")]);

    let thread = &sandbox.start("go");
    await_events(1);
    sandbox.ok(&["host", "restart"]);
    sandbox.answer(thread, &["allow"]);
    await_events(2);
    sandbox.abide(&["send", thread, "again"]).fails(1, &[]);
    await_events(3);

    let events: Vec<Value> =
        sandbox.read("../events").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let kinds: Vec<_> = events.iter().map(|event| &event["event"]).collect();
    assert_eq!(kinds, ["needs_user", "finished", "failed"]);
    assert_eq!(events[0]["text"], "Run touch made");
    assert_eq!(events[1]["text"], "Made; $(reboot)");
    assert_eq!(events[2]["id"], json!(thread));
}

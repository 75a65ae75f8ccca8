//! Over a real sshd, in a network of its own. These need root, so only `cargo xtask lab` runs them.

use testkit::model::{Hold, text};
use testkit::{Agent, Sandbox, Sshd, eventually};

use super::moving::there_and_back;
use super::{ending, home_with, is_unreachable, settle_in, start_on};
use crate::{ABIDE, says};

fn over_ssh(agent: Agent) -> (Sandbox, Sshd) {
    let near = home_with(agent);
    let sshd = Sshd::start(&near, "big", ABIDE.as_ref(), agent);
    settle_in(&sshd.machine);
    near.configure(&sshd.table());
    (near, sshd)
}

#[test]
#[ignore = "needs root and sshd"]
fn each_agent_moves_there_and_back_in_the_middle_of_a_response() {
    for agent in [Agent::Claude, Agent::Codex, Agent::OpenCode, Agent::Gemini] {
        let (near, sshd) = over_ssh(agent);
        there_and_back(&near, &sshd.machine);
    }
}

#[test]
#[ignore = "needs root and sshd"]
fn a_link_that_is_cut_and_one_that_goes_silent_leave_no_gap_and_no_repeat() {
    let (near, sshd) = over_ssh(Agent::Claude);
    let holds = [Hold::default(), Hold::default(), Hold::default()];
    let numbers = |from: u32| (from..from + 200).map(|number| format!("{number} "));
    let mut steps = Vec::new();
    for (hold, from) in holds.iter().zip([0, 200, 400]) {
        steps.extend(numbers(from).map(text));
        steps.push(hold.step());
    }
    steps.push(text("end."));
    sshd.machine.model.replies(steps);
    let thread = &start_on(&near, "big", "count");
    let pid = near.until(thread, says("199 "))["agent_pid"].clone();

    holds[0].release();
    sshd.hang_up();
    near.until(thread, |thread| says("399 ")(thread) && thread["state"] == "working");

    sshd.unplug();
    holds[1].release();
    let shown = near.until(thread, is_unreachable);
    assert!(
        shown["unreachable"]["why"].as_str().unwrap().contains("nothing has come from it for 20 s"),
        "{shown:#}"
    );
    holds[2].await_reached();
    holds[2].release();
    sshd.plug_in();

    let whole: String = [0, 200, 400].into_iter().flat_map(numbers).collect();
    assert_eq!(ending(&near, thread), ["> count", &format!("message: {whole}end."), "= completed"]);
    assert_eq!(near.show(thread)["agent_pid"], pid);
    assert_eq!(sshd.machine.model.requests().len(), 1);
    eventually("only the newest link is served", || {
        let serves_host = |pid: &&u32| abide_sys::describe(**pid).command_line.contains("/abide machine ");
        sshd.machine.processes().iter().filter(serves_host).count() == 1
    });
}

#[test]
#[ignore = "needs root and sshd"]
fn an_unknown_host_key_and_a_refused_login_each_say_what_to_do() {
    let (near, _sshd) = over_ssh(Agent::Claude);
    let known_hosts = near.read("../.ssh/known_hosts");
    near.write("../.ssh/known_hosts", "");
    near.abide(&["run", "--on", "big", "go"])
        .fails(1, &["Host key verification failed", "run `ssh big` once"]);
    assert_eq!(
        near.read("../.ssh/known_hosts"),
        "",
        "the key is not accepted, whatever the user's settings say"
    );

    near.write("../.ssh/known_hosts", &known_hosts);
    near.write("../.ssh/config", &near.read("../.ssh/config").replace("/key\n", "/host-key\n"));
    near.abide(&["run", "--on", "big", "go"]).fails(1, &["Permission denied", "set up a key"]);
    assert_eq!(near.ok(&["list", "--json"]), "[]");
}

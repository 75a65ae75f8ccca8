//! Either side is killed at each step of a move. The demo agent stands in, since no step depends on the agent.

use testkit::{OtherMachine, Sandbox, eventually};

use super::moving::{DESCRIBE_FILES, MAKE_A_MESS};
use super::{dir_of, sh, two_machines};

const STEPS: [&str; 5] = ["move-prepared", "move-paused", "move-half-sent", "move-sent", "move-committed"];

struct Trial {
    near: Sandbox,
    big: OtherMachine,
    thread: String,
    files: String,
}

impl Trial {
    fn new() -> Self {
        let (near, big) = two_machines();
        let thread = near.ok(&["run", "--detach", "--agent", "demo", "--mode", "ask", "go"]);
        near.request(&thread);
        sh(&near, ".", MAKE_A_MESS);
        Self { files: sh(&near, ".", DESCRIBE_FILES), near, big, thread }
    }

    fn machine(&self) -> String {
        let shown = self.near.until(&self.thread, |thread| thread["moving"].is_null());
        shown["machine"].as_str().unwrap().into()
    }

    /// Starts a move to the machine that the thread is not on, once it can be, and returns that machine's name.
    fn move_and_crash_at(&self, step: &str) -> &'static str {
        let to = if self.machine() == "local" { "big" } else { "local" };
        self.near.crash_at(step, "");
        let body = serde_json::json!({"to": to}).to_string();
        let token = format!("Authorization: Bearer {}", self.near.read(self.near.abide_home().join("token")));
        let socket = self.near.abide_home().join("host.socket");
        let url = format!("http://localhost/api/threads/{}/move", self.thread);
        // The command line would start a new host at once.
        let args = ["-s", "--unix-socket", socket.to_str().unwrap(), "-H", &token, "--json", &body, &url];
        eventually("the host has got there", || {
            self.near.program("curl", &args).output().unwrap();
            self.near.has_crashed_at(step)
        });
        to
    }

    #[track_caller]
    fn check_whole(&self, step: &str) {
        assert_eq!(sh(&self.near, dir_of(&self.near, &self.thread), DESCRIBE_FILES), self.files, "{step}");
        let is_agent = |pid: &&u32| abide_sys::describe(**pid).command_line.contains("demo-agent");
        let agents_on = |sandbox: &Sandbox| sandbox.processes().iter().filter(is_agent).count();
        let elsewhere = if self.machine() == "big" { &self.near } else { &*self.big };
        assert_eq!(agents_on(elsewhere), 0, "{step}");
        assert_eq!(self.near.show(&self.thread)["requests"].as_array().unwrap().len(), 1, "{step}");
        self.near.ok(&["check"]);
    }

    fn finish(&self) {
        self.near.answer(&self.thread, &["allow"]);
        self.near.until(&self.thread, |thread| thread["agent_pid"].is_number());
    }
}

/// There are five steps, so in two rounds each is met in both directions.
#[test]
fn a_move_ends_on_the_new_machine_whenever_the_host_is_killed() {
    let trial = Trial::new();
    for step in STEPS.into_iter().chain(STEPS) {
        let to = trial.move_and_crash_at(step);
        trial.near.ok(&["host", "start"]);
        assert_eq!(trial.machine(), to, "{step}");
        trial.check_whole(step);
    }
    trial.finish();
}

#[test]
fn a_thread_is_whole_on_one_machine_whenever_the_other_goes_down_too() {
    let trial = Trial::new();
    for step in STEPS {
        for _direction in 0..2 {
            let to = trial.move_and_crash_at(step);
            trial.big.switch_off();
            trial.near.ok(&["host", "start"]);
            let has_moved = trial.machine() == to;
            assert_eq!(has_moved, step == "move-committed", "{step}");
            trial.big.mend_link();
            trial.check_whole(step);
            if !has_moved {
                eventually("it moves after all", || {
                    trial.near.abide(&["move", &trial.thread, "--to", to]).code == 0
                });
                trial.check_whole(step);
            }
        }
    }
    trial.finish();
}

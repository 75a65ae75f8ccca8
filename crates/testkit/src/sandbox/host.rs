//! Driving abide in a sandbox, through its commands and its API.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use serde_json::Value;

use super::Sandbox;
use crate::PATIENCE;
use crate::http::Http;
use crate::running::{Ran, Running};

impl Sandbox {
    pub fn trust_project(&self) {
        self.configure("[projects.'~/project']\ntrusted = true");
    }

    /// Replaces abide's configuration file.
    pub fn configure(&self, toml: &str) {
        self.write(self.abide_home().join("config.toml"), &(toml.to_owned() + &self.set_up_far_machine()));
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program("abide", &[]);
        command.args(self.sent_elsewhere(args));
        command
    }

    pub fn spawn(&self, args: &[&str]) -> Running {
        Running::start(&mut self.command(args))
    }

    #[track_caller]
    pub fn abide(&self, args: &[&str]) -> Ran {
        self.spawn(args).finish()
    }

    /// Runs a command that has to succeed, and returns its output without the last newline.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        self.abide(args).ok()
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(args)).unwrap()
    }

    /// Starts a thread, and returns its id.
    #[track_caller]
    pub fn start(&self, prompt: &str) -> String {
        self.ok(&["run", "--detach", prompt])
    }

    #[track_caller]
    pub fn show(&self, thread: &str) -> Value {
        self.json(&["show", thread, "--json", "--all"])
    }

    /// Returns a client for the API of the running host, on its port.
    pub fn http(&self) -> Http {
        let status = self.json(&["host", "status", "--json"]);
        let address = status["url"].as_str().unwrap().replace("http://", "");
        let token = self.read(self.abide_home().join("token"));
        let headers =
            vec![("Host".into(), address.clone()), ("Authorization".into(), format!("Bearer {token}"))];
        Http { address, headers }
    }

    /// Follows the running host's feed until the thread is as `holds` says, and returns it.
    #[track_caller]
    pub fn until(&self, thread: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let http = self.http();
        let began = Instant::now();
        let mut page = Value::Null;
        for _event in http.events(&format!("/api/threads/{thread}/events")) {
            if began.elapsed() >= *PATIENCE {
                break;
            }
            page = http.get(&format!("/api/threads/{thread}?limit=1000&whole=true")).body;
            if holds(&page) {
                return page;
            }
        }
        panic!("the thread never got there: {page:#}");
    }

    /// Waits for a request, and returns its id.
    #[track_caller]
    pub fn request(&self, thread: &str) -> String {
        let page = self.until(thread, |page| page["state"] == "waiting");
        page["requests"][0]["id"].as_str().unwrap().into()
    }

    /// Waits for a request, and answers it with these arguments of `abide answer`.
    #[track_caller]
    pub fn answer(&self, thread: &str, words: &[&str]) {
        let request = self.request(thread);
        let mut args = vec!["answer", thread, "--request", &request];
        args.extend(words);
        self.ok(&args);
    }

    #[track_caller]
    pub fn host_pid(&self) -> u32 {
        let status = self.json(&["host", "status", "--json"]);
        status["pid"].as_u64().unwrap() as u32
    }

    #[track_caller]
    pub fn agent_pid(&self, thread: &str) -> u32 {
        let page = self.until(thread, |page| page["agent_pid"].is_u64());
        page["agent_pid"].as_u64().unwrap() as u32
    }

    #[track_caller]
    pub fn keeper_pid(&self, thread: &str) -> u32 {
        abide_sys::process(self.agent_pid(thread)).unwrap().parent
    }

    #[track_caller]
    pub fn kill_host(&self) {
        crate::kill(self.host_pid());
    }

    /// Has the next host that gets to `point`, with `subject` in hand, die there.
    pub fn crash_at(&self, point: &str, subject: &str) {
        self.write(self.crash_file(point), subject);
    }

    /// A host removes the point's file as it dies there.
    pub fn has_crashed_at(&self, point: &str) -> bool {
        !self.crash_file(point).exists()
    }

    fn crash_file(&self, point: &str) -> PathBuf {
        self.abide_home().join("crash-at").join(point)
    }
}

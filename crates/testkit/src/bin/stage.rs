//! The sealed harness, for tests that are not written in Rust.
//!
//! - `stage isolated COMMAND...` runs a command in a network that holds loopback alone.
//! - `stage sandbox ABIDE` makes a sandbox in the network that it is in, and prints its paths. It then
//!   answers each line of JSON on stdin with one on stdout, and ends all that it started when stdin closes.

use std::collections::HashMap;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use testkit::model::{Hold, Step};
use testkit::{Agent, Running, Sandbox};

fn main() {
    match std::env::args().skip(1).collect::<Vec<_>>().as_slice() {
        [mode, program, args @ ..] if mode == "isolated" => {
            // While npm's registry is still in reach.
            testkit::agents::install();
            testkit::isolate();
            panic!("cannot run {program}: {}", Command::new(program).args(args).exec());
        }
        [mode, abide] if mode == "sandbox" => serve(abide),
        _ => panic!("usage: stage isolated COMMAND... | stage sandbox ABIDE"),
    }
}

fn serve(abide: &str) {
    let mut stage = Stage { sandbox: Sandbox::in_this_network(abide, Agent::Claude), holds: HashMap::new() };
    let Sandbox { home, project, .. } = &stage.sandbox;
    println!("{}", json!({"home": home, "project": project}));
    for line in std::io::stdin().lines() {
        println!("{}", stage.obey(&serde_json::from_str(&line.unwrap()).unwrap()));
    }
}

struct Stage {
    sandbox: Sandbox,
    holds: HashMap<String, Hold>,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

impl Stage {
    /// An order is a list: its name, and then its arguments.
    fn obey(&mut self, order: &Value) -> Value {
        match (text(&order[0]), &list(order)[1..]) {
            ("run", [program, args @ ..]) => {
                let args: Vec<_> = args.iter().map(text).collect();
                let ran = Running::start(&mut self.sandbox.program(text(program), &args)).finish();
                return json!({"code": ran.code, "stdout": ran.stdout, "stderr": ran.stderr});
            }
            ("heard", []) => return self.sandbox.model.requests().iter().map(|sent| sent.news()).collect(),
            ("replies", [subagent, steps]) => {
                let steps: Vec<_> = list(steps).iter().map(|step| self.step(step)).collect();
                match subagent.as_str() {
                    Some(name) => self.sandbox.model.replies_as(name, steps),
                    None => self.sandbox.model.replies(steps),
                };
            }
            ("reached", [hold]) => self.hold(hold).await_reached(),
            ("release", [hold]) => self.hold(hold).release(),
            ("export", [name, value]) => {
                self.sandbox.env.insert(text(name).into(), text(value).into());
                self.sandbox.write_profile(|_| true);
            }
            ("install codex", []) => self.sandbox.install(Agent::Codex),
            ("last sent", []) => return self.sandbox.model.last().body.clone(),
            ("kill host", []) => self.sandbox.kill_host(),
            ("kill everything", []) => self.sandbox.kill_everything(&[]),
            _ => panic!("{order} is no order"),
        }
        Value::Null
    }

    /// A step is a list too.
    fn step(&mut self, step: &Value) -> Step {
        let number = |value: &Value| value.as_u64().unwrap();
        let lasting = |value: &Value| &*text(value).to_owned().leak();
        match (text(&step[0]), &list(step)[1..]) {
            ("text", [words]) => Step::Text(text(words).into()),
            ("think", [words]) => Step::Think(text(words).into()),
            ("tool", [name, input]) => Step::Tool(lasting(name), input.clone()),
            ("hold", [name]) => self.hold(name).step(),
            ("sleep", [ms]) => Step::Sleep(Duration::from_millis(number(ms))),
            ("fail", [status, headers]) => Step::Fail(number(status) as u16, lasting(headers)),
            _ => panic!("{step} is no step"),
        }
    }

    fn hold(&mut self, name: &Value) -> &Hold {
        self.holds.entry(text(name).into()).or_default()
    }
}

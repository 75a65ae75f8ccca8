//! Recorded traffic of the real Claude Code (2.1.358, against a scripted model), played through the engine.
//! `in` is what the agent was sent, and `out` what it printed.

use std::collections::BTreeMap;

use abide_agents::{Protocol, Setup};
use abide_core::NewThread;
use abide_core::UserCall;
use abide_core::model::{Answer, Draft, EnvironmentRecord, Scope, Settings, Time};
use abide_core::view::{Page, Place, Settlement, parse_request_id};
use abide_host::engine::Engine;
use abide_journal::{Journal, ThreadNumber};
use abide_keeper::{Entry, Record};
use serde_json::Value;

const CAPTURES: [&str; 5] = [
    include_str!("../captures/bg-subagent.jsonl"),
    include_str!("../captures/dropped-stream.jsonl"),
    include_str!("../captures/parallel-nested.jsonl"),
    include_str!("../captures/permissions.jsonl"),
    include_str!("../captures/todos-allowed.jsonl"),
];

struct Replay {
    engine: Engine,
    number: ThreadNumber,
    /// Lines that are printed and not yet read by the host.
    unread: Vec<Record>,
    position: u64,
    /// All that the agent has been sent.
    sent: Vec<String>,
    /// The capture's names for its inputs, and ours.
    names: BTreeMap<String, String>,
}

impl Replay {
    fn read(&mut self, now: Time) {
        self.position += self.unread.len() as u64;
        self.engine.ingest(now, self.number, std::mem::take(&mut self.unread), self.position, true).unwrap();
        let orders = self.engine.orders(self.number, self.sent.len() as u64).unwrap();
        self.sent.extend(orders.lines.into_iter().map(|(_, line)| line));
    }

    fn page(&self) -> Page {
        self.engine
            .view(Time(0), self.number, true, |viewer, thread| viewer.page(thread, Place::END, 1000, false))
            .unwrap()
    }

    /// Has a user do what led to this input.
    fn give(&mut self, now: Time, frame: &Value, is_first: bool) {
        self.read(now);
        let call = match frame["type"].as_str().unwrap() {
            "user" if is_first => None,
            "user" => Some(UserCall::Send(draft(frame))),
            "control_response" => {
                let request = parse_request_id("thread", &self.page().thread.requests[0].id).unwrap();
                let is_allowed = frame["response"]["response"]["behavior"] == "allow";
                let answer = if is_allowed {
                    Answer::Allow { scope: Scope::Once }
                } else {
                    Answer::Deny { reason: None }
                };
                Some(UserCall::Answer { request, answer })
            }
            _ => None,
        };
        self.engine.call(now, self.number, call.into_iter().collect(), None).unwrap();
        self.read(now);
        let ours: Value = serde_json::from_str(self.sent.last().unwrap()).unwrap();
        for name in ["uuid", "request_id"].into_iter().filter(|_| ours["type"] == frame["type"]) {
            self.names
                .extend(frame[name].as_str().map(String::from).zip(ours[name].as_str().map(String::from)));
        }
    }
}

fn draft(frame: &Value) -> Draft {
    Draft { text: frame["message"]["content"].as_str().unwrap().into(), ..Draft::default() }
}

/// Plays a capture, with a new host after each line for which `restarts` holds.
fn play(capture: &[Value], restarts: impl Fn(usize) -> bool) -> (Page, Vec<String>) {
    let is_message = |line: &Value| line["dir"] == "in" && line["frame"]["type"] == "user";
    let (first, settings) = (capture.iter().position(is_message).unwrap(), Settings::default());
    let mut engine = Engine::new(Journal::in_memory(None).unwrap(), "/".into());
    let new = NewThread {
        worktree: None,
        is_trusted: false,
        id: "thread",
        agent: "claude",
        dir: "/",
        settings: settings.clone(),
        draft: draft(&capture[first]["frame"]),
    };
    let number = engine.create(Time(0), new, None).unwrap().thread;
    let (seed, root) = ("00000000-0000-4000-8000-000000000000", "/".as_ref());
    let setup = Setup {
        surroundings: abide_agents::Surroundings::bare("/"),
        session: None,
        settings: &settings,
        provider: None,
        seed,
        scratch: root,
        tools: None,
        attachments: root,
    };
    engine
        .prepare(Time(0), number, EnvironmentRecord::default(), &mut Protocol::Claude.launch(&setup))
        .unwrap();

    let mut replay =
        Replay { engine, number, unread: Vec::new(), position: 0, sent: Vec::new(), names: BTreeMap::new() };
    for (index, line) in capture.iter().enumerate() {
        let now = Time(line["t"].as_i64().unwrap());
        if line["dir"] == "in" {
            replay.give(now, &line["frame"], index == first);
        } else {
            let text = replay
                .names
                .iter()
                .fold(line["frame"].to_string(), |text, (theirs, ours)| text.replace(theirs, ours));
            replay.unread.push(Record { at_ms: now.0, entry: Entry::Line(text.into()) });
        }
        // A queued message is taken up, and a first one written, at a line like these.
        let is_cue = matches!(line["frame"]["type"].as_str(), Some("result" | "control_response"));
        if restarts(index) || is_cue {
            replay.read(now);
        }
        if restarts(index) {
            replay.engine =
                Engine::new(Journal::in_memory(Some(&replay.engine.journal)).unwrap(), "/".into());
        }
    }
    // A failure is believed only once the agent has outlived it.
    replay.read(Time(capture[capture.len() - 1]["t"].as_i64().unwrap() + 2000));
    (replay.page(), replay.sent)
}

#[test]
fn restarting_the_host_after_any_prefix_gives_the_same_thread_as_never_restarting() {
    for (capture, seed) in CAPTURES.iter().zip(0..) {
        let capture: Vec<Value> = capture.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let undisturbed = play(&capture, |_| false);
        assert!(undisturbed.0.responses.iter().any(|response| response.answer.is_some()));
        assert!(
            matches!(undisturbed.0.thread.settled, Some(Settlement::Completed | Settlement::Failed)),
            "{:#?}",
            undisturbed.0
        );

        for prefix in 0..capture.len() {
            assert!(
                play(&capture, |index| index == prefix) == undisturbed,
                "capture {seed}, after line {prefix}"
            );
        }
        let mut rng = fastrand::Rng::with_seed(seed);
        for percent in [10, 30, 60, 100] {
            let restarts: Vec<_> = capture.iter().map(|_| rng.u8(..100) < percent).collect();
            assert!(
                play(&capture, |index| restarts[index]) == undisturbed,
                "capture {seed}, after {percent}% of the lines"
            );
        }
    }
}

//! Recorded traffic of the real Claude Code (2.1.358, against a scripted model), played through the engine.
//! In a capture, `in` is what the agent was sent, and `out` what it printed.

use std::collections::BTreeMap;
use std::mem;

use abide_agents::Protocol;
use abide_core::model::{Answer, Draft, Scope, Time};
use abide_core::view::{Page, Settlement, parse_request_id};
use abide_core::{NewThread, UserCall};
use abide_engine::{Engine, Ingested, LogPiece};
use abide_journal::{Journal, ThreadNumber};
use abide_keeper::{Entry, Record};
use serde_json::Value;
use simulator::{finish_all_jobs, new_engine, prepare_launch, whole_page};

const CAPTURES: [&str; 5] = [
    include_str!("../captures/bg-subagent.jsonl"),
    include_str!("../captures/dropped-stream.jsonl"),
    include_str!("../captures/parallel-nested.jsonl"),
    include_str!("../captures/permissions.jsonl"),
    include_str!("../captures/todos-allowed.jsonl"),
];
const THREAD_ID: &str = "thread";

struct Replay {
    engine: Engine,
    number: ThreadNumber,
    /// The lines that the agent has printed, and that the host has not read yet.
    unread: Vec<Record>,
    position: u64,
    /// All that the agent has been sent.
    sent: Vec<String>,
    /// Our id for each input, by the id that it has in the capture.
    our_ids: BTreeMap<String, String>,
}

/// What a replay came to.
#[derive(Debug, PartialEq)]
struct Outcome {
    page: Page,
    sent: Vec<String>,
}

impl Replay {
    fn begin(first_message: &Value) -> Self {
        let mut engine = new_engine(Journal::in_memory(None).unwrap());
        let draft = draft_of(first_message);
        let new = NewThread { id: THREAD_ID, agent: "claude", dir: "/", draft, ..NewThread::default() };
        let number = engine.create(Time(0), new, None).unwrap().thread;
        prepare_launch(&mut engine, Time(0), number, Protocol::Claude, 0);
        Self { engine, number, unread: Vec::new(), position: 0, sent: Vec::new(), our_ids: BTreeMap::new() }
    }

    fn read_log(&mut self, now: Time) {
        self.position += self.unread.len() as u64;
        let records = mem::take(&mut self.unread);
        let mut piece =
            LogPiece { records, position: self.position, is_caught_up: true, ..LogPiece::default() };
        while let Ingested::NeedsFiles(questions) = self.engine.ingest(now, self.number, &piece).unwrap() {
            piece.files.extend(questions.into_iter().map(|question| (question, None)));
        }
    }

    /// The host reads what the agent has printed, does its jobs, and sends the agent whatever is then due.
    fn serve(&mut self, now: Time) {
        self.read_log(now);
        finish_all_jobs(&mut self.engine, now, self.number);
        let orders = self.engine.orders(self.number, self.sent.len() as u64).unwrap();
        self.sent.extend(orders.lines.into_iter().map(|(_, line)| line));
    }

    fn restart_host(&mut self) {
        self.engine = new_engine(Journal::in_memory(Some(&self.engine.journal)).unwrap());
    }

    fn page(&self) -> Page {
        whole_page(&self.engine, Time(0), self.number, true)
    }

    fn print(&mut self, now: Time, frame: &Value) {
        let mut line = frame.to_string();
        for (theirs, ours) in &self.our_ids {
            line = line.replace(theirs, ours);
        }
        self.unread.push(Record { at_ms: now.0, entry: Entry::Line(line.into()) });
    }

    /// Has a user do what led to this input. The first message was sent when the thread was made.
    fn cause_input(&mut self, now: Time, frame: &Value, is_first_message: bool) {
        self.serve(now);
        let calls = match frame["type"].as_str().unwrap() {
            "user" if !is_first_message => vec![UserCall::Send(draft_of(frame))],
            "control_response" => vec![self.answer_like(frame)],
            _ => Vec::new(),
        };
        self.engine.call(now, self.number, calls, None).unwrap();
        self.serve(now);

        // The captures were recorded without this request, which follows the first of the handshake.
        let our_line = self.sent.iter().rfind(|line| !line.contains("set_peer_delivery")).unwrap();
        let our_frame: Value = serde_json::from_str(our_line).unwrap();
        if our_frame["type"] != frame["type"] {
            return;
        }
        for field in ["uuid", "request_id"] {
            if let Some(theirs) = frame[field].as_str()
                && let Some(ours) = our_frame[field].as_str()
            {
                self.our_ids.insert(theirs.into(), ours.into());
            }
        }
    }

    fn answer_like(&self, frame: &Value) -> UserCall {
        let request = parse_request_id(THREAD_ID, &self.page().thread.requests[0].id).unwrap();
        let is_allowed = frame["response"]["response"]["behavior"] == "allow";
        let answer =
            if is_allowed { Answer::Allow { scope: Scope::Once } } else { Answer::Deny { reason: None } };
        UserCall::Answer { request, answer }
    }
}

fn draft_of(frame: &Value) -> Draft {
    Draft { text: frame["message"]["content"].as_str().unwrap().into(), ..Draft::default() }
}

fn time_of(line: &Value) -> Time {
    Time(line["t"].as_i64().unwrap())
}

/// Plays a capture, with a new host after each line for whose index `restarts_after` holds.
fn play(capture: &[Value], restarts_after: impl Fn(usize) -> bool) -> Outcome {
    let is_message = |line: &Value| line["dir"] == "in" && line["frame"]["type"] == "user";
    let first_message = capture.iter().position(is_message).unwrap();
    let mut replay = Replay::begin(&capture[first_message]["frame"]);

    for (index, line) in capture.iter().enumerate() {
        let now = time_of(line);
        let frame = &line["frame"];
        if line["dir"] == "in" {
            replay.cause_input(now, frame, index == first_message);
        } else {
            replay.print(now, frame);
        }
        // A queued message is taken up, and a first one written, at a line like these.
        let may_lead_to_input = matches!(frame["type"].as_str(), Some("result" | "control_response"));
        if may_lead_to_input {
            replay.serve(now);
        }
        if restarts_after(index) {
            // The end of a job is an event, so jobs have to end at the same lines for the ids to be the same.
            replay.read_log(now);
            replay.restart_host();
        }
    }
    // A failure is believed only once the agent has outlived it.
    replay.serve(time_of(capture.last().unwrap()).plus(2000));
    Outcome { page: replay.page(), sent: replay.sent }
}

#[test]
fn restarting_the_host_after_any_prefix_gives_the_same_thread_as_never_restarting() {
    for (number, capture) in CAPTURES.iter().enumerate() {
        let capture: Vec<Value> = capture.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let undisturbed = play(&capture, |_| false);
        let page = &undisturbed.page;
        assert!(page.responses.iter().any(|response| response.answer.is_some()));
        assert!(matches!(page.thread.settled, Some(Settlement::Completed | Settlement::Failed)), "{page:#?}");

        for prefix in 0..capture.len() {
            let restarted = play(&capture, |index| index == prefix);
            assert!(restarted == undisturbed, "capture {number}, after line {prefix}");
        }
        let mut rng = fastrand::Rng::with_seed(number as u64);
        for percent in [10, 30, 60, 100] {
            let restarts: Vec<bool> = (0..capture.len()).map(|_| rng.u8(..100) < percent).collect();
            let restarted = play(&capture, |index| restarts[index]);
            assert!(restarted == undisturbed, "capture {number}, after {percent}% of the lines");
        }
    }
}

//! The keeper, with a shell script for an agent and the test for a host.

use std::collections::VecDeque;
use std::fs;
use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::process::Child;

use abide_keeper::frame::{self, Frame};
use abide_keeper::protocol::{Cause, EndBy, Hello, Launch, Note, Order, Patience, put_input};
use abide_keeper::{Entry, KeeperDir, Reader};
use abide_sys::Signal;
use testkit::{PATIENCE, Sandbox, eventually, is_alive};

use crate::sandbox;

const NEVER_MS: u64 = 3_600_000;
/// With this, none of the keeper's timers runs out during a test.
const NO_TIMEOUTS: Patience =
    Patience { heartbeat_ms: NEVER_MS, kill_ms: NEVER_MS, revive_ms: NEVER_MS, abandon_ms: NEVER_MS };

struct TestKeeper {
    sandbox: Sandbox,
    keeper_dir: KeeperDir,
    process: Child,
}

impl TestKeeper {
    fn start(agent_script: &str, end_by: EndBy, patience: Patience) -> Self {
        let sandbox = sandbox();
        let keeper_dir = KeeperDir::new(sandbox.home.join("keeper"));
        let launch = Launch {
            umask: 0o022,
            command: vec!["/bin/sh".into(), "-c".into(), agent_script.into()],
            dir: sandbox.project.clone(),
            env: sandbox.env.clone(),
            secrets: vec!["hunter2-hunter2".into()],
            end_by,
            revive: vec!["/bin/sh".into(), "-c".into(), "echo revived >> revived.log".into()],
            memo: "a memo".into(),
            patience,
            stderr_log: None,
        };
        let mut command = sandbox.command(&["keeper"]);
        command.arg(keeper_dir.dir());
        let process = keeper_dir.start(&mut command, &launch).unwrap();
        Self { sandbox, keeper_dir, process }
    }

    /// Starts a keeper whose agent prints each line that it is sent.
    fn start_echo(patience: Patience) -> Self {
        Self::start("exec cat", EndBy::ClosingStdin, patience)
    }

    /// Connects as a host, and follows the log from the position `from`.
    fn connect(&self, from: u64) -> TestHost {
        let mut stream = self.keeper_dir.connect().unwrap();
        stream.set_read_timeout(Some(*PATIENCE)).unwrap();
        let hello = read_hello(&mut stream);
        let mut host = TestHost { stream, hello, reader: Reader::new(from), entries: VecDeque::new() };
        host.send_order(Order::Follow { from });
        host
    }

    fn signal(&self, signal: Signal) {
        abide_sys::signal(self.process.id(), signal);
    }

    /// Waits for the keeper to exit. Returns the log that it left on disk, but for the note of the agent's start.
    fn log_after_exit(&mut self) -> Vec<Entry> {
        self.process.wait().unwrap();
        assert!(!self.keeper_dir.is_occupied().unwrap());
        let log = self.keeper_dir.read_log(0).unwrap();
        let mut records = Vec::new();
        Reader::new(0).feed(&log, &mut records).unwrap();
        records.into_iter().skip(1).map(|record| record.entry).collect()
    }

    fn bytes_on_disk(&self) -> u64 {
        let files = fs::read_dir(self.keeper_dir.dir()).unwrap().flatten();
        files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
    }
}

/// Reads a byte at a time, so that whatever follows the hello stays in the stream.
fn read_hello(stream: &mut UnixStream) -> Hello {
    let mut bytes = Vec::new();
    loop {
        if let Some(frame) = Frame::parse(&bytes).unwrap() {
            return serde_json::from_slice(frame.payload).unwrap();
        }
        let mut byte = [0];
        stream.read_exact(&mut byte).unwrap();
        bytes.extend(byte);
    }
}

struct TestHost {
    stream: UnixStream,
    hello: Hello,
    reader: Reader,
    /// The entries that have arrived, and that the test has not taken yet.
    entries: VecDeque<Entry>,
}

impl TestHost {
    fn send(&mut self, bytes: &[u8]) {
        self.stream.write_all(bytes).unwrap();
    }

    fn send_order(&mut self, order: Order) {
        self.send(&order_frame(&order));
    }

    fn next_entry(&mut self) -> Entry {
        while self.entries.is_empty() {
            let mut buffer = vec![0; 1 << 16];
            let length = self.stream.read(&mut buffer).unwrap();
            assert_ne!(length, 0, "the keeper hung up");
            let mut records = Vec::new();
            self.reader.feed(&buffer[..length], &mut records).unwrap();
            self.entries.extend(records.into_iter().map(|record| record.entry));
        }
        self.entries.pop_front().unwrap()
    }

    /// Returns the agent's next line, and passes over notes.
    fn next_line(&mut self) -> String {
        loop {
            if let Entry::Line(line) = self.next_entry() {
                return String::from_utf8(line).unwrap();
            }
        }
    }
}

fn input_frame(number: u64, line: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    put_input(&mut bytes, number, line.as_bytes());
    bytes
}

fn order_frame(order: &Order) -> Vec<u8> {
    let mut bytes = Vec::new();
    order.put(&mut bytes);
    bytes
}

fn line(text: &str) -> Entry {
    Entry::Line(text.into())
}

fn ending(cause: Cause) -> Entry {
    Entry::Note(Note::Ending { cause })
}

fn exited_cleanly() -> Entry {
    Entry::Note(Note::Exited { code: Some(0), signal: None, stderr: String::new() })
}

fn killed_by(signal: Signal) -> Entry {
    Entry::Note(Note::Exited { code: None, signal: Some(signal.as_raw()), stderr: String::new() })
}

#[test]
fn input_that_is_sent_again_or_torn_reaches_the_agent_once_and_whole() {
    let keeper = TestKeeper::start_echo(NO_TIMEOUTS);
    let mut first = keeper.connect(0);
    assert_eq!(first.hello.version, 1);
    assert_eq!(first.hello.memo, "a memo");
    first.send(&input_frame(1, "one"));
    assert_eq!(first.next_line(), "one");
    let mut torn = input_frame(2, "two");
    torn.pop();
    first.send(&torn);
    drop(first);

    let mut second = keeper.connect(0);
    second.send(&[input_frame(1, "one"), input_frame(2, "two"), input_frame(3, "three")].concat());
    assert_eq!(second.next_line(), "one");
    assert_eq!(second.next_line(), "two");
    assert_eq!(second.next_line(), "three");
}

#[test]
fn a_long_line_passes_both_ways_and_is_dropped_from_disk_once_released() {
    let keeper = TestKeeper::start_echo(NO_TIMEOUTS);
    let long = "x".repeat(8 << 20);
    let mut host = keeper.connect(0);
    host.send(&input_frame(1, &long));
    assert!(host.next_line() == long);
    host.send_order(Order::Release { position: host.reader.position() });
    eventually("the log has shrunk", || keeper.bytes_on_disk() < 2 << 20);
}

#[test]
fn it_hangs_up_at_the_header_of_a_frame_over_the_limit_and_serves_the_next_host() {
    let keeper = TestKeeper::start_echo(NO_TIMEOUTS);
    let mut header = Vec::new();
    frame::put(&mut header, frame::INPUT, 0, &[]);
    let length = frame::MAX_PAYLOAD_BYTES as u32 + 1;
    header[..4].copy_from_slice(&length.to_le_bytes());

    let mut first = keeper.connect(0);
    first.send(&header);
    first.stream.read_to_end(&mut Vec::new()).expect("the keeper waits for the payload");

    let mut second = keeper.connect(0);
    second.send(&input_frame(1, "still here"));
    assert_eq!(second.next_line(), "still here");
}

#[test]
fn the_exit_and_stderr_are_logged_masked_and_the_keeper_stays_until_they_are_released() {
    let script = "printf 'no newline hunter2-hunter2'; seq 100000 >&2; echo hunter2-hunter2 >&2; exit 3";
    let mut keeper = TestKeeper::start(script, EndBy::Sigterm, NO_TIMEOUTS);
    let mut host = keeper.connect(0);
    assert_eq!(host.next_line(), "no newline [masked]");
    let stderr = match host.next_entry() {
        Entry::Note(Note::Exited { code: Some(3), signal: None, stderr }) => stderr,
        other => panic!("{other:?} is not the agent's exit"),
    };
    assert!(stderr.ends_with("100000\n[masked]\n"));
    assert!(stderr.len() <= 4096);
    assert_eq!(keeper.keeper_dir.stderr(), stderr);

    let end = host.reader.received();
    keeper.connect(end).send_order(Order::Release { position: end });
    assert_eq!(keeper.log_after_exit().len(), 2);
}

#[test]
fn it_logs_the_moment_it_begins_to_end_the_agent_and_kills_one_that_stays() {
    let script = "trap 'echo dying' TERM; echo up; while :; do sleep 1 & wait; done";
    let keeper = TestKeeper::start(script, EndBy::Sigterm, Patience { kill_ms: 3000, ..NO_TIMEOUTS });
    let mut host = keeper.connect(0);
    assert_eq!(host.next_line(), "up");
    host.send_order(Order::End { cause: Cause::Ordered });
    assert_eq!(host.next_entry(), ending(Cause::Ordered));
    assert_eq!(host.next_entry(), line("dying"));
    assert_eq!(host.next_entry(), killed_by(Signal::KILL));
}

#[test]
fn it_ends_the_agent_at_a_deadline_only_while_no_host_is_there() {
    let keeper = TestKeeper::start_echo(NO_TIMEOUTS);
    let mut host = keeper.connect(0);
    let Entry::Note(Note::Started { pid, .. }) = host.next_entry() else { panic!("it has not started") };
    host.send_order(Order::Deadline { at_ms: Some(1) });
    for number in 1..=2 {
        host.send(&input_frame(number, "still here"));
        assert_eq!(host.next_line(), "still here");
    }
    drop(host);

    eventually("the agent has ended", || !is_alive(pid));
    let mut host = keeper.connect(0);
    let is_ending = |entry: &Entry| matches!(entry, Entry::Note(Note::Ending { .. }));
    assert_eq!(std::iter::repeat_with(|| host.next_entry()).find(is_ending), Some(ending(Cause::Deadline)));
}

#[test]
fn an_agent_is_its_whole_group_and_is_not_dead_until_all_of_it_is() {
    let keeper = TestKeeper::start("sleep 1000 & echo $!", EndBy::Sigterm, NO_TIMEOUTS);
    let mut host = keeper.connect(0);
    let survivor = host.next_line().parse().unwrap();
    assert_eq!(host.next_entry(), exited_cleanly());
    assert!(!is_alive(survivor));
}

#[test]
fn it_logs_heartbeats_while_there_is_work_in_hand() {
    let keeper = TestKeeper::start_echo(Patience { heartbeat_ms: 10, ..NO_TIMEOUTS });
    let mut host = keeper.connect(0);
    assert!(matches!(host.next_entry(), Entry::Note(Note::Started { .. })));
    assert_eq!(host.next_entry(), Entry::Note(Note::Heartbeat));
    assert_eq!(host.next_entry(), Entry::Note(Note::Heartbeat));
}

/// Has a host send one order and vanish, and sees the keeper give up. Returns whether it started a host first.
fn revives_a_host_after(last_order: Order) -> bool {
    let mut keeper = TestKeeper::start_echo(Patience { revive_ms: 1000, abandon_ms: 2000, ..NO_TIMEOUTS });
    // The keeper is frozen while the host comes and goes, so that no timer can run out first.
    keeper.signal(Signal::STOP);
    keeper.keeper_dir.connect().unwrap().write_all(&order_frame(&last_order)).unwrap();
    keeper.signal(Signal::CONT);

    assert_eq!(keeper.log_after_exit(), [ending(Cause::Abandoned), exited_cleanly()]);
    eventually("all is over", || keeper.sandbox.processes().is_empty());
    keeper.sandbox.read("revived.log").contains("revived")
}

#[test]
fn with_no_host_it_revives_one_only_after_a_crash_with_work_in_hand_and_in_the_end_gives_up() {
    assert!(revives_a_host_after(Order::Busy { busy: true }));
    assert!(!revives_a_host_after(Order::Busy { busy: false }));
    assert!(!revives_a_host_after(Order::Goodbye));
}

#[test]
fn told_to_exit_it_ends_its_agent_gently_and_killed_it_takes_the_agent_along() {
    for signal in [Signal::TERM, Signal::KILL] {
        let mut keeper = TestKeeper::start("echo $$; exec sleep 1000", EndBy::Sigterm, NO_TIMEOUTS);
        let agent_pid = keeper.connect(0).next_line();
        keeper.signal(signal);
        let mut expected = vec![line(&agent_pid)];
        if signal == Signal::TERM {
            expected.extend([ending(Cause::Signal), killed_by(Signal::TERM)]);
        }
        assert_eq!(keeper.log_after_exit(), expected);
        eventually("the agent is gone", || !is_alive(agent_pid.parse().unwrap()));
    }
}

/// Appends noise, a frame that holds noise, or an order whose fields may have any type.
fn put_garbage(bytes: &mut Vec<u8>, rng: &mut fastrand::Rng) {
    let order_types = ["follow", "release", "busy", "goodbye", "novel"];
    let values = ["0", "1", "17", "-1", "1e3", "18446744073709551615", "null", "true", "\"1\""];
    let order_type = rng.choice(order_types).unwrap();
    let value = rng.choice(values).unwrap();
    let order = format!(r#"{{"type":"{order_type}","from":{value},"position":{value},"busy":{value}}}"#);
    let noise_length = rng.u8(..40);
    let mut noise: Vec<u8> = (0..noise_length).map(|_| rng.u8(..)).collect();
    match rng.u8(..4) {
        0 => bytes.extend(noise),
        1 => {
            // The payload is too short to be an input, whatever the frame's kind.
            noise.truncate(7);
            let kind = rng.choice(*b"HILNOP?").unwrap();
            frame::put(bytes, kind, rng.i64(..), &[&noise]);
        }
        _ => frame::put(bytes, frame::ORDER, 0, &[order.as_bytes()]),
    }
}

#[test]
fn whatever_comes_down_its_socket_the_keeper_and_its_agent_live_on() {
    let keeper = TestKeeper::start("cat", EndBy::ClosingStdin, NO_TIMEOUTS);
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut garbage = Vec::new();
        for _ in 0..rng.u8(1..4) {
            put_garbage(&mut garbage, &mut rng);
        }
        let mut host = keeper.connect(0);
        // The keeper hangs up on a damaged frame, and otherwise once it has read to the end. So any of
        // these calls may fail.
        let sent = host.stream.write_all(&garbage);
        if sent.is_ok() {
            let _ = host.stream.shutdown(Shutdown::Write);
        }
        let _ = host.stream.read_to_end(&mut Vec::new());
    }
    let end = keeper.connect(0).hello.end;
    let mut host = keeper.connect(end);
    host.send(&input_frame(1, "still here"));
    assert_eq!(host.next_line(), "still here");
}

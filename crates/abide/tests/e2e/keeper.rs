//! The keeper, with a shell script for an agent and the test for a host.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::process::Child;

use abide_keeper::frame::{self, Frame};
use abide_keeper::protocol::{Cause, EndBy, Hello, Launch, Note, Order, Patience, put_input};
use abide_keeper::{Entry, KeeperDir, Reader};
use abide_sys::{self as sys, Signal};
use testkit::{PATIENCE, Sandbox, eventually, is_alive};

use crate::sandbox;

const NEVER_MS: u64 = 3_600_000;
const PATIENT: Patience =
    Patience { heartbeat_ms: NEVER_MS, kill_ms: NEVER_MS, revive_ms: NEVER_MS, abandon_ms: NEVER_MS };

struct Kept {
    sandbox: Sandbox,
    keeper_dir: KeeperDir,
    keeper: Child,
}

fn keep(script: &str, end_by: EndBy, patience: Patience) -> Kept {
    let sandbox = sandbox();
    let keeper_dir = KeeperDir::new(sandbox.home.join("berth"));
    let launch = Launch {
        umask: 0o022,
        command: vec!["/bin/sh".into(), "-c".into(), script.into()],
        dir: sandbox.project.clone(),
        env: sandbox.env.clone(),
        secrets: vec!["hunter2-hunter2".into()],
        end_by,
        revive: vec!["/bin/sh".into(), "-c".into(), "echo revived >> revived.log".into()],
        memo: "a memo".into(),
        patience,
    };
    let keeper = keeper_dir.start(sandbox.command(&["keeper"]).arg(keeper_dir.dir()), &launch).unwrap();
    Kept { sandbox, keeper_dir, keeper }
}

impl Kept {
    fn connect(&self, from: u64) -> Host {
        let (mut stream, mut bytes) = (self.keeper_dir.connect().unwrap(), Vec::new());
        stream.set_read_timeout(Some(*PATIENCE)).unwrap();
        while Frame::parse(&bytes).unwrap().is_none() {
            bytes.push(0);
            stream.read_exact(bytes.last_chunk_mut::<1>().unwrap()).unwrap();
        }
        let hello = serde_json::from_slice(Frame::parse(&bytes).unwrap().unwrap().payload).unwrap();
        let mut host = Host { stream, hello, reader: Reader::new(from), entries: VecDeque::new() };
        host.order(Order::Follow { from });
        host
    }

    /// All that a keeper which has exited left on disk, but for its first note.
    fn remains(&mut self) -> Vec<Entry> {
        self.keeper.wait().unwrap();
        assert!(!self.keeper_dir.is_occupied().unwrap());
        let mut records = Vec::new();
        Reader::new(0).feed(&self.keeper_dir.read_log(0).unwrap(), &mut records).unwrap();
        records.into_iter().skip(1).map(|record| record.entry).collect()
    }
}

struct Host {
    stream: UnixStream,
    hello: Hello,
    reader: Reader,
    entries: VecDeque<Entry>,
}

impl Host {
    fn send(&mut self, put: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = Vec::new();
        put(&mut bytes);
        self.stream.write_all(&bytes).unwrap();
    }

    fn order(&mut self, order: Order) {
        self.send(|bytes| order.put(bytes));
    }

    fn next(&mut self) -> Entry {
        while self.entries.is_empty() {
            let (mut buffer, mut records) = (vec![0; 1 << 16], Vec::new());
            let length = self.stream.read(&mut buffer).unwrap();
            assert_ne!(length, 0, "the keeper hung up");
            self.reader.feed(&buffer[..length], &mut records).unwrap();
            self.entries.extend(records.into_iter().map(|record| record.entry));
        }
        self.entries.pop_front().unwrap()
    }

    fn line(&mut self) -> String {
        loop {
            if let Entry::Line(line) = self.next() {
                return String::from_utf8(line).unwrap();
            }
        }
    }
}

fn line(text: &str) -> Entry {
    Entry::Line(text.into())
}

fn exited(code: Option<i32>, signal: Option<i32>, stderr: &str) -> Entry {
    Entry::Note(Note::Exited { code, signal, stderr: stderr.into() })
}

#[test]
fn input_that_is_sent_again_or_torn_reaches_the_agent_once_and_whole() {
    let kept = keep("exec cat", EndBy::ClosingStdin, PATIENT);
    let mut first = kept.connect(0);
    assert_eq!((first.hello.version, first.hello.memo.as_str()), (1, "a memo"));
    first.send(|bytes| put_input(bytes, 1, b"one"));
    assert_eq!(first.line(), "one");
    first.send(|bytes| {
        put_input(bytes, 2, b"two");
        bytes.pop();
    });
    drop(first);

    let mut second = kept.connect(0);
    second.send(|bytes| {
        (1..)
            .zip(["one", "two", "three"])
            .for_each(|(number, line)| put_input(bytes, number, line.as_bytes()))
    });
    assert_eq!([second.line(), second.line(), second.line()], ["one", "two", "three"]);
}

#[test]
fn a_long_line_passes_both_ways_and_is_dropped_from_disk_once_released() {
    let (kept, long) = (keep("exec cat", EndBy::ClosingStdin, PATIENT), "x".repeat(8 << 20));
    let mut host = kept.connect(0);
    host.send(|bytes| put_input(bytes, 1, long.as_bytes()));
    assert!(host.line() == long);
    host.order(Order::Release { position: host.reader.position() });
    let bytes = || {
        std::fs::read_dir(kept.keeper_dir.dir())
            .unwrap()
            .flatten()
            .filter_map(|file| file.metadata().ok())
            .map(|m| m.len())
            .sum::<u64>()
    };
    eventually("the log has shrunk", || bytes() < 2 << 20);
}

#[test]
fn the_exit_and_stderr_are_logged_masked_and_the_keeper_stays_until_they_are_released() {
    let mut kept = keep(
        "printf 'no newline hunter2-hunter2'; seq 100000 >&2; echo hunter2-hunter2 >&2; exit 3",
        EndBy::Sigterm,
        PATIENT,
    );
    let mut host = kept.connect(0);
    assert_eq!(host.line(), "no newline [masked]");
    let Entry::Note(Note::Exited { code: Some(3), signal: None, stderr }) = host.next() else { panic!() };
    assert!(stderr.ends_with("100000\n[masked]\n") && stderr.len() <= 4096);
    assert_eq!(kept.keeper_dir.stderr(), stderr);

    let end = host.reader.received();
    kept.connect(end).order(Order::Release { position: end });
    assert_eq!(kept.remains().len(), 2);
}

#[test]
fn it_logs_the_moment_it_begins_to_end_the_agent_and_kills_one_that_stays() {
    let kept = keep(
        "trap 'echo dying' TERM; echo up; while :; do sleep 1 & wait; done",
        EndBy::Sigterm,
        Patience { kill_ms: 3000, ..PATIENT },
    );
    let mut host = kept.connect(0);
    assert_eq!(host.line(), "up");
    host.order(Order::End { cause: Cause::Ordered });
    let ending = Entry::Note(Note::Ending { cause: Cause::Ordered });
    assert_eq!([host.next(), host.next(), host.next()], [ending, line("dying"), exited(None, Some(9), "")]);
}

#[test]
fn an_agent_is_its_whole_group_and_is_not_dead_until_all_of_it_is() {
    let kept = keep("sleep 1000 & echo $!", EndBy::Sigterm, PATIENT);
    let mut host = kept.connect(0);
    let survivor = host.line().parse().unwrap();
    assert_eq!(host.next(), exited(Some(0), None, ""));
    assert!(!is_alive(survivor));
}

#[test]
fn it_logs_heartbeats_while_there_is_work_in_hand() {
    let kept = keep("exec cat", EndBy::ClosingStdin, Patience { heartbeat_ms: 10, ..PATIENT });
    let mut host = kept.connect(0);
    assert!(matches!(host.next(), Entry::Note(Note::Started { .. })));
    assert_eq!([host.next(), host.next()], [Entry::Note(Note::Heartbeat), Entry::Note(Note::Heartbeat)]);
}

#[test]
fn with_no_host_it_revives_one_only_after_a_crash_with_work_in_hand_and_in_the_end_gives_up() {
    for (last_words, revives) in
        [(Order::Busy { busy: true }, true), (Order::Busy { busy: false }, false), (Order::Goodbye, false)]
    {
        // The keeper is frozen while the host comes and goes, so that no timer can run out first.
        let mut kept =
            keep("exec cat", EndBy::ClosingStdin, Patience { revive_ms: 1000, abandon_ms: 2000, ..PATIENT });
        sys::signal(kept.keeper.id(), Signal::STOP);
        let mut bytes = Vec::new();
        last_words.put(&mut bytes);
        kept.keeper_dir.connect().unwrap().write_all(&bytes).unwrap();
        sys::signal(kept.keeper.id(), Signal::CONT);

        assert_eq!(
            kept.remains(),
            [Entry::Note(Note::Ending { cause: Cause::Abandoned }), exited(Some(0), None, "")]
        );
        eventually("all is over", || kept.sandbox.processes().is_empty());
        assert_eq!(kept.sandbox.read("revived.log").contains("revived"), revives, "{last_words:?}");
    }
}

#[test]
fn told_to_exit_it_ends_its_agent_gently_and_killed_it_takes_the_agent_along() {
    for signal in [Signal::TERM, Signal::KILL] {
        let mut kept = keep("echo $$; exec sleep 1000", EndBy::Sigterm, PATIENT);
        let agent = kept.connect(0).line();
        sys::signal(kept.keeper.id(), signal);
        let mut expected = vec![line(&agent)];
        if signal == Signal::TERM {
            expected.extend([Entry::Note(Note::Ending { cause: Cause::Signal }), exited(None, Some(15), "")]);
        }
        assert_eq!(kept.remains(), expected);
        eventually("the agent is gone", || !is_alive(agent.parse().unwrap()));
    }
}

#[test]
fn whatever_comes_down_its_socket_the_keeper_and_its_agent_live_on() {
    let (kept, mut rng) = (keep("cat", EndBy::ClosingStdin, PATIENT), fastrand::Rng::with_seed(1));
    let orders = ["follow", "release", "busy", "goodbye", "novel"];
    let numbers = ["0", "1", "17", "-1", "1e3", "18446744073709551615", "null", "true", "\"1\""];
    for _ in 0..500 {
        let mut bytes = Vec::new();
        for _ in 0..rng.u8(1..4) {
            let (order, number) = (rng.choice(orders).unwrap(), rng.choice(numbers).unwrap());
            let order =
                format!(r#"{{"type":"{order}","from":{number},"position":{number},"busy":{number}}}"#);
            let noise: Vec<_> = (0..rng.u8(..40)).map(|_| rng.u8(..)).collect();
            match rng.u8(..4) {
                0 => bytes.extend(noise),
                // Too short to be an input, whatever its kind.
                1 => frame::put(
                    &mut bytes,
                    rng.choice(*b"HILNOP?").unwrap(),
                    rng.i64(..),
                    &[&noise[..noise.len().min(7)]],
                ),
                _ => frame::put(&mut bytes, frame::ORDER, 0, &[order.as_bytes()]),
            }
        }
        let mut host = kept.connect(0);
        // It hangs up on a damaged frame, and otherwise once it has read to the end.
        let _ = host.stream.write_all(&bytes).and_then(|()| host.stream.shutdown(Shutdown::Write));
        let _ = host.stream.read_to_end(&mut bytes);
    }
    let mut host = kept.connect(kept.connect(0).hello.end);
    host.send(|bytes| put_input(bytes, 1, b"still here"));
    assert_eq!(host.line(), "still here");
}

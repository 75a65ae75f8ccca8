//! What depends on how much is stored.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use abide_host::engine::Engine;
use abide_journal::Journal;
use simulator::Scribe;
use testkit::{Http, Sandbox};

use crate::measure::{cpu, get, median_ms, pss_mib};
use crate::row;

/// A home with no host running, whose journal `write` has filled and SQLite has checkpointed.
fn home<T>(abide: &Path, write: impl FnOnce(&mut Engine) -> T) -> (Sandbox, Http, T) {
    let sandbox = Sandbox::new(abide, testkit::Agent::Claude);
    sandbox.ok(&["host", "start"]);
    let http = sandbox.http();
    sandbox.ok(&["host", "stop"]);
    let written = write(&mut Engine::new(
        Journal::open(&sandbox.abide_home().join("journal.sqlite")).unwrap(),
        "/".into(),
    ));
    (sandbox, http, written)
}

/// From spawning a host to the last byte of its first reply.
fn first_reply(sandbox: &Sandbox, http: &Http, path: &str) -> (Duration, std::process::Child) {
    let mut command = sandbox.command(&["host", "daemon", "look"]);
    let (began, host) = (Instant::now(), command.spawn().unwrap());
    while get(http, path).is_none() {
        std::thread::sleep(Duration::from_micros(100));
    }
    (began.elapsed(), host)
}

fn end((took, mut host): (Duration, std::process::Child)) -> Duration {
    host.kill().and_then(|()| host.wait()).map(|_| took).unwrap()
}

/// Real prose and code, in pieces of these sizes by turns: this repository's own.
fn conversation(sizes: [usize; 2]) -> impl FnMut() -> String {
    fn read(path: &Path, text: &mut String) {
        let mut entries: Vec<_> = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()).collect();
        entries.sort();
        for path in entries {
            match path.extension().and_then(|extension| extension.to_str()) {
                Some("rs" | "md") => text.push_str(&fs::read_to_string(path).unwrap()),
                _ if path.is_dir() => read(&path, text),
                _ => {}
            }
        }
    }
    let mut text = String::new();
    ["docs", "crates"].iter().for_each(|dir| read(Path::new(dir), &mut text));
    let (characters, mut at, mut sizes) = (text.chars().collect::<Vec<_>>(), 0, sizes.into_iter().cycle());
    move || {
        let size = sizes.next().unwrap();
        at += size;
        (at - size..at).map(|index| characters[index % characters.len()]).collect()
    }
}

/// One thread of this many messages, half of them the user's, with 600 characters to a message.
fn talk(engine: &mut Engine, serial: usize, messages: usize, next: &mut impl FnMut() -> String) -> String {
    let mut scribe = Scribe::begin(engine, serial, &next());
    scribe.say(&next()).end_turn();
    (1..messages / 2).for_each(|_| _ = scribe.prompt(&next()).say(&next()).end_turn());
    scribe.die();
    scribe.id
}

pub fn start_and_memory(abide: &Path) {
    let mut next = conversation([200, 1000]);
    let (sandbox, http, ()) =
        home(abide, |engine| (0..1000).for_each(|serial| _ = talk(engine, serial, 2, &mut next)));
    let starts = (0..21).map(|_| end(first_reply(&sandbox, &http, "/api/threads")));
    row("Spawn to first thread list, 1,000 threads stored", format!("{:.1} ms", median_ms(starts)));

    let host = first_reply(&sandbox, &http, "/api/threads");
    let pid = host.1.id();
    std::thread::sleep(Duration::from_secs(2));
    let before = cpu(&[pid]);
    std::thread::sleep(Duration::from_secs(10));
    row("Idle memory of that host (PSS)", format!("{:.1} MiB", pss_mib(pid)));
    row("Its CPU over 10 idle seconds", format!("{:.2} ms", median_ms([cpu(&[pid]) - before])));
    end(host);
}

pub fn pages(abide: &Path) {
    let mut next = conversation([200, 1000]);
    let (sandbox, http, ids) = home(abide, |engine| {
        let long = [1000, 100_000].map(|items| {
            let mut scribe = Scribe::begin(engine, items, "go");
            (0..items / 2).for_each(|_| _ = scribe.say(&next()).run("cargo test", &next()));
            scribe.end_turn().die();
            scribe.id
        });
        [talk(engine, 0, 1000, &mut next), long[0].clone(), long[1].clone()]
    });
    let host = first_reply(&sandbox, &http, "/api/threads");
    let time = |path: &str| median_ms((0..301).map(|_| get(&http, path).unwrap()));
    // Fifty messages, of which the prompts are no items.
    let [talk, short, long] = [(&ids[0], 25), (&ids[1], 50), (&ids[2], 50)]
        .map(|(id, limit)| time(&format!("/api/threads/{id}?limit={limit}")));
    row("Newest 50 messages of a thread of 1,000", format!("{talk:.2} ms"));
    row("Newest 50 items of 1,000, and of 100,000", format!("{short:.2} ms, {long:.2} ms"));
    end(host);
}

pub fn disk(abide: &Path) {
    let (sandbox, ..) = home(abide, |engine| talk(engine, 0, 1000, &mut conversation([200, 1000])));
    let bytes = sandbox.abide_home().join("journal.sqlite").metadata().unwrap().len();
    row("Journal for 0.6 MB of conversation, in 1,000 messages", format!("{:.2} MB", bytes as f64 / 1e6));
}

pub fn recovery(abide: &Path) {
    let [small, huge] = [(1, 0, 100), (200, 100, 100_000)].map(|(rosters, loose, items)| {
        let (sandbox, http, id) =
            home(abide, |engine| Scribe::begin(engine, 0, "go").sprawl(rosters, loose, items).id.clone());
        let (journal, crashed) =
            (sandbox.abide_home().join("journal.sqlite"), sandbox.home.join("crashed.sqlite"));
        fs::copy(&journal, &crashed).unwrap();
        median_ms((0..11).map(|_| {
            ["sqlite-wal", "sqlite-shm"]
                .iter()
                .for_each(|extension| _ = fs::remove_file(journal.with_extension(extension)));
            fs::copy(&crashed, &journal).and_then(|_| fs::File::open(&journal)?.sync_all()).unwrap();
            let host = first_reply(&sandbox, &http, &format!("/api/threads/{id}"));
            assert_eq!(http.get(&format!("/api/threads/{id}")).body["state"], "paused");
            end(host)
        }))
    });
    row("Spawn to a crashed thread recovered and shown: 100 items", format!("{small:.1} ms"));
    row(
        "The same with 100,000 items, 200 rosters and 100 subagents outside any turn",
        format!("{huge:.1} ms"),
    );
}

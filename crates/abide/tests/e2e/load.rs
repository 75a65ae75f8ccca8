//! Many threads, many clients, and one that does not keep up.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use testkit::model::{Hold, text};
use testkit::{Events, Sandbox};

use crate::{items, sandbox};

/// The text of each item, by its thread and its id.
type Texts = BTreeMap<(String, u64), String>;

/// What a client has got from a feed.
struct Received {
    texts: Texts,
    /// This counts the updates that came before the last one.
    updates: usize,
}

/// Follows a feed until `thread_count` threads have completed.
fn follow(events: Events, thread_count: usize) -> Received {
    let mut texts = Texts::new();
    let mut completed = BTreeSet::new();
    let named_events = events.filter(|(name, _)| !name.is_empty());
    for (index, (name, update)) in named_events.enumerate() {
        assert_eq!(name, "update");
        for thread in update["threads"].as_array().unwrap() {
            let id = thread["id"].as_str().unwrap();
            for change in thread["changes"].as_array().unwrap() {
                let item = &change["item"];
                if let Some(delta) = change["text"].as_str() {
                    let key = (id.to_owned(), item.as_u64().unwrap());
                    texts.get_mut(&key).unwrap().push_str(delta);
                } else if let Some(whole) = item["text"].as_str() {
                    let key = (id.to_owned(), item["id"].as_u64().unwrap());
                    let before = texts.insert(key, whole.into());
                    assert!(whole.starts_with(&before.unwrap_or_default()), "a delta was lost or came twice");
                } else if change["summary"]["settled"] == "completed" {
                    completed.insert(id.to_owned());
                }
            }
        }
        if completed.len() == thread_count {
            return Received { texts, updates: index };
        }
    }
    panic!("the feed ended");
}

/// Returns the texts that a fresh load of these threads shows.
fn stored_texts(sandbox: &Sandbox, threads: &[String]) -> Texts {
    let http = sandbox.http();
    let mut texts = Texts::new();
    for thread in threads {
        let page = http.get(&format!("/api/threads/{thread}")).body;
        for item in items(&page) {
            if let Some(id) = item["id"].as_u64()
                && let Some(text) = item["text"].as_str()
            {
                texts.insert((thread.clone(), id), text.to_owned());
            }
        }
    }
    texts
}

#[test]
fn two_hundred_threads_stream_to_fifty_clients_under_a_shells_usual_limit_on_files() {
    let sandbox = sandbox();
    let mut start = sandbox.program("/bin/sh", &["-c", "ulimit -Sn 256 && abide host start"]);
    testkit::Running::start(&mut start).finish().ok();
    let http = sandbox.http();
    let host = sandbox.host_pid();
    let feeds: Vec<_> = (0..50).map(|_| http.events("/api/events")).collect();
    let mut clients = Vec::new();
    for events in feeds {
        clients.push(std::thread::spawn(move || follow(events, 200).texts));
    }

    // No agent says a word until all have been started.
    let gate = std::fs::File::create(sandbox.project.join("gate")).unwrap();
    gate.lock().unwrap();
    sandbox.configure(
        "[agents.demo]\ncommand = ['sh', '-c', 'flock -s gate true; exec abide demo-agent \"$@\"', 'sh']",
    );
    let new_thread =
        json!({"prompt": "go", "dir": sandbox.project, "agent": "demo", "mode": "plan", "env": sandbox.env});
    let mut threads = Vec::new();
    for _ in 0..200 {
        let created = http.call("POST", "/api/threads", &new_thread).body;
        threads.push(created["id"].as_str().unwrap().to_owned());
    }
    drop(gate);

    let seen: Vec<_> = clients.into_iter().map(|client| client.join().unwrap()).collect();
    let stored = stored_texts(&sandbox, &threads);
    assert_eq!(stored.len(), 200 * 3);
    assert_eq!(sandbox.host_pid(), host);
    assert!(seen.iter().all(|texts| *texts == stored));
    sandbox.ok(&["check"]);
}

#[test]
fn a_client_that_stops_reading_holds_up_nobody_and_misses_nothing() {
    let sandbox = sandbox();
    let holds: [Hold; 2] = Default::default();
    // The flood is more than the kernel will hold for a socket. The renames that follow it are more commits
    // than the host will hold for a client.
    let flood = format!("{} ", "x".repeat(4095)).repeat(3000);
    sandbox.model.replies([
        holds[0].step(),
        text(flood),
        text("flooded "),
        holds[1].step(),
        text("to the end"),
    ]);
    let thread = sandbox.start("go");
    let http = sandbox.http();
    holds[0].await_reached();
    let stalled_feed = http.events("/api/events");
    let reading_feed = http.events("/api/events");
    let reading_client = std::thread::spawn(move || follow(reading_feed, 1));

    let mut watcher = http.events("/api/events");
    holds[0].release();
    for (_, update) in &mut watcher {
        if update.to_string().contains("flooded") {
            break;
        }
    }
    drop(watcher);
    for number in 0..1000 {
        http.call("PATCH", &format!("/api/threads/{thread}"), &json!({"title": number.to_string()}));
    }
    holds[1].release();

    let kept_up = reading_client.join().unwrap();
    let stalled = follow(stalled_feed, 1);
    assert!(kept_up.texts == stalled.texts);
    assert!(kept_up.texts == stored_texts(&sandbox, &[thread]));
    assert!(
        kept_up.texts.values().any(|text| text.len() > 12_000_000 && text.ends_with("flooded to the end"))
    );
    assert!(
        stalled.updates + 500 < kept_up.updates,
        "it was never behind: {} updates, and {}",
        stalled.updates,
        kept_up.updates
    );
}

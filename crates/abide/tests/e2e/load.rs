//! Many threads, many clients, and one that does not keep up.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use testkit::model::{Hold, text};
use testkit::{Events, Sandbox};

use crate::{items, sandbox};

/// The text of each item, by its thread and its id.
type Texts = BTreeMap<(String, u64), String>;

/// Follows a feed until this many threads have settled. Also returns how many updates that took.
fn follow(events: Events, threads: usize) -> (Texts, usize) {
    let (mut texts, mut settled) = (Texts::new(), BTreeMap::new());
    for (count, (name, update)) in events.filter(|(name, _)| !name.is_empty()).enumerate() {
        assert_eq!(name, "update");
        for thread in update["threads"].as_array().unwrap() {
            let id = thread["id"].as_str().unwrap();
            for change in thread["changes"].as_array().unwrap() {
                let (item, summary) = (&change["item"], &change["summary"]);
                if let Some(more) = change["text"].as_str() {
                    texts.get_mut(&(id.into(), item.as_u64().unwrap())).unwrap().push_str(more);
                } else if let Some(whole) = item["text"].as_str() {
                    let before = texts.insert((id.into(), item["id"].as_u64().unwrap()), whole.into());
                    assert!(whole.starts_with(&before.unwrap_or_default()), "a delta was lost or came twice");
                } else if summary["settled"] == "completed" {
                    settled.insert(id.to_owned(), ());
                }
            }
        }
        if settled.len() == threads {
            return (texts, count);
        }
    }
    panic!("the feed ended");
}

fn stored(sandbox: &Sandbox, threads: &[String]) -> Texts {
    let (http, mut texts) = (sandbox.http(), Texts::new());
    for thread in threads {
        let text =
            |item: &Value| Some(((thread.clone(), item["id"].as_u64()?), item["text"].as_str()?.into()));
        texts.extend(items(&http.get(&format!("/api/threads/{thread}")).body).filter_map(text));
    }
    texts
}

#[test]
fn two_hundred_threads_stream_to_fifty_clients_under_a_shells_usual_limit_on_files() {
    let sandbox = sandbox();
    let mut start = sandbox.program("/bin/sh", &["-c", "ulimit -Sn 256 && abide host start"]);
    testkit::Running::start(&mut start).finish().ok();
    let (http, host) = (sandbox.http(), sandbox.host_pid());
    let feeds = [(); 50].map(|()| http.events("/api/events"));
    let clients = feeds.map(|events| std::thread::spawn(move || follow(events, 200).0));
    // No agent says a word until all have been started.
    let gate = std::fs::File::create(sandbox.project.join("gate")).unwrap();
    gate.lock().unwrap();
    sandbox.configure(
        "[agents.demo]\ncommand = ['sh', '-c', 'flock -s gate true; exec abide demo-agent \"$@\"', 'sh']",
    );
    let new =
        json!({"prompt": "go", "dir": sandbox.project, "agent": "demo", "mode": "plan", "env": sandbox.env});
    let threads: Vec<_> = (0..200)
        .map(|_| http.call("POST", "/api/threads", &new).body["id"].as_str().unwrap().to_owned())
        .collect();
    drop(gate);

    let seen = clients.map(|client| client.join().unwrap());
    let stored = stored(&sandbox, &threads);
    assert_eq!((stored.len(), sandbox.host_pid()), (200 * 3, host));
    assert!(seen.iter().all(|texts| *texts == stored));
    sandbox.ok(&["check"]);
}

#[test]
fn a_client_that_stops_reading_holds_up_nobody_and_misses_nothing() {
    let (sandbox, holds) = (sandbox(), [(); 2].map(|()| Hold::default()));
    // More than the kernel will hold for a socket, and then more commits than the host will.
    let flood = format!("{} ", "x".repeat(4095)).repeat(3000);
    sandbox.model.replies([
        holds[0].step(),
        text(flood),
        text("flooded "),
        holds[1].step(),
        text("to the end"),
    ]);
    let (thread, http) = (sandbox.start("go"), sandbox.http());
    holds[0].await_reached();
    let (stalled, brisk) = (http.events("/api/events"), http.events("/api/events"));
    let brisk = std::thread::spawn(move || follow(brisk, 1));
    let mut watcher = http.events("/api/events");
    holds[0].release();
    watcher.find(|(_, update)| update.to_string().contains("flooded"));
    drop(watcher);
    for number in 0..1000 {
        http.call("PATCH", &format!("/api/threads/{thread}"), &json!({"title": number.to_string()}));
    }
    holds[1].release();

    let (brisk, updates) = brisk.join().unwrap();
    let (stalled, fewer) = follow(stalled, 1);
    assert!(brisk == stalled && brisk == stored(&sandbox, &[thread]));
    assert!(brisk.values().any(|text| text.len() > 12_000_000 && text.ends_with("flooded to the end")));
    assert!(fewer + 500 < updates, "it was never behind: {fewer} updates, and {updates}");
}

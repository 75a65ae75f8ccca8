//! What the feed sends grows with what has changed, and not with all that a thread holds.

use serde_json::{Value, json};
use testkit::Events;
use testkit::model::{Hold, bash, text};

use crate::{sandbox, trusting_sandbox};

/// Returns the updates up to the first that has a summary of which `is_last` holds.
fn updates_until(events: Events, is_last: impl Fn(&Value) -> bool) -> Vec<Value> {
    let mut updates = Vec::new();
    for (name, update) in events {
        if name != "update" {
            continue;
        }
        let changes = update["threads"][0]["changes"].as_array();
        let has_last = changes.into_iter().flatten().any(|change| is_last(&change["summary"]));
        updates.push(update);
        if has_last {
            return updates;
        }
    }
    panic!("the feed ended");
}

#[test]
fn an_update_does_not_grow_with_the_queue_and_all_of_a_long_queue_is_in_reach() {
    const QUEUED: usize = 120;
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([hold.step()]);
    let thread = &sandbox.start("first");
    hold.await_reached();
    let http = sandbox.http();
    let events = http.events("/api/events");

    for number in 1..=QUEUED {
        let prompt = format!("message {number:03} {}", "word ".repeat(40));
        let reply = http.call("POST", &format!("/api/threads/{thread}/messages"), &json!({"prompt": prompt}));
        assert_eq!(reply.status, 200);
    }
    sandbox.ok(&["rename", thread, "The end"]);

    let updates = updates_until(events, |summary| summary["title"] == "The end");
    let sizes: Vec<usize> = updates.iter().map(|update| update.to_string().len()).collect();
    assert!(sizes[sizes.len() - 1] < sizes[30] + 100, "{sizes:?}");
    assert_eq!(sandbox.json(&["list", "--json"])[0]["queue_length"], QUEUED);
    let listed = sandbox.ok(&["queue", thread]);
    assert_eq!(listed.lines().count(), QUEUED);
    assert!(listed.lines().last().unwrap().contains("message 120"));

    // A sender whose message is beyond the head does not take it for withdrawn.
    sandbox.abide(&["send", thread, "--timeout", "0", "one more"]).fails(4, &["timed out"]);
}

#[test]
fn a_long_prompt_is_sent_once_to_a_client_that_takes_partial_changes() {
    let sandbox = trusting_sandbox();
    sandbox.ok(&["host", "start"]);
    let whole = sandbox.http().events("/api/events");
    let partial = sandbox.http().events("/api/events?partial=true");
    sandbox.model.replies([bash("echo 1")]).replies([bash("echo 2")]).replies([text("Done.")]);

    let prompt = format!("Read this.\n{} marzipan", "word ".repeat(2000));
    assert_eq!(sandbox.ok(&["run", &prompt]), "Done.");

    let times_sent = |events| {
        let updates = updates_until(events, |summary| summary["settled"] == "completed");
        json!(updates).to_string().matches("marzipan").count()
    };
    assert_eq!(times_sent(partial), 1);
    assert!(times_sent(whole) > 1, "a client that did not ask gets every change whole");
}

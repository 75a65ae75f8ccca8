//! A request and a row show only the lines that an edit changes.

use serde_json::{Value, json};
use testkit::model::Step;
use testkit::{Agent, Sandbox};

use crate::{ABIDE, items};

const FILE: &str = "long.txt";
const CHANGES: [&str; 4] = ["-line 3", "+changed 3", "-line 998", "+changed 998"];

/// The text of a file of 1,000 lines, in which the lines with these numbers are changed.
fn long_text(changed: &[usize]) -> String {
    let mut text = String::new();
    for number in 1..=1000 {
        let word = if changed.contains(&number) { "changed" } else { "line" };
        text.push_str(&format!("{word} {number}\n"));
    }
    text
}

fn sandbox_with_long_file(agent: Agent) -> Sandbox {
    let sandbox = Sandbox::new(ABIDE, agent);
    sandbox.write(FILE, &long_text(&[]));
    sandbox
}

/// Claude Code changes only a file that it has read.
fn read_step(sandbox: &Sandbox) -> Step {
    Step::Tool("Read", json!({"file_path": sandbox.project.join(FILE)}))
}

fn write_step(sandbox: &Sandbox) -> Step {
    Step::Tool("Write", json!({"file_path": sandbox.project.join(FILE), "content": long_text(&[3, 998])}))
}

#[track_caller]
fn assert_shows_only_the_changes(diff: &Value) {
    let diff = diff.as_str().unwrap();
    let changes: Vec<&str> = diff.lines().filter(|line| line.starts_with(['-', '+'])).collect();
    assert_eq!(changes.len(), CHANGES.len());
    assert_eq!(changes, CHANGES);
    assert!(!diff.contains("line 500"), "lines far from a change are left out");
}

#[test]
fn an_acp_agents_row_counts_two_distant_changes_as_two_lines() {
    let sandbox = sandbox_with_long_file(Agent::Gemini);
    sandbox.model.replies([write_step(&sandbox)]);
    let thread = sandbox.start("change it");
    sandbox.request(&thread);
    let detail = sandbox.show(&thread)["requests"][0]["detail"].clone();
    sandbox.answer(&thread, &["allow"]);
    sandbox.ok(&["wait", &thread]);

    let shown = sandbox.show(&thread);
    let row = items(&shown).find(|item| item["kind"] == "tool").unwrap();
    assert_eq!(row["diff"], json!({"added": 2, "removed": 2}));
    assert_shows_only_the_changes(&detail);
}

#[test]
fn claude_codes_request_for_an_edit_shows_two_distant_changes_as_two_lines() {
    let sandbox = sandbox_with_long_file(Agent::Claude);
    let edit = json!({
        "file_path": sandbox.project.join(FILE),
        "old_string": long_text(&[]),
        "new_string": long_text(&[3, 998]),
    });
    sandbox.model.replies([read_step(&sandbox)]).replies([Step::Tool("Edit", edit)]);
    let thread = sandbox.start("change it");
    sandbox.request(&thread);
    assert_shows_only_the_changes(&sandbox.show(&thread)["requests"][0]["detail"]);
}

#[test]
fn claude_codes_request_to_write_over_a_file_shows_what_would_change() {
    let sandbox = sandbox_with_long_file(Agent::Claude);
    sandbox.model.replies([read_step(&sandbox)]).replies([write_step(&sandbox)]);
    let thread = sandbox.start("change it");
    sandbox.request(&thread);
    assert_shows_only_the_changes(&sandbox.show(&thread)["requests"][0]["detail"]);
}

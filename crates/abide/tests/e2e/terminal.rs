//! Following a thread on a terminal.

use std::time::Duration;

use serde_json::json;
use testkit::eventually;
use testkit::model::{Hold, Step, bash, text};

use crate::pty::Terminal;
use crate::sandbox;

#[test]
fn it_streams_and_asks_in_place_over_a_kill() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([text("Streaming now "), hold.step(), bash("touch made")]);
    sandbox.model.replies([crate::claude::two_questions()]).replies([text("All done.")]);

    let mut terminal = Terminal::run(&sandbox, &["run", "go"]);
    eventually("the text streams", || terminal.shows("Streaming now"));
    hold.release();
    eventually("it asks", || terminal.shows("? Run touch made"));
    sandbox.kill_host();

    terminal.choose("allow once");
    terminal.choose("Blue");
    eventually("it asks the second question", || terminal.shows("\x1b[JDoor?"));
    terminal.choose("your own words");
    terminal.type_at("Type your answer", "sea green\r");

    assert_eq!(terminal.exit_code(), 0);
    eventually("the answer shows", || terminal.shows("All done.") && terminal.shows("Worked for"));
    assert!(sandbox.project.join("made").exists());
    assert!(sandbox.model.last().news().contains(r#""Walls?"="Blue", "Door?"="sea green""#));
    assert_eq!(sandbox.json(&["list", "--json"])[0]["unread"], false, "the user has watched it finish");
}

#[test]
fn an_edit_is_asked_for_with_its_whole_lines_and_is_not_printed_again() {
    let sandbox = sandbox();
    sandbox.write("a.go", "func main() {\n\tbefore()\n}\n");
    let file = sandbox.project.join("a.go");
    let edit = json!({"file_path": file, "old_string": "before", "new_string": "after"});
    sandbox.model.replies([Step::Tool("Read", json!({"file_path": file}))]);
    sandbox.model.replies([Step::Tool("Edit", edit)]).replies([text("Edited.")]);

    let mut terminal = Terminal::run(&sandbox, &["run", "go"]);
    terminal.choose("allow once");
    terminal.await_row("Worked for");

    let scrollback = terminal.scrollback();
    for once in ["func main() {", "after()", "✓ Edit a.go  +1 −1"] {
        assert_eq!(scrollback.matches(once).count(), 1, "{once}");
    }
}

#[test]
fn ctrl_c_asks_whether_to_stop_or_detach() {
    for (key, code, state) in [("d", 0, "working"), ("s", 1, "stopped")] {
        let sandbox = sandbox();
        let hold = Hold::default();
        sandbox.model.replies([text("Going "), hold.step()]);

        let mut terminal = Terminal::run(&sandbox, &["run", "go"]);
        terminal.type_at("Going", "\x03");
        terminal.type_at("Stop the work, or leave it running?", key);

        assert_eq!(terminal.exit_code(), code);
        let thread = sandbox.json(&["list", "--json"])[0]["id"].clone();
        assert_eq!(sandbox.show(thread.as_str().unwrap())["responses"][0]["state"], state);
    }
}

#[test]
fn an_answer_that_names_no_request_is_shown_and_confirmed() {
    let sandbox = sandbox();
    sandbox.model.replies([bash("touch made")]);
    let thread = &sandbox.start("go");
    sandbox.request(thread);

    for (reply, code) in [("\n", 1), ("y\n", 0)] {
        let mut terminal = Terminal::run(&sandbox, &["answer", thread, "allow"]);
        terminal.type_at("Run touch made\r\nAllow this? [y/N]", reply);
        assert_eq!(terminal.exit_code(), code);
    }

    sandbox.ok(&["wait", thread]);
    assert!(sandbox.project.join("made").exists());
}

#[test]
fn a_sentence_that_is_typed_with_pauses_answers_no_request() {
    let sandbox = sandbox();
    sandbox.model.replies([bash("touch made")]);
    let mut terminal = Terminal::run(&sandbox, &["run", "go"]);
    eventually("it asks", || terminal.shows("? Run touch made"));

    for keys in ["p", "y", "\r"] {
        // The pause is what is being tested: it is no sign of consent.
        std::thread::sleep(Duration::from_millis(500));
        terminal.press(keys);
    }
    // Keys are read in order, so all the others have had their effect once this one has.
    terminal.press("\x03");
    eventually("it has read the keys", || terminal.shows("Stop the work") || terminal.shows("allowed"));

    assert_eq!(sandbox.json(&["list", "--json"])[0]["state"], "waiting");
    assert!(!sandbox.project.join("made").exists());
}

#[test]
fn on_a_short_screen_the_chosen_entry_is_in_sight() {
    let sandbox = sandbox();
    sandbox.model.replies([bash("touch made")]);

    let mut terminal = Terminal::with_height(&sandbox, &["run", "go"], 5);
    eventually("the first entry shows", || terminal.shows("allow once"));
    terminal.choose("allow once");

    assert_eq!(terminal.exit_code(), 0);
}

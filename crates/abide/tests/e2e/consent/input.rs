//! What the user typed or piped is never dropped silently, or taken for something else.

use crate::daily::sh;
use crate::sandbox;

#[test]
fn a_mistyped_option_is_not_sent_as_the_prompt() {
    let sandbox = sandbox();
    for (args, option) in [
        (&["run", "-p"][..], "-p"),
        (&["run", "-p", "fix it"], "-p"),
        (&["run", "--in", "big", "fix it"], "--in"),
        (&["run", "--in", "--"], "--in"),
        (&["run", "--prompt=fix it"], "--prompt"),
        (&["run", "—detach"], "—detach"),
        (&["send", "7e83", "-dx"], "-dx"),
        (&["fork", "7e83", "--detatch"], "--detatch"),
        (&["queue", "7e83", "edit", "4", "-m"], "-m"),
    ] {
        sandbox.abide(args).fails(2, &[&format!("there is no option {option}")]);
    }
    assert!(sandbox.model.requests().is_empty());

    for args in [&["- a list"][..], &["-p is wrong here"], &["--", "-p"]] {
        sandbox.ok(&[&["run", "--mode=ask"], args].concat());
        let prompt = args.last().unwrap();
        assert!(sandbox.model.last().news().contains(prompt));
    }
}

#[test]
fn piped_input_is_attached_on_request_and_otherwise_left_with_a_warning() {
    let sandbox = sandbox();
    let thread = sh(&sandbox, "printf 'panic at 7' | abide run --detach --attach - explain");
    sandbox.ok(&["wait", &thread]);
    let news = sandbox.model.last().news();
    let path = news.lines().find_map(|line| line.strip_prefix("Attached file: ")).unwrap();
    assert_eq!(sandbox.read(path), "panic at 7");

    let looped = sh(&sandbox, "printf 'one\\ntwo\\n' | while read task; do abide run $task 2>&1; done");
    let lines: Vec<&str> = looped.lines().collect();
    assert_eq!(lines.len(), 3, "{looped}");
    assert!(lines[0].contains("--attach -"), "{looped}");
    assert_eq!(lines[1..], ["ack", "ack"], "{looped}");
    assert!(sandbox.model.last().news().contains("two"));

    sandbox.abide(&["run", "--attach", "-"]).fails(2, &["stdin can be read only once"]);
}

#[test]
fn input_that_a_slow_program_pipes_in_later_gets_the_warning_too() {
    let sandbox = crate::trusting_sandbox();
    let slow_program = "until [ -e began ]; do sleep 0.05; done; echo log";
    let await_warning = "touch began; until grep -q attach warnings; do sleep 0.05; done";
    sandbox.model.replies([testkit::model::bash(&format!("sh -c '{await_warning}'"))]);

    assert_eq!(sh(&sandbox, &format!("({slow_program}) | abide run explain 2>warnings")), "ack");
}

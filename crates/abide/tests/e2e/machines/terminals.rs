//! A thread's terminals on another machine.

use testkit::{Agent, eventually, is_alive};

use super::{await_cleared_up, dir_of, start_on, two_machines};
use crate::pty::Terminal;
use crate::shell::{DETACH, attach, echo, shell_pid};

#[test]
fn a_terminal_there_outlives_its_link_and_a_move_ends_it_only_if_the_user_agrees() {
    let (near, big) = two_machines();
    let thread = start_on(&near, "big", "go");
    near.ok(&["wait", &thread]);
    let mut terminal = attach(&near, &thread);
    assert_eq!(echo(&mut terminal, "$HOME"), big.home.display().to_string());
    assert_eq!(
        echo(&mut terminal, "${PWD##*/}"),
        dir_of(&near, &thread).file_name().unwrap().to_str().unwrap()
    );
    assert!(echo(&mut terminal, "$ABIDE_PORT").parse::<u16>().is_ok());
    let shell = shell_pid(&mut terminal);

    big.cut_link();
    terminal.await_row("reconnecting");
    big.mend_link();
    terminal.await_no_row("reconnecting");
    assert_eq!(shell_pid(&mut terminal), shell);

    near.abide(&["move", &thread, "--to", "local"])
        .fails(1, &["its terminal on big would be ended", "--yes"]);
    assert!(is_alive(shell));
    near.ok(&["move", &thread, "--to", "local", "--yes"]);
    terminal.await_row("archived or moved");
    await_cleared_up(&big, &thread);
    assert!(!is_alive(shell));
    assert_eq!(echo(&mut attach(&near, &thread), "$HOME"), near.home.display().to_string());
}

#[test]
fn open_runs_the_agents_own_terminal_there_and_takes_its_turns_back() {
    let (near, big) = two_machines();
    let thread = start_on(&near, "big", "marmalade");
    near.ok(&["wait", &thread]);
    // On a terminal, the script reads one message and has the real agent answer it.
    let program = Agent::Claude.program();
    let script = format!(
        "#!/bin/sh\n[ -t 0 ] && {{ echo \"pid $$ asks\"; read message; set -- \"$@\" -p \"$message\"; }}\n\
         exec {program:?} \"$@\"\n"
    );
    big.script("claude", &script);

    let mut terminal = Terminal::unbuffered(&near, &["open", &thread]);
    let question = terminal.await_row("asks");
    terminal.press(DETACH);
    assert_eq!(terminal.exit_code(), 0);

    let mut terminal = Terminal::unbuffered(&near, &["open", &thread]);
    assert_eq!(terminal.await_row("asks"), question);
    terminal.press("typed\r");
    assert_eq!(terminal.exit_code(), 0);
    eventually("it says what came back", || terminal.shows("Back from claude"));
    assert_eq!(near.show(&thread)["responses"][1]["prompt"], "typed");
    assert!(big.model.last().conversation().contains("marmalade"));
}

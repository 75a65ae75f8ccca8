//! A thread's terminal, through `abide shell`, and a worktree's port.

use std::path::PathBuf;

use testkit::{Agent, Sandbox, eventually, is_alive, kill};

use crate::daily::{repository, runs, sh};
use crate::pty::Terminal;
use crate::{ABIDE, sandbox};

pub const DETACH: &str = "\x1d";
const FULL_SCREEN_PROGRAM: &str = include_str!("../../../testkit/full-screen.sh");

fn idle_thread(sandbox: &Sandbox) -> String {
    let thread = sandbox.ok(&["run", "--detach", "--agent", "demo", "--name", "roof", "go"]);
    sandbox.ok(&["stop", &thread]);
    thread
}

/// Attaches, and waits for the shell's prompt.
#[track_caller]
pub fn attach(sandbox: &Sandbox, thread: &str) -> Terminal {
    let terminal = Terminal::unbuffered(sandbox, &["shell", thread]);
    terminal.await_row("ready>");
    terminal
}

/// Has the shell print `words`, and returns them as it has expanded them.
#[track_caller]
pub fn echo(terminal: &mut Terminal, words: &str) -> String {
    let mark = format!("<{}>", fastrand::u32(..));
    terminal.press(&format!("echo \"{words}\" '{mark}'said\r"));
    let row = terminal.await_row(&format!("{mark}said"));
    row.split_once(&mark).unwrap().0.trim_start_matches("ready> ").trim().into()
}

#[track_caller]
pub fn shell_pid(terminal: &mut Terminal) -> u32 {
    echo(terminal, "$$").parse().unwrap()
}

fn files_of_terminal(sandbox: &Sandbox, thread: &str) -> PathBuf {
    sandbox.machine_home().join("terminals").join(thread)
}

#[track_caller]
fn await_top_rows(terminal: &Terminal, rows: [&str; 5]) {
    let is_drawn = || {
        let window = terminal.window();
        window[..5] == rows && window[5..].iter().all(String::is_empty)
    };
    eventually("the screen is drawn", is_drawn);
}

#[test]
fn a_full_screen_program_is_drawn_correctly_after_the_host_is_killed_and_after_an_upgrade() {
    let bin = tempfile::tempdir().unwrap();
    let sandbox = Sandbox::new(bin.path().join("abide"), Agent::Claude);
    let install = || sh(&sandbox, &format!("cd '{}'; cp '{ABIDE}' new; mv new abide", bin.path().display()));
    install();
    sandbox.write("program.sh", FULL_SCREEN_PROGRAM);
    let thread = idle_thread(&sandbox);
    let mut terminal = attach(&sandbox, "roof");
    terminal.press("seq 100; sh program.sh\r");
    terminal.await_row("first");
    terminal.press("a");
    await_top_rows(&terminal, [" HEADER", "  first +", "key a", "", "┌──┐ FOOTER"]);

    sandbox.kill_host();
    eventually("it notices", || terminal.shows("reconnecting"));
    sandbox.ok(&["host", "start"]);
    terminal.await_no_row("reconnecting");
    terminal.press("b");
    await_top_rows(&terminal, [" HEADER", "  first +", "key a +", "key b", "┌──┐ FOOTER"]);
    terminal.press(DETACH);
    assert_eq!(terminal.exit_code(), 0);

    install();
    let old_host = sandbox.host_pid();
    sandbox.ok(&["host", "restart"]);
    assert_ne!(sandbox.host_pid(), old_host);
    let mut terminal = Terminal::unbuffered(&sandbox, &["shell", &thread]);
    terminal.await_row("key b");
    terminal.press("c");
    await_top_rows(&terminal, [" HEADER", "key a +", "key b +", "key c", "┌──┐ FOOTER"]);

    terminal.press("q");
    terminal.await_no_row("HEADER");
    let numbers: String = (1..=100).map(|number| format!("\n{number}")).collect();
    eventually("the shell's screen is back", || {
        terminal.scrollback().contains(&format!("{numbers}\nready>"))
    });
    terminal.press("exit 7\r");
    assert_eq!(terminal.exit_code(), 7);
}

#[test]
fn two_clients_share_a_terminal_which_has_the_size_of_the_one_in_use() {
    let mut sandbox = sandbox();
    sandbox.env.insert("FLAVOUR".into(), "marmalade".into());
    let thread = idle_thread(&sandbox);
    let mut first = attach(&sandbox, &thread);
    assert_eq!(echo(&mut first, "$PWD"), sandbox.ok(&["path", &thread]));
    assert_eq!(echo(&mut first, "$FLAVOUR"), "marmalade");

    let mut second = attach(&sandbox, &thread);
    second.await_row("marmalade");
    second.resize(100, 30);
    eventually("the size has changed", || echo(&mut second, "$(stty size)") == "30 100");
    first.await_row("30 100");
    assert_eq!(echo(&mut first, "$(stty size)"), "40 120");

    first.press("abide shell roof\r");
    first.await_row("this is that thread's terminal");
    sandbox.ok(&["shell", &thread, "--end"]);
    assert_eq!((first.exit_code(), second.exit_code()), (1, 1));
}

#[test]
fn after_a_reboot_it_shows_its_last_screen_which_is_private_and_in_no_other_file() {
    let sandbox = sandbox();
    let thread = idle_thread(&sandbox);
    let mut terminal = attach(&sandbox, &thread);
    let old_shell = shell_pid(&mut terminal);
    echo(&mut terminal, "xylophone");
    let saved = files_of_terminal(&sandbox, &thread).join("shell/screen.json");
    eventually("the screen is saved", || sandbox.read(&saved).contains("xylophone"));
    assert_eq!(sh(&sandbox, "grep -rl xylophone $ABIDE_HOME"), saved.display().to_string());
    assert_eq!(
        sh(&sandbox, "find $ABIDE_HOME/terminals -name screen.json -perm 600"),
        saved.display().to_string()
    );

    sandbox.kill_everything(&[]);

    let mut terminal = Terminal::unbuffered(&sandbox, &["shell", &thread]);
    terminal.await_row("The terminal ended when its machine restarted");
    terminal.await_row("xylophone");
    terminal.press("\r");
    terminal.await_no_row("xylophone");
    terminal.await_row("ready>");
    assert_ne!(shell_pid(&mut terminal), old_shell);
}

#[test]
fn a_client_that_is_stuck_holds_up_neither_a_flood_nor_another_client_and_then_catches_up() {
    let sandbox = sandbox();
    let thread = idle_thread(&sandbox);
    let stuck = attach(&sandbox, &thread);
    abide_sys::signal(stuck.pid(), abide_sys::Signal::STOP);
    let mut typist = attach(&sandbox, &thread);
    let gate = sandbox.gate("flood");
    typist.press(&format!("{}; seq -f %0100g 40000; touch done; echo over$?\r", gate.command()));
    gate.await_begun();
    typist.press(DETACH);
    assert_eq!(typist.exit_code(), 0);

    gate.open();
    eventually("the flood is over", || sandbox.project.join("done").exists());
    attach(&sandbox, &thread).await_row("over0");

    abide_sys::signal(stuck.pid(), abide_sys::Signal::CONT);
    stuck.await_row("over0");
    assert!(!stuck.shows("0030000"), "it is spared what has left the scrollback");
}

#[test]
fn a_program_that_asks_where_the_cursor_is_gets_one_answer_with_two_clients_and_with_none() {
    let sandbox = sandbox();
    let thread = idle_thread(&sandbox);
    let gate = sandbox.gate("alone");
    let ask = r"printf '\033[H\033[6n'; dd bs=1 count=6 2>/dev/null >> answers";
    let script = format!(
        "stty raw -echo; {ask}; echo asked$?; dd bs=1 count=2 2>/dev/null >> answers; {}; {ask}",
        gate.command()
    );
    sandbox.write("ask.sh", &script);
    let mut clients = [attach(&sandbox, &thread), attach(&sandbox, &thread)];

    clients[0].press("sh ask.sh\r");
    for (client, key) in clients.iter_mut().zip(["a", "b"]) {
        client.await_row("asked0");
        client.press(key);
        eventually("the key is read", || sandbox.read("answers").contains(key));
    }
    for client in &mut clients {
        client.press(DETACH);
        assert_eq!(client.exit_code(), 0);
    }
    gate.open();

    eventually("it is answered", || sandbox.read("answers") == "\x1b[1;1Rab\x1b[1;1R");
}

#[test]
fn archiving_ends_the_terminal_and_its_jobs_also_over_a_crash_and_so_does_deleting() {
    let sandbox = sandbox();
    let thread = idle_thread(&sandbox);
    let mut terminal = attach(&sandbox, &thread);
    let shell = shell_pid(&mut terminal);
    terminal.press("sleep 1000 &\r");
    let job: u32 = echo(&mut terminal, "$!").parse().unwrap();

    sandbox.crash_at("job-begun", "EndTerminals");
    sandbox.ok(&["archive", &thread]);

    assert!(sandbox.has_crashed_at("job-begun"));
    assert!(!is_alive(shell) && !files_of_terminal(&sandbox, &thread).exists());
    eventually("its job has ended", || !is_alive(job));
    assert_eq!(terminal.exit_code(), 1);
    Terminal::unbuffered(&sandbox, &["shell", &thread]).await_row("the thread is archived");

    sandbox.ok(&["archive", &thread, "--undo"]);
    let shell = shell_pid(&mut attach(&sandbox, &thread));
    sandbox.ok(&["delete", &thread]);
    assert!(!is_alive(shell) && !files_of_terminal(&sandbox, &thread).exists());
}

#[test]
fn what_cannot_work_says_why() {
    let mut sandbox = sandbox();
    sandbox.env.insert("SHELL".into(), "/no/such/shell".into());
    let thread = idle_thread(&sandbox);

    sandbox.abide(&["shell", &thread]).fails(2, &["needs a terminal", "abide exec"]);
    Terminal::unbuffered(&sandbox, &["shell", &thread]).await_row("cannot run /no/such/shell");
}

#[test]
fn a_killed_keeper_takes_its_shell_along_and_the_client_is_told() {
    let sandbox = sandbox();
    let thread = idle_thread(&sandbox);
    let mut terminal = attach(&sandbox, &thread);
    let shell = shell_pid(&mut terminal);
    let saved = files_of_terminal(&sandbox, &thread).join("shell/screen.json");
    eventually("the screen is saved", || saved.exists());

    kill(abide_sys::process(shell).unwrap().parent);

    terminal.await_row("Enter starts a new one");
    eventually("the shell has ended", || !is_alive(shell));
}

#[test]
fn each_worktree_has_a_lasting_port_for_its_agent_set_up_commands_and_terminal() {
    let sandbox = repository();
    sandbox.configure("[projects.'~/project']\nsetup = 'echo $ABIDE_PORT > set-up'");
    runs(&sandbox, "echo $ABIDE_PORT > agent; abide shell last --end 2> refusal");
    let thread = sandbox.ok(&["run", "--detach", "--worktree", "serve"]);
    sandbox.ok(&["wait", &thread]);
    let exec = |thread: &str, line: &str| sandbox.ok(&["exec", thread, "--", "sh", "-c", line]);
    let port = exec(&thread, "cat agent");
    assert!(port.parse::<u16>().is_ok(), "{port}");
    assert_eq!(exec(&thread, "cat set-up"), port);
    assert!(exec(&thread, "cat refusal").contains("an agent may not use a thread's terminal"));

    sandbox.ok(&["host", "restart"]);
    assert_eq!(exec(&thread, "echo $ABIDE_PORT"), port);
    assert_eq!(echo(&mut attach(&sandbox, &thread), "$ABIDE_PORT"), port);

    let other = sandbox.ok(&["run", "--detach", "--agent", "demo", "--worktree", "go"]);
    let others_port = exec(&other, "echo $ABIDE_PORT");
    assert!(others_port.parse::<u16>().is_ok() && others_port != port, "{others_port}");
    assert_eq!(exec(&idle_thread(&sandbox), "echo ${ABIDE_PORT-none}"), "none");
}

//! `abide shell` beside tmux, each on a pseudo-terminal: the delay of a key's echo, and the time of a large `cat`.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::process::Child;
use std::thread::sleep;
use std::time::{Duration, Instant};

use testkit::{Agent, Sandbox, pty};

use crate::prose::{ANSWER, Prose};
use crate::table::{self, figure, median_ms};

const KEYS: usize = 300;
/// Each key finds every process asleep, as a typist's does.
const KEY_INTERVAL: Duration = Duration::from_millis(10);
const FILE_MEGABYTES: usize = 20;
const LINE_BYTES: usize = 70;
const CATS: usize = 5;
/// By this time, the last of a redrawing has come.
const SETTLE_TIME: Duration = Duration::from_secs(1);

struct Figures {
    echo_ms: f64,
    cat_ms: f64,
}

pub fn beside_tmux(abide: &Path, _scale: usize) {
    let sandbox = Sandbox::new(abide, Agent::Claude);
    sandbox.write("../large", &large_text());
    let thread = sandbox.ok(&["run", "--detach", "--agent", "demo", "go"]);
    sandbox.ok(&["stop", &thread]);

    let ours = measure(pty::spawn(&sandbox, &["shell", &thread], 80, 24));
    let tmux_args = ["-S", "../tmux.socket", "-f", "/dev/null", "new-session", "exec $SHELL"];
    let tmux = measure(pty::spawn_program(&sandbox, "tmux", &tmux_args, 80, 24));

    report("A key's echo in `abide shell`", ours.echo_ms, tmux.echo_ms);
    report(&format!("`cat` of {FILE_MEGABYTES} MB there"), ours.cat_ms, tmux.cat_ms);
}

fn report(measure: &str, ours_ms: f64, tmux_ms: f64) {
    let why = format!("twice the {} of tmux", figure(tmux_ms, "ms"));
    table::at_most(measure, "ms", ours_ms, 2.0 * tmux_ms, &why);
}

fn large_text() -> String {
    let mut prose = Prose::new();
    let mut text = String::new();
    while text.len() < FILE_MEGABYTES * 1_000_000 {
        for line in prose.take(ANSWER).as_bytes().chunks(LINE_BYTES) {
            text += &String::from_utf8_lossy(line);
            text.push('\n');
        }
    }
    text
}

fn measure((mut client, mut terminal): (Child, File)) -> Figures {
    read_until(&mut terminal, "ready>");
    sleep(SETTLE_TIME);
    let echo_ms = median_ms((0..KEYS).map(|_| {
        sleep(KEY_INTERVAL);
        // No escape sequence has this character.
        time(&mut terminal, "_", "_")
    }));
    // Ctrl-U takes the line back.
    terminal.write_all(b"\x15").unwrap();
    let cat_ms = median_ms((0..CATS).map(|round| {
        sleep(SETTLE_TIME);
        time(&mut terminal, &format!("cat ~/large; echo ZYZZ''YVA{round}\r"), &format!("ZYZZYVA{round}"))
    }));
    client.kill().and_then(|()| client.wait()).unwrap();
    Figures { echo_ms, cat_ms }
}

fn time(terminal: &mut File, keys: &str, last_words: &str) -> Duration {
    let began = Instant::now();
    terminal.write_all(keys.as_bytes()).unwrap();
    read_until(terminal, last_words);
    began.elapsed()
}

/// It keeps only the end of what it has read, so that it is never what the terminal waits for.
pub fn read_until(terminal: &mut File, words: &str) {
    let mut output = Vec::new();
    let mut buffer = [0; 8 << 10];
    while !String::from_utf8_lossy(&output).contains(words) {
        output.drain(..output.len().saturating_sub(words.len()));
        let length = terminal.read(&mut buffer).expect("the command ended before it was on the screen");
        output.extend(&buffer[..length]);
    }
}

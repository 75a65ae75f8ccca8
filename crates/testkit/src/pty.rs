//! Running abide on a pseudo-terminal.

use std::fs::File;
use std::process::Child;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::sandbox::Sandbox;

/// Returns the process, and the user's side of its terminal.
pub fn spawn(sandbox: &Sandbox, args: &[&str], columns: u16, rows: u16) -> (Child, File) {
    spawn_program(sandbox, "abide", args, columns, rows)
}

pub fn spawn_program(
    sandbox: &Sandbox,
    program: &str,
    args: &[&str],
    columns: u16,
    rows: u16,
) -> (Child, File) {
    let terminal = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
    rustix::io::fcntl_setfd(&terminal, rustix::io::FdFlags::CLOEXEC).unwrap();
    grantpt(&terminal).unwrap();
    unlockpt(&terminal).unwrap();
    resize(&terminal, columns, rows);
    let device = ptsname(&terminal, Vec::new()).unwrap().into_string().unwrap();

    // A session's leader takes the first terminal that it opens for its own.
    let shell_args = ["-c", "exec \"$@\" <>\"$0\" >&0 2>&0", &device, program];
    let mut command = sandbox.program("sh", &[&shell_args, args].concat());
    command.env("TERM", "xterm").env("NO_COLOR", "1");
    let child = abide_sys::detach(&mut command).spawn().unwrap();
    (child, terminal)
}

pub fn resize(terminal: &File, columns: u16, rows: u16) {
    tcsetwinsize(terminal, Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
}

//! Running a program on a pseudo-terminal.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd, ioctl_fionbio};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{InputModes, OptionalActions, Winsize, tcgetattr, tcsetattr, tcsetwinsize};

use crate::spawn::detach_with_umask;

/// Starts `command` as the leader of a new terminal's session. Returns the user's side of it, which never blocks.
#[expect(unsafe_code)]
pub fn spawn(mut command: Command, umask: u32, columns: u16, rows: u16) -> io::Result<(Child, File)> {
    let ours = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?);
    fcntl_setfd(&ours, FdFlags::CLOEXEC)?;
    grantpt(&ours)?;
    unlockpt(&ours)?;
    let device = ptsname(&ours, Vec::new())?;
    let theirs = rustix::fs::open(device, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?;

    // macOS takes no settings before the program's side is open.
    ioctl_fionbio(&ours, true)?;
    resize(&ours, columns, rows)?;
    let mut settings = tcgetattr(&theirs)?;
    // Without this, a backspace removes only the last byte of a character.
    settings.input_modes |= InputModes::IUTF8;
    tcsetattr(&theirs, OptionalActions::Now, &settings)?;

    command.stdin(theirs.try_clone()?).stdout(theirs.try_clone()?).stderr(theirs);
    detach_with_umask(&mut command, umask);
    let in_child = || {
        // An ignored signal is inherited, and a host that `nohup` or `&` started has some. Ctrl-C would do nothing.
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU]
        {
            // SAFETY: this installs no handler.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
    };
    // SAFETY: these calls are safe between fork and exec: they neither allocate nor lock.
    unsafe { command.pre_exec(in_child) };
    Ok((command.spawn()?, ours))
}

pub fn resize(terminal: &File, columns: u16, rows: u16) -> io::Result<()> {
    Ok(tcsetwinsize(terminal, Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 })?)
}

//! What a child process inherits from this one, and how its end is reported.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use rustix::fs::Mode;
use rustix::process::{setsid, umask};

pub const USUAL_UMASK: u32 = 0o022;

/// Sets this process's umask, and returns the one that it had.
pub fn swap_umask(mask: u32) -> u32 {
    // A mode has 32 bits on Linux and 16 on macOS, so the casts leave their types open.
    let previous = umask(Mode::from_bits_truncate(mask as _));
    previous.bits() as _
}

/// Gives `command` none of this process's terminal, process group, umask or inherited files.
pub fn detach(command: &mut Command) -> &mut Command {
    detach_with_umask(command, USUAL_UMASK)
}

#[expect(unsafe_code)]
pub fn detach_with_umask(command: &mut Command, mask: u32) -> &mut Command {
    let in_child = move || {
        close_fds::set_fds_cloexec(3, &[]);
        swap_umask(mask);
        setsid()?;
        Ok(())
    };
    // SAFETY: these calls are safe between fork and exec: they neither allocate nor lock.
    unsafe { command.pre_exec(in_child) }
}

pub fn status_as_in_a_shell(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default())
}

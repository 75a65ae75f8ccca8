//! Cuts a test off from every network but loopback.

use std::fs;
use std::path::PathBuf;

/// A network that a test has made. All that runs in it was started from there.
#[derive(Clone)]
pub struct Network(PathBuf);

impl Network {
    /// Takes the calling thread there.
    pub fn enter_new() -> Self {
        let current = || fs::read_link("/proc/thread-self/ns/net").unwrap();
        let old = current();
        isolate();
        assert_ne!(current(), old, "this test needs root");
        Self(current())
    }

    /// It spares this process.
    pub fn end_processes(&self) {
        let is_inside =
            |pid: &u32| fs::read_link(format!("/proc/{pid}/ns/net")).is_ok_and(|net| net == self.0);
        let pids = abide_sys::processes().into_iter().map(|process| process.pid);
        for pid in pids.filter(is_inside).filter(|&pid| pid != std::process::id()) {
            abide_sys::signal(pid, abide_sys::Signal::KILL);
        }
    }
}

/// Moves this thread, and all that it starts from now on, to a network that holds loopback alone.
/// Without the right to (as anyone but root), it stays where it is.
#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
pub fn isolate() {
    use std::os::fd::AsRawFd;

    use rustix::thread::{UnshareFlags, unshare_unsafe};

    // SAFETY: a new network namespace leaves every open file as it is.
    let unshared = unsafe { unshare_unsafe(UnshareFlags::NEWNET) };
    if unshared.is_err() {
        return;
    }
    // Loopback is down in a new network. The call that brings it up needs a socket, and any will do.
    let socket = std::net::UdpSocket::bind("0.0.0.0:0").expect("a socket in the new network");
    // SAFETY: all zeros is a valid `ifreq`, and the call reads no more than that one structure.
    let status = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    };
    assert_eq!(status, 0, "loopback did not come up");
}

/// Does nothing, because only Linux has network namespaces.
#[cfg(not(target_os = "linux"))]
pub fn isolate() {}

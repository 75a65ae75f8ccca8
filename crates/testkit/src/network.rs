//! Cuts a test off from every network but loopback.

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

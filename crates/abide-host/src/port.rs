//! The host's port, which a home keeps for good.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};

use crate::Home;
use abide_core::problem::{Code, Result};
use abide_sys::write_private;

pub fn remembered(home: &Home) -> Option<u16> {
    std::fs::read_to_string(home.port()).ok()?.trim().parse().ok()
}

pub fn bind(port: u16) -> Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
        let why = if error.kind() == ErrorKind::AddrInUse {
            "another program has taken it".into()
        } else {
            error.to_string()
        };
        let hint = "free the port, or choose another with `abide host start --port PORT`";
        Code::Setup.problem(format!("cannot listen on port {port}: {why}"), hint)
    })
}

/// Listens on the port that is asked for, or else the one that is remembered, or else a new one.
pub(crate) fn listen(home: &Home, asked: Option<u16>) -> Result<TcpListener> {
    let remembered = remembered(home);
    let listener = match asked.or(remembered) {
        Some(port) => bind(port)?,
        // Below the ports that the system hands to outgoing connections, so that it is still free after a reboot.
        None => {
            let first = 20_000 + (uuid::Uuid::new_v4().as_u128() % 10_000) as u16;
            (first..32_768).find_map(|port| bind(port).ok()).map_or_else(|| bind(0), Ok)?
        }
    };
    let port = listener.local_addr()?.port();
    if remembered != Some(port) {
        write_private(&home.port(), &port.to_string())?;
    }
    Ok(listener)
}

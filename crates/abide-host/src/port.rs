//! The host's port, which a home keeps for good.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};

use abide_core::problem::{Code, Result};
use abide_sys::write_private;

use crate::home::Home;

pub fn remembered(home: &Home) -> Option<u16> {
    std::fs::read_to_string(home.port()).ok()?.trim().parse().ok()
}

pub fn bind(port: u16) -> Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
        let why = match error.kind() {
            ErrorKind::AddrInUse => "another program has taken it".into(),
            _ => error.to_string(),
        };
        let hint = "free the port, or choose another with `abide host start --port PORT`";
        Code::Setup.problem(format!("cannot listen on port {port}: {why}"), hint)
    })
}

/// Listens on the port that is asked for, or else on the one that is remembered, or else on a new one.
pub(crate) fn listen(home: &Home, asked: Option<u16>) -> Result<TcpListener> {
    let remembered = remembered(home);
    let listener = match asked.or(remembered) {
        Some(port) => bind(port)?,
        None => bind_new_port()?,
    };
    let port = listener.local_addr()?.port();
    if remembered != Some(port) {
        write_private(&home.port(), &port.to_string())?;
    }
    Ok(listener)
}

/// The port is below those that the system hands to outgoing connections, so it is still free after a reboot.
fn bind_new_port() -> Result<TcpListener> {
    let first = 20_000 + (uuid::Uuid::new_v4().as_u128() % 10_000) as u16;
    for port in first..32_768 {
        if let Ok(listener) = bind(port) {
            return Ok(listener);
        }
    }
    bind(0)
}

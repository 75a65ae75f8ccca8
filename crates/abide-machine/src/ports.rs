//! Each worktree has a port of its own, so that the servers of two threads can run side by side.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener};
use std::ops::Range;
use std::path::{Path, PathBuf};

use abide_agents::Variables;
use abide_core::model::HOUR_MS;
use abide_core::problem::{Code, Result};
use serde::{Deserialize, Serialize};

use crate::serving::{MachineHome, Serving};

const PORT_VARIABLE: &str = "ABIDE_PORT";
/// These are below the host's own port, and those that the system hands to outgoing connections.
const PORTS: Range<u16> = 10_100..20_000;
/// A port is chosen before its worktree is made, so it is kept for this long without one.
const TIME_TO_MAKE_WORKTREE_MS: i64 = 24 * HOUR_MS as i64;

#[derive(Serialize, Deserialize)]
struct Assignment {
    port: u16,
    chosen_at_ms: i64,
}

/// Gives `env` with the port of the worktree that `dir` is in, if it is in one.
#[derive(Serialize, Deserialize)]
pub struct AddPort {
    pub dir: String,
    pub env: Variables,
}

impl AddPort {
    pub(crate) fn serve(mut self, serving: &Serving) -> Result<Variables> {
        add_port(serving.home, &self.dir, &mut self.env)?;
        Ok(self.env)
    }
}

/// It goes by the directory, so a subagent that shares its parent's worktree shares the port too.
pub(crate) fn add_port(home: &MachineHome, dir: &str, env: &mut Variables) -> Result<()> {
    let worktrees = home.worktrees()?;
    let root = Path::new(dir).ancestors().find(|ancestor| ancestor.parent() == Some(&worktrees));
    if let Some(root) = root {
        env.insert(PORT_VARIABLE.into(), port_of(&home.dir, root)?.to_string());
    }
    Ok(())
}

fn port_of(home: &Path, root: &Path) -> Result<u16> {
    // Two worktrees may be made at the same moment.
    let turn = File::open(home)?;
    turn.lock()?;
    let file = home.join("ports.json");
    let mut assignments = read_assignments(&file)?;
    if let Some(assignment) = assignments.get(root) {
        return Ok(assignment.port);
    }

    let now_ms = abide_sys::now_ms();
    assignments.retain(|root, old| root.exists() || now_ms - old.chosen_at_ms < TIME_TO_MAKE_WORKTREE_MS);
    // Another home on this computer has a list of its own, so the search starts anywhere.
    let first = PORTS.start + (uuid::Uuid::new_v4().as_u128() % PORTS.len() as u128) as u16;
    let is_unassigned = |port: u16| assignments.values().all(|assignment| assignment.port != port);
    let mut candidates = (first..PORTS.end).chain(PORTS.start..first);
    let Some(port) = candidates.find(|&port| is_unassigned(port) && is_free(port)) else {
        let message = format!("no port from {} to {} is free for the worktree", PORTS.start, PORTS.end - 1);
        return Err(Code::Setup.problem(message, "archive some threads"));
    };
    assignments.insert(root.into(), Assignment { port, chosen_at_ms: now_ms });
    abide_sys::write_private(&file, &serde_json::to_string(&assignments).map_err(io::Error::from)?)?;
    Ok(port)
}

fn read_assignments(file: &Path) -> io::Result<BTreeMap<PathBuf, Assignment>> {
    match fs::read(file) {
        // New ports do less harm than a damaged file that keeps every agent from starting.
        Ok(json) => Ok(serde_json::from_slice(&json).unwrap_or_default()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(BTreeMap::new()),
        Err(error) => Err(error),
    }
}

/// Any other error only says that the machine has no such address.
fn is_free(port: u16) -> bool {
    let is_taken =
        |bound: io::Result<TcpListener>| bound.is_err_and(|error| error.kind() == ErrorKind::AddrInUse);
    !is_taken(TcpListener::bind((Ipv4Addr::LOCALHOST, port)))
        && !is_taken(TcpListener::bind((Ipv6Addr::LOCALHOST, port)))
}

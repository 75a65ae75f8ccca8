//! The home's own token, and the tokens of agents, which are derived from it.

use std::fs;
use std::io::{self, ErrorKind};

use abide_core::Thread;
use abide_core::model::Id;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::home::Home;

#[derive(Clone)]
pub struct Tokens {
    /// Whoever has this can do all that the user can.
    pub user: String,
}

/// One agent process of one thread.
#[derive(Clone)]
pub struct AgentProcess {
    pub thread: String,
    pub process: Id,
}

pub fn new_secret() -> String {
    format!("{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple())
}

impl Tokens {
    /// Reads the home's token, and makes one if there is none.
    pub fn load(home: &Home) -> io::Result<Self> {
        let stored = match fs::read_to_string(home.token()) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read?,
        };
        if !stored.trim().is_empty() {
            return Ok(Self { user: stored.trim().into() });
        }
        let user = new_secret();
        abide_sys::write_private(&home.token(), &user)?;
        Ok(Self { user })
    }

    pub fn is_users(&self, given: &str) -> bool {
        is_same(given, &self.user)
    }

    /// The tokens that are masked in what a thread's agent prints. The user's never goes to another machine.
    pub fn to_mask_for(&self, thread: &Thread) -> Vec<String> {
        if thread.is_local() { vec![self.user.clone()] } else { Vec::new() }
    }

    /// This token lets one agent process delegate for its own thread, and do nothing else.
    pub fn for_agent(&self, thread: &str, process: Id) -> String {
        let proof = Sha256::digest(format!("{thread}.{process}.{}", self.user));
        format!("{thread}.{process}.{proof:x}")
    }

    pub fn agent_with(&self, given: &str) -> Option<AgentProcess> {
        let mut parts = given.split('.');
        let thread = parts.next()?;
        let process = Id(parts.next()?.parse().ok()?);
        if !is_same(given, &self.for_agent(thread, process)) {
            return None;
        }
        Some(AgentProcess { thread: thread.into(), process })
    }
}

/// The time that this takes says nothing of how much of a guess was right.
fn is_same(given: &str, token: &str) -> bool {
    given.as_bytes().ct_eq(token.as_bytes()).into()
}

//! Forges for a test: the real Gitea, and a stand-in for GitHub that the real `gh` talks to.
//!
//! Each holds the one repository `owner/project`, which starts empty. A test is written once for [`TestForge`].
//! It calls [`install`] before it makes its sandbox.

mod git;
mod gitea;
mod github;
mod interface;
mod programs;

pub use self::gitea::{Gitea, Runner};
pub use self::github::{GitHub, RequestCounts};
pub use self::interface::{ListedPullRequest, Outcome, Review, State, TestForge, User, Verdict};
pub use self::programs::install;
use crate::sandbox::Sandbox;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Gitea,
    GitHub,
}

impl Kind {
    /// Starts the forge in the sandbox's network, and signs the sandbox's user in as the owner.
    pub fn start(self, sandbox: &Sandbox) -> Box<dyn TestForge> {
        match self {
            Kind::Gitea => Box::new(Gitea::start(sandbox)),
            Kind::GitHub => Box::new(GitHub::start(sandbox)),
        }
    }
}

//! Why a forge could not be asked, and whether asking again can help.

use std::time::Duration;

use abide_core::problem::{Code, Problem};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{problem}")]
pub struct ForgeError {
    pub problem: Problem,
    pub retry: Retry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    /// The user has to mend something first.
    Never,
    /// The forge or the network is in trouble, which may pass.
    Soon,
    /// The forge has asked for no more requests until this much time has gone by.
    After(Duration),
}

pub(crate) type Result<T> = std::result::Result<T, ForgeError>;

impl ForgeError {
    /// An error that stays until the user mends something.
    pub(crate) fn lasting(code: Code, message: impl ToString, hint: impl ToString) -> Self {
        Self { problem: code.problem(message, hint), retry: Retry::Never }
    }

    pub(crate) fn unreachable(host: &str, cause: &str) -> Self {
        let message = format!("{host} does not answer: {cause}");
        let hint = format!("check your network and that {host} is up, and try again");
        Self { problem: Code::Unreachable.problem(message, hint), retry: Retry::Soon }
    }

    /// A proxy's or a hotel's own page looks like this, so it may pass.
    pub(crate) fn unreadable(host: &str, cause: impl std::fmt::Display) -> Self {
        let message = format!("the answer from {host} cannot be read: {cause}");
        let hint = "try again, and check the forge's `kind` and `url` in config.toml";
        Self { problem: Code::Unreachable.problem(message, hint), retry: Retry::Soon }
    }
}

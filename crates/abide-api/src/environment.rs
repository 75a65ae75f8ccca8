//! The environment that a caller passes on to a thread's agent.

use abide_agents::{UMASK_VARIABLE, Variables};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The caller's environment, for the thread's next agent. It is never stored. Without it, the thread
/// keeps the one it has, or gets the login shell's.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(transparent)]
pub struct CallerEnv(pub Variables);

impl CallerEnv {
    /// This process's umask and variables, without any variable that is not valid UTF-8.
    pub fn of_this_process() -> Self {
        let mut variables = Variables::new();
        for (name, value) in std::env::vars_os() {
            if let (Ok(name), Ok(value)) = (name.into_string(), value.into_string()) {
                variables.insert(name, value);
            }
        }
        // A umask can be read only by replacing it, so a strict one stands in for that moment.
        let umask = abide_sys::swap_umask(0o077);
        abide_sys::swap_umask(umask);
        variables.insert(UMASK_VARIABLE.into(), format!("{umask:o}"));
        Self(variables)
    }
}

/// The body of a call that needs to know where the user's agents keep their histories, or who commits.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WithEnv {
    pub env: Option<CallerEnv>,
}

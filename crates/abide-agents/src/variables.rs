//! The variables that abide adds to an agent's environment.

use std::collections::BTreeMap;

pub type Variables = BTreeMap<String, String>;

/// This variable is set in every agent, and so in all that an agent runs.
pub const AGENT_MARKER: &str = "ABIDE_AGENT";

/// This variable carries a umask, in octal, along with the other variables.
pub const UMASK_VARIABLE: &str = "ABIDE_UMASK";

/// This variable holds the password with which a bridge locks its agent's port. Its name ends in `PASSWORD`
/// so that its value is masked like any other secret.
pub const BRIDGE_PASSWORD_VARIABLE: &str = "ABIDE_BRIDGE_PASSWORD";
